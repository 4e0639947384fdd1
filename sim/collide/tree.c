// Changes to a tree, and searches of it.
#include "sim/collide/tree_node.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ITEMS = 1 << 29,
    STACK_SIZE = 3 * TB_TREE_MAX_HEIGHT + 4,

    // Below this depth an insertion takes the child with the fewest items, which ends it within 16 more levels.
    LAST_CHOSEN_DEPTH = 12,

    // One insertion pays for rebuilding a path of the usual length; a removal does less harm.
    INSERTION_DEBT = 8 * TB_TREE_DEBT_PER_NODE,
    REMOVAL_DEBT = 2 * TB_TREE_DEBT_PER_NODE,
};

bool tb_tree_reserve(tb_tree *tree, size_t item_limit) {
    if (item_limit <= tree->item_limit) {
        return true;
    }
    if (item_limit > MOST_ITEMS) {
        return false;
    }
    size_t limit = item_limit > 2 * tree->item_limit ? item_limit : 2 * tree->item_limit;
    uint32_t *seats = realloc(tree->seats, limit * sizeof *seats);
    if (!seats) {
        return false;
    }
    tree->seats = seats;
    tb_tree_node *nodes = aligned_alloc(sizeof *nodes, limit * sizeof *nodes);
    if (!nodes) {
        return false;
    }
    if (tree->nodes) {
        memcpy(nodes, tree->nodes, tree->used_nodes * sizeof *nodes);
    } else {
        tb_tree_clear_node(nodes);
        tree->used_nodes = 1;
    }
    free(tree->nodes);
    tree->nodes = nodes;
    tree->item_limit = limit;
    return true;
}

void tb_tree_free(tb_tree *tree) {
    free(tree->nodes);
    free(tree->seats);
    *tree = (tb_tree){0};
}

static void mark_changed(tb_tree *tree, tb_tree_node *node) {
    tree->dirty_nodes += !node->is_dirty;
    node->is_dirty = node->is_stale = true;
}

static tb_quad half_areas(tb_quad3 min, tb_quad3 max) {
    tb_quad3 size = {max.x - min.x, max.y - min.y, max.z - min.z};
    return size.x * size.y + size.y * size.z + size.z * size.x;
}

// A node costs its growth, and a leaf the whole of the node that the pair would need. A free lane beats any leaf.
static int cheapest_lane(const tb_tree_node *node, const tb_boxes *added) {
    const tb_boxes *boxes = &node->boxes;
    tb_quad3 min = {tb_quad_min(boxes->min.x, added->min.x), tb_quad_min(boxes->min.y, added->min.y),
                    tb_quad_min(boxes->min.z, added->min.z)};
    tb_quad3 max = {tb_quad_max(boxes->max.x, added->max.x), tb_quad_max(boxes->max.y, added->max.y),
                    tb_quad_max(boxes->max.z, added->max.z)};
    tb_quad joined = half_areas(min, max);
    tb_quad growth = joined - half_areas(boxes->min, boxes->max);
    int best = -1;
    float least = 0;
    for (unsigned lanes = node->lanes; lanes;) {
        int lane = tb_next_lane(&lanes);
        float cost = node->children[lane] & TB_TREE_LEAF ? joined[lane] : growth[lane];
        if (best < 0 || cost < least) {
            best = lane;
            least = cost;
        }
    }
    bool has_room = node->lanes != 15;
    return best < 0 || (has_room && node->children[best] & TB_TREE_LEAF) ? __builtin_ctz(~node->lanes) : best;
}

static int lightest_lane(const tb_tree *tree, const tb_tree_node *node) {
    if (node->lanes != 15) {
        return __builtin_ctz(~node->lanes);
    }
    int best = 0;
    for (int lane = 1; lane < 4; lane++) {
        if (tb_tree_items_under(tree, node->children[lane]) < tb_tree_items_under(tree, node->children[best])) {
            best = lane;
        }
    }
    return best;
}

void tb_tree_insert(tb_tree *tree, uint32_t item, tb_aabb box) {
    tb_boxes added = tb_boxes_splat(box);
    tree->debt += INSERTION_DEBT;
    uint32_t index = 0;
    for (int depth = 0;; depth++) {
        tb_tree_node *node = &tree->nodes[index];
        mark_changed(tree, node);
        node->item_count++;
        int lane = depth <= LAST_CHOSEN_DEPTH ? cheapest_lane(node, &added) : lightest_lane(tree, node);
        if (!(node->lanes & 1U << lane)) {
            tb_tree_attach(tree, index, lane, item | TB_TREE_LEAF, box);
            return;
        }
        tb_aabb before = tb_boxes_get(&node->boxes, lane);
        if (node->children[lane] & TB_TREE_LEAF) {
            uint32_t pair = tb_tree_take_node(tree);
            tree->nodes[pair].item_count = 1;
            tree->nodes[pair].built_area = tb_aabb_half_area(tb_aabb_union(box, before));
            tb_tree_attach(tree, pair, 0, node->children[lane], before);
            tb_tree_attach(tree, index, lane, pair, before);
        }
        tb_boxes_set(&node->boxes, lane, tb_aabb_union(box, before));
        index = node->children[lane];
    }
}

