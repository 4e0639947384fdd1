// Runs the requests that begin, end or look into a world's history. For the loop thread.
//
// Each is an errand: a few steps, in the store or on a thread of their own. A change is made in the store first and to
// the host after, so one that cannot be stored changes nothing.
#pragma once

#include "server/host/delivery.h"
#include "server/host/host.h"

// Set `host` and zero the rest.
typedef struct tb_historian {
    tb_host *host;
    size_t founding_count; // errands that may add a world

    struct tb_errand *oldest;
    size_t heavy_count, waiting_count;
    tb_request *awaiting_foundings;
} tb_historian;

// Borrows a DeleteWorld, a PutWorld of a recording, a request that recalls, or one about a hand-over.
void tb_historian_submit(tb_historian *historian, tb_request *request);

// Borrows a PutWorld that has been built, and takes its simulation.
void tb_historian_found(tb_historian *historian, tb_request *request, const tb_delivery *delivery);

// Borrows a request that has its reply, until no errand may add a world.
void tb_historian_await_foundings(tb_historian *historian, tb_request *request);

void tb_historian_cancel_all(tb_historian *historian);
