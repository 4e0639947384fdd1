// Boxes along the axes.
#pragma once

#include "sim/math/matrix.h"

typedef struct tb_aabb {
    tb_vec3 min, max;
} tb_aabb;

// Overlaps nothing, and changes nothing in a union.
#define TB_AABB_EMPTY ((tb_aabb){{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}})

static inline bool tb_aabb_is_empty(tb_aabb box) {
    return box.min.x > box.max.x;
}

static inline tb_aabb tb_aabb_around(tb_vec3 center, tb_vec3 half_extents) {
    return (tb_aabb){tb_sub(center, half_extents), tb_add(center, half_extents)};
}

static inline tb_vec3 tb_aabb_center(tb_aabb box) {
    return tb_scale(tb_add(box.min, box.max), 0.5f);
}

static inline tb_vec3 tb_aabb_half_extents(tb_aabb box) {
    return tb_scale(tb_sub(box.max, box.min), 0.5f);
}

static inline tb_aabb tb_aabb_union(tb_aabb a, tb_aabb b) {
    return (tb_aabb){tb_min(a.min, b.min), tb_max(a.max, b.max)};
}

// Some `min` is above its `max` if the two do not overlap.
static inline tb_aabb tb_aabb_intersection(tb_aabb a, tb_aabb b) {
    return (tb_aabb){tb_max(a.min, b.min), tb_min(a.max, b.max)};
}

static inline tb_aabb tb_aabb_include(tb_aabb box, tb_vec3 point) {
    return (tb_aabb){tb_min(box.min, point), tb_max(box.max, point)};
}

static inline tb_aabb tb_aabb_between(tb_vec3 a, tb_vec3 b) {
    return tb_aabb_include((tb_aabb){a, a}, b);
}

static inline tb_aabb tb_aabb_of_triangle(const tb_vec3 corners[3]) {
    return tb_aabb_include(tb_aabb_between(corners[0], corners[1]), corners[2]);
}

static inline tb_aabb tb_aabb_grow(tb_aabb box, float margin) {
    return (tb_aabb){tb_sub(box.min, tb_splat(margin)), tb_add(box.max, tb_splat(margin))};
}

// All that the box covers while it moves by `travel`.
static inline tb_aabb tb_aabb_sweep(tb_aabb box, tb_vec3 travel) {
    return (tb_aabb){tb_add(box.min, tb_min(travel, tb_splat(0))), tb_add(box.max, tb_max(travel, tb_splat(0)))};
}

static inline bool tb_aabb_overlaps(tb_aabb a, tb_aabb b) {
    return a.min.x <= b.max.x && b.min.x <= a.max.x && a.min.y <= b.max.y && b.min.y <= a.max.y && a.min.z <= b.max.z &&
           b.min.z <= a.max.z;
}

static inline bool tb_aabb_contains(tb_aabb outer, tb_aabb inner) {
    return outer.min.x <= inner.min.x && outer.min.y <= inner.min.y && outer.min.z <= inner.min.z &&
           inner.max.x <= outer.max.x && inner.max.y <= outer.max.y && inner.max.z <= outer.max.z;
}

// Between the nearest points of the two; 0 if they overlap.
static inline float tb_aabb_distance(tb_aabb a, tb_aabb b) {
    return tb_length(tb_max(tb_max(tb_sub(a.min, b.max), tb_sub(b.min, a.max)), tb_splat(0)));
}

// How far the box reaches from `point` along each axis.
static inline tb_vec3 tb_aabb_reach(tb_aabb box, tb_vec3 point) {
    return tb_max(tb_abs(tb_sub(box.min, point)), tb_abs(tb_sub(box.max, point)));
}

// Half of the surface area: the cost of a box in a tree.
static inline float tb_aabb_half_area(tb_aabb box) {
    tb_vec3 size = tb_sub(box.max, box.min);
    return size.x * size.y + size.y * size.z + size.z * size.x;
}

// The bounds of a box after it is turned and moved.
static inline tb_aabb tb_aabb_transform(tb_aabb box, tb_transform pose) {
    tb_mat3 turn = tb_mat3_from_quat(pose.rotation);
    return tb_aabb_around(tb_add(tb_mat3_apply(turn, tb_aabb_center(box)), pose.position),
                          tb_mat3_apply(tb_mat3_abs(turn), tb_aabb_half_extents(box)));
}
