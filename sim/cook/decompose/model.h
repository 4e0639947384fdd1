// A mesh made fit to decompose: centred, welded, facing outwards, and sorted into the pieces that it was built from.
#pragma once

#include "sim/base/arena.h"
#include "sim/cook/surface.h"

typedef struct tb_prepared_model {
    tb_surface surface;
    tb_vec3 center; // where its origin is in the mesh's frame
    tb_aabb bounds;

    bool is_closed;

    // It has a wide opening that does not face down, as a bucket of one wall does. So nothing is inside it, whereas a
    // prop that only lacks a bottom is a solid.
    bool is_vessel;

    // Each solid that stands alone is a piece. Sheets may bound a solid only together, so they all make piece 0.
    uint32_t *pieces; // for each triangle
    uint32_t piece_count;
} tb_prepared_model;

// The model lives in `arena`, but its surface must be freed too. False when memory runs out.
bool tb_prepare_model(const tb_surface *mesh, tb_aabb bounds, tb_arena *arena, tb_prepared_model *model);

static inline tb_vec3 tb_prepared_corner(const tb_prepared_model *model, size_t triangle, int corner) {
    return model->surface.vertices[model->surface.indices[3 * triangle + corner]];
}

// Names the point of a lattice that is nearest to `steps`, which must be within a million of the origin.
static inline uint64_t tb_lattice_key(tb_vec3 steps) {
    const double middle = (1 << 20) + 0.5;
    return (uint64_t)(int32_t)(steps.x + middle) << 42 | (uint64_t)(int32_t)(steps.y + middle) << 21 |
           (uint64_t)(int32_t)(steps.z + middle);
}
