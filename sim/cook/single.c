#include "sim/cook/single.h"

#include "sim/cook/fit_ball.h"
#include "sim/cook/fit_hull.h"
#include "sim/cook/fit_primitive.h"
#include "sim/cook/screen.h"

enum {
    FEWEST_BALL_VERTICES = 64 // the corners of a box or a cylinder lie on a ball too
};

// Shares of the longest side.
#define FINEST_GAP_SHARE 0.004 // the time that a measurement may take grows with the inverse square of this
#define EXACT_SHARE 2e-5f      // what is left of an exact fit in a file with six digits

// A static body's primitive stays within this share of its own thickness. The tolerance alone would let one box fill
// the doorway of a long wall, or flatten a wide landscape.
#define STATIC_THICKNESS_SHARE 0.4f

// A later kind of primitive must bring the slack below this share, or the earlier and simpler one stands.
#define BETTER_SHARE 0.8f

static tb_gap_limits limits_for(const tb_cooking *job, double allowed, double hopeless) {
    double negligible = fmax(0.5 * allowed, FINEST_GAP_SHARE * job->longest_side);
    return (tb_gap_limits){fmax(negligible, 4 * TB_MIN_SIZE), hopeless};
}

static bool measure(tb_cooking *job, const tb_primitive *primitive, tb_gap_limits limits, tb_single *result,
                    tb_error *error) {
    result->collider = tb_primitive_collider(primitive, job->centered.origin);
    return tb_measure_primitive_gap(&job->surface, primitive, limits, &result->gap) || tb_fail_memory(error);
}

static tb_primitive bounding_box(const tb_cooking *job) {
    tb_aabb bounds = job->centered.bounds;
    return (tb_primitive){{.kind = TB_BOX, .box = {tb_solid_half_extents(bounds, job->thickest_sheet)}},
                          {tb_aabb_center(bounds), TB_QUAT_IDENTITY}};
}

bool tb_single_aabb(tb_cooking *job, tb_single *result, tb_error *error) {
    tb_primitive box = bounding_box(job);
    return measure(job, &box, limits_for(job, job->allowed_gap, INFINITY), result, error);
}

bool tb_single_hull(tb_cooking *job, tb_single *result, tb_error *error) {
    tb_polytope solid;
    if (!tb_fit_hull(job->surface.vertices, job->surface.vertex_count, job->thickest_sheet, &job->scratch, &solid,
                     error)) {
        return false;
    }
    tb_gap_limits limits = limits_for(job, job->allowed_gap, INFINITY);
    return (tb_hull_collider(&solid, job->centered.origin, job->arena, &result->collider) &&
            tb_measure_gap(&job->surface, &solid, limits, &result->gap)) ||
           tb_fail_memory(error);
}

bool tb_single_primitive(tb_cooking *job, tb_shape_kind kind, tb_single *result, tb_error *error) {
    // A speck has no hull, so its box stands in for it.
    tb_primitive fit = bounding_box(job);
    tb_vec3 corners[8];
    for (int i = 0; i < 8; i++) {
        corners[i] = tb_primitive_support(&fit, tb_v3(i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1));
    }
    bool is_speck = tb_cooking_is_speck(job);
    return tb_fit_primitive(kind, is_speck ? corners : job->surface.vertices, is_speck ? 8 : job->surface.vertex_count,
                            job->thickest_sheet, TB_FIT_THOROUGH, &job->scratch, &fit, error) &&
           measure(job, &fit, limits_for(job, job->allowed_gap, INFINITY), result, error);
}

// Whether the mesh has something well inside the primitive, or faces inwards. Its walls may fit, but it is a place to
// be in, which the primitive would fill.
static bool has_interior(const tb_cooking *job, const tb_primitive *primitive) {
    if (tb_smallest(tb_primitive_half_size(primitive)) <= job->allowed_gap) {
        return false;
    }
    double volume = 0;
    for (size_t i = 0; i < job->surface.triangle_count; i++) {
        tb_precise center = tb_surface_center(&job->surface, i);
        if (tb_primitive_distance(primitive, tb_narrow(center)) < -job->allowed_gap) {
            return true;
        }
        tb_precise arm = tb_precise_sub(center, tb_widen(primitive->pose.position));
        volume += tb_precise_dot(arm, tb_surface_area(&job->surface, i)) / 6;
    }
    return volume < -0.5 * tb_shape_mass(&primitive->shape, 1).mass;
}

static float allowed_for(const tb_cooking *job, const tb_primitive *primitive) {
    float thickness = 2 * tb_smallest(tb_primitive_half_size(primitive));
    float for_static = tb_maxf(STATIC_THICKNESS_SHARE * thickness, tb_minf(thickness, job->thickest_sheet) * 0.6f);
    return job->request->for_static ? tb_minf(job->allowed_gap, for_static) : job->allowed_gap;
}

static bool accept_if_close(tb_cooking *job, const tb_primitive *primitive, tb_single *result, tb_error *error) {
    if (job->request->for_static && has_interior(job, primitive)) {
        return true;
    }
    float allowed = allowed_for(job, primitive);
    if (!measure(job, primitive, limits_for(job, allowed, allowed), result, error)) {
        return false;
    }
    result->gap = result->gap <= allowed ? result->gap : INFINITY;
    return true;
}

// A primitive round a hull.
typedef struct candidate {
    tb_primitive primitive;
    float slack; // how far it stands above the hull's faces
    float depth; // of the vertex that is farthest below its surface
} candidate;

