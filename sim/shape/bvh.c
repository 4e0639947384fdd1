#include "sim/shape/bvh.h"

#include "sim/base/array.h"

#include <string.h>

// A child is an index above three bits that count a leaf's items. With a count of 0 the index is a node's.
enum {
    COUNT_BITS = 3,
    COUNT_MASK = (1 << COUNT_BITS) - 1,
    STACK_SIZE = 3 * TB_PARTITION_MAX_DEPTH + 1,
    MAX_BREADTH = 32, // nodes that may wait before a search goes depth first
    RING_SIZE = 256,
};

_Static_assert(MAX_BREADTH + STACK_SIZE + 4 <= RING_SIZE, "the waiting nodes must not wrap round");

typedef struct tb_bvh_node {
    tb_boxes boxes;
    uint32_t children[4];
    unsigned lanes; // a bit for each child in use
} tb_bvh_node;

typedef struct bvh_builder {
    tb_boxed *items;
    uint32_t leaf_size;
    TB_ARRAY(tb_bvh_node) nodes;
} bvh_builder;

// Appends the node for a run of items, and then its descendants.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than TB_PARTITION_MAX_DEPTH
static bool build_node(bvh_builder *builder, uint32_t first, uint32_t count, int depth, tb_aabb *bounds) {
    tb_parts parts = tb_partition(&builder->items[first], count, builder->leaf_size, depth);
    tb_bvh_node node = {.boxes = tb_boxes_splat(TB_AABB_EMPTY), .lanes = (1U << parts.count) - 1};
    size_t index = builder->nodes.count;
    if (!tb_push(&builder->nodes, node)) {
        return false;
    }
    for (int lane = 0; lane < parts.count; lane++) {
        uint32_t start = first + parts.starts[lane];
        uint32_t size = parts.starts[lane + 1] - parts.starts[lane];
        tb_aabb box = TB_AABB_EMPTY;
        if (size <= builder->leaf_size) {
            node.children[lane] = start << COUNT_BITS | size;
            for (uint32_t i = start; i < start + size; i++) {
                box = tb_aabb_union(box, tb_boxed_bounds(&builder->items[i]));
            }
        } else {
            node.children[lane] = (uint32_t)builder->nodes.count << COUNT_BITS;
            if (!build_node(builder, start, size, depth + 1, &box)) {
                return false;
            }
        }
        tb_boxes_set(&node.boxes, lane, box);
    }
    builder->nodes.items[index] = node;
    *bounds = tb_boxes_union(&node.boxes);
    return true;
}

bool tb_bvh_build(tb_bvh *bvh, tb_boxed *items, uint32_t count, uint32_t leaf_size) {
    *bvh = (tb_bvh){0};
    bvh_builder builder = {.items = items, .leaf_size = leaf_size};
    if (build_node(&builder, 0, count, 0, &bvh->bounds)) {
        // The copy sheds the spare room, and puts each node on two cache lines rather than three.
        size_t size = builder.nodes.count * sizeof(tb_bvh_node);
        bvh->nodes = aligned_alloc(sizeof(tb_bvh_node), size);
        if (bvh->nodes) {
            memcpy(bvh->nodes, builder.nodes.items, size);
        }
    }
    tb_array_free(&builder.nodes);
    return bvh->nodes != NULL;
}

void tb_bvh_free(tb_bvh *bvh) {
    free(bvh->nodes);
    *bvh = (tb_bvh){0};
}

// The lanes of a node that are worth a look.
typedef unsigned lane_test(const tb_bvh_node *node, const void *probe);

__attribute__((always_inline)) static inline void
search_depth_first(const tb_bvh *bvh, lane_test *test, const void *probe, tb_bvh_visitor *visit, void *context) {
    uint32_t stack[STACK_SIZE];
    stack[0] = 0;
    for (int size = bvh->nodes ? 1 : 0; size > 0;) {
        uint32_t index = stack[--size] >> COUNT_BITS;
        uint32_t count = stack[size] & COUNT_MASK;
        for (uint32_t i = 0; i < count; i++) {
            if (!visit(context, index + i)) {
                return;
            }
        }
        if (count == 0) {
            const tb_bvh_node *node = &bvh->nodes[index];
            for (unsigned lanes = test(node, probe); lanes;) {
                stack[size++] = node->children[tb_next_lane(&lanes)];
            }
        }
    }
}

static inline unsigned overlapping(const tb_bvh_node *node, const void *probe) {
    return tb_boxes_overlap(&node->boxes, probe) & node->lanes;
}

void tb_bvh_query(const tb_bvh *bvh, tb_aabb box, tb_bvh_visitor *visit, void *context) {
    tb_boxes wanted = tb_boxes_splat(box);
    search_depth_first(bvh, overlapping, &wanted, visit, context);
}

// Appends a leaf's places, with room for eight, and returns the new count.
static inline int add_leaf(uint32_t *places, int count, uint32_t leaf) {
    for (uint32_t i = 0; i <= TB_BVH_MAX_LEAF_SIZE; i++) {
        places[(size_t)count + i] = (leaf >> COUNT_BITS) + i;
    }
    return count + (int)(leaf & COUNT_MASK);
}

