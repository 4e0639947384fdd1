// Radial impulses, such as an explosion gives.
#pragma once

#include "sim/dynamics/world.h"

typedef struct tb_blast {
    tb_vec3 point;
    float radius;
    float impulse; // at the point, falling evenly to 0 at the radius; negative pulls
    bool per_mass; // the impulse is a change of speed
    uint32_t mask; // it reaches the solid colliders on any of these layers; all of them reach one on no layer too
} tb_blast;

// False, with `error` naming the field, if a number is out of range.
bool tb_blast_check(const tb_blast *blast, tb_error *error);

// Pushes each dynamic body along the line from the point to its centre of mass, as hard as the distance to its nearest
// collider says. Nothing shields it. The world fails if memory runs out.
void tb_world_apply_blast(tb_world *world, const tb_blast *blast);
