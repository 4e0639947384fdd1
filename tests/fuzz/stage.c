#include "tests/fuzz/stage.h"

#include "server/host/recovery.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/seal.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/world.h"

#include <netinet/tcp.h>
#include <unistd.h>

enum {
    MOST_TURNS = 400,
    QUIET_TURNS = 3, // to accept a connection, to read it, and to see that nothing came of that
    MOST_HEARD = 1 << 20,
};

bool fuzz_expects_answers;

static const char small_world[] =
    "{\"bodies\": [{\"type\": \"static\", \"colliders\": [{\"plane\": {\"normal\": [0, 1, 0]}}]},"
    "{\"name\": \"hero\", \"owner\": \"ann\", \"character\": {}, \"hand\": {}},"
    "{\"name\": \"ball\", \"position\": [1, 1, 0], \"colliders\": [{\"sphere\": {\"radius\": 0.1}}]},"
    "{\"name\": \"cart\", \"owner\": \"ann\", \"position\": [4, 0.6, 0], \"vehicle\": {\"wheels\": [{\"position\":"
    "[0, -0.3, 0], \"drive_torque\": 9}]}, \"colliders\": [{\"box\": {\"half_extents\": [0.5, 0.2, 1]}}]}]}";

void fuzz_open_stage(fuzz_stage *stage, tb_simulation *simulation, bool needs_token, tb_arena *arena) {
    static const tb_static_file page = {"/index.html", "text/html", {(const uint8_t *)"<p>", 3}};
    const tb_host_options hosting = {.thread_count = 1, .simd = fuzz_compute().simd, .retention = {600, 1 << 20}};
    const tb_server_options serving = {
        .address = "127.0.0.1", .token = needs_token ? FUZZ_ADMIN_TOKEN : NULL, .files = &page, .file_count = 1};
    *stage = (fuzz_stage){.arena = arena, .turns_left = MOST_TURNS};
    simulation = simulation ? simulation : fuzz_seed_world(fuzz_text(small_world), arena);
    tb_simulation_set_paused(simulation, true);
    tb_error error;
    REQUIRE(uv_loop_init(&stage->loop) == 0);
    stage->host = tb_host_create(&stage->loop, &hosting, &error);
    REQUIRE_DONE(stage->host, &error);
    stage->server = tb_server_create(stage->host, &serving, &error);
    REQUIRE_DONE(stage->server && tb_found_world(stage->host, "w", simulation, &error), &error);
    tb_host_start(stage->host);
}