static void appraise(const tb_polytope *hull, candidate *fit) {
    const tb_vec3 *points = hull->surface.points;
    fit->slack = fit->depth = 0;
    for (uint32_t i = 0; i < hull->polygon_count; i++) {
        tb_vec3 normal = tb_narrow(hull->polygons[i].normal);
        tb_vec3 corner = points[hull->corners[hull->polygons[i].first_corner]];
        fit->slack = tb_maxf(fit->slack, tb_dot(tb_sub(tb_primitive_support(&fit->primitive, normal), corner), normal));
    }
    for (uint32_t i = 0; i < hull->surface.point_count; i++) {
        fit->depth = tb_maxf(fit->depth, -tb_primitive_distance(&fit->primitive, points[i]));
    }
}

// A thin rod is within tolerance of several kinds, so the closest is taken and not the first.
static bool find_closest(tb_cooking *job, const tb_polytope *hull, candidate *best) {
    static const tb_shape_kind kinds[] = {TB_BOX, TB_SPHERE, TB_CYLINDER, TB_CAPSULE, TB_TAPERED_CAPSULE};
    float exact = EXACT_SHARE * job->longest_side;
    *best = (candidate){.slack = INFINITY};
    for (size_t i = 0; i < TB_COUNT(kinds); i++) {
        candidate fit;
        if (!tb_fit_primitive_to_hull(kinds[i], hull, TB_FIT_QUICK, &job->scratch, &fit.primitive)) {
            return false;
        }
        appraise(hull, &fit);
        if (fit.slack < BETTER_SHARE * best->slack && tb_cooking_allows(job, &fit.primitive)) {
            *best = fit;
            bool is_its_model = kinds[i] != TB_BOX && fit.depth <= exact && fit.slack <= job->allowed_gap;
            if (is_its_model || fit.slack <= exact) {
                break;
            }
        }
    }
    return true;
}

// A coarse model's faces sag below the curve that its vertices are on. Half way between them is half as far from both.
static void meet_half_way(candidate *fit) {
    tb_shape *shape = &fit->primitive.shape;
    fit->slack /= 2;
    if (shape->kind == TB_CYLINDER) {
        shape->cylinder.radius = tb_maxf(shape->cylinder.radius - fit->slack, TB_MIN_SIZE);
    } else {
        tb_primitive_grow(&fit->primitive, -fit->slack);
    }
}

static bool has_only_square_faces(const tb_surface *surface) {
    for (size_t i = 0; i < surface->triangle_count; i++) {
        tb_precise area = tb_surface_area(surface, i);
        if ((area.x != 0) + (area.y != 0) + (area.z != 0) > 1) {
            return false;
        }
    }
    return true;
}

static bool try_upright_box(tb_cooking *job, tb_single *result, tb_error *error) {
    tb_primitive box = bounding_box(job);
    if (has_only_square_faces(&job->surface) && !accept_if_close(job, &box, result, error)) {
        return false;
    }
    bool is_exact = result->gap <= tb_maxf(EXACT_SHARE * job->longest_side, 0.5f * job->thickest_sheet);
    result->gap = is_exact ? result->gap : INFINITY;
    return true;
}

static bool try_ball(tb_cooking *job, tb_single *result, tb_error *error) {
    size_t count = job->surface.vertex_count;
    if (count < FEWEST_BALL_VERTICES ||
        2 * tb_smallest(tb_aabb_half_extents(job->centered.bounds)) < 0.9f * job->longest_side) {
        return true;
    }
    tb_precise *points = TB_NEW_RAW(&job->scratch, tb_precise, count);
    if (!points) {
        return tb_fail_memory(error);
    }
    for (size_t i = 0; i < count; i++) {
        points[i] = tb_widen(job->surface.vertices[i]);
    }
    tb_ball ball = tb_fit_ball(points, count);
    tb_primitive sphere = {{.kind = TB_SPHERE, .sphere = {(float)ball.radius}},
                           {tb_narrow(ball.center), TB_QUAT_IDENTITY}};
    for (size_t i = 0; i < count; i++) {
        if (tb_primitive_distance(&sphere, job->surface.vertices[i]) < -10 * EXACT_SHARE * job->longest_side) {
            return true;
        }
    }
    return !tb_cooking_allows(job, &sphere) || accept_if_close(job, &sphere, result, error);
}

static bool try_every_kind(tb_cooking *job, tb_single *result, tb_error *error) {
    if (job->request->for_static && !tb_may_be_primitive(&job->surface, job->allowed_gap, job->thickest_sheet)) {
        return true;
    }
    tb_polytope hull;
    candidate best;
    if (!tb_polytope_build(job->surface.vertices, job->surface.vertex_count, TB_POLYTOPE_MAX_VERTICES,
                           job->thickest_sheet, &job->scratch, &hull, error)) {
        return false;
    }
    if (!find_closest(job, &hull, &best)) {
        return tb_fail_memory(error);
    }
    tb_primitive_enclose(&best.primitive, job->surface.vertices, job->surface.vertex_count);
    if (best.slack > job->allowed_gap && best.primitive.shape.kind != TB_BOX) {
        meet_half_way(&best);
    }
    return best.slack > job->allowed_gap || accept_if_close(job, &best.primitive, result, error);
}

// The first two need no hull, which is most of the cost.
bool tb_single_likeness(tb_cooking *job, tb_single *result, tb_error *error) {
    result->gap = INFINITY;
    return try_upright_box(job, result, error) && (result->gap < INFINITY || try_ball(job, result, error)) &&
           (result->gap < INFINITY || try_every_kind(job, result, error));
}
