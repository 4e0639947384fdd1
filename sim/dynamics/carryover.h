// What a world carries from one tick to the next besides its options, so that it can be saved and rebuilt exactly.
//
// To rebuild: create a world with the same options, resume its counters, then restore the bodies, the joints and the
// contacts, each kind in order of id. Restoring checks everything, as it may come from a damaged file.
#pragma once

#include "sim/base/arena.h"
#include "sim/dynamics/body.h"
#include "sim/dynamics/joint.h"
#include "sim/dynamics/records.h"

typedef struct tb_counters {
    uint64_t tick;
    tb_body_id next_body_id;
    tb_joint_id next_joint_id;
} tb_counters;

typedef struct tb_body_carryover {
    bool sleeping;
    float rest_time;
    tb_vec3 force, torque; // for the next tick
    tb_aabb bounds;        // in the broad phase
    uint32_t target_ticks; // 0 if it has no kinematic target
    tb_transform target;
} tb_body_carryover;

typedef struct tb_joint_carryover {
    uint64_t color;
    float twist;
    tb_vec3 force, torque;
    size_t impulse_count;
    float impulses[TB_MAX_JOINT_ROWS];
} tb_joint_carryover;

typedef struct tb_patch_carryover {
    tb_vec3 normal; // in A's frame
    float friction, static_friction, restitution, rolling_lever;
    size_t point_count;
    struct {
        tb_vec3 on_b;
        float offset, impulse;
    } points[TB_MAX_POINTS];
    tb_vec3 friction_impulse, rolling_impulse;
    float twist_impulse;
} tb_patch_carryover;

typedef struct tb_contact_carryover {
    tb_body_id body_a, body_b;
    bool touching, a_senses_b, b_senses_a;
    tb_transform collided_at;
    float gap;
    uint64_t colors;
    tb_pair_hint hint;
    size_t patch_count;
    tb_patch_carryover *patches;
} tb_contact_carryover;

tb_counters tb_world_counters(const tb_world *world);
tb_body_carryover tb_body_carryover_of(const tb_world *world, tb_body_id body);
tb_joint_carryover tb_joint_carryover_of(const tb_world *world, tb_joint_id joint);

// Every contact, in no fixed order. NULL when memory runs out.
tb_contact_carryover *tb_contact_carryovers(const tb_world *world, tb_arena *arena, size_t *count);

// Puts them in order of their bodies' ids, for which the world need not wait.
void tb_sort_contact_carryovers(tb_contact_carryover *contacts, size_t count);

// The world must be new.
bool tb_world_resume(tb_world *world, tb_counters counters, tb_error *error);

// `options` are the very ones that it was created or last updated with, but with its present pose and velocities.
bool tb_body_restore(tb_world *world, tb_body_id body, const tb_body_options *options,
                     const tb_body_carryover *carryover, tb_error *error);
bool tb_joint_restore(tb_world *world, tb_joint_id joint, const tb_joint_options *options,
                      const tb_joint_carryover *carryover, tb_error *error);
bool tb_contact_restore(tb_world *world, const tb_contact_carryover *carryover, tb_error *error);
