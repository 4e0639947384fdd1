// Level sets as shapes. Distances come from the grid; bounds, mass and rays from the surface where they are zero.
#include "sim/base/hash.h"
#include "sim/shape/kind.h"
#include "sim/shape/level_set_data.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NODES = TB_LEVEL_SET_MAX_RESOLUTION + 2 * TB_LEVEL_SET_PADDING + 1 // along an axis
};

// Interpolation may overstate a distance by this share of a cell.
#define OVERSTATED 0.5f

static tb_vec3 last_node(const tb_distance_grid *grid) {
    return (tb_vec3){(float)(grid->counts[0] - 1), (float)(grid->counts[1] - 1), (float)(grid->counts[2] - 1)};
}

static tb_vec3 far_corner(const tb_distance_grid *grid) {
    return tb_add(grid->origin, tb_mul(last_node(grid), grid->spacing));
}

static bool check_layout(const tb_distance_grid *grid, size_t value_count, tb_error *error) {
    for (int axis = 0; axis < 3; axis++) {
        if (!tb_check_range("the count of nodes", (float)grid->counts[axis], 3, MOST_NODES, error) ||
            !tb_check_range("spacing", tb_component(grid->spacing, axis), 1e-12f, TB_MAX_DISTANCE, error)) {
            return false;
        }
    }
    if (!tb_is_in_range(grid->origin) || !tb_is_in_range(far_corner(grid))) {
        return tb_fail(error, TB_INVALID, "the grid is not finite or is over %g m out", TB_MAX_DISTANCE);
    }
    return value_count == tb_grid_size(grid) ||
           tb_fail(error, TB_INVALID, "the grid has %zu values for %zu nodes", value_count, tb_grid_size(grid));
}

static bool is_outermost(const tb_distance_grid *grid, size_t node) {
    bool is_on_side = false;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t coordinate = tb_grid_coordinate(grid, node, axis);
        is_on_side |= coordinate == 0 || coordinate == grid->counts[axis] - 1;
    }
    return is_on_side;
}

static bool check_values(const tb_distance_grid *grid, tb_error *error) {
    bool has_inside = false;
    for (size_t node = 0; node < tb_grid_size(grid); node++) {
        float value = grid->values[node];
        if (!(fabsf(value) <= 4 * TB_MAX_DISTANCE)) {
            return tb_fail(error, TB_INVALID, "value %zu of the grid is not finite or is too large", node);
        }
        if (value < 0 && is_outermost(grid, node)) {
            return tb_fail(error, TB_INVALID, "value %zu is on a side of the grid, so it must not be negative", node);
        }
        has_inside |= value < 0;
    }
    return has_inside || tb_fail(error, TB_INVALID, "the grid has no negative value, so it holds no solid");
}

tb_level_set *tb_level_set_from_grid(const tb_distance_grid *grid, size_t value_count, tb_error *error) {
    if (!check_layout(grid, value_count, error) || !check_values(grid, error)) {
        return NULL;
    }
    tb_level_set *set = calloc(1, sizeof *set + value_count * sizeof(float));
    if (!set) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    atomic_init(&set->references, 1);
    set->grid = *grid;
    set->grid.values = memcpy(set->values, grid->values, value_count * sizeof(float));
    set->inverse_spacing = tb_unscale(tb_splat(1), grid->spacing);
    if (!tb_level_set_extract_surface(set, error)) {
        tb_level_set_release(set);
        return NULL;
    }
    set->hash = tb_hash_bytes(set->surface->hash, set->values, value_count * sizeof(float));
    return set;
}

tb_level_set *tb_level_set_retain(tb_level_set *set) {
    atomic_fetch_add(&set->references, 1);
    return set;
}

void tb_level_set_release(tb_level_set *set) {
    if (set && atomic_fetch_sub(&set->references, 1) == 1) {
        tb_mesh_release(set->surface);
        free(set);
    }
}

const tb_distance_grid *tb_level_set_grid(const tb_level_set *set) {
    return &set->grid;
}

tb_scaled_mesh tb_level_set_surface(const tb_scaled_level_set *shape) {
    return (tb_scaled_mesh){shape->set->surface, shape->scale};
}

float tb_level_set_sample(const tb_level_set *set, tb_vec3 point, tb_vec3 *gradient) {
    const tb_distance_grid *grid = &set->grid;
    tb_vec3 steps = tb_mul(tb_sub(point, grid->origin), set->inverse_spacing);
    tb_vec3 within = tb_min(tb_max(steps, tb_splat(0)), tb_sub(last_node(grid), tb_splat(0.5f)));
    int x = (int)within.x;
    int y = (int)within.y;
    int z = (int)within.z;
    tb_vec3 share = tb_sub(steps, tb_v3((float)x, (float)y, (float)z));
    size_t row = tb_grid_stride(grid, 1);
    size_t layer = tb_grid_stride(grid, 2);
    const float *at = &set->values[(size_t)x + (size_t)y * row + (size_t)z * layer];

    // The cell's four edges along X, and then the lines along Z between them.
    tb_quad starts = {at[0], at[row], at[layer], at[row + layer]};
    tb_quad slopes = (tb_quad){at[1], at[row + 1], at[layer + 1], at[row + layer + 1]} - starts;
    tb_quad values = starts + slopes * share.x;
    tb_vec3 low = {slopes[0] + (slopes[2] - slopes[0]) * share.z, values[0] + (values[2] - values[0]) * share.z,
                   values[2] - values[0]};
    tb_vec3 high = {slopes[1] + (slopes[3] - slopes[1]) * share.z, values[1] + (values[3] - values[1]) * share.z,
                    values[3] - values[1]};
    tb_vec3 mixed = tb_lerp(low, high, share.y);
    *gradient = tb_mul(tb_v3(mixed.x, high.y - low.y, mixed.z), set->inverse_spacing);
    return mixed.y;
}

