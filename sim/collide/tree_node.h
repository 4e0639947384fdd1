// The nodes of a tb_tree, shared by the files that change, rebuild and search it.
#pragma once

#include "sim/collide/tree.h"
#include "sim/shape/partition.h"

// A child is an item with this bit set, or else a node.
#define TB_TREE_LEAF 0x80000000U

enum {
    // No tree has more levels: an insertion stays far above this, and a taller rebuild is done again from the leaves.
    TB_TREE_MAX_HEIGHT = TB_PARTITION_MAX_DEPTH + 16,

    // A rebuild is due once the debt is this much for each dirty node. A node that doubles its area for a tick adds 1.
    TB_TREE_DEBT_PER_NODE = 8,
};

// Two cache lines. Every node but the root has at least two children, so n items never need more than n nodes.
// If a node is stale or dirty, so are all its ancestors.
typedef struct tb_tree_node {
    tb_boxes boxes; // empty in the lanes that are not in use
    uint32_t children[4];
    uint32_t seat;       // 4 * its parent + its lane there; in a free node, the next free one
    uint32_t item_count; // in the whole subtree
    float built_area;    // of its bounds when it was built
    uint8_t lanes;       // a bit for each child in use
    uint8_t height;      // in levels; meaningful while it is not dirty
    bool is_stale;       // its parent's box for it may be too large
    bool is_dirty;       // something under it has changed since it was built
} tb_tree_node;

static inline void tb_tree_clear_node(tb_tree_node *node) {
    *node = (tb_tree_node){.boxes = tb_boxes_splat(TB_AABB_EMPTY)};
}

static inline uint32_t tb_tree_take_node(tb_tree *tree) {
    uint32_t index = tree->free_nodes;
    if (index) {
        tree->free_nodes = tree->nodes[index].seat;
    } else {
        index = tree->used_nodes++;
    }
    tb_tree_clear_node(&tree->nodes[index]);
    return index;
}

static inline void tb_tree_return_node(tb_tree *tree, uint32_t index) {
    tree->nodes[index].seat = tree->free_nodes;
    tree->free_nodes = index;
}

static inline uint32_t tb_tree_items_under(const tb_tree *tree, uint32_t child) {
    return child & TB_TREE_LEAF ? 1 : tree->nodes[child].item_count;
}

// Puts a child in a lane of a node, in place of whatever was there.
static inline void tb_tree_attach(tb_tree *tree, uint32_t index, int lane, uint32_t child, tb_aabb box) {
    tb_tree_node *node = &tree->nodes[index];
    node->children[lane] = child;
    node->lanes |= (uint8_t)(1U << lane);
    tb_boxes_set(&node->boxes, lane, box);
    *(child & TB_TREE_LEAF ? &tree->seats[child & ~TB_TREE_LEAF] : &tree->nodes[child].seat) = 4 * index + lane;
}
