// Terrain as a grid of heights, whose triangles are made when they are asked for.
//
// The height in row r and column c is at x = c * cell_size, z = r * cell_size. A cell is cut along the diagonal from
// its first corner to its last. Its triangles are numbered 2 * (r * (columns - 1) + c) and one more; the first is the
// one on the side of greater z.
#pragma once

#include "sim/shape/mesh.h"

#include <stdatomic.h>

enum {
    TB_HEIGHTFIELD_MAX_HEIGHTS = 1 << 28,
    TB_HEIGHTFIELD_TILE = 16, // cells along each side of a tile
};

// A heightfield is solid from its surface to this far under its lowest point, in metres.
#define TB_HEIGHTFIELD_DEPTH 1.0f

typedef struct tb_height_range {
    float low, high;
} tb_height_range;

// Immutable, and shared by reference count between any threads.
typedef struct tb_heightfield {
    uint32_t rows, columns;
    float cell_size;
    const float *heights; // row by row
    tb_aabb bounds;       // of the surface

    uint32_t tile_columns;
    const tb_height_range *tiles;
    const uint8_t *ridges; // for each triangle: three bits for its front, then three for its back
    uint64_t hash;
    atomic_int references;
} tb_heightfield;

// Copies rows * columns heights; the result has one reference. NULL, with `error` naming the field, for fewer than two
// rows or columns, or for a size or a height that is out of range.
tb_heightfield *tb_heightfield_create(uint32_t rows, uint32_t columns, float cell_size, const float *heights,
                                      tb_error *error);

tb_heightfield *tb_heightfield_retain(tb_heightfield *field);
void tb_heightfield_release(tb_heightfield *field);

// Visits each triangle whose bounds overlap `box`, in the order of their numbers.
void tb_heightfield_visit(const tb_heightfield *field, tb_aabb box, tb_triangle_visitor *visit, void *context);

// Whether `point` is inside the solid. If it is, `cover` is the triangle straight above it.
bool tb_heightfield_buries(const tb_heightfield *field, tb_vec3 point, tb_triangle *cover);

// Half 0 or 1 of a cell.
tb_triangle tb_heightfield_triangle(const tb_heightfield *field, uint32_t row, uint32_t column, uint32_t half);
