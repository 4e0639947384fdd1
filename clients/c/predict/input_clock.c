#include "clients/c/predict/input_clock.h"

#include <math.h>

// Until it has been measured.
static const double GUESSED_ROUND_TRIP = 0.1;

// The reach rises by up to a tick for each slow input, so a lone straggler costs little. It falls by this share of what
// each quick one had to spare, so it stays near the slowest of the last half second or so.
static const double FALLING_SHARE = 0.03;

// An error beyond this many seconds is no jitter but a stall. It is also how far the clock runs on without snapshots.
static const double MOST_JITTER = 0.25;

// Each late input adds this many ticks to the cushion, which then fades over some seconds.
static const double CUSHION_TICKS = 0.5;
static const double CUSHION_SECONDS = 10;
static const double MOST_CUSHION = 0.1;

// How much sooner than the reach says a lucky input may come.
static const double LUCKY_SECONDS = 0.02;

// A longer frame is a hitch, which no margin should cover.
static const double LONGEST_FRAME = 0.1;

// The weight of each new frame or round trip in its average.
static const double AVERAGING_SHARE = 0.1;

// The clock makes up its error over about half a second. It is seen in the character's pace, so it hurries only a
// little.
static const double EASING_SECONDS = 0.5;
static const double MOST_HURRY = 0.1;
static const double MOST_DAWDLE = 0.75;

static double reach_at(const tb_input_clock *clock, double time) {
    return clock->reach + (time - clock->reach_at) * clock->rate;
}

void tb_input_clock_start(tb_input_clock *clock, double tick, double time) {
    *clock = (tb_input_clock){.tick = tick,
                              .ticked_at = time,
                              .newest = tick,
                              .round_trip = clock->round_trip > 0 ? clock->round_trip : GUESSED_ROUND_TRIP,
                              .frame = clock->frame};
}

// Only a tick that has risen shows that a world runs: a datagram may be older than the pause that overtook it.
void tb_input_clock_hear(tb_input_clock *clock, double tick, double rate, double time) {
    if (tick < clock->newest || (tick == clock->newest && rate > 0)) {
        return;
    }
    double rise = tick - clock->newest;
    bool has_stalled = (time - clock->heard_at - MOST_JITTER) * rate > rise;
    clock->gap = clock->rate > 0 ? fmin(rise, rate) : 0;
    clock->newest = tick;
    clock->heard_at = time;
    if (rate != clock->rate || has_stalled || tick > reach_at(clock, time) + MOST_JITTER * rate) {
        clock->rate = rate;
        clock->reach = tick + clock->round_trip * rate;
        clock->reach_at = time;
        clock->is_measured = false;
    }
}

void tb_input_clock_measure(tb_input_clock *clock, double sent_at, double tick, double time) {
    // What was sent before a stall or a change of rate says nothing of how things are now.
    if (clock->rate == 0 || sent_at < clock->reach_at) {
        return;
    }
    double error = tick - reach_at(clock, sent_at);
    bool is_afresh = !clock->is_measured || error < -MOST_JITTER * clock->rate;
    clock->reach += is_afresh ? error : fmin(fmax(error, FALLING_SHARE * error), 1);
    double surprise = fmax(time - sent_at, 0) - clock->round_trip;
    clock->round_trip += is_afresh ? surprise : AVERAGING_SHARE * fmin(surprise, MOST_JITTER);
    clock->is_measured = true;
}

// The cushion is for what the clock could not have known, and not for its own errors.
void tb_input_clock_miss(tb_input_clock *clock, double sent_at) {
    if (clock->rate > 0 && clock->is_measured && sent_at > fmax(clock->leapt_at, clock->reach_at)) {
        clock->cushion = fmin(clock->cushion + CUSHION_TICKS / clock->rate, MOST_CUSHION);
    }
}

double tb_input_clock_timely(const tb_input_clock *clock) {
    return clock->is_measured ? fmax(reach_at(clock, clock->ticked_at) - 1 - LUCKY_SECONDS * clock->rate, 0) : 0;
}

// In ticks. An input waits for the next frame to be sent, and if that datagram is lost then for the one after.
static double margin_of(const tb_input_clock *clock) {
    double frame = clock->frame * clock->rate;
    return frame + fmax(frame, 1) + clock->cushion * clock->rate;
}

double tb_input_clock_advance(tb_input_clock *clock, double time) {
    double elapsed = fmax(time - clock->ticked_at, 0);
    clock->ticked_at += elapsed;
    clock->frame += AVERAGING_SHARE * (fmin(elapsed, LONGEST_FRAME) - clock->frame);
    clock->cushion /= 1 + elapsed / CUSHION_SECONDS;

    double before = clock->tick;
    double steady = before + elapsed * clock->rate;
    double tick = steady;
    double margin = margin_of(clock);
    if (clock->rate > 0) {
        double behind = reach_at(clock, time) + margin - steady;
        double change = fmin(fmax(behind / clock->rate / EASING_SECONDS, -MOST_DAWDLE), MOST_HURRY);
        bool is_leap = behind > margin || elapsed > MOST_JITTER;
        clock->leapt_at = is_leap ? time : clock->leapt_at;
        steady += is_leap ? 0 : change * elapsed * clock->rate;
        tick = is_leap ? steady + behind : steady;
    }
    double most_ahead = clock->gap + margin + (clock->round_trip + MOST_JITTER) * clock->rate;
    tick = fmin(tick, clock->newest + fmin(most_ahead, TB_MOST_TICKS_AHEAD));
    clock->tick = fmax(tick, fmax(before, clock->newest));
    return fmax(clock->tick - steady, 0);
}
