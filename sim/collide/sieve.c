#include "sim/collide/sieve.h"

#include "sim/collide/segments.h"

#define INLINE static inline __attribute__((always_inline))

// Four triangles, from the centre of a convex piece. They are turned into its axes unless its core is a point or a
// segment. `core` is a constant wherever this is inlined, so each kind pays only for its own tests.
typedef struct sieve {
    tb_core core;
    const tb_couple *couple;
    tb_vec3 half_axis; // of a segment
    tb_vec3 travel;
    tb_quad3 vertices[3], edges[3];
} sieve;

INLINE tb_quad3 load_corner(const sieve *state, const tb_triangle *const triangles[4], int corner, tb_vec3 center) {
    tb_quad3 points = tb_quad3_of(tb_triangle_corner(triangles[0], corner), tb_triangle_corner(triangles[1], corner),
                                  tb_triangle_corner(triangles[2], corner), tb_triangle_corner(triangles[3], corner));
    points = tb_quad3_sub(points, tb_quad3_splat(center));
    if (state->core <= TB_CORE_SEGMENT) {
        return points;
    }
    const tb_mat3 *turn = &state->couple->turn;
    return (tb_quad3){tb_quad3_dot(points, tb_quad3_splat(turn->x)), tb_quad3_dot(points, tb_quad3_splat(turn->y)),
                      tb_quad3_dot(points, tb_quad3_splat(turn->z))};
}

static tb_quad hull_extents(const tb_hull *hull, tb_quad3 directions) {
    tb_quad most = tb_quad_splat(-FLT_MAX);
    for (int quad = 0; 4 * quad < hull->vertex_count; quad++) {
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            tb_quad3 vertex = tb_quad3_splat(tb_quad3_get(&hull->vertex_quads[quad], lane));
            most = tb_quad_max(most, tb_quad3_dot(directions, vertex));
        }
    }
    return most;
}

// How far the core reaches from its centre along each of four directions.
INLINE tb_quad extents(const sieve *state, tb_quad3 directions, tb_quad length) {
    const tb_convex *piece = state->couple->b;
    switch (state->core) {
    case TB_CORE_POINT:
        return tb_quad_splat(0);
    case TB_CORE_SEGMENT:
        return tb_quad_abs(tb_quad3_dot(directions, tb_quad3_splat(state->half_axis)));
    case TB_CORE_TAPER:
        return tb_quad_max(directions.y * (piece->taper.heights[0] - piece->center.y) + length * piece->taper.radii[0],
                           directions.y * (piece->taper.heights[1] - piece->center.y) + length * piece->taper.radii[1]);
    case TB_CORE_CYLINDER:
        return tb_quad_sqrt(directions.x * directions.x + directions.z * directions.z) * piece->half_extents.x +
               tb_quad_abs(directions.y) * piece->half_extents.y;
    case TB_CORE_BOX:
        return tb_quad3_dot((tb_quad3){tb_quad_abs(directions.x), tb_quad_abs(directions.y), tb_quad_abs(directions.z)},
                            tb_quad3_splat(piece->half_extents));
    default:
        return hull_extents(piece->hull, directions) - tb_quad3_dot(directions, tb_quad3_splat(piece->center));
    }
}

// A bit for each triangle that is out of reach, given how far off it is along an axis of any length.
INLINE unsigned clear_beyond(const sieve *state, tb_quad3 axis, tb_quad nearest) {
    tb_quad squared = tb_quad3_dot(axis, axis);
    tb_quad length = tb_quad_sqrt(squared);
    tb_quad gap = nearest - extents(state, axis, length) - length * state->couple->b->radius;
    tb_quad reach = tb_quad_max(length * state->couple->margin, tb_quad3_dot(axis, tb_quad3_splat(state->travel)));
    return tb_quad_bits((gap > reach) & (squared > 1e-30f));
}

INLINE unsigned clear_along(const sieve *state, tb_quad3 axis) {
    tb_quad nearest = tb_quad_min(tb_quad3_dot(axis, state->vertices[1]), tb_quad3_dot(axis, state->vertices[2]));
    return clear_beyond(state, axis, tb_quad_min(nearest, tb_quad3_dot(axis, state->vertices[0])));
}

