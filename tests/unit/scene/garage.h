// Vehicles and roads for tests. The vehicle under test is the first body, and is named "car".
#pragma once

#include "tests/unit/scene/fixture.h"

#include "sim/dynamics/body.h"

#define G 9.81f
#define TYRE_FRICTION 1.2f // the default grip on the default ground
#define ROLLING_RESISTANCE 0.015f

// At size 1 it is 4 m long, on wheels of 0.35 m whose hubs are 0.3 m below its pivot.
typedef struct model {
    float hz, mass, size;
    int axles;
    bool is_in_line;
    float acceleration; // that its rear axle's torque would give
} model;

#define SALOON ((model){60, 1200, 1, 2, false, 4})

static model car;

static inline float ride_height(void) {
    return 0.65f * car.size;
}

// From the front axle to the middle of the others.
static inline float wheelbase(void) {
    return 1.3f * car.size * (float)car.axles / (float)(car.axles - 1);
}

static inline const char *wheels_of(model of) {
    const char *wheels = "";
    int sides = of.is_in_line ? 1 : 2;
    float radius = 0.35f * of.size;
    for (int i = 0; i < sides * of.axles; i++) {
        int axle = i / sides;
        float x = of.is_in_line ? 0 : i % 2 ? -0.8f : 0.8f;
        float z = 1.3f - 2.6f * (float)axle / (float)(of.axles - 1);
        float torque = 2 * axle >= of.axles ? of.acceleration * of.mass * radius / (float)(sides * (of.axles >> 1)) : 0;
        wheels = TEXT("%s%s{'position': [%g, %g, %g], 'radius': %g, 'drive_torque': %g}", wheels, i ? ", " : "",
                      x * of.size, -0.3f * of.size, z * of.size, radius, torque);
    }
    return wheels;
}

static inline const char *vehicle_named(const char *name, model of, const char *fields) {
    return TEXT("{'name': '%s', 'mass': %g, 'colliders': [{'box': {'half_extents': [%g, %g, %g]}}],"
                " 'vehicle': {'wheels': [%s]}, %s}",
                name, of.mass, (of.is_in_line ? 0.2f : 0.9f) * of.size, 0.3f * of.size, 2 * of.size, wheels_of(of),
                fields);
}

static inline void load_car(model of, const char *fields, const char *others) {
    car = of;
    load(TEXT("{'tick_hz': %g, 'meshes': [" WEDGE
              ", {'name': 'road', 'vertices': [-9,0,-9, -9,0,90, 9,0,90, 9,0,-9, 9,3,-9,"
              " 9,3,90], 'indices': [0,1,2, 0,2,3, 3,2,5, 3,5,4]}], 'bodies': [%s, %s]}",
              of.hz, vehicle_named("car", of, fields), others));
}

// At its ride height over the origin, heading along +Z.
static inline void start_car(model of, float speed, const char *others) {
    car = of;
    load_car(of, TEXT("'position': [0, %g, 0], 'linear_velocity': [0, 0, %g]", ride_height(), speed), others);
}

static inline void wait_for(float seconds) {
    step((int)(seconds * car.hz + 0.5f));
}

static inline void drive(const char *controls) {
    apply(TEXT("{'drive_vehicle': {'body': 'car', %s}}", controls));
}

static inline tb_body_state state_of(tb_body_id body) {
    return tb_body_get_state(tb_simulation_world(simulation), body);
}

static inline tb_vec3 car_position(void) {
    return state_of(1).pose.position;
}

static inline tb_vec3 car_velocity(void) {
    return state_of(1).linear_velocity;
}

// The cosine of its tilt.
static inline float uprightness(void) {
    return tb_rotate(state_of(1).pose.rotation, tb_axis(1)).y;
}

static inline const tb_msg_WheelState *car_wheels(void) {
    return apply("{'get_body': {'body': 'car'}}").results.items[0].wheels.items;
}
