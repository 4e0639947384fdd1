#include "sim/scene/scale.h"

#include "sim/scene/outline.h"

// Skew and unevenness below this share are the rounding of an exported matrix.
#define EXACT_ENOUGH 1e-5f

enum {
    // The finest sphere and capsule that a hull has the vertices for. It lies within 2.5% of the radius.
    STRETCHED_SEGMENTS = 20
};

// What a scale does to a collider's own frame.
typedef struct stretch {
    tb_mat3 map;    // from that frame to the parent's axes
    bool is_square; // its axes stay at right angles, so that `map` is `factors`, then `rotation`
    bool is_even;
    tb_vec3 factors; // negative where it mirrors
    tb_quat rotation;
} stretch;

typedef bool shape_scaler(tb_msg_Collider *collider, const stretch *by, tb_arena *arena, tb_error *error);

static stretch stretch_of(tb_quat rotation, tb_vec3 scale) {
    tb_mat3 turn = tb_mat3_from_quat(rotation);
    tb_mat3 map = tb_mat3_mul(tb_mat3_diagonal(scale), turn);
    tb_vec3 size = tb_v3(tb_length(map.x), tb_length(map.y), tb_length(map.z));

    // Each axis stays on the side where it was, so that an unturned collider stays unturned in a mirror.
    tb_vec3 factors = tb_v3(copysignf(size.x, tb_dot(map.x, turn.x)), copysignf(size.y, tb_dot(map.y, turn.y)),
                            copysignf(size.z, tb_dot(map.z, turn.z)));
    tb_mat3 axes = {tb_scale(map.x, 1 / factors.x), tb_scale(map.y, 1 / factors.y), tb_scale(map.z, 1 / factors.z)};
    if (tb_dot(tb_cross(axes.x, axes.y), axes.z) < 0) {
        axes.x = tb_negate(axes.x);
        factors.x = -factors.x;
    }
    tb_vec3 skew = tb_v3(tb_dot(axes.x, axes.y), tb_dot(axes.y, axes.z), tb_dot(axes.z, axes.x));
    stretch result = {.map = map, .factors = factors, .is_square = tb_largest(tb_abs(skew)) <= EXACT_ENOUGH};
    result.is_even = result.is_square && tb_largest(size) - tb_smallest(size) <= EXACT_ENOUGH * tb_largest(size);
    result.rotation = result.is_square ? tb_quat_from_mat3(axes) : TB_QUAT_IDENTITY;
    return result;
}

static bool become_hull(tb_msg_Collider *collider, const tb_vec3 *points, size_t count, const stretch *by,
                        tb_arena *arena, tb_error *error) {
    tb_vec3 *stretched = TB_NEW_RAW(arena, tb_vec3, count);
    if (!stretched) {
        return tb_fail_memory(error);
    }
    for (size_t i = 0; i < count; i++) {
        stretched[i] = tb_mat3_apply(by->map, points[i]);
    }
    collider->which_shape = tb_msg_Collider_convex_tag;
    collider->shape.convex = (tb_msg_Convex){.points = {.items = (float *)stretched, .count = 3 * count}};
    TB_SET_QUAT(collider, rotation, TB_QUAT_IDENTITY);
    return true;
}

static bool primitive_to_hull(tb_msg_Collider *collider, const stretch *by, tb_arena *arena, tb_error *error) {
    tb_collider primitive;
    tb_outline outline;
    return tb_collider_from_message(collider, NULL, &primitive, error) && tb_shape_check(&primitive.shape, error) &&
           (tb_shape_outline(&primitive.shape, STRETCHED_SEGMENTS, arena, &outline) || tb_fail_memory(error)) &&
           become_hull(collider, outline.vertices.items, outline.vertices.count, by, arena, error);
}

// A thin part of a shrunken mesh must not fall below what the engine takes.
static void scale_size(float *size, float factor) {
    *size = *size > 0 ? tb_maxf(*size * fabsf(factor), TB_MIN_SIZE) : *size;
}

static bool scale_sphere(tb_msg_Collider *collider, const stretch *by, tb_arena *arena, tb_error *error) {
    if (!by->is_even) {
        return primitive_to_hull(collider, by, arena, error);
    }
    scale_size(&collider->shape.sphere.radius, by->factors.y);
    return true;
}

static bool scale_capsule(tb_msg_Collider *collider, const stretch *by, tb_arena *arena, tb_error *error) {
    if (!by->is_even) {
        return primitive_to_hull(collider, by, arena, error);
    }
    scale_size(&collider->shape.capsule.radius, by->factors.y);
    scale_size(&collider->shape.capsule.half_height, by->factors.y);
    return true;
}

static bool scale_tapered_capsule(tb_msg_Collider *collider, const stretch *by, tb_arena *arena, tb_error *error) {
    if (!by->is_even) {
        return primitive_to_hull(collider, by, arena, error);
    }
    tb_msg_TaperedCapsule *capsule = &collider->shape.tapered_capsule;
    if (by->factors.y < 0) {
        *capsule = (tb_msg_TaperedCapsule){capsule->radius_bottom, capsule->radius_top, capsule->half_height};
    }
    scale_size(&capsule->radius_top, by->factors.y);
    scale_size(&capsule->radius_bottom, by->factors.y);
    scale_size(&capsule->half_height, by->factors.y);
    return true;
}

static bool keeps_cylinder(const stretch *by) {
    tb_vec3 size = tb_abs(by->factors);
    return by->is_square && fabsf(size.x - size.z) <= EXACT_ENOUGH * size.x;
}

