// Joints: one model of limits and drives on six axes, as in glTF. Hinges and the like are presets of it.
//
// Each body carries a frame. A joint measures B's frame from A's: its position along A's X, Y and Z, and its turn as
// a twist about X followed by a swing about Y and Z.
#pragma once

#include "sim/dynamics/world.h"

// Ids rise from 1 in order of creation and are never used again. 0 is no joint.
typedef uint32_t tb_joint_id;

enum {
    TB_MAX_JOINT_LIMITS = 8
};

// On one axis, a limit holds the signed distance or angle. On two or three linear axes it holds the distance from the
// line or point. On two angular axes it holds the angle between the frames' third axes (a cone), and on three the whole
// angle between the frames. Equal bounds lock.
typedef struct tb_joint_limit {
    bool angular;
    uint8_t axes;
    float min, max;           // -FLT_MAX or FLT_MAX for no bound
    float stiffness, damping; // of a spring that acts beyond the bounds; a stiffness of 0 is a hard stop
} tb_joint_limit;

// Pushes with stiffness * (position - where it is) + damping * (velocity - how fast it is), up to `max_force`.
// With neither stiffness nor damping it is a motor: it holds `velocity` exactly, as far as `max_force` allows.
typedef struct tb_joint_drive {
    float position, velocity;
    float stiffness, damping;
    float max_force;   // 0 for no drive
    bool acceleration; // whether stiffness and damping are per unit of the mass that they move
} tb_joint_drive;

typedef struct tb_joint_options {
    tb_body_id body_a, body_b;       // either may be 0, for the world
    tb_transform frame_a, frame_b;   // from each body's pivot
    bool collide;                    // whether the two bodies collide with each other
    float break_force, break_torque; // it is removed after a tick in which it bears more; 0 for never
    int limit_count;
    tb_joint_limit limits[TB_MAX_JOINT_LIMITS];
    tb_joint_drive linear_drives[3], angular_drives[3];
} tb_joint_options;

typedef struct tb_joint_state {
    tb_vec3 offset;        // of B's frame, along the axes of A's
    tb_vec3 angles;        // about those axes; a hinge's counts whole turns
    tb_vec3 force, torque; // on B at its anchor, in world axes, over the last tick in which it was awake
} tb_joint_state;

// No bodies, and every axis free.
tb_joint_options tb_joint_defaults(void);

// False, with `error` naming the field, for options that tb_joint_create would refuse whichever bodies exist.
bool tb_joint_check(const tb_joint_options *options, tb_error *error);

// 0, with `error` set, on failure.
tb_joint_id tb_joint_create(tb_world *world, const tb_joint_options *options, tb_error *error);

// Takes any id.
bool tb_joint_exists(const tb_world *world, tb_joint_id joint);

// The id that the next joint will get.
tb_joint_id tb_world_next_joint_id(const tb_world *world);

// Calls `visit` for each joint of a body that exists. It may read the world but not change it.
void tb_body_visit_joints(const tb_world *world, tb_body_id body, void (*visit)(void *context, tb_joint_id joint),
                          void *context);

// The rest need a joint that exists.
const tb_joint_options *tb_joint_get_options(const tb_world *world, tb_joint_id joint);
tb_joint_state tb_joint_get_state(const tb_world *world, tb_joint_id joint);

// Takes checked options with the same two bodies, and wakes those. It cannot fail.
void tb_joint_update(tb_world *world, tb_joint_id joint, const tb_joint_options *options);

void tb_joint_remove(tb_world *world, tb_joint_id joint);
