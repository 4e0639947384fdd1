// The inside of a mesh, shared by the files that build it and search it.
#pragma once

#include "sim/base/arena.h"
#include "sim/base/map.h"
#include "sim/shape/bvh.h"
#include "sim/shape/mesh.h"

#include <stdatomic.h>

typedef struct tb_mesh_triangle {
    uint32_t vertices[3];
    uint32_t wings[3]; // the far vertex of the one neighbour across each edge; TB_NONE if there are none or several
    uint32_t index;
    uint8_t front_ridges, back_ridges; // under any even scale
} tb_mesh_triangle;

struct tb_mesh {
    tb_vec3 *vertices;
    tb_mesh_triangle *triangles; // in the order of the tree's leaves
    uint32_t vertex_count, triangle_count;
    tb_bvh tree;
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
