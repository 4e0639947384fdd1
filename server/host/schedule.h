// When ticks are due: a clock for each world, and one timer for them all.
#pragma once

#include "sim/base/array.h"

#include <uv.h>

// Tick n is due at `origin + n / hz`, so lateness never adds up. Times are those of tb_seconds.
typedef struct tb_tick_clock {
    double origin;
    double hz;
    uint64_t spent; // ticks since the origin that have been run or dropped
} tb_tick_clock;

// The ticks that are due and not yet spent.
uint64_t tb_clock_owed(const tb_tick_clock *clock, double now);
double tb_clock_next_due(const tb_tick_clock *clock);

// The tick that is under way keeps the share of it that has passed.
void tb_clock_set_rate(tb_tick_clock *clock, double hz, double now);

// Set the first two and zero the rest.
typedef struct tb_alarm {
    void (*ring)(void *context);
    void *context;
    double time;
    size_t place; // in the heap, from 1; 0 when it is not set
} tb_alarm;

typedef struct tb_schedule {
    uv_timer_t timer;
    TB_ARRAY(tb_alarm *) heap; // the earliest first
} tb_schedule;

// Makes room for `capacity` alarms, so that setting one cannot fail. False when memory runs out.
bool tb_schedule_open(tb_schedule *schedule, uv_loop_t *loop, size_t capacity);
void tb_schedule_close(tb_schedule *schedule);

// The alarm rings once, at `time` or within about a millisecond after it.
void tb_schedule_set(tb_schedule *schedule, tb_alarm *alarm, double time);
void tb_schedule_cancel(tb_schedule *schedule, tb_alarm *alarm);

// Rings the alarms that are due, for work on the loop that would otherwise keep them waiting.
void tb_schedule_ring(tb_schedule *schedule);
