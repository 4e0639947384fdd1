// From a collider's message to the engine's form, with a reader for each shape.
#include "sim/scene/collision.h"

// Far beyond any change of unit, yet the product of two is still a float.
#define SMALLEST_SCALE 1e-9f
#define LARGEST_SCALE 1e9f

typedef bool shape_reader(const tb_msg_Collider *message, const tb_geometry_source *source, tb_collider *collider,
                          tb_error *error);

bool tb_check_scale(tb_vec3 scale, tb_error *error) {
    tb_vec3 size = tb_abs(scale);
    if (!tb_is_finite(scale) || tb_smallest(size) < SMALLEST_SCALE || tb_largest(size) > LARGEST_SCALE) {
        return tb_fail(error, TB_INVALID, "scale is [%g, %g, %g], and each part's size must be from %g to %g", scale.x,
                       scale.y, scale.z, SMALLEST_SCALE, LARGEST_SCALE);
    }
    return true;
}

static bool read_sphere(const tb_msg_Collider *message, const tb_geometry_source *source, tb_collider *collider,
                        tb_error *error) {
    (void)source, (void)error;
    collider->shape = (tb_shape){.kind = TB_SPHERE, .sphere = {message->shape.sphere.radius}};
    return true;
}

static bool read_box(const tb_msg_Collider *message, const tb_geometry_source *source, tb_collider *collider,
                     tb_error *error) {
    (void)source;
    const tb_msg_Box *box = &message->shape.box;
    collider->shape = (tb_shape){.kind = TB_BOX, .box = {TB_GET_VEC3(box, half_extents, tb_splat(0))}};
    return box->half_extents_count || tb_fail(error, TB_INVALID, "half_extents is missing");
}

static bool read_capsule(const tb_msg_Collider *message, const tb_geometry_source *source, tb_collider *collider,
                         tb_error *error) {
    (void)source, (void)error;
    const tb_msg_Capsule *capsule = &message->shape.capsule;
    collider->shape = (tb_shape){.kind = TB_CAPSULE, .capsule = {capsule->radius, capsule->half_height}};
    return true;
}

static bool read_tapered_capsule(const tb_msg_Collider *message, const tb_geometry_source *source,
                                 tb_collider *collider, tb_error *error) {
    (void)source, (void)error;
    const tb_msg_TaperedCapsule *capsule = &message->shape.tapered_capsule;
    collider->shape =
        (tb_shape){.kind = TB_TAPERED_CAPSULE,
                   .tapered_capsule = {capsule->radius_top, capsule->radius_bottom, capsule->half_height}};
    return true;
}

static bool read_cylinder(const tb_msg_Collider *message, const tb_geometry_source *source, tb_collider *collider,
                          tb_error *error) {
    (void)source, (void)error;
    const tb_msg_Cylinder *cylinder = &message->shape.cylinder;
    collider->shape = (tb_shape){.kind = TB_CYLINDER, .cylinder = {cylinder->radius, cylinder->half_height}};
    return true;
}

static bool refuse(const char *shape, tb_error *error) {
    return tb_fail(error, TB_INVALID, "a %s cannot be used here", shape);
}

static bool read_convex(const tb_msg_Collider *message, const tb_geometry_source *source, tb_collider *collider,
                        tb_error *error) {
    size_t numbers = message->shape.convex.points.count;
    if (numbers == 0 || numbers % 3) {
        return tb_fail(error, TB_INVALID, "points has %zu numbers, and needs three for each point", numbers);
    }
    const tb_vec3 *points = (const tb_vec3 *)message->shape.convex.points.items;
    collider->shape = (tb_shape){.kind = TB_HULL, .hull = source->hull(source->context, points, numbers / 3, error)};
    return collider->shape.hull != NULL;
}

static bool read_plane(const tb_msg_Collider *message, const tb_geometry_source *source, tb_collider *collider,
                       tb_error *error) {
    (void)source;
    tb_vec3 normal = TB_GET_VEC3(&message->shape.plane, normal, tb_axis(1));
    collider->shape = (tb_shape){.kind = TB_PLANE};
    if (!tb_read_direction("normal", normal, &collider->shape.plane.normal, error)) {
        return false;
    }
    collider->shape.plane.offset = (float)(message->shape.plane.offset / tb_precise_length(normal));
    return true;
}

static bool read_triangle_mesh(const tb_msg_Collider *message, const tb_geometry_source *source, tb_collider *collider,
                               tb_error *error) {
    tb_vec3 scale = TB_GET_VEC3(&message->shape.triangle_mesh, scale, tb_splat(1));
    if (!source->mesh) {
        return refuse("triangle_mesh", error);
    }
    if (!tb_check_scale(scale, error)) {
        return false;
    }
    tb_vec3 origin = tb_splat(0);
    tb_mesh *mesh = source->mesh(source->context, message->shape.triangle_mesh.mesh, &origin, error);
    collider->shape = (tb_shape){.kind = TB_MESH, .mesh = {mesh, scale}};
    collider->pose.position = tb_transform_point(collider->pose, tb_mul(origin, scale));
    return mesh != NULL;
}

