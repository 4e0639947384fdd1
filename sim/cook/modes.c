#include "sim/cook/modes.h"

#include "sim/cook/fit_hull.h"
#include "sim/cook/gap.h"

// Of the longest side. The time that a measurement may take grows with the inverse square of this.
#define FINEST_GAP_SHARE 0.004

// One mesh, and the entry that is being made for it.
typedef struct cooking {
    const tb_msg_Mesh *mesh;
    tb_centered_mesh centered;
    tb_surface surface;
    float longest_side;
    tb_arena *arena;
    tb_arena scratch;

    const tb_msg_CookedCollision *request;
    float allowed_gap;    // in metres
    tb_progress progress; // of this entry
} cooking;

typedef struct fit {
    tb_msg_Collider collider;
    double gap; // in metres
} fit;

typedef bool fitter(cooking *job, fit *result, tb_error *error);

static bool measure(cooking *job, const tb_polytope *solid, double hopeless, fit *result, tb_error *error) {
    double negligible = fmax(0.5 * job->allowed_gap, FINEST_GAP_SHARE * job->longest_side);
    tb_gap_limits limits = {fmax(negligible, 4 * TB_MIN_SIZE), hopeless};
    return tb_measure_gap(&job->surface, solid, limits, &result->gap) || tb_fail_memory(error);
}

static bool plain_collider(cooking *job, tb_msg_Collision_Mode mode, fit *result, tb_error *error) {
    tb_msg_Collision options = job->request->options;
    options.mode = mode;
    result->gap = 0;
    return tb_plain_collider(job->mesh, &job->centered, &options, job->arena, &result->collider, error);
}

static bool try_aabb(cooking *job, double hopeless, fit *result, tb_error *error) {
    if (!plain_collider(job, tb_msg_Collision_Mode_AABB, result, error)) {
        return false;
    }
    tb_vec3 half = TB_GET_VEC3(&result->collider.shape.box, half_extents, tb_splat(0));
    tb_vec3 corners[8];
    for (int i = 0; i < 8; i++) {
        tb_vec3 signs = tb_v3(i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1);
        corners[i] = tb_add(tb_aabb_center(job->centered.bounds), tb_mul(half, signs));
    }
    tb_polytope solid;
    return tb_polytope_build(corners, 8, 8, 2 * tb_smallest(half), &job->scratch, &solid, error) &&
           measure(job, &solid, hopeless, result, error);
}

static bool fit_aabb(cooking *job, fit *result, tb_error *error) {
    return try_aabb(job, INFINITY, result, error);
}

static bool fit_hull(cooking *job, fit *result, tb_error *error) {
    float sheet = tb_minf(0.5f * job->allowed_gap, TB_THICKEST_SHEET);
    tb_polytope solid;
    if (!tb_fit_hull(job->centered.vertices, job->centered.vertex_count, sheet, &job->scratch, &solid, error)) {
        return false;
    }
    *result = (fit){.collider.which_shape = tb_msg_Collider_convex_tag};
    TB_SET_VEC3(&result->collider, position, job->centered.origin);
    tb_msg_Convex *convex = &result->collider.shape.convex;
    convex->points.count = convex->points.capacity = 3 * (size_t)solid.surface.point_count;
    convex->points.items = tb_arena_copy(job->arena, solid.surface.points, convex->points.count * sizeof(float));
    return convex->points.items ? measure(job, &solid, INFINITY, result, error) : tb_fail_memory(error);
}

static tb_precise area_of(const tb_surface *surface, size_t triangle) {
    return tb_precise_area(tb_surface_corner(surface, triangle, 0), tb_surface_corner(surface, triangle, 1),
                           tb_surface_corner(surface, triangle, 2));
}

static bool has_area(const tb_surface *surface) {
    for (size_t i = 0; i < surface->triangle_count; i++) {
        if (tb_precise_norm(area_of(surface, i)) > 2 * TB_LEAST_TRIANGLE_AREA) {
            return true;
        }
    }
    return false;
}

static bool fit_triangles(cooking *job, fit *result, tb_error *error) {
    if (!has_area(&job->surface)) {
        return tb_fail(error, TB_INVALID, "collision mode \"mesh\" needs a triangle with an area");
    }
    return plain_collider(job, tb_msg_Collision_Mode_MESH, result, error);
}

static tb_level_set *make_level_set(const cooking *job, uint32_t resolution, tb_error *error) {
    const tb_surface *surface = &job->surface;
    return tb_level_set_create(surface->vertices, surface->vertex_count, surface->indices, surface->triangle_count,
                               resolution, error);
}

static bool fit_level_set(cooking *job, fit *result, tb_error *error) {
    tb_level_set *set = make_level_set(job, TB_LEVEL_SET_DEFAULT_RESOLUTION, error);
    if (!set) {
        return false;
    }
    bool is_fitted = plain_collider(job, tb_msg_Collision_Mode_LEVEL_SET, result, error) &&
                     (tb_measure_level_set_gap(&job->surface, set, &result->gap) || tb_fail_memory(error));
    tb_level_set_release(set);
    return is_fitted;
}

static bool cook_grid(cooking *job, tb_msg_CookedLevelSet *cooked, tb_error *error) {
    tb_level_set *set = make_level_set(job, cooked->resolution, error);
    if (!set) {
        return tb_fail_at(error, "level_set");
    }
    const tb_distance_grid *grid = tb_level_set_grid(set);
    TB_SET_VEC3(cooked, origin, grid->origin);
    TB_SET_VEC3(cooked, spacing, grid->spacing);
    cooked->counts.count = 3;
    cooked->counts.items = tb_arena_copy(job->arena, grid->counts, sizeof grid->counts);
    cooked->distances.count = (size_t)grid->counts[0] * grid->counts[1] * grid->counts[2];
    cooked->distances.items = tb_arena_copy(job->arena, grid->values, cooked->distances.count * sizeof(float));
    tb_level_set_release(set);
    return (cooked->counts.items && cooked->distances.items) || tb_fail_memory(error);
}

