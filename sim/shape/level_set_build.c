// Makes a level set from triangles. Nodes near them are measured exactly, and pass their nearest points on to the rest
// (Danielsson, "Euclidean Distance Mapping", 1980) in eight diagonal sweeps.
#include "sim/base/array.h"
#include "sim/shape/level_set_data.h"

// These are in cells.
#define BAND 2.0f        // how far from the triangles a node is measured exactly
#define ON_SURFACE 1e-4f // a node this near counts as just inside
#define DEEP 0.4f        // a part of the surface with no node this deep nearby is thin
#define THICKENING 0.75f // what a thin part gains on each side; over a half, so that no wall falls between nodes

// A point on the surface.
typedef struct seed {
    tb_vec3 point;
    float thickening;
} seed;

typedef struct builder {
    const tb_mesh *mesh;
    tb_distance_grid grid;
    float cell;
    float *distances;
    bool *is_inside;
    uint32_t *nearest; // each node's seed, counting from 1
    TB_ARRAY(seed) seeds;
} builder;

// The sides of the mesh's bounds fall on nodes, so flat tops and bottoms, and the edges of a box, are kept exactly.
static void lay_out(builder *state, uint32_t resolution) {
    tb_aabb bounds = state->mesh->tree.bounds;
    tb_vec3 size = tb_sub(bounds.max, bounds.min);
    state->cell = tb_largest(size) / (float)resolution;
    float spacing[3];
    float half[3];
    for (int axis = 0; axis < 3; axis++) {
        float length = tb_component(size, axis);
        float cells = tb_clampf(ceilf(length / state->cell - 1e-3f), 2, (float)resolution);
        spacing[axis] = tb_maxf(length / cells, 0.5f * state->cell);
        half[axis] = (0.5f * cells + TB_LEVEL_SET_PADDING) * spacing[axis];
        state->grid.counts[axis] = (uint32_t)cells + 2 * TB_LEVEL_SET_PADDING + 1;
    }
    state->grid.spacing = tb_v3(spacing[0], spacing[1], spacing[2]);
    state->grid.origin = tb_sub(tb_aabb_center(bounds), tb_v3(half[0], half[1], half[2]));
}

static bool plant(builder *state, size_t node, tb_vec3 point) {
    float distance = tb_distance(point, tb_grid_position(&state->grid, node));
    state->distances[node] = distance < ON_SURFACE * state->cell ? 0 : distance;
    state->nearest[node] = (uint32_t)state->seeds.count + 1;
    return tb_push(&state->seeds, (seed){point, 0});
}

static bool measure_band(builder *state) {
    for (size_t node = 0; node < tb_grid_size(&state->grid); node++) {
        state->distances[node] = FLT_MAX;
        tb_vec3 point;
        if (tb_mesh_nearest_point(state->mesh, tb_grid_position(&state->grid, node), BAND * state->cell, &point) &&
            !plant(state, node, point)) {
            return false;
        }
    }
    return true;
}

// Where the inside ends with no triangle there, a hole has been closed. Its lid is surface too.
static bool cover_holes(builder *state) {
    const tb_distance_grid *grid = &state->grid;
    for (size_t node = 0; node < tb_grid_size(grid); node++) {
        for (int way = 0; way < 6 && state->is_inside[node]; way++) {
            size_t next = tb_grid_neighbor(grid, node, way);
            if (state->is_inside[next] || state->distances[node] + state->distances[next] < 1.5f * state->cell) {
                continue;
            }
            tb_vec3 lid = tb_lerp(tb_grid_position(grid, node), tb_grid_position(grid, next), 0.5f);
            if ((state->distances[node] > 0.5f * state->cell && !plant(state, node, lid)) ||
                (state->distances[next] > 0.5f * state->cell && !plant(state, next, lid))) {
                return false;
            }
        }
    }
    return true;
}

// Looks at the 64 nodes round a point.
static bool is_thin(const builder *state, tb_vec3 point) {
    const tb_distance_grid *grid = &state->grid;
    tb_vec3 steps = tb_unscale(tb_sub(point, grid->origin), grid->spacing);
    size_t first = 0;
    for (int axis = 0; axis < 3; axis++) {
        float start = tb_clampf(tb_component(steps, axis) - 1, 0, (float)(grid->counts[axis] - 4));
        first += (size_t)start * tb_grid_stride(grid, axis);
    }
    for (size_t i = 0; i < 64; i++) {
        size_t node = first + i % 4 + i / 4 % 4 * tb_grid_stride(grid, 1) + i / 16 * tb_grid_stride(grid, 2);
        if (state->is_inside[node] && state->distances[node] > DEEP * state->cell) {
            return false;
        }
    }
    return true;
}

