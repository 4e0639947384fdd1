// The nearest point of a region that is bounded by planes.
#pragma once

#include "sim/math/vector.h"

// The points p with dot(normal, p) >= offset. The normal is a unit vector.
typedef struct tb_half_space {
    tb_vec3 normal;
    float offset;
} tb_half_space;

// Moves `point` the shortest way into all of the half-spaces, or to within `tolerance` of each. False, leaving it
// anywhere, if they have no point in common but where nearly parallel planes meet.
bool tb_enter_half_spaces(const tb_half_space *spaces, int count, float tolerance, tb_vec3 *point);