// The axis, or its opposite if that is the way to the triangle.
INLINE tb_quad3 facing(const sieve *state, tb_quad3 axis) {
    tb_quad_mask sign = (tb_quad_mask)tb_quad3_dot(axis, state->vertices[0]) & INT32_MIN;
    return (tb_quad3){(tb_quad)((tb_quad_mask)axis.x ^ sign), (tb_quad)((tb_quad_mask)axis.y ^ sign),
                      (tb_quad)((tb_quad_mask)axis.z ^ sign)};
}

// The shortest way to each triangle's rim, from a segment or else from the piece's centre.
INLINE tb_quad3 towards_rims(const sieve *state) {
    tb_quad3 best = {0};
    tb_quad least = {0};
#pragma GCC unroll 3
    for (int edge = 0; edge < 3; edge++) {
        tb_quad3 offset = state->core == TB_CORE_SEGMENT
                              ? tb_gaps_to_segments(state->half_axis, state->vertices[edge], state->edges[edge]).offset
                              : tb_offsets_to_segments(state->vertices[edge], state->edges[edge]);
        tb_quad squared = tb_quad3_dot(offset, offset);
        best = edge == 0 ? offset : tb_quad3_select(squared < least, offset, best);
        least = edge == 0 ? squared : tb_quad_min(squared, least);
    }
    return best;
}

// The separating axes that one axis of the piece makes, alone and with each edge.
INLINE unsigned clear_around(const sieve *state, int axis) {
    tb_quad3 along = tb_quad3_splat(tb_axis(axis));
    unsigned clear = clear_along(state, facing(state, along));
    for (int edge = 0; edge < 3; edge++) {
        clear |= clear_along(state, facing(state, tb_quad3_cross(along, state->edges[edge])));
    }
    return clear;
}

INLINE unsigned clear_of_piece(const sieve *state) {
    unsigned clear = clear_along(state, towards_rims(state));
    if (clear != 15 || state->core <= TB_CORE_SEGMENT) {
        tb_quad3 normal = facing(state, tb_quad3_cross(state->edges[0], state->edges[1]));
        clear |= clear_beyond(state, normal, tb_quad3_dot(normal, state->vertices[0]));
    }
    if (state->core >= TB_CORE_TAPER && state->core <= TB_CORE_BOX && clear != 15) {
        clear |= clear_around(state, 1);
    }
    if (state->core == TB_CORE_BOX && clear != 15) {
        clear |= clear_around(state, 0) | clear_around(state, 2);
    }
    return clear;
}

INLINE uint64_t sieve_all(tb_core core, const tb_couple *couple, const tb_triangle *triangles, int count) {
    sieve state;
    state.core = core;
    state.couple = couple;
    state.half_axis = tb_couple_half_axis(couple);
    state.travel = core <= TB_CORE_SEGMENT ? couple->travel : tb_mat3_apply_transposed(couple->turn, couple->travel);
    tb_vec3 center = tb_couple_center(couple);
    uint64_t near = 0;
    for (int first = 0; first < count; first += 4) {
        const tb_triangle *four[4];
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            four[lane] = &triangles[first + lane < count ? first + lane : first];
        }
#pragma GCC unroll 3
        for (int corner = 0; corner < 3; corner++) {
            state.vertices[corner] = load_corner(&state, four, corner, center);
        }
#pragma GCC unroll 3
        for (int edge = 0; edge < 3; edge++) {
            state.edges[edge] = tb_quad3_sub(state.vertices[(edge + 1) % 3], state.vertices[edge]);
        }
        near |= (uint64_t)(clear_of_piece(&state) ^ 15) << first;
    }
    return near & UINT64_MAX >> (64 - count);
}

uint64_t tb_sieve_triangles(const tb_couple *couple, const tb_triangle *triangles, int count) {
    switch (couple->b->core) {
    case TB_CORE_POINT:
        return sieve_all(TB_CORE_POINT, couple, triangles, count);
    case TB_CORE_SEGMENT:
        return sieve_all(TB_CORE_SEGMENT, couple, triangles, count);
    case TB_CORE_TAPER:
        return sieve_all(TB_CORE_TAPER, couple, triangles, count);
    case TB_CORE_CYLINDER:
        return sieve_all(TB_CORE_CYLINDER, couple, triangles, count);
    case TB_CORE_BOX:
        return sieve_all(TB_CORE_BOX, couple, triangles, count);
    default:
        return sieve_all(TB_CORE_HULL, couple, triangles, count);
    }
}
