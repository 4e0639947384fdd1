// The records that the solver's kernel reads and writes. Each is made of rows of eight floats, which load into lanes.
#pragma once

#include "sim/collide/collide.h"

// Where a body is.
typedef struct tb_frame {
    tb_vec3 center; // of mass
    float reach;    // from there to its farthest point
    tb_quat rotation;
} tb_frame;

typedef struct tb_velocity {
    tb_vec3 linear;
    float rest_time; // seconds for which it has been slow enough to sleep
    tb_vec3 angular;
    float spin_margin; // how far that spin can push its surface out in a tick, as far as contacts allow for it
} tb_velocity;

typedef struct tb_inertia {
    tb_quat axes; // principal, in the body's frame
    tb_vec3 moments;
    float inverse_mass; // 0 unless the body is dynamic
} tb_inertia;

// For each world axis, 1 if the body is free on it and 0 if it is locked.
typedef struct tb_freedom {
    tb_vec3 linear;
    float gravity_factor;
    tb_vec3 angular;
    float unused;
} tb_freedom;

// What acts on a body besides its constraints.
typedef struct tb_load {
    tb_vec3 force;
    float linear_damping;
    tb_vec3 torque;
    float angular_damping;
} tb_load;

// A manifold as it is kept between ticks: a plane fixed to A and points fixed to B, each from its centre of mass.
// In that form it stays valid while the bodies move a little.
typedef struct tb_patch {
    struct tb_patch_surface {
        tb_vec3 normal;
        float point_count;
        float friction, static_friction, restitution;
        float rolling_lever; // the most torque against rolling, for each unit of load
    } surface;
    struct tb_patch_point {
        tb_vec3 on_b;
        float offset; // of A's surface under this point, along the normal
    } points[TB_MAX_POINTS];
    struct tb_patch_impulses { // of one sub-step
        float normal[TB_MAX_POINTS];
        tb_vec3 friction; // in world axes
        float twist;
    } impulses;
    struct tb_patch_outcome {
        tb_vec3 rolling; // the impulse of one sub-step, in world axes

        // These are for the tick's own events, and decide nothing later.
        float load;       // the impulse along the normal over the tick
        float separation; // of the nearest point at its end
        float unused[3];
    } outcome;
} tb_patch;

// What a joint's row measures, given its `axes`.
typedef enum tb_measure {
    TB_MEASURE_NOTHING,
    TB_MEASURE_WORLD_OFFSET, // along a world axis
    TB_MEASURE_OFFSET,       // along an axis of A's frame
    TB_MEASURE_DISTANCE,     // within several of them
    TB_MEASURE_ANGLE,        // the twist about X, or the swing about Y or Z
    TB_MEASURE_CONE,         // between the two frames' copies of an axis
    TB_MEASURE_TURN,         // the whole angle between the frames
} tb_measure;

// One degree of freedom of a joint, held between two bounds.
typedef struct tb_joint_row {
    struct tb_row_goal {
        tb_vec3 axes;  // 1 on each that takes part
        float measure; // a tb_measure
        float min, max;
        float velocity;
        float impulse; // of one sub-step
    } goal;
    struct tb_row_strength {
        float stiffness, damping;
        float per_mass; // 1 if those two are accelerations
        float is_drive;
        float max_force;
        float unused[3];
    } strength;
} tb_joint_row;

enum {
    TB_MAX_LOCKS = 6,
    TB_MAX_JOINT_ROWS = 20, // the locks, eight limits and six drives
};

typedef struct tb_joint_rows {
    struct tb_joint_end {
        tb_vec3 anchor; // from the centre of mass
        float unused;
        tb_quat rotation;
    } ends[2];
    struct tb_joint_outcome {
        tb_vec3 force; // on B, over the last tick
        float twist;   // counting whole turns
        tb_vec3 torque;
        float unused;
    } outcome;
    int lock_count; // the rows that are hard and have equal bounds; they come first
    int row_count;
    int twist_axis; // the joint's own axis that is X in `ends` and `rows`
    tb_joint_row rows[];
} tb_joint_rows;
