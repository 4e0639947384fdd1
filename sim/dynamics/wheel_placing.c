// Gets vehicles ready for a tick's solving: what each wheel stands on, what it bears and where it points.
#include "sim/dynamics/graph.h"
#include "sim/dynamics/sleep.h"
#include "sim/dynamics/tuning.h"
#include "sim/dynamics/wheels.h"

// Shares the mass out as equal springs under a rigid body would: as evenly as balances it about its centre.
static void share_mass(const tb_world *world, tb_vehicle *vehicle) {
    float even = 1 / (float)vehicle->wheel_count;
    tb_vec3 middle = tb_splat(0);
    for (size_t i = 0; i < vehicle->wheel_count; i++) {
        middle = tb_add_scaled(middle, vehicle->wheels[i].options.position, even);
    }
    float xx = 0, xz = 0, zz = 0;
    for (size_t i = 0; i < vehicle->wheel_count; i++) {
        tb_vec3 arm = tb_sub(vehicle->wheels[i].options.position, middle);
        xx += arm.x * arm.x;
        xz += arm.x * arm.z;
        zz += arm.z * arm.z;
    }
    float slack = 1e-5f * (xx + zz) + 1e-12f; // wheels in one line can balance nothing across it
    xx += slack;
    zz += slack;
    tb_vec3 offset = tb_sub(world->bodies.records[vehicle->slot].local_center, middle);
    tb_vec3 slope = tb_v3(zz * offset.x - xz * offset.z, 0, xx * offset.z - xz * offset.x);
    slope = tb_scale(slope, 1 / (xx * zz - xz * xz));

    float total = 0;
    for (tb_wheel *wheel = vehicle->wheels; wheel < vehicle->wheels + vehicle->wheel_count; wheel++) {
        float share = even + tb_dot(slope, tb_sub(wheel->options.position, middle));
        wheel->mass = tb_clampf(share, TB_LEAST_WHEEL_SHARE * even, 1);
        total += wheel->mass;
    }
    for (size_t i = 0; i < vehicle->wheel_count; i++) {
        vehicle->wheels[i].mass /= total * world->bodies.inertias[vehicle->slot].inverse_mass;
    }
}

// Along the vehicle, over the first ground that it has.
static float speed_of(const tb_world *world, const tb_vehicle *vehicle) {
    const tb_frame *frame = &world->bodies.frames[vehicle->slot];
    tb_vec3 velocity = world->bodies.velocities[vehicle->slot].linear;
    for (const tb_wheel *wheel = vehicle->wheels; wheel < vehicle->wheels + vehicle->wheel_count; wheel++) {
        if (wheel->footing.slot != TB_NONE) {
            velocity = tb_sub(velocity, tb_velocity_at(world, wheel->footing.slot, frame->center));
            break;
        }
    }
    return tb_unrotate(frame->rotation, velocity).z;
}

// The angle of a wheel on the centre line. Full lock is no tighter than the tyres can hold at that speed.
static float steered_angle(const tb_world *world, const tb_vehicle *vehicle, const tb_wheel *wheel, float length) {
    float speed = speed_of(world, vehicle);
    float friction = tb_maxf(wheel->footing.friction, TB_USUAL_FRICTION * wheel->options.grip);
    float pull = TB_LEADING_GRIP_SHARE * friction * tb_gravity_on(world, vehicle);
    float useful = tb_atan2(pull * length, speed * speed) + TB_SPARE_LOCK;
    return -vehicle->steering * tb_clampf(wheel->options.max_steering, -useful, useful);
}

