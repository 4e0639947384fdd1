// Vectors, rotations and poses, to and from the fields of messages.
#pragma once

#include "proto/messages.h"
#include "sim/base/error.h"
#include "sim/math/transform.h"

#include <string.h>

// The field, or `fallback` if it was left out.
#define TB_GET_VEC3(message, field, fallback)                                                                          \
    ((message)->field##_count ? tb_v3((message)->field[0], (message)->field[1], (message)->field[2]) : (fallback))
#define TB_GET_QUAT(message, field, fallback)                                                                          \
    ((message)->field##_count                                                                                          \
         ? (tb_quat){(message)->field[0], (message)->field[1], (message)->field[2], (message)->field[3]}               \
         : (fallback))
#define TB_GET_POSE(message, fallback)                                                                                 \
    ((tb_transform){TB_GET_VEC3(message, position, (fallback).position),                                               \
                    TB_GET_QUAT(message, rotation, (fallback).rotation)})

#define TB_SET_VEC3(message, field, value) ((message)->field##_count = tb_store_vec3((message)->field, value))
#define TB_SET_QUAT(message, field, value) ((message)->field##_count = tb_store_quat((message)->field, value))
#define TB_SET_POSE(message, pose)                                                                                     \
    (TB_SET_VEC3(message, position, (pose).position), TB_SET_QUAT(message, rotation, (pose).rotation))

static inline pb_size_t tb_store_vec3(float *field, tb_vec3 value) {
    memcpy(field, &value, sizeof value);
    return 3;
}

static inline pb_size_t tb_store_quat(float *field, tb_quat value) {
    memcpy(field, &value, sizeof value);
    return 4;
}

// An optional field, or `fallback` if it was left out.
#define TB_GET(message, field, fallback) ((message)->has_##field ? (message)->field : (fallback))

static inline bool tb_is_character(const tb_msg_Body *body) {
    return body->which_controller == tb_msg_Body_character_tag;
}

static inline bool tb_is_vehicle(const tb_msg_Body *body) {
    return body->which_controller == tb_msg_Body_vehicle_tag;
}

static inline float tb_wheel_radius(const tb_msg_Wheel *wheel) {
    return TB_GET(wheel, radius, 0.35f);
}

// Calls `EACH` with the name of every field that a body can state for all its colliders.
// clang-format off
#define TB_COLLIDER_PROPERTIES(EACH)                                                                                   \
    EACH(friction) EACH(static_friction) EACH(restitution) EACH(rolling_resistance) EACH(friction_combine)             \
    EACH(restitution_combine) EACH(density) EACH(layers) EACH(mask) EACH(sensor)
// clang-format on

// A bit for each axis in a list, from 1 for X.
static inline uint8_t tb_axis_bits(const tb_msg_Axis *axes, size_t count) {
    uint8_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= (uint8_t)(1 << axes[i]);
    }
    return bits;
}
#define TB_GET_AXES(message, field) tb_axis_bits((message)->field.items, (message)->field.count)

// The list for such bits, which is in order and lasts for ever.
static inline tb_msg_Axis *tb_axis_list(uint8_t bits, size_t *count) {
    static const tb_msg_Axis lists[8][3] = {{0}, {0}, {1}, {0, 1}, {2}, {0, 2}, {1, 2}, {0, 1, 2}};
    *count = (size_t)(bits & 1) + (bits >> 1 & 1) + (bits >> 2 & 1);
    return (tb_msg_Axis *)lists[bits];
}

// Points a list of axes away from the caller's memory.
#define TB_KEEP_AXES(message, field)                                                                                   \
    ((message)->field.items = tb_axis_list(TB_GET_AXES(message, field), &(message)->field.count),                      \
     (message)->field.capacity = 0)

// The nearest vector with no component beyond `limit` either way.
static inline tb_vec3 tb_held_within(tb_vec3 v, float limit) {
    return tb_max(tb_min(v, tb_splat(limit)), tb_splat(-limit));
}

// The length, in double so that no float's square overflows or vanishes.
static inline double tb_precise_length(tb_vec3 v) {
    return sqrt((double)v.x * v.x + (double)v.y * v.y + (double)v.z * v.z);
}

// Brings a vector of any length to length 1. False, with `error` naming the field, if it has no direction.
static inline bool tb_read_direction(const char *field, tb_vec3 value, tb_vec3 *unit, tb_error *error) {
    double length = tb_precise_length(value);
    if (!(length > 0) || !isfinite(length)) {
        return tb_fail(error, TB_INVALID, "%s is missing or has no length", field);
    }
    *unit = tb_v3((float)(value.x / length), (float)(value.y / length), (float)(value.z / length));
    return true;
}

// The same for a quaternion.
static inline bool tb_normalize_rotation(tb_quat *rotation, tb_error *error) {
    tb_quat q = *rotation;
    double length = sqrt((double)q.x * q.x + (double)q.y * q.y + (double)q.z * q.z + (double)q.w * q.w);
    if (!(length > 0) || !isfinite(length)) {
        return tb_fail(error, TB_INVALID, "rotation has no length; no turn is [0, 0, 0, 1]");
    }
    *rotation = (tb_quat){(float)(q.x / length), (float)(q.y / length), (float)(q.z / length), (float)(q.w / length)};
    return true;
}
