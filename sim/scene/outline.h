// The triangles that outline a shape.
#pragma once

#include "sim/base/array.h"
#include "sim/shape/shape.h"

// Counter-clockwise from outside, in the shape's frame. It is closed if the shape is convex, and empty for a plane.
typedef struct tb_outline {
    TB_ARRAY(tb_vec3) vertices;
    TB_ARRAY(uint32_t) indices;
} tb_outline;

// A round shape gets `segments` (a multiple of 4) round its equator, with every vertex on the true surface.
// False when memory runs out.
bool tb_shape_outline(const tb_shape *shape, uint32_t segments, tb_arena *arena, tb_outline *outline);
