// Finds which parts of two surfaces are near each other, and digs for deeper contacts if the surfaces cross.
#include "sim/collide/approach.h"

enum {
    MOST_DIGS = 3
};

#define DIG_GROWTH 3.0f // each search for deep contacts goes this many times as deep as the last

void tb_offer_contact(const tb_concave_pair *pair, tb_vec3 normal, tb_vec3 on_b, float separation, float size) {
    tb_convex plane = {.core = TB_CORE_PLANE, .plane = {normal, tb_dot(normal, on_b) - separation}};
    tb_convex point = {.core = TB_CORE_POINT, .vertex_count = 1};
    tb_couple couple = {&plane, &point, tb_mat3_diagonal(tb_splat(1)), on_b, pair->travel, pair->margin, size, NULL};
    pair->visit(pair->context, &couple, pair->source);
}

typedef struct descent {
    const tb_concave_pair *pair;
    const tb_surface *surface;
    tb_plane plane;
    float reach, gap;
} descent;

static bool is_low(void *context, tb_aabb box) {
    descent *state = context;
    float height = tb_dot(state->plane.normal, tb_aabb_center(box)) - state->plane.offset -
                   tb_dot(tb_abs(state->plane.normal), tb_aabb_half_extents(box));
    state->gap = tb_minf(state->gap, height > state->reach ? height : FLT_MAX);
    return height <= state->reach;
}

static bool lower_facet(void *context, const tb_mesh_triangle *facet) {
    descent *state = context;
    tb_vec3 normal = state->plane.normal;
    for (unsigned corners = facet->own_corners; corners;) {
        tb_vec3 point = tb_surface_vertex(state->surface, facet->vertices[tb_next_lane(&corners)]);
        float height = tb_dot(normal, point) - state->plane.offset;
        state->gap = tb_minf(state->gap, height);
        if (height <= state->reach) {
            tb_offer_contact(state->pair, tb_negate(normal), tb_add_scaled(point, normal, -height), height,
                             state->surface->inner_radius);
        }
    }
    return true;
}

static float visit_plane(const tb_concave_pair *pair, const tb_surface *surface) {
    tb_vec3 normal = tb_rotate(pair->pose.rotation, pair->b->plane.normal);
    descent state = {pair,
                     surface,
                     {normal, pair->b->plane.offset + tb_dot(normal, pair->pose.position)},
                     tb_maxf(pair->margin, tb_dot(normal, pair->travel)),
                     TB_MAX_DISTANCE};
    tb_surface_search(surface, tb_aabb_grow(surface->bounds, surface->grain), is_low, lower_facet, &state);
    return state.gap;
}

void tb_approach_report(tb_approach *approach, tb_vec3 normal, tb_vec3 on_mover, float separation) {
    const tb_concave_pair *pair = approach->pair;
    approach->deepest = tb_minf(approach->deepest, separation);
    if (approach->is_reversed) {
        on_mover = tb_transform_point(pair->pose, tb_add_scaled(on_mover, normal, -separation));
        normal = tb_rotate(pair->pose.rotation, tb_negate(normal));
    }
    tb_offer_contact(pair, normal, on_mover, separation, approach->size);
}

// One of the mover's triangles, on its way through the target's.
typedef struct scan {
    tb_approach *approach;
    float reach;
    tb_facet mover;
    tb_aabb box;
    bool has_wedges, is_found;
} scan;

static tb_aabb bounds_of(const tb_vec3 corners[3]) {
    return tb_aabb_include(tb_aabb_include((tb_aabb){corners[0], corners[0]}, corners[1]), corners[2]);
}

static tb_vec3 normal_of(const tb_vec3 corners[3], const tb_surface *surface) {
    tb_vec3 front = tb_normalize(tb_cross(tb_sub(corners[1], corners[0]), tb_sub(corners[2], corners[0])));
    return surface->outward < 0 ? tb_negate(front) : front;
}

// Whether three points stay out of reach of a triangle's plane while they travel.
static bool stays_clear(const tb_facet *facet, const tb_vec3 points[3], tb_vec3 travel, float reach) {
    tb_vec3 heights = {tb_dot(facet->normal, tb_sub(points[0], facet->corners[0])),
                       tb_dot(facet->normal, tb_sub(points[1], facet->corners[0])),
                       tb_dot(facet->normal, tb_sub(points[2], facet->corners[0]))};
    float rise = tb_dot(facet->normal, travel);
    return tb_smallest(heights) > tb_maxf(reach, -rise) || tb_largest(heights) < -tb_maxf(reach, rise);
}

