// One body of a scenery, and what the scenery's sources share. For those alone.
#pragma once

#include "clients/c/predict/drift.h"
#include "clients/c/predict/scenery.h"
#include "clients/c/predict/ties.h"
#include "sim/base/keyed.h"
#include "sim/scene/geometry.h"

typedef struct tb_neighbour {
    tb_body_id id;
    tb_drift drift;
    tb_vec3 placed_at;   // its pivot in the world
    uint64_t placed_for; // a tick
    tb_vec3 detour;      // from its drift
    float reach;         // of its colliders, from the pivot
    bool is_static;
    bool is_exact;    // its pose is that of its description, which no grid has rounded
    bool is_moving;   // the world may have it anywhere along its way
    tb_walker walker; // all zeros unless it is a character
    TB_ARRAY(tb_shared_shape *) shapes;
} tb_neighbour;

struct tb_scenery {
    tb_world *world;
    tb_geometry geometry;
    tb_arena scratch;
    float tick_hz;
    tb_blur blur;
    uint64_t newest, earlier; // the ticks of the last two frames

    TB_KEYED(tb_neighbour) bodies;
    TB_KEYED(tb_body_id) moving;
    TB_ARRAY(tb_neighbour *) near; // it has room for all of those
    struct {
        tb_body_id own; // 0 if `near` is out of date
        tb_aabb region;
        uint64_t tick;
    } surveyed;
    tb_aabb disturbance;
    size_t walker_count;
    tb_ties ties;
};

// Gives the scenery's world a body for it, at its drift's pose. Release it whatever the result.
bool tb_neighbour_build(tb_scenery *self, tb_neighbour *body, const tb_msg_Body *description, tb_error *error);
void tb_neighbour_release(tb_scenery *self, tb_neighbour *body);

// Puts it where it should be at that tick.
void tb_neighbour_place(tb_scenery *self, tb_neighbour *body, uint64_t tick);

// Adds the place where it is to the scenery's disturbance.
void tb_neighbour_disturb(tb_scenery *self, const tb_neighbour *body);

// For whichever body the pose names. False when memory runs out.
bool tb_neighbour_take_pose(tb_scenery *self, const tb_msg_BodyPose *given, uint64_t tick);
