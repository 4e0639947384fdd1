// The pieces that the narrow phase works on: a convex core, grown by a radius, in its own frame.
//
// A new kind needs a support point and a supporting face; every pair then has the general search and clipping.
#pragma once

#include "sim/shape/taper.h"

enum {
    TB_MAX_CORNERS = 32 // a face with more is thinned out
};

// Of two pieces, the later kind lends its frame to the pair; of a box and a hull, either may.
typedef enum tb_core {
    TB_CORE_POINT,
    TB_CORE_SEGMENT,
    TB_CORE_TAPER, // this and the next are curved: they have no vertices
    TB_CORE_CYLINDER,
    TB_CORE_BOX,
    TB_CORE_HULL,
    TB_CORE_TRIANGLE,
    TB_CORE_PLANE, // unbounded: it has no support point, and is never the second of a pair
    TB_CORE_COUNT,
} tb_core;

typedef struct tb_convex {
    tb_core core;
    int vertex_count;
    float radius;
    float inner_radius; // of a ball round `center` that fits inside; 0 for a triangle or a plane
    tb_vec3 center;
    union {
        tb_vec3 half_extents; // of a box or a cylinder; a segment and a point have none along some axes
        tb_taper taper;       // with `radius` taken off its own
        const tb_hull *hull;
        const tb_triangle *triangle;
    };
    tb_plane plane; // of a plane or a triangle
} tb_convex;

// A face, an edge or a vertex of a core. Only a face has a normal, and it runs counter-clockwise round it.
typedef struct tb_feature {
    tb_vec3 normal;
    int count;
    tb_quad corners[2 * TB_MAX_CORNERS]; // with room for clipping
} tb_feature;

// A triangle's edges, each from its vertex to the next. The last lane repeats the first.
typedef struct tb_edges {
    tb_quad3 starts, spans;
} tb_edges;

static inline tb_edges tb_edges_of(const tb_triangle *triangle) {
    tb_quad a = tb_triangle_corner(triangle, 0);
    tb_quad3 starts = tb_quad3_of(a, tb_triangle_corner(triangle, 1), tb_triangle_corner(triangle, 2), a);
    tb_quad3 ends = {__builtin_shufflevector(starts.x, starts.x, 1, 2, 0, 1),
                     __builtin_shufflevector(starts.y, starts.y, 1, 2, 0, 1),
                     __builtin_shufflevector(starts.z, starts.z, 1, 2, 0, 1)};
    return (tb_edges){starts, tb_quad3_sub(ends, starts)};
}

// Of a plane or a convex shape.
void tb_convex_from_shape(const tb_shape *shape, tb_convex *convex);

// Borrows the triangle. False if it is too thin to have a normal.
static inline bool tb_convex_from_triangle(const tb_triangle *triangle, tb_convex *convex) {
    tb_quad a = tb_quad_of(triangle->vertices[0]);
    tb_quad first = tb_quad_of(triangle->vertices[1]) - a;
    tb_quad second = tb_quad_of(triangle->vertices[2]) - a;
    tb_vec3 area = tb_cross(tb_quad_point(first), tb_quad_point(second));
    float squared = tb_length_squared(area);
    tb_vec3 normal = tb_scale(area, 1 / sqrtf(tb_maxf(squared, 1e-30f)));
    convex->core = TB_CORE_TRIANGLE;
    convex->vertex_count = 3;
    convex->radius = convex->inner_radius = 0;
    convex->center = tb_quad_point(a + (first + second) * (1.0f / 3));
    convex->triangle = triangle;
    convex->plane = (tb_plane){normal, tb_dot(normal, triangle->vertices[0])};
    return squared > 1e-30f;
}

// The part of the core that would rest on a plane pressed against it from `direction`, a unit vector.
void tb_convex_face(const tb_convex *convex, tb_vec3 direction, tb_feature *face);

// Starts loading what tb_convex_face will read. In a pile of unlike hulls, it is seldom still in the cache.
void tb_convex_prefetch_faces(const tb_convex *convex);

int tb_hull_support(const tb_hull *hull, tb_vec3 direction);

// The face whose plane the point is highest over, and how high.
int tb_hull_highest_face(const tb_hull *hull, tb_vec3 point, float *height);

// The same for a box. False if the point is not straight over that face.
static inline bool tb_box_face_under(tb_vec3 half, tb_vec3 point, tb_vec3 *normal, float *height) {
    static const tb_vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    tb_quad outside = tb_quad_abs(tb_quad_of(point)) - (tb_quad){half.x, half.y, half.z, FLT_MAX};
    tb_quad highest = tb_quad_largest(outside);
    int axis = __builtin_ctz(tb_quad_bits(outside == highest) | 4U);
    unsigned passed = tb_quad_bits(outside > 0);
    *normal = tb_scale(axes[axis], tb_component(point, axis) < 0 ? -1 : 1);
    *height = highest[0];
    return (passed & (passed - 1)) == 0;
}

// From the quads, which the search for a support point has already brought into the cache.
static inline tb_vec3 tb_hull_vertex(const tb_hull *hull, unsigned index) {
    return tb_quad3_get(&hull->vertex_quads[index / 4], (int)(index % 4));
}

// The index of the farthest vertex along `direction` of a core that has vertices.
static inline int tb_convex_support(const tb_convex *convex, tb_vec3 direction) {
    switch (convex->core) {
    case TB_CORE_HULL:
        return tb_hull_support(convex->hull, direction);
    case TB_CORE_TRIANGLE: {
        const tb_vec3 *vertices = convex->triangle->vertices;
        float second = tb_dot(tb_sub(vertices[1], vertices[0]), direction);
        float third = tb_dot(tb_sub(vertices[2], vertices[0]), direction);
        return third > tb_maxf(second, 0) ? 2 : second > 0;
    }
    default:
        return ((direction.y < 0) | (direction.x < 0) << 1 | (direction.z < 0) << 2) & (convex->vertex_count - 1);
    }
}

static inline tb_vec3 tb_convex_vertex(const tb_convex *convex, int index) {
    static const tb_vec3 signs[8] = {{1, 1, 1},  {1, -1, 1},  {-1, 1, 1},  {-1, -1, 1},
                                     {1, 1, -1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, -1}};
    switch (convex->core) {
    case TB_CORE_HULL:
        return tb_hull_vertex(convex->hull, index);
    case TB_CORE_TRIANGLE:
        return convex->triangle->vertices[index];
    default:
        return tb_mul(convex->half_extents, signs[index]);
    }
}

static inline bool tb_convex_is_curved(const tb_convex *convex) {
    return convex->core == TB_CORE_TAPER || convex->core == TB_CORE_CYLINDER;
}

tb_vec3 tb_curved_farthest(const tb_convex *convex, tb_vec3 direction);

// The farthest point of any bounded core along `direction`, which need not be unit.
static inline tb_vec3 tb_convex_farthest(const tb_convex *convex, tb_vec3 direction) {
    return tb_convex_is_curved(convex) ? tb_curved_farthest(convex, direction)
                                       : tb_convex_vertex(convex, tb_convex_support(convex, direction));
}

// The largest radius that the piece can roll on.
static inline float tb_convex_roundness(const tb_convex *convex) {
    return convex->core == TB_CORE_CYLINDER ? convex->half_extents.x
           : convex->core == TB_CORE_TAPER  ? convex->radius + tb_maxf(convex->taper.radii[0], convex->taper.radii[1])
                                            : convex->radius;
}
