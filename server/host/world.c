#include "server/host/world.h"

#include "server/host/historian.h"
#include "server/host/log.h"
#include "server/host/pace.h"
#include "server/host/revival.h"
#include "server/host/tick_hold.h"
#include "server/host/upload.h"
#include "sim/base/clock.h"

#include <stdio.h>

// A world whose ticks take longer than this runs them on a thread of its own. The system can interrupt that, whereas a
// worker would keep every world behind it waiting.
static const double HEAVY_TICK_SECONDS = 0.004;

// A larger world is captured for a keyframe on a thread of its own, for the same reason.
enum {
    QUICKLY_CAPTURED_BODIES = 1000
};

// Requests wait this long for a hand-over to be settled, which is less than clients wait for a silent server.
static const double HANDOVER_PATIENCE_SECONDS = 5;

static void take_queue(tb_hosted *world) {
    if (!world->turn.requests) {
        world->turn.requests = world->queue;
        world->queue = NULL;
        world->queue_end = &world->queue;
    }
}

static bool is_long_turn(const tb_hosted *world) {
    const tb_turn *turn = &world->turn;
    bool is_heavy = world->tick_seconds > HEAVY_TICK_SECONDS;
    return turn->ticks_due ? is_heavy : tb_turn_may_be_long(turn) || (is_heavy && turn->is_mid_step);
}

static bool may_change(const tb_hosted *world) {
    const tb_journal *journal = world->turn.timeline.journal;
    return !journal || journal->failure.code == TB_OK;
}

static void stop_batch(void *turn) {
    ((tb_turn *)turn)->stop_batch = true;
}

static void run_turn(void *context);
static void finish_turn(void *context);
static void finish_capture(void *context);

static void start_turn(tb_hosted *world, uint64_t ticks) {
    tb_turn *turn = &world->turn;
    tb_schedule_cancel(&world->facilities->schedule, &world->alarm);
    world->due_time = tb_clock_next_due(&world->clock);
    world->clock.spent += ticks;
    world->is_in_turn = true;
    turn->ticks_due = ticks;
    turn->info.dropped_seconds = world->info.dropped_seconds;
    turn->crew = tb_roster_begin_turn(&world->roster, ticks, may_change(world));
    turn->audience = tb_hosted_is_watched(world) ? world->audience : NULL;
    if (turn->audience) {
        turn->audience->calls->begin_turn(turn->audience);
    }
    take_queue(world);
    turn->store_failure = turn->timeline.journal ? turn->timeline.journal->failure : (tb_error){0};
    turn->stop_batch = false;
    if (!ticks && tb_turn_may_be_long(turn) && !tb_commands_of(turn->requests).idempotency_key) {
        turn->stop_batch = turn->requests->abandoned;
        turn->requests->on_abandon = stop_batch;
        turn->requests->borrower = turn;
    }
    world->task = (tb_task){.work = run_turn, .finish = finish_turn, .context = world};
    if (is_long_turn(world)) {
        tb_task_start_apart(&world->facilities->workers, &world->task);
    } else {
        tb_task_start(&world->facilities->workers, &world->task);
    }
}

static void capture(void *context) {
    tb_journal_capture(((tb_hosted *)context)->turn.timeline.journal);
}

// It comes straight after a turn, so it has the rest of the tick to itself.
static bool start_capture(tb_hosted *world) {
    const tb_journal *journal = world->turn.timeline.journal;
    if (!journal || !tb_journal_wants_keyframe(journal) || !tb_turn_is_whole(&world->turn)) {
        return false;
    }
    tb_schedule_cancel(&world->facilities->schedule, &world->alarm);
    world->is_in_turn = true;
    world->turn.ticks_due = 0;
    world->task = (tb_task){.work = capture, .finish = finish_capture, .context = world};
    bool is_long = world->info.body_count > QUICKLY_CAPTURED_BODIES;
    (is_long ? tb_task_start_apart : tb_task_start)(&world->facilities->workers, &world->task);
    return true;
}

static bool is_stopped(const tb_hosted *world) {
    return world->release || world->departure.id[0];
}

static void wait_for_settlement(tb_hosted *world, double now) {
    double deadline = world->stop_time + HANDOVER_PATIENCE_SECONDS;
    world->is_dozing = false;
    if (now < deadline) {
        tb_schedule_set(&world->facilities->schedule, &world->alarm, deadline);
    } else {
        tb_error cause;
        tb_error_set(&cause, TB_UNAVAILABLE, "world \"%s\" is stopped until its hand-over is settled", world->name);
        tb_hosted_refuse_all(world, &cause);
    }
}

