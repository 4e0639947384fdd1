#include "sim/cook/cooking.h"

#include "sim/scene/scale.h"

// A triangle is a line if its height is below this share of its coordinates, which is about their rounding.
#define LINE_SHARE (2 * FLT_EPSILON)

static bool has_area(const tb_surface *surface, size_t triangle) {
    tb_aabb bounds = tb_surface_bounds(surface, triangle);
    double length = tb_largest(tb_sub(bounds.max, bounds.min));
    double rounding = LINE_SHARE * tb_largest(tb_aabb_reach(bounds, tb_splat(0)));
    double least = fmax(length * rounding, 2 * TB_LEAST_TRIANGLE_AREA);
    tb_precise area = tb_surface_area(surface, triangle);
    return tb_precise_dot(area, area) > least * least;
}

// Moves each vertex that no triangle uses onto one that is used, and finds the bounds again.
static bool gather_strays(tb_cooking *job) {
    tb_centered_mesh *centered = &job->centered;
    bool *is_used = TB_NEW(&job->scratch, bool, centered->vertex_count);
    if (!is_used) {
        return false;
    }
    for (size_t i = 0; i < 3 * job->surface.triangle_count; i++) {
        is_used[job->surface.indices[i]] = true;
    }
    centered->bounds = TB_AABB_EMPTY;
    for (size_t i = 0; i < centered->vertex_count; i++) {
        centered->vertices[i] = centered->vertices[is_used[i] ? i : job->surface.indices[0]];
        centered->bounds = tb_aabb_include(centered->bounds, centered->vertices[i]);
    }
    return true;
}

// A triangle of no area cannot be seen, so it must not stretch the collision.
static bool drop_lines(tb_cooking *job) {
    tb_surface *surface = &job->surface;
    size_t kept = 0;
    while (kept < surface->triangle_count && has_area(surface, kept)) {
        kept++;
    }
    job->has_area = kept > 0;
    if (kept == surface->triangle_count) {
        return true;
    }
    uint32_t *indices = tb_arena_copy(&job->scratch, surface->indices, 3 * surface->triangle_count * sizeof *indices);
    if (!indices) {
        return false;
    }
    for (size_t i = kept + 1; i < surface->triangle_count; i++) {
        if (has_area(surface, i)) {
            memcpy(&indices[3 * kept++], &surface->indices[3 * i], 3 * sizeof *indices);
        }
    }
    job->has_area = kept > 0;
    if (!job->has_area) {
        return true;
    }
    surface->indices = indices;
    surface->triangle_count = kept;
    return gather_strays(job);
}

bool tb_cooking_begin(tb_cooking *job, tb_error *error) {
    if (!tb_center_mesh(job->mesh, &job->scratch, &job->centered, error)) {
        return false;
    }
    if (!tb_is_in_range(job->centered.bounds.min) || !tb_is_in_range(job->centered.bounds.max)) {
        return tb_fail(error, TB_INVALID, "it reaches over %g m from its pivot", TB_MAX_DISTANCE);
    }
    job->surface = (tb_surface){.vertices = job->centered.vertices,
                                .vertex_count = job->centered.vertex_count,
                                .indices = job->mesh->indices.items,
                                .triangle_count = job->mesh->indices.count / 3};
    if (!drop_lines(job)) {
        return tb_fail_memory(error);
    }
    job->longest_side = 2 * tb_largest(tb_aabb_half_extents(job->centered.bounds));
    return true;
}

void tb_cooking_end(tb_cooking *job) {
    tb_surface_free(&job->surface);
    tb_arena_free(&job->scratch);
}

static void allow_for(tb_cooking *job, tb_vec3 scale) {
    tb_vec3 size = tb_sub(job->centered.bounds.max, job->centered.bounds.min);
    float longest = tb_largest(tb_mul(size, tb_abs(scale)));
    float gap = tb_allowed_gap(&job->request->options, longest);
    job->allowed_gap = tb_minf(job->allowed_gap, gap / tb_largest(tb_abs(scale)));

    // A floor is often a unit square, stretched along the ground alone.
    tb_vec3 flat = tb_v3(size.x == 0, size.y == 0, size.z == 0);
    float across = tb_largest(tb_abs(tb_is_zero(flat) ? scale : tb_mul(flat, scale)));
    job->thickest_sheet = tb_minf(job->thickest_sheet, tb_minf(0.5f * job->allowed_gap, TB_THICKEST_SHEET / across));
}

void tb_cooking_aim(tb_cooking *job, const tb_msg_CookedCollision *request, tb_scales scales) {
    job->request = request;
    job->scales = scales;
    job->allowed_gap = job->thickest_sheet = INFINITY;
    for (size_t i = 0; i < scales.count; i++) {
        allow_for(job, scales.items[i]);
    }
    if (scales.count == 0) {
        allow_for(job, tb_splat(1));
    }
}

bool tb_cooking_allows(const tb_cooking *job, const tb_primitive *primitive) {
    for (size_t i = 0; job->request->for_stretched && i < job->scales.count; i++) {
        if (!tb_stays_round(primitive->shape.kind, primitive->pose.rotation, job->scales.items[i])) {
            return false;
        }
    }
    return true;
}
