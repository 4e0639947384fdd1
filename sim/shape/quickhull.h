// Convex hulls of triangles, grown a point at a time (Barber, Dobkin and Huhdanpaa, "The Quickhull Algorithm", 1996).
//
// Points are snapped to a grid of 2^30 cells, on which "is this point above that triangle?" has an exact answer. So the
// surface is closed and convex after every step, whatever the input, and no tolerance is involved.
#pragma once

#include "sim/base/arena.h"
#include "sim/base/map.h"
#include "sim/shape/precise.h"

typedef struct tb_facet {
    uint32_t vertices[3];  // indices of points, counter-clockwise from outside
    uint32_t neighbors[3]; // the facet across the edge from vertices[n] to the next
    tb_precise normal;     // outward, unit
    double area;           // in cells
    uint32_t outside;      // the farthest point that waits above it, which heads a list of them; or TB_NONE
    double height;         // of that point, in cells
} tb_facet;

typedef struct tb_quickhull {
    const tb_vec3 *points;
    uint32_t point_count;
    tb_precise *cells; // the points on the grid
    double cells_per_metre;
    tb_facet *facets;
    uint32_t facet_count;
    uint32_t added, limit; // points, some of which later ones may have buried

    // Scratch for adding a point.
    uint32_t *links; // for each point: the next that waits above the same facet, or the new facet that starts at it
    uint32_t *visible;
    bool *is_visible;
    tb_facet *cone;
} tb_quickhull;

// Four points of a cloud that span it well: the ends of a long line, the farthest from that, and the farthest from the
// plane of those three.
typedef struct tb_tetrahedron {
    uint32_t corners[4];
    tb_precise axes[3]; // unit: along the line, across it, and out of the plane
    double spans[3];    // in metres along each
} tb_tetrahedron;

tb_tetrahedron tb_find_tetrahedron(const tb_vec3 *points, uint32_t count);

// Starts with a tetrahedron, to grow to at most `limit` points. `points` must outlive the hull, which lives in `arena`.
// Fails with TB_INVALID if they are flat.
bool tb_quickhull_begin(tb_quickhull *hull, const tb_vec3 *points, uint32_t count, uint32_t limit, tb_arena *arena,
                        tb_error *error);

// Adds points until none is outside or the limit is reached. It takes about n log(limit) steps.
void tb_quickhull_grow(tb_quickhull *hull);

// The same, but always adds the point that is truly farthest from the hull, which suits a low limit and few points.
// False when memory runs out.
bool tb_quickhull_grow_best(tb_quickhull *hull, tb_arena *arena);

// Adds one point, if it is outside and the limit allows.
void tb_quickhull_add(tb_quickhull *hull, uint32_t point);
