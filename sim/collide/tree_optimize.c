// Mends a tree. Each tick the changed nodes are refitted, and their growth since they were built is added to a debt.
// When the debt would pay for it they are built anew, over the untouched subtrees that hang from them.
#include "sim/collide/tree_node.h"

// A node that has grown more than this many times its area is bad enough to rebuild at once.
#define MOST_GROWTH (4.0f * TB_TREE_DEBT_PER_NODE)

// In square metres. It keeps the growth of a box with no area finite.
#define LEAST_AREA 1e-6f

// NOLINTBEGIN(misc-no-recursion): no deeper than TB_TREE_MAX_HEIGHT

static tb_aabb refit(tb_tree *tree, tb_tree_node *node) {
    for (unsigned lanes = node->lanes; lanes;) {
        int lane = tb_next_lane(&lanes);
        uint32_t child = node->children[lane];
        if (!(child & TB_TREE_LEAF) && tree->nodes[child].is_stale) {
            tb_boxes_set(&node->boxes, lane, refit(tree, &tree->nodes[child]));
        }
    }
    node->is_stale = false;
    tb_aabb bounds = tb_boxes_union(&node->boxes);
    float growth = (tb_aabb_half_area(bounds) - node->built_area) / (node->built_area + LEAST_AREA);
    tree->debt += tb_clampf(growth, 0, MOST_GROWTH);
    return bounds;
}

// Lists what hangs from the dirty nodes, or from all of them, and frees those nodes. Returns the list's end.
static tb_boxed *dissolve(tb_tree *tree, const tb_tree_node *node, bool wholly, tb_boxed *end) {
    for (unsigned lanes = node->lanes; lanes;) {
        int lane = tb_next_lane(&lanes);
        uint32_t child = node->children[lane];
        if (!(child & TB_TREE_LEAF) && (wholly || tree->nodes[child].is_dirty)) {
            end = dissolve(tree, &tree->nodes[child], wholly, end);
            tb_tree_return_node(tree, child);
        } else {
            *end = tb_boxed_make(tb_boxes_get(&node->boxes, lane), child);
            end++->weight = tb_tree_items_under(tree, child);
        }
    }
    return end;
}

// Fills an empty node, and returns its bounds.
static tb_aabb build(tb_tree *tree, uint32_t index, tb_boxed *pieces, uint32_t count, int depth) {
    tb_tree_node *node = &tree->nodes[index];
    tb_parts parts = tb_partition(pieces, count, 1, depth);
    for (int lane = 0; lane < parts.count; lane++) {
        tb_boxed *first = &pieces[parts.starts[lane]];
        uint32_t size = parts.starts[lane + 1] - parts.starts[lane];
        uint32_t child = size == 1 ? first->item : tb_tree_take_node(tree);
        tb_aabb box = size == 1 ? tb_boxed_bounds(first) : build(tree, child, first, size, depth + 1);
        tb_tree_attach(tree, index, lane, child, box);
        node->item_count += tb_tree_items_under(tree, child);
        uint8_t below = child & TB_TREE_LEAF ? 0 : tree->nodes[child].height;
        node->height = below >= node->height ? below + 1 : node->height;
    }
    tb_aabb bounds = tb_boxes_union(&node->boxes);
    node->built_area = tb_aabb_half_area(bounds);
    return bounds;
}

// NOLINTEND(misc-no-recursion)

static void rebuild(tb_tree *tree, tb_boxed *pieces, bool wholly) {
    uint32_t count = (uint32_t)(dissolve(tree, tree->nodes, wholly, pieces) - pieces);
    if (count == tree->nodes->item_count) {
        // Every node is free, so the new ones can lie in memory in the order in which they are searched.
        tree->used_nodes = 1;
        tree->free_nodes = 0;
    }
    tb_tree_clear_node(tree->nodes);
    build(tree, 0, pieces, count, 0);
    tree->dirty_nodes = 0;
    tree->debt = 0;
}

bool tb_tree_optimize(tb_tree *tree, tb_arena *scratch) {
    if (!tree->nodes || !tree->nodes->is_stale) {
        return true;
    }
    refit(tree, tree->nodes);
    if (tree->debt < TB_TREE_DEBT_PER_NODE * (float)tree->dirty_nodes) {
        return true;
    }
    tb_boxed *pieces = TB_NEW_RAW(scratch, tb_boxed, tree->nodes->item_count);
    if (!pieces) {
        return false;
    }
    rebuild(tree, pieces, false);
    if (tree->nodes->height > TB_TREE_MAX_HEIGHT) {
        rebuild(tree, pieces, true);
    }
    return true;
}
