// Finds which parts of two surfaces are near each other, and digs for deeper contacts if the surfaces cross.
#include "sim/collide/approach.h"
#include "sim/shape/kind.h"

enum {
    MOST_DIGS = 3
};

#define DIG_GROWTH 3.0f  // each search for deep contacts goes this many times as deep as the last,
#define DIG_GRAINS 2.0f  // up to this many edge lengths of the coarser surface
#define DIG_SIZES 9.0f   // and this many inner radii of the thinner
#define CHEAP_DIG 0.15f  // a share of that limit
#define TWIN_SHARE 1e-3f // of their reach, by which copies may differ and still be in one place
#define FACING 0.3f      // the least cosine by which a buried vertex's triangle must face into the target

// In a's frame. `size` scales the tolerances.
static void offer_contact(const tb_concave_pair *pair, tb_vec3 normal, tb_vec3 on_b, float separation, float size) {
    tb_convex plane = {.core = TB_CORE_PLANE, .plane = {normal, tb_dot(normal, on_b) - separation}};
    tb_convex point = {.core = TB_CORE_POINT, .vertex_count = 1};
    tb_couple couple = {.a = &plane,
                        .b = &point,
                        .turn = tb_mat3_diagonal(tb_splat(1)),
                        .position = on_b,
                        .travel = pair->travel,
                        .margin = pair->margin,
                        .size = size,
                        .rivals_mesh = true};
    pair->visit(pair->context, &couple, pair->source);
}

typedef struct descent {
    const tb_concave_pair *pair;
    const tb_shape_surface *surface;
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
            offer_contact(state->pair, tb_negate(normal), tb_add_scaled(point, normal, -height), height,
                          state->surface->inner_radius);
        }
    }
    return true;
}

static float visit_plane(const tb_concave_pair *pair, const tb_shape_surface *surface) {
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
    offer_contact(pair, normal, on_mover, separation, approach->size);
}

// One of the mover's triangles, on its way through the target's.
typedef struct scan {
    tb_approach *approach;
    float reach;
    tb_placed_triangle mover;
    tb_aabb box;
    bool has_wedges, is_found;
} scan;

static tb_vec3 normal_of(const tb_vec3 corners[3], const tb_shape_surface *surface) {
    tb_vec3 front = tb_normalize(tb_cross(tb_sub(corners[1], corners[0]), tb_sub(corners[2], corners[0])));
    return surface->outward < 0 ? tb_negate(front) : front;
}

// Whether three points stay out of reach of a triangle's plane while they travel.
static bool stays_clear(const tb_placed_triangle *facet, const tb_vec3 points[3], tb_vec3 travel, float reach) {
    tb_vec3 heights = {tb_dot(facet->normal, tb_sub(points[0], facet->corners[0])),
                       tb_dot(facet->normal, tb_sub(points[1], facet->corners[0])),
                       tb_dot(facet->normal, tb_sub(points[2], facet->corners[0]))};
    float rise = tb_dot(facet->normal, travel);
    return tb_smallest(heights) > tb_maxf(reach, -rise) || tb_largest(heights) < -tb_maxf(reach, rise);
}

