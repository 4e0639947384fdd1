// Two boxes: the fifteen separating axes (Gottschalk, Lin and Manocha, 1996), three at a time.
#include "sim/collide/couple.h"
#include "sim/collide/segments.h"

// Edges whose angle has a smaller squared sine than this give no direction that the faces do not.
#define PARALLEL 1e-5f

// How much better an axis must be than an earlier one, as a share of the graze, so that rounding does not choose.
#define PREFERENCE 0.02f

// The last lane repeats the third, so it never decides a comparison.
static inline tb_quad quad_of(tb_vec3 v) {
    return (tb_quad){v.x, v.y, v.z, v.z};
}

// Lane n gets what was in lane n + 1, of three.
static inline tb_quad next_lanes(tb_quad v) {
    return __builtin_shufflevector(v, v, 1, 2, 0, 0);
}

static inline tb_quad previous_lanes(tb_quad v) {
    return __builtin_shufflevector(v, v, 2, 0, 1, 1);
}

static inline float largest(tb_quad v) {
    return tb_quad_max(v, tb_quad_max(next_lanes(v), previous_lanes(v)))[0];
}

static inline int lane_of(tb_quad v, float value) {
    return __builtin_ctz(tb_quad_bits(v == value) | 4U);
}

static inline tb_vec3 axis_of_b(const tb_couple *couple, int axis) {
    const tb_vec3 *axes[3] = {&couple->turn.x, &couple->turn.y, &couple->turn.z};
    return *axes[axis];
}

static inline tb_vec3 towards_b(const tb_couple *couple, tb_vec3 direction) {
    return tb_scale(direction, copysignf(1, tb_dot(direction, couple->position)));
}

// The edge along `axis` that is farthest in `direction`, in the box's own frame. Returns its start.
static tb_vec3 leading_edge(const tb_convex *box, int axis, tb_vec3 direction, tb_vec3 *span) {
    tb_vec3 corner = tb_convex_vertex(box, tb_convex_support(box, direction));
    *span = tb_scale(tb_mul(corner, tb_axis(axis)), -2);
    return corner;
}

static tb_parting across_edges(const tb_couple *couple, int axis_a, int axis_b, float separation) {
    tb_vec3 normal = towards_b(couple, tb_normalize(tb_cross(tb_axis(axis_a), axis_of_b(couple, axis_b))));
    if (!tb_couple_reaches(couple, normal, separation)) {
        return (tb_parting){.normal = normal, .separation = separation};
    }
    tb_vec3 span_a;
    tb_vec3 span_b;
    tb_vec3 start_a = leading_edge(couple->a, axis_a, normal, &span_a);
    tb_vec3 start_b =
        leading_edge(couple->b, axis_b, tb_mat3_apply_transposed(couple->turn, tb_negate(normal)), &span_b);
    tb_vec3 on_b = tb_nearest_between_segments(start_a, span_a, tb_couple_place(couple, start_b),
                                               tb_mat3_apply(couple->turn, span_b));

    // Edges that are apart need not cross.
    tb_vec3 outside = tb_sub(tb_abs(tb_add_scaled(on_b, normal, -separation)), couple->a->half_extents);
    return (tb_parting){normal, separation, on_b, tb_largest(outside) < 0.1f * tb_couple_graze(couple)};
}

tb_parting tb_part_boxes(const tb_couple *couple) {
    const tb_mat3 *turn = &couple->turn;
    tb_quad half_a = quad_of(couple->a->half_extents);
    tb_quad half_b = quad_of(couple->b->half_extents);
    tb_quad offset = quad_of(couple->position);
    float preference = PREFERENCE * tb_couple_graze(couple);

    tb_quad faces_a = tb_quad_abs(offset) - half_a -
                      (tb_quad_abs(quad_of(turn->x)) * half_b[0] + tb_quad_abs(quad_of(turn->y)) * half_b[1] +
                       tb_quad_abs(quad_of(turn->z)) * half_b[2]);
    tb_quad rows[3] = {quad_of(tb_v3(turn->x.x, turn->y.x, turn->z.x)), quad_of(tb_v3(turn->x.y, turn->y.y, turn->z.y)),
                       quad_of(tb_v3(turn->x.z, turn->y.z, turn->z.z))};
    tb_quad sizes[3] = {tb_quad_abs(rows[0]), tb_quad_abs(rows[1]), tb_quad_abs(rows[2])};
    tb_quad faces_b = tb_quad_abs(rows[0] * offset[0] + rows[1] * offset[1] + rows[2] * offset[2]) - half_b -
                      (sizes[0] * half_a[0] + sizes[1] * half_a[1] + sizes[2] * half_a[2]);
    float best_a = largest(faces_a);
    float best_b = largest(faces_b);
    bool is_b = best_b > best_a + preference;
    tb_vec3 normal = is_b ? axis_of_b(couple, lane_of(faces_b, best_b)) : tb_axis(lane_of(faces_a, best_a));
    tb_parting face = {.normal = towards_b(couple, normal), .separation = is_b ? best_b : best_a};
    if (!tb_couple_reaches(couple, face.normal, face.separation)) {
        return face;
    }

    tb_quad edges[3];
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        int next = (axis + 1) % 3;
        int last = (axis + 2) % 3;
        tb_quad squared = rows[next] * rows[next] + rows[last] * rows[last];
        tb_quad shadows = sizes[last] * half_a[next] + sizes[next] * half_a[last] +
                          next_lanes(half_b) * previous_lanes(sizes[axis]) +
                          previous_lanes(half_b) * next_lanes(sizes[axis]);
        tb_quad gap = tb_quad_abs(rows[next] * offset[last] - rows[last] * offset[next]) - shadows;

        // The division magnifies rounding error, which must not pass for a gap.
        gap = (gap - (4 * FLT_EPSILON) * (shadows + largest(half_b))) /
              tb_quad_sqrt(tb_quad_max(squared, tb_quad_splat(PARALLEL)));
        edges[axis] = tb_quad_select(squared > PARALLEL, gap, tb_quad_splat(-FLT_MAX));
    }
    float best = largest(tb_quad_max(edges[0], tb_quad_max(edges[1], edges[2])));
    if (!(best > face.separation + preference)) {
        return face;
    }
    int axis = largest(edges[0]) == best ? 0 : 2 - (largest(edges[1]) == best);
    return across_edges(couple, axis, lane_of(edges[axis], best), best);
}
