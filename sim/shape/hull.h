// Convex polyhedra, with the topology that contact generation needs.
#pragma once

#include "sim/base/error.h"
#include "sim/math/aabb.h"
#include "sim/math/quad.h"

#include <stdatomic.h>
#include <stddef.h>

enum {
    TB_HULL_MAX_VERTICES = 256,
    TB_HULL_SEARCH_BYTES = 1024, // of a hull of 16 vertices, as far as a ray or a search for its nearest features reads
};

// A convex polygon. Coplanar triangles are one face.
typedef struct tb_hull_face {
    tb_vec3 normal;         // outward, unit
    float offset;           // dot(normal, p) on the face
    const uint8_t *corners; // its vertices, counter-clockwise from outside
    int corner_count;
} tb_hull_face;

// Immutable, and shared by reference count between any threads.
typedef struct tb_hull {
    int vertex_count, face_count, edge_count;
    const tb_vec3 *vertices;
    const uint8_t *corners;      // those of each face in turn
    const uint16_t *face_starts; // in `corners`, and then its end

    // Four at a time. The last item is repeated to fill the last quad.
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

static inline tb_hull_face tb_hull_face_at(const tb_hull *hull, int index) {
    const uint16_t *start = &hull->face_starts[index];
    return (tb_hull_face){tb_quad3_get(&hull->normal_quads[index / 4], index % 4),
                          hull->offset_quads[index / 4][index % 4], hull->corners + start[0], start[1] - start[0]};
}

// The hull of a point cloud, with one reference. A flat or collinear cloud is thickened into a thin solid. A hull of
// more than `max_vertices` (4 to TB_HULL_MAX_VERTICES) keeps those that matter most.
// NULL, with `error` set, if the points are not finite or are all in one place.
tb_hull *tb_hull_create(const tb_vec3 *points, size_t count, int max_vertices, tb_error *error);

tb_hull *tb_hull_retain(tb_hull *hull);
void tb_hull_release(tb_hull *hull);
