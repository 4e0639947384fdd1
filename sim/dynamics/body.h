// Rigid bodies. Positions are those of the pivot; velocities are those of the centre of mass, in world axes.
//
// Except where it says otherwise, a function here needs a body that exists and numbers that pass tb_check_vector and
// tb_check_pose, so that a batch can be checked whole before it is made. Changing a body wakes it and what it touches.
#pragma once

#include "sim/dynamics/world.h"

typedef enum tb_body_type {
    TB_DYNAMIC,
    TB_STATIC,
    TB_KINEMATIC,
} tb_body_type;

// An upright capsule whose pivot is at its feet.
typedef struct tb_character_options {
    float radius, height;
    float step_height;
    float max_slope; // radians
    float jump_speed;
    float push_force;
} tb_character_options;

typedef struct tb_body_options {
    tb_body_type type;
    tb_transform pose;
    tb_vec3 linear_velocity, angular_velocity;
    float linear_damping, angular_damping; // 1/s
    float gravity_factor;
    uint8_t locked_linear, locked_angular; // the world axes along and about which a dynamic body cannot move
    tb_compound *complex;   // retained; what queries for complex collision see instead of `colliders`; may be NULL
    tb_compound *colliders; // retained; NULL for none

    // Mass, centre and inertia come from `distribution` if its mass is not 0, else from the colliders, else they are
    // those of a 1 kg ball 1 m across. `mass` then rescales them if it is not 0, and `center_of_mass` moves the centre.
    tb_mass distribution;
    float mass;
    bool has_center_of_mass;
    tb_vec3 center_of_mass; // from the pivot

    bool is_character; // it must be dynamic, and its first collider the capsule that `character` describes
    tb_character_options character;
} tb_body_options;

typedef struct tb_body_state {
    tb_transform pose;
    tb_vec3 linear_velocity, angular_velocity;
    bool sleeping; // never true of a static body
} tb_body_state;

// A dynamic body at rest at the origin, with no collider and a gravity factor of 1.
tb_body_options tb_body_defaults(void);

// False, with `error` naming the field, for options that tb_body_create would refuse.
bool tb_body_check(const tb_body_options *options, tb_error *error);

// The mass, centre and inertia that a dynamic body with these options has, in its pivot's frame.
tb_mass tb_body_mass_from(const tb_body_options *options);

// Makes room for more bodies and joints, so that creating that many from checked options cannot fail.
bool tb_world_reserve(tb_world *world, size_t more_bodies, size_t more_joints, tb_error *error);

// The id that the next body will get.
tb_body_id tb_world_next_body_id(const tb_world *world);

// 0, with `error` set, on failure.
tb_body_id tb_body_create(tb_world *world, const tb_body_options *options, tb_error *error);

// Gives it all of these checked options, pose and velocity included. It keeps its id and its joints, and this cannot
// fail.
void tb_body_update(tb_world *world, tb_body_id body, const tb_body_options *options);

// Removes its joints too.
void tb_body_remove(tb_world *world, tb_body_id body);

// Takes any id.
bool tb_body_exists(const tb_world *world, tb_body_id body);

tb_body_state tb_body_get_state(const tb_world *world, tb_body_id body);

// Puts a body of any type somewhere else at once, keeping its velocity.
void tb_body_set_pose(tb_world *world, tb_body_id body, tb_transform pose);

// Does nothing to a static body.
void tb_body_set_velocity(tb_world *world, tb_body_id body, tb_vec3 linear, tb_vec3 angular);

// These two do nothing unless the body is dynamic. They push at `point`, in world space, or at the centre of mass if
// that is NULL. A force and a torque act throughout the next tick.
void tb_body_apply_force(tb_world *world, tb_body_id body, tb_vec3 force, const tb_vec3 *point, tb_vec3 torque);
void tb_body_apply_impulse(tb_world *world, tb_body_id body, tb_vec3 impulse, const tb_vec3 *point,
                           tb_vec3 angular_impulse);

// Moves a kinematic body to `target` over the next `ticks` (at least 1), pushing what is in its way, and stops it
// there.
void tb_body_set_target(tb_world *world, tb_body_id body, tb_transform target, uint32_t ticks);
