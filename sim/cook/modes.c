#include "sim/cook/modes.h"

#include "sim/cook/decompose/decompose.h"
#include "sim/cook/single.h"
#include "sim/cook/solid.h"

// Gives an entry its colliders, and says how wide their gap is, in metres.
typedef bool fitter(tb_cooking *job, tb_msg_CookedCollision *entry, double *gap, tb_error *error);

static bool keep(tb_cooking *job, const tb_single *fit, tb_msg_CookedCollision *entry, double *gap, tb_error *error) {
    *gap = fit->gap;
    return tb_push_in(job->arena, &entry->colliders, fit->collider) || tb_fail_memory(error);
}

static bool fit_aabb(tb_cooking *job, tb_msg_CookedCollision *entry, double *gap, tb_error *error) {
    tb_single fit;
    return tb_single_aabb(job, &fit, error) && keep(job, &fit, entry, gap, error);
}

static bool fit_hull(tb_cooking *job, tb_msg_CookedCollision *entry, double *gap, tb_error *error) {
    tb_single fit;
    return (tb_cooking_is_speck(job) ? tb_single_aabb : tb_single_hull)(job, &fit, error) &&
           keep(job, &fit, entry, gap, error);
}

static bool fit_primitive(tb_cooking *job, tb_msg_CookedCollision *entry, double *gap, tb_error *error) {
    static const tb_shape_kind kinds[] = {
        [tb_msg_Collision_Mode_BOX] = TB_BOX,           [tb_msg_Collision_Mode_SPHERE] = TB_SPHERE,
        [tb_msg_Collision_Mode_CAPSULE] = TB_CAPSULE,   [tb_msg_Collision_Mode_TAPERED_CAPSULE] = TB_TAPERED_CAPSULE,
        [tb_msg_Collision_Mode_CYLINDER] = TB_CYLINDER,
    };
    tb_single fit;
    return tb_single_primitive(job, kinds[entry->options.mode], &fit, error) && keep(job, &fit, entry, gap, error);
}

static bool measure_against(tb_cooking *job, tb_cooking *other, double *gap, tb_error *error) {
    if (!tb_cooking_begin(other, error)) {
        return false;
    }
    if (!other->has_area) {
        return tb_fail(error, TB_INVALID, "it has no triangle to collide with");
    }
    tb_vec3 offset = tb_sub(other->centered.origin, job->centered.origin);
    for (size_t i = 0; i < other->centered.vertex_count; i++) {
        other->centered.vertices[i] = tb_add(other->centered.vertices[i], offset);
    }
    return !job->has_area || tb_measure_mesh_gap(&job->surface, &other->surface, gap) || tb_fail_memory(error);
}

// The triangles are those of the complex collision, which may be another mesh's.
static bool fit_triangles(tb_cooking *job, tb_msg_CookedCollision *entry, double *gap, tb_error *error) {
    tb_cooking complex = {.mesh = tb_complex_mesh(job->meshes, job->mesh->name, &entry->options)};
    tb_single fit = {
        .collider = {.which_shape = tb_msg_Collider_triangle_mesh_tag, .shape.triangle_mesh.mesh = complex.mesh->name}};
    bool is_fitted =
        complex.mesh == job->mesh
            ? job->has_area || tb_fail(error, TB_INVALID, "collision mode \"mesh\" needs a triangle with an area")
            : measure_against(job, &complex, &fit.gap, error) || tb_fail_at(error, "mesh \"%s\"", complex.mesh->name);
    tb_cooking_end(&complex);
    return is_fitted && keep(job, &fit, entry, gap, error);
}

static tb_level_set *make_level_set(const tb_cooking *job, uint32_t resolution, tb_error *error) {
    const tb_surface *surface = &job->surface;
    return tb_level_set_create(surface->vertices, surface->vertex_count, surface->indices, surface->triangle_count,
                               resolution, error);
}

static bool fit_level_set(tb_cooking *job, tb_msg_CookedCollision *entry, double *gap, tb_error *error) {
    tb_level_set *set = make_level_set(job, TB_LEVEL_SET_DEFAULT_RESOLUTION, error);
    if (!set) {
        return false;
    }
    tb_single fit = {
        .collider = {.which_shape = tb_msg_Collider_level_set_tag, .shape.level_set.mesh = job->mesh->name}};
    bool is_measured = tb_measure_level_set_gap(&job->surface, set, &fit.gap) || tb_fail_memory(error);
    tb_level_set_release(set);
    return is_measured && keep(job, &fit, entry, gap, error);
}

static bool cook_grid(tb_cooking *job, tb_msg_CookedLevelSet *cooked, tb_error *error) {
    tb_level_set *set = make_level_set(job, cooked->resolution, error);
    if (!set) {
        return tb_fail_at(error, "level_set");
    }
    bool is_copied = tb_describe_level_set(set, job->arena, cooked);
    tb_level_set_release(set);
    return is_copied || tb_fail_memory(error);
}

