// The volume, centre and inertia of a solid, summed from pieces.
#pragma once

#include "sim/shape/precise.h"
#include "sim/shape/shape.h"

// Integrals over the solid. All zeros is empty. They are most precise with the origin near the solid.
typedef struct tb_moments {
    double volume;
    tb_precise first;    // of x, y and z
    tb_precise squares;  // of xx, yy and zz
    tb_precise products; // of yz, zx and xy
} tb_moments;

// Adds a volume that is all at one point.
void tb_moments_add_point(tb_moments *sum, tb_precise point, double volume);

// Adds a sheet over a triangle, whose `thickness` counts only towards its volume.
void tb_moments_add_triangle(tb_moments *sum, const tb_precise corners[3], double thickness);

// Adds `weight` times the tetrahedron from the origin to a triangle, which counts negative if it faces the origin.
void tb_moments_add_cone(tb_moments *sum, tb_precise a, tb_precise b, tb_precise c, double weight);

// The mean of (p - centre)(p - centre)^T over the solid, which must have a volume.
tb_mat3 tb_moments_spread(const tb_moments *sum);
