// Casts, overlaps and nearest points of a convex shape against one collider of any kind.
//
// Triangles count from either side. Every function is pure, allocates nothing, and gives the same bits on every
// machine.
#pragma once

#include "sim/collide/gap.h"

// A convex shape or a point, as seen from some frame.
typedef struct tb_probe {
    const tb_shape *shape; // NULL for a point
    tb_precise position;
    tb_quat rotation;
    tb_precise direction; // of a cast; unit
} tb_probe;

typedef struct tb_probe_hit {
    tb_gap gap;        // from the collider to the probe; for a cast, as tb_close_gap gives it
    uint32_t triangle; // TB_NONE if the collider has none
} tb_probe_hit;

// Whether a probe may have this shape.
bool tb_can_probe_with(const tb_shape *shape);

// The probe as seen from a frame that has this pose in its present one.
tb_probe tb_probe_seen_from(const tb_probe *probe, tb_transform pose);

// Takes a hit back out of that frame.
void tb_place_probe_hit(tb_probe_hit *hit, tb_transform pose);

// Never too small, whatever the rounding.
tb_aabb tb_probe_bounds(const tb_probe *probe);

// Each takes the probe in the shape's frame, and is false if it finds nothing. `limit` only spares work: a hit beyond
// it may be given or not. Of triangles at the same distance the first in the source wins, and of those that a probe
// starts in, the deepest.
typedef bool tb_probe_test(const tb_probe *probe, const tb_shape *shape, float limit, tb_probe_hit *hit);

tb_probe_test tb_probe_cast;
tb_probe_test tb_probe_nearest; // for a point
tb_probe_test tb_probe_overlap; // gives only the triangle, and a distance of 0 or less
