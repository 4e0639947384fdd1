// Divides boxes among the children of a tree's node, by the binned surface area heuristic (Wald, "On fast Construction
// of SAH-based Bounding Volume Hierarchies", 2007).
#pragma once

#include "sim/shape/boxes.h"

enum {
    TB_PARTITION_MAX_DEPTH = 48 // no tree that is built by tb_partition has more levels
};

typedef struct tb_boxed {
    tb_quad min, max; // the last lanes are 0
    uint32_t item;
    uint32_t weight; // how many things it stands for; at least 1
} tb_boxed;

static inline tb_boxed tb_boxed_make(tb_aabb box, uint32_t item) {
    return (tb_boxed){{box.min.x, box.min.y, box.min.z, 0}, {box.max.x, box.max.y, box.max.z, 0}, item, 1};
}

static inline tb_aabb tb_boxed_bounds(const tb_boxed *boxed) {
    return (tb_aabb){{boxed->min[0], boxed->min[1], boxed->min[2]}, {boxed->max[0], boxed->max[1], boxed->max[2]}};
}

// Part n is the items from starts[n] up to starts[n + 1].
typedef struct tb_parts {
    int count;
    uint32_t starts[5];
} tb_parts;

// Reorders the items of a node at `depth` into as many as four parts. A part of `leaf_size` or fewer is not divided.
tb_parts tb_partition(tb_boxed *items, uint32_t count, uint32_t leaf_size, int depth);
