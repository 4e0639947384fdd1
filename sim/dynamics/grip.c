// A grip is three motors that give the held point the velocity that takes it to its target, and three that damp spin.
// A motor needs no stiffness, so it neither sags nor rings whatever the mass, and the velocity is one that the hold can
// still brake from.
#include "sim/dynamics/grip.h"

#include "sim/dynamics/character.h"
#include "sim/dynamics/character_step.h"
#include "sim/dynamics/check.h"
#include "sim/dynamics/graph.h"
#include "sim/dynamics/joint_rows.h"
#include "sim/dynamics/sleep.h"
#include "sim/dynamics/tuning.h"

enum {
    MOST_LINKS = 128 // that count towards the mass of what is held
};

// A drive with no force at all would have no row.
#define NO_FORCE 1e-20f

tb_joint_options tb_grip_options(tb_body_id body) {
    tb_joint_options grip = tb_joint_defaults();
    grip.body_b = body;
    grip.collide = true;
    for (int axis = 0; axis < 3; axis++) {
        grip.linear_drives[axis].max_force = NO_FORCE;
        grip.angular_drives[axis] = (tb_joint_drive){.acceleration = true, .max_force = NO_FORCE};
    }
    return grip;
}

void tb_set_grip_load(tb_joint_rows *grip, const tb_hold_state *state) {
    grip->outcome.force = state->force;
    for (int axis = 0; axis < 3; axis++) {
        grip->rows[axis].goal.impulse = tb_component(state->impulse, axis);
        grip->rows[3 + axis].goal.impulse = tb_component(state->angular_impulse, axis);
    }
}

static float mass_of(const tb_world *world, uint32_t slot) {
    return 1 / world->bodies.inertias[slot].inverse_mass;
}

// The inverse mass with which a holder gives way to its load. A character does not, so that its moves can be predicted.
static float mobility_of(const tb_world *world, uint32_t slot) {
    return world->bodies.records[slot].is_character ? 0 : world->bodies.inertias[slot].inverse_mass;
}

// Of the body and those that are jointed to it. A body's joints are listed by id, so the sum's order is canonical.
static float jointed_mass(tb_world *world, uint32_t slot) {
    uint32_t links[MOST_LINKS] = {slot};
    size_t count = 1;
    float mass = 0;
    for (size_t next = 0; next < count; next++) {
        mass += mass_of(world, links[next]);
        for (uint32_t edge = world->bodies.records[links[next]].first_joint; edge != TB_NONE && count < MOST_LINKS;
             edge = tb_joint_edge(world, edge)->next) {
            links[count] = world->joints.all.items[edge / 2].slots[1 - edge % 2];
            size_t first = 0;
            while (links[first] != links[count]) {
                first++;
            }
            count += first == count && tb_is_dynamic(world, links[count]);
        }
    }
    return tb_minf(mass, TB_HOLD_MASS_RATIO * mass_of(world, slot));
}

// A character that lifted a body in mid-jump could draw it under its feet, land on it, and jump again.
// Its round foot can catch anything up to a radius above its pivot.
bool tb_is_limp(const tb_world *world, const tb_hold_options *hold) {
    for (size_t i = 0; i < world->recoveries.count; i++) {
        if (world->recoveries.items[i].holder == hold->holder) {
            return true;
        }
    }
    const tb_body *holder = &world->bodies.records[tb_slot_of(world, hold->holder)];
    return holder->is_character && tb_character_get_state(world, hold->holder).ground == 0 &&
           world->bodies.frames[tb_slot_of(world, hold->body)].center.y <
               holder->pivot.y + tb_character_radius(world, hold->holder);
}

// What a hold has to move in this tick, and what it has to do it with.
typedef struct exertion {
    float mass, force;
    float gravity; // the body's own acceleration
} exertion;

static exertion effort_of(tb_world *world, const tb_hold_options *hold, uint32_t slot) {
    float mass = jointed_mass(world, slot);
    float gravity = tb_length(world->options.gravity) * fabsf(world->bodies.freedoms[slot].gravity_factor);
    float useful = tb_maxf(mass_of(world, slot) * TB_HOLD_ACCELERATION, mass * TB_HOLD_WEIGHTS * tb_maxf(gravity, 10));
    return (exertion){mass, tb_is_limp(world, hold) ? 0 : tb_minf(hold->max_force, useful), gravity};
}

