// The solver's kernel: the same source compiled once for each lane width.
//
// The solver scales each body's angular velocity by the square root of its inertia. In those terms a constraint's
// angular Jacobian is also the body's response to it, which halves what a constraint stores and reads.
#pragma once

#include "sim/dynamics/records.h"

typedef enum tb_stage_kind {
    TB_STAGE_BODIES,
    TB_STAGE_JOINTS,
    TB_STAGE_CONTACTS,
    TB_STAGE_STATIC_CONTACTS, // A is static, which saves half of the work
    TB_STAGE_KIND_COUNT,
} tb_stage_kind;

typedef enum tb_pass {
    TB_PASS_PREPARE,
    TB_PASS_WARM_START, // bodies accelerate, and take their constraints' last impulses again
    TB_PASS_SOLVE,      // with springs that remove error
    TB_PASS_ADVANCE,    // bodies move
    TB_PASS_RELAX,      // without the springs, to take back the speed that they added
    TB_PASS_BOUNCE,
    TB_PASS_FINISH,
    TB_PASS_COUNT,
} tb_pass;

enum {
    TB_MAX_LANES = 16,

    // How far ahead of its work the kernel reads links and slots, to fetch what they name. Their lists have room.
    TB_LINKS_AHEAD = 32,
};

// A linear and an angular part.
typedef struct tb_screw {
    tb_vec3 linear;
    float unused_linear;
    tb_vec3 angular;
    float unused_angular;
} tb_screw;

// What the sub-steps change, in one cache line. The finish pass leaves the angular velocity unscaled.
typedef struct tb_solver_motion {
    tb_screw velocity;
    tb_screw shift; // the velocity's integral since the tick began
} tb_solver_motion;

typedef struct tb_solver_pose {
    // The inverse of the Cholesky factor of the body's inertia in world axes: a lower triangle, row by row.
    struct tb_solver_response {
        float factor[6];
        float inverse_mass;
        float free_axes; // linear ones, as the bits of a whole number
    } response;
    struct tb_solver_turn {
        tb_quat rotation; // now
        tb_vec3 center;   // when the tick began
        float unused;
    } turn;
} tb_solver_pose;

// A constraint between two solver bodies. For a static contact, `a` is a slot instead.
typedef struct tb_link {
    void *record; // a tb_patch or a tb_joint_rows
    uint32_t a, b;
} tb_link;

// A damped spring, as the share of a rigid constraint's impulse that it gives (Catto, "Soft Constraints", 2011).
typedef struct tb_softness {
    float bias_rate; // 1/s
    float share;
} tb_softness;

// The most that any of a world's constraints has ever needed. Batches have room for no more, and it sways no result.
typedef struct tb_needs {
    bool bounces, resists_rolling;
    int joint_locks, other_joint_rows;
} tb_needs;

// All that a pass can see.
typedef struct tb_solver_view {
    float tick_time, substep_time, substep_rate;
    tb_vec3 gravity;
    float bounce_speed;
    bool is_last_substep;
    tb_softness contact_softness, joint_softness;

    // By slot.
    const tb_frame *frames;
    const tb_velocity *velocities;
    const tb_inertia *inertias;
    const tb_freedom *freedoms;
    const tb_load *loads;

    // By solver body.
    const uint32_t *slots;
    tb_solver_motion *motions;
    tb_solver_pose *poses;
    tb_screw *warm_starts; // the change in velocity from all of its contacts' last impulses
} tb_solver_view;

// Items of one kind that share no body, cut into batches of the kernel's width.
typedef struct tb_stage {
    tb_stage_kind kind;
    const struct tb_kernel *kernel;
    bool is_serial; // its links do share bodies, so they are taken one at a time, in order
    size_t count;
    size_t batch_count;
    const tb_link *links;
    uint32_t first_body; // of a stage of bodies, whose count is a multiple of TB_MAX_LANES
    uint32_t idle_body;  // where spare lanes read and write
    size_t offset;       // of its batches in the group's memory
    size_t annex_size;   // after the batches comes an annex for each, which holds what not every world needs
} tb_stage;

// Runs one pass over the stage's batches from `begin` up to `end`.
typedef void tb_pass_function(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin,
                              size_t end);

typedef struct tb_kernel_part {
    size_t batch_size;
    size_t (*annex_size)(tb_needs needs);    // NULL if there is no annex
    tb_pass_function *passes[TB_PASS_COUNT]; // NULL where there is nothing to do
} tb_kernel_part;

typedef struct tb_kernel {
    size_t width;
    const tb_kernel_part *parts[TB_STAGE_KIND_COUNT];
} tb_kernel;

extern const tb_kernel tb_kernel_1, tb_kernel_4, tb_kernel_8, tb_kernel_16;