static void adopt_seed(builder *state, size_t node, tb_vec3 position, size_t neighbor) {
    uint32_t offered = state->nearest[neighbor];
    if (offered && offered != state->nearest[node]) {
        float distance = tb_distance(position, state->seeds.items[offered - 1].point);
        if (distance < state->distances[node]) {
            state->distances[node] = distance;
            state->nearest[node] = offered;
        }
    }
}

// Carries seeds from one corner of the grid to the opposite one. A bit of `corner` is set for each axis that runs down.
static void spread_from(builder *state, unsigned corner) {
    const tb_distance_grid *grid = &state->grid;
    const uint32_t *counts = grid->counts;
    size_t row = tb_grid_stride(grid, 1);
    size_t layer = tb_grid_stride(grid, 2);
    ptrdiff_t behind[8] = {0}; // from a node to the other corners of the cell that the sweep has just passed
    for (unsigned way = 1; way < 8; way++) {
        int axis = __builtin_ctz(way);
        behind[way] = behind[way & (way - 1)] + (corner >> axis & 1 ? 1 : -1) * (ptrdiff_t)tb_grid_stride(grid, axis);
    }
    for (size_t k = 1; k < counts[2]; k++) {
        size_t z = corner & 4 ? counts[2] - 1 - k : k;
        for (size_t j = 1; j < counts[1]; j++) {
            size_t y = corner & 2 ? counts[1] - 1 - j : j;
            for (size_t i = 1; i < counts[0]; i++) {
                size_t x = corner & 1 ? counts[0] - 1 - i : i;
                size_t node = x + y * row + z * layer;
                tb_vec3 position = tb_add(grid->origin, tb_mul(tb_v3((float)x, (float)y, (float)z), grid->spacing));
                for (size_t way = 1; way < 8; way++) {
                    adopt_seed(state, node, position, (size_t)((ptrdiff_t)node + behind[way]));
                }
            }
        }
    }
}

static bool fill(builder *state, tb_arena *scratch) {
    size_t size = tb_grid_size(&state->grid);
    state->grid.values = state->distances = TB_NEW_RAW(scratch, float, size);
    state->is_inside = TB_NEW_RAW(scratch, bool, size);
    state->nearest = TB_NEW(scratch, uint32_t, size);
    if (!state->distances || !state->is_inside || !state->nearest || !measure_band(state) ||
        !tb_grid_find_inside(&state->grid, state->mesh, state->distances, state->is_inside, scratch) ||
        !cover_holes(state) || !state->seeds.items) {
        return false;
    }
    for (seed *next = state->seeds.items; next < state->seeds.items + state->seeds.count; next++) {
        next->thickening = is_thin(state, next->point) ? THICKENING * state->cell : 0;
    }
    for (unsigned corner = 0; corner < 8; corner++) {
        spread_from(state, corner);
    }
    for (size_t node = 0; node < size; node++) {
        float distance = tb_maxf(state->distances[node], 0.01f * ON_SURFACE * state->cell);
        state->distances[node] =
            (state->is_inside[node] ? -distance : distance) - state->seeds.items[state->nearest[node] - 1].thickening;
    }
    return true;
}

static bool check_cell(const builder *state, tb_error *error) {
    return state->cell > 16 * FLT_EPSILON * tb_largest(tb_aabb_reach(state->mesh->tree.bounds, tb_splat(0))) ||
           tb_fail(error, TB_INVALID, "the mesh is too far from its origin for cells of %g m", state->cell);
}

tb_level_set *tb_level_set_create(const tb_vec3 *vertices, size_t vertex_count, const uint32_t *indices,
                                  size_t triangle_count, uint32_t resolution, tb_error *error) {
    if (resolution < TB_LEVEL_SET_MIN_RESOLUTION || resolution > TB_LEVEL_SET_MAX_RESOLUTION) {
        tb_error_set(error, TB_INVALID, "resolution is %u, but must be from %d to %d", resolution,
                     TB_LEVEL_SET_MIN_RESOLUTION, TB_LEVEL_SET_MAX_RESOLUTION);
        return NULL;
    }
    tb_mesh *mesh = tb_mesh_create(vertices, vertex_count, indices, triangle_count, error);
    if (!mesh) {
        return NULL;
    }
    builder state = {.mesh = mesh};
    tb_arena scratch = {0};
    tb_level_set *set = NULL;
    lay_out(&state, resolution);
    if (check_cell(&state, error) && (fill(&state, &scratch) || tb_fail_memory(error))) {
        set = tb_level_set_from_grid(&state.grid, tb_grid_size(&state.grid), error);
    }
    tb_array_free(&state.seeds);
    tb_arena_free(&scratch);
    tb_mesh_release(mesh);
    return set;
}
