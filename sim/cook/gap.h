// Measures how far generated collision is from the mesh that it stands for.
#pragma once

#include "sim/cook/primitive.h"
#include "sim/cook/surface.h"
#include "sim/shape/level_set.h"
#include "sim/shape/polytope.h"

// How far the farthest of some points is outside a hull.
double tb_overhang(const tb_vec3 *points, size_t count, const tb_quickhull *hull);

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
