// Which tick a player lives in: just far enough ahead of the server that its inputs arrive in time.
//
// It reads no clock of its own. Times are in seconds, all by any one clock that does not run backwards.
#pragma once

#include <stdbool.h>

enum {
    TB_MOST_TICKS_AHEAD = 120 // of the newest snapshot; the server keeps no input that is over 127 early
};

typedef struct tb_input_clock {
    double tick, ticked_at, leapt_at;
    double rate;        // ticks a second; 0 while the world is paused
    double newest, gap; // the newest snapshot's tick, and its rise over the one before
    double heard_at;    // when it came

    // An input that was sent at the time `reach_at` would be in time for the tick `reach`.
    double reach, reach_at;
    bool is_measured; // or else that is a guess

    double round_trip; // from sending an input to hearing that it came
    double frame;      // between advances
    double cushion;    // a margin that late inputs have called for
} tb_input_clock;

// Starts as if paused. It keeps what it knows of the network, which is nothing if it is all zeros.
void tb_input_clock_start(tb_input_clock *clock, double tick, double time);

// Takes a snapshot's tick, and the world's ticks a second.
void tb_input_clock_hear(tb_input_clock *clock, double tick, double rate, double time);

// Learns, at `time`, that what was sent at `sent_at` was in time for `tick` and no earlier one.
void tb_input_clock_measure(tb_input_clock *clock, double sent_at, double tick, double time);

// Learns that an input missed its tick.
void tb_input_clock_miss(tb_input_clock *clock, double sent_at);

// An input for any earlier tick than this is sure to be late if it is sent now.
double tb_input_clock_timely(const tb_input_clock *clock);

// Moves `tick` on to `time`. It never falls. Returns how many ticks of that were a leap, and not the passing of time.
double tb_input_clock_advance(tb_input_clock *clock, double time);