// Each wheel heads along its own circle round a centre on the line of the axle, which is Ackermann's geometry. So do
// those that do not steer, though they are not seen to: several fixed axles would otherwise scrub, and hardly turn.
static void steer(const tb_world *world, tb_vehicle *vehicle) {
    float most = world->tick_time / TB_STEERING_TIME;
    vehicle->steering = tb_clampf(vehicle->controls.steering, vehicle->steering - most, vehicle->steering + most);
    const tb_wheel *end = vehicle->wheels + vehicle->wheel_count;
    float curvatures = 0;
    float steered_count = 0;
    for (tb_wheel *wheel = vehicle->wheels; wheel < end; wheel++) {
        wheel->heading = wheel->state.turn = 0;
        if (vehicle->steering != 0 && wheel->options.max_steering != 0) {
            tb_vec3 arm = tb_sub(wheel->options.position, vehicle->axle);
            float length = tb_maxf(fabsf(arm.z), wheel->options.radius);
            float angle = steered_angle(world, vehicle, wheel, length);
            float tangent = tb_sin(angle) / tb_cos(angle);
            float curvature = tangent / (arm.z < 0 ? -length : length);
            wheel->heading = wheel->state.turn = tb_atan2(tangent, 1 - curvature * arm.x);
            curvatures += curvature;
            steered_count++;
        }
    }
    for (tb_wheel *wheel = vehicle->wheels; steered_count > 0 && wheel < end; wheel++) {
        if (wheel->options.max_steering == 0) {
            tb_vec3 arm = tb_scale(tb_sub(wheel->options.position, vehicle->axle), curvatures / steered_count);
            wheel->heading = tb_atan2(arm.z, 1 - arm.x);
        }
    }
}

static bool is_moving_platform(const tb_world *world, uint32_t slot) {
    return tb_is_awake(world, slot) && !tb_is_dynamic(world, slot) &&
           world->bodies.velocities[slot].rest_time < TB_REST_TIME;
}

static void place(tb_world *world, tb_vehicle *vehicle) {
    const tb_vehicle_controls *controls = &vehicle->controls;
    bool is_restless = false;
    for (tb_wheel *wheel = vehicle->wheels; wheel < vehicle->wheels + vehicle->wheel_count; wheel++) {
        wheel->footing = tb_find_footing(world, vehicle->slot, &wheel->options);
        uint32_t ground = wheel->footing.slot;
        uint32_t partner = ground != TB_NONE && tb_is_dynamic(world, ground) ? ground : TB_NONE;
        world->plan_is_stale |= partner != wheel->partner;
        wheel->partner = partner;
        if (ground != TB_NONE) {
            tb_wake_if_dynamic(world, ground);
            is_restless |= is_moving_platform(world, ground) || (controls->throttle != 0 && controls->brake < 1);
        }
    }
    if (is_restless) {
        world->bodies.velocities[vehicle->slot].rest_time = 0;
    }
    share_mass(world, vehicle);
    steer(world, vehicle);
    vehicle->is_placed = true;
}

static bool has_awake_neighbour(tb_world *world, uint32_t slot) {
    uint32_t edge = world->bodies.records[slot].first_contact;
    while (edge != TB_NONE && world->contacts.all.items[edge / 2].awake_index == TB_NONE) {
        edge = tb_contact_edge(world, edge)->next;
    }
    return edge != TB_NONE;
}

static void wake_if_ground_is_awake(tb_world *world, const tb_vehicle *vehicle) {
    if (!tb_is_dynamic(world, vehicle->slot) || !has_awake_neighbour(world, vehicle->slot)) {
        return;
    }
    for (size_t i = 0; i < vehicle->wheel_count && !tb_is_awake(world, vehicle->slot); i++) {
        uint32_t ground = tb_find_footing(world, vehicle->slot, &vehicle->wheels[i].options).slot;
        if (ground != TB_NONE && tb_is_awake(world, ground)) {
            tb_wake(world, vehicle->slot);
        }
    }
}

// Waking spreads up and down a stack of vehicles until it has nowhere to go, so their order does not show.
bool tb_place_wheels(tb_world *world) {
    for (tb_vehicle *vehicle = world->vehicles; vehicle; vehicle = vehicle->next) {
        vehicle->is_placed = false;
    }
    for (size_t awake_before = 0; awake_before != world->bodies.awake.count;) {
        awake_before = world->bodies.awake.count;
        for (tb_vehicle *vehicle = world->vehicles; vehicle; vehicle = vehicle->next) {
            if (!tb_is_awake(world, vehicle->slot)) {
                wake_if_ground_is_awake(world, vehicle);
            }
            if (!vehicle->is_placed && tb_is_rolling(world, vehicle)) {
                place(world, vehicle);
            }
        }
    }
    return true;
}
