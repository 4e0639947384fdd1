// The compact bit stream, for both ends. docs/compact-snapshots.md specifies it.
//
// A run of bits holds entries in order of id. An entry turns a track that the client is known to hold, its baseline,
// into a new one, or else gives a whole track. Nothing but tracks carries over from one run to the next.
#pragma once

#include "proto/compact/grid.h"
#include "proto/compact/range_coder.h"

enum {
    TB_TRACK_LIFE = 64,      // the ticks after which a track predicts no motion
    TB_TRACKS_KEPT = 64,     // a client holds that many of a body's newest tracks, so no baseline may be older
    TB_LARGEST_ENTRY = 1024, // bytes; far more than any that a world can cause
    TB_GAUGE_LEVELS = 8,
};

// A body's pose in one frame, and how it came there.
typedef struct tb_track {
    uint64_t frame, tick;
    tb_grid_pose pose;
    int32_t shift[3];            // of the position over `span`
    int32_t earlier_rotation[4]; // `span` ticks before
    uint8_t span;                // 0 if the motion is not known
    uint16_t gauges[3];          // for position, rotation and velocity: the expected bits of a residual, in eighths
} tb_track;

typedef struct tb_number_odds {
    tb_odds reaches, rises[3], falls[2];
} tb_number_odds;

typedef struct tb_entry_coder {
    tb_range_coder bits;
    tb_msg_Grid grid;
    uint64_t frame, tick;
    uint32_t id;      // of the last entry
    uint64_t horizon; // the last entry's baseline was its body's newest track up to this frame
    bool is_bad;

    int64_t last_position[3]; // of the last whole track
    uint16_t gap_gauge, age_gauge, whole_gauges[4];
    tb_odds has_baseline, moves_horizon, changes_flags, extrapolates[4], changes_largest;
    tb_number_odds gaps[TB_GAUGE_LEVELS], residuals[2][TB_GAUGE_LEVELS], others[TB_GAUGE_LEVELS];
} tb_entry_coder;

tb_entry_coder tb_entry_writer(const tb_msg_Grid *grid, uint64_t frame, uint64_t tick, uint8_t *bytes, size_t size);

// Gives a track as it is, whatever its tick. Its `frame` is not sent.
void tb_write_whole(tb_entry_coder *coder, uint32_t id, const tb_track *track);

// Moves `track`, the baseline, on to `pose`. The client must have been sent no later track before frame `next_sent`.
void tb_write_change(tb_entry_coder *coder, uint32_t id, uint64_t next_sent, const tb_grid_pose *pose, tb_track *track);

// Returns the size of the run. If that is more than the room that it had, it is useless.
size_t tb_finish_entries(tb_entry_coder *coder);

// The track of a pose with no known past.
tb_track tb_first_track(uint64_t frame, uint64_t tick, const tb_grid_pose *pose);

tb_entry_coder tb_entry_reader(const tb_msg_Grid *grid, uint64_t frame, uint64_t tick, tb_bytes run);

// Reads the next entry's `id`, and `horizon` if it has a baseline. False at the end of the run, or if `is_bad`.
bool tb_read_entry_head(tb_entry_coder *coder, bool *has_baseline);

// `track` holds the baseline, if there is one.
void tb_read_entry_track(tb_entry_coder *coder, bool has_baseline, tb_track *track);
