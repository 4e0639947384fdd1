// Smooth poses for any render time: the last second or so of each body's poses, and a clock to draw them by.
//
// It does no I/O. Times are in seconds, by tb_seconds() or any other one clock; ticks have fractions.
#pragma once

#include "clients/c/render_clock.h"
#include "proto/codec.h"
#include "sim/base/keyed.h"

typedef struct tb_pose_history {
    double came, went; // ticks
    struct {
        struct tb_pose_sample *items; // by tick; there is always one
        size_t count, capacity;
    } samples;
} tb_pose_history;

// All zeros is an empty one. Its fields are its own.
typedef struct tb_playback {
    tb_render_clock clock;
    double tick_hz; // at a speed of 1
    uint64_t epoch;
    double earlier_tick; // of the frame before the newest
    double settled_tick; // of the last snapshot that was not partial
    TB_KEYED(tb_pose_history) bodies;
    TB_ARRAY(uint32_t) departed; // those that are kept only for their past, oldest first
} tb_playback;

// An empty one on the heap, or NULL when memory runs out. Destroying NULL is allowed.
tb_playback *tb_playback_create(void);
void tb_playback_destroy(tb_playback *playback);

// Takes the message and time of each of a client's events. False when memory runs out.
bool tb_playback_apply(tb_playback *playback, const tb_msg_ServerMessage *message, double time, tb_error *error);

// The tick to draw at `time`. Within an epoch it never falls, and never passes the newest snapshot's.
double tb_playback_advance(tb_playback *playback, double time);

// The server's tick, less the time that its quickest snapshots take to come.
double tb_playback_server_tick(const tb_playback *playback, double time);

// False if the body was not there at that tick. Before its oldest pose or after its newest, it gives that one.
bool tb_playback_pose(const tb_playback *playback, uint32_t id, double tick, float position[3], float rotation[4]);

// Leaves it empty.
void tb_playback_free(tb_playback *playback);
