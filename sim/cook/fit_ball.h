// The smallest ball round some points, which is the smallest circle if they lie in a plane.
#pragma once

#include "sim/shape/precise.h"

#include <stddef.h>

typedef struct tb_ball {
    tb_precise center;
    double radius;
} tb_ball;

// There must be a point.
tb_ball tb_fit_ball(const tb_precise *points, size_t count);
