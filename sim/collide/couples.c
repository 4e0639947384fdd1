#include "sim/collide/couples.h"

#include "sim/collide/flat_side.h"
#include "sim/collide/sieve.h"
#include "sim/collide/surface.h"

enum {
    BATCH_SIZE = 16, // colliders of A that are tested together against each of B's
};

// How far past the margin a large compound is searched, in metres. It is the most that the gap can then promise.
#define LOOKAHEAD 0.1f

typedef struct walk {
    const tb_pair *pair;
    tb_pair_hint *hint;
    tb_couple_visitor *visit;
    void *context;
    bool is_sensing; // A's sensors are wanted, and not its solid colliders
    float gap;
    tb_couple_source source;
} walk;

// Some of A's colliders, with their bounds in lanes.
typedef struct batch {
    walk *state;
    tb_quad turn[3]; // B's axes
    float reach;
    int count;
    uint32_t colliders[BATCH_SIZE];
    tb_quad3 axes[3]; // the same, in every lane
    struct four_bounds {
        tb_quad3 centers, halves;
        tb_quad shadows[3]; // their half extents along B's axes
    } quads[BATCH_SIZE / 4];
} batch;

// One convex piece against the triangles of a surface.
typedef struct surface_walk {
    walk *state;
    const tb_couple *couple;
} surface_walk;

static bool visit_triangles(void *context, const tb_triangle *triangles, int count) {
    const surface_walk *surface = context;
    walk *state = surface->state;
    tb_convex piece;
    tb_couple couple = *surface->couple;
    couple.a = &piece;
    for (uint64_t near = tb_sieve_triangles(&couple, triangles, count); near; near &= near - 1) {
        if (tb_convex_from_triangle(&triangles[__builtin_ctzll(near)], &piece)) {
            state->gap = tb_minf(state->gap, state->visit(state->context, &couple, &state->source));
        }
    }
    return true;
}

// A piece whose centre is under a heightfield or in a level set meets the surface's plane there, and so comes out.
static bool visit_cover(walk *state, const tb_shape *shape, const tb_couple *couple) {
    tb_vec3 center = tb_couple_center(couple);
    tb_convex plane = {.core = TB_CORE_PLANE};
    float depth = tb_burial_depth(shape, center, &plane.plane.normal);
    if (depth <= 0) {
        return false;
    }
    plane.plane.offset = tb_dot(plane.plane.normal, center) + depth;
    tb_couple buried = *couple;
    buried.a = &plane;
    state->gap = tb_minf(state->gap, state->visit(state->context, &buried, &state->source));
    return true;
}

static void visit_mesh(walk *state, const tb_shape *shape, const tb_couple *couple, tb_aabb bounds) {
    if (shape->kind != TB_MESH && visit_cover(state, shape, couple)) {
        return;
    }
    state->gap = tb_minf(state->gap, couple->margin);
    tb_visit_triangle_batches(shape, tb_aabb_sweep(tb_aabb_grow(bounds, couple->margin), couple->travel),
                              visit_triangles, &(surface_walk){state, couple});
}

static bool rivals(tb_aabb bounds, tb_scaled_mesh shape) {
    return 2 * tb_largest(tb_aabb_half_extents(bounds)) > tb_largest(tb_mesh_half_extents(&shape));
}

static bool is_bounded_convex(const tb_shape *shape) {
    return shape->kind <= TB_HULL;
}

static inline bool is_identity(const tb_transform *pose) {
    tb_quad_mask is_unturned = tb_quad_load(&pose->rotation) == (tb_quad){0, 0, 0, 1};
    return tb_quad_bits(is_unturned & (tb_quad_load(pose) == 0)) == 15;
}

static bool is_polyhedron(tb_shape_kind kind) {
    return kind == TB_BOX || kind == TB_HULL;
}

// Whether to work in the frame of B's collider. Of two polyhedra, a much larger one loses precision if it is turned.
static bool lends_frame(const tb_pair *pair, uint32_t index_a, uint32_t index_b) {
    tb_shape_kind kind_a = pair->a->colliders[index_a].shape.kind;
    tb_shape_kind kind_b = pair->b->colliders[index_b].shape.kind;
    if (is_polyhedron(kind_a) && is_polyhedron(kind_b)) {
        const tb_aabb *a = &pair->a->collider_bounds[index_a];
        const tb_aabb *b = &pair->b->collider_bounds[index_b];
        return tb_largest(tb_sub(b->max, b->min)) > 16 * tb_largest(tb_sub(a->max, a->min));
    }
    return kind_b > kind_a;
}