static bool fit_parts(tb_cooking *job, tb_msg_CookedCollision *entry, double *gap, tb_error *error) {
    return (job->has_area && !tb_cooking_is_speck(job) ? tb_decompose : fit_hull)(job, entry, gap, error);
}

static bool fit_best(tb_cooking *job, tb_msg_CookedCollision *entry, double *gap, tb_error *error) {
    // With no triangles nothing shows that a primitive's corners are empty.
    if (!job->has_area || tb_cooking_is_speck(job)) {
        return fit_hull(job, entry, gap, error);
    }
    tb_single fit;
    if (!tb_single_likeness(job, &fit, error)) {
        return false;
    }
    if (fit.gap <= job->allowed_gap) {
        return keep(job, &fit, entry, gap, error);
    }
    return entry->for_static ? fit_triangles(job, entry, gap, error) : tb_decompose(job, entry, gap, error);
}

// The mode `none` is never cooked.
static const struct {
    fitter *fit;
    bool aims_at_tolerance;
} modes[] = {
    [tb_msg_Collision_Mode_AUTO] = {fit_best, true},
    [tb_msg_Collision_Mode_AABB] = {fit_aabb, false},
    [tb_msg_Collision_Mode_BOX] = {fit_primitive, false},
    [tb_msg_Collision_Mode_SPHERE] = {fit_primitive, false},
    [tb_msg_Collision_Mode_CAPSULE] = {fit_primitive, false},
    [tb_msg_Collision_Mode_TAPERED_CAPSULE] = {fit_primitive, false},
    [tb_msg_Collision_Mode_CYLINDER] = {fit_primitive, false},
    [tb_msg_Collision_Mode_HULL] = {fit_hull, false},
    [tb_msg_Collision_Mode_DECOMPOSE] = {fit_parts, true},
    [tb_msg_Collision_Mode_MESH] = {fit_triangles, false},
    [tb_msg_Collision_Mode_LEVEL_SET] = {fit_level_set, false},
};

// A level's triangles are not weighed, which would take longer than all the rest of their cooking.
static bool weigh(tb_cooking *job, const tb_order *order, tb_msg_CookedCollision *entry) {
    bool is_triangles =
        entry->colliders.count > 0 && entry->colliders.items[0].which_shape == tb_msg_Collider_triangle_mesh_tag;
    entry->has_solid = job->has_area && !tb_cooking_is_speck(job) && (order->moves || !is_triangles);
    return !entry->has_solid || tb_measure_solid(&job->surface, job->centered.bounds, job->centered.origin,
                                                 tb_maxf(job->thickest_sheet, 2 * TB_MIN_SIZE), &entry->solid);
}

static bool cook_entry(tb_cooking *job, tb_order *order, tb_msg_CookedCollision *entry, tb_error *error) {
    size_t mode = entry->options.mode;
    if (mode >= TB_COUNT(modes) || !modes[mode].fit) {
        return tb_fail(error, TB_INVALID, "collision mode %zu generates nothing", mode);
    }
    tb_cooking_aim(job, entry, order->scales);
    double gap = 0;
    if (!modes[mode].fit(job, entry, &gap, error)) {
        return false;
    }
    entry->error = job->longest_side > TB_MIN_SIZE ? (float)(gap / job->longest_side) : 0;
    TB_SET_VEC3(entry, size, tb_sub(job->centered.bounds.max, job->centered.bounds.min));
    order->misses = modes[mode].aims_at_tolerance && entry->error > 0 && gap > job->allowed_gap;
    return weigh(job, order, entry) || tb_fail_memory(error);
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

bool tb_cook_mesh(tb_msg_Mesh *mesh, const tb_table *meshes, tb_orders *orders, tb_progress progress, tb_arena *arena,
                  tb_error *error) {
    steps work = {.whole = progress, .count = orders->entries.count + orders->grid_count};
    tb_cooking job = {.mesh = mesh, .meshes = meshes, .arena = arena, .progress = {report_step, &work}};
    bool is_cooked = tb_cooking_begin(&job, error);
    size_t first = mesh->cooked.count - orders->entries.count;
    for (size_t i = 0; is_cooked && i < orders->entries.count; i++) {
        is_cooked = cook_entry(&job, &orders->entries.items[i], &mesh->cooked.items[first + i], error);
        end_step(&work);
    }
    for (size_t i = mesh->level_sets.count - orders->grid_count; is_cooked && i < mesh->level_sets.count; i++) {
        is_cooked = cook_grid(&job, &mesh->level_sets.items[i], error);
        end_step(&work);
    }
    tb_cooking_end(&job);
    return is_cooked;
}
