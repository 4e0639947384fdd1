// The bodies of a stream, as a world to collide with. It is never stepped.
//
// A body that moves is carried on at its last velocity, and is put in its place only when the character is near it.
#pragma once

#include "proto/codec.h"
#include "sim/dynamics/mover.h"

typedef struct tb_scenery tb_scenery;

typedef struct tb_walker {
    tb_mover mover;
    tb_msg_Character limits;
} tb_walker;

// NULL, with `error` set, on failure.
tb_scenery *tb_scenery_create(const tb_msg_StreamStart *start, tb_error *error);

// NULL is allowed.
void tb_scenery_destroy(tb_scenery *scenery);

// After a failure it can only be destroyed.
bool tb_scenery_apply(tb_scenery *scenery, const tb_msg_Snapshot *snapshot, tb_error *error);

// A change disturbs everything.
bool tb_scenery_set_gravity(tb_scenery *scenery, tb_vec3 gravity, tb_error *error);

// Finds the moving bodies, other than `own`, that may enter the region by that tick.
void tb_scenery_survey(tb_scenery *scenery, tb_body_id own, tb_aabb region, uint64_t tick);

// Makes the world, within a box in the surveyed region, as it should be at that tick. True if anything moves there.
// Other characters step round the one that is there, with its feet at `feet`.
bool tb_scenery_arrange(tb_scenery *scenery, tb_aabb box, uint64_t tick, const tb_mover *own, tb_vec3 feet);

// Bounds the bodies that have come, gone, changed or come to rest since the last call.
tb_aabb tb_scenery_take_disturbance(tb_scenery *scenery);

const tb_world *tb_scenery_world(const tb_scenery *scenery);

// NULL unless it has that body, and that is a character. It lasts until the next snapshot.
const tb_walker *tb_scenery_walker(const tb_scenery *scenery, tb_body_id id);

// Of the body's point that is at `point` at that tick. Zero if there is no such body.
tb_vec3 tb_scenery_velocity(const tb_scenery *scenery, tb_body_id id, tb_vec3 point, uint64_t tick);