// A reset leaves no port waiting, of which a fuzzer would soon have them all.
void fuzz_close_stage(fuzz_stage *stage) {
    if (fuzz_expects_answers) {
        fuzz_await(stage, &stage->callers[0], fuzz_text(""));
    }
    for (size_t i = 0; i < stage->caller_count; i++) {
        setsockopt(stage->callers[i].socket, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
        close(stage->callers[i].socket);
    }
    tb_host_stop(stage->host);
    tb_server_destroy(stage->server);
    tb_host_destroy(stage->host);
    REQUIRE(uv_loop_close(&stage->loop) == 0);
}

fuzz_caller *fuzz_call(fuzz_stage *stage, fuzz_port port) {
    long number = port == FUZZ_HTTP ? strtol(strrchr(tb_server_url(stage->server), ':') + 1, NULL, 10)
                                    : tb_server_game_port(stage->server);
    struct sockaddr_in address;
    REQUIRE(stage->caller_count < FUZZ_MOST_CALLERS && uv_ip4_addr("127.0.0.1", (int)number, &address) == 0);
    fuzz_caller *caller = &stage->callers[stage->caller_count++];
    caller->socket = socket(AF_INET, (port == FUZZ_UDP ? SOCK_DGRAM : SOCK_STREAM) | SOCK_CLOEXEC, 0);
    REQUIRE(caller->socket >= 0 && connect(caller->socket, (struct sockaddr *)&address, sizeof address) == 0);
    setsockopt(caller->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return caller;
}

static bool listen_to_server(fuzz_stage *stage) {
    bool has_heard = false;
    for (fuzz_caller *caller = stage->callers; caller < stage->callers + stage->caller_count; caller++) {
        uint8_t piece[16384];
        ssize_t size = recv(caller->socket, piece, sizeof piece, MSG_DONTWAIT);
        has_heard |= size > 0;
        if (size > 0 && caller->heard.count < MOST_HEARD &&
            tb_reserve_in(stage->arena, &caller->heard, caller->heard.count + (size_t)size)) {
            memcpy(caller->heard.items + caller->heard.count, piece, (size_t)size);
            caller->heard.count += (size_t)size;
        }
    }
    return has_heard;
}

void fuzz_say(fuzz_stage *stage, fuzz_caller *caller, tb_bytes bytes) {
    const tb_workers *workers = &tb_host_facilities(stage->host)->workers;
    send(caller->socket, bytes.data, bytes.size, MSG_DONTWAIT);
    for (int quiet = 0; quiet < QUIET_TURNS && stage->turns_left > 0;) {
        bool is_working = workers->tasks_out > 0;
        uv_run(&stage->loop, is_working ? UV_RUN_ONCE : UV_RUN_NOWAIT);
        quiet = listen_to_server(stage) || is_working || workers->tasks_out > 0 ? 0 : quiet + 1;
        stage->turns_left -= quiet == 0;
    }
}

void fuzz_await(fuzz_stage *stage, const fuzz_caller *caller, tb_bytes expected) {
    while (!caller->heard.count || !memmem(caller->heard.items, caller->heard.count, expected.data, expected.size)) {
        uv_run(&stage->loop, UV_RUN_NOWAIT);
        if (!listen_to_server(stage)) {
            uv_sleep(1);
        }
    }
}

// Replies keep their order, so a ping's comes after all the others.
void fuzz_ask(fuzz_stage *stage, fuzz_caller *caller, const char *lines) {
    tb_msg_ServerMessage done = {.request_id = ++caller->last_ping, .which_content = tb_msg_ServerMessage_done_tag};
    lines = tb_arena_format(stage->arena, "%s\n{\"request_id\": %u, \"ping\": {}}", lines, done.request_id);
    fuzz_say(stage, caller, fuzz_frame_lines(&tb_type_ClientMessage, fuzz_text(lines), stage->arena));
    fuzz_await(stage, caller, fuzz_frame(fuzz_encode(&tb_type_ServerMessage, &done, stage->arena), stage->arena));
}

bool fuzz_find_reply(tb_bytes heard, pb_size_t tag, tb_arena *arena, tb_msg_ServerMessage *reply) {
    for (tb_bytes frame; fuzz_cut_frame(&heard, &frame);) {
        tb_error error;
        REQUIRE_DONE(tb_decode(&tb_type_ServerMessage, frame, arena, reply, &error), &error);
        if (reply->which_content == tag) {
            return true;
        }
    }
    return false;
}

tb_bytes fuzz_perform(tb_bytes seed, const char *last_request, tb_arena *arena) {
    fuzz_stage stage;
    fuzz_open_stage(&stage, fuzz_seed_world(fuzz_cut(&seed, FUZZ_SEPARATOR), arena), false, arena);
    stage.turns_left = SIZE_MAX;
    fuzz_caller *caller = fuzz_call(&stage, FUZZ_TCP);
    fuzz_ask(&stage, caller,
             "{\"hello\": {\"protocol_version\": 1}}\n"
             "{\"world\": \"w\", \"subscribe\": {\"encoding\": \"compact\", \"velocities\": true}}");
    while (seed.size) {
        tb_msg_ClientMessage message = {.world = "w", .which_request = tb_msg_ClientMessage_commands_tag};
        REQUIRE(tb_decode_json(&tb_type_CommandBatch, fuzz_cut(&seed, FUZZ_SEPARATOR), arena, &message.request, NULL));
        fuzz_say(&stage, caller, fuzz_frame(fuzz_encode(&tb_type_ClientMessage, &message, arena), arena));
    }
    fuzz_ask(&stage, caller, last_request);
    fuzz_close_stage(&stage);
    return fuzz_heard(caller);
}
