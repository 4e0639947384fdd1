// The broad phase's tree: boxes that come, move and go, under four-wide nodes.
//
// Changes are cheap and leave the tree correct but looser; tb_tree_optimize then mends it. The order of visits depends
// on the tree's history, so nothing that decides a tick may rely on it.
#pragma once

#include "sim/base/arena.h"
#include "sim/shape/shape.h"

// All zeros is an empty tree.
typedef struct tb_tree {
    struct tb_tree_node *nodes; // the root is the first
    uint32_t *seats;            // for each item: 4 * its node + its lane
    size_t item_limit;
    uint32_t used_nodes;  // how many have ever been taken
    uint32_t free_nodes;  // the head of a list; 0 if it is empty
    uint32_t dirty_nodes; // how many have changed since they were built
    float debt;           // an estimate of the work that searches have wasted since then
} tb_tree;

// Afterwards, inserting any items below `item_limit` cannot fail. False when memory runs out.
bool tb_tree_reserve(tb_tree *tree, size_t item_limit);
void tb_tree_free(tb_tree *tree);

// An item is in the tree at most once, and only one that is in it can be removed or moved.
void tb_tree_insert(tb_tree *tree, uint32_t item, tb_aabb box);
void tb_tree_remove(tb_tree *tree, uint32_t item);
void tb_tree_move(tb_tree *tree, uint32_t item, tb_aabb box);

// Tightens what has changed, and rebuilds it once that would pay. Call it each tick. False when memory runs out, which
// leaves the tree correct.
bool tb_tree_optimize(tb_tree *tree, tb_arena *scratch);

// Visits exactly the items whose boxes overlap `box`, until `visit` returns false. Any number of threads may search.
void tb_tree_query(const tb_tree *tree, tb_aabb box, bool (*visit)(void *context, uint32_t item), void *context);

// Visits every item that a box swept along the ray may touch, nearer ones first as a rule. `visit` returns the distance
// beyond which nothing more is wanted; what lies at just that distance is still visited.
void tb_tree_cast(const tb_tree *tree, tb_ray ray, tb_vec3 half_extents, float (*visit)(void *context, uint32_t item),
                  void *context);

// The same for the items within `limit` of a box.
void tb_tree_nearest(const tb_tree *tree, tb_aabb box, float limit, float (*visit)(void *context, uint32_t item),
                     void *context);