void tb_tree_remove(tb_tree *tree, uint32_t item) {
    uint32_t index = tree->seats[item] / 4;
    int lane = (int)(tree->seats[item] % 4);
    tb_tree_node *node = &tree->nodes[index];
    node->lanes &= (uint8_t) ~(1U << lane);
    tb_boxes_set(&node->boxes, lane, TB_AABB_EMPTY);
    tree->debt += REMOVAL_DEBT;
    for (tb_tree_node *above = node;; above = &tree->nodes[above->seat / 4]) {
        mark_changed(tree, above);
        above->item_count--;
        if (above == tree->nodes) {
            break;
        }
    }
    if (index != 0 && (node->lanes & (node->lanes - 1)) == 0) {
        int last = __builtin_ctz(node->lanes);
        tb_tree_attach(tree, node->seat / 4, (int)(node->seat % 4), node->children[last],
                       tb_boxes_get(&node->boxes, last));
        tb_tree_return_node(tree, index);
        tree->dirty_nodes--;
    }
}

void tb_tree_move(tb_tree *tree, uint32_t item, tb_aabb box) {
    tb_tree_node *node = &tree->nodes[tree->seats[item] / 4];
    tb_boxes_set(&node->boxes, (int)(tree->seats[item] % 4), box);
    while (node != tree->nodes) {
        tb_tree_node *parent = &tree->nodes[node->seat / 4];
        int lane = (int)(node->seat % 4);
        tb_aabb before = tb_boxes_get(&parent->boxes, lane);
        if (node->is_stale && tb_aabb_contains(before, box)) {
            return;
        }
        mark_changed(tree, node);
        tb_boxes_set(&parent->boxes, lane, tb_aabb_union(box, before));
        node = parent;
    }
    mark_changed(tree, node);
}

void tb_tree_query(const tb_tree *tree, tb_aabb box, bool (*visit)(void *context, uint32_t item), void *context) {
    tb_boxes wanted = tb_boxes_splat(box);
    uint32_t stack[STACK_SIZE];
    stack[0] = 0;
    for (int size = tree->nodes ? 1 : 0; size > 0;) {
        const tb_tree_node *node = &tree->nodes[stack[--size]];
        for (unsigned lanes = tb_boxes_overlap(&node->boxes, &wanted) & node->lanes; lanes;) {
            uint32_t child = node->children[tb_next_lane(&lanes)];
            if (!(child & TB_TREE_LEAF)) {
                stack[size++] = child;
            } else if (!visit(context, child & ~TB_TREE_LEAF)) {
                return;
            }
        }
    }
}

// The lanes that are within `limit` of a probe, and how far each is at least.
typedef unsigned range_test(const tb_boxes *boxes, const void *probe, float limit, tb_quad *distances);

__attribute__((always_inline)) static inline void search_near_first(const tb_tree *tree, range_test *test,
                                                                    const void *probe, float limit,
                                                                    float (*visit)(void *context, uint32_t item),
                                                                    void *context) {
    tb_waiting stack[STACK_SIZE];
    stack[0] = (tb_waiting){0, 0};
    for (int size = tree->nodes ? 1 : 0; size > 0;) {
        tb_waiting next = stack[--size];
        while (next.distance <= limit && !(next.child & TB_TREE_LEAF)) {
            const tb_tree_node *node = &tree->nodes[next.child];
            tb_quad distances;
            unsigned lanes = test(&node->boxes, probe, limit, &distances) & node->lanes;
            next = tb_take_nearest(stack, &size, node->children, lanes, distances);
        }
        if (next.distance <= limit) {
            limit = tb_minf(visit(context, next.child & ~TB_TREE_LEAF), limit);
        }
    }
}

static inline unsigned along_sweep(const tb_boxes *boxes, const void *probe, float limit, tb_quad *distances) {
    return tb_boxes_swept(boxes, probe, limit, distances);
}

void tb_tree_cast(const tb_tree *tree, tb_ray ray, tb_vec3 half_extents, float (*visit)(void *context, uint32_t item),
                  void *context) {
    tb_box_sweep sweep;
    tb_box_sweep_init(&sweep, ray.origin, ray.direction, half_extents);
    search_near_first(tree, along_sweep, &sweep, ray.max_distance, visit, context);
}

static inline unsigned round_box(const tb_boxes *boxes, const void *probe, float limit, tb_quad *distances) {
    const tb_boxes *box = probe;
    tb_quad3 above = tb_quad3_sub(boxes->min, box->max);
    tb_quad3 below = tb_quad3_sub(box->min, boxes->max);
    tb_quad zero = tb_quad_splat(0);
    tb_quad3 gap = {tb_quad_max(tb_quad_max(above.x, below.x), zero), tb_quad_max(tb_quad_max(above.y, below.y), zero),
                    tb_quad_max(tb_quad_max(above.z, below.z), zero)};
    *distances = tb_quad_sqrt(tb_quad3_dot(gap, gap)) * (1 - 4 * FLT_EPSILON);
    return tb_quad_bits(*distances <= tb_quad_splat(limit));
}

void tb_tree_nearest(const tb_tree *tree, tb_aabb box, float limit, float (*visit)(void *context, uint32_t item),
                     void *context) {
    tb_boxes probe = tb_boxes_splat(box);
    search_near_first(tree, round_box, &probe, limit, visit, context);
}