// Whether the mesh has something well inside its bounds, or faces inwards. Its walls may fit a box, but it is a place
// to be in, which the box would fill.
static bool has_interior(const cooking *job) {
    const tb_surface *surface = &job->surface;
    tb_aabb core = tb_aabb_grow(job->centered.bounds, -job->allowed_gap);
    tb_vec3 half = tb_aabb_half_extents(job->centered.bounds);
    if (tb_smallest(half) <= job->allowed_gap) {
        return false;
    }
    double volume = 0;
    for (size_t i = 0; i < surface->triangle_count; i++) {
        tb_precise sum = tb_precise_add(tb_surface_corner(surface, i, 0), tb_surface_corner(surface, i, 1));
        tb_vec3 center = tb_narrow(tb_precise_scale(tb_precise_add(sum, tb_surface_corner(surface, i, 2)), 1.0 / 3));
        if (tb_aabb_contains(core, (tb_aabb){center, center})) {
            return true;
        }
        volume += tb_precise_dot(tb_widen(tb_sub(center, tb_aabb_center(core))), area_of(surface, i)) / 6;
    }
    return volume < -4.0 * half.x * half.y * half.z;
}

static bool fit_best(cooking *job, fit *result, tb_error *error) {
    bool keeps_triangles = job->request->for_static && has_area(&job->surface);
    if (keeps_triangles && has_interior(job)) {
        return fit_triangles(job, result, error);
    }
    if (!try_aabb(job, job->allowed_gap, result, error)) {
        return false;
    }
    // With no triangles nothing shows that the box's corners are empty, and a speck has no hull.
    bool is_speck = job->longest_side < 4 * TB_MIN_SIZE;
    if (is_speck || (result->gap <= job->allowed_gap && job->surface.triangle_count > 0)) {
        return true;
    }
    return keeps_triangles ? fit_triangles(job, result, error) : fit_hull(job, result, error);
}

// The mode `none` is never cooked.
static const struct {
    fitter *fit;
    bool aims_at_tolerance;
} modes[] = {
    [tb_msg_Collision_Mode_AUTO] = {fit_best, true},
    [tb_msg_Collision_Mode_AABB] = {fit_aabb, false},
    [tb_msg_Collision_Mode_HULL] = {fit_hull, false},
    [tb_msg_Collision_Mode_MESH] = {fit_triangles, false},
    [tb_msg_Collision_Mode_LEVEL_SET] = {fit_level_set, false},
};

static bool cook_entry(cooking *job, tb_msg_CookedCollision *entry, bool *misses, tb_error *error) {
    size_t mode = entry->options.mode;
    if (mode >= TB_COUNT(modes) || !modes[mode].fit) {
        return tb_fail(error, TB_INVALID, "collision mode %zu generates nothing", mode);
    }
    job->request = entry;
    job->allowed_gap = tb_allowed_gap(&entry->options, job->longest_side);
    fit result;
    if (!modes[mode].fit(job, &result, error)) {
        return false;
    }
    entry->error = job->longest_side > TB_MIN_SIZE ? (float)(result.gap / job->longest_side) : 0;
    *misses = modes[mode].aims_at_tolerance && entry->error > 0 && result.gap > job->allowed_gap;
    entry->colliders.items = tb_arena_copy(job->arena, &result.collider, sizeof result.collider);
    entry->colliders.count = entry->colliders.capacity = 1;
    return entry->colliders.items || tb_fail_memory(error);
}

// A mesh's entries and level sets, each counted as an equal share of its work.
typedef struct steps {
    tb_progress whole;
    size_t done, count;
} steps;

static void report_step(void *context, float share) {
    const steps *work = context;
    tb_report_progress(work->whole, ((float)work->done + share) / (float)work->count);
}

static void end_step(steps *work) {
    report_step(work, 1);
    work->done++;
}

bool tb_cook_mesh(tb_msg_Mesh *mesh, size_t first, size_t first_grid, bool *misses, tb_progress progress,
                  tb_arena *arena, tb_error *error) {
    steps work = {.whole = progress, .count = mesh->cooked.count - first + mesh->level_sets.count - first_grid};
    cooking job = {.mesh = mesh, .arena = arena, .progress = {report_step, &work}};
    bool is_cooked = tb_center_mesh(mesh, &job.scratch, &job.centered, error);
    job.surface = (tb_surface){.vertices = job.centered.vertices,
                               .vertex_count = job.centered.vertex_count,
                               .indices = mesh->indices.items,
                               .triangle_count = mesh->indices.count / 3};
    job.longest_side = 2 * tb_largest(tb_aabb_half_extents(job.centered.bounds));
    if (is_cooked && !(tb_is_in_range(job.centered.bounds.min) && tb_is_in_range(job.centered.bounds.max))) {
        is_cooked = tb_fail(error, TB_INVALID, "it reaches over %g m from its pivot", TB_MAX_DISTANCE);
    }
    for (size_t i = first; is_cooked && i < mesh->cooked.count; i++) {
        is_cooked = cook_entry(&job, &mesh->cooked.items[i], &misses[i - first], error);
        end_step(&work);
    }
    for (size_t i = first_grid; is_cooked && i < mesh->level_sets.count; i++) {
        is_cooked = cook_grid(&job, &mesh->level_sets.items[i], error);
        end_step(&work);
    }
    tb_surface_free(&job.surface);
    tb_arena_free(&job.scratch);
    return is_cooked;
}
