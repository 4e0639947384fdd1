// What a body asks to have generated, and the modes that need no search.
#include "sim/scene/collision.h"

#include "sim/scene/scale.h"
#include "sim/shape/polytope.h"

// A side below this share of the longest is rounding error, and the mesh is flat.
#define FLAT_SHARE 1e-5f

bool tb_wants_generated_collision(const tb_msg_Body *body) {
    return body->mesh && body->colliders.count == 0 && !tb_is_character(body) &&
           !(body->has_collision && body->collision.mode == tb_msg_Collision_Mode_NONE);
}

bool tb_check_collision_options(const tb_msg_Collision *options, tb_error *error) {
    if (options->has_tolerance && !(options->tolerance > 0 && options->tolerance <= 1)) {
        return tb_fail(error, TB_INVALID, "tolerance is %g, and must be above 0 and at most 1", options->tolerance);
    }
    if (options->has_tolerance_metres && !(options->tolerance_metres > 0)) {
        return tb_fail(error, TB_INVALID, "tolerance_metres is %g, and must be above 0", options->tolerance_metres);
    }
    if (options->has_max_parts && options->max_parts == 0) {
        return tb_fail(error, TB_INVALID, "max_parts is 0, and must be at least 1");
    }
    return true;
}

// `given` is NULL for the defaults. Absent fields come out as 0, so that two requests compare field by field.
static tb_msg_CookedCollision canonical_request(const tb_msg_Collision *given, bool is_static, bool is_stretched) {
    tb_msg_Collision options = {.has_mode = true, .has_tolerance = true, .tolerance = TB_DEFAULT_TOLERANCE};
    options.mode = given ? given->mode : tb_msg_Collision_Mode_AUTO;
    if (given && options.mode != tb_msg_Collision_Mode_MESH && options.mode != tb_msg_Collision_Mode_NONE) {
        options.tolerance = given->has_tolerance ? given->tolerance : TB_DEFAULT_TOLERANCE;
        options.has_tolerance_metres = given->has_tolerance_metres;
        options.tolerance_metres = given->has_tolerance_metres ? given->tolerance_metres : 0;
        options.has_max_parts = given->has_max_parts && (options.mode == tb_msg_Collision_Mode_AUTO ||
                                                         options.mode == tb_msg_Collision_Mode_DECOMPOSE);
        options.max_parts = options.has_max_parts ? given->max_parts : 0;
    }
    if (given && options.mode == tb_msg_Collision_Mode_MESH) {
        options.complex_mesh = given->complex_mesh;
        options.lod = given->complex_mesh ? 0 : given->lod;
    }
    bool is_auto = options.mode == tb_msg_Collision_Mode_AUTO;
    return (tb_msg_CookedCollision){.has_options = true,
                                    .options = options,
                                    .for_static = is_auto && is_static,
                                    .for_stretched = is_auto && is_stretched};
}

tb_msg_CookedCollision tb_collision_request(const tb_msg_Body *body) {
    return canonical_request(body->has_collision ? &body->collision : NULL, body->type == tb_msg_Body_Type_STATIC,
                             !tb_is_even_scale(TB_GET_VEC3(body, scale, tb_splat(1))));
}

static tb_msg_CookedCollision request_of(const tb_msg_CookedCollision *cooked) {
    return canonical_request(cooked->has_options ? &cooked->options : NULL, cooked->for_static, cooked->for_stretched);
}

static bool is_same_request(const tb_msg_CookedCollision *a, const tb_msg_CookedCollision *b) {
    const char *names[] = {a->options.complex_mesh, b->options.complex_mesh};
    return a->for_static == b->for_static && a->for_stretched == b->for_stretched &&
           a->options.mode == b->options.mode && a->options.tolerance == b->options.tolerance &&
           a->options.tolerance_metres == b->options.tolerance_metres && a->options.max_parts == b->options.max_parts &&
           a->options.lod == b->options.lod &&
           (names[0] && names[1] ? strcmp(names[0], names[1]) == 0 : names[0] == names[1]);
}

