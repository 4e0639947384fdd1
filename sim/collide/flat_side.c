#include "sim/collide/flat_side.h"

#include "sim/collide/surface.h"

#define OPPOSITE (-0.9999f) // the cosine between the two sides of a slab

// Where the surface is, and all that it passes through in its travel, in the convex shape's frame.
typedef struct passage {
    tb_vec3 center; // of mass, which decides the side of a thin wall
    tb_aabb region;
} passage;

static bool side_of_box(const tb_shape *shape, const passage *seen, tb_plane *plane) {
    tb_vec3 half = shape->box.half_extents;
    tb_vec3 heights = tb_sub(tb_abs(seen->center), half);
    int axis = heights.y >= tb_maxf(heights.x, heights.z) ? 1 : 2 * (heights.z > heights.x);
    *plane =
        (tb_plane){tb_scale(tb_axis(axis), tb_component(seen->center, axis) < 0 ? -1 : 1), tb_component(half, axis)};
    tb_vec3 beyond = tb_sub(tb_aabb_reach(seen->region, tb_splat(0)), half);
    return tb_component(beyond, (axis + 1) % 3) < 0 && tb_component(beyond, (axis + 2) % 3) < 0;
}

static bool side_of_cylinder(const tb_shape *shape, const passage *seen, tb_plane *plane) {
    *plane = (tb_plane){{0, seen->center.y < 0 ? -1 : 1, 0}, shape->cylinder.half_height};
    tb_vec3 far = tb_aabb_reach(seen->region, tb_splat(0));
    return far.x * far.x + far.z * far.z < shape->cylinder.radius * shape->cylinder.radius;
}

static float height_over(tb_hull_face face, tb_vec3 point) {
    return tb_dot(face.normal, point) - face.offset;
}

static bool side_of_hull(const tb_shape *shape, const passage *seen, tb_plane *plane) {
    const tb_hull *hull = shape->hull;
    float height;
    int nearest = tb_hull_highest_face(hull, seen->center, &height);
    *plane = (tb_plane){tb_hull_face_at(hull, nearest).normal, tb_hull_face_at(hull, nearest).offset};
    tb_vec3 middle = tb_aabb_center(seen->region);
    tb_vec3 half = tb_aabb_half_extents(seen->region);
    for (int i = 0; i < hull->face_count; i++) {
        tb_hull_face face = tb_hull_face_at(hull, i);
        if (i != nearest && tb_dot(face.normal, plane->normal) > OPPOSITE &&
            height_over(face, middle) + tb_dot(tb_abs(face.normal), half) >= 0) {
            return false;
        }
    }
    return true;
}

// However terrain is turned, it is wider than what lies on it.
static bool is_too_wide(tb_scaled_mesh own, const tb_shape *shape) {
    tb_vec3 half = tb_mesh_half_extents(&own);
    float middle = tb_maxf(tb_minf(half.x, half.y), tb_minf(tb_maxf(half.x, half.y), half.z));
    return middle > (shape->kind == TB_HULL  ? shape->hull->outer_radius
                     : shape->kind == TB_BOX ? tb_length(shape->box.half_extents)
                                             : shape->cylinder.radius);
}

bool tb_find_flat_side(const tb_concave_pair *pair, tb_plane *plane) {
    tb_shape_kind kind = pair->b->kind;
    if ((pair->a->kind != TB_MESH && pair->a->kind != TB_LEVEL_SET) ||
        (kind != TB_BOX && kind != TB_CYLINDER && kind != TB_HULL)) {
        return false;
    }
    tb_scaled_mesh own = tb_mesh_of(pair->a);
    if (is_too_wide(own, pair->b)) {
        return false;
    }
    tb_transform pose = tb_transform_inverse(pair->pose);
    passage seen = {tb_transform_point(pose, tb_mul(own.mesh->solid.center, own.scale)),
                    tb_aabb_sweep(tb_shape_bounds(pair->a, pose), tb_rotate(pose.rotation, tb_negate(pair->travel)))};
    return (kind == TB_BOX ? side_of_box : kind == TB_HULL ? side_of_hull : side_of_cylinder)(pair->b, &seen, plane);
}
