// Where bodies were in the last ticks, for queries. None of it decides a tick.
//
// A tick stands for the world as its step left it, before any change that followed.
#pragma once

#include "sim/base/arena.h"
#include "sim/dynamics/body.h"

// Forgets the past, and from the present on keeps that many ticks of it; 0, as at first, keeps nothing. Each tick costs
// 32 bytes for each body that was awake. False when memory runs out.
bool tb_world_keep_past(tb_world *world, uint32_t ticks, tb_error *error);

typedef struct tb_tick_range {
    uint64_t oldest, newest; // there is none if the first is the greater
} tb_tick_range;

// The ticks that can be recalled once that many more have been stepped, unless memory runs short by then.
tb_tick_range tb_world_past_range(const tb_world *world, uint64_t more_ticks);

// What a query needs to know of a body.
typedef struct tb_likeness {
    tb_body_id id;
    tb_body_type type;
    tb_compound *colliders, *complex;
} tb_likeness;

// The bodies that have changed since some tick, as they were then. All zeros is ready for use.
typedef struct tb_recollection {
    uint64_t tick;
    uint64_t version; // of the past that it was made from; 0 if it is yet to be made
    float share;      // of the way to the next tick

    tb_arena memory;
    struct tb_recalled_body *bodies;
    struct tb_boxes *boxes; // of each four bodies, at any share
    uint32_t count;
    uint32_t *places; // for each slot, its index in `bodies`, or TB_NONE if it has not changed
} tb_recollection;

// Recalls a tick of the range, which may have a fraction, for a tb_query_filter. That serves until the world changes.
// Asking again for the same whole tick costs nothing until then. False when memory runs out.
bool tb_world_recall(const tb_world *world, double tick, tb_recollection *recollection);
void tb_recollection_free(tb_recollection *recollection);

// Between two ticks a body moves evenly and turns the short way, but one that is put elsewhere or removed waits.
const tb_likeness *tb_recall_body(const tb_recollection *recollection, uint32_t slot, tb_transform *pose);

// An item that has this bit is the slot of a recalled body.
#define TB_RECALLED (1U << 31)

// As tb_tree_cast and tb_tree_nearest, over the recalled bodies.
void tb_recollection_cast(const tb_recollection *recollection, tb_ray ray, tb_vec3 half_extents,
                          float (*visit)(void *context, uint32_t item), void *context);
void tb_recollection_nearest(const tb_recollection *recollection, tb_aabb box, float limit,
                             float (*visit)(void *context, uint32_t item), void *context);