// A world that has to wait for the disk sets no alarm, since its journal will wake it.
void tb_hosted_wake(tb_hosted *world) {
    if (world->is_in_turn || world->end_reason) {
        return;
    }
    if (tb_is_broken_down(world)) {
        tb_revive(world);
        return;
    }
    double now = tb_seconds();
    if (is_stopped(world)) {
        wait_for_settlement(world, now);
        return;
    }
    const tb_journal *journal = world->turn.timeline.journal;
    uint64_t leeway = journal ? tb_journal_leeway(journal, world->info.tick) : UINT64_MAX;
    world->is_dozing &= leeway > 0;
    double hold_deadline = tb_hold_deadline(&world->roster, world->info.paused, now);
    uint64_t owed = hold_deadline > 0 ? 0 : tb_pace_ticks_owed(world, now);
    bool has_requests = world->request_count > 0;
    bool owes_frame = world->audience && world->audience->wants_frame && !world->turn.has_untold_changes;
    if (owed && leeway && !(has_requests && world->requests_go_next)) {
        start_turn(world, !world->is_dozing ? 1 : owed < leeway ? owed : leeway);
    } else if (has_requests || owes_frame || (world->roster.vacated && may_change(world))) {
        start_turn(world, 0);
    } else if (hold_deadline > 0) {
        tb_schedule_set(&world->facilities->schedule, &world->alarm, hold_deadline);
    } else if (leeway) {
        tb_pace_set_alarm(world, now);
    }
}

// A request with an order leaves the queue while that is cooked, so it holds up no other client.
static void answer(tb_hosted *world, tb_request **list) {
    tb_journal *journal = world->turn.timeline.journal;
    while (*list) {
        tb_request *request = *list;
        *list = request->next;
        world->request_count--;
        if (request->order.size && !request->abandoned && !world->end_reason) {
            request->error.code = TB_OK;
            tb_uploads_submit(world->facilities->uploads, request);
            continue;
        }
        if (tb_request_releases(request)) {
            world->release = request;
            world->stop_time = tb_seconds();
        }
        tb_hold_note_request(&world->roster, request);
        if (journal && tb_journal_concerns(journal, request)) {
            tb_journal_hold(journal, request);
        } else if (tb_request_recalls(request) && request->error.code == TB_OK) {
            tb_historian_submit(world->facilities->historian, request);
        } else {
            tb_request_return(request);
        }
    }
}

// They leave the world first, since a reply may bring it the next request.
void tb_hosted_refuse_all(tb_hosted *world, const tb_error *cause) {
    tb_request *lists[] = {world->turn.requests, world->queue};
    world->turn.requests = world->queue = NULL;
    world->queue_end = &world->queue;
    world->request_count = 0;
    for (size_t i = 0; i < TB_COUNT(lists); i++) {
        for (tb_request *request = lists[i], *next = NULL; request; request = next) {
            next = request->next;
            request->error = *cause;
            tb_request_return(request);
        }
    }
}

static void destroy(tb_hosted *world) {
    tb_error cause;
    tb_code code = world->has_moved ? TB_MOVED : is_stopped(world) ? TB_UNAVAILABLE : TB_CONFLICT;
    tb_error_set(&cause, code, "world \"%s\": %s", world->name, world->end_reason);
    tb_hosted_refuse_all(world, &cause);
    if (world->audience) {
        world->audience->calls->destroy(world->audience);
    }
    tb_roster_free(&world->roster);
    bool is_kept = world->is_kept && !world->replacement.simulation && tb_turn_is_whole(&world->turn);
    tb_timeline_close(&world->turn.timeline, &world->facilities->workers, is_kept);
    tb_timeline_close(&world->replacement, &world->facilities->workers, false);
    tb_turn_free(&world->turn);
    free(world);
}

// Requests that have not begun go on to the new simulation, but half a step cannot.
static void install_replacement(tb_hosted *world) {
    tb_turn *turn = &world->turn;
    tb_request *interrupted = turn->is_mid_step ? turn->requests : NULL;
    tb_timeline_close(&turn->timeline, &world->facilities->workers, false);
    tb_turn_load(turn, world->replacement, &world->info);
    tb_roster_restart(&world->roster, &world->info);
    world->replacement = (tb_timeline){0};
    if (interrupted) {
        turn->requests = interrupted->next;
        world->request_count--;
        tb_request_refuse(interrupted, TB_CONFLICT, "world \"%s\" was replaced or rewound during the step",
                          world->name);
    }
}

static void record_turn(tb_hosted *world) {
    const tb_turn *turn = &world->turn;
    bool was_paused = world->info.paused;
    world->info = turn->info;
    world->is_dozing = false;
    if (was_paused && !world->info.paused) {
        tb_hosted_start_clock(world);
    } else if (world->clock.hz != tb_pace_of(&world->info)) {
        tb_clock_set_rate(&world->clock, tb_pace_of(&world->info), tb_seconds());
    }
    tb_add_profile(&world->profile, &turn->profile);
    if (turn->has_failed && !was_paused && turn->timeline.replayer) {
        tb_log(TB_LOG_ERROR, "world \"%s\" cannot play its next tick, and has stopped", world->name);
    }
}

static void run_turn(void *context) {
    tb_turn_run(&((tb_hosted *)context)->turn);
}

