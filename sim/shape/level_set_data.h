// The inside of a level set, shared by the files that build it and search it.
#pragma once

#include "sim/shape/level_set.h"
#include "sim/shape/mesh_data.h"

struct tb_level_set {
    tb_distance_grid grid;
    tb_vec3 inverse_spacing;
    tb_mesh *surface;
    uint64_t hash;
    atomic_int references;
    float values[];
};

static inline size_t tb_grid_size(const tb_distance_grid *grid) {
    return (size_t)grid->counts[0] * grid->counts[1] * grid->counts[2];
}

// From one node's value to that of the next along an axis.
static inline size_t tb_grid_stride(const tb_distance_grid *grid, int axis) {
    return (size_t)(axis > 0 ? grid->counts[0] : 1) * (axis > 1 ? grid->counts[1] : 1);
}

// Ways 0 to 2 lead up the axes, and 3 to 5 down them.
static inline size_t tb_grid_neighbor(const tb_distance_grid *grid, size_t node, int way) {
    return way < 3 ? node + tb_grid_stride(grid, way) : node - tb_grid_stride(grid, way - 3);
}

static inline uint32_t tb_grid_coordinate(const tb_distance_grid *grid, size_t node, int axis) {
    return (uint32_t)node / (uint32_t)tb_grid_stride(grid, axis) % grid->counts[axis];
}

static inline tb_vec3 tb_grid_position(const tb_distance_grid *grid, size_t node) {
    tb_vec3 steps = {(float)tb_grid_coordinate(grid, node, 0), (float)tb_grid_coordinate(grid, node, 1),
                     (float)tb_grid_coordinate(grid, node, 2)};
    return tb_add(grid->origin, tb_mul(steps, grid->spacing));
}

// The trilinear value and gradient at an unscaled point, which must be within the grid.
float tb_level_set_sample(const tb_level_set *set, tb_vec3 point, tb_vec3 *gradient);

// Sets `surface` from the grid.
bool tb_level_set_extract_surface(tb_level_set *set, tb_error *error);

// Sets `is_inside` for each node. `distances` are unsigned, and 0 on the surface. False when memory runs out.
bool tb_grid_find_inside(const tb_distance_grid *grid, const tb_mesh *mesh, const float *distances, bool *is_inside,
                         tb_arena *scratch);
