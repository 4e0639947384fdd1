// Spheres and capsules. A sphere is a capsule of no height.
#include "sim/base/hash.h"
#include "sim/shape/kind.h"
#include "sim/shape/precise.h"

static tb_capsule as_capsule(const tb_shape *shape) {
    return shape->kind == TB_SPHERE ? (tb_capsule){shape->sphere.radius, 0} : shape->capsule;
}

static bool check_round(const tb_shape *shape, tb_error *error) {
    tb_capsule capsule = as_capsule(shape);
    return tb_check_range("radius", capsule.radius, TB_MIN_SIZE, TB_MAX_DISTANCE, error) &&
           tb_check_range("half_height", capsule.half_height, 0, TB_MAX_DISTANCE, error);
}

static tb_aabb sphere_bounds(const tb_shape *shape, tb_transform pose) {
    return tb_aabb_around(pose.position, tb_splat(shape->sphere.radius));
}

static tb_aabb capsule_bounds(const tb_shape *shape, tb_transform pose) {
    tb_vec3 top = tb_scale(tb_mat3_from_quat(pose.rotation).y, shape->capsule.half_height);
    return tb_aabb_around(pose.position, tb_add(tb_abs(top), tb_splat(shape->capsule.radius)));
}

// A cylinder and two half balls, whose centres of mass are 3/8 of the radius beyond its ends.
static tb_mass round_mass(const tb_shape *shape) {
    float radius = as_capsule(shape).radius;
    float half = as_capsule(shape).half_height;
    float squared = radius * radius;
    float tube = 2 * TB_PI * squared * half;
    float ball = 4 * TB_PI / 3 * squared * radius;
    float along = tube * squared / 2 + ball * (0.4f * squared);
    float across = tube * (squared / 4 + half * half / 3) + ball * (0.4f * squared + half * (half + 0.75f * radius));
    return (tb_mass){.mass = tube + ball, .inertia = tb_mat3_diagonal(tb_v3(across, along, across))};
}

// Going by the closest approach keeps a distant start from cancelling the radius away.
double tb_time_to_enter_ball(tb_precise start, tb_precise velocity, double radius) {
    double speed_squared = tb_precise_dot(velocity, velocity);
    double approach = -tb_precise_dot(start, velocity);
    if (approach <= 0) {
        return INFINITY;
    }
    tb_precise closest = tb_precise_add_scaled(start, velocity, approach / speed_squared);
    double room = radius * radius - tb_precise_dot(closest, closest);
    double time = room < 0 ? INFINITY : approach / speed_squared - sqrt(room / speed_squared);
    return time < 0 ? INFINITY : time;
}

static tb_precise from_axis(tb_precise point, double half_height) {
    double beyond = fabs(point.y) - half_height;
    return (tb_precise){point.x, beyond > 0 ? copysign(beyond, point.y) : 0, point.z};
}

static bool raycast_round(const tb_shape *shape, tb_ray ray, tb_ray_hit *hit) {
    double radius = as_capsule(shape).radius;
    double half = as_capsule(shape).half_height;
    tb_precise start = tb_widen(ray.origin);
    tb_precise way = tb_widen(ray.direction);
    if (tb_precise_norm(from_axis(start, half)) <= radius) {
        return tb_report_hit(hit, 0, tb_negate(ray.direction));
    }
    double time = tb_time_to_enter_ball((tb_precise){start.x, 0, start.z}, (tb_precise){way.x, 0, way.z}, radius);
    if (!(fabs(start.y + way.y * time) <= half)) {
        double top = tb_time_to_enter_ball((tb_precise){start.x, start.y - half, start.z}, way, radius);
        double bottom = tb_time_to_enter_ball((tb_precise){start.x, start.y + half, start.z}, way, radius);
        time = top < bottom ? top : bottom;
    }
    if (time > FLT_MAX || (float)time > ray.max_distance) {
        return false;
    }
    tb_precise outward = from_axis(tb_precise_add_scaled(start, way, time), half);
    return tb_report_hit(hit, (float)time, tb_narrow(tb_precise_normalize(outward)));
}

static float round_inner_radius(const tb_shape *shape) {
    return as_capsule(shape).radius;
}

static float round_reach(const tb_shape *shape, tb_vec3 point) {
    tb_capsule capsule = as_capsule(shape);
    return tb_length(tb_v3(point.x, fabsf(point.y) + capsule.half_height, point.z)) + capsule.radius;
}

static uint64_t hash_round(const tb_shape *shape) {
    tb_capsule capsule = as_capsule(shape);
    return tb_hash_bytes(shape->kind, &capsule, sizeof capsule);
}

const tb_kind tb_sphere_kind = {
    .name = "sphere",
    .is_curved = true,
    .can_be_dynamic = true,
    .check = check_round,
    .bounds = sphere_bounds,
    .raycast = raycast_round,
    .reach = round_reach,
    .hash = hash_round,
    .mass = round_mass,
    .inner_radius = round_inner_radius,
};

const tb_kind tb_capsule_kind = {
    .name = "capsule",
    .is_curved = true,
    .can_be_dynamic = true,
    .check = check_round,
    .bounds = capsule_bounds,
    .raycast = raycast_round,
    .reach = round_reach,
    .hash = hash_round,
    .mass = round_mass,
    .inner_radius = round_inner_radius,
};
