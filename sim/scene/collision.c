// What a body asks to have generated, and the modes that need no search.
#include "sim/scene/collision.h"

#define DEFAULT_TOLERANCE 0.02f

// A side below this share of the longest is rounding error, and the mesh is flat.
#define FLAT_SHARE 1e-5f

// A flat mesh's box is no thicker than this many metres, so that what rests on a wide floor does not seem to hover.
#define THICKEST_SHEET 0.01f

bool tb_wants_generated_collision(const tb_msg_Body *body) {
    return body->mesh && body->colliders.count == 0 &&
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
static tb_msg_CookedCollision canonical_request(const tb_msg_Collision *given, bool is_static) {
    tb_msg_Collision options = {.has_mode = true, .has_tolerance = true, .tolerance = DEFAULT_TOLERANCE};
    options.mode = given ? given->mode : tb_msg_Collision_Mode_AUTO;
    if (given && options.mode != tb_msg_Collision_Mode_MESH && options.mode != tb_msg_Collision_Mode_NONE) {
        options.tolerance = given->has_tolerance ? given->tolerance : DEFAULT_TOLERANCE;
        options.has_tolerance_metres = given->has_tolerance_metres;
        options.tolerance_metres = given->has_tolerance_metres ? given->tolerance_metres : 0;
        options.has_max_parts = given->has_max_parts && options.mode == tb_msg_Collision_Mode_AUTO;
        options.max_parts = options.has_max_parts ? given->max_parts : 0;
    }
    bool for_static = is_static && options.mode == tb_msg_Collision_Mode_AUTO;
    return (tb_msg_CookedCollision){.has_options = true, .options = options, .for_static = for_static};
}

tb_msg_CookedCollision tb_collision_request(const tb_msg_Body *body) {
    return canonical_request(body->has_collision ? &body->collision : NULL, body->type == tb_msg_Body_Type_STATIC);
}

static tb_msg_CookedCollision request_of(const tb_msg_CookedCollision *cooked) {
    return canonical_request(cooked->has_options ? &cooked->options : NULL, cooked->for_static);
}

const tb_msg_CookedCollision *tb_find_cooked(const tb_msg_Mesh *mesh, const tb_msg_CookedCollision *request) {
    tb_msg_CookedCollision wanted = request_of(request);
    for (size_t i = 0; i < mesh->cooked.count; i++) {
        if (mesh->cooked.items[i].authored && wanted.options.mode == tb_msg_Collision_Mode_AUTO) {
            return &mesh->cooked.items[i];
        }
        tb_msg_CookedCollision held = request_of(&mesh->cooked.items[i]);
        if (held.for_static == wanted.for_static && held.options.mode == wanted.options.mode &&
            held.options.tolerance == wanted.options.tolerance &&
            held.options.tolerance_metres == wanted.options.tolerance_metres &&
            held.options.max_parts == wanted.options.max_parts) {
            return &mesh->cooked.items[i];
        }
    }
    return NULL;
}

float tb_allowed_gap(const tb_msg_Collision *options, float longest_side) {
    float gap = longest_side * (options->has_tolerance ? options->tolerance : DEFAULT_TOLERANCE);
    return options->has_tolerance_metres ? tb_minf(gap, options->tolerance_metres) : gap;
}

static void box_around(const tb_centered_mesh *centered, const tb_msg_Collision *options, tb_msg_Collider *collider) {
    tb_msg_Box *box = &collider->shape.box;
    collider->which_shape = tb_msg_Collider_box_tag;
    TB_SET_VEC3(collider, position, tb_add(centered->origin, tb_aabb_center(centered->bounds)));
    TB_SET_VEC3(box, half_extents, tb_aabb_half_extents(centered->bounds));

    float half_longest = tb_largest(tb_aabb_half_extents(centered->bounds));
    float thickness = tb_minf(0.5f * tb_allowed_gap(options, 2 * half_longest), THICKEST_SHEET);
    for (int axis = 0; axis < 3; axis++) {
        float *half = &box->half_extents[axis];
        *half = tb_maxf(*half, *half <= FLAT_SHARE * half_longest ? 0.5f * thickness : 0);
        *half = tb_maxf(*half, TB_MIN_SIZE);
    }
}

static bool hull_around(const tb_centered_mesh *centered, tb_arena *arena, tb_msg_Collider *collider, tb_error *error) {
    tb_hull *hull = tb_hull_create(centered->vertices, centered->vertex_count, TB_GENERATED_HULL_VERTICES, error);
    if (!hull) {
        return false;
    }
    tb_msg_Convex *convex = &collider->shape.convex;
    collider->which_shape = tb_msg_Collider_convex_tag;
    TB_SET_VEC3(collider, position, centered->origin);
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
        return hull_around(centered, arena, collider, error);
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