const tb_msg_CookedCollision *tb_find_cooked(const tb_msg_Mesh *mesh, const tb_msg_CookedCollision *request) {
    tb_msg_CookedCollision wanted = request_of(request);
    for (size_t i = 0; i < mesh->cooked.count; i++) {
        if (mesh->cooked.items[i].authored && wanted.options.mode == tb_msg_Collision_Mode_AUTO) {
            return &mesh->cooked.items[i];
        }
        tb_msg_CookedCollision held = request_of(&mesh->cooked.items[i]);
        if (is_same_request(&held, &wanted)) {
            return &mesh->cooked.items[i];
        }
    }
    return NULL;
}

float tb_allowed_gap(const tb_msg_Collision *options, float longest_side) {
    float gap = longest_side * (options->has_tolerance ? options->tolerance : TB_DEFAULT_TOLERANCE);
    return options->has_tolerance_metres ? tb_minf(gap, options->tolerance_metres) : gap;
}

tb_vec3 tb_solid_half_extents(tb_aabb bounds, float thickness) {
    tb_vec3 half = tb_aabb_half_extents(bounds);
    float flat = FLAT_SHARE * tb_largest(half);
    tb_vec3 least = tb_scale(tb_v3(half.x <= flat, half.y <= flat, half.z <= flat), 0.5f * thickness);
    return tb_max(tb_max(half, least), tb_splat(TB_MIN_SIZE));
}

static void box_around(const tb_centered_mesh *centered, const tb_msg_Collision *options, tb_msg_Collider *collider) {
    float longest = 2 * tb_largest(tb_aabb_half_extents(centered->bounds));
    float thickness = tb_minf(0.5f * tb_allowed_gap(options, longest), TB_THICKEST_SHEET);
    collider->which_shape = tb_msg_Collider_box_tag;
    TB_SET_VEC3(collider, position, tb_add(centered->origin, tb_aabb_center(centered->bounds)));
    TB_SET_VEC3(&collider->shape.box, half_extents, tb_solid_half_extents(centered->bounds, thickness));
}

bool tb_wrap_in_convex(const tb_vec3 *points, size_t count, int max_vertices, tb_arena *arena,
                       tb_msg_Collider *collider, tb_error *error) {
    tb_hull *hull = tb_hull_create(points, count, max_vertices, error);
    if (!hull) {
        return false;
    }
    tb_msg_Convex *convex = &collider->shape.convex;
    collider->which_shape = tb_msg_Collider_convex_tag;
    convex->points.count = convex->points.capacity = 3 * (size_t)hull->vertex_count;
    convex->points.items = tb_arena_copy(arena, hull->vertices, convex->points.count * sizeof(float));
    tb_hull_release(hull);
    return convex->points.items || tb_fail_memory(error);
}

bool tb_plain_collider(const tb_msg_Mesh *mesh, const tb_centered_mesh *centered, const tb_msg_Collision *options,
                       tb_arena *arena, tb_msg_Collider *collider, tb_error *error) {
    memset(collider, 0, sizeof *collider);
    switch (options->mode) {
    case tb_msg_Collision_Mode_AABB:
        box_around(centered, options, collider);
        return true;
    case tb_msg_Collision_Mode_HULL:
        TB_SET_VEC3(collider, position, centered->origin);
        return tb_wrap_in_convex(centered->vertices, centered->vertex_count, TB_GENERATED_HULL_VERTICES, arena,
                                 collider, error);
    case tb_msg_Collision_Mode_MESH:
        collider->which_shape = tb_msg_Collider_triangle_mesh_tag;
        collider->shape.triangle_mesh.mesh = mesh->name;
        return true;
    case tb_msg_Collision_Mode_LEVEL_SET:
        collider->which_shape = tb_msg_Collider_level_set_tag;
        collider->shape.level_set.mesh = mesh->name;
        return true;
    default:
        return tb_fail(error, TB_INTERNAL, "this collision mode gives no single collider");
    }
}
