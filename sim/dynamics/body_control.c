// Reading, placing and pushing bodies between ticks.
#include "sim/dynamics/body.h"

#include "sim/dynamics/broad_phase.h"
#include "sim/dynamics/character_step.h"
#include "sim/dynamics/check.h"
#include "sim/dynamics/sleep.h"
#include "sim/dynamics/target.h"
#include "sim/dynamics/trail.h"

tb_body_state tb_body_get_state(const tb_world *world, tb_body_id body) {
    uint32_t slot = tb_slot_of(world, body);
    return (tb_body_state){
        .pose = tb_pose_of(world, slot),
        .linear_velocity = world->bodies.velocities[slot].linear,
        .angular_velocity = world->bodies.velocities[slot].angular,
        .sleeping = world->bodies.records[slot].type != TB_STATIC && !tb_is_awake(world, slot),
    };
}

static void refit(tb_world *world, uint32_t slot) {
    if (tb_refit_bounds(world, slot)) {
        tb_publish_bounds(world, slot);
    }
}

void tb_body_set_pose(tb_world *world, tb_body_id body, tb_transform pose) {
    uint32_t slot = tb_slot_of(world, body);
    bool is_static = world->bodies.records[slot].type == TB_STATIC;
    tb_note_likeness(world, slot, true);
    if (is_static) {
        tb_wake_overlapping(world, slot);
    }
    tb_wake_neighbours(world, slot);
    tb_wake(world, slot);
    if (world->bodies.records[slot].has_target) {
        tb_body_set_velocity(world, body, tb_splat(0), tb_splat(0));
    }
    if (world->bodies.records[slot].is_character) {
        tb_uproot_character(world, slot);
    }
    tb_place_body(world, slot, tb_pose_for(&world->bodies.records[slot], pose));
    refit(world, slot);
    if (is_static) {
        tb_wake_overlapping(world, slot);
    }
    tb_touch_body(world, slot);
}

// Scales in two steps, so that the length of a huge vector does not overflow.
static tb_vec3 limit_length(tb_vec3 v, float limit) {
    float largest = tb_largest(tb_abs(v));
    v = largest > limit ? tb_scale(v, limit / largest) : v;
    float length = tb_length(v);
    return largest > limit || length > limit ? tb_scale(v, 0.9999f * limit / length) : v;
}

void tb_set_velocity(tb_world *world, uint32_t slot, tb_vec3 linear, tb_vec3 angular) {
    world->bodies.velocities[slot].linear =
        limit_length(tb_mul(linear, world->bodies.freedoms[slot].linear), TB_MAX_SPEED);
    world->bodies.velocities[slot].angular =
        limit_length(tb_mul(angular, world->bodies.freedoms[slot].angular), TB_MAX_SPIN);
    refit(world, slot);
}

void tb_body_set_velocity(tb_world *world, tb_body_id body, tb_vec3 linear, tb_vec3 angular) {
    uint32_t slot = tb_slot_of(world, body);
    if (world->bodies.records[slot].type != TB_STATIC) {
        tb_cancel_target(world, slot);
        tb_wake(world, slot);
        tb_set_velocity(world, slot, linear, angular);
    }
    if (world->bodies.records[slot].is_character) {
        tb_set_character_velocity(world, slot, linear);
    }
}

static tb_vec3 moment_of(const tb_world *world, uint32_t slot, tb_vec3 push, const tb_vec3 *point, tb_vec3 moment) {
    return point ? tb_add(moment, tb_cross(tb_sub(*point, world->bodies.frames[slot].center), push)) : moment;
}

// No more than takes a body to its top speed within a sub-step, so that nothing overflows however light it is.
static float strongest_useful(const tb_world *world, float inertia, float top_speed) {
    return tb_minf(inertia * top_speed * 16 * world->options.tick_hz, TB_MAX_MAGNITUDE);
}

void tb_add_load(tb_world *world, uint32_t slot, tb_vec3 force, tb_vec3 torque) {
    const tb_inertia *inertia = &world->bodies.inertias[slot];
    tb_load *load = &world->bodies.loads[slot];
    load->force =
        limit_length(tb_add(load->force, force), strongest_useful(world, 1 / inertia->inverse_mass, TB_MAX_SPEED));
    load->torque =
        limit_length(tb_add(load->torque, torque), strongest_useful(world, tb_largest(inertia->moments), TB_MAX_SPIN));
}

void tb_body_apply_force(tb_world *world, tb_body_id body, tb_vec3 force, const tb_vec3 *point, tb_vec3 torque) {
    uint32_t slot = tb_slot_of(world, body);
    if (!tb_is_dynamic(world, slot)) {
        return;
    }
    tb_add_load(world, slot, force, moment_of(world, slot, force, point, torque));
    tb_wake(world, slot);
}

// The change of spin for an angular impulse, with the locked axes held.
static tb_vec3 spin_from(const tb_world *world, uint32_t slot, tb_vec3 moment) {
    const tb_inertia *inertia = &world->bodies.inertias[slot];
    tb_vec3 is_free = world->bodies.freedoms[slot].angular;
    tb_mat3 mask = tb_mat3_diagonal(is_free);
    tb_mat3 tensor = tb_mat3_rotate_tensor(tb_quat_mul(world->bodies.frames[slot].rotation, inertia->axes),
                                           tb_mat3_diagonal(inertia->moments));
    tb_mat3 held = tb_mat3_diagonal(tb_scale(tb_sub(tb_splat(1), is_free), inertia->moments.x));
    tb_quat axes;
    tb_vec3 moments = tb_mat3_eigenvalues(tb_mat3_add(tb_mat3_mul(mask, tb_mat3_mul(tensor, mask)), held), &axes);
    moment = tb_unrotate(axes, tb_mul(moment, is_free));
    return tb_rotate(axes, tb_v3(moment.x / moments.x, moment.y / moments.y, moment.z / moments.z));
}

void tb_body_apply_impulse(tb_world *world, tb_body_id body, tb_vec3 impulse, const tb_vec3 *point,
                           tb_vec3 angular_impulse) {
    uint32_t slot = tb_slot_of(world, body);
    if (!tb_is_dynamic(world, slot)) {
        return;
    }
    const tb_inertia *inertia = &world->bodies.inertias[slot];
    tb_vec3 moment = limit_length(moment_of(world, slot, impulse, point, angular_impulse),
                                  strongest_useful(world, tb_largest(inertia->moments), TB_MAX_SPIN));

    if (world->bodies.records[slot].is_character) {
        tb_knock_character(world, slot, tb_scale(impulse, inertia->inverse_mass));
    }
    const tb_velocity *velocity = &world->bodies.velocities[slot];
    tb_wake(world, slot);
    tb_set_velocity(world, slot, tb_add_scaled(velocity->linear, impulse, inertia->inverse_mass),
                    tb_add(velocity->angular, spin_from(world, slot, moment)));
}
