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
    tb_mat3 turn, spread; // B's rotation, and its entries' magnitudes
    int count;
    uint32_t colliders[BATCH_SIZE];
    tb_quad3 centers[BATCH_SIZE / 4], halves[BATCH_SIZE / 4];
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

// A piece whose centre is under a heightfield, or in a level set, meets the plane of the surface there, and so comes
// out.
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
    tb_vec3 half = tb_mul(tb_aabb_half_extents(shape.mesh->tree.bounds), tb_abs(shape.scale));
    return 2 * tb_largest(tb_aabb_half_extents(bounds)) > tb_largest(half);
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
        tb_concave_pair concave = {first,        second,       pose,           travel,
                                   pair->margin, state->visit, state->context, &state->source};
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
    tb_couple couple = {
        &a, &b, tb_mat3_from_quat(pose.rotation), pose.position, travel, pair->margin, b.inner_radius, NULL, false};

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

static inline tb_quad3 magnitudes(tb_vec3 v) {
    return tb_quad3_splat(tb_abs(v));
}

// The gaps between four of A's bounds and one of B's, as boxes that turn with their bodies, along the six axes.
// `center` is in A's frame and `half` along B's axes.
static inline tb_quad bounds_gaps(const batch *group, int quad, tb_vec3 center, tb_vec3 half, tb_vec3 shadow) {
    const tb_quad3 *centers = &group->centers[quad];
    tb_quad3 halves = group->halves[quad];
    tb_quad3 offset = {centers->x - center.x, centers->y - center.y, centers->z - center.z};
    tb_quad gaps = tb_quad_abs(offset.x) - halves.x - shadow.x;
    gaps = tb_quad_max(gaps, tb_quad_abs(offset.y) - halves.y - shadow.y);
    gaps = tb_quad_max(gaps, tb_quad_abs(offset.z) - halves.z - shadow.z);
    const tb_vec3 axes[3] = {group->turn.x, group->turn.y, group->turn.z};
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        tb_quad along = tb_quad_abs(tb_quad3_dot(offset, tb_quad3_splat(axes[axis])));
        gaps = tb_quad_max(gaps, along - tb_quad3_dot(halves, magnitudes(axes[axis])) - tb_component(half, axis));
    }
    return gaps;
}

// Bounds with a plane's reach have lost the precision to be culled by their centre and extent.
static tb_vec3 safe_half_extents(tb_aabb bounds) {
    return tb_scale(tb_aabb_half_extents(bounds), 1 + 8 * FLT_EPSILON);
}

static bool visit_against_batch(void *context, uint32_t index_b) {
    const batch *group = context;
    walk *state = group->state;
    const tb_pair *pair = state->pair;
    tb_aabb bounds = pair->b->collider_bounds[index_b];
    tb_vec3 center = tb_add(tb_mat3_apply(group->turn, tb_aabb_center(bounds)), pair->b_in_a.position);
    tb_vec3 half = safe_half_extents(bounds);
    tb_vec3 shadow = tb_mat3_apply(group->spread, half);
    float reach = tb_maxf(pair->margin, tb_length(pair->travel));
    tb_quad least = tb_quad_splat(FLT_MAX);
    for (int quad = 0; 4 * quad < group->count; quad++) {
        tb_quad gaps = bounds_gaps(group, quad, center, half, shadow);
        tb_quad_mask is_used = (tb_quad_mask){0, 1, 2, 3} + 4 * quad < group->count;
        least = tb_quad_min(least, tb_quad_select(is_used & (gaps > reach), gaps, least));
        for (unsigned near = tb_quad_bits(is_used & (gaps <= reach)); near; near &= near - 1) {
            visit_colliders(state, group->colliders[4 * quad + __builtin_ctz(near)], index_b);
        }
    }
    state->gap = tb_minf(state->gap, tb_minf(tb_minf(least[0], least[1]), tb_minf(least[2], least[3])));
    return true;
}

// Visits the colliders of `own` that may come near `other`, which has `pose` and `travel` in its frame.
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

static void flush(batch *group) {
    const tb_pair *pair = group->state->pair;
    if (group->count > 0) {
        visit_near(group->state, pair->b, pair->a, false, visit_against_batch, group);
    }
    group->count = 0;
}

static bool add_to_batch(void *context, uint32_t index_a) {
    batch *group = context;
    tb_aabb bounds = group->state->pair->a->collider_bounds[index_a];
    int quad = group->count / 4;
    int lane = group->count % 4;
    if (lane == 0) {
        group->centers[quad] = group->halves[quad] = tb_quad3_splat(tb_splat(0));
    }
    tb_quad3_set(&group->centers[quad], lane, tb_aabb_center(bounds));
    tb_quad3_set(&group->halves[quad], lane, safe_half_extents(bounds));
    group->colliders[group->count++] = index_a;
    if (group->count == BATCH_SIZE) {
        flush(group);
    }
    return true;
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
        batch group;
        group.state = &state;
        group.turn = tb_mat3_from_quat(pair->b_in_a.rotation);
        group.spread = tb_mat3_abs(group.turn);
        group.count = 0;
        visit_near(&state, pair->a, pair->b, true, add_to_batch, &group);
        flush(&group);
    }
    return tb_maxf(state.gap, 0);
}

float tb_visit_couples(const tb_pair *pair, tb_pair_hint *hint, tb_couple_visitor *visit, void *context) {
    return walk_couples(pair, hint, false, visit, context);
}

void tb_visit_sensed_couples(const tb_pair *pair, tb_couple_visitor *visit, void *context) {
    walk_couples(pair, NULL, true, visit, context);
}
