#include "server/host/pace.h"

#include "server/host/log.h"
#include "sim/base/clock.h"

#include <math.h>

// A dozing world runs its ticks once in this time, and before it answers anything, so no one can tell.
// With a data folder they must also be stored in time.
static const double DOZE_SECONDS = 1;
static const double DURABLE_DOZE_SECONDS = 0.1;

// Dozing worlds wake in this many groups: few enough to save wake-ups, and enough that no burst makes a tick late.
enum {
    DOZE_GROUPS = 16
};

static const double SECONDS_BETWEEN_WARNINGS = 30;

static double doze_seconds(const tb_hosted *world) {
    return world->facilities->is_durable ? DURABLE_DOZE_SECONDS : DOZE_SECONDS;
}

void tb_hosted_start_clock(tb_hosted *world) {
    world->clock = (tb_tick_clock){.origin = tb_seconds(), .hz = tb_pace_of(&world->info)};
    world->is_dozing = false;
}

static void drop_ticks(tb_hosted *world, uint64_t ticks, double now) {
    double seconds = (double)ticks / world->clock.hz;
    world->clock.spent += ticks;
    world->info.dropped_seconds += seconds;
    world->facilities->metrics.dropped_seconds += seconds;
    if (now >= world->next_warning) {
        world->next_warning = now + SECONDS_BETWEEN_WARNINGS;
        tb_log(TB_LOG_WARNING, "world \"%s\" cannot keep pace, and has dropped %.3f s so far", world->name,
               world->info.dropped_seconds);
    }
}

uint64_t tb_pace_ticks_owed(tb_hosted *world, double now) {
    if (world->info.paused || world->turn.is_mid_step) {
        return 0;
    }
    double backlog_seconds = TB_LIMIT_CATCH_UP_SECONDS + (world->is_dozing ? doze_seconds(world) : 0);
    uint64_t most = (uint64_t)ceil(backlog_seconds * world->clock.hz);
    uint64_t owed = tb_clock_owed(&world->clock, now);
    if (owed > most) {
        drop_ticks(world, owed - most, now);
        return most;
    }
    return owed;
}

bool tb_hosted_is_watched(const tb_hosted *world) {
    return world->audience && world->audience->is_present;
}

void tb_pace_set_alarm(tb_hosted *world, double now) {
    if (world->info.paused) {
        return;
    }
    world->is_dozing = world->info.awake_count == 0 && !tb_hosted_is_watched(world) &&
                       !world->turn.has_untold_changes && !world->turn.timeline.replayer;
    double time = tb_clock_next_due(&world->clock);
    if (world->is_dozing) {
        double period = doze_seconds(world);
        double phase = period * (double)(world->info.epoch % DOZE_GROUPS) / DOZE_GROUPS;
        time = fmax(time, phase + period * ceil((now - phase) / period));
    }
    tb_schedule_set(&world->facilities->schedule, &world->alarm, time);
}

void tb_pace_record_turn(tb_hosted *world) {
    const tb_turn *turn = &world->turn;
    tb_metrics *metrics = &world->facilities->metrics;
    if (turn->ticks_run == 0) {
        return;
    }
    world->tick_seconds = turn->step_seconds / (double)turn->ticks_run;
    metrics->ticks += turn->ticks_run;
    tb_histogram_add(&metrics->step_time, world->tick_seconds, turn->ticks_run);
    if (turn->ticks_due && !world->is_dozing) {
        tb_histogram_add(&metrics->lateness, fmax(turn->start_time - world->due_time, 0), 1);
    }
    tb_add_profile(&metrics->profile, &turn->profile);
}

tb_msg_WorldInfo tb_hosted_info(const tb_hosted *world) {
    tb_msg_WorldInfo info = world->info;
    if (world->is_dozing && !info.paused) {
        info.tick += tb_clock_owed(&world->clock, tb_seconds()) + (world->is_in_turn ? world->turn.ticks_due : 0);
    }
    return info;
}