static void visit_colliders(walk *state, uint32_t index_a, uint32_t index_b) {
    const tb_pair *pair = state->pair;
    const tb_collider *of_a = &pair->a->colliders[index_a];
    const tb_collider *of_b = &pair->b->colliders[index_b];
    if (of_a->is_sensor != state->is_sensing || of_b->is_sensor || !tb_filters_agree(of_a->filter, of_b->filter)) {
        return;
    }
    bool is_swapped = lends_frame(pair, index_a, index_b);
    const tb_shape *first = is_swapped ? &of_b->shape : &of_a->shape;
    const tb_shape *second = is_swapped ? &of_a->shape : &of_b->shape;

    tb_transform pose_b = is_identity(&of_b->pose) ? pair->b_in_a : tb_transform_mul(pair->b_in_a, of_b->pose);
    tb_transform frame = is_swapped ? pose_b : of_a->pose;
    tb_transform pose = is_swapped ? of_a->pose : pose_b;
    tb_vec3 travel = is_swapped ? tb_negate(pair->travel) : pair->travel;
    bool is_plain = !is_swapped && is_identity(&of_a->pose);
    if (!is_plain) {
        pose = tb_transform_relative(frame, pose);
        travel = tb_unrotate(frame.rotation, travel);
    }
    state->source = (tb_couple_source){index_a, index_b, is_swapped, is_plain, frame};
    if (!is_bounded_convex(first)) {
        tb_concave_pair concave = {.a = first,
                                   .b = second,
                                   .pose = pose,
                                   .travel = travel,
                                   .margin = pair->margin,
                                   .visit = state->visit,
                                   .context = state->context,
                                   .source = &state->source};
        tb_shape side = {.kind = TB_PLANE};
        concave.b = tb_find_flat_side(&concave, &side.plane) ? &side : second;
        if (!is_bounded_convex(concave.b)) {
            state->gap = tb_minf(state->gap, tb_visit_concave(&concave));
            return;
        }
    }
    tb_convex a;
    tb_convex b;
    tb_convex_from_shape(second, &b);
    tb_couple couple = {.a = &a,
                        .b = &b,
                        .turn = tb_mat3_from_quat(pose.rotation),
                        .position = pose.position,
                        .travel = travel,
                        .margin = pair->margin,
                        .size = b.inner_radius};

    if (tb_has_triangles(first)) {
        tb_aabb bounds = tb_shape_bounds(second, pose);
        couple.rivals_mesh = first->kind != TB_HEIGHTFIELD && rivals(bounds, tb_mesh_of(first));
        visit_mesh(state, first, &couple, bounds);
        return;
    }
    tb_convex_from_shape(first, &a);
    if (is_bounded_convex(first)) {
        couple.size = tb_minf(a.inner_radius, b.inner_radius);
    }
    couple.hint = pair->a->count == 1 && pair->b->count == 1 ? state->hint : NULL;
    state->gap = tb_minf(state->gap, state->visit(state->context, &couple, &state->source));
}

// The extent is padded for the rounding of the centre, which is metres for bounds with a plane's reach.
static inline void split_bounds(const tb_aabb *bounds, tb_quad *center, tb_quad *half) {
    tb_quad low = tb_quad_of(bounds->min);
    tb_quad high = tb_quad_of(bounds->max);
    *center = (low + high) * 0.5f;
    *half = (high - low) * (0.5f + 4 * FLT_EPSILON);
}

// The gaps between four of A's bounds and one of B's, as boxes that turn with their bodies, along the six axes.
// `center` and `shadow` are in A's frame, and `half` is along B's axes.
static inline tb_quad bounds_gaps(const batch *group, const struct four_bounds *four, tb_quad3 center, tb_quad3 half,
                                  tb_quad3 shadow) {
    tb_quad3 offset = tb_quad3_sub(four->centers, center);
    tb_quad gaps = tb_quad_abs(offset.x) - four->halves.x - shadow.x;
    gaps = tb_quad_max(gaps, tb_quad_abs(offset.y) - four->halves.y - shadow.y);
    gaps = tb_quad_max(gaps, tb_quad_abs(offset.z) - four->halves.z - shadow.z);
    gaps = tb_quad_max(gaps, tb_quad_abs(tb_quad3_dot(offset, group->axes[0])) - four->shadows[0] - half.x);
    gaps = tb_quad_max(gaps, tb_quad_abs(tb_quad3_dot(offset, group->axes[1])) - four->shadows[1] - half.y);
    return tb_quad_max(gaps, tb_quad_abs(tb_quad3_dot(offset, group->axes[2])) - four->shadows[2] - half.z);
}

