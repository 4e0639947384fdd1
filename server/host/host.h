// The named worlds of one server, and the one way in for every request. For the loop thread.
#pragma once

#include "server/host/world.h"

typedef struct tb_host tb_host;

// NULL, with `error` set, on failure.
tb_host *tb_host_create(uv_loop_t *loop, int thread_count, tb_simd simd, tb_error *error);

// Closes every world and cancels every upload. The loop then runs out of the host's work.
void tb_host_stop(tb_host *host);

// Stops, runs the loop until it has nothing left to do, and frees the host. NULL is allowed.
void tb_host_destroy(tb_host *host);

tb_facilities *tb_host_facilities(tb_host *host);

// False, with `error` set, once it has been stopped.
bool tb_host_check_running(const tb_host *host, tb_error *error);

// Whether a new world would be taken.
bool tb_host_check_ready(const tb_host *host, tb_error *error);

// Borrows any request but those about a session itself: hello, subscribe and unsubscribe.
void tb_host_submit(tb_host *host, tb_request *request);

// Creates or replaces a world. It takes ownership of `simulation` even if it fails, and then returns NULL.
tb_hosted *tb_host_put(tb_host *host, const char *name, tb_simulation *simulation, tb_error *error);

// NULL, with `error` set, if the name is not valid or has no world.
tb_hosted *tb_host_find(const tb_host *host, const char *name, tb_error *error);

// A name is safe as it stands in a URL, a file name, a log and a metric's label.
bool tb_is_world_name_character(char character);
bool tb_check_world_name(const char *name, tb_error *error);
