// A bounding volume hierarchy over things that never move: a flat array of four-wide nodes.
//
// Building puts the things in the order of the leaves, and searches give their places in that order.
#pragma once

#include "sim/shape/boxes.h"
#include "sim/shape/partition.h"

enum {
    TB_BVH_MAX_ITEMS = 1 << 28,
    TB_BVH_MAX_LEAF_SIZE = 7,
    TB_BVH_MAX_BATCH = 64,
};

// All zeros is a tree of nothing.
typedef struct tb_bvh {
    struct tb_bvh_node *nodes;
    tb_aabb bounds;
} tb_bvh;

// Returns false to end the search.
typedef bool tb_bvh_visitor(void *context, uint32_t place);
typedef bool tb_bvh_batch_visitor(void *context, const uint32_t *places, int count);

// Returns the distance beyond which nothing more is wanted. What lies at just that distance is still visited.
typedef float tb_bvh_ranger(void *context, uint32_t place);
typedef float tb_bvh_leaf_ranger(void *context, uint32_t first, uint32_t count);

// Reorders `items`, of which there is at least one. False when memory runs out.
bool tb_bvh_build(tb_bvh *bvh, tb_boxed *items, uint32_t count, uint32_t leaf_size);
void tb_bvh_free(tb_bvh *bvh);

// Visits everything in each leaf that overlaps `box`.
void tb_bvh_query(const tb_bvh *bvh, tb_aabb box, tb_bvh_visitor *visit, void *context);

// The same in batches, and in another order. It is quicker unless the search ends early.
void tb_bvh_query_batches(const tb_bvh *bvh, tb_aabb box, tb_bvh_batch_visitor *visit, void *context);

// Visits everything in each leaf whose bounds `admit` accepts, along with those of every node above it.
void tb_bvh_filter(const tb_bvh *bvh, bool (*admit)(void *context, tb_aabb box), tb_bvh_visitor *visit, void *context);

// Visits the leaves along a ray, nearer ones first. Distances are in lengths of `direction`.
void tb_bvh_cast(const tb_bvh *bvh, tb_vec3 origin, tb_vec3 direction, float limit, tb_bvh_leaf_ranger *visit,
                 void *context);

// The same for a box that is swept along the ray.
void tb_bvh_sweep(const tb_bvh *bvh, const tb_box_sweep *sweep, float limit, tb_bvh_ranger *visit, void *context);

// Visits the leaves round a point, nearer ones first. Distances are squared.
void tb_bvh_nearest(const tb_bvh *bvh, tb_vec3 point, float limit, tb_bvh_ranger *visit, void *context);
