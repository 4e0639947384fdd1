// Four floats side by side, for geometry that is four wide on every machine: tree nodes and hull data.
//
// The compiler maps these to SSE2 or NEON. Arithmetic and comparison operators work on them, lane by lane.
#pragma once

#include "sim/math/vector.h"

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

typedef float tb_quad __attribute__((vector_size(16)));
typedef int32_t tb_quad_mask __attribute__((vector_size(16))); // what a comparison gives: all ones where it holds

typedef struct tb_quad3 {
    tb_quad x, y, z;
} tb_quad3;

static inline tb_quad tb_quad_splat(float value) {
    return (tb_quad){value, value, value, value};
}

static inline tb_quad3 tb_quad3_splat(tb_vec3 v) {
    return (tb_quad3){tb_quad_splat(v.x), tb_quad_splat(v.y), tb_quad_splat(v.z)};
}

static inline tb_vec3 tb_quad3_get(const tb_quad3 *v, int lane) {
    return (tb_vec3){v->x[lane], v->y[lane], v->z[lane]};
}

static inline void tb_quad3_set(tb_quad3 *v, int lane, tb_vec3 value) {
    v->x[lane] = value.x;
    v->y[lane] = value.y;
    v->z[lane] = value.z;
}

static inline tb_quad3 tb_quad3_sub(tb_quad3 a, tb_quad3 b) {
    return (tb_quad3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline tb_quad3 tb_quad3_scale(tb_quad3 v, tb_quad factor) {
    return (tb_quad3){v.x * factor, v.y * factor, v.z * factor};
}

static inline tb_quad3 tb_quad3_cross(tb_quad3 a, tb_quad3 b) {
    return (tb_quad3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline tb_quad tb_quad3_dot(tb_quad3 a, tb_quad3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline tb_quad tb_quad_select(tb_quad_mask mask, tb_quad where_set, tb_quad elsewhere) {
    return (tb_quad)((mask & (tb_quad_mask)where_set) | (~mask & (tb_quad_mask)elsewhere));
}

static inline tb_quad tb_quad_min(tb_quad a, tb_quad b) {
#if defined(__SSE2__)
    return _mm_min_ps(a, b);
#else
    return tb_quad_select(a < b, a, b);
#endif
}

static inline tb_quad tb_quad_max(tb_quad a, tb_quad b) {
#if defined(__SSE2__)
    return _mm_max_ps(a, b);
#else
    return tb_quad_select(a > b, a, b);
#endif
}

static inline tb_quad tb_quad_sqrt(tb_quad v) {
#if defined(__SSE2__)
    return _mm_sqrt_ps(v);
#else
    return (tb_quad){sqrtf(v[0]), sqrtf(v[1]), sqrtf(v[2]), sqrtf(v[3])};
#endif
}

static inline tb_quad tb_quad_abs(tb_quad v) {
    return (tb_quad)((tb_quad_mask)v & INT32_MAX);
}

// Bit n is set where lane n is.
static inline unsigned tb_quad_bits(tb_quad_mask mask) {
#if defined(__SSE2__)
    return (unsigned)_mm_movemask_ps((tb_quad)mask);
#else
    return (unsigned)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
#endif
}

static inline tb_quad tb_quad_clamp(tb_quad v, float low, float high) {
    return tb_quad_min(tb_quad_max(v, tb_quad_splat(low)), tb_quad_splat(high));
}

// The largest of the four, in every lane.
static inline tb_quad tb_quad_largest(tb_quad v) {
    v = tb_quad_max(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
    return tb_quad_max(v, __builtin_shufflevector(v, v, 1, 0, 3, 2));
}

static inline tb_quad tb_quad_smallest(tb_quad v) {
    v = tb_quad_min(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
    return tb_quad_min(v, __builtin_shufflevector(v, v, 1, 0, 3, 2));
}

static inline tb_quad3 tb_quad3_add_scaled(tb_quad3 a, tb_quad3 b, tb_quad factor) {
    return (tb_quad3){a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor};
}

static inline tb_quad3 tb_quad3_select(tb_quad_mask mask, tb_quad3 where_set, tb_quad3 elsewhere) {
    return (tb_quad3){tb_quad_select(mask, where_set.x, elsewhere.x), tb_quad_select(mask, where_set.y, elsewhere.y),
                      tb_quad_select(mask, where_set.z, elsewhere.z)};
}

// A quad can also hold one point, in its first three lanes.
static inline tb_quad tb_quad_of(tb_vec3 v) {
    return (tb_quad){v.x, v.y, v.z, 0};
}

static inline tb_vec3 tb_quad_point(tb_quad v) {
    return (tb_vec3){v[0], v[1], v[2]};
}

// From any address that has 16 bytes to read.
static inline tb_quad tb_quad_load(const void *from) {
    tb_quad v;
    memcpy(&v, from, sizeof v);
    return v;
}

static inline void tb_quad_store(void *to, tb_quad v) {
    memcpy(to, &v, sizeof v);
}

// Four points, each into a lane.
static inline tb_quad3 tb_quad3_of(tb_quad a, tb_quad b, tb_quad c, tb_quad d) {
    tb_quad first = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    tb_quad second = __builtin_shufflevector(c, d, 0, 4, 1, 5);
    return (tb_quad3){__builtin_shufflevector(first, second, 0, 1, 4, 5),
                      __builtin_shufflevector(first, second, 2, 3, 6, 7),
                      __builtin_shufflevector(__builtin_shufflevector(a, b, 2, 6, 3, 7),
                                              __builtin_shufflevector(c, d, 2, 6, 3, 7), 0, 1, 4, 5)};
}

// The one point in every lane.
static inline tb_quad3 tb_quad3_spread(tb_quad point) {
    return (tb_quad3){tb_quad_splat(point[0]), tb_quad_splat(point[1]), tb_quad_splat(point[2])};
}
