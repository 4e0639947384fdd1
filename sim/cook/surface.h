// A mesh's triangles as the cooker reads them, with a tree for finding the nearest.
#pragma once

#include "sim/cook/moments.h"
#include "sim/shape/bvh.h"

// Fill in the first four fields, and free it with tb_surface_free.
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

// Of a sheet that is `thickness` thick over every triangle, measured from `origin`.
tb_moments tb_surface_shell(const tb_surface *surface, tb_precise origin, double thickness);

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

static inline tb_aabb tb_surface_bounds(const tb_surface *surface, size_t triangle) {
    tb_aabb bounds = TB_AABB_EMPTY;
    for (int corner = 0; corner < 3; corner++) {
        bounds = tb_aabb_include(bounds, surface->vertices[surface->indices[3 * triangle + corner]]);
    }
    return bounds;
}

static inline double tb_surface_distance_squared(const tb_surface *surface, size_t triangle, tb_precise point) {
    return tb_triangle_distance_squared(point, tb_surface_corner(surface, triangle, 0),
                                        tb_surface_corner(surface, triangle, 1),
                                        tb_surface_corner(surface, triangle, 2));
}
