// A hosted world: a name, a clock and a queue of requests round a simulation. For the loop thread.
//
// A world takes one turn at a time on the workers, and the loop never touches its simulation.
#pragma once

#include "server/host/roster.h"
#include "server/host/turn.h"

typedef struct tb_hosted {
    char name[TB_LIMIT_WORLD_NAME + 1];
    tb_audience *audience; // set by whoever first watches; the world destroys it
    tb_facilities *facilities;
    tb_msg_WorldInfo info; // as of the last turn
    tb_profile profile;    // of its `profiled_ticks`
    tb_roster roster;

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
    tb_timeline replacement; // waits for the turn to end
    const char *end_reason;  // set once it has been closed
    bool is_kept;
    bool has_moved; // that is why

    // With either of these it takes no turns, so its requests wait.
    const tb_request *release; // has copied it, and is on its way to the store
    tb_departure departure;    // is in the store; its id is empty if there is none
    double stop_time;

    // See revival.h.
    bool is_outdated; // it is only in the store, or has a successor there that could not be hosted
    tb_request *revival;
    double next_revival;
} tb_hosted;

// Has no simulation until it is given one. NULL when memory runs out.
tb_hosted *tb_hosted_create(tb_facilities *facilities, const char *name);

// Takes ownership of the timeline, in place of any before it.
void tb_hosted_load(tb_hosted *world, tb_timeline timeline, uint64_t epoch);

// Ticks are due from now on.
void tb_hosted_start_clock(tb_hosted *world);

// Ends its stream, refuses its requests, and frees it once its turn is over. `reason` must be static. For `is_kept`,
// see tb_timeline_close.
void tb_hosted_close(tb_hosted *world, const char *reason, bool is_kept);

// Keeps it stopped for a hand-over that is in the store, until the fence is lifted or the world is closed.
void tb_hosted_fence(tb_hosted *world, const tb_departure *departure);
void tb_hosted_lift_fence(tb_hosted *world);

// For when a ReleaseWorld has its outcome. If that is no fence, the world goes on.
void tb_hosted_end_release(tb_hosted *world, const tb_request *release);

// Borrows a request about this world: any but to delete or replace it, and a PutAsset once it has been cooked.
void tb_hosted_submit(tb_hosted *world, tb_request *request);

// Between turns. Refuses the requests that are waiting, which may bring new ones.
void tb_hosted_refuse_all(tb_hosted *world, const tb_error *cause);

// Starts a turn if there is anything to do, and otherwise sets the alarm.
void tb_hosted_wake(tb_hosted *world);

bool tb_hosted_is_watched(const tb_hosted *world);

// With the ticks that a dozing world has yet to run.
tb_msg_WorldInfo tb_hosted_info(const tb_hosted *world);
