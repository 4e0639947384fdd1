// Half-spaces as shapes.
#include "sim/base/hash.h"
#include "sim/shape/kind.h"

#define PLANE_REACH (2 * TB_MAX_DISTANCE)

static bool check_plane(const tb_shape *shape, tb_error *error) {
    return tb_check_range("the length of normal", tb_length(shape->plane.normal), 0.999f, 1.001f, error) &&
           tb_check_range("offset", shape->plane.offset, -TB_MAX_DISTANCE, TB_MAX_DISTANCE, error);
}

// Only the side that the normal points to most can be bounded, by the highest that the plane rises within reach.
static tb_aabb plane_bounds(const tb_shape *shape, tb_transform pose) {
    tb_vec3 normal = tb_rotate(pose.rotation, shape->plane.normal);
    float offset = shape->plane.offset + tb_dot(normal, pose.position);
    tb_vec3 size = tb_abs(normal);
    float low[3] = {-PLANE_REACH, -PLANE_REACH, -PLANE_REACH};
    float high[3] = {PLANE_REACH, PLANE_REACH, PLANE_REACH};
    for (int axis = 0; axis < 3; axis++) {
        if (tb_component(size, axis) == tb_largest(size)) {
            float tilt = tb_component(size, (axis + 1) % 3) + tb_component(size, (axis + 2) % 3);
            float top = tb_clampf((offset + tilt * PLANE_REACH) / tb_largest(size), -PLANE_REACH, PLANE_REACH);
            if (tb_component(normal, axis) > 0) {
                high[axis] = top;
            } else {
                low[axis] = -top;
            }
        }
    }
    return (tb_aabb){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
}

static bool raycast_plane(const tb_shape *shape, tb_ray ray, tb_ray_hit *hit) {
    tb_ray_span span = tb_whole_ray(ray);
    return tb_clip_ray(ray, shape->plane.normal, shape->plane.offset, &span) &&
           tb_report_hit(hit, span.enter, span.normal);
}

static float plane_reach(const tb_shape *shape, tb_vec3 point) {
    (void)shape;
    return tb_length(tb_add(tb_abs(point), tb_splat(PLANE_REACH)));
}

static uint64_t hash_plane(const tb_shape *shape) {
    return tb_hash_bytes(TB_PLANE, &shape->plane, sizeof shape->plane);
}

const tb_kind tb_plane_kind = {
    .name = "plane",
    .check = check_plane,
    .bounds = plane_bounds,
    .raycast = raycast_plane,
    .reach = plane_reach,
    .hash = hash_plane,
};
