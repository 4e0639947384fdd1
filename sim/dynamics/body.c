// Creating and removing bodies.
#include "sim/dynamics/body.h"

#include "sim/dynamics/broad_phase.h"
#include "sim/dynamics/character.h"
#include "sim/dynamics/character_step.h"
#include "sim/dynamics/check.h"
#include "sim/dynamics/contact.h"
#include "sim/dynamics/graph.h"
#include "sim/dynamics/grip.h"
#include "sim/dynamics/sleep.h"
#include "sim/dynamics/target.h"
#include "sim/dynamics/trail.h"
#include "sim/dynamics/tuning.h"
#include "sim/dynamics/wheels.h"

// Slots and edges are counted in 32 bits, with room to spare.
#define MAX_BODIES (1U << 26)

static const tb_inertia immovable = {.axes.w = 1, .moments = {1, 1, 1}};

tb_body_options tb_body_defaults(void) {
    return (tb_body_options){.type = TB_DYNAMIC, .pose = TB_TRANSFORM_IDENTITY, .gravity_factor = 1};
}

tb_mass tb_body_mass_from(const tb_body_options *options) {
    tb_mass mass = {.mass = 1, .inertia = tb_mat3_diagonal(tb_splat(0.1f))};
    if (options->distribution.mass != 0) {
        mass = options->distribution;
    } else if (options->colliders && options->colliders->mass.mass > 0) {
        mass = options->colliders->mass;
    }
    if (options->mass != 0) {
        mass.inertia = tb_mat3_scale(tb_mat3_scale(mass.inertia, 1 / mass.mass), options->mass);
        mass.mass = options->mass;
    }
    if (options->has_center_of_mass) {
        mass.center = options->center_of_mass;
    }
    return mass;
}

static bool check_dynamic(const tb_body_options *options, tb_error *error) {
    if (options->colliders && !options->colliders->can_be_dynamic) {
        return tb_fail(error, TB_INVALID, "a dynamic body cannot have a plane or a heightfield as a collider");
    }
    tb_mass mass = tb_body_mass_from(options);
    float trace = mass.inertia.x.x + mass.inertia.y.y + mass.inertia.z.z;
    bool is_finite = tb_is_finite(mass.inertia.x) && tb_is_finite(mass.inertia.y) && tb_is_finite(mass.inertia.z);
    return tb_check_range("mass", mass.mass, TB_MIN_MASS, TB_MAX_MAGNITUDE, error) &&
           tb_check_vector("center_of_mass", mass.center, TB_MAX_DISTANCE, error) &&
           tb_check_range("inertia", is_finite ? trace : INFINITY, 1e-24f, 1e30f, error);
}

bool tb_body_check(const tb_body_options *options, tb_error *error) {
    if (options->type != TB_DYNAMIC && options->type != TB_STATIC && options->type != TB_KINEMATIC) {
        return tb_fail(error, TB_INVALID, "type is not dynamic, static or kinematic");
    }
    return tb_check_pose(options->pose, error) &&
           tb_check_vector("linear_velocity", options->linear_velocity, TB_MAX_SPEED, error) &&
           tb_check_vector("angular_velocity", options->angular_velocity, TB_MAX_SPIN, error) &&
           tb_check_range("linear_damping", options->linear_damping, 0, 1e6f, error) &&
           tb_check_range("angular_damping", options->angular_damping, 0, 1e6f, error) &&
           tb_check_range("gravity_factor", options->gravity_factor, -1e6f, 1e6f, error) &&
           tb_check_range("mass", options->mass, 0, TB_MAX_MAGNITUDE, error) &&
           tb_check_vector("center_of_mass", options->center_of_mass, TB_MAX_DISTANCE, error) &&
           (!options->is_character || tb_check_character(options, error)) &&
           (options->type != TB_DYNAMIC || check_dynamic(options, error));
}

bool tb_world_reserve(tb_world *world, size_t more_bodies, size_t more_joints, tb_error *error) {
    if (more_bodies > MAX_BODIES - world->bodies.slots_by_id.count ||
        more_joints > MAX_BODIES - world->joints.by_id.count) {
        return tb_fail(error, TB_TOO_LARGE, "a world holds at most %u bodies and as many joints", MAX_BODIES);
    }
    if (more_bodies > TB_NONE - world->bodies.next_id || more_joints > TB_NONE - world->joints.next_id) {
        return tb_fail(error, TB_TOO_LARGE, "this world has used up its ids");
    }
    return (tb_bodies_reserve(world, more_bodies) && tb_joints_reserve(world, more_joints)) || tb_fail_memory(error);
}

