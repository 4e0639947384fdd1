// What the rest of the engine does for characters.
#pragma once

#include "sim/dynamics/store.h"

bool tb_check_character(const tb_body_options *options, tb_error *error);

// Makes a body a character, changes it, or makes it none if `options` is NULL or has none.
void tb_configure_character(tb_world *world, uint32_t slot, const tb_body_options *options);

// A given pose as a body can have it: normalized, and for a character upright.
static inline tb_transform tb_pose_for(const tb_body *body, tb_transform pose) {
    tb_quat heading = {0, pose.rotation.y, 0, pose.rotation.w};
    return (tb_transform){pose.position, tb_quat_restore(body->is_character ? heading : pose.rotation)};
}

// It has been put elsewhere, and stands on nothing until it finds ground there.
void tb_uproot_character(tb_world *world, uint32_t slot);

// Sets or changes the velocity that it has apart from its drive.
void tb_set_character_velocity(tb_world *world, uint32_t slot, tb_vec3 velocity);
void tb_knock_character(tb_world *world, uint32_t slot, tb_vec3 change);

uint64_t tb_hash_characters(const tb_world *world);

// Stages of the step: before the solver, after it, after other bodies have moved, and once bodies may be woken again.
bool tb_brace_characters(tb_world *world);
bool tb_take_blows(tb_world *world);
bool tb_move_characters(tb_world *world);
bool tb_apply_pushes(tb_world *world);

float tb_character_radius(const tb_world *world, tb_body_id body);
