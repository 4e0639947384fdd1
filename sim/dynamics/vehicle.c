// Making vehicles, giving them to bodies, and reading and restoring their state.
#include "sim/base/hash.h"
#include "sim/dynamics/check.h"
#include "sim/dynamics/sleep.h"
#include "sim/dynamics/tuning.h"
#include "sim/dynamics/wheels.h"

#include <string.h>

#define SMALLEST_WHEEL 1e-3f // m
#define LARGEST_WHEEL 100.0f // m
#define FARTHEST_WHEEL 1e4f  // m
#define FULLEST_LOCK 1.5f    // rad

float tb_wheel_frequency_for(float travel) {
    return sqrtf(TB_EARTH_GRAVITY / (TB_SAG_SHARE * travel)) / (2 * TB_PI);
}

tb_wheel_options tb_wheel_defaults(float radius) {
    return (tb_wheel_options){
        .radius = radius,
        .travel = radius / 2,
        .frequency = tb_wheel_frequency_for(radius / 2),
        .damping_ratio = 0.7f,
        .grip = 2,
        .brake_torque = TB_MAX_MAGNITUDE,
    };
}

static bool check_wheel(const tb_wheel_options *wheel, tb_error *error) {
    return tb_check_vector("position", wheel->position, FARTHEST_WHEEL, error) &&
           tb_check_range("radius", wheel->radius, SMALLEST_WHEEL, LARGEST_WHEEL, error) &&
           tb_check_range("travel", wheel->travel, SMALLEST_WHEEL / 2, LARGEST_WHEEL, error) &&
           tb_check_range("frequency", wheel->frequency, 0.01f, 100, error) &&
           tb_check_range("damping_ratio", wheel->damping_ratio, 0, 100, error) &&
           tb_check_range("grip", wheel->grip, 0, 100, error) &&
           tb_check_range("max_steering", wheel->max_steering, -FULLEST_LOCK, FULLEST_LOCK, error) &&
           tb_check_range("drive_torque", wheel->drive_torque, 0, TB_MAX_MAGNITUDE, error) &&
           tb_check_range("brake_torque", wheel->brake_torque, 0, TB_MAX_MAGNITUDE, error) &&
           tb_check_range("handbrake_torque", wheel->handbrake_torque, 0, TB_MAX_MAGNITUDE, error);
}

static bool check_options(const tb_vehicle_options *options, tb_error *error) {
    if (options->wheel_count < 1 || options->wheel_count > TB_MAX_WHEELS) {
        return tb_fail(error, TB_INVALID, "it has %zu wheels, but must have from 1 to %d", options->wheel_count,
                       TB_MAX_WHEELS);
    }
    for (size_t i = 0; i < options->wheel_count; i++) {
        if (!check_wheel(&options->wheels[i], error)) {
            return tb_fail_at(error, "wheels[%zu]", i);
        }
    }
    return tb_check_range("top_speed", options->top_speed, 0, TB_MAX_SPEED, error);
}

// Where every wheel steers, the middle of them all stands in for the axle.
static void measure_layout(tb_vehicle *vehicle) {
    tb_aabb hubs = TB_AABB_EMPTY;
    tb_vec3 fixed_sum = tb_splat(0);
    float fixed_count = 0;
    vehicle->reach = TB_AABB_EMPTY;
    for (size_t i = 0; i < vehicle->wheel_count; i++) {
        const tb_wheel_options *wheel = &vehicle->wheels[i].options;
        tb_vec3 extent = tb_v3(wheel->radius, wheel->radius + wheel->travel, wheel->radius);
        vehicle->reach = tb_aabb_union(vehicle->reach, tb_aabb_around(wheel->position, extent));
        hubs = tb_aabb_include(hubs, wheel->position);
        if (wheel->max_steering == 0) {
            fixed_sum = tb_add(fixed_sum, wheel->position);
            fixed_count++;
        }
    }
    vehicle->axle = fixed_count > 0 ? tb_scale(fixed_sum, 1 / fixed_count) : tb_aabb_center(hubs);
    vehicle->is_in_line = hubs.max.x - hubs.min.x < TB_IN_LINE_SHARE * (hubs.max.z - hubs.min.z);
}

tb_vehicle *tb_vehicle_create(const tb_vehicle_options *options, tb_error *error) {
    if (!check_options(options, error)) {
        return NULL;
    }
    tb_vehicle *vehicle = calloc(1, sizeof *vehicle + options->wheel_count * sizeof(tb_wheel));
    if (!vehicle) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    vehicle->top_speed = options->top_speed;
    vehicle->is_self_righting = options->is_self_righting;
    vehicle->wheel_count = options->wheel_count;
    for (size_t i = 0; i < options->wheel_count; i++) {
        vehicle->wheels[i] = (tb_wheel){.options = options->wheels[i], .partner = TB_NONE};
    }
    measure_layout(vehicle);
    return vehicle;
}

void tb_vehicle_destroy(tb_vehicle *vehicle) {
    free(vehicle);
}

static tb_vehicle *vehicle_of(const tb_world *world, tb_body_id body) {
    return world->bodies.records[tb_slot_of(world, body)].vehicle;
}

static void attach(tb_world *world, uint32_t slot, tb_vehicle *vehicle) {
    vehicle->slot = slot;
    vehicle->next = world->vehicles;
    if (vehicle->next) {
        vehicle->next->previous = vehicle;
    }
    world->vehicles = world->bodies.records[slot].vehicle = vehicle;
}

