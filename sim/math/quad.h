// Four floats side by side, for geometry that is four wide on every machine: tree nodes and hull data.
//
// The compiler maps these to SSE2 or NEON. Arithmetic and comparison operators work on them, lane by lane.
#pragma once

#include "sim/math/vector.h"

#include <stdint.h>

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
