// The safety net after the solver: how far a body may move before it is too deep in another.
#include "sim/collide/couples.h"

typedef struct sweep {
    float depth;
    float earliest;
} sweep;

// Whether the centre of the moving piece, now outside the other, would reach it.
static bool center_passes(const tb_couple *couple, bool is_swapped) {
    bool is_solid = couple->a->inner_radius > 0;
    tb_couple ray = is_swapped && is_solid ? tb_couple_reverse(couple) : *couple;
    tb_convex center = {.core = TB_CORE_POINT, .vertex_count = 1};
    ray.position = tb_couple_place(&ray, ray.b->center);
    ray.b = &center;
    tb_parting parting = tb_find_parting(&ray);
    float share;
    return parting.separation > 0 && tb_couple_closing(&ray, parting.normal) > 0 &&
           tb_cast(&ray, 0, 1e-3f * couple->size, &share, &parting);
}

// A body that is sunk in a surface is as deep in the triangles ahead of it as in those under it.
static bool is_sunk_in_plane(const tb_couple *couple, float depth) {
    tb_plane plane = couple->a->plane;
    float side = tb_dot(plane.normal, tb_couple_place(couple, couple->b->center)) < plane.offset ? -1 : 1;
    tb_vec3 normal = tb_scale(plane.normal, side);
    return tb_dot(normal, tb_couple_lowest(couple, normal)) - side * plane.offset - couple->b->radius <= -depth;
}

static float shorten(void *context, const tb_couple *couple, const tb_couple_source *source) {
    sweep *state = context;

    // Thin pieces would pass through each other without ever being as deep as the margin.
    float depth = state->depth;
    if (couple->a->core != TB_CORE_PLANE) {
        depth = tb_minf(depth, 0.9f * (couple->a->inner_radius + couple->b->inner_radius));
    }
    float tolerance = 0.01f * depth + 1e-4f * tb_minf(couple->size, 1);
    bool is_deep = couple->a->core == TB_CORE_TRIANGLE && is_sunk_in_plane(couple, depth + tolerance);
    if (!is_deep) {
        tb_parting parting = tb_find_parting(couple);
        is_deep = parting.separation <= tolerance - depth;
        float share;
        if (!is_deep && tb_cast(couple, -depth, tolerance, &share, &parting)) {
            state->earliest = tb_minf(state->earliest, share);
        }
    }
    if (is_deep && center_passes(couple, source->is_swapped)) {
        state->earliest = 0;
    }
    return 0;
}

float tb_time_of_impact(const tb_pair *pair) {
    sweep state = {pair->margin, 1};
    tb_pair touching = *pair;
    touching.margin = 0;
    tb_visit_couples(&touching, NULL, shorten, &state);
    return state.earliest;
}