static void record_history(tb_hosted *world) {
    const tb_turn *turn = &world->turn;
    tb_journal *journal = turn->timeline.journal;
    if (!journal) {
        return;
    }
    bool is_awaited = turn->has_failed;
    for (const tb_request *request = turn->answered; request; request = request->next) {
        is_awaited |= tb_journal_concerns(journal, request);
    }
    journal->saver.backlog.seconds += turn->change_seconds;
    journal->saver.backlog.ticks += turn->ticks_run;
    if (!tb_turn_is_mid_keyed_step(turn)) {
        tb_journal_end_turn(journal, is_awaited);
    }
}

static void leave_turn(tb_hosted *world) {
    if (world->replacement.simulation && !world->end_reason) {
        install_replacement(world);
    }
    world->is_in_turn = false;
    if (world->end_reason) {
        destroy(world);
    } else if (!start_capture(world)) {
        tb_hosted_wake(world);
    }
}

static void finish_capture(void *context) {
    tb_hosted *world = context;
    tb_journal_save(world->turn.timeline.journal);
    leave_turn(world);
}

// Replies run their clients' next requests, which may come to this very world. It stays in its turn until they have
// all gone out, so that none takes effect under our feet.
static void finish_turn(void *context) {
    tb_hosted *world = context;
    tb_turn *turn = &world->turn;
    tb_pace_record_turn(world);
    if (!world->replacement.simulation) {
        record_turn(world);
    }
    if (turn->ticks_due) {
        tb_hold_tick(&world->roster, turn->info.tick);
    }
    tb_roster_end_turn(&world->roster, turn->info.tick);
    if (turn->audience) {
        turn->audience->calls->end_turn(turn->audience);
    }
    record_history(world);
    answer(world, &turn->answered);
    world->requests_go_next = turn->ticks_due > 0 && world->request_count > 0;
    leave_turn(world);
}

static void ring(void *world) {
    tb_hosted_wake(world);
}

tb_hosted *tb_hosted_create(tb_facilities *facilities, const char *name) {
    tb_hosted *world = calloc(1, sizeof *world);
    if (world) {
        snprintf(world->name, sizeof world->name, "%s", name);
        world->facilities = facilities;
        world->roster = (tb_roster){.metrics = &facilities->metrics, .wake = ring, .world = world};
        world->queue_end = &world->queue;
        world->alarm = (tb_alarm){.ring = ring, .context = world};
    }
    return world;
}

void tb_hosted_load(tb_hosted *world, tb_timeline timeline, uint64_t epoch) {
    tb_cancel_revival(world);
    tb_timeline_close(&world->replacement, &world->facilities->workers, false);
    world->replacement = timeline;
    if (timeline.journal) {
        memcpy(timeline.journal->name, world->name, sizeof world->name);
        timeline.journal->on_written = ring;
        timeline.journal->context = world;
    }
    world->info = (tb_msg_WorldInfo){.name = world->name, .epoch = epoch};
    world->profile = (tb_profile){0};
    tb_simulation_take_profile(timeline.simulation); // that of a replay
    tb_describe_simulation(timeline.simulation, &world->info);
    tb_hosted_start_clock(world);
    tb_schedule_cancel(&world->facilities->schedule, &world->alarm);
    if (world->is_in_turn) {
        tb_turn_stop(&world->turn);
    } else {
        install_replacement(world);
    }
    if (world->audience) {
        world->audience->calls->restart(world->audience);
    }
    tb_hosted_wake(world);
}

void tb_hosted_close(tb_hosted *world, const char *reason, bool is_kept) {
    tb_cancel_revival(world);
    world->end_reason = reason;
    world->is_kept = is_kept;
    tb_turn_stop(&world->turn);
    tb_schedule_cancel(&world->facilities->schedule, &world->alarm);
    if (world->audience) {
        tb_msg_StreamEnd end = {reason, world->has_moved, tb_describe_node(&world->departure.to)};
        world->audience->calls->dismiss(world->audience, &end);
    }
    if (!world->is_in_turn) {
        destroy(world);
    }
}

void tb_hosted_fence(tb_hosted *world, const tb_departure *departure) {
    world->departure = *departure;
    world->stop_time = tb_seconds();
}

static void go_on(tb_hosted *world) {
    tb_hosted_start_clock(world);
    tb_hosted_wake(world);
}

void tb_hosted_lift_fence(tb_hosted *world) {
    world->departure = (tb_departure){0};
    go_on(world);
}

void tb_hosted_end_release(tb_hosted *world, const tb_request *release) {
    if (world->release == release) {
        world->release = NULL;
        go_on(world);
    }
}

void tb_hosted_submit(tb_hosted *world, tb_request *request) {
    if (world->request_count >= TB_LIMIT_WORLD_REQUESTS) {
        tb_request_refuse(request, TB_UNAVAILABLE, "world \"%s\" already has %d requests waiting", world->name,
                          TB_LIMIT_WORLD_REQUESTS);
        return;
    }
    request->next = NULL;
    *world->queue_end = request;
    world->queue_end = &request->next;
    world->request_count++;
    tb_hosted_wake(world);
}