static bool read_heightfield(const tb_msg_Collider *message, const tb_geometry_source *source, tb_collider *collider,
                             tb_error *error) {
    const tb_msg_Heightfield *field = &message->shape.heightfield;
    if (!source->heightfield) {
        return refuse("heightfield", error);
    }
    if (field->heights.count != (uint64_t)field->rows * field->columns) {
        return tb_fail(error, TB_INVALID, "heights has %zu numbers, and needs one for each of %u rows by %u columns",
                       field->heights.count, field->rows, field->columns);
    }
    collider->shape =
        (tb_shape){.kind = TB_HEIGHTFIELD, .heightfield = source->heightfield(source->context, field, error)};
    return collider->shape.heightfield != NULL;
}

static bool read_level_set(const tb_msg_Collider *message, const tb_geometry_source *source, tb_collider *collider,
                           tb_error *error) {
    const tb_msg_LevelSet *given = &message->shape.level_set;
    tb_vec3 scale = TB_GET_VEC3(given, scale, tb_splat(1));
    if (!source->level_set) {
        return refuse("level_set", error);
    }
    if (!tb_check_scale(scale, error)) {
        return false;
    }
    tb_vec3 origin = tb_splat(0);
    uint32_t resolution = TB_GET(given, resolution, TB_LEVEL_SET_DEFAULT_RESOLUTION);
    tb_level_set *set = source->level_set(source->context, given->mesh, resolution, &origin, error);
    collider->shape = (tb_shape){.kind = TB_LEVEL_SET, .level_set = {set, scale}};
    collider->pose.position = tb_transform_point(collider->pose, tb_mul(origin, scale));
    return set != NULL;
}

static shape_reader *const readers[] = {
    [tb_msg_Collider_sphere_tag] = read_sphere,
    [tb_msg_Collider_box_tag] = read_box,
    [tb_msg_Collider_capsule_tag] = read_capsule,
    [tb_msg_Collider_tapered_capsule_tag] = read_tapered_capsule,
    [tb_msg_Collider_cylinder_tag] = read_cylinder,
    [tb_msg_Collider_convex_tag] = read_convex,
    [tb_msg_Collider_plane_tag] = read_plane,
    [tb_msg_Collider_triangle_mesh_tag] = read_triangle_mesh,
    [tb_msg_Collider_heightfield_tag] = read_heightfield,
    [tb_msg_Collider_level_set_tag] = read_level_set,
};

static void read_properties(const tb_msg_Collider *message, tb_collider *collider) {
    static const tb_combine modes[] = {
        [tb_msg_Collider_Combine_AVERAGE] = TB_COMBINE_AVERAGE,
        [tb_msg_Collider_Combine_MINIMUM] = TB_COMBINE_MINIMUM,
        [tb_msg_Collider_Combine_MAXIMUM] = TB_COMBINE_MAXIMUM,
        [tb_msg_Collider_Combine_MULTIPLY] = TB_COMBINE_MULTIPLY,
    };
    tb_material *material = &collider->material;
    material->friction = TB_GET(message, friction, material->friction);
    material->static_friction = TB_GET(message, static_friction, material->friction);
    material->restitution = TB_GET(message, restitution, material->restitution);
    material->rolling_resistance = TB_GET(message, rolling_resistance, material->rolling_resistance);
    material->friction_combine = message->has_friction_combine ? modes[message->friction_combine] : TB_COMBINE_UNSET;
    material->restitution_combine =
        message->has_restitution_combine ? modes[message->restitution_combine] : TB_COMBINE_UNSET;
    collider->density = TB_GET(message, density, collider->density);
    collider->filter.layers = TB_GET(message, layers, collider->filter.layers);
    collider->filter.mask = TB_GET(message, mask, collider->filter.mask);
    collider->is_sensor = TB_GET(message, sensor, false);
}

bool tb_collider_from_message(const tb_msg_Collider *message, const tb_geometry_source *source, tb_collider *collider,
                              tb_error *error) {
    if (message->which_shape >= TB_COUNT(readers) || !readers[message->which_shape]) {
        return tb_fail(error, TB_INVALID, "it has no shape");
    }
    *collider = tb_collider_defaults();
    collider->pose = TB_GET_POSE(message, TB_TRANSFORM_IDENTITY);
    read_properties(message, collider);
    return tb_normalize_rotation(&collider->pose.rotation, error) &&
           readers[message->which_shape](message, source, collider, error);
}
