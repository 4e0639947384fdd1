// KHR_implicit_shapes: each stays the same primitive wherever its node's transform allows, and else becomes a hull.
#include "sim/import/gltf_physics.h"
#include "sim/math/trigonometry.h"
#include "sim/scene/outline.h"
#include "sim/scene/scale.h"

enum {
    CONE_SEGMENTS = 64,   // the hull lies within 0.12% of the radius
    SHEARED_SEGMENTS = 20 // the finest sphere that a hull has the vertices for
};

// A plane with edges or two sides is a box: this thick in metres, and this wide where the file gives it no end.
static const float SLAB_THICKNESS = 0.01f;
static const float SHEET_THICKNESS = 0.001f;
static const float ENDLESS_WIDTH = 2000;

typedef struct shape_reader {
    tb_gltf *gltf;
    const cJSON *fields;
    bool is_dynamic;
    tb_msg_Collider *collider;
} shape_reader;

static bool read_size(const shape_reader *read, const char *key, float *size) {
    return tb_gltf_amount(read->gltf, read->fields, key, size) &&
           (*size > 0 || tb_refuse(read->gltf->reader, "%s must be above 0", key));
}

static bool read_sphere(const shape_reader *read) {
    read->collider->which_shape = tb_msg_Collider_sphere_tag;
    read->collider->shape.sphere.radius = 0.5f;
    return read_size(read, "radius", &read->collider->shape.sphere.radius);
}

static void make_box(tb_msg_Collider *collider, tb_vec3 size) {
    collider->which_shape = tb_msg_Collider_box_tag;
    TB_SET_VEC3(&collider->shape.box, half_extents, tb_max(tb_scale(size, 0.5f), tb_splat(TB_MIN_SIZE)));
}

static bool read_box(const shape_reader *read) {
    double size[3] = {1, 1, 1};
    if (!tb_gltf_numbers(read->gltf, read->fields, "size", 3, size)) {
        return false;
    }
    // Blender writes a size of 0 for the box round a flat mesh, which the specification forbids but users expect to
    // work.
    if (fmin(size[0], fmin(size[1], size[2])) < 0 || !(size[0] + size[1] + size[2] > 0)) {
        return tb_refuse(read->gltf->reader, "size must be above 0");
    }
    make_box(read->collider, tb_v3((float)size[0], (float)size[1], (float)size[2]));
    return true;
}

// What capsules and cylinders have in common. One of the radii may be 0.
static bool read_profile(const shape_reader *read, tb_msg_TaperedCapsule *profile) {
    float height = 0.5f;
    *profile = (tb_msg_TaperedCapsule){.radius_top = 0.25f, .radius_bottom = 0.25f};
    bool done = tb_gltf_amount(read->gltf, read->fields, "height", &height) &&
                tb_gltf_amount(read->gltf, read->fields, "radiusTop", &profile->radius_top) &&
                tb_gltf_amount(read->gltf, read->fields, "radiusBottom", &profile->radius_bottom);
    profile->half_height = height / 2;
    return done && (profile->radius_top + profile->radius_bottom > 0 ||
                    tb_refuse(read->gltf->reader, "radiusTop or radiusBottom must be above 0"));
}

static bool read_capsule(const shape_reader *read) {
    tb_msg_Collider *collider = read->collider;
    tb_msg_TaperedCapsule profile;
    if (!read_profile(read, &profile)) {
        return false;
    }
    float top = profile.radius_top;
    float bottom = profile.radius_bottom;
    if (fabsf(top - bottom) >= 2 * profile.half_height) { // one ball holds the other
        collider->which_shape = tb_msg_Collider_sphere_tag;
        collider->shape.sphere.radius = tb_maxf(top, bottom);
        collider->position[1] = copysignf(profile.half_height, top - bottom);
    } else if (top == bottom) {
        collider->which_shape = tb_msg_Collider_capsule_tag;
        collider->shape.capsule = (tb_msg_Capsule){.radius = top, .half_height = profile.half_height};
    } else {
        profile.radius_top = tb_maxf(top, TB_MIN_SIZE);
        profile.radius_bottom = tb_maxf(bottom, TB_MIN_SIZE);
        collider->which_shape = tb_msg_Collider_tapered_capsule_tag;
        collider->shape.tapered_capsule = profile;
    }
    return true;
}

static bool make_cone(const shape_reader *read, const tb_msg_TaperedCapsule *profile) {
    size_t count = 2 * (size_t)CONE_SEGMENTS;
    tb_vec3 *points = TB_NEW(read->gltf->reader->scratch, tb_vec3, count);
    if (!points) {
        return tb_fail_memory(read->gltf->reader->error);
    }
    for (size_t i = 0; i < CONE_SEGMENTS; i++) {
        float angle = 2 * TB_PI * (float)i / CONE_SEGMENTS;
        float x = tb_cos(angle);
        float z = tb_sin(angle);
        points[2 * i] = tb_v3(x * profile->radius_top, profile->half_height, z * profile->radius_top);
        points[2 * i + 1] = tb_v3(x * profile->radius_bottom, -profile->half_height, z * profile->radius_bottom);
    }
    read->collider->which_shape = tb_msg_Collider_convex_tag;
    read->collider->shape.convex = (tb_msg_Convex){.points = {.items = (float *)points, .count = 3 * count}};
    return true;
}

