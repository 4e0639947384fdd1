// The surface of a level set: a vertex in each cell that it passes through, and a quad round each edge of the grid that
// it crosses (Gibson, "Constrained Elastic Surface Nets", 1998).
#include "sim/base/array.h"
#include "sim/shape/level_set_data.h"

enum {
    MOST_VERTICES = 1 << 21, // far more than any real solid has, but noise could have eight times as many
    PROJECTION_STEPS = 2,
};

typedef struct net {
    const tb_level_set *set;
    size_t strides[3];
    uint32_t *cell_vertices; // by each cell's first node
    TB_ARRAY(tb_vec3) vertices;
    TB_ARRAY(uint32_t) indices;
} net;

// False if the surface misses the cell.
static bool place_vertex(const net *state, size_t node, tb_vec3 *vertex) {
    float values[8];
    int inside_count = 0;
    for (unsigned corner = 0; corner < 8; corner++) {
        values[corner] = state->set->values[node + (corner & 1) + (corner >> 1 & 1) * state->strides[1] +
                                            (corner >> 2) * state->strides[2]];
        inside_count += values[corner] < 0;
    }
    if (inside_count % 8 == 0) {
        return false;
    }
    tb_vec3 sum = {0};
    float count = 0;
    for (unsigned corner = 0; corner < 8; corner++) {
        tb_vec3 start = {(float)(corner & 1), (float)(corner >> 1 & 1), (float)(corner >> 2)};
        for (int axis = 0; axis < 3; axis++) {
            float end = values[corner | 1U << axis];
            if ((values[corner] < 0) != (end < 0)) {
                sum = tb_add(sum, tb_add_scaled(start, tb_axis(axis), values[corner] / (values[corner] - end)));
                count++;
            }
        }
    }
    const tb_distance_grid *grid = &state->set->grid;
    tb_vec3 low = tb_grid_position(grid, node);
    *vertex = tb_add(low, tb_mul(tb_scale(sum, 1 / count), grid->spacing));

    // The mean of the crossings lies inside a curved surface. Newton's method takes it there.
    for (int step = 0; step < PROJECTION_STEPS; step++) {
        tb_vec3 gradient;
        float value = tb_level_set_sample(state->set, *vertex, &gradient);
        tb_vec3 moved = tb_add_scaled(*vertex, gradient, -value / tb_maxf(tb_length_squared(gradient), 0.25f));
        *vertex = tb_min(tb_max(moved, low), tb_add(low, grid->spacing));
    }
    return true;
}

// The outermost nodes are all outside, so an edge that is crossed has four cells round it, of which this is the last.
static bool add_quads(net *state, size_t node) {
    const float *values = state->set->values;
    for (int axis = 0; axis < 3; axis++) {
        bool is_inside = values[node] < 0;
        if (is_inside == (values[node + state->strides[axis]] < 0)) {
            continue;
        }
        size_t first = state->strides[(axis + (is_inside ? 1 : 2)) % 3];
        size_t second = state->strides[(axis + (is_inside ? 2 : 1)) % 3];
        size_t opposite = node - first - second;
        const size_t cells[6] = {node, node - first, opposite, node, opposite, node - second};
        for (int corner = 0; corner < 6; corner++) {
            if (!tb_push(&state->indices, state->cell_vertices[cells[corner]])) {
                return false;
            }
        }
    }
    return true;
}

static bool add_cell(net *state, size_t node, tb_error *error) {
    tb_vec3 vertex;
    if (!place_vertex(state, node, &vertex)) {
        return true;
    }
    if (state->vertices.count == MOST_VERTICES) {
        return tb_fail(error, TB_TOO_LARGE, "the surface passes through over %d cells of the grid", MOST_VERTICES);
    }
    state->cell_vertices[node] = (uint32_t)state->vertices.count;
    return (tb_push(&state->vertices, vertex) && add_quads(state, node)) || tb_fail_memory(error);
}

bool tb_level_set_extract_surface(tb_level_set *set, tb_error *error) {
    const tb_distance_grid *grid = &set->grid;
    net state = {.set = set,
                 .strides = {1, tb_grid_stride(grid, 1), tb_grid_stride(grid, 2)},
                 .cell_vertices = calloc(tb_grid_size(grid), sizeof(uint32_t))};
    bool is_sound = state.cell_vertices || tb_fail_memory(error);
    for (size_t z = 0; z + 1 < grid->counts[2]; z++) {
        for (size_t y = 0; y + 1 < grid->counts[1]; y++) {
            for (size_t x = 0; is_sound && x + 1 < grid->counts[0]; x++) {
                is_sound = add_cell(&state, x + y * state.strides[1] + z * state.strides[2], error);
            }
        }
    }
    free(state.cell_vertices);
    if (is_sound) {
        set->surface = tb_mesh_create(state.vertices.items, state.vertices.count, state.indices.items,
                                      state.indices.count / 3, error);
    }
    tb_array_free(&state.vertices);
    tb_array_free(&state.indices);
    return set->surface != NULL;
}
