// Solids of any form, as grids of signed distances.
#pragma once

#include "sim/shape/mesh.h"

enum {
    TB_LEVEL_SET_MIN_RESOLUTION = 4,
    TB_LEVEL_SET_DEFAULT_RESOLUTION = 32,
    TB_LEVEL_SET_MAX_RESOLUTION = 256,
    TB_LEVEL_SET_PADDING = 2, // cells of empty space on every side of a mesh
};

// Immutable, and shared by reference count between any threads.
typedef struct tb_level_set tb_level_set;

// One use of a level set. The scale may be uneven or negative, but not 0.
typedef struct tb_scaled_level_set {
    tb_level_set *set;
    tb_vec3 scale;
} tb_scaled_level_set;

// Node (x, y, z) is at origin + (x, y, z) * spacing. Its value is at x + counts[0] * (y + counts[1] * z).
typedef struct tb_distance_grid {
    uint32_t counts[3];
    tb_vec3 origin, spacing;
    const float *values; // in metres; negative inside, which the outermost nodes never are
} tb_distance_grid;

// The solid that some triangles enclose, however they are wound, with one reference. `resolution` is the number of
// cells along their longest side. Sheets and walls thinner than a cell are thickened. NULL, with `error` set, for a
// resolution out of range or what tb_mesh_create refuses.
tb_level_set *tb_level_set_create(const tb_vec3 *vertices, size_t vertex_count, const uint32_t *indices,
                                  size_t triangle_count, uint32_t resolution, tb_error *error);

// Checks and copies a stored grid, which has `value_count` values. The result behaves exactly as the one it came from.
tb_level_set *tb_level_set_from_grid(const tb_distance_grid *grid, size_t value_count, tb_error *error);

tb_level_set *tb_level_set_retain(tb_level_set *set);
void tb_level_set_release(tb_level_set *set);

// Unscaled, and owned by the level set.
const tb_distance_grid *tb_level_set_grid(const tb_level_set *set);

// The closed surface where the distance is zero, owned by the level set. Its vertices are the sample points, one in
// each cell that it passes through, and its tree is their hierarchy.
tb_scaled_mesh tb_level_set_surface(const tb_scaled_level_set *shape);

// The signed distance from any point in the shape's frame, and the unit direction in which it grows. It is good to a
// fraction of a cell. Under an uneven scale, that holds only near the surface.
float tb_level_set_distance(const tb_scaled_level_set *shape, tb_vec3 point, tb_vec3 *normal);

// A distance that the point is at least outside of the solid, under any scale. It is negative if it may be inside.
float tb_level_set_clearance(const tb_scaled_level_set *shape, tb_vec3 point);