void tb_drop_vehicle(tb_world *world, uint32_t slot) {
    tb_vehicle *vehicle = world->bodies.records[slot].vehicle;
    if (!vehicle) {
        return;
    }
    *(vehicle->previous ? &vehicle->previous->next : &world->vehicles) = vehicle->next;
    if (vehicle->next) {
        vehicle->next->previous = vehicle->previous;
    }
    world->bodies.records[slot].vehicle = NULL;
    tb_vehicle_destroy(vehicle);
}

static void take_state(tb_vehicle *vehicle, const tb_vehicle_state *state) {
    vehicle->controls = state->controls;
    vehicle->steering = state->steering;
    for (size_t i = 0; i < vehicle->wheel_count && i < state->wheel_count; i++) {
        vehicle->wheels[i].state = state->wheels[i];
        memcpy(vehicle->wheels[i].impulses, state->impulses[i], sizeof state->impulses[i]);
    }
}

void tb_body_set_vehicle(tb_world *world, tb_body_id body, tb_vehicle *vehicle) {
    uint32_t slot = tb_slot_of(world, body);
    bool had_one = world->bodies.records[slot].vehicle != NULL;
    if (!had_one && !vehicle) {
        return;
    }
    if (had_one && vehicle) {
        tb_vehicle_state state;
        tb_vehicle_get_state(world, body, &state);
        take_state(vehicle, &state);
    }
    tb_drop_vehicle(world, slot);
    if (vehicle) {
        attach(world, slot, vehicle);
    }
    tb_wake_neighbours(world, slot);
    tb_wake(world, slot);
    tb_set_velocity(world, slot, world->bodies.velocities[slot].linear, world->bodies.velocities[slot].angular);
    world->plan_is_stale = true;
}

bool tb_vehicle_check_controls(tb_vehicle_controls controls, tb_error *error) {
    return tb_check_range("throttle", controls.throttle, -1, 1, error) &&
           tb_check_range("steering", controls.steering, -1, 1, error) &&
           tb_check_range("brake", controls.brake, 0, 1, error) &&
           tb_check_range("handbrake", controls.handbrake, 0, 1, error);
}

void tb_vehicle_drive(tb_world *world, tb_body_id body, tb_vehicle_controls controls) {
    tb_vehicle *vehicle = vehicle_of(world, body);
    tb_vehicle_controls old = vehicle->controls;
    if (controls.throttle != old.throttle || controls.steering != old.steering || controls.brake != old.brake ||
        controls.handbrake != old.handbrake) {
        vehicle->controls = controls;
        tb_wake(world, vehicle->slot);
    }
}

void tb_vehicle_get_state(const tb_world *world, tb_body_id body, tb_vehicle_state *state) {
    const tb_vehicle *vehicle = vehicle_of(world, body);
    state->controls = vehicle->controls;
    state->steering = vehicle->steering;
    state->wheel_count = vehicle->wheel_count;
    for (size_t i = 0; i < vehicle->wheel_count; i++) {
        state->wheels[i] = vehicle->wheels[i].state;
        memcpy(state->impulses[i], vehicle->wheels[i].impulses, sizeof state->impulses[i]);
    }
}

static bool is_sound(const tb_wheel_state *wheel, const float impulses[TB_WHEEL_IMPULSES]) {
    float size = fabsf(wheel->lift) + fabsf(wheel->turn) + fabsf(wheel->spin) + fabsf(wheel->load) + fabsf(wheel->skid);
    for (int i = 0; i < TB_WHEEL_IMPULSES; i++) {
        size += fabsf(impulses[i]);
    }
    return isfinite(size);
}

bool tb_vehicle_restore(tb_world *world, tb_body_id body, tb_vehicle *vehicle, const tb_vehicle_state *state,
                        tb_error *error) {
    attach(world, tb_slot_of(world, body), vehicle);
    bool fits = state->wheel_count == vehicle->wheel_count && fabsf(state->steering) <= 1;
    for (size_t i = 0; fits && i < state->wheel_count; i++) {
        fits = is_sound(&state->wheels[i], state->impulses[i]);
    }
    if (!fits) {
        return tb_fail(error, TB_INVALID, "the state of its wheels does not fit them");
    }
    take_state(vehicle, state);
    return tb_vehicle_check_controls(state->controls, error);
}

size_t tb_standing_wheels(const tb_vehicle *vehicle) {
    size_t count = 0;
    for (size_t i = 0; i < vehicle->wheel_count; i++) {
        count += vehicle->wheels[i].state.ground != 0;
    }
    return count;
}

uint64_t tb_hash_vehicles(const tb_world *world) {
    uint64_t sum = 0;
    for (const tb_vehicle *vehicle = world->vehicles; vehicle; vehicle = vehicle->next) {
        const float numbers[] = {vehicle->top_speed, vehicle->is_self_righting, vehicle->steering};
        uint64_t hash = tb_hash_bytes(world->bodies.records[vehicle->slot].id, numbers, sizeof numbers);
        hash = tb_hash_bytes(hash, &vehicle->controls, sizeof vehicle->controls);
        for (size_t i = 0; i < vehicle->wheel_count; i++) {
            hash = tb_hash_bytes(hash, &vehicle->wheels[i], offsetof(tb_wheel, footing));
        }
        sum += hash;
    }
    return sum;
}