// The velocity that closes a gap as fast as it can be closed without overshooting.
static tb_vec3 closing_velocity(const tb_world *world, const tb_hold_options *hold, exertion effort, tb_vec3 gap) {
    float acceleration = effort.force / effort.mass;
    float braking = tb_maxf(acceleration - effort.gravity, TB_HOLD_LEAST_BRAKING * acceleration);
    float rate = tb_minf(TB_HOLD_RATE, world->options.tick_hz / 2);
    return tb_no_longer_than(tb_scale(gap, rate), tb_minf(sqrtf(braking * tb_length(gap)), hold->max_speed));
}

// Takes out what would press the body into its holder, who could otherwise push itself along.
static tb_vec3 clear_of_holder(const tb_world *world, const tb_hold_options *hold, tb_vec3 closing) {
    uint32_t slot = tb_slot_of(world, hold->body);
    uint32_t index = tb_map_get(&world->contacts.by_key, tb_pair_key(world, slot, tb_slot_of(world, hold->holder)));
    if (index == TB_NONE || world->contacts.all.items[index].patch_count == 0) {
        return closing;
    }
    const tb_contact *contact = &world->contacts.all.items[index];
    tb_vec3 normal = tb_rotate(world->bodies.frames[contact->slots[0]].rotation, contact->patches[0].surface.normal);
    tb_vec3 inwards = contact->slots[0] == slot ? normal : tb_negate(normal);
    return tb_add_scaled(closing, inwards, -tb_maxf(tb_dot(closing, inwards), 0));
}

// A dynamic holder takes the last tick's force back. The two then keep their common velocity, and the body is given its
// share of the closing.
static tb_vec3 wanted_velocity(tb_world *world, const tb_hold_state *hold, exertion effort, tb_vec3 closing) {
    uint32_t slot = tb_slot_of(world, hold->options.body);
    uint32_t holder = tb_slot_of(world, hold->options.holder);
    tb_vec3 carried = world->bodies.velocities[holder].linear;
    float mobility = mobility_of(world, holder);
    if (mobility == 0) {
        return tb_add(carried, closing);
    }
    float share = 1 / (1 + effort.mass * mobility);
    tb_vec3 recoil = tb_scale(hold->force, -world->tick_time * mobility);
    return tb_lerp(world->bodies.velocities[slot].linear, tb_add(tb_add(carried, recoil), closing), share);
}

// Each motor is limited alone, so they share the force out by what each is about to need.
static tb_vec3 share_force(tb_vec3 needed, float force) {
    tb_vec3 shares = tb_add(tb_abs(needed), tb_splat(tb_maxf(TB_HOLD_SPARE_SHARE * force, NO_FORCE)));
    shares = tb_normalize(
        tb_v3(shares.x / tb_largest(shares), shares.y / tb_largest(shares), shares.z / tb_largest(shares)));
    return tb_max(tb_scale(shares, force), tb_splat(NO_FORCE));
}

// A body swings about the point with more inertia than it spins with about its centre.
static float spin_damping(const tb_world *world, uint32_t slot, tb_vec3 point) {
    float arm_squared = tb_length_squared(tb_sub(point, world->bodies.frames[slot].center));
    float growth = arm_squared * (mass_of(world, slot) / tb_largest(world->bodies.inertias[slot].moments));
    return TB_HOLD_SPIN_DAMPING * (1 + tb_minf(growth, 10));
}

// The rows are built again in place, which leaves the plan as it is.
static void set_grip(tb_world *world, tb_joint *grip, const tb_hold_state *hold, tb_vec3 point) {
    uint32_t slot = grip->slots[1];
    exertion effort = effort_of(world, &hold->options, slot);
    tb_vec3 closing = closing_velocity(world, &hold->options, effort, tb_sub(hold->aim, point));
    tb_vec3 velocity = wanted_velocity(world, hold, effort, clear_of_holder(world, &hold->options, closing));
    tb_vec3 lacking = tb_sub(velocity, tb_velocity_at(world, slot, point));
    tb_vec3 forces =
        share_force(tb_add_scaled(hold->force, lacking, effort.mass * world->options.tick_hz), effort.force);
    float torque = tb_clampf(effort.force * world->bodies.frames[slot].reach, NO_FORCE, TB_MAX_MAGNITUDE);
    float damping = spin_damping(world, slot, point);

    tb_joint_options *options = grip->options;
    options->frame_a.position = point;
    options->frame_b = (tb_transform){hold->options.point, tb_quat_inverse(world->bodies.frames[slot].rotation)};
    for (int axis = 0; axis < 3; axis++) {
        options->linear_drives[axis].velocity = tb_component(velocity, axis);
        options->linear_drives[axis].max_force = tb_component(forces, axis);
        options->angular_drives[axis].damping = damping;
        options->angular_drives[axis].max_force = torque;
    }
    tb_build_joint_rows(options, (const tb_vec3[]){tb_splat(0), world->bodies.records[slot].local_center}, grip->rows);
    tb_set_grip_load(grip->rows, hold);
}

