// What a vehicle is made of, and its part in the step. Only the engine's own files see this.
//
// A body's bounds cover its wheels, so it has a contact, touching or not, with all that they could stand on. Those
// contacts are where wheels look for ground, and how a change to the ground wakes the vehicle.
#pragma once

#include "sim/dynamics/store.h"
#include "sim/dynamics/vehicle.h"

// The plane that a wheel meets in this tick.
typedef struct tb_footing {
    uint32_t slot; // TB_NONE if there is none
    tb_vec3 normal;
    float gap;      // from the tyre, were its hub not lifted
    float friction; // between the two
} tb_footing;

typedef struct tb_wheel {
    tb_wheel_options options;
    tb_wheel_state state;
    float impulses[TB_WHEEL_IMPULSES];

    // Found afresh in each tick.
    tb_footing footing;
    uint32_t partner; // the footing's slot if that is dynamic, or else TB_NONE
    float heading;    // the turn about the body's +Y at which its tyre rolls
    float mass;       // the share of the body's that it bears
} tb_wheel;

struct tb_vehicle {
    tb_vehicle *previous, *next; // in the world's list, in no fixed order
    uint32_t slot;
    float top_speed;
    bool is_self_righting;
    tb_aabb reach;   // of the wheels, from the pivot
    tb_vec3 axle;    // the middle of the wheels that do not steer, which it turns about
    bool is_in_line; // it has a single track, and so must be held upright
    bool is_placed;  // its wheels have their footings for this tick

    tb_vehicle_controls controls;
    float steering;
    size_t wheel_count;
    tb_wheel wheels[];
};

static inline bool tb_is_rolling(const tb_world *world, const tb_vehicle *vehicle) {
    return tb_is_awake(world, vehicle->slot) && tb_is_dynamic(world, vehicle->slot);
}

static inline float tb_gravity_on(const tb_world *world, const tb_vehicle *vehicle) {
    return tb_length(world->options.gravity) * fabsf(world->bodies.freedoms[vehicle->slot].gravity_factor);
}

// vehicle.c

// Frees the body's vehicle, if it has one.
void tb_drop_vehicle(tb_world *world, uint32_t slot);

// How many were on the ground at the end of its last tick.
size_t tb_standing_wheels(const tb_vehicle *vehicle);

uint64_t tb_hash_vehicles(const tb_world *world);

// wheel_footing.c

tb_footing tb_find_footing(tb_world *world, uint32_t slot, const tb_wheel_options *wheel);

// wheel_placing.c

// Before the plan: finds each wheel's footing, load and steering, and wakes vehicles and their ground together.
bool tb_place_wheels(tb_world *world);

// wheel_solver.c

// The vehicles of one of the plan's groups. They are few and may share ground, so they take turns, in order of id.
typedef struct tb_fleet {
    struct tb_chassis *members;
    size_t count;
} tb_fleet;

// False when memory runs out.
bool tb_gather_fleet(const tb_world *world, const tb_group *group, tb_arena *arena, tb_fleet *fleet);

// Their part in a pass, which follows that of the group's bodies.
void tb_run_fleet(const tb_fleet *fleet, const tb_solver_view *view, tb_pass pass);
