// Four boxes side by side, and the tests that the nodes of every tree make on them.
#pragma once

#include "sim/math/aabb.h"
#include "sim/math/quad.h"

typedef struct tb_boxes {
    tb_quad3 min, max;
} tb_boxes;

static inline tb_boxes tb_boxes_splat(tb_aabb box) {
    return (tb_boxes){tb_quad3_splat(box.min), tb_quad3_splat(box.max)};
}

static inline tb_aabb tb_boxes_get(const tb_boxes *boxes, int lane) {
    return (tb_aabb){tb_quad3_get(&boxes->min, lane), tb_quad3_get(&boxes->max, lane)};
}

static inline void tb_boxes_set(tb_boxes *boxes, int lane, tb_aabb box) {
    tb_quad3_set(&boxes->min, lane, box.min);
    tb_quad3_set(&boxes->max, lane, box.max);
}

static inline tb_aabb tb_boxes_union(const tb_boxes *boxes) {
    return tb_aabb_union(tb_aabb_union(tb_boxes_get(boxes, 0), tb_boxes_get(boxes, 1)),
                         tb_aabb_union(tb_boxes_get(boxes, 2), tb_boxes_get(boxes, 3)));
}

// A bit for each lane in which the two overlap.
static inline unsigned tb_boxes_overlap(const tb_boxes *a, const tb_boxes *b) {
    return tb_quad_bits((a->min.x <= b->max.x) & (b->min.x <= a->max.x) & (a->min.y <= b->max.y) &
                        (b->min.y <= a->max.y) & (a->min.z <= b->max.z) & (b->min.z <= a->max.z));
}

// Removes the lowest lane from a set of bits, and returns it.
static inline int tb_next_lane(unsigned *lanes) {
    int lane = __builtin_ctz(*lanes);
    *lanes &= *lanes - 1;
    return lane;
}

// A box that moves along a line, made ready for many tests.
typedef struct tb_box_sweep {
    tb_boxes start;
    tb_quad3 inverse_direction;
} tb_box_sweep;

static inline float tb_finite_inverse(float value) {
    return fabsf(value) > 1e-25f ? 1 / value : 1e25f;
}

// The box grows by the rounding of its origin, and by enough that one which slides along a face still touches it.
static inline tb_box_sweep tb_box_sweep_make(tb_vec3 origin, tb_vec3 direction, tb_vec3 half_extents) {
    tb_vec3 inverse = {tb_finite_inverse(direction.x), tb_finite_inverse(direction.y), tb_finite_inverse(direction.z)};
    tb_vec3 slack = tb_add_scaled(tb_splat(1e-9f), tb_add(tb_abs(origin), half_extents), 5 * FLT_EPSILON);
    return (tb_box_sweep){tb_boxes_splat(tb_aabb_around(origin, tb_add(half_extents, slack))), tb_quad3_splat(inverse)};
}

static inline void tb_clip_to_slab(tb_quad low, tb_quad high, tb_quad inverse, tb_quad *enter, tb_quad *leave) {
    *enter = tb_quad_max(*enter, tb_quad_min(low * inverse, high * inverse));
    *leave = tb_quad_min(*leave, tb_quad_max(low * inverse, high * inverse));
}

// A bit for each box that the sweep may touch within `limit`, and when it does. Times err on the early side, so
// rounding never loses a hit (Ize, "Robust BVH Ray Traversal", 2013). Empty boxes must be masked by the caller.
static inline unsigned tb_boxes_swept(const tb_boxes *boxes, const tb_box_sweep *sweep, float limit, tb_quad *times) {
    const tb_boxes *start = &sweep->start;
    const tb_quad3 *inverse = &sweep->inverse_direction;
    tb_quad enter = tb_quad_splat(0);
    tb_quad leave = tb_quad_splat(limit);
    tb_clip_to_slab(boxes->min.x - start->max.x, boxes->max.x - start->min.x, inverse->x, &enter, &leave);
    tb_clip_to_slab(boxes->min.y - start->max.y, boxes->max.y - start->min.y, inverse->y, &enter, &leave);
    tb_clip_to_slab(boxes->min.z - start->max.z, boxes->max.z - start->min.z, inverse->z, &enter, &leave);
    *times = enter * (1 - 16 * FLT_EPSILON);
    return tb_quad_bits(*times <= leave);
}

// A child that waits its turn in a search.
typedef struct tb_waiting {
    uint32_t child;
    float distance;
} tb_waiting;

// Returns the nearest of the children in `lanes`, and pushes the others so that the next nearest is on top. If there
// is none, its distance is NaN, which is within no limit.
static inline tb_waiting tb_take_nearest(tb_waiting *stack, int *size, const uint32_t children[4], unsigned lanes,
                                         tb_quad distances) {
    if (!lanes) {
        return (tb_waiting){0, NAN};
    }
    int lane = tb_next_lane(&lanes);
    tb_waiting nearest = {children[lane], distances[lane]};
    for (int base = *size; lanes;) {
        lane = tb_next_lane(&lanes);
        tb_waiting other = {children[lane], distances[lane]};
        tb_waiting farther = other.distance <= nearest.distance ? nearest : other;
        nearest = other.distance <= nearest.distance ? other : nearest;
        int place = (*size)++;
        for (; place > base && stack[place - 1].distance < farther.distance; place--) {
            stack[place] = stack[place - 1];
        }
        stack[place] = farther;
    }
    return nearest;
}