static bool meet_facet(void *context, const tb_mesh_triangle *stored) {
    scan *state = context;
    tb_approach *approach = state->approach;
    tb_facet target;
    target.stored = stored;
    for (int corner = 0; corner < 3; corner++) {
        target.corners[corner] = tb_surface_vertex(approach->target, stored->vertices[corner]);
    }
    if (!tb_aabb_overlaps(bounds_of(target.corners), state->box) ||
        stays_clear(&state->mover, target.corners, tb_negate(approach->travel), state->reach)) {
        return true;
    }
    target.normal = normal_of(target.corners, approach->target);
    if (tb_is_zero(target.normal) || stays_clear(&target, state->mover.corners, approach->travel, state->reach)) {
        return true;
    }
    if (!state->has_wedges) {
        tb_find_wedges(approach, &state->mover);
        state->has_wedges = true;
    }
    tb_meet_facets(approach, &target, &state->mover);
    return true;
}

// A level set or a heightfield knows the way out from any depth.
static void unearth(tb_approach *approach, uint32_t vertex, tb_vec3 point) {
    tb_vec3 normal;
    float depth = tb_burial_depth(approach->target->shape, point, &normal);
    if (depth > -approach->least_separation &&
        tb_surface_tip(approach->mover, vertex, tb_mat3_apply_transposed(approach->turn, normal)).faces) {
        tb_approach_report(approach, normal, point, -depth);
    }
}

static bool scan_facet(void *context, const tb_mesh_triangle *stored) {
    scan *state = context;
    tb_approach *approach = state->approach;
    approach->is_near = true;
    if (!stored->own_corners && !stored->own_edges) {
        return true;
    }
    tb_facet *mover = &state->mover;
    mover->stored = stored;
    tb_aabb box = TB_AABB_EMPTY;
    unsigned edges = stored->own_edges;
    unsigned used = stored->own_corners | edges | edges << 1 | edges >> 2;
    for (int corner = 0; corner < 3; corner++) {
        mover->corners[corner] = tb_mover_vertex(approach, stored->vertices[corner]);
        box = used >> corner & 1 ? tb_aabb_include(box, mover->corners[corner]) : box;
        if (stored->own_corners >> corner & 1 && approach->target->shape->kind != TB_MESH && !approach->is_digging) {
            unearth(approach, stored->vertices[corner], mover->corners[corner]);
        }
    }
    mover->normal = normal_of(mover->corners, approach->mover);
    state->box = tb_aabb_sweep(tb_aabb_grow(box, state->reach), approach->travel);
    state->has_wedges = false;
    tb_surface_visit(approach->target, state->box, meet_facet, state);
    return true;
}

static bool stop_at_first(void *context, const tb_mesh_triangle *stored) {
    (void)stored;
    ((scan *)context)->is_found = true;
    return false;
}

static bool is_near_target(void *context, tb_aabb own) {
    scan *state = context;
    const tb_approach *approach = state->approach;
    const tb_shape *target = approach->target->shape;
    tb_vec3 center = tb_add(tb_mat3_apply(approach->turn, tb_aabb_center(own)), approach->position);
    tb_vec3 half = tb_aabb_half_extents(own);
    if (target->kind == TB_LEVEL_SET) {
        float clearance = tb_level_set_clearance(&target->level_set, tb_add_scaled(center, approach->travel, 0.5f));
        if (clearance > tb_length(half) + 0.5f * tb_length(approach->travel) + state->reach) {
            return false;
        }
    }
    tb_aabb box = tb_aabb_around(center, tb_mat3_apply(tb_mat3_abs(approach->turn), half));
    state->is_found = false;
    tb_surface_visit(approach->target, tb_aabb_sweep(tb_aabb_grow(box, state->reach), approach->travel), stop_at_first,
                     state);
    tb_vec3 normal;
    return state->is_found || tb_burial_depth(target, center, &normal) > 0;
}

static void run(tb_approach *approach, tb_transform pose) {
    scan state = {.approach = approach,
                  .reach = tb_maxf(approach->margin + approach->skin, -approach->least_separation)};
    approach->turn = tb_mat3_from_quat(pose.rotation);
    approach->position = pose.position;
    tb_aabb near = tb_aabb_sweep(tb_aabb_grow(approach->target->bounds, state.reach), tb_negate(approach->travel));
    tb_surface_search(approach->mover, tb_aabb_transform(near, tb_transform_inverse(pose)), is_near_target, scan_facet,
                      &state);
}

