// A vehicle as the solver has it, for one tick. Each wheel is four rows between its body and the ground: a spring, the
// stop at the end of its travel, and the tyre's grip across and along it.
#pragma once

#include "sim/dynamics/wheels.h"

enum {
    TB_SPRING,
    TB_STOP,
    TB_ACROSS,
    TB_ALONG,
};

// A body as the solver has it. Its angular terms are scaled, as kernel.h says.
typedef struct tb_party {
    tb_solver_motion *motion;
    tb_mat3 factor;       // takes a torque to those terms
    tb_vec3 inverse_mass; // along each world axis
    float yields;         // 1 if it is dynamic, else 0
} tb_party;

typedef struct tb_wheel_row {
    tb_vec3 axis;
    tb_vec3 body_lever, ground_lever; // scaled
    float response;                   // the speed that a unit of impulse gives
} tb_wheel_row;

// A wheel that has a footing.
typedef struct tb_tyre {
    tb_wheel *wheel;
    const tb_party *body;
    tb_party ground;
    tb_solver_motion steady; // the motion of ground that is not dynamic
    tb_vec3 hub, axle;       // in the body's axes, from its centre of mass
    tb_vec3 ground_center;   // from where the body's was when the tick began
    float plane;             // the ground's height along its normal, from there too
    float gap;
    float first_speed; // at which it rolled when the tick began
    tb_wheel_row rows[TB_WHEEL_IMPULSES];
} tb_tyre;

typedef struct tb_chassis {
    const tb_world *world;
    tb_vehicle *vehicle;
    uint32_t solver_body;
    tb_party body;
    float gravity;
    tb_tyre *tyres;
    size_t tyre_count;
} tb_chassis;

static inline float tb_party_speed(const tb_party *of, tb_vec3 axis, tb_vec3 lever) {
    return tb_dot(of->motion->velocity.linear, axis) + tb_dot(of->motion->velocity.angular, lever);
}

static inline float tb_row_speed(const tb_tyre *t, int index) {
    const tb_wheel_row *r = &t->rows[index];
    return tb_party_speed(t->body, r->axis, r->body_lever) - tb_party_speed(&t->ground, r->axis, r->ground_lever);
}

static inline void tb_push_party(const tb_party *on, tb_vec3 axis, tb_vec3 lever, float impulse) {
    tb_screw *velocity = &on->motion->velocity;
    velocity->linear = tb_add_scaled(velocity->linear, tb_mul(axis, on->inverse_mass), impulse);
    velocity->angular = tb_add_scaled(velocity->angular, lever, impulse * on->yields);
}

static inline void tb_push_row(const tb_tyre *t, int index, float impulse) {
    const tb_wheel_row *r = &t->rows[index];
    tb_push_party(t->body, r->axis, r->body_lever, impulse);
    tb_push_party(&t->ground, r->axis, r->ground_lever, -impulse);
}

static inline void tb_set_row(const tb_tyre *t, int index, float impulse) {
    tb_push_row(t, index, impulse - t->wheel->impulses[index]);
    t->wheel->impulses[index] = impulse;
}

static inline float tb_handbrake_of(const tb_vehicle *vehicle, const tb_wheel *wheel) {
    return wheel->options.handbrake_torque > 0 ? vehicle->controls.handbrake : 0;
}

// tyre.c

// Solves the rows across and along it, for the load that the other two now bear.
void tb_solve_tyre(const tb_chassis *c, const tb_tyre *t, const tb_solver_view *view);

// upright.c

// One sub-step of balancing or self-righting, if the vehicle calls for either.
void tb_keep_upright(const tb_chassis *c, const tb_solver_view *view);
