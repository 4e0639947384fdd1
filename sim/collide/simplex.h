// Points of the difference b - a of two cores, whose distance from the origin is that between the cores.
//
// These are doubles: the difference of a pebble and a kilometre of ground has edges too unequal for floats.
#pragma once

#include "sim/collide/couple.h"
#include "sim/shape/precise.h"

typedef struct tb_difference {
    tb_precise point;
    tb_vec3 on_b;
    uint8_t index_a, index_b; // 0 if either core is curved
} tb_difference;

typedef struct tb_simplex {
    int count;
    tb_difference vertices[4];
    double weights[3]; // of the nearest point
    tb_precise normal; // unit, from the target to the nearest point
    double distance;
} tb_simplex;

static inline tb_difference tb_difference_of(const tb_couple *couple, int index_a, int index_b) {
    tb_vec3 on_b = tb_couple_place(couple, tb_convex_vertex(couple->b, index_b));
    tb_precise point = tb_precise_sub(tb_widen(on_b), tb_widen(tb_convex_vertex(couple->a, index_a)));
    return (tb_difference){point, on_b, (uint8_t)index_a, (uint8_t)index_b};
}

// The point that lies lowest along `normal`. Its height is the cores' separation in that direction.
static inline tb_difference tb_difference_lowest(const tb_couple *couple, tb_precise normal) {
    tb_vec3 direction = tb_narrow(normal);
    if (tb_couple_is_curved(couple)) {
        tb_vec3 on_b = tb_couple_lowest(couple, direction);
        tb_vec3 on_a = tb_convex_farthest(couple->a, direction);
        return (tb_difference){tb_precise_sub(tb_widen(on_b), tb_widen(on_a)), on_b, 0, 0};
    }
    return tb_difference_of(couple, tb_convex_support(couple->a, direction),
                            tb_convex_support(couple->b, tb_mat3_apply_transposed(couple->turn, tb_negate(direction))));
}

// Keeps the vertices that span the point nearest to `target`. False, with no normal, if the target is on or in it.
bool tb_simplex_reduce(tb_simplex *simplex, tb_precise target);

// For cores that overlap: the direction of least overlap, by the expanding polytope algorithm (van den Bergen, 2001).
// Returns the separation along the simplex's new normal, and leaves in it the face that has the deepest point.
double tb_simplex_expand(tb_simplex *simplex, const tb_couple *couple, double tolerance);