// The slot of the body that a character stands on, or of the world for any other holder.
static uint32_t ground_of(const tb_world *world, tb_body_id holder) {
    bool is_character = world->bodies.records[tb_slot_of(world, holder)].is_character;
    uint32_t ground = is_character ? tb_slot_of(world, tb_character_get_state(world, holder).ground) : TB_NONE;
    return ground == TB_NONE ? TB_WORLD_SLOT : ground;
}

tb_recoil tb_recoil_of(const tb_world *world, tb_body_id holder, tb_vec3 push) {
    uint32_t slot = tb_slot_of(world, holder);
    bool is_character = world->bodies.records[slot].is_character;
    uint32_t bearer = is_character ? ground_of(world, holder) : slot;
    tb_vec3 linear = tb_negate(is_character ? tb_v3(0, push.y, 0) : push);
    tb_vec3 arm = tb_sub(world->bodies.frames[slot].center, world->bodies.frames[bearer].center);
    return (tb_recoil){mobility_of(world, bearer) > 0 ? bearer : TB_WORLD_SLOT, linear, tb_cross(arm, linear)};
}

// A load at rest leaves its bearer asleep.
static void push_back(tb_world *world, const tb_hold_state *hold) {
    tb_recoil recoil = tb_recoil_of(world, hold->options.holder, hold->force);
    if (tb_length(world->bodies.velocities[tb_slot_of(world, hold->options.body)].linear) > TB_REST_SPEED) {
        tb_wake_if_dynamic(world, recoil.slot);
    }
    if (tb_is_awake(world, recoil.slot)) {
        tb_add_load(world, recoil.slot, recoil.linear, recoil.angular);
    }
}

// False if the hold is over.
static bool steer(tb_world *world, size_t index) {
    tb_hold *hold = &world->holds.items[index];
    uint32_t slot = tb_slot_of(world, hold->options.body);
    tb_vec3 origin = world->bodies.records[tb_slot_of(world, hold->options.holder)].pivot;
    tb_vec3 point = tb_transform_point(tb_pose_of(world, slot), hold->options.point);
    float distance = tb_distance(point, origin);
    bool is_strained = distance > TB_HOLD_STRAIN * hold->options.reach;
    hold->strained_ticks = is_strained ? hold->strained_ticks + 1 : 0;
    hold->idle_ticks += hold->options.timeout_ticks > 0;
    if (hold->idle_ticks > hold->options.timeout_ticks || ground_of(world, hold->options.holder) == slot ||
        distance > TB_HOLD_SNAP * hold->options.reach ||
        (float)hold->strained_ticks > TB_HOLD_STRAIN_TIME * world->options.tick_hz) {
        return false;
    }
    tb_vec3 aim = tb_add(origin, hold->options.target);
    if (!tb_is_zero(tb_sub(aim, hold->aim)) || tb_is_limp(world, &hold->options)) {
        tb_wake_if_dynamic(world, slot);
    }
    hold->aim = aim;
    tb_hold_state state = tb_world_hold_at(world, index);
    set_grip(world, &world->joints.all.items[hold->grip], &state, point);
    push_back(world, &state);
    return true;
}

static void recover(tb_world *world) {
    size_t kept = 0;
    for (size_t i = 0; i < world->recoveries.count; i++) {
        if (--world->recoveries.items[i].ticks > 0) {
            world->recoveries.items[kept++] = world->recoveries.items[i];
        }
    }
    world->recoveries.count = kept;
}

bool tb_steer_holds(tb_world *world) {
    for (size_t i = 0; i < world->holds.count;) {
        if (steer(world, i)) {
            i++;
        } else {
            tb_hold_release(world, world->holds.items[i].options.body);
        }
    }
    recover(world);
    return true;
}
