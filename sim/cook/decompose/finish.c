#include "sim/cook/decompose/finish.h"

#include "sim/cook/fit_primitive.h"
#include "sim/scene/outline.h"

enum {
    OUTLINE_SEGMENTS = 32
};

#define OUTLINE_SAG 0.01f // of a round shape's radius: how far inside it those segments may be

// These are shares of the tolerance.
#define SHAVED_SHARE 0.2f // what may be shaved off a hull to save vertices
#define PROUD_SHARE 0.15f // how far a primitive may pass the model's bounds, where it would change how the body rests
#define UNSEEN_SHARE 0.5f // a gap below this is only sampled, since a full search for it would cost more than the rest

// A shape that costs more to collide must be tighter by its weight to be preferred.
static const struct {
    tb_shape_kind kind;
    float weight;
} primitives[] = {
    {TB_SPHERE, 1}, {TB_CAPSULE, 1.02f}, {TB_BOX, 1.04f}, {TB_TAPERED_CAPSULE, 1.08f}, {TB_CYLINDER, 1.08f},
};

static float radius_of(const tb_shape *shape) {
    switch (shape->kind) {
    case TB_SPHERE:
        return shape->sphere.radius;
    case TB_CAPSULE:
        return shape->capsule.radius;
    case TB_TAPERED_CAPSULE:
        return tb_maxf(shape->tapered_capsule.radius_top, shape->tapered_capsule.radius_bottom);
    case TB_CYLINDER:
        return 0.5f * shape->cylinder.radius; // it curves only one way
    default:
        return 0;
    }
}

// Triangles that straddle the primitive's surface, in the scratch.
static bool outline_primitive(tb_workshop *shop, tb_primitive primitive, tb_surface *surface) {
    tb_primitive_grow(&primitive, 0.5f * OUTLINE_SAG * radius_of(&primitive.shape));
    tb_outline outline = {0};
    if (!tb_shape_outline(&primitive.shape, OUTLINE_SEGMENTS, &shop->scratch, &outline)) {
        return false;
    }
    for (size_t i = 0; i < outline.vertices.count; i++) {
        outline.vertices.items[i] = tb_transform_point(primitive.pose, outline.vertices.items[i]);
    }
    *surface = (tb_surface){.vertices = outline.vertices.items,
                            .indices = outline.indices.items,
                            .triangle_count = outline.indices.count / 3};
    return true;
}

bool tb_find_primitive(tb_workshop *shop, const tb_part *part, float limit, tb_primitive *primitive, bool *fits) {
    tb_arena_reset(&shop->scratch);
    *fits = false;
    tb_polytope hull;
    tb_error error;
    if (!tb_polytope_build(part->points.items, part->points.count, TB_POLYTOPE_MAX_VERTICES, shop->sheet,
                           &shop->scratch, &hull, &error)) {
        return error.code == TB_INVALID;
    }
    tb_aabb room = tb_aabb_grow(shop->model.bounds, PROUD_SHARE * shop->tolerance);
    float least = INFINITY;
    for (size_t i = 0; i < TB_COUNT(primitives); i++) {
        tb_primitive trial;
        if (!tb_fit_primitive_to_hull(primitives[i].kind, &hull, TB_FIT_QUICK, &shop->scratch, &trial)) {
            return false;
        }
        float cost = primitives[i].weight * tb_shape_mass(&trial.shape, 1).mass;
        float allowed = limit - 0.5f * OUTLINE_SAG * radius_of(&trial.shape);
        if (cost >= least || allowed < 0.5f * limit || !tb_cooking_allows(shop->job, &trial) ||
            !tb_aabb_contains(room, tb_shape_bounds(&trial.shape, trial.pose))) {
            continue;
        }
        tb_surface surface;
        if (!outline_primitive(shop, trial, &surface)) {
            return false;
        }
        tb_air_search search = {.ignored = allowed / TB_AIR_SLACK, .slack = INFINITY};
        tb_air_search_in(&shop->air, &surface, &search);
        if (search.gap == 0) {
            least = cost;
            *primitive = trial;
            *fits = true;
        }
    }
    return true;
}

static void measure(tb_workshop *shop, const tb_surface *surface, float *gap) {
    float unseen = UNSEEN_SHARE * shop->tolerance;
    for (size_t i = 0; i < surface->triangle_count && *gap < unseen; i++) {
        tb_vec3 a = tb_narrow(tb_surface_corner(surface, i, 0));
        tb_vec3 middle = tb_narrow(
            tb_precise_scale(tb_precise_add(tb_surface_corner(surface, i, 1), tb_surface_corner(surface, i, 2)), 0.5));
        *gap = tb_maxf(*gap, tb_maxf(tb_air_height(&shop->air, a), tb_air_height(&shop->air, middle)));
        *gap = tb_maxf(*gap, tb_air_height(&shop->air, tb_lerp(a, middle, 2.0f / 3)));
    }
    tb_air_search search = {.ignored = tb_maxf(*gap, unseen), .slack = TB_AIR_SLACK};
    tb_air_search_in(&shop->air, surface, &search);
    *gap = tb_maxf(*gap, search.gap);
}