// Breadth first, the next node to load seldom depends on the last one's test, so their cache misses overlap.
void tb_bvh_query_batches(const tb_bvh *bvh, tb_aabb box, tb_bvh_batch_visitor *visit, void *context) {
    tb_boxes wanted = tb_boxes_splat(box);
    uint32_t ring[RING_SIZE];
    uint32_t places[TB_BVH_MAX_BATCH + 1];
    int count = 0;
    ring[0] = 0;
    for (uint32_t head = 0, tail = bvh->nodes ? 1 : 0; head != tail;) {
        uint32_t next = tail - head < MAX_BREADTH ? ring[head++ % RING_SIZE] : ring[--tail % RING_SIZE];
        const tb_bvh_node *node = &bvh->nodes[next >> COUNT_BITS];
        unsigned lanes = overlapping(node, &wanted);
        unsigned branches = lanes & tb_quad_bits(((tb_quad_mask)tb_quad_load(node->children) & COUNT_MASK) == 0);
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            ring[tail % RING_SIZE] = node->children[lane];
            tail += branches >> lane & 1;
        }
        for (unsigned leaves = lanes ^ branches; leaves;) {
            count = add_leaf(places, count, node->children[tb_next_lane(&leaves)]);
        }
        if (count > TB_BVH_MAX_BATCH - 4 * TB_BVH_MAX_LEAF_SIZE) {
            if (!visit(context, places, count)) {
                return;
            }
            count = 0;
        }
    }
    if (count > 0) {
        visit(context, places, count);
    }
}

typedef struct box_filter {
    bool (*admit)(void *context, tb_aabb box);
    void *context;
} box_filter;

static inline unsigned admitted(const tb_bvh_node *node, const void *probe) {
    const box_filter *filter = probe;
    unsigned kept = 0;
    for (unsigned lanes = node->lanes; lanes;) {
        int lane = tb_next_lane(&lanes);
        kept |= (unsigned)filter->admit(filter->context, tb_boxes_get(&node->boxes, lane)) << lane;
    }
    return kept;
}

void tb_bvh_filter(const tb_bvh *bvh, bool (*admit)(void *context, tb_aabb box), tb_bvh_visitor *visit, void *context) {
    search_depth_first(bvh, admitted, &(box_filter){admit, context}, visit, context);
}

// The lanes that are within `limit` of a probe, and how far each is.
typedef unsigned range_test(const tb_boxes *boxes, const void *probe, float limit, tb_quad *distances);

__attribute__((always_inline)) static inline void search_near_first(const tb_bvh *bvh, range_test *test,
                                                                    const void *probe, float limit,
                                                                    tb_bvh_leaf_ranger *visit, void *context) {
    tb_waiting stack[STACK_SIZE];
    stack[0] = (tb_waiting){0, 0};
    for (int size = bvh->nodes ? 1 : 0; size > 0;) {
        tb_waiting next = stack[--size];
        while (next.distance <= limit && (next.child & COUNT_MASK) == 0) {
            const tb_bvh_node *node = &bvh->nodes[next.child >> COUNT_BITS];
            tb_quad distances;
            unsigned lanes = test(&node->boxes, probe, limit, &distances) & node->lanes;
            next = tb_take_nearest(stack, &size, node->children, lanes, distances);
        }
        if (next.distance <= limit) {
            limit = visit(context, next.child >> COUNT_BITS, next.child & COUNT_MASK);
        }
    }
}

typedef struct item_ranger {
    tb_bvh_ranger *visit;
    void *context;
} item_ranger;

static inline float range_items(void *context, uint32_t first, uint32_t count) {
    const item_ranger *items = context;
    float limit = 0;
    for (uint32_t place = first; place < first + count; place++) {
        limit = items->visit(items->context, place);
    }
    return limit;
}

static inline unsigned along_ray(const tb_boxes *boxes, const void *probe, float limit, tb_quad *distances) {
    return tb_boxes_swept(boxes, probe, limit, distances);
}

void tb_bvh_cast(const tb_bvh *bvh, tb_vec3 origin, tb_vec3 direction, float limit, tb_bvh_leaf_ranger *visit,
                 void *context) {
    tb_box_sweep sweep;
    tb_box_sweep_init(&sweep, origin, direction, tb_splat(0));
    search_near_first(bvh, along_ray, &sweep, limit, visit, context);
}

void tb_bvh_sweep(const tb_bvh *bvh, const tb_box_sweep *sweep, float limit, tb_bvh_ranger *visit, void *context) {
    search_near_first(bvh, along_ray, sweep, limit, range_items, &(item_ranger){visit, context});
}

static inline tb_quad gap_to_slab(tb_quad low, tb_quad high, tb_quad value) {
    return tb_quad_max(tb_quad_max(low - value, value - high), tb_quad_splat(0));
}

static inline unsigned round_point(const tb_boxes *boxes, const void *probe, float limit, tb_quad *distances) {
    const tb_quad3 *point = probe;
    tb_quad3 gap = {gap_to_slab(boxes->min.x, boxes->max.x, point->x),
                    gap_to_slab(boxes->min.y, boxes->max.y, point->y),
                    gap_to_slab(boxes->min.z, boxes->max.z, point->z)};
    *distances = tb_quad3_dot(gap, gap);
    return tb_quad_bits(*distances <= tb_quad_splat(limit));
}

void tb_bvh_nearest(const tb_bvh *bvh, tb_vec3 point, float limit, tb_bvh_ranger *visit, void *context) {
    tb_quad3 probe = tb_quad3_splat(point);
    search_near_first(bvh, round_point, &probe, limit, range_items, &(item_ranger){visit, context});
}