// Each surface takes a turn as the mover.
static void run_both_ways(tb_approach *approach) {
    tb_transform pose = approach->pair->pose;
    approach->pairs_edges = approach->mover->grain <= approach->target->grain;
    run(approach, pose);
    tb_approach reverse = *approach;
    reverse.target = approach->mover;
    reverse.mover = approach->target;
    reverse.is_reversed = true;
    reverse.pairs_edges = !approach->pairs_edges;
    reverse.travel = tb_unrotate(pose.rotation, tb_negate(approach->travel));
    run(&reverse, tb_transform_inverse(pose));
    if (reverse.crossing_count > approach->crossing_count) {
        approach->crossing = tb_transform_point(pose, reverse.crossing);
    }
    approach->crossing_count = reverse.crossing_count;
    approach->deepest = reverse.deepest;
    approach->is_near = reverse.is_near;
}

// A closed mesh with another well inside it is a room, whose walls are met from within.
static void open_if_room(tb_surface *outer, const tb_surface *inner, tb_transform pose) {
    tb_vec3 center = tb_transform_point(pose, tb_aabb_center(inner->bounds));
    if (outer->shape->kind == TB_MESH && outer->inner_radius > inner->inner_radius &&
        tb_aabb_contains(outer->bounds, (tb_aabb){center, center}) &&
        tb_surface_is_solid_along(outer, center, tb_v3(0.36f, 0.8f, 0.48f), 0) &&
        !tb_surface_is_within(outer, center, 0.5f * inner->inner_radius)) {
        outer->outward = 0;
    }
}

static float visit_surfaces(const tb_concave_pair *pair, tb_surface *a, tb_surface *b) {
    open_if_room(a, b, pair->pose);
    open_if_room(b, a, tb_transform_inverse(pair->pose));
    tb_approach approach = {.pair = pair, .target = a, .mover = b, .travel = pair->travel, .deepest = FLT_MAX};
    approach.size = tb_minf(a->inner_radius, b->inner_radius);
    approach.graze = tb_minf(TB_SLOP, 0.5f * approach.size);
    approach.skin = a->outward == 0 && b->outward == 0 ? approach.graze : 0;

    // The work grows with the square of the triangles in reach, so two fine meshes look less far ahead.
    approach.margin = tb_clampf(0.25f * tb_maxf(a->grain, b->grain), 0.25f * pair->margin, pair->margin);
    float depth = tb_maxf(approach.margin, approach.graze);
    approach.least_separation = -depth - approach.skin;
    run_both_ways(&approach);
    float gap = approach.is_near ? 0 : approach.margin;

    approach.is_digging = true;
    approach.travel = tb_splat(0);
    float deepest_of_use = 3 * tb_maxf(approach.size, TB_SLOP);
    for (int dig = 0; dig < MOST_DIGS && approach.crossing_count > 0 && depth < deepest_of_use; dig++) {
        if (approach.skin > 0 || (approach.deepest < 0 && approach.deepest > -0.5f * depth)) {
            break;
        }
        depth *= DIG_GROWTH;
        approach.least_separation = -depth;
        run_both_ways(&approach);
    }

    // Surfaces may be too tangled for any contact to hold. Whoever asks only about touching must still hear of it.
    if (approach.crossing_count > 0 && approach.deepest > 0 && pair->margin == 0) {
        tb_vec3 apart = tb_sub(tb_transform_point(pair->pose, tb_aabb_center(b->bounds)), tb_aabb_center(a->bounds));
        tb_offer_contact(pair, tb_normalize_or(apart, tb_axis(1)), approach.crossing, 0, approach.size);
    }
    return gap;
}

float tb_visit_concave(const tb_concave_pair *pair) {
    if (pair->a->kind == TB_PLANE || (pair->a->kind == TB_HEIGHTFIELD && pair->b->kind != TB_MESH)) {
        return 0; // neither can be dynamic
    }
    tb_surface a = tb_surface_of(pair->a);
    if (pair->b->kind == TB_PLANE) {
        return visit_plane(pair, &a);
    }
    tb_surface b = tb_surface_of(pair->b);
    return visit_surfaces(pair, &a, &b);
}
