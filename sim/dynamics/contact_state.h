// Where bodies touch, and how hard they push each other.
#pragma once

#include "sim/dynamics/world.h"

// One patch of contact. A sleeping one keeps the forces that it fell asleep with.
typedef struct tb_contact_state {
    tb_body_id body_a, body_b; // A has the lower id
    uint32_t patch;            // tells apart those of one pair, in this tick
    tb_vec3 point;             // the centre of pressure
    tb_vec3 normal;            // from A to B
    float normal_force;        // the mean over the last tick
    tb_vec3 friction;          // on B, at the end of the last tick
} tb_contact_state;

// Calls `visit` for each patch that touches, in no fixed order. It may read the world but not change it.
void tb_world_visit_contacts(const tb_world *world, void (*visit)(void *context, const tb_contact_state *contact),
                             void *context);

// One of the points of a patch.
typedef struct tb_touch_point {
    tb_body_id body_a, body_b;
    tb_vec3 point, normal;
    float impulse;    // its share of the patch's, over the last tick
    float separation; // negative where they overlap
} tb_touch_point;

// Fills `points` with the first `capacity` by pair of ids, of one body or for 0 of all, and gives their number in
// `count`. False when memory runs out.
bool tb_world_list_touch_points(const tb_world *world, tb_body_id body, tb_touch_point *points, size_t capacity,
                                size_t *count);