static bool is_within(tb_workshop *shop, const tb_part *part, const tb_polytope *hull, float overhang, float limit) {
    if (tb_overhang(part->points.items, part->points.count, &hull->surface) > overhang) {
        return false;
    }
    tb_air_search search = {.ignored = limit / TB_AIR_SLACK, .slack = INFINITY};
    tb_search_hull(shop, &hull->surface, &search);
    return search.gap == 0;
}

// Whether a hull reaches each side of the model's bounds that the part does, so that the body stands as it was drawn.
static bool keeps_footing(const tb_workshop *shop, const tb_part *part, const tb_quickhull *hull) {
    tb_aabb inner = tb_aabb_grow(shop->model.bounds, -shop->blur);
    for (int side = 0; side < TB_BOX_SIDES; side++) {
        tb_vec3 normal = tb_side_normal(side);
        tb_plane plane = {normal, tb_dot(normal, side % 2 ? inner.max : inner.min)};
        int owed = 0;
        for (size_t i = 0; i < part->points.count && owed < 4; i++) {
            owed += tb_plane_height(plane, part->points.items[i]) > 0;
        }
        for (uint32_t i = 0; i < hull->point_count; i++) {
            owed -= tb_plane_height(plane, hull->points[i]) > 0;
        }
        if (owed > 0) {
            return false;
        }
    }
    return true;
}

// Takes the first that fits of: a hull of few vertices, one that keeps the large faces, and the shell itself.
static bool choose_hull(tb_workshop *shop, const tb_part *part, float limit, tb_polytope *hull, tb_error *error) {
    static const uint32_t budgets[] = {8, 12, 16, 24};
    const tb_vec3 *points = part->points.items;
    tb_arena_reset(&shop->scratch);
    for (size_t i = 0; i < TB_COUNT(budgets) && budgets[i] < part->points.count; i++) {
        if (!tb_polytope_build(points, part->points.count, budgets[i], shop->sheet, &shop->scratch, hull, error)) {
            return false;
        }
        if (keeps_footing(shop, part, &hull->surface) &&
            is_within(shop, part, hull, SHAVED_SHARE * shop->tolerance, limit)) {
            return true;
        }
    }
    return tb_fit_hull(points, part->points.count, shop->sheet, &shop->scratch, hull, error) &&
           (is_within(shop, part, hull, limit, limit) ||
            tb_polytope_build(part->shell.vertices, part->shell.vertex_count, TB_COOKED_HULL_VERTICES, shop->sheet,
                              &shop->scratch, hull, error));
}

static bool finish_as_hull(tb_workshop *shop, const tb_part *part, float limit, tb_vec3 origin,
                           tb_msg_Collider *collider, float *gap, tb_error *error) {
    tb_polytope hull;
    if (!choose_hull(shop, part, limit, &hull, error)) {
        return false;
    }
    uint32_t indices[TB_SHELL_INDICES];
    tb_surface surface = tb_hull_surface(&hull.surface, indices);
    *gap = tb_maxf(*gap, (float)tb_overhang(part->skin.corners.items, part->skin.corners.count, &hull.surface));
    measure(shop, &surface, gap);
    return tb_hull_collider(&hull, origin, shop->job->arena, collider) || tb_fail_memory(error);
}

bool tb_finish_part(tb_workshop *shop, const tb_part *part, float limit, tb_msg_Collider *collider, float *gap,
                    tb_error *error) {
    tb_vec3 origin = tb_add(shop->job->centered.origin, shop->model.center);
    tb_primitive primitive;
    bool is_primitive = false;
    if (shop->allows_primitives && !tb_find_primitive(shop, part, limit, &primitive, &is_primitive)) {
        return tb_fail_memory(error);
    }
    if (!is_primitive) {
        return finish_as_hull(shop, part, limit, origin, collider, gap, error);
    }
    tb_surface surface;
    if (!outline_primitive(shop, primitive, &surface)) {
        return tb_fail_memory(error);
    }
    for (size_t i = 0; i < part->skin.corners.count; i++) {
        *gap = tb_maxf(*gap, tb_primitive_distance(&primitive, part->skin.corners.items[i]));
    }
    measure(shop, &surface, gap);
    *collider = tb_primitive_collider(&primitive, origin);
    return true;
}