tb_body_id tb_world_next_body_id(const tb_world *world) {
    return world->bodies.next_id;
}

static tb_inertia principal_inertia(tb_mass mass) {
    tb_inertia inertia = {.inverse_mass = 1 / mass.mass};
    tb_vec3 moments = tb_mat3_eigenvalues(mass.inertia, &inertia.axes);
    inertia.moments = tb_max(moments, tb_splat(TB_MIN_MOMENT_SHARE * tb_largest(moments)));
    return inertia;
}

static uint32_t take_slot(tb_bodies *bodies) {
    if (bodies->free_slots.count > 0) {
        return bodies->free_slots.items[--bodies->free_slots.count];
    }
    bodies->records[bodies->slot_count] = (tb_body){0};
    return (uint32_t)bodies->slot_count++;
}

// A kinematic body's velocity is that of its centre of mass too. A static one's centre is only a reference point.
static tb_vec3 local_center_of(const tb_body_options *options) {
    return options->type == TB_STATIC ? tb_splat(0) : tb_body_mass_from(options).center;
}

static void measure_extent(tb_world *world, uint32_t slot) {
    tb_body *body = &world->bodies.records[slot];
    float reach = body->colliders ? tb_compound_reach(body->colliders, body->local_center) : 0;
    float depth = body->colliders ? reach - body->colliders->inner_radius : 0;
    world->bodies.frames[slot].reach = reach;
    body->depth = tb_maxf(depth, 0);
}

static tb_vec3 free_axes(unsigned locked) {
    return tb_v3(locked & TB_X ? 0 : 1, locked & TB_Y ? 0 : 1, locked & TB_Z ? 0 : 1);
}

static void set_dynamics(tb_bodies *bodies, uint32_t slot, const tb_body_options *options) {
    bodies->inertias[slot] = immovable;
    bodies->freedoms[slot] = (tb_freedom){.linear = tb_splat(1), .angular = tb_splat(1)};
    bodies->velocities[slot] = (tb_velocity){0};
    if (options->type == TB_DYNAMIC) {
        bodies->inertias[slot] = principal_inertia(tb_body_mass_from(options));
        bodies->freedoms[slot] =
            (tb_freedom){.linear = free_axes(options->locked_linear),
                         .gravity_factor = options->gravity_factor,
                         .angular = free_axes(options->is_character ? TB_XYZ : options->locked_angular)};
        bodies->loads[slot].linear_damping = options->linear_damping;
        bodies->loads[slot].angular_damping = options->angular_damping;
    } else {
        bodies->loads[slot] = (tb_load){0};
    }
    if (options->type != TB_STATIC) {
        bodies->velocities[slot].linear = tb_mul(options->linear_velocity, bodies->freedoms[slot].linear);
        bodies->velocities[slot].angular = tb_mul(options->angular_velocity, bodies->freedoms[slot].angular);
    }
}

static tb_compound *retain_unless_empty(tb_compound *compound) {
    return compound && compound->count > 0 ? tb_compound_retain(compound) : NULL;
}

// Takes in all of the options, for a body that is not in the broad phase, and puts it there.
static void configure(tb_world *world, uint32_t slot, const tb_body_options *options) {
    tb_body *body = &world->bodies.records[slot];
    tb_compound *old[] = {body->colliders, body->complex};
    body->type = options->type;
    body->colliders = retain_unless_empty(options->colliders);
    body->complex = body->colliders ? retain_unless_empty(options->complex) : NULL;
    body->local_center = local_center_of(options);
    tb_compound_release(old[0]);
    tb_compound_release(old[1]);
    for (uint32_t i = 0; body->colliders && i < body->colliders->count; i++) {
        world->needs.bounces |= body->colliders->colliders[i].material.restitution > 0;
        world->needs.resists_rolling |= body->colliders->colliders[i].material.rolling_resistance > 0;
    }
    set_dynamics(&world->bodies, slot, options);
    measure_extent(world, slot);
    tb_configure_character(world, slot, options);
    tb_place_body(world, slot, tb_pose_for(body, options->pose));
    world->bodies.bounds[slot] = TB_AABB_EMPTY;
    tb_refit_bounds(world, slot);
    tb_enter_broad_phase(world, slot);
}

