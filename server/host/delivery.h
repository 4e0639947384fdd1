// What a request gets from an importer: a simulation, or commands for its world. For any one thread at a time.
#pragma once

#include "server/host/request.h"
#include "sim/scene/simulation.h"

typedef struct tb_delivery {
    tb_simulation *simulation; // for a PutWorld; any other request is given its `additions`
    tb_msg_WorldInfo notes;    // the warnings, in the request's arena
} tb_delivery;

// These two set the request's error on failure. An importer has read an untrusted file, so its answer is trusted no
// more than that. A checkpoint needs no importer: it is our own format too, and is checked in the same way.
void tb_deliver_answer(tb_request *request, tb_bytes answer, tb_compute compute, tb_delivery *delivery);
void tb_deliver_checkpoint(tb_request *request, tb_compute compute, tb_delivery *delivery);
