// Cylinders.
#include "sim/base/hash.h"
#include "sim/shape/kind.h"

static bool check_cylinder(const tb_shape *shape, tb_error *error) {
    return tb_check_range("radius", shape->cylinder.radius, TB_MIN_SIZE, TB_MAX_DISTANCE, error) &&
           tb_check_range("half_height", shape->cylinder.half_height, TB_MIN_SIZE, TB_MAX_DISTANCE, error);
}

static tb_aabb cylinder_bounds(const tb_shape *shape, tb_transform pose) {
    tb_vec3 axis = tb_mat3_from_quat(pose.rotation).y;
    tb_vec3 squares = tb_mul(axis, axis);
    tb_vec3 rim = {sqrtf(squares.y + squares.z), sqrtf(squares.x + squares.z), sqrtf(squares.x + squares.y)};
    return tb_aabb_around(
        pose.position, tb_add_scaled(tb_scale(rim, shape->cylinder.radius), tb_abs(axis), shape->cylinder.half_height));
}

static tb_mass cylinder_mass(const tb_shape *shape) {
    float half = shape->cylinder.half_height;
    float squared = shape->cylinder.radius * shape->cylinder.radius;
    float mass = 2 * TB_PI * squared * half;
    float across = mass * (squared / 4 + half * half / 3);
    return (tb_mass){.mass = mass, .inertia = tb_mat3_diagonal(tb_v3(across, mass * squared / 2, across))};
}

static bool raycast_cylinder(const tb_shape *shape, tb_ray ray, tb_ray_hit *hit) {
    tb_cylinder cylinder = shape->cylinder;
    tb_ray_span span = tb_whole_ray(ray);
    if (!tb_clip_ray(ray, tb_v3(0, 1, 0), cylinder.half_height, &span) ||
        !tb_clip_ray(ray, tb_v3(0, -1, 0), cylinder.half_height, &span)) {
        return false;
    }

    // Seen along the axis, from where the ray comes between the caps.
    tb_precise way = {ray.direction.x, 0, ray.direction.z};
    tb_precise start = tb_precise_add_scaled((tb_precise){ray.origin.x, 0, ray.origin.z}, way, span.enter);
    if (tb_precise_norm(start) <= cylinder.radius) {
        return tb_report_hit(hit, span.enter, span.normal);
    }
    double time = tb_time_to_enter_ball(start, way, cylinder.radius);
    return span.enter + time <= FLT_MAX && (float)(span.enter + time) <= span.leave &&
           tb_report_hit(hit, (float)(span.enter + time),
                         tb_narrow(tb_precise_normalize(tb_precise_add_scaled(start, way, time))));
}

static float cylinder_inner_radius(const tb_shape *shape) {
    return tb_minf(shape->cylinder.radius, shape->cylinder.half_height);
}

static float cylinder_reach(const tb_shape *shape, tb_vec3 point) {
    float out = sqrtf(point.x * point.x + point.z * point.z);
    return tb_length(tb_v3(out + shape->cylinder.radius, fabsf(point.y) + shape->cylinder.half_height, 0));
}

static uint64_t hash_cylinder(const tb_shape *shape) {
    return tb_hash_bytes(TB_CYLINDER, &shape->cylinder, sizeof shape->cylinder);
}

const tb_kind tb_cylinder_kind = {
    .name = "cylinder",
    .is_curved = true,
    .can_be_dynamic = true,
    .check = check_cylinder,
    .bounds = cylinder_bounds,
    .raycast = raycast_cylinder,
    .reach = cylinder_reach,
    .hash = hash_cylinder,
    .mass = cylinder_mass,
    .inner_radius = cylinder_inner_radius,
};