static bool read_cylinder(const shape_reader *read) {
    tb_msg_TaperedCapsule profile;
    if (!read_profile(read, &profile)) {
        return false;
    }
    if (profile.half_height == 0) {
        return tb_refuse(read->gltf->reader, "height must be above 0");
    }
    if (profile.radius_top != profile.radius_bottom) {
        return make_cone(read, &profile);
    }
    read->collider->which_shape = tb_msg_Collider_cylinder_tag;
    read->collider->shape.cylinder =
        (tb_msg_Cylinder){.radius = profile.radius_top, .half_height = profile.half_height};
    return true;
}

static bool read_plane(const shape_reader *read) {
    tb_vec3 size = tb_v3(ENDLESS_WIDTH, SLAB_THICKNESS, ENDLESS_WIDTH);
    bool is_double_sided = false;
    if (!read_size(read, "sizeX", &size.x) || !read_size(read, "sizeZ", &size.z) ||
        !tb_gltf_flag(read->gltf, read->fields, "doubleSided", &is_double_sided)) {
        return false;
    }
    if (is_double_sided) {
        size.y = SHEET_THICKNESS;
        make_box(read->collider, size);
    } else if (read->is_dynamic || tb_gltf_member(read->fields, "sizeX") || tb_gltf_member(read->fields, "sizeZ")) {
        read->collider->position[1] = -size.y / 2;
        make_box(read->collider, size);
    } else {
        read->collider->which_shape = tb_msg_Collider_plane_tag;
    }
    return true;
}

bool tb_gltf_place_hull(tb_gltf *gltf, tb_gltf_hull hull, const tb_affine *map, tb_msg_Collider *collider) {
    float *placed = TB_NEW_RAW(gltf->reader->scratch, float, hull.count);
    if (!placed) {
        return tb_fail_memory(gltf->reader->error);
    }
    for (size_t i = 0; i < hull.count; i += 3) {
        tb_affine_apply_floats(map, &hull.points[i], &placed[i]);
    }
    *collider = (tb_msg_Collider){
        .which_shape = tb_msg_Collider_convex_tag,
        .shape.convex.points = {.items = placed, .count = hull.count},
    };
    return true;
}

static bool place_sheared(tb_gltf *gltf, const tb_affine *map, tb_msg_Collider *collider) {
    tb_reader *reader = gltf->reader;
    tb_collider primitive;
    tb_outline outline;
    if (!tb_collider_from_message(collider, NULL, &primitive, reader->error) ||
        !tb_shape_check(&primitive.shape, reader->error)) {
        return false;
    }
    if (!tb_shape_outline(&primitive.shape, SHEARED_SEGMENTS, reader->scratch, &outline)) {
        return tb_fail_memory(reader->error);
    }
    tb_gltf_hull hull = {(const float *)outline.vertices.items, 3 * outline.vertices.count};
    return tb_gltf_place_hull(gltf, hull, map, collider);
}

// The plane holds the map's X and Z axes, and faces the side that Y is on.
static void place_plane(const tb_affine *map, tb_msg_Collider *collider) {
    tb_vec3 axes[4];
    for (int i = 0; i < 4; i++) {
        axes[i] = tb_v3((float)map->columns[i][0], (float)map->columns[i][1], (float)map->columns[i][2]);
    }
    tb_vec3 normal = tb_cross(axes[2], axes[0]);
    normal = tb_scale(normal, copysignf(1 / tb_length(normal), tb_dot(normal, axes[1])));
    TB_SET_VEC3(&collider->shape.plane, normal, normal);
    collider->shape.plane.offset = tb_dot(normal, axes[3]);
}

static bool place(tb_gltf *gltf, tb_affine map, tb_msg_Collider *collider) {
    if (collider->which_shape == tb_msg_Collider_plane_tag) {
        place_plane(&map, collider);
        return true;
    }
    if (collider->which_shape == tb_msg_Collider_convex_tag) {
        const tb_msg_Convex *convex = &collider->shape.convex;
        return tb_gltf_place_hull(gltf, (tb_gltf_hull){convex->points.items, convex->points.count}, &map, collider);
    }
    map = tb_affine_mul(map, tb_affine_translation((const double[]){0, collider->position[1], 0}));
    collider->position[1] = 0;
    tb_affine_parts parts;
    if (!tb_affine_split(&map, &parts) || !tb_affine_is_identity(&parts.shear)) {
        return place_sheared(gltf, &map, collider);
    }
    // The scale may itself turn a shape: a mirror stands a tapered capsule on its head.
    if (!tb_scale_collider(collider, tb_affine_scale_of(&parts), gltf->reader->scratch, gltf->reader->error)) {
        return false;
    }
    tb_transform pose = tb_affine_pose_of(&parts);
    pose.rotation = tb_quat_mul(pose.rotation, TB_GET_QUAT(collider, rotation, TB_QUAT_IDENTITY));
    TB_SET_POSE(collider, pose);
    return true;
}

bool tb_gltf_implicit_shape(tb_gltf *gltf, const cJSON *shape, const tb_affine *map, bool is_dynamic,
                            tb_msg_Collider *collider) {
    static const char *const types[] = {"sphere", "box", "capsule", "cylinder", "plane", NULL};
    static bool (*const readers[])(const shape_reader *) = {read_sphere, read_box, read_capsule, read_cylinder,
                                                            read_plane};
    int type = -1;
    shape_reader read = {.gltf = gltf, .is_dynamic = is_dynamic, .collider = collider};
    if (!tb_gltf_choice(gltf, shape, "type", types, &type)) {
        return false;
    }
    if (type < 0) {
        return tb_refuse(gltf->reader, "type is missing");
    }
    return tb_gltf_object(gltf, shape, types[type], &read.fields) &&
           ((readers[type](&read) && place(gltf, *map, collider)) ||
            tb_fail_at(gltf->reader->error, "%s", types[type]));
}
