// What each kind of shape supplies, and the pieces that several kinds share. A new kind is one more tb_kind.
#pragma once

#include "sim/base/range.h"
#include "sim/shape/boxes.h"
#include "sim/shape/precise.h"
#include "sim/shape/shape.h"

// Everything is in the shape's frame.
typedef struct tb_kind {
    const char *name; // as in a scene
    bool is_curved;
    bool can_be_dynamic;

    bool (*check)(const tb_shape *shape, tb_error *error);
    tb_aabb (*bounds)(const tb_shape *shape, tb_transform pose);
    bool (*raycast)(const tb_shape *shape, tb_ray ray, tb_ray_hit *hit);
    float (*reach)(const tb_shape *shape, tb_vec3 point); // to the shape's farthest point, or a little more
    uint64_t (*hash)(const tb_shape *shape);

    // NULL for a kind with no volume.
    tb_mass (*mass)(const tb_shape *shape); // at a density of 1
    float (*inner_radius)(const tb_shape *shape);

    // NULL for a kind that is a plain value.
    void (*retain)(const tb_shape *shape);
    void (*release)(const tb_shape *shape);
} tb_kind;

extern const tb_kind tb_sphere_kind, tb_capsule_kind, tb_box_kind, tb_hull_kind, tb_plane_kind, tb_mesh_kind;
extern const tb_kind tb_tapered_capsule_kind, tb_cylinder_kind, tb_heightfield_kind;
extern const tb_kind tb_level_set_kind;

// Those of tb_mesh_kind.
tb_mass tb_mesh_mass(const tb_shape *shape);
float tb_mesh_inner_radius(const tb_shape *shape);

// The shape must have passed tb_shape_check.
const tb_kind *tb_kind_of(const tb_shape *shape);

// When a point that starts outside a ball about the origin enters it; infinity if it never does.
double tb_time_to_enter_ball(tb_precise start, tb_precise velocity, double radius);

// The part of a ray that is inside some half-spaces, and the normal where it enters them.
typedef struct tb_ray_span {
    float enter, leave;
    tb_vec3 normal;
} tb_ray_span;

static inline tb_ray_span tb_whole_ray(tb_ray ray) {
    return (tb_ray_span){0, ray.max_distance, tb_negate(ray.direction)};
}

// Keeps the part where dot(normal, p) <= offset. False if none is left.
static inline bool tb_clip_ray(tb_ray ray, tb_vec3 normal, float offset, tb_ray_span *span) {
    float height = tb_dot(normal, ray.origin) - offset;
    float descent = -tb_dot(normal, ray.direction);
    if (descent <= 0 && height > 0) {
        return false;
    }
    if (descent < 0) {
        span->leave = tb_minf(height / descent, span->leave);
    } else if (descent > 0 && height / descent >= span->enter) {
        span->enter = height / descent;
        span->normal = normal;
    }
    return span->enter <= span->leave && span->enter <= FLT_MAX;
}

// Fills in a hit on a shape that reports no triangle, and is true.
static inline bool tb_report_hit(tb_ray_hit *hit, float distance, tb_vec3 normal) {
    *hit = (tb_ray_hit){.distance = distance, .normal = normal, .triangle = TB_NONE};
    return true;
}
