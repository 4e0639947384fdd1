// Boxes as shapes.
#include "sim/base/hash.h"
#include "sim/shape/kind.h"

static bool check_box(const tb_shape *shape, tb_error *error) {
    tb_vec3 half = shape->box.half_extents;
    return tb_check_range("half_extents[0]", half.x, TB_MIN_SIZE, TB_MAX_DISTANCE, error) &&
           tb_check_range("half_extents[1]", half.y, TB_MIN_SIZE, TB_MAX_DISTANCE, error) &&
           tb_check_range("half_extents[2]", half.z, TB_MIN_SIZE, TB_MAX_DISTANCE, error);
}

static tb_aabb box_bounds(const tb_shape *shape, tb_transform pose) {
    tb_mat3 spread = tb_mat3_abs(tb_mat3_from_quat(pose.rotation));
    return tb_aabb_around(pose.position, tb_mat3_apply(spread, shape->box.half_extents));
}

static tb_mass box_mass(const tb_shape *shape) {
    tb_vec3 half = shape->box.half_extents;
    float volume = 8 * half.x * half.y * half.z;
    tb_vec3 second = tb_scale(tb_mul(half, half), volume / 3);
    tb_vec3 moments = {second.y + second.z, second.x + second.z, second.x + second.y};
    return (tb_mass){.mass = volume, .inertia = tb_mat3_diagonal(moments)};
}

static bool raycast_box(const tb_shape *shape, tb_ray ray, tb_ray_hit *hit) {
    tb_ray_span span = tb_whole_ray(ray);
    for (int axis = 0; axis < 3; axis++) {
        float half = tb_component(shape->box.half_extents, axis);
        if (!tb_clip_ray(ray, tb_axis(axis), half, &span) ||
            !tb_clip_ray(ray, tb_sub(tb_splat(0), tb_axis(axis)), half, &span)) {
            return false;
        }
    }
    return tb_report_hit(hit, span.enter, span.normal);
}

static float box_inner_radius(const tb_shape *shape) {
    return tb_smallest(shape->box.half_extents);
}

static float box_reach(const tb_shape *shape, tb_vec3 point) {
    return tb_length(tb_add(tb_abs(point), shape->box.half_extents));
}

static uint64_t hash_box(const tb_shape *shape) {
    return tb_hash_bytes(TB_BOX, &shape->box, sizeof shape->box);
}

const tb_kind tb_box_kind = {
    .name = "box",
    .can_be_dynamic = true,
    .check = check_box,
    .bounds = box_bounds,
    .raycast = raycast_box,
    .reach = box_reach,
    .hash = hash_box,
    .mass = box_mass,
    .inner_radius = box_inner_radius,
};
