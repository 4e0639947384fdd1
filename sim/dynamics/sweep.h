// The safety net after the solver. Contacts already reach as far as a body was about to go. Sweeps catch one that the
// solver sent somewhere else, or that spins so fast that its contact points turn away before they can stop it.
#pragma once

#include "sim/dynamics/store.h"

// What is known of each awake body's move in this tick, by its index in the awake list.
typedef struct tb_move {
    tb_vec3 old_center;
    tb_quat old_rotation;
    bool is_wayward; // it went far from what its contacts foresaw
    bool is_refitted;
} tb_move;

// The part of `travel` that static bodies leave clear.
tb_vec3 tb_sweep_static(const tb_world *world, uint32_t slot, tb_vec3 travel);

// Once every body has moved, takes each wayward one back to where it met a kinematic or a heavier body that it would
// otherwise have passed into. False when memory runs out.
bool tb_sweep_moving(tb_world *world, tb_move *moves);
