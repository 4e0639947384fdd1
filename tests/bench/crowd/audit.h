// Decodes what a follower was sent, and compares it with the same scene stepped here, which gives the same bits.
#pragma once

#include "tests/bench/crowd/follower.h"

// The exact poses of every tick up to the window's last. No body is created or removed, so ids run from 1.
typedef struct trace {
    size_t body_count;
    TB_ARRAY(tb_msg_BodyPose) poses; // by tick, then by id
} trace;

typedef struct verdict {
    uint64_t poses;         // how many were compared
    double metres, radians; // the worst errors; the first is on any one axis
} verdict;

bool trace_scene(const char *path, const window *measured, trace *exact, tb_error *error);

// The sum over the window's ticks of the bodies that moved by at least 1 mm or 0.1 degree in that tick.
uint64_t count_moves(const trace *exact, const window *measured);

bool audit(const follower *subject, const trace *exact, verdict *found, tb_error *error);
