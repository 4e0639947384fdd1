#include "sim/dynamics/graph.h"

void tb_link_edge(tb_world *world, tb_edge_finder *find, uint32_t *first, uint32_t edge) {
    *find(world, edge) = (tb_edge){TB_NONE, *first};
    if (*first != TB_NONE) {
        find(world, *first)->previous = edge;
    }
    *first = edge;
}

void tb_unlink_edge(tb_world *world, tb_edge_finder *find, uint32_t *first, uint32_t edge) {
    tb_edge gone = *find(world, edge);
    *(gone.previous == TB_NONE ? first : &find(world, gone.previous)->next) = gone.next;
    if (gone.next != TB_NONE) {
        find(world, gone.next)->previous = gone.previous;
    }
}

static uint64_t free_colors(const tb_world *world, const uint32_t slots[2], tb_stage_kind kind) {
    uint64_t of_kind = (UINT64_MAX << tb_first_color(kind)) & (UINT64_MAX >> (64 - tb_first_color(kind + 1)));
    return of_kind & ~(world->bodies.records[slots[0]].colors | world->bodies.records[slots[1]].colors);
}

static void mark_colors(tb_world *world, const uint32_t slots[2], uint64_t colors) {
    for (int side = 0; side < 2; side++) {
        if (world->bodies.records[slots[side]].type == TB_DYNAMIC) {
            world->bodies.records[slots[side]].colors |= colors;
        }
    }
    world->plan_is_stale = true;
}

uint64_t tb_take_colors(tb_world *world, const uint32_t slots[2], tb_stage_kind kind, uint32_t count) {
    uint64_t available = free_colors(world, slots, kind);
    uint64_t left = available;
    for (; count > 0 && left != 0; count--) {
        left &= left - 1;
    }
    mark_colors(world, slots, available ^ left);
    return available ^ left;
}

bool tb_claim_colors(tb_world *world, const uint32_t slots[2], tb_stage_kind kind, uint64_t colors, uint32_t count) {
    if ((colors & ~free_colors(world, slots, kind)) != 0 || (uint32_t)__builtin_popcountll(colors) > count) {
        return false;
    }
    mark_colors(world, slots, colors);
    return true;
}

void tb_return_colors(tb_world *world, const uint32_t slots[2], uint64_t colors) {
    world->bodies.records[slots[0]].colors &= ~colors;
    world->bodies.records[slots[1]].colors &= ~colors;
    world->plan_is_stale = true;
}
