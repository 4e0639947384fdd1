// Convex polyhedra, with the topology that contact generation needs.
#pragma once

#include "sim/base/error.h"
#include "sim/math/aabb.h"
#include "sim/math/quad.h"

#include <stdatomic.h>
#include <stddef.h>

enum {
    TB_HULL_MAX_VERTICES = 256
};

// A convex polygon. Coplanar triangles are one face.
typedef struct tb_hull_face {
    tb_vec3 normal; // outward, unit
    float offset;   // dot(normal, p) on the face
    uint16_t first_corner;
    uint16_t corner_count;
} tb_hull_face;

// Runs from vertices[0] to vertices[1] counter-clockwise round faces[0], and the other way round faces[1].
typedef struct tb_hull_edge {
    uint16_t vertices[2];
    uint16_t faces[2];
} tb_hull_edge;

// Immutable, and shared by reference count between any threads.
typedef struct tb_hull {
    int vertex_count, face_count, edge_count;
    const tb_vec3 *vertices;
    const tb_hull_face *faces;
    const tb_hull_edge *edges;
    const uint8_t *corners; // each face's vertices, counter-clockwise from outside

    // The same data four at a time. The last item is repeated to fill the last quad.
    const tb_quad3 *vertex_quads;
    const tb_quad3 *normal_quads;
    const tb_quad *offset_quads;

    tb_aabb bounds;
    tb_vec3 centroid;
    float inner_radius; // from the centroid to the nearest face
    float outer_radius; // from the centroid to the farthest vertex
    float volume;
    tb_mat3 inertia; // about the centroid, at a density of 1
    uint64_t hash;   // of the vertices
    atomic_int references;
} tb_hull;

// The hull of a point cloud, with one reference. A flat or collinear cloud is thickened into a thin solid. A hull of
// more than `max_vertices` (4 to TB_HULL_MAX_VERTICES) keeps those that matter most.
// NULL, with `error` set, if the points are not finite or are all in one place.
tb_hull *tb_hull_create(const tb_vec3 *points, size_t count, int max_vertices, tb_error *error);

tb_hull *tb_hull_retain(tb_hull *hull);
void tb_hull_release(tb_hull *hull);
