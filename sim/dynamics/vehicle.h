// Vehicles: sprung wheels under a dynamic body, whose front is +Z, whose top is +Y and so whose left is +X.
//
// A wheel has no mass and is no collider. It stands on what the body's own colliders could touch.
#pragma once

#include "sim/dynamics/body.h"

enum {
    TB_MAX_WHEELS = 32,
    TB_WHEEL_IMPULSES = 4,
};

typedef struct tb_vehicle tb_vehicle;

typedef struct tb_wheel_options {
    tb_vec3 position; // of its hub, from the pivot, when the vehicle rests on level ground
    float radius;
    float travel;    // of the hub, up or down from there
    float frequency; // of its share of the mass on its spring, in Hz
    float damping_ratio;
    float grip;         // its friction is the ground's times this
    float max_steering; // at full lock, were it on the centre line; negative turns it the other way
    float drive_torque, brake_torque, handbrake_torque;
} tb_wheel_options;

typedef struct tb_vehicle_options {
    const tb_wheel_options *wheels;
    size_t wheel_count;
    float top_speed;
    bool is_self_righting; // it levels itself in the air, and its throttle rolls it back on to its wheels
} tb_vehicle_options;

typedef struct tb_vehicle_controls {
    float throttle;         // from -1, full reverse, to 1
    float steering;         // from -1, full left, to 1
    float brake, handbrake; // from 0 to 1
} tb_vehicle_controls;

// As of the last tick in which the vehicle was awake.
typedef struct tb_wheel_state {
    float lift;        // of its hub, along the body's +Y
    float turn;        // about the body's +Y
    float spin;        // rad/s; positive as it rolls forwards
    tb_body_id ground; // 0 in the air
    float load;        // the force with which it presses on that
    float skid;        // how fast the tyre slides over it
} tb_wheel_state;

// All that a vehicle carries from one tick to the next.
typedef struct tb_vehicle_state {
    tb_vehicle_controls controls;
    float steering; // on its way to that of the controls
    size_t wheel_count;
    tb_wheel_state wheels[TB_MAX_WHEELS];
    float impulses[TB_MAX_WHEELS][TB_WHEEL_IMPULSES]; // of one sub-step
} tb_vehicle_state;

// A wheel at the pivot, sprung to suit its size, whose brake can use all its grip. It has no steering, drive or
// handbrake.
tb_wheel_options tb_wheel_defaults(float radius);

// The frequency at which a spring under Earth's gravity sags by a fitting share of that travel.
float tb_wheel_frequency_for(float travel);

// NULL, with `error` naming the field, if an option is out of range.
tb_vehicle *tb_vehicle_create(const tb_vehicle_options *options, tb_error *error);

// For one that no body has taken. NULL is allowed.
void tb_vehicle_destroy(tb_vehicle *vehicle);

// The body takes the vehicle, or has none if that is NULL. It keeps its controls, and this cannot fail. Wheels do
// nothing while their body is not dynamic.
void tb_body_set_vehicle(tb_world *world, tb_body_id body, tb_vehicle *vehicle);

// False, with `error` naming the field, for controls that are out of range.
bool tb_vehicle_check_controls(tb_vehicle_controls controls, tb_error *error);

// These two need a body with a vehicle. It keeps its controls until it is given others, and only others wake it.
void tb_vehicle_drive(tb_world *world, tb_body_id body, tb_vehicle_controls controls);
void tb_vehicle_get_state(const tb_world *world, tb_body_id body, tb_vehicle_state *state);

// Gives a body that has just been restored its vehicle, which it takes even on failure. See carryover.h.
bool tb_vehicle_restore(tb_world *world, tb_body_id body, tb_vehicle *vehicle, const tb_vehicle_state *state,
                        tb_error *error);