static bool scale_cylinder(tb_msg_Collider *collider, const stretch *by, tb_arena *arena, tb_error *error) {
    tb_vec3 size = tb_abs(by->factors);
    if (!keeps_cylinder(by)) {
        return primitive_to_hull(collider, by, arena, error);
    }
    scale_size(&collider->shape.cylinder.radius, size.x);
    scale_size(&collider->shape.cylinder.half_height, size.y);
    return true;
}

static bool scale_box(tb_msg_Collider *collider, const stretch *by, tb_arena *arena, tb_error *error) {
    if (!by->is_square) {
        return primitive_to_hull(collider, by, arena, error);
    }
    for (int axis = 0; axis < 3; axis++) {
        scale_size(&collider->shape.box.half_extents[axis], tb_component(by->factors, axis));
    }
    return true;
}

static bool scale_convex(tb_msg_Collider *collider, const stretch *by, tb_arena *arena, tb_error *error) {
    const tb_msg_Convex *convex = &collider->shape.convex;
    return become_hull(collider, (const tb_vec3 *)convex->points.items, convex->points.count / 3, by, arena, error);
}

static bool scale_triangle_mesh(tb_msg_Collider *collider, const stretch *by, tb_arena *arena, tb_error *error) {
    (void)arena;
    tb_msg_TriangleMesh *mesh = &collider->shape.triangle_mesh;
    TB_SET_VEC3(mesh, scale, tb_mul(TB_GET_VEC3(mesh, scale, tb_splat(1)), by->factors));
    return by->is_square || tb_fail(error, TB_INVALID, "a turned triangle mesh cannot take this uneven scale");
}

static bool scale_level_set(tb_msg_Collider *collider, const stretch *by, tb_arena *arena, tb_error *error) {
    (void)arena;
    tb_msg_LevelSet *set = &collider->shape.level_set;
    TB_SET_VEC3(set, scale, tb_mul(TB_GET_VEC3(set, scale, tb_splat(1)), by->factors));
    return by->is_square || tb_fail(error, TB_INVALID, "a turned level set cannot take this uneven scale");
}

static shape_scaler *const scalers[] = {
    [tb_msg_Collider_sphere_tag] = scale_sphere,
    [tb_msg_Collider_box_tag] = scale_box,
    [tb_msg_Collider_capsule_tag] = scale_capsule,
    [tb_msg_Collider_tapered_capsule_tag] = scale_tapered_capsule,
    [tb_msg_Collider_cylinder_tag] = scale_cylinder,
    [tb_msg_Collider_convex_tag] = scale_convex,
    [tb_msg_Collider_triangle_mesh_tag] = scale_triangle_mesh,
    [tb_msg_Collider_level_set_tag] = scale_level_set,
};

bool tb_scale_collider(tb_msg_Collider *collider, tb_vec3 scale, tb_arena *arena, tb_error *error) {
    if (collider->which_shape >= TB_COUNT(scalers) || !scalers[collider->which_shape]) {
        return tb_fail(error, TB_INVALID, "it has no shape that can be cooked from a mesh");
    }
    if (scale.x == 1 && scale.y == 1 && scale.z == 1) {
        return true;
    }
    tb_transform pose = TB_GET_POSE(collider, TB_TRANSFORM_IDENTITY);
    if (!tb_normalize_rotation(&pose.rotation, error)) {
        return false;
    }
    stretch by = stretch_of(pose.rotation, scale);
    TB_SET_VEC3(collider, position, tb_mul(pose.position, scale));
    TB_SET_QUAT(collider, rotation, by.rotation);
    return scalers[collider->which_shape](collider, &by, arena, error);
}

bool tb_is_even_scale(tb_vec3 scale) {
    tb_vec3 size = tb_abs(scale);
    return tb_largest(size) - tb_smallest(size) <= 0.5f * EXACT_ENOUGH * tb_largest(size);
}

bool tb_stays_round(tb_shape_kind kind, tb_quat rotation, tb_vec3 scale) {
    stretch by = stretch_of(rotation, scale);
    bool has_balls = kind == TB_SPHERE || kind == TB_CAPSULE || kind == TB_TAPERED_CAPSULE;
    return has_balls ? by.is_even : kind != TB_CYLINDER || keeps_cylinder(&by);
}

float tb_gap_growth(tb_vec3 size, tb_vec3 scale) {
    float growth = tb_largest(tb_abs(scale)) * tb_largest(size) / tb_largest(tb_mul(size, tb_abs(scale)));
    return isfinite(growth) && growth > 1 + EXACT_ENOUGH ? growth : 1;
}

tb_mass tb_scale_solid(const tb_msg_Solid *solid, tb_vec3 scale, float density) {
    float mass = (float)fabs((double)density * solid->volume * scale.x * scale.y * scale.z);
    tb_vec3 along = tb_mul(tb_abs(TB_GET_VEC3(solid, squares, tb_splat(0))), tb_mul(scale, scale));
    tb_vec3 across = tb_mul(TB_GET_VEC3(solid, products, tb_splat(0)),
                            tb_v3(-scale.y * scale.z, -scale.z * scale.x, -scale.x * scale.y));
    tb_mat3 unit = {{along.y + along.z, across.z, across.y},
                    {across.z, along.z + along.x, across.x},
                    {across.y, across.x, along.x + along.y}};
    tb_mass result = {mass, tb_mul(TB_GET_VEC3(solid, center, tb_splat(0)), scale), tb_mat3_scale(unit, mass)};
    tb_vec3 sum = tb_add(tb_add(result.inertia.x, result.inertia.y), result.inertia.z);
    return mass > 0 && tb_is_finite(sum) && tb_is_in_range(result.center) ? result : (tb_mass){0};
}
