// A hosted world: a name, a clock and a queue of requests round a simulation. For the loop thread.
//
// A world takes one turn at a time on the workers, and the loop never touches its simulation.
#pragma once

#include "server/host/limits.h"
#include "server/host/metrics.h"
#include "server/host/schedule.h"
#include "server/host/turn.h"

// What all the worlds of a host share.
typedef struct tb_facilities {
    uv_loop_t *loop;
    tb_workers workers;
    tb_schedule schedule;
    tb_metrics metrics;
    tb_compute compute;
    struct tb_uploads *uploads;
} tb_facilities;

typedef struct tb_hosted {
    char name[TB_LIMIT_WORLD_NAME + 1];
    tb_audience *audience; // set by whoever first watches; the world destroys it
    tb_facilities *facilities;
    tb_msg_WorldInfo info; // as of the last turn

    tb_request *queue; // oldest first
    tb_request **queue_end;
    size_t request_count; // here and in the turn

    tb_tick_clock clock;
    tb_alarm alarm;
    bool is_dozing;        // nothing moves and no one watches, so its ticks are run late and in batches
    bool requests_go_next; // so that a world that is behind its clock still answers
    double due_time;       // of the tick that is being run
    double tick_seconds;   // what the last tick took
    double next_warning;

    tb_turn turn;
    tb_task task;
    bool is_in_turn;
    tb_simulation *replacement; // waits for the turn to end
    const char *end_reason;     // set once it has been closed
} tb_hosted;

// Has no simulation until it is given one. NULL when memory runs out.
tb_hosted *tb_hosted_create(tb_facilities *facilities, const char *name);

// Takes ownership of `simulation`, in place of any before it.
void tb_hosted_load(tb_hosted *world, tb_simulation *simulation, uint64_t epoch);

// Ends its stream, refuses its requests, and frees it once its turn is over. `reason` must be static.
void tb_hosted_close(tb_hosted *world, const char *reason);

// Borrows a request for state, scene, a checkpoint, a step or commands, or a PutAsset that has been cooked.
void tb_hosted_submit(tb_hosted *world, tb_request *request);

// Starts a turn if there is anything to do, and otherwise sets the alarm.
void tb_hosted_wake(tb_hosted *world);

tb_msg_WorldInfo tb_hosted_info(const tb_hosted *world);

// Destroys a simulation off the loop. NULL is allowed.
void tb_discard_simulation(tb_workers *workers, tb_simulation *simulation);
