// Triangle meshes with a bounding volume hierarchy.
#pragma once

#include "sim/base/error.h"
#include "sim/math/aabb.h"
#include "sim/math/quad.h"

#include <stddef.h>
#include <stdint.h>

// In square metres. A float cannot square anything smaller, so such a triangle has no normal.
#define TB_LEAST_TRIANGLE_AREA 1e-15

// Immutable, and shared by reference count between any threads.
typedef struct tb_mesh tb_mesh;

// One use of a mesh. The scale may be uneven or negative, but not 0.
typedef struct tb_scaled_mesh {
    tb_mesh *mesh;
    tb_vec3 scale;
} tb_scaled_mesh;

// A triangle in the shape's frame, scaled, and counter-clockwise even under a mirroring scale.
typedef struct tb_triangle {
    tb_vec3 vertices[3];
    uint32_t index; // its place among the triangles that the mesh was made from

    // Bit n is for the edge from vertex n to the next. It is set if the edge is open, or is a ridge as seen from that
    // side. Any other edge is a seam in a flat or hollow surface, and nothing may catch on it.
    uint8_t front_ridges;
    uint8_t back_ridges;
} tb_triangle;

// Returns false to end the search.
typedef bool tb_triangle_visitor(void *context, const tb_triangle *triangle);

enum {
    TB_MAX_TRIANGLE_BATCH = 64
};

// The same, for at least one at a time.
typedef bool tb_triangles_visitor(void *context, const tb_triangle *triangles, int count);

// Its last lane is not a number to compute with.
static inline tb_quad tb_triangle_corner(const tb_triangle *triangle, int corner) {
    return tb_quad_load((const char *)triangle + (size_t)corner * sizeof(tb_vec3));
}

// Three indices a triangle; the result has one reference. Vertices in the same place count as one, and triangles of no
// area are left out. NULL, with `error` set, for a vertex that is not finite, an index out of range, or no triangle.
tb_mesh *tb_mesh_create(const tb_vec3 *vertices, size_t vertex_count, const uint32_t *indices, size_t triangle_count,
                        tb_error *error);

tb_mesh *tb_mesh_retain(tb_mesh *mesh);
void tb_mesh_release(tb_mesh *mesh);

// How many triangles it kept.
uint32_t tb_mesh_triangle_count(const tb_mesh *mesh);

// Visits each triangle whose bounds overlap `box`, in an order that depends on the mesh alone.
void tb_mesh_visit(const tb_scaled_mesh *shape, tb_aabb box, tb_triangle_visitor *visit, void *context);
void tb_mesh_visit_batches(const tb_scaled_mesh *shape, tb_aabb box, tb_triangles_visitor *visit, void *context);
