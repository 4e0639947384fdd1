// The inside of a mesh, shared by the files that build it and search it.
#pragma once

#include "sim/base/arena.h"
#include "sim/base/map.h"
#include "sim/shape/bvh.h"
#include "sim/shape/mesh.h"
#include "sim/shape/precise.h"

#include <stdatomic.h>

typedef struct tb_mesh_triangle {
    uint32_t vertices[3];
    uint32_t wings[3]; // the far vertex of the one neighbour across each edge; TB_NONE if there are none or several
    uint32_t index;
    uint8_t front_ridges, back_ridges; // under any even scale

    // Each edge that is open or bent, and each vertex on one, belongs to one of its triangles.
    uint8_t own_corners, own_edges;
} tb_mesh_triangle;

// What a mesh encloses, unscaled. One that encloses nothing is a shell, and its moments are those of its area.
typedef struct tb_mesh_solid {
    int outward; // 1 if the fronts face out, -1 if the backs do, and 0 for a shell
    float volume, area;
    tb_vec3 facing; // the mean square of each component of the normal
    tb_vec3 center;
    tb_mat3 spread; // the covariance of the mass
} tb_mesh_solid;

struct tb_mesh {
    tb_vec3 *vertices;           // and one of zeros, so that any can be loaded as a quad
    tb_mesh_triangle *triangles; // in the order of the tree's leaves
    uint32_t vertex_count, triangle_count;
    uint32_t *fans, *fan_starts; // the triangles round vertex n are from fans[fan_starts[n]] to the next start
    tb_bvh tree;
    tb_mesh_solid solid;
    uint64_t hash;
    atomic_int references;
};

enum {
    TB_FRONT = 1,
    TB_BACK = 2,
    TB_BOTH_SIDES = TB_FRONT | TB_BACK,
};

// The sides from which the edge from `a` to `b` of triangle abc is a ridge, given the far vertex of one neighbour.
unsigned tb_ridge_sides(tb_vec3 a, tb_vec3 b, tb_vec3 c, tb_vec3 wing);

// Fills in the wings and ridges of every triangle. False when memory runs out.
bool tb_mesh_find_ridges(tb_mesh *mesh, tb_arena *scratch);

// Sets the ridges of a triangle as they are under an uneven scale, which changes angles.
void tb_mesh_rescale_ridges(const tb_scaled_mesh *shape, tb_mesh_triangle *triangle);

// Fills in the fans, and what each triangle owns, from the wings. False when memory runs out.
bool tb_mesh_find_features(tb_mesh *mesh);

void tb_mesh_find_solid(tb_mesh *mesh);
float tb_mesh_area(const tb_scaled_mesh *shape);

// What an unscaled ray meets first: 1 for a front, -1 for a back, or 0, at a distance of FLT_MAX, for nothing.
int tb_mesh_side_seen(const tb_mesh *mesh, tb_vec3 origin, tb_vec3 direction, float *distance);

// Unscaled. False if there is none within `limit`.
bool tb_mesh_nearest_point(const tb_mesh *mesh, tb_vec3 point, float limit, tb_vec3 *nearest);

static inline tb_vec3 tb_mesh_half_extents(const tb_scaled_mesh *shape) {
    return tb_mul(tb_aabb_half_extents(shape->mesh->tree.bounds), tb_abs(shape->scale));
}

static inline tb_vec3 tb_unscale(tb_vec3 v, tb_vec3 scale) {
    return (tb_vec3){v.x / scale.x, v.y / scale.y, v.z / scale.z};
}
