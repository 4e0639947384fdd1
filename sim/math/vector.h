// Scalars and 3D vectors. Everything here uses only operations that IEEE 754 rounds exactly.
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>

#define TB_PI 3.14159265358979323846f

typedef struct tb_vec3 {
    float x, y, z;
} tb_vec3;

// These two return `b` on a tie or a NaN, as the processor's own instructions do.
static inline float tb_minf(float a, float b) {
    return a < b ? a : b;
}

static inline float tb_maxf(float a, float b) {
    return a > b ? a : b;
}

static inline float tb_clampf(float value, float low, float high) {
    return tb_minf(tb_maxf(value, low), high);
}

static inline tb_vec3 tb_v3(float x, float y, float z) {
    return (tb_vec3){x, y, z};
}

static inline tb_vec3 tb_splat(float value) {
    return (tb_vec3){value, value, value};
}

// Axis 0, 1 or 2.
static inline float tb_component(tb_vec3 v, int axis) {
    return (const float[]){v.x, v.y, v.z}[axis];
}

static inline tb_vec3 tb_axis(int axis) {
    return (tb_vec3){axis == 0 ? 1.0f : 0.0f, axis == 1 ? 1.0f : 0.0f, axis == 2 ? 1.0f : 0.0f};
}

static inline tb_vec3 tb_add(tb_vec3 a, tb_vec3 b) {
    return (tb_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline tb_vec3 tb_sub(tb_vec3 a, tb_vec3 b) {
    return (tb_vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline tb_vec3 tb_negate(tb_vec3 v) {
    return (tb_vec3){-v.x, -v.y, -v.z};
}

static inline tb_vec3 tb_scale(tb_vec3 v, float factor) {
    return (tb_vec3){v.x * factor, v.y * factor, v.z * factor};
}

// a + b * factor
static inline tb_vec3 tb_add_scaled(tb_vec3 a, tb_vec3 b, float factor) {
    return tb_add(a, tb_scale(b, factor));
}

// Component by component.
static inline tb_vec3 tb_mul(tb_vec3 a, tb_vec3 b) {
    return (tb_vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

static inline tb_vec3 tb_min(tb_vec3 a, tb_vec3 b) {
    return (tb_vec3){tb_minf(a.x, b.x), tb_minf(a.y, b.y), tb_minf(a.z, b.z)};
}

static inline tb_vec3 tb_max(tb_vec3 a, tb_vec3 b) {
    return (tb_vec3){tb_maxf(a.x, b.x), tb_maxf(a.y, b.y), tb_maxf(a.z, b.z)};
}

static inline tb_vec3 tb_abs(tb_vec3 v) {
    return (tb_vec3){fabsf(v.x), fabsf(v.y), fabsf(v.z)};
}

static inline float tb_smallest(tb_vec3 v) {
    return tb_minf(v.x, tb_minf(v.y, v.z));
}

static inline float tb_largest(tb_vec3 v) {
    return tb_maxf(v.x, tb_maxf(v.y, v.z));
}

static inline tb_vec3 tb_lerp(tb_vec3 a, tb_vec3 b, float share) {
    return tb_add_scaled(a, tb_sub(b, a), share);
}

static inline float tb_dot(tb_vec3 a, tb_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline tb_vec3 tb_cross(tb_vec3 a, tb_vec3 b) {
    return (tb_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline float tb_length_squared(tb_vec3 v) {
    return tb_dot(v, v);
}

static inline float tb_length(tb_vec3 v) {
    return sqrtf(tb_dot(v, v));
}

static inline float tb_distance(tb_vec3 a, tb_vec3 b) {
    return tb_length(tb_sub(a, b));
}

// The same direction, and no longer than `limit`.
static inline tb_vec3 tb_no_longer_than(tb_vec3 v, float limit) {
    float length = tb_length(v);
    return length > limit ? tb_scale(v, limit / length) : v;
}

// `fallback` for a vector too short to have a direction.
static inline tb_vec3 tb_normalize_or(tb_vec3 v, tb_vec3 fallback) {
    float squared = tb_dot(v, v);
    return squared > 1e-30f ? tb_scale(v, 1.0f / sqrtf(squared)) : fallback;
}

static inline tb_vec3 tb_normalize(tb_vec3 v) {
    return tb_normalize_or(v, tb_splat(0));
}

// A unit vector at right angles to `v`.
static inline tb_vec3 tb_perpendicular(tb_vec3 v) {
    return tb_normalize(fabsf(v.x) > fabsf(v.z) ? tb_v3(-v.y, v.x, 0) : tb_v3(0, -v.z, v.y));
}

static inline bool tb_is_finite(tb_vec3 v) {
    return isfinite(v.x) && isfinite(v.y) && isfinite(v.z);
}

static inline bool tb_is_zero(tb_vec3 v) {
    return v.x == 0 && v.y == 0 && v.z == 0;
}
