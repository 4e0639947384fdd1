// Rotations as unit quaternions, and rigid transforms.
#pragma once

#include "sim/math/trigonometry.h"
#include "sim/math/vector.h"

typedef struct tb_quat {
    float x, y, z, w;
} tb_quat;

// Turns, then moves.
typedef struct tb_transform {
    tb_vec3 position;
    tb_quat rotation;
} tb_transform;

#define TB_QUAT_IDENTITY ((tb_quat){0, 0, 0, 1})
#define TB_TRANSFORM_IDENTITY ((tb_transform){{0, 0, 0}, {0, 0, 0, 1}})

static inline tb_vec3 tb_quat_vector(tb_quat q) {
    return (tb_vec3){q.x, q.y, q.z};
}

static inline tb_quat tb_quat_inverse(tb_quat q) {
    return (tb_quat){-q.x, -q.y, -q.z, q.w};
}

static inline float tb_quat_dot(tb_quat a, tb_quat b) {
    return (a.x * b.x + a.y * b.y) + (a.z * b.z + a.w * b.w);
}

// The rotation that applies `b`, then `a`.
static inline tb_quat tb_quat_mul(tb_quat a, tb_quat b) {
    return (tb_quat){
        (a.w * b.x + a.x * b.w) + (a.y * b.z - a.z * b.y),
        (a.w * b.y + a.y * b.w) + (a.z * b.x - a.x * b.z),
        (a.w * b.z + a.z * b.w) + (a.x * b.y - a.y * b.x),
        (a.w * b.w - a.x * b.x) - (a.y * b.y + a.z * b.z),
    };
}

// The identity for a quaternion of no length.
static inline tb_quat tb_quat_normalize(tb_quat q) {
    float squared = tb_quat_dot(q, q);
    if (!(squared > 1e-30f)) {
        return TB_QUAT_IDENTITY;
    }
    float factor = 1.0f / sqrtf(squared);
    return (tb_quat){q.x * factor, q.y * factor, q.z * factor, q.w * factor};
}

// Normalizes, but leaves every bit of a quaternion that is a unit one but for rounding.
static inline tb_quat tb_quat_restore(tb_quat q) {
    return fabsf(tb_quat_dot(q, q) - 1) < 2e-6f ? q : tb_quat_normalize(q);
}

static inline tb_quat tb_quat_from_axis_angle(tb_vec3 unit_axis, float angle) {
    tb_vec3 v = tb_scale(unit_axis, tb_sin(0.5f * angle));
    return (tb_quat){v.x, v.y, v.z, tb_cos(0.5f * angle)};
}

// The shortest rotation that takes one unit vector to another.
static inline tb_quat tb_quat_between(tb_vec3 from, tb_vec3 to) {
    tb_vec3 halfway = tb_add(from, to);
    halfway = tb_length_squared(halfway) > 1e-10f ? tb_normalize(halfway) : tb_perpendicular(from);
    tb_vec3 v = tb_cross(from, halfway);
    return tb_quat_normalize((tb_quat){v.x, v.y, v.z, tb_dot(from, halfway)});
}

// Axis times angle, by the shorter way round.
static inline tb_vec3 tb_quat_to_rotation_vector(tb_quat q) {
    float angle = 2 * tb_atan2(tb_length(tb_quat_vector(q)), fabsf(q.w));
    return tb_scale(tb_normalize(tb_quat_vector(q)), q.w < 0 ? -angle : angle);
}

static inline tb_vec3 tb_rotate(tb_quat q, tb_vec3 v) {
    tb_vec3 twice = tb_scale(tb_cross(tb_quat_vector(q), v), 2);
    return tb_add(tb_add_scaled(v, twice, q.w), tb_cross(tb_quat_vector(q), twice));
}

static inline tb_vec3 tb_unrotate(tb_quat q, tb_vec3 v) {
    return tb_rotate(tb_quat_inverse(q), v);
}

static inline tb_vec3 tb_transform_point(tb_transform t, tb_vec3 point) {
    return tb_add(tb_rotate(t.rotation, point), t.position);
}

static inline tb_vec3 tb_untransform_point(tb_transform t, tb_vec3 point) {
    return tb_unrotate(t.rotation, tb_sub(point, t.position));
}

// The transform that applies `inner`, then `outer`.
static inline tb_transform tb_transform_mul(tb_transform outer, tb_transform inner) {
    return (tb_transform){tb_transform_point(outer, inner.position), tb_quat_mul(outer.rotation, inner.rotation)};
}

// `b` as seen from `a`.
static inline tb_transform tb_transform_relative(tb_transform a, tb_transform b) {
    return (tb_transform){tb_untransform_point(a, b.position), tb_quat_mul(tb_quat_inverse(a.rotation), b.rotation)};
}

static inline tb_transform tb_transform_inverse(tb_transform t) {
    return (tb_transform){tb_unrotate(t.rotation, tb_negate(t.position)), tb_quat_inverse(t.rotation)};
}
