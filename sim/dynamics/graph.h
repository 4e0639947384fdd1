// The graph of bodies and constraints: each body's lists of edges, and the colouring that lets lanes run side by side.
//
// No two constraints of one colour share a dynamic body. A constraint keeps its colour for as long as it lasts.
#pragma once

#include "sim/dynamics/store.h"

// Where a kind of constraint keeps its edges.
typedef tb_edge *tb_edge_finder(tb_world *world, uint32_t edge);

void tb_link_edge(tb_world *world, tb_edge_finder *find, uint32_t *first, uint32_t edge);
void tb_unlink_edge(tb_world *world, tb_edge_finder *find, uint32_t *first, uint32_t edge);

static inline tb_edge *tb_contact_edge(tb_world *world, uint32_t edge) {
    return &world->contacts.all.items[edge / 2].edges[edge % 2];
}

static inline tb_edge *tb_joint_edge(tb_world *world, uint32_t edge) {
    return &world->joints.all.items[edge / 2].edges[edge % 2];
}

// Takes up to `count` of the lowest colours that both bodies have free, among those for this kind of constraint.
uint64_t tb_take_colors(tb_world *world, const uint32_t slots[2], tb_stage_kind kind, uint32_t count);

// Takes just these colours. False if one is not free, or if there are more than `count`.
bool tb_claim_colors(tb_world *world, const uint32_t slots[2], tb_stage_kind kind, uint64_t colors, uint32_t count);

void tb_return_colors(tb_world *world, const uint32_t slots[2], uint64_t colors);

// The colours for a kind of constraint are those from the first up to the next kind's first.
static inline unsigned tb_first_color(tb_stage_kind kind) {
    return (const unsigned[]){
        [TB_STAGE_JOINTS] = 0, [TB_STAGE_CONTACTS] = 12, [TB_STAGE_STATIC_CONTACTS] = 50, [TB_STAGE_KIND_COUNT] = 64}
        [kind];
}

static inline tb_stage_kind tb_contact_kind(const tb_contact *contact) {
    return contact->is_static ? TB_STAGE_STATIC_CONTACTS : TB_STAGE_CONTACTS;
}