uint32_t tb_store_body(tb_world *world, tb_body_id id, const tb_body_options *options) {
    tb_bodies *bodies = &world->bodies;
    uint32_t slot = take_slot(bodies);
    tb_note_likeness(world, slot, true);
    tb_body *body = &bodies->records[slot];
    *body = (tb_body){
        .id = id,
        .first_contact = TB_NONE,
        .first_joint = TB_NONE,
        .is_unpaired = body->is_unpaired, // the lists may still name the slot
        .is_touched = body->is_touched,
    };
    bodies->loads[slot] = (tb_load){0};
    bodies->awake_indices[slot] = TB_NONE;
    configure(world, slot, options);
    if (id != 0) {
        tb_map_set(&bodies->slots_by_id, id, slot);
        tb_touch_body(world, slot);
    }
    return slot;
}

tb_body_id tb_body_create(tb_world *world, const tb_body_options *options, tb_error *error) {
    if (!tb_body_check(options, error) || !tb_world_reserve(world, 1, 0, error) ||
        !tb_world_reserve_characters(world, world->characters.count + options->is_character, error)) {
        return 0;
    }
    tb_body_id id = world->bodies.next_id++;
    uint32_t slot = tb_store_body(world, id, options);
    if (options->type == TB_STATIC) {
        tb_wake_overlapping(world, slot);
    } else {
        tb_add_to_awake(world, slot);
    }
    return id;
}

static void destroy_contacts(tb_world *world, const tb_body *body) {
    while (body->first_contact != TB_NONE) {
        tb_contact_destroy(world, body->first_contact / 2);
    }
}

// Patches are measured from the centre of mass, and carry their colliders' materials.
static bool keeps_contacts(const tb_body *body, const tb_body_options *options) {
    return options->type == body->type && body->colliders && options->colliders &&
           body->colliders->hash == options->colliders->hash &&
           tb_is_zero(tb_sub(local_center_of(options), body->local_center));
}

// A body's joints are listed by falling id, so this order is canonical.
static void refresh_joints(tb_world *world, const tb_body *body) {
    for (uint32_t edge = body->first_joint; edge != TB_NONE; edge = tb_joint_edge(world, edge)->next) {
        tb_joint *joint = &world->joints.all.items[edge / 2];
        tb_return_colors(world, joint->slots, joint->color);
    }
    for (uint32_t edge = body->first_joint; edge != TB_NONE; edge = tb_joint_edge(world, edge)->next) {
        tb_joint *joint = &world->joints.all.items[edge / 2];
        joint->color = tb_take_colors(world, joint->slots, TB_STAGE_JOINTS, joint->id != 0);
        tb_rebuild_joint(world, joint, joint->options);
    }
}

void tb_body_update(tb_world *world, tb_body_id id, const tb_body_options *options) {
    uint32_t slot = tb_slot_of(world, id);
    tb_body *body = &world->bodies.records[slot];
    tb_note_likeness(world, slot, false);
    tb_wake_neighbours(world, slot);
    if (options->type != body->type || options->is_character != body->is_character) {
        tb_end_holds_of(world, slot);
    }
    if (!keeps_contacts(body, options)) {
        destroy_contacts(world, body);
    }
    if (options->type == TB_STATIC && tb_is_awake(world, slot)) {
        tb_put_to_sleep(world, slot);
    }
    if (options->type != TB_KINEMATIC) {
        tb_cancel_target(world, slot);
    }
    tb_leave_broad_phase(world, slot);
    configure(world, slot, options);
    refresh_joints(world, body);
    tb_touch_body(world, slot);
    tb_wake(world, slot);
    if (options->type == TB_STATIC) {
        tb_wake_overlapping(world, slot);
    }
    world->plan_is_stale = true;
}

void tb_body_remove(tb_world *world, tb_body_id id) {
    uint32_t slot = tb_slot_of(world, id);
    tb_body *body = &world->bodies.records[slot];
    tb_note_likeness(world, slot, true);
    tb_wake_neighbours(world, slot);
    tb_end_holds_of(world, slot);
    while (body->first_joint != TB_NONE) {
        tb_joint_remove(world, world->joints.all.items[body->first_joint / 2].id);
    }
    destroy_contacts(world, body);
    if (tb_is_awake(world, slot)) {
        tb_put_to_sleep(world, slot);
    }
    tb_cancel_target(world, slot);
    tb_drop_vehicle(world, slot);
    tb_configure_character(world, slot, NULL);
    tb_leave_broad_phase(world, slot);
    tb_compound_release(body->colliders);
    tb_compound_release(body->complex);
    body->colliders = body->complex = NULL;
    body->id = 0;
    tb_map_remove(&world->bodies.slots_by_id, id);
    tb_append_index(&world->bodies.free_slots, slot);
}

bool tb_body_exists(const tb_world *world, tb_body_id body) {
    return body != 0 && tb_slot_of(world, body) != TB_NONE;
}
