// Disjoint sets of numbers, each with the first of a chain of parents as its name.
#pragma once

#include "sim/base/arena.h"

#include <stdint.h>

// A set for each number below `count`; NULL when memory runs out.
static inline uint32_t *tb_sets_make(tb_arena *arena, size_t count) {
    uint32_t *parents = TB_NEW_RAW(arena, uint32_t, count);
    for (uint32_t i = 0; parents && i < count; i++) {
        parents[i] = i;
    }
    return parents;
}

static inline uint32_t tb_set_of(uint32_t *parents, uint32_t number) {
    while (parents[number] != number) {
        number = parents[number] = parents[parents[number]];
    }
    return number;
}

static inline void tb_sets_join(uint32_t *parents, uint32_t a, uint32_t b) {
    uint32_t first = tb_set_of(parents, a);
    parents[first] = tb_set_of(parents, b);
}
