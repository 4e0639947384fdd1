#include "sim/cook/primitive.h"

#include "sim/shape/taper.h"

// `excess` is how far a point is past each of up to three pairs of faces at right angles.
static float corner_distance(tb_vec3 excess) {
    return tb_length(tb_max(excess, tb_splat(0))) + tb_minf(tb_largest(excess), 0);
}

static float taper_distance(tb_tapered_capsule capsule, tb_vec3 point) {
    tb_taper taper = tb_taper_of(capsule);
    float height = tb_taper_nearest(&taper, point);
    return tb_distance(point, tb_v3(0, height, 0)) - tb_taper_radius(&taper, height);
}

float tb_primitive_distance(const tb_primitive *primitive, tb_vec3 point) {
    const tb_shape *shape = &primitive->shape;
    tb_vec3 p = tb_untransform_point(primitive->pose, point);
    switch (shape->kind) {
    case TB_BOX:
        return corner_distance(tb_sub(tb_abs(p), shape->box.half_extents));
    case TB_CYLINDER:
        return corner_distance(tb_v3(sqrtf(p.x * p.x + p.z * p.z) - shape->cylinder.radius,
                                     fabsf(p.y) - shape->cylinder.half_height, -INFINITY));
    case TB_CAPSULE:
        p.y = tb_maxf(fabsf(p.y) - shape->capsule.half_height, 0);
        return tb_length(p) - shape->capsule.radius;
    case TB_TAPERED_CAPSULE:
        return taper_distance(shape->tapered_capsule, p);
    default:
        return tb_length(p) - shape->sphere.radius;
    }
}

static tb_vec3 taper_support(tb_tapered_capsule capsule, tb_vec3 way) {
    bool is_top = capsule.radius_top + 2 * capsule.half_height * way.y >= capsule.radius_bottom;
    return tb_add_scaled(tb_v3(0, is_top ? capsule.half_height : -capsule.half_height, 0), way,
                         is_top ? capsule.radius_top : capsule.radius_bottom);
}

static tb_vec3 own_support(const tb_shape *shape, tb_vec3 way) {
    switch (shape->kind) {
    case TB_BOX:
        return tb_mul(shape->box.half_extents, tb_v3(copysignf(1, way.x), copysignf(1, way.y), copysignf(1, way.z)));
    case TB_CYLINDER: {
        float across = sqrtf(way.x * way.x + way.z * way.z);
        float factor = across > FLT_EPSILON ? shape->cylinder.radius / across : 0;
        return tb_v3(factor * way.x, copysignf(shape->cylinder.half_height, way.y), factor * way.z);
    }
    case TB_CAPSULE:
        return tb_add_scaled(tb_v3(0, copysignf(shape->capsule.half_height, way.y), 0), way, shape->capsule.radius);
    case TB_TAPERED_CAPSULE:
        return taper_support(shape->tapered_capsule, way);
    default:
        return tb_scale(way, shape->sphere.radius);
    }
}

tb_vec3 tb_primitive_support(const tb_primitive *primitive, tb_vec3 direction) {
    tb_vec3 way = tb_unrotate(primitive->pose.rotation, direction);
    return tb_transform_point(primitive->pose, own_support(&primitive->shape, way));
}

tb_vec3 tb_primitive_half_size(const tb_primitive *primitive) {
    return tb_aabb_half_extents(tb_shape_bounds(&primitive->shape, TB_TRANSFORM_IDENTITY));
}

static void grow(float *size, float margin) {
    *size = tb_maxf(*size + margin, TB_MIN_SIZE);
}

void tb_primitive_grow(tb_primitive *primitive, float margin) {
    tb_shape *shape = &primitive->shape;
    switch (shape->kind) {
    case TB_BOX:
        shape->box.half_extents = tb_max(tb_add(shape->box.half_extents, tb_splat(margin)), tb_splat(TB_MIN_SIZE));
        break;
    case TB_CYLINDER:
        grow(&shape->cylinder.radius, margin);
        grow(&shape->cylinder.half_height, margin);
        break;
    case TB_CAPSULE:
        grow(&shape->capsule.radius, margin);
        break;
    case TB_TAPERED_CAPSULE:
        grow(&shape->tapered_capsule.radius_top, margin);
        grow(&shape->tapered_capsule.radius_bottom, margin);
        break;
    default:
        grow(&shape->sphere.radius, margin);
    }
}

tb_msg_Collider tb_primitive_collider(const tb_primitive *primitive, tb_vec3 origin) {
    const tb_shape *shape = &primitive->shape;
    tb_msg_Collider collider = {0};
    switch (shape->kind) {
    case TB_BOX:
        collider.which_shape = tb_msg_Collider_box_tag;
        TB_SET_VEC3(&collider.shape.box, half_extents, shape->box.half_extents);
        break;
    case TB_CYLINDER:
        collider.which_shape = tb_msg_Collider_cylinder_tag;
        collider.shape.cylinder = (tb_msg_Cylinder){shape->cylinder.radius, shape->cylinder.half_height};
        break;
    case TB_CAPSULE:
        collider.which_shape = tb_msg_Collider_capsule_tag;
        collider.shape.capsule = (tb_msg_Capsule){shape->capsule.radius, shape->capsule.half_height};
        break;
    case TB_TAPERED_CAPSULE:
        collider.which_shape = tb_msg_Collider_tapered_capsule_tag;
        collider.shape.tapered_capsule =
            (tb_msg_TaperedCapsule){shape->tapered_capsule.radius_top, shape->tapered_capsule.radius_bottom,
                                    shape->tapered_capsule.half_height};
        break;
    default:
        collider.which_shape = tb_msg_Collider_sphere_tag;
        collider.shape.sphere.radius = shape->sphere.radius;
    }
    TB_SET_VEC3(&collider, position, tb_add(origin, primitive->pose.position));
    TB_SET_QUAT(&collider, rotation, primitive->pose.rotation);
    return collider;
}
