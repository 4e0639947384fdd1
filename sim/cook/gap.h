// Measures how far generated collision is from the mesh that it stands for.
#pragma once

#include "sim/cook/primitive.h"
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

// The bounds of each triangle, for the caller to free; NULL when memory runs out.
tb_boxed *tb_surface_boxes(const tb_surface *surface);

// Builds the tree of a surface with triangles, if it has none yet. False when memory runs out.
bool tb_surface_index(tb_surface *surface);

typedef struct tb_nearest_triangle {
    uint32_t triangle;
    uint32_t tries; // how many triangles were measured
    double squared; // distance
} tb_nearest_triangle;

// The surface must have its tree.
tb_nearest_triangle tb_surface_nearest(const tb_surface *surface, tb_precise point);

// How far the farthest of some points is outside a hull.
double tb_overhang(const tb_vec3 *points, size_t count, const tb_quickhull *hull);

static inline tb_precise tb_surface_corner(const tb_surface *surface, size_t triangle, int corner) {
    return tb_widen(surface->vertices[surface->indices[3 * triangle + corner]]);
}

// Along its normal, and twice as long as its area.
static inline tb_precise tb_surface_area(const tb_surface *surface, size_t triangle) {
    return tb_precise_area(tb_surface_corner(surface, triangle, 0), tb_surface_corner(surface, triangle, 1),
                           tb_surface_corner(surface, triangle, 2));
}

static inline tb_precise tb_surface_center(const tb_surface *surface, size_t triangle) {
    tb_precise sum = tb_precise_add(tb_surface_corner(surface, triangle, 0), tb_surface_corner(surface, triangle, 1));
    return tb_precise_scale(tb_precise_add(sum, tb_surface_corner(surface, triangle, 2)), 1.0 / 3);
}

// In metres.
typedef struct tb_gap_limits {
    double negligible; // a gap below this may be missed
    double hopeless;   // the search ends at the first gap above this
} tb_gap_limits;

// The larger of how far the mesh sticks out of a solid and how far the solid's surface strays from the mesh, in
// metres. It is a gap that exists, and is within 3% of the largest. False when memory runs out.
bool tb_measure_gap(tb_surface *surface, const tb_polytope *solid, tb_gap_limits limits, double *gap);

// The same for a primitive. A round one's surface is searched as triangles within 0.5% of its radius.
bool tb_measure_primitive_gap(tb_surface *surface, const tb_primitive *primitive, tb_gap_limits limits, double *gap);

// How far each of two meshes with triangles strays from the other, as found at their vertices and triangles' centres.
bool tb_measure_mesh_gap(tb_surface *a, tb_surface *b, double *gap);

// The same for the level set of a mesh with triangles, as found at the mesh's vertices and at the centre of each of the
// level set's triangles.
bool tb_measure_level_set_gap(tb_surface *surface, tb_level_set *set, double *gap);
