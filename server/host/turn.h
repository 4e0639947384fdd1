// A turn: one short stretch of a world's work, done on a worker. It runs due ticks or serves requests, never both.
#pragma once

#include "server/host/audience.h"
#include "server/host/crew.h"
#include "server/host/timeline.h"

// Belongs to the worker during a turn, and to the loop thread between turns.
typedef struct tb_turn {
    // Kept from turn to turn.
    tb_timeline timeline;
    tb_msg_WorldInfo info;
    tb_request *requests; // taken from the world's queue and not yet answered, oldest first
    bool is_mid_step;     // the first request is a step that has begun
    bool is_step_keyed;
    uint32_t step_ticks_left;
    uint64_t first_tick, first_change; // the world's, and the draft's, when the first request began
    bool has_untold_changes;           // commands on a running world, which the next tick's frame will tell
    uint64_t told_tick;
    tb_event_log untold_events; // for the next frame
    tb_event_log step_events;   // for the reply to the step that has begun
    tb_arena scratch;

    // What to do.
    uint64_t ticks_due;     // 0 to serve requests
    tb_crew *crew;          // the players
    tb_audience *audience;  // NULL to make no frame
    atomic_bool stop;       // any thread may set it to end the turn early
    atomic_bool stop_batch; // the same for the step commands of the first request
    tb_error store_failure; // if there is one, nothing may change the world

    // What was done.
    tb_request *answered; // oldest first
    uint64_t ticks_run;
    double start_time, step_seconds;
    double change_seconds; // spent on what a replay would do again
    tb_profile profile;
    bool has_failed; // memory ran out, or a recording is damaged, so the world steps no more
} tb_turn;

// Starts afresh, but for the requests, with a timeline in place of one that has been closed.
void tb_turn_load(tb_turn *turn, tb_timeline timeline, const tb_msg_WorldInfo *info);

// A step with an idempotency key is stored whole, with its answer, or not at all.
bool tb_turn_is_mid_keyed_step(const tb_turn *turn);

// Whether the world is fit to be stored as it is.
bool tb_turn_is_whole(const tb_turn *turn);

// Whether the next turn of requests may take long, since it cannot be cut into slices.
bool tb_turn_may_be_long(const tb_turn *turn);

void tb_turn_run(tb_turn *turn);

// Ends the turn early, from any thread.
void tb_turn_stop(tb_turn *turn);

// Frees all but the timeline and the requests.
void tb_turn_free(tb_turn *turn);

// Fills in what `info` says about the simulation.
void tb_describe_simulation(const tb_simulation *simulation, tb_msg_WorldInfo *info);
