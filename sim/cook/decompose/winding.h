// How many times a mesh wraps round a point: 1 inside, 0 outside, and in between near a hole in it.
//
// Barill, Dickson, Schmidt, Levin and Jacobson, "Fast Winding Numbers for Soups and Clouds", 2018.
#pragma once

#include "sim/base/array.h"
#include "sim/cook/surface.h"

typedef struct tb_winding {
    const tb_surface *surface;
    TB_ARRAY(struct tb_winding_node) nodes;
    uint32_t *triangles; // in the order of the leaves
} tb_winding;

// `surface` must have a triangle, and outlive the result. Free that even after a failure, which is for memory.
bool tb_winding_build(tb_winding *winding, const tb_surface *surface);
void tb_winding_free(tb_winding *winding);

// Good to a few hundredths. Adds the number of nodes and triangles that it looked at to `steps`.
float tb_winding_at(const tb_winding *winding, tb_vec3 point, uint64_t *steps);
