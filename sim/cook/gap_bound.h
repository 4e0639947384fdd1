// Bounds the gap between a mesh and a primitive in one pass, which spares a search when the mesh is nearly that
// primitive. For gap.c alone.
#pragma once

#include "sim/cook/gap.h"

// In metres, on how far the primitive's surface strays from the mesh.
typedef struct tb_gap_bounds {
    double least, most; // `most` is infinite if nothing is known
} tb_gap_bounds;

// The mesh must have a triangle.
tb_gap_bounds tb_bound_gap(const tb_surface *surface, const tb_primitive *primitive);
