// Measures how far generated collision is from the mesh that it stands for.
#pragma once

#include "sim/shape/bvh.h"
#include "sim/shape/level_set.h"
#include "sim/shape/polytope.h"

// A mesh to measure against. Fill in the first four fields, and free it with tb_surface_free.
typedef struct tb_surface {
    const tb_vec3 *vertices;
    size_t vertex_count;
    const uint32_t *indices;
    size_t triangle_count;

    // Built when first needed.
    tb_bvh tree;
    tb_boxed *leaves;
} tb_surface;

void tb_surface_free(tb_surface *surface);

static inline tb_precise tb_surface_corner(const tb_surface *surface, size_t triangle, int corner) {
    return tb_widen(surface->vertices[surface->indices[3 * triangle + corner]]);
}

// In metres.
typedef struct tb_gap_limits {
    double negligible; // a gap below this may be missed
    double hopeless;   // the search ends at the first gap above this
} tb_gap_limits;

// The larger of how far the mesh sticks out of a solid and how far the solid's surface strays from the mesh, in
// metres. It is a gap that exists, and is within 3% of the largest. False when memory runs out.
bool tb_measure_gap(tb_surface *surface, const tb_polytope *solid, tb_gap_limits limits, double *gap);

// The same for the level set of a mesh with triangles, as found at the mesh's vertices and at the centre of each of the
// level set's triangles.
bool tb_measure_level_set_gap(tb_surface *surface, tb_level_set *set, double *gap);
