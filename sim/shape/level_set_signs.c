// Which nodes of a grid are inside a mesh that may be open, tangled or wound any way.
//
// Whatever a flood from outside cannot reach is inside. If the mesh has an outward side, each node's view along the six
// axes can overrule that: it keeps a solid with a small hole from filling with air, and a sealed hollow from vanishing.
#include "sim/shape/level_set_data.h"

enum {
    VIEWS = 6,
    MAJORITY = 4,
};

// Rays start this far from their nodes, in cells. Nodes lie in the planes of the mesh's bounds, where a ray would graze
// a rim and might take it for a back face, which puts a lid on a ring or a cup.
static const tb_vec3 RAY_OFFSET = {1.1e-3f, 1.3e-3f, 1.7e-3f};

typedef struct node_view {
    uint8_t walls;         // a bit for each way in which the surface comes before the next node
    uint8_t fronts, backs; // in how many ways the first thing seen is that side of the surface
} node_view;

typedef struct survey {
    const tb_distance_grid *grid;
    const tb_mesh *mesh;
    const float *distances;
    node_view *views;
} survey;

static bool is_last(const tb_distance_grid *grid, size_t node, int way) {
    return tb_grid_coordinate(grid, node, way % 3) == (way < 3 ? grid->counts[way] - 1 : 0);
}

// One ray serves every node up to its hit.
static void look_along(const survey *state, size_t node, int way) {
    const tb_distance_grid *grid = state->grid;
    tb_vec3 direction = tb_scale(tb_axis(way % 3), way < 3 ? 1 : -1);
    float spacing = tb_component(grid->spacing, way % 3);
    float ahead = -1;
    int side = 0;
    for (uint32_t i = 0; i < grid->counts[way % 3]; i++, node = tb_grid_neighbor(grid, node, way)) {
        if (state->distances[node] == 0) {
            ahead = -1;
            continue;
        }
        if (ahead < 0) {
            tb_vec3 origin = tb_add(tb_grid_position(grid, node), tb_mul(RAY_OFFSET, grid->spacing));
            side = tb_mesh_side_seen(state->mesh, origin, direction, &ahead);
            side *= state->mesh->solid.outward;
        }
        node_view *view = &state->views[node];
        view->walls |= (uint8_t)((ahead <= spacing) << way);
        view->fronts += side > 0;
        view->backs += side < 0;
        ahead -= spacing;
    }
}

static void flood(const survey *state, bool *is_inside, uint32_t *pending) {
    size_t count = 0;
    pending[count++] = 0;
    is_inside[0] = false;
    while (count > 0) {
        size_t node = pending[--count];
        for (int way = 0; way < VIEWS; way++) {
            if (state->views[node].walls >> way & 1 || is_last(state->grid, node, way)) {
                continue;
            }
            size_t next = tb_grid_neighbor(state->grid, node, way);
            if (is_inside[next] && state->distances[next] > 0) {
                is_inside[next] = false;
                pending[count++] = (uint32_t)next;
            }
        }
    }
}

bool tb_grid_find_inside(const tb_distance_grid *grid, const tb_mesh *mesh, const float *distances, bool *is_inside,
                         tb_arena *scratch) {
    size_t size = tb_grid_size(grid);
    survey state = {grid, mesh, distances, TB_NEW(scratch, node_view, size)};
    uint32_t *pending = TB_NEW_RAW(scratch, uint32_t, size);
    if (!state.views || !pending) {
        return false;
    }
    for (size_t node = 0; node < size; node++) {
        is_inside[node] = true;
        for (int way = 0; way < VIEWS; way++) {
            if (is_last(grid, node, (way + 3) % VIEWS)) {
                look_along(&state, node, way);
            }
        }
    }
    flood(&state, is_inside, pending);
    for (size_t node = 0; node < size; node++) {
        is_inside[node] = state.views[node].backs >= MAJORITY || (is_inside[node] && state.views[node].fronts < VIEWS);
    }
    return true;
}
