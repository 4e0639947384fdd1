// Vectors of doubles, for building geometry and for the few searches that floats are too coarse for.
#pragma once

#include "sim/math/vector.h"

typedef struct tb_precise {
    double x, y, z;
} tb_precise;

static inline tb_precise tb_widen(tb_vec3 v) {
    return (tb_precise){v.x, v.y, v.z};
}

static inline tb_vec3 tb_narrow(tb_precise v) {
    return (tb_vec3){(float)v.x, (float)v.y, (float)v.z};
}

static inline tb_precise tb_precise_add(tb_precise a, tb_precise b) {
    return (tb_precise){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline tb_precise tb_precise_sub(tb_precise a, tb_precise b) {
    return (tb_precise){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline tb_precise tb_precise_scale(tb_precise v, double factor) {
    return (tb_precise){v.x * factor, v.y * factor, v.z * factor};
}

// a + b * factor
static inline tb_precise tb_precise_add_scaled(tb_precise a, tb_precise b, double factor) {
    return tb_precise_add(a, tb_precise_scale(b, factor));
}

static inline double tb_precise_dot(tb_precise a, tb_precise b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline tb_precise tb_precise_cross(tb_precise a, tb_precise b) {
    return (tb_precise){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double tb_precise_norm(tb_precise v) {
    return sqrt(tb_precise_dot(v, v));
}

// Zero stays zero.
static inline tb_precise tb_precise_normalize(tb_precise v) {
    double length = tb_precise_norm(v);
    return length > 0 ? tb_precise_scale(v, 1 / length) : v;
}

// Along the normal of a counter-clockwise triangle, and twice as long as its area.
static inline tb_precise tb_precise_area(tb_precise a, tb_precise b, tb_precise c) {
    return tb_precise_cross(tb_precise_sub(b, a), tb_precise_sub(c, a));
}

// From the nearest point of a triangle, which may have no area, to `point`.
tb_precise tb_offset_from_triangle(tb_precise point, tb_precise a, tb_precise b, tb_precise c);

// The square of the distance from a point to a triangle, which may have no area.
double tb_triangle_distance_squared(tb_precise point, tb_precise a, tb_precise b, tb_precise c);
