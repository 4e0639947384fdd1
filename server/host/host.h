// The named worlds of one server, and where those that left it went. For the loop thread.
#pragma once

#include "server/host/world.h"
#include "server/host/world_name.h"

typedef struct tb_host tb_host;

typedef struct tb_host_options {
    int thread_count;
    tb_simd simd;
    const char *data_folder; // NULL to keep history in memory alone
    tb_retention retention;
} tb_host_options;

// NULL, with `error` set, on failure.
tb_host *tb_host_create(uv_loop_t *loop, const tb_host_options *options, tb_error *error);

// Starts the clocks of the worlds that it was given before the loop first ran; see recovery.h.
void tb_host_start(tb_host *host);

// Closes every world and cancels every upload. The loop then runs out of the host's work.
void tb_host_stop(tb_host *host);

// Stops, runs the loop until it has nothing left to do, and frees the host. NULL is allowed.
void tb_host_destroy(tb_host *host);

tb_facilities *tb_host_facilities(tb_host *host);

// False, with `error` set, once it has been stopped.
bool tb_host_check_running(const tb_host *host, tb_error *error);

// Whether a new world would be taken, and all is being stored.
bool tb_host_check_ready(const tb_host *host, tb_error *error);

// Lists the worlds that the request's grant allows, in its arena. Failure sets its error.
bool tb_host_describe_worlds(const tb_host *host, tb_request *request, tb_msg_WorldList *list);

// Whether a world of that name, new or not, would be taken.
bool tb_host_check_room(const tb_host *host, const char *name, tb_error *error);

// These two follow the store, which must have had the change first. The first takes ownership of the timeline even if
// it fails, and then returns NULL. A world that is removed while fenced has moved.
tb_hosted *tb_host_put(tb_host *host, const char *name, tb_timeline timeline, tb_error *error);
void tb_host_remove(tb_host *host, const char *name);

// Notes where a world that is no longer here went.
bool tb_host_forward(tb_host *host, const char *name, const tb_node *to, tb_error *error);

// Fails with TB_MOVED if the world of that name, which may be NULL, has gone to another node.
bool tb_host_check_not_moved(const tb_host *host, const char *name, tb_error *error);

// Where the world is, if that is what `error` is about; otherwise NULL. `name` may be NULL.
const tb_node *tb_host_destination(const tb_host *host, const char *name, const tb_error *error);

// NULL, with `error` set, if the name is not valid or has no world here.
tb_hosted *tb_host_find(const tb_host *host, const char *name, tb_error *error);

// Whether the grant still stands and allows the request, which a guest then pays for.
bool tb_host_permit(tb_host *host, const tb_grant *grant, const tb_msg_ClientMessage *message, tb_error *error);
