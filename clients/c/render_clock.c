#include "clients/c/render_clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The network is judged by this many seconds of arrivals, or by this many arrivals if they are fewer.
static const double MEMORY_SECONDS = 2;
static const size_t FEWEST_ARRIVALS = 8;

// One snapshot in this many may be too late, or each hiccup would cost everyone's delay for seconds.
static const size_t LATE_ONE_IN = 50;

// The delay is this much more than has been needed.
static const double MARGIN = 0.15;

// Lateness beyond this many seconds is a stall or a pause, which no buffer should cover.
static const double MOST_JITTER = 0.25;

// The clock makes up its error over about a second, by a change of speed that is too small to see. Further behind than
// the last, it jumps.
static const double EASING_SECONDS = 1;
static const double MOST_SPEED_CHANGE = 0.1;
static const double JUMP_SECONDS = 0.5;

// Of a paused world's step, only this many seconds are played out.
static const double STEP_SECONDS = 0.1;

static int compare_descending(const void *a, const void *b) {
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

// The clock must not have passed the snapshot before when each one comes, which covers rate, loss and jitter alike.
static void judge_arrivals(tb_render_clock *clock) {
    size_t count = clock->arrival_count;
    double least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, clock->arrivals[i].offset);
    }
    double needs[TB_CLOCK_ARRIVALS];
    for (size_t i = 0; i < count; i++) {
        needs[i] = fmin(clock->arrivals[i].offset - least, MOST_JITTER) + clock->arrivals[i].gap;
    }
    qsort(needs, count, sizeof *needs, compare_descending);
    clock->least_offset = least;
    clock->safe_offset = least + needs[count / LATE_ONE_IN] * (1 + MARGIN);
}

static void add_arrival(tb_render_clock *clock, tb_arrival arrival) {
    size_t count = clock->arrival_count;
    size_t spent = count == TB_CLOCK_ARRIVALS;
    while (count - spent > FEWEST_ARRIVALS && clock->arrivals[spent].time < arrival.time - MEMORY_SECONDS) {
        spent++;
    }
    if (count > 0 && arrival.offset > clock->arrivals[count - 1].offset + MOST_JITTER) {
        spent = count;
    }
    memmove(clock->arrivals, clock->arrivals + spent, (count - spent) * sizeof arrival);
    clock->arrivals[count - spent] = arrival;
    clock->arrival_count = count - spent + 1;
    judge_arrivals(clock);
}

void tb_render_clock_set_rate(tb_render_clock *clock, double tick_hz) {
    clock->arrival_count = tick_hz == clock->tick_hz ? clock->arrival_count : 0;
    clock->tick_hz = tick_hz;
}

void tb_render_clock_hear(tb_render_clock *clock, uint64_t tick, bool is_paused, double time) {
    double rise = (double)tick - clock->newest;
    if (is_paused) {
        clock->arrival_count = 0;
    } else if (rise > 0) {
        add_arrival(clock, (tb_arrival){time, time - (double)tick / clock->tick_hz, rise / clock->tick_hz});
    }
    clock->newest += fmax(rise, 0);
}

double tb_render_clock_advance(tb_render_clock *clock, double time) {
    double elapsed = fmax(time - clock->shown_at, 0);
    double tick = clock->shown + elapsed * clock->tick_hz;
    if (clock->arrival_count == 0) {
        tick = fmax(tick, clock->newest - STEP_SECONDS * clock->tick_hz);
    } else {
        double behind = time - clock->safe_offset - tick / clock->tick_hz;
        double most = MOST_SPEED_CHANGE * elapsed;
        double eased = fmin(fmax(behind * fmin(elapsed / EASING_SECONDS, 1), -most), most);
        bool was_away = elapsed > JUMP_SECONDS;
        tick += (behind > JUMP_SECONDS || was_away ? behind : eased) * clock->tick_hz;
    }
    clock->shown_at = time;
    clock->shown = fmax(fmin(tick, clock->newest), clock->shown);
    return clock->shown;
}

double tb_render_clock_present(const tb_render_clock *clock, double time) {
    return clock->arrival_count == 0 ? clock->newest
                                     : fmax((time - clock->least_offset) * clock->tick_hz, clock->newest);
}
