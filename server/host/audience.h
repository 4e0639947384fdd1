// How a world is watched. The host knows nothing of subscribers: it shows each turn's outcome to an audience.
#pragma once

#include "sim/scene/events.h"

// A world at the end of a turn. It lasts for one call of `capture`.
typedef struct tb_turn_frame {
    const tb_msg_WorldInfo *info;
    const tb_simulation *simulation;
    const tb_msg_Snapshot *changes; // since the last frame; NULL if there is no news
    const tb_event_log *events;     // since the last frame; NULL along with `changes`
    bool is_settled;                // false if the simulation holds changes that a later frame will tell
    bool is_lost;                   // the changes could not be gathered, so the audience must start again
    tb_arena *arena;                // for scratch
} tb_turn_frame;

typedef struct tb_audience tb_audience;

// All are called on the loop thread but `capture`, which runs on a worker between `begin_turn` and `end_turn`.
typedef struct tb_audience_calls {
    void (*begin_turn)(tb_audience *audience);
    void (*capture)(tb_audience *audience, const tb_turn_frame *frame);
    void (*end_turn)(tb_audience *audience);

    // The world has been replaced or has gone. Either may come during a turn, whose frame is then of no use.
    void (*restart)(tb_audience *audience);
    void (*dismiss)(tb_audience *audience, const tb_msg_StreamEnd *end);

    void (*destroy)(tb_audience *audience);
} tb_audience_calls;

// After setting either flag, call tb_hosted_wake.
struct tb_audience {
    const tb_audience_calls *calls;
    bool is_present;            // if not, turns make no frames
    bool wants_frame;           // a settled one, even if nothing happens
    tb_event_kinds event_kinds; // what this turn must record; set by `begin_turn`
};

// A running world's ticks for each second of the clock.
static inline double tb_pace_of(const tb_msg_WorldInfo *info) {
    return (double)info->tick_hz * info->speed;
}
