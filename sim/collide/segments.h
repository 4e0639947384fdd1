// The nearest points of segments.
#pragma once

#include "sim/math/quad.h"

// To between 0 and 1. GCC would compile tb_clampf with these limits to branches, which cannot be predicted here.
static inline float tb_clamp_share(float share) {
    return tb_quad_clamp(tb_quad_splat(share), 0, 1)[0];
}

// The share along the segment from `start` by `span` that is nearest to `point`.
static inline float tb_nearest_share(tb_vec3 start, tb_vec3 span, tb_vec3 point) {
    return tb_clamp_share(tb_dot(tb_sub(point, start), span) / tb_maxf(tb_length_squared(span), 1e-30f));
}

// The point of the second segment that is nearest to the first.
static inline tb_vec3 tb_nearest_between_segments(tb_vec3 start_a, tb_vec3 span_a, tb_vec3 start_b, tb_vec3 span_b) {
    // Cross products keep their precision where the segments are nearly parallel.
    tb_vec3 across = tb_cross(span_a, span_b);
    float squared = tb_length_squared(across);
    float share = squared > 1e-30f ? tb_dot(tb_cross(tb_sub(start_b, start_a), span_b), across) / squared : 0.5f;
    tb_vec3 on_a = tb_add_scaled(start_a, span_a, tb_clamp_share(share));
    return tb_add_scaled(start_b, span_b, tb_nearest_share(start_b, span_b, on_a));
}

// From one segment to each of four others.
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
