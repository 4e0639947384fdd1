// The narrow phase: where two bodies touch, or soon will.
//
// Every function here is pure, allocates nothing, and gives the same bits on every machine.
#pragma once

#include "sim/shape/compound.h"

enum {
    TB_MAX_POINTS = 4,     // in a manifold
    TB_MAX_MANIFOLDS = 16, // between two bodies; of those that are alike, the deepest is kept
};

// Overlap that is too small to matter, in metres.
#define TB_SLOP 0.005f

// A patch of contact with one normal and one pair of materials. All of it is in A's frame.
typedef struct tb_manifold {
    tb_vec3 normal; // unit, from A to B
    int point_count;
    struct {
        tb_vec3 on_b;     // on B's surface; the point on A's is on_b - separation * normal
        float separation; // negative where they overlap
    } points[TB_MAX_POINTS];
    uint32_t collider_a, collider_b; // of the deepest point
} tb_manifold;

// What one tick's search leaves for the next, such as a separating axis. It starts as zeros. It may sway the result,
// so it is saved with the world, and so any bits at all must be safe in it.
typedef struct tb_pair_hint {
    uint32_t words[4];
} tb_pair_hint;

typedef struct tb_pair {
    const tb_compound *a, *b;
    tb_transform b_in_a; // B's pivot as seen from A's
    tb_vec3 travel;      // how far B is about to move relative to A, in A's frame
    float margin;        // points this far apart count as contacts even without travel
} tb_pair;

typedef struct tb_pair_contacts {
    int count;
    tb_manifold manifolds[TB_MAX_MANIFOLDS];
    float gap; // when there is no manifold: the bodies are at least this far apart
} tb_pair_contacts;

// Finds the points within the margin, and those that `travel` brings into contact however far apart they are now.
// A body that only passes another by, or slides over a seam, gets no contact that would stand in its way.
// Separations are always those of the present pose.
void tb_collide(const tb_pair *pair, tb_pair_hint *hint, tb_pair_contacts *contacts);

// Whether a sensor of A overlaps a solid collider of B, now or during the travel. Filters apply, as they do to
// tb_collide and tb_time_of_impact, which ignore sensors.
bool tb_sense(const tb_pair *pair);

// The share of `travel`, from 0 to 1, that B can cover before it is `pair->margin` deep in A; 1 if it never is.
// Colliders or triangles that are that deep already count only if B's collider would pass its own centre through them.
float tb_time_of_impact(const tb_pair *pair);
