// The nearest points of one segment and each of four others.
#pragma once

#include "sim/math/quad.h"

typedef struct tb_segment_gaps {
    tb_quad3 offset; // from the one segment to the other
    tb_quad share;   // along the one, from -1 to 1
} tb_segment_gaps;

// The one segment runs from -half to half. Finds the nearest point of the two lines, and then of each segment in turn
// (Ericson, "Real-Time Collision Detection", 2005). Where they are nearly parallel, any share is nearly as good.
static inline __attribute__((always_inline)) tb_segment_gaps tb_gaps_to_segments(tb_vec3 half, tb_quad3 starts,
                                                                                 tb_quad3 spans) {
    const tb_quad tiny = tb_quad_splat(1e-30f);
    tb_quad3 own = tb_quad3_splat(half);
    float own_squared = tb_maxf(tb_length_squared(half), 1e-30f);
    tb_quad squared = tb_quad_max(tb_quad3_dot(spans, spans), tiny);
    tb_quad both = tb_quad3_dot(own, spans);
    tb_quad on_own = tb_quad3_dot(own, starts);
    tb_quad back = tb_quad3_dot(spans, starts);
    tb_quad inverse = 1 / squared;
    tb_quad slope = both * inverse;
    tb_quad share = tb_quad_clamp((on_own - slope * back) / tb_quad_max(own_squared - slope * both, tiny), -1, 1);
    tb_quad along = tb_quad_clamp(slope * share - back * inverse, 0, 1);
    share = tb_quad_clamp((both * along + on_own) * (1 / own_squared), -1, 1);
    return (tb_segment_gaps){tb_quad3_add_scaled(tb_quad3_add_scaled(starts, spans, along), own, -share), share};
}

// The same from the origin.
static inline tb_quad3 tb_offsets_to_segments(tb_quad3 starts, tb_quad3 spans) {
    tb_quad back = tb_quad3_dot(starts, spans) / tb_quad_max(tb_quad3_dot(spans, spans), tb_quad_splat(1e-30f));
    return tb_quad3_sub(starts, tb_quad3_scale(spans, tb_quad_clamp(back, -1, 0)));
}
