// What a character's capsule is near, at some moment of a tick.
//
// Points are measured from where its feet began the tick, so that a short move far from the origin loses nothing.
#pragma once

#include "sim/dynamics/mover.h"
#include "sim/dynamics/store.h"

enum {
    TB_MAX_SURFACES = 12
};

typedef struct tb_surroundings {
    const tb_world *world;
    const tb_mover *mover;
    tb_vec3 origin;
    float tolerance;  // gaps and overlaps below this are rounding
    float time_left;  // of the tick; bodies that can shove a character are seen where they were that long ago
    uint32_t carrier; // the slot of one more that is, however light; or TB_NONE
    float stoop;      // by how much the capsule is shortened, from the top
} tb_surroundings;

// The nearest point of one convex piece or triangle.
typedef struct tb_near_surface {
    float gap; // below 0 by the depth of an overlap
    tb_vec3 point;
    tb_vec3 normal; // towards the capsule
    uint32_t slot;
    tb_body_id body;
} tb_near_surface;

typedef struct tb_near_surfaces {
    int count;
    tb_near_surface items[TB_MAX_SURFACES];
} tb_near_surfaces;

// The surfaces within `margin`, nearest first. Those behind a nearer one's plane are left out, so seams do not show.
void tb_find_surfaces(const tb_surroundings *around, tb_vec3 feet, float margin, tb_near_surfaces *found);

// Only the hit's distance and normal are set.
bool tb_feel_along(const tb_surroundings *around, tb_ray ray, tb_ray_hit *hit);

// The speed of the fastest body that may have shoved the capsule in this tick, had it gone anywhere within `reach`.
float tb_fastest_nearby(const tb_surroundings *around, float reach);

// Other characters count as still, so that they block and never shove.
bool tb_is_moving(const tb_world *world, uint32_t slot);

// Of a point that is fixed to a body.
tb_vec3 tb_surface_velocity(const tb_surroundings *around, uint32_t slot, tb_vec3 point);

// The turn that a body makes in that time.
tb_quat tb_turn_of(const tb_world *world, uint32_t slot, float time);

// Where it was `time_left` ago.
tb_vec3 tb_center_of(const tb_surroundings *around, uint32_t slot);
