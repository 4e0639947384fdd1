#include "sim/collide/sieve.h"

// Four triangles in the frame of a convex piece.
typedef struct sieve {
    const tb_convex *piece;
    tb_quad3 vertices[3];
    tb_quad3 travel;
    float margin;
} sieve;

static inline tb_quad3 into_piece(const tb_couple *couple, const tb_triangle *const triangles[4], int corner) {
    tb_vec3 a = triangles[0]->vertices[corner];
    tb_vec3 b = triangles[1]->vertices[corner];
    tb_vec3 c = triangles[2]->vertices[corner];
    tb_vec3 d = triangles[3]->vertices[corner];
    tb_quad3 points = {{a.x, b.x, c.x, d.x}, {a.y, b.y, c.y, d.y}, {a.z, b.z, c.z, d.z}};
    points = tb_quad3_sub(points, tb_quad3_splat(couple->position));
    return (tb_quad3){tb_quad3_dot(points, tb_quad3_splat(couple->turn.x)),
                      tb_quad3_dot(points, tb_quad3_splat(couple->turn.y)),
                      tb_quad3_dot(points, tb_quad3_splat(couple->turn.z))};
}

// How far the core reaches along each of four directions.
static inline tb_quad extents(const tb_convex *piece, tb_quad3 directions) {
    if (piece->core == TB_CORE_CYLINDER) {
        return tb_quad_sqrt(directions.x * directions.x + directions.z * directions.z) * piece->half_extents.x +
               tb_quad_abs(directions.y) * piece->half_extents.y;
    }
    if (piece->core == TB_CORE_TAPER) {
        tb_quad length = tb_quad_sqrt(tb_quad3_dot(directions, directions));
        return tb_quad_max(directions.y * piece->taper.heights[0] + length * piece->taper.radii[0],
                           directions.y * piece->taper.heights[1] + length * piece->taper.radii[1]);
    }
    if (piece->core != TB_CORE_HULL) {
        tb_quad3 sizes = {tb_quad_abs(directions.x), tb_quad_abs(directions.y), tb_quad_abs(directions.z)};
        return tb_quad3_dot(sizes, tb_quad3_splat(piece->half_extents));
    }
    tb_quad most = tb_quad_splat(-FLT_MAX);
    for (int index = 0; index < piece->vertex_count; index++) {
        most = tb_quad_max(most, tb_quad3_dot(directions, tb_quad3_splat(piece->hull->vertices[index])));
    }
    return most;
}

// A bit for each triangle that is out of reach along its axis, which need not be unit and may point either way.
static inline __attribute__((always_inline)) unsigned clear_along(const sieve *state, tb_quad3 axis) {
    tb_quad side = tb_quad3_dot(axis, tb_quad3_sub(state->vertices[0], tb_quad3_splat(state->piece->center)));
    axis = tb_quad3_scale(axis, tb_quad_select(side < 0, tb_quad_splat(-1), tb_quad_splat(1)));
    tb_quad nearest =
        tb_quad_min(tb_quad3_dot(axis, state->vertices[0]),
                    tb_quad_min(tb_quad3_dot(axis, state->vertices[1]), tb_quad3_dot(axis, state->vertices[2])));
    tb_quad squared = tb_quad3_dot(axis, axis);
    tb_quad length = tb_quad_sqrt(squared);
    tb_quad gap = nearest - extents(state->piece, axis) - length * state->piece->radius;
    return tb_quad_bits((gap > tb_quad_max(length * state->margin, tb_quad3_dot(axis, state->travel))) &
                        (squared > 1e-30f));
}

// From the piece's centre to the nearest point of each triangle's rim.
static inline tb_quad3 towards_rims(const sieve *state, const tb_quad3 edges[3]) {
    tb_quad3 best = {0};
    tb_quad least = tb_quad_splat(FLT_MAX);
#pragma GCC unroll 3
    for (int edge = 0; edge < 3; edge++) {
        tb_quad3 start = tb_quad3_sub(state->vertices[edge], tb_quad3_splat(state->piece->center));
        tb_quad back = tb_quad3_dot(start, edges[edge]) /
                       tb_quad_max(tb_quad3_dot(edges[edge], edges[edge]), tb_quad_splat(1e-30f));
        back = tb_quad_min(tb_quad_max(back, tb_quad_splat(-1)), tb_quad_splat(0));
        tb_quad3 point = tb_quad3_sub(start, tb_quad3_scale(edges[edge], back));
        tb_quad squared = tb_quad3_dot(point, point);
        tb_quad_mask is_nearer = squared < least;
        best = (tb_quad3){tb_quad_select(is_nearer, point.x, best.x), tb_quad_select(is_nearer, point.y, best.y),
                          tb_quad_select(is_nearer, point.z, best.z)};
        least = tb_quad_min(squared, least);
    }
    return best;
}

// The separating axes that one axis of a box or a capsule makes, alone and with each edge.
static inline __attribute__((always_inline)) unsigned clear_around(const sieve *state, const tb_quad3 edges[3],
                                                                   int axis) {
    tb_quad3 along = tb_quad3_splat(tb_axis(axis));
    unsigned clear = clear_along(state, along);
    for (int edge = 0; edge < 3; edge++) {
        clear |= clear_along(state, tb_quad3_cross(along, edges[edge]));
    }
    return clear;
}

unsigned tb_sieve_triangles(const tb_couple *couple, const tb_triangle *const triangles[4]) {
    const sieve state = {
        .piece = couple->b,
        .vertices = {into_piece(couple, triangles, 0), into_piece(couple, triangles, 1),
                     into_piece(couple, triangles, 2)},
        .travel = tb_quad3_splat(tb_mat3_apply_transposed(couple->turn, couple->travel)),
        .margin = couple->margin,
    };
    const tb_quad3 edges[3] = {tb_quad3_sub(state.vertices[1], state.vertices[0]),
                               tb_quad3_sub(state.vertices[2], state.vertices[1]),
                               tb_quad3_sub(state.vertices[0], state.vertices[2])};
    unsigned clear = clear_along(&state, towards_rims(&state, edges));
    if (clear != 15) {
        clear |= clear_along(&state, tb_quad3_cross(edges[0], edges[1]));
    }
    if (clear != 15 && couple->b->core >= TB_CORE_SEGMENT && couple->b->core <= TB_CORE_BOX) {
        clear |= clear_around(&state, edges, 1);
    }
    if (clear != 15 && couple->b->core == TB_CORE_BOX) {
        clear |= clear_around(&state, edges, 0) | clear_around(&state, edges, 2);
    }
    return clear ^ 15;
}