static tb_vec3 nearest_in_grid(const tb_distance_grid *grid, tb_vec3 point) {
    return tb_min(tb_max(point, grid->origin), far_corner(grid));
}

float tb_level_set_distance(const tb_scaled_level_set *shape, tb_vec3 point, tb_vec3 *normal) {
    tb_vec3 own = tb_unscale(point, shape->scale);
    tb_vec3 within = nearest_in_grid(&shape->set->grid, own);
    tb_vec3 gradient;
    float value = tb_level_set_sample(shape->set, within, &gradient);
    gradient = tb_normalize_or(gradient, tb_axis(1));
    if (!tb_is_zero(tb_sub(own, within))) {
        // Beyond the grid, the way leads to the part of the surface that is nearest to the grid's side.
        tb_vec3 offset = tb_add_scaled(tb_sub(own, within), gradient, value);
        value = tb_length(offset);
        gradient = tb_normalize_or(offset, gradient);
    }
    tb_vec3 slope = tb_unscale(gradient, shape->scale);
    float stretch = 1 / tb_length(slope);
    *normal = tb_scale(slope, stretch);
    return value * stretch;
}

float tb_level_set_clearance(const tb_scaled_level_set *shape, tb_vec3 point) {
    const tb_distance_grid *grid = &shape->set->grid;
    tb_vec3 own = tb_unscale(point, shape->scale);
    tb_vec3 within = nearest_in_grid(grid, own);
    tb_vec3 gradient;
    float value = tb_level_set_sample(shape->set, within, &gradient) - OVERSTATED * tb_largest(grid->spacing);
    value *= tb_smallest(tb_abs(shape->scale));
    float beyond = tb_length_squared(tb_mul(tb_sub(own, within), shape->scale));
    return value < 0 ? value + sqrtf(beyond) : sqrtf(value * value + beyond);
}

static tb_shape surface_of(const tb_shape *shape) {
    return (tb_shape){.kind = TB_MESH, .mesh = tb_level_set_surface(&shape->level_set)};
}

static bool check_level_set(const tb_shape *shape, tb_error *error) {
    if (!shape->level_set.set) {
        return tb_fail(error, TB_INVALID, "the grid is missing");
    }
    tb_shape surface = surface_of(shape);
    return tb_mesh_kind.check(&surface, error);
}

static tb_aabb level_set_bounds(const tb_shape *shape, tb_transform pose) {
    tb_shape surface = surface_of(shape);
    return tb_mesh_kind.bounds(&surface, pose);
}

static bool raycast_level_set(const tb_shape *shape, tb_ray ray, tb_ray_hit *hit) {
    tb_vec3 normal;
    if (tb_level_set_distance(&shape->level_set, ray.origin, &normal) < 0) {
        return tb_report_hit(hit, 0, tb_negate(ray.direction));
    }
    tb_shape surface = surface_of(shape);
    return tb_mesh_kind.raycast(&surface, ray, hit) && tb_report_hit(hit, hit->distance, hit->normal);
}

static float level_set_reach(const tb_shape *shape, tb_vec3 point) {
    tb_shape surface = surface_of(shape);
    return tb_mesh_kind.reach(&surface, point);
}

static uint64_t hash_level_set(const tb_shape *shape) {
    return tb_hash_bytes(shape->level_set.set->hash, &shape->level_set.scale, sizeof shape->level_set.scale);
}

static tb_mass level_set_mass(const tb_shape *shape) {
    tb_shape surface = surface_of(shape);
    return tb_mesh_kind.mass(&surface);
}

static float level_set_inner_radius(const tb_shape *shape) {
    tb_shape surface = surface_of(shape);
    return tb_mesh_kind.inner_radius(&surface);
}

static void retain_level_set(const tb_shape *shape) {
    tb_level_set_retain(shape->level_set.set);
}

static void release_level_set(const tb_shape *shape) {
    tb_level_set_release(shape->level_set.set);
}

const tb_kind tb_level_set_kind = {
    .name = "level_set",
    .is_curved = true,
    .can_be_dynamic = true,
    .check = check_level_set,
    .bounds = level_set_bounds,
    .raycast = raycast_level_set,
    .reach = level_set_reach,
    .hash = hash_level_set,
    .mass = level_set_mass,
    .inner_radius = level_set_inner_radius,
    .retain = retain_level_set,
    .release = release_level_set,
};
