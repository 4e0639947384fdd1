// What the historian does for each kind of request, step by step.
#pragma once

#include "server/host/host.h"

typedef struct tb_errand tb_errand;

typedef enum tb_step_place {
    TB_STEP_APART, // on a thread of its own
    TB_STEP_READ,  // by the scribe
    TB_STEP_WRITE, // the same; it may be run twice
    TB_STEP_LAST,  // on the loop, straight after the step before it; if it fails, it may set `step` to an undoing
} tb_step_place;

typedef struct tb_errand_step {
    tb_step_place place;
    bool (*run)(tb_errand *errand, tb_error *error);
} tb_errand_step;

struct tb_errand {
    tb_host *host;
    tb_request *request;
    const tb_errand_step *step;
    bool is_heavy;   // few such run at once
    tb_store *store; // during the scribe's steps
    atomic_bool stop;

    // What the request asks.
    const char *new_name; // of the world that it makes, or NULL
    tb_put_kind put_kind;
    bool has_tick, has_paused, paused;
    uint64_t tick;

    // What the steps leave for each other.
    tb_stored_world stored, rewound;
    tb_replayer replayer;
    tb_simulation *simulation;
    tb_msg_Recording written; // in the replayer's arena
    tb_answers answers;
    tb_msg_WorldInfo notes; // the warnings, in the request's arena
    tb_departure departure;
    bool is_adopted, was_pending;

    // The historian's.
    struct tb_historian *historian;
    bool is_waiting;
    tb_task task;
    tb_store_job job;
    tb_errand *next;
};

// Reads `request`, and sets `step` to the first. With `simulation` set, the errand is to make a world of that.
void tb_errand_plan(tb_errand *errand);

// Steps towards a new world. The first sets `simulation` and `written`, the second stores that, and the third hosts it
// and sets the reply, or returns NULL.
bool tb_errand_open_recording(tb_errand *errand, tb_bytes file, bool paused, tb_error *error);
bool tb_errand_put(tb_errand *errand, tb_error *error);
tb_hosted *tb_errand_install(tb_errand *errand, const char *name, tb_error *error);