static bool visit_against_batch(void *context, uint32_t index_b) {
    const batch *group = context;
    walk *state = group->state;
    const tb_quad *turn = group->turn;
    tb_quad own;
    tb_quad half;
    split_bounds(&state->pair->b->collider_bounds[index_b], &own, &half);
    tb_quad center = turn[0] * own[0] + turn[1] * own[1] + turn[2] * own[2] + tb_quad_of(state->pair->b_in_a.position);
    tb_quad shadow = tb_quad_abs(turn[0]) * half[0] + tb_quad_abs(turn[1]) * half[1] + tb_quad_abs(turn[2]) * half[2];
    tb_quad least = tb_quad_splat(state->gap);
    unsigned near = 0;
    for (int quad = 0; 4 * quad < group->count; quad++) {
        tb_quad gaps = bounds_gaps(group, &group->quads[quad], tb_quad3_spread(center), tb_quad3_spread(half),
                                   tb_quad3_spread(shadow));
        tb_quad_mask is_near = gaps <= group->reach;
        least = tb_quad_min(least, tb_quad_select(is_near, least, gaps));
        near |= tb_quad_bits(is_near) << 4 * quad;
    }
    state->gap = tb_quad_smallest(least)[0];
    for (near &= (1U << group->count) - 1; near; near &= near - 1) {
        visit_colliders(state, group->colliders[__builtin_ctz(near)], index_b);
    }
    return true;
}

// Visits the colliders of `own` that may come near `other`. `is_a` says which of the pair `own` is.
static void visit_near(walk *state, const tb_compound *own, const tb_compound *other, bool is_a,
                       tb_collider_visitor *visit, batch *group) {
    if (own->count <= BATCH_SIZE) {
        for (uint32_t index = 0; index < own->count; index++) {
            visit(group, index);
        }
        return;
    }
    const tb_pair *pair = state->pair;
    tb_transform pose = is_a ? pair->b_in_a : tb_transform_inverse(pair->b_in_a);
    tb_vec3 travel = is_a ? pair->travel : tb_rotate(pose.rotation, tb_negate(pair->travel));
    float reach = pair->margin + LOOKAHEAD;
    state->gap = tb_minf(state->gap, reach);
    tb_compound_visit(own, tb_aabb_sweep(tb_aabb_grow(tb_compound_bounds(other, pose), reach), travel), visit, group);
}

// The last collider is repeated to fill its quad.
static void load_bounds(batch *group, int quad) {
    tb_quad centers[4];
    tb_quad halves[4];
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; lane++) {
        uint32_t index = group->colliders[4 * quad + lane < group->count ? 4 * quad + lane : group->count - 1];
        split_bounds(&group->state->pair->a->collider_bounds[index], &centers[lane], &halves[lane]);
    }
    struct four_bounds *four = &group->quads[quad];
    four->centers = tb_quad3_of(centers[0], centers[1], centers[2], centers[3]);
    four->halves = tb_quad3_of(halves[0], halves[1], halves[2], halves[3]);
    for (int axis = 0; axis < 3; axis++) {
        four->shadows[axis] = tb_quad3_dot(four->halves, tb_quad3_spread(tb_quad_abs(group->turn[axis])));
    }
}

static void flush(batch *group) {
    const tb_pair *pair = group->state->pair;
    for (int quad = 0; 4 * quad < group->count; quad++) {
        load_bounds(group, quad);
    }
    if (group->count > 0) {
        visit_near(group->state, pair->b, pair->a, false, visit_against_batch, group);
    }
    group->count = 0;
}

static bool add_to_batch(void *context, uint32_t index_a) {
    batch *group = context;
    group->colliders[group->count++] = index_a;
    if (group->count == BATCH_SIZE) {
        flush(group);
    }
    return true;
}

static void visit_compounds(walk *state) {
    const tb_pair *pair = state->pair;
    tb_mat3 turn = tb_mat3_from_quat(pair->b_in_a.rotation);
    batch group;
    group.state = state;
    group.turn[0] = tb_quad_of(turn.x);
    group.turn[1] = tb_quad_of(turn.y);
    group.turn[2] = tb_quad_of(turn.z);
    for (int axis = 0; axis < 3; axis++) {
        group.axes[axis] = tb_quad3_spread(group.turn[axis]);
    }
    group.reach = tb_maxf(pair->margin, tb_length(pair->travel));
    group.count = 0;
    visit_near(state, pair->a, pair->b, true, add_to_batch, &group);
    flush(&group);
}

static float walk_couples(const tb_pair *pair, tb_pair_hint *hint, bool is_sensing, tb_couple_visitor *visit,
                          void *context) {
    walk state;
    state.pair = pair;
    state.hint = hint;
    state.visit = visit;
    state.context = context;
    state.is_sensing = is_sensing;
    state.gap = TB_MAX_DISTANCE;
    if (pair->a->count == 1 && pair->b->count == 1) {
        visit_colliders(&state, 0, 0);
    } else if (pair->a->count > 0 && pair->b->count > 0) {
        visit_compounds(&state);
    }
    return tb_maxf(state.gap, 0);
}

float tb_visit_couples(const tb_pair *pair, tb_pair_hint *hint, tb_couple_visitor *visit, void *context) {
    return walk_couples(pair, hint, false, visit, context);
}

void tb_visit_sensed_couples(const tb_pair *pair, tb_couple_visitor *visit, void *context) {
    walk_couples(pair, NULL, true, visit, context);
}
