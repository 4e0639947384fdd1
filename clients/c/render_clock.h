// Which tick to draw: just far enough behind the stream that the next snapshot has nearly always come.
//
// It reads no clock of its own. Times are in seconds, all by any one clock that does not run backwards.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TB_CLOCK_ARRIVALS = 128
};

typedef struct tb_arrival {
    double time;
    double offset; // that time less the world's
    double gap;    // of the world's time, since the snapshot before
} tb_arrival;

// Set the first three, the last two alike, and zero the rest.
typedef struct tb_render_clock {
    double tick_hz;
    double newest, shown; // ticks
    double shown_at;

    tb_arrival arrivals[TB_CLOCK_ARRIVALS]; // oldest first
    size_t arrival_count;                   // 0 while the world is paused
    double least_offset;                    // of the quickest snapshot
    double safe_offset;                     // what to draw by
} tb_render_clock;

// For a world that changes its speed. Arrivals at another rate are forgotten.
void tb_render_clock_set_rate(tb_render_clock *clock, double tick_hz);

void tb_render_clock_hear(tb_render_clock *clock, uint64_t tick, bool is_paused, double time);

// Moves on to `time`, and returns the tick to draw: never less than the last, nor more than the newest.
double tb_render_clock_advance(tb_render_clock *clock, double time);

// The tick that a snapshot would have, if it came now by the quickest way.
double tb_render_clock_present(const tb_render_clock *clock, double time);
