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
    struct tb_slab_sweep {
        tb_quad lead, trail; // the box's two sides, where it starts
        tb_quad inverse;     // of the direction
        size_t near, far;    // the offsets in a tb_boxes of the sides that it meets first and last
    } axes[3];
} tb_box_sweep;

// The box grows by the rounding of its origin, and by enough that one which slides along a face still touches it.
static inline void tb_box_sweep_init(tb_box_sweep *sweep, tb_vec3 origin, tb_vec3 direction, tb_vec3 half_extents) {
    tb_quad way = tb_quad_of(direction);
    tb_quad inverse = 1 / tb_quad_select(tb_quad_abs(way) > 1e-25f, way, tb_quad_splat(1e-25f));
    tb_quad center = tb_quad_of(origin);
    tb_quad half = tb_quad_of(half_extents);
    half += (tb_quad_abs(center) + half) * (5 * FLT_EPSILON) + 1e-9f;
    half = tb_quad_select(inverse < 0, -half, half);
    tb_quad lead = center + half;
    tb_quad trail = center - half;
    unsigned backward = tb_quad_bits(inverse < 0);
#pragma GCC unroll 3
    for (unsigned axis = 0; axis < 3; axis++) {
        size_t near = (backward >> axis & 1) * sizeof(tb_quad3);
        sweep->axes[axis] =
            (struct tb_slab_sweep){tb_quad_splat(lead[axis]), tb_quad_splat(trail[axis]), tb_quad_splat(inverse[axis]),
                                   axis * sizeof(tb_quad) + near, axis * sizeof(tb_quad) + sizeof(tb_quad3) - near};
    }
}

// A bit for each box that the sweep may touch within `limit`, and when it does. Times err on the early side, so
// rounding never loses a hit (Ize, "Robust BVH Ray Traversal", 2013). Empty boxes must be masked by the caller.
static inline unsigned tb_boxes_swept(const tb_boxes *boxes, const tb_box_sweep *sweep, float limit, tb_quad *times) {
    tb_quad enter = tb_quad_splat(0);
    tb_quad leave = tb_quad_splat(limit);
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const struct tb_slab_sweep *slab = &sweep->axes[axis];
        enter = tb_quad_max(enter, (tb_quad_load((const char *)boxes + slab->near) - slab->lead) * slab->inverse);
        leave = tb_quad_min(leave, (tb_quad_load((const char *)boxes + slab->far) - slab->trail) * slab->inverse);
    }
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
