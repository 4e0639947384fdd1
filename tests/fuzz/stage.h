// A whole server for one input, on free ports of loopback. Its loop runs on the caller's thread, within these calls.
#pragma once

#include "server/net/server.h"

enum {
    FUZZ_MOST_CALLERS = 4
};

typedef struct fuzz_caller {
    int socket;
    TB_ARRAY(uint8_t) heard;
    uint32_t last_ping;
} fuzz_caller;

typedef struct fuzz_stage {
    uv_loop_t loop;
    tb_host *host;
    tb_server *server;
    tb_arena *arena;
    fuzz_caller callers[FUZZ_MOST_CALLERS];
    size_t caller_count;
    size_t turns_left; // of the loop, since an input may ask for work without end
} fuzz_stage;

typedef enum fuzz_port {
    FUZZ_HTTP,
    FUZZ_TCP,
    FUZZ_UDP,
} fuzz_port;

// Hosts `simulation`, paused, as "w". NULL is a small world in which the player "ann" has a character and a vehicle.
void fuzz_open_stage(fuzz_stage *stage, tb_simulation *simulation, bool needs_token, tb_arena *arena);
void fuzz_close_stage(fuzz_stage *stage);

fuzz_caller *fuzz_call(fuzz_stage *stage, fuzz_port port);

// Sends, and runs the server until it has nothing to do. What each caller hears lasts as long as the arena.
void fuzz_say(fuzz_stage *stage, fuzz_caller *caller, tb_bytes bytes);

// Runs the server until the caller has heard these bytes, since even loopback may be late with them.
void fuzz_await(fuzz_stage *stage, const fuzz_caller *caller, tb_bytes expected);

// Whether the inputs are known to be answered, so that closing a stage should wait for the first caller to hear.
extern bool fuzz_expects_answers;

// Sends ClientMessages from JSON, one on each line, and awaits their replies. The session must outlast them.
void fuzz_ask(fuzz_stage *stage, fuzz_caller *caller, const char *lines);

static inline tb_bytes fuzz_heard(const fuzz_caller *caller) {
    return (tb_bytes){caller->heard.items ? caller->heard.items : (const uint8_t *)"", caller->heard.count};
}

// The first ServerMessage of that kind.
bool fuzz_find_reply(tb_bytes heard, pb_size_t tag, tb_arena *arena, tb_msg_ServerMessage *reply);

// Plays one of scene_json's seeds, and then sends a last request. Returns all that a compact subscriber has heard.
tb_bytes fuzz_perform(tb_bytes seed, const char *last_request, tb_arena *arena);
