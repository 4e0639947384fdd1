// A body's newest pose, and the velocity that its poses show, which carries it on beyond that.
#pragma once

#include "sim/math/transform.h"

#include <stdint.h>

// How far a stream's poses may be from the truth. All zeros if they are exact.
typedef struct tb_blur {
    float metres, radians;
} tb_blur;

// Set the first two and zero the rest.
typedef struct tb_drift {
    tb_transform pose;
    uint64_t tick;
    uint64_t interval;    // ticks since the pose before
    tb_vec3 travel, turn; // of its pivot in a tick, in world axes
} tb_drift;

// Whether the stream could have given one pose for the other.
bool tb_blur_hides(tb_blur blur, tb_transform a, tb_transform b);

// Takes a pose that it has travelled to since the tick `since`, which is before `tick`.
void tb_drift_follow(tb_drift *drift, tb_transform pose, uint64_t since, uint64_t tick, tb_blur blur);

// `ticks` after its newest pose.
tb_transform tb_drift_pose(const tb_drift *drift, float ticks);
