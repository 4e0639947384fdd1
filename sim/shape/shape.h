// The kinds of geometry, and what can be asked of any of them.
#pragma once

#include "sim/base/map.h"
#include "sim/shape/heightfield.h"
#include "sim/shape/hull.h"
#include "sim/shape/level_set.h"
#include "sim/shape/mesh.h"

// No coordinate or size may pass this, in metres. It keeps squares and inertias well inside a float's range.
#define TB_MAX_DISTANCE 1e7f

// The smallest radius or half extent, in metres.
#define TB_MIN_SIZE 1e-5f

// Whether a point is finite and within TB_MAX_DISTANCE on every axis.
static inline bool tb_is_in_range(tb_vec3 point) {
    return fabsf(point.x) <= TB_MAX_DISTANCE && fabsf(point.y) <= TB_MAX_DISTANCE && fabsf(point.z) <= TB_MAX_DISTANCE;
}

typedef enum tb_shape_kind {
    TB_SPHERE,
    TB_CAPSULE,
    TB_TAPERED_CAPSULE,
    TB_CYLINDER,
    TB_BOX,
    TB_HULL,
    TB_PLANE,
    TB_MESH,
    TB_HEIGHTFIELD,
    TB_LEVEL_SET,
    TB_SHAPE_KIND_COUNT,
} tb_shape_kind;

typedef struct tb_sphere {
    float radius;
} tb_sphere;

// Along Y; `half_height` is half the distance between the two centres.
typedef struct tb_capsule {
    float radius, half_height;
} tb_capsule;

// The hull of two balls on the Y axis, `half_height` above and below the origin. Either may swallow the other, and one
// may have no radius.
typedef struct tb_tapered_capsule {
    float radius_top, radius_bottom, half_height;
} tb_tapered_capsule;

// Along Y.
typedef struct tb_cylinder {
    float radius, half_height;
} tb_cylinder;

typedef struct tb_box {
    tb_vec3 half_extents;
} tb_box;

// Solid where dot(normal, p) <= offset. The normal is a unit vector.
typedef struct tb_plane {
    tb_vec3 normal;
    float offset;
} tb_plane;

// A plain value, which borrows its hull, mesh, heightfield or level set.
typedef struct tb_shape {
    tb_shape_kind kind;
    union {
        tb_sphere sphere;
        tb_capsule capsule;
        tb_tapered_capsule tapered_capsule;
        tb_cylinder cylinder;
        tb_box box;
        tb_hull *hull;
        tb_plane plane;
        tb_scaled_mesh mesh;
        tb_scaled_level_set level_set;
        tb_heightfield *heightfield;
    };
} tb_shape;

typedef struct tb_mass {
    float mass;
    tb_vec3 center;
    tb_mat3 inertia; // about the centre
} tb_mass;

typedef struct tb_ray {
    tb_vec3 origin;
    tb_vec3 direction; // unit
    float max_distance;
} tb_ray;

typedef struct tb_ray_hit {
    float distance;
    tb_vec3 normal;    // against the ray
    uint32_t triangle; // which of a mesh's or a heightfield's; TB_NONE for other shapes
} tb_ray_hit;

// False, with `error` naming the field, if a size is out of range or not finite.
bool tb_shape_check(const tb_shape *shape, tb_error *error);

// Tight for convex shapes. A plane's bounds reach 2 * TB_MAX_DISTANCE wherever it is unbounded.
tb_aabb tb_shape_bounds(const tb_shape *shape, tb_transform pose);

// In the shape's frame. All zeros for a shape with no volume.
tb_mass tb_shape_mass(const tb_shape *shape, float density);

// The first hit, all in the shape's frame. A ray that starts inside a solid hits it at distance 0.
// Triangles are hit from either side.
bool tb_shape_raycast(const tb_shape *shape, tb_ray ray, tb_ray_hit *hit);

// A level set's are those of its surface.
static inline bool tb_has_triangles(const tb_shape *shape) {
    return shape->kind == TB_MESH || shape->kind == TB_HEIGHTFIELD || shape->kind == TB_LEVEL_SET;
}

// The triangles of a mesh or a level set.
static inline tb_scaled_mesh tb_mesh_of(const tb_shape *shape) {
    return shape->kind == TB_MESH ? shape->mesh : tb_level_set_surface(&shape->level_set);
}

// Visits each triangle whose bounds overlap `box`, in an order that the shape alone decides. A shape may have none.
void tb_visit_triangles(const tb_shape *shape, tb_aabb box, tb_triangle_visitor *visit, void *context);

// The same in batches, for a shape that has triangles.
void tb_visit_triangle_batches(const tb_shape *shape, tb_aabb box, tb_triangles_visitor *visit, void *context);
