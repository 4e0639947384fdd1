// What all of a world's editions need to know about its bodies, worked out once for each frame and only on demand.
//
// Editions of one precision read the same places on the grid, so all of their subscribers hold the same numbers.
#pragma once

#include "proto/compact/grid.h"
#include "server/stream/terms.h"
#include "sim/base/keyed.h"

typedef struct tb_sighting {
    tb_body_id id;
    uint32_t layers;
    tb_aabb bounds; // see tb_census_bounds
    bool has_bounds;
    uint8_t teleports; // how many there have been, in a cycle
    const tb_compound *colliders;
} tb_sighting;

typedef struct tb_placed {
    tb_grid_pose pose;
    uint64_t frame;
} tb_placed;

typedef struct tb_placing {
    tb_precision precision;
    tb_msg_Grid grid;
    size_t users;
    TB_KEYED(tb_placed) bodies;
} tb_placing;

// All zeros is one that has seen no frame.
typedef struct tb_census {
    const tb_simulation *simulation;
    uint64_t frame;
    TB_KEYED(tb_sighting) bodies;
    TB_ARRAY(tb_sighting *) moved; // those with a pose in the frame's changes
    TB_ARRAY(tb_placing *) placings;
} tb_census;

// Takes in a settled frame, with its changes or NULL. It must see every one that has any. False when memory runs out.
bool tb_census_update(tb_census *census, const tb_simulation *simulation, const tb_msg_Snapshot *changes,
                      tb_arena *scratch);

// Of its colliders, or else of its pivot.
tb_aabb tb_census_bounds(const tb_census *census, tb_sighting *body);

// The body must exist. `teleported` is left false.
tb_msg_BodyPose tb_census_pose(const tb_census *census, tb_body_id id, bool with_velocities);

// NULL when memory runs out.
tb_placing *tb_census_borrow_placing(tb_census *census, tb_precision precision);
void tb_census_return_placing(tb_census *census, tb_placing *placing);

// The body must exist. The result lasts until the next call, and is NULL when memory runs out.
const tb_grid_pose *tb_census_place(const tb_census *census, tb_placing *placing, tb_body_id id);

// Works out all that could be asked for in this frame, so that many threads may then ask. False when memory runs out.
bool tb_census_complete(tb_census *census);

// Once every placing has been returned. It can then start again.
void tb_census_free(tb_census *census);