static bool meet_facet(void *context, const tb_mesh_triangle *stored) {
    scan *state = context;
    tb_approach *approach = state->approach;
    tb_placed_triangle target;
    target.stored = stored;
    for (int corner = 0; corner < 3; corner++) {
        target.corners[corner] = tb_surface_vertex(approach->target, stored->vertices[corner]);
    }
    if (!tb_aabb_overlaps(tb_aabb_of_triangle(target.corners), state->box) ||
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

// Lifts a vertex of the mover's triangle out of the target by the shortest way, if it is too deep for other contacts.
static void unearth(tb_approach *approach, const tb_placed_triangle *mover, int corner, float deepest) {
    tb_vec3 normal;
    float depth = tb_surface_depth(approach->target, mover->corners[corner], deepest, &normal);
    if (depth > -approach->least_separation) {
        tb_tip tip = tb_surface_tip(approach->mover, mover->stored->vertices[corner],
                                    tb_mat3_apply_transposed(approach->turn, normal));
        if (tip.faces && (tip.leads || tb_dot(mover->normal, normal) < -FACING)) {
            tb_approach_report(approach, normal, mover->corners[corner], -depth);
        }
    }
}

static void place_facet(const tb_approach *approach, const tb_mesh_triangle *stored, tb_placed_triangle *mover) {
    mover->stored = stored;
    for (int corner = 0; corner < 3; corner++) {
        mover->corners[corner] = tb_mover_vertex(approach, stored->vertices[corner]);
    }
    mover->normal = normal_of(mover->corners, approach->mover);
}

static bool unearth_facet(void *context, const tb_mesh_triangle *stored) {
    scan *state = context;
    const tb_mesh *mesh = state->approach->mover->mesh;
    place_facet(state->approach, stored, &state->mover);
    for (int corner = 0; corner < 3; corner++) {
        bool is_first_of_fan = mesh ? &mesh->triangles[mesh->fans[mesh->fan_starts[stored->vertices[corner]]]] == stored
                                    : stored->own_corners >> corner & 1;
        if (is_first_of_fan) {
            unearth(state->approach, &state->mover, corner, state->reach);
        }
    }
    return true;
}

static bool scan_facet(void *context, const tb_mesh_triangle *stored) {
    scan *state = context;
    tb_approach *approach = state->approach;
    approach->is_near = true;
    if (!stored->own_corners && !stored->own_edges) {
        return true;
    }
    tb_placed_triangle *mover = &state->mover;
    place_facet(approach, stored, mover);
    tb_aabb box = TB_AABB_EMPTY;
    unsigned edges = stored->own_edges;
    unsigned used = stored->own_corners | edges | edges << 1 | edges >> 2;
    for (int corner = 0; corner < 3; corner++) {
        box = used >> corner & 1 ? tb_aabb_include(box, mover->corners[corner]) : box;
        if (stored->own_corners >> corner & 1 && !approach->is_digging) {
            unearth(approach, mover, corner, 0);
        }
    }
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

// One search, with the mover at `pose` in the target's frame.
typedef void approach_pass(tb_approach *approach, tb_transform pose);

static void meet_features(tb_approach *approach, tb_transform pose) {
    scan state = {.approach = approach,
                  .reach = tb_maxf(approach->margin + approach->skin, -approach->least_separation)};
    tb_aabb near = tb_aabb_sweep(tb_aabb_grow(approach->target->bounds, state.reach), tb_negate(approach->travel));
    near = approach->is_digging ? tb_aabb_grow(approach->crossings, state.reach) : near;
    tb_surface_search(approach->mover, tb_aabb_transform(near, tb_transform_inverse(pose)), is_near_target, scan_facet,
                      &state);
}

// What is buried lies no further from the line where the surfaces cross than about that line's own size.
static void unearth_vertices(tb_approach *approach, tb_transform pose) {
    scan state = {.approach = approach, .reach = tb_largest(tb_aabb_half_extents(approach->crossings))};
    tb_aabb near = tb_aabb_grow(approach->crossings, state.reach);
    tb_surface_visit(approach->mover, tb_aabb_transform(near, tb_transform_inverse(pose)), unearth_facet, &state);
}

static void run(tb_approach *approach, approach_pass *pass, tb_transform pose) {
    approach->turn = tb_mat3_from_quat(pose.rotation);
    approach->position = pose.position;
    pass(approach, pose);
}

// Each surface takes a turn as the mover.
static void run_both_ways(tb_approach *approach, approach_pass *pass) {
    tb_transform pose = approach->pair->pose;
    tb_transform inverse = tb_transform_inverse(pose);
    tb_approach reverse = *approach;
    approach->pairs_edges = approach->mover->grain <= approach->target->grain;
    run(approach, pass, pose);
    reverse.target = approach->mover;
    reverse.mover = approach->target;
    reverse.is_reversed = true;
    reverse.pairs_edges = !approach->pairs_edges;
    reverse.travel = tb_unrotate(pose.rotation, tb_negate(approach->travel));
    reverse.crossings = reverse.is_crossed ? tb_aabb_transform(reverse.crossings, inverse) : TB_AABB_EMPTY;
    run(&reverse, pass, inverse);
    if (reverse.is_crossed && !approach->is_digging) {
        approach->is_crossed = true;
        approach->crossings = tb_aabb_union(approach->crossings, tb_aabb_transform(reverse.crossings, pose));
    }
    approach->deepest = tb_minf(approach->deepest, reverse.deepest);
    approach->is_near |= reverse.is_near;
}

// Whether the contacts so far account for the crossing: there are some, and none is near the depth that was searched.
static bool is_fathomed(const tb_approach *approach) {
    return approach->deepest < 0 && approach->deepest > 0.5f * approach->least_separation;
}

// Searching deeper costs the square of the triangles in reach, so below a few of them only vertices are heeded.
static void dig(tb_approach *approach) {
    float limit = tb_minf(DIG_GRAINS * tb_maxf(approach->target->grain, approach->mover->grain),
                          DIG_SIZES * tb_maxf(approach->size, TB_SLOP));
    approach->is_digging = true;
    approach->travel = tb_splat(0);
    for (int count = 0; count < MOST_DIGS; count++) {
        // A shallow contact may hide a deep one elsewhere, so a search that costs little is always made.
        float depth = -DIG_GROWTH * approach->least_separation;
        if (depth > (is_fathomed(approach) ? CHEAP_DIG * limit : limit)) {
            break;
        }
        approach->least_separation *= DIG_GROWTH;
        run_both_ways(approach, meet_features);
    }
    if (!is_fathomed(approach)) {
        run_both_ways(approach, unearth_vertices);
    }
}

// A closed mesh with another well inside it is a room, whose walls are met from within.
static void open_if_room(tb_shape_surface *outer, const tb_shape_surface *inner, tb_transform pose) {
    tb_vec3 center = tb_transform_point(pose, tb_aabb_center(inner->bounds));
    if (outer->shape->kind == TB_MESH && outer->inner_radius > inner->inner_radius &&
        tb_largest(tb_aabb_half_extents(outer->bounds)) > tb_largest(tb_aabb_half_extents(inner->bounds)) &&
        tb_aabb_contains(outer->bounds, (tb_aabb){center, center}) &&
        tb_surface_is_solid_along(outer, center, TB_ASKEW, 0) &&
        !tb_surface_is_within(outer, center, 0.5f * inner->inner_radius)) {
        outer->outward = 0;
    }
}

static float visit_surfaces(const tb_concave_pair *pair, tb_shape_surface *a, tb_shape_surface *b) {
    open_if_room(a, b, pair->pose);
    open_if_room(b, a, tb_transform_inverse(pair->pose));
    tb_approach approach = {.pair = pair, .target = a, .mover = b, .travel = pair->travel, .deepest = FLT_MAX};
    approach.size = tb_minf(a->inner_radius, b->inner_radius);
    approach.graze = tb_minf(TB_SLOP, 0.5f * approach.size);
    approach.skin = a->outward == 0 && b->outward == 0 ? approach.graze : 0;

    // The work grows with the square of the triangles in reach, so two fine meshes look less far ahead.
    // What the margin has beyond its usual size is there for spin, which needs more of it.
    float least_margin = tb_maxf(0.02f * pair->margin, 0.25f * (pair->margin - 4 * TB_SLOP));
    approach.margin = tb_clampf(0.25f * tb_maxf(a->grain, b->grain), least_margin, pair->margin);
    approach.least_separation = -tb_maxf(approach.margin, approach.graze) - approach.skin;
    approach.crossings = TB_AABB_EMPTY;
    run_both_ways(&approach, meet_features);
    float gap = approach.is_near ? 0 : approach.margin;
    if (approach.is_crossed && approach.skin == 0) {
        dig(&approach);
    }

    // Surfaces may be too tangled for any contact to hold. Whoever asks only about touching must still hear of it.
    if (approach.is_crossed && approach.deepest > 0 && pair->margin == 0) {
        tb_vec3 apart = tb_sub(tb_transform_point(pair->pose, tb_aabb_center(b->bounds)), tb_aabb_center(a->bounds));
        offer_contact(pair, tb_normalize_or(apart, tb_axis(1)), tb_aabb_center(approach.crossings), 0, approach.size);
    }
    return gap;
}

// Copies of one shape in one place have no way out of each other, and every triangle would be searched to learn that.
static bool are_twins(const tb_concave_pair *pair, const tb_shape_surface *a) {
    float turn = 2 * tb_length(tb_quat_vector(pair->pose.rotation));
    float reach = tb_length(tb_aabb_reach(a->bounds, tb_splat(0)));
    return pair->a->kind == pair->b->kind && tb_length(pair->pose.position) + turn * reach < TWIN_SHARE * reach &&
           tb_kind_of(pair->a)->hash(pair->a) == tb_kind_of(pair->b)->hash(pair->b);
}

float tb_visit_concave(const tb_concave_pair *pair) {
    if (pair->a->kind == TB_PLANE || (pair->a->kind == TB_HEIGHTFIELD && pair->b->kind != TB_MESH)) {
        return 0; // neither can be dynamic
    }
    tb_shape_surface a = tb_surface_of(pair->a);
    if (pair->b->kind == TB_PLANE) {
        return visit_plane(pair, &a);
    }
    if (pair->margin > 0 && are_twins(pair, &a)) {
        return 0;
    }
    tb_shape_surface b = tb_surface_of(pair->b);
    return visit_surfaces(pair, &a, &b);
}
