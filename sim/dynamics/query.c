// Every query walks the trees to bodies, a body's compound to colliders, and offers what it finds to a tb_hits.
//
// The limit shrinks as hits are found, but only ever spares work: no hit's numbers depend on it. So the order of the
// walk, which follows the trees' history, does not show.
#include "sim/dynamics/query.h"

#include "sim/base/ids.h"
#include "sim/collide/probe.h"
#include "sim/dynamics/hits.h"
#include "sim/dynamics/trail.h"

// How far a ray goes on from one crossing of a surface before it looks for the next, in metres.
#define CROSSING_STEP 1e-5f

typedef struct search {
    const tb_world *world;
    const tb_query_filter *filter;
    tb_hits hits;

    // The body that is being searched.
    tb_body_id body;
    tb_transform pose;
    const tb_compound *compound;
} search;

tb_query_filter tb_query_defaults(void) {
    return (tb_query_filter){.mask = UINT32_MAX, .types = 1 << TB_DYNAMIC | 1 << TB_STATIC | 1 << TB_KINEMATIC};
}

bool tb_check_query_shape(const tb_shape *shape, tb_error *error) {
    return tb_shape_check(shape, error) &&
           (tb_can_probe_with(shape) || tb_fail(error, TB_INVALID, "a query's shape must be convex and bounded"));
}

static bool is_ignored(const tb_query_filter *filter, tb_body_id body) {
    size_t at = tb_place_among_ids(filter->ignored, filter->ignored_count, body);
    return at < filter->ignored_count && filter->ignored[at] == body;
}

// False if the filter leaves the whole body out.
static inline bool enter_likeness(search *state, tb_likeness body) {
    const tb_query_filter *filter = state->filter;
    state->body = body.id;
    state->compound = filter->complex && body.complex ? body.complex : body.colliders;
    return state->compound && (filter->types >> body.type & 1) && !is_ignored(filter, body.id) &&
           (!filter->admits || filter->admits(filter->context, body.id, body.colliders, state->pose));
}

// In the past, a body that has changed since is passed over in the trees, and met in the recollection instead.
static inline bool enter_body(search *state, uint32_t slot) {
    const tb_recollection *past = state->filter->past;
    if (past && (slot & TB_RECALLED || past->places[slot] != TB_NONE)) {
        return slot & TB_RECALLED && enter_likeness(state, *tb_recall_body(past, slot ^ TB_RECALLED, &state->pose));
    }
    state->pose = tb_pose_of(state->world, slot);
    return enter_likeness(state, tb_likeness_of(&state->world->bodies.records[slot]));
}

// A collider on no layer meets nothing, but a query that asks for every layer still sees it.
static bool is_seen(const tb_query_filter *filter, const tb_collider *collider) {
    return (filter->mask == UINT32_MAX || (collider->filter.layers & filter->mask)) &&
           (filter->sensors || !collider->is_sensor);
}

// What moves tends to lie on what does not, and to be quicker to test, so it comes first.
static void cast_through_trees(search *state, tb_ray ray, tb_vec3 half_extents, float (*visit)(void *, uint32_t),
                               void *context) {
    if (state->filter->past) {
        tb_recollection_cast(state->filter->past, ray, half_extents, visit, context);
        ray.max_distance = state->hits.limit;
    }
    tb_tree_cast(&state->world->moving_tree, ray, half_extents, visit, context);
    ray.max_distance = state->hits.limit;
    tb_tree_cast(&state->world->static_tree, ray, half_extents, visit, context);
}

typedef struct ray_search {
    search common;
    tb_ray ray;
    tb_ray local;  // in the body's frame
    float skipped; // from the origin of `ray` to that of `local`
} ray_search;

// Most colliders are not turned on their bodies, and neither is most ground.
static inline tb_vec3 turned(tb_quat rotation, tb_vec3 v) {
    return tb_is_zero(tb_quat_vector(rotation)) ? v : tb_rotate(rotation, v);
}

// What is left of the limit after `skipped`, or a little more.
static float limit_beyond(const ray_search *state, float skipped) {
    return tb_maxf(state->common.hits.limit * (1 + 4 * FLT_EPSILON) - skipped, 0);
}

static void offer_ray_hit(ray_search *state, uint32_t index, float skipped, const tb_ray_hit *found) {
    search *common = &state->common;
    tb_vec3 normal = turned(common->compound->colliders[index].pose.rotation, found->normal);
    double distance = (double)skipped + found->distance;
    tb_precise point = tb_precise_add_scaled(tb_widen(state->ray.origin), tb_widen(state->ray.direction), distance);
    tb_offer_hit(&common->hits, &(tb_hit){common->body, index, found->triangle, (float)distance, tb_narrow(point),
                                          turned(common->pose.rotation, normal)});
}

// Goes on from the first crossing of a surface. If rounding leaves the ray short of the same triangle, it steps
// farther.
static void find_later_crossings(ray_search *state, uint32_t index, tb_ray ray, tb_ray_hit found) {
    const tb_shape *shape = &state->common.compound->colliders[index].shape;
    float passed = 0;
    float boost = 1;
    for (size_t count = 1; count < state->common.hits.capacity && boost < 1e6f;) {
        passed += found.distance;
        passed += boost * (CROSSING_STEP + 8 * FLT_EPSILON * (passed + tb_largest(tb_abs(ray.origin))));
        float skipped = state->skipped + passed;
        tb_ray rest = {tb_add_scaled(ray.origin, ray.direction, passed), ray.direction, limit_beyond(state, skipped)};
        uint32_t last = found.triangle;
        if (!tb_shape_raycast(shape, rest, &found)) {
            return;
        }
        boost = found.triangle == last ? 4 * boost : 1;
        if (found.triangle != last) {
            offer_ray_hit(state, index, skipped, &found);
            count++;
        }
    }
}

static float shoot_collider(void *context, uint32_t index) {
    ray_search *state = context;
    const tb_collider *collider = &state->common.compound->colliders[index];
    if (is_seen(state->common.filter, collider)) {
        tb_quat back = tb_quat_inverse(collider->pose.rotation);
        tb_ray ray = {turned(back, tb_sub(state->local.origin, collider->pose.position)),
                      turned(back, state->local.direction), limit_beyond(state, state->skipped)};
        tb_ray_hit found;
        if (tb_shape_raycast(&collider->shape, ray, &found)) {
            offer_ray_hit(state, index, state->skipped, &found);
            if (state->common.hits.capacity > 1 && collider->shape.kind == TB_MESH) {
                find_later_crossings(state, index, ray, found);
            }
        }
    }
    return limit_beyond(state, state->skipped);
}

// A ray from afar is first brought near the body, in doubles, so that the distance costs it no accuracy there.
static float shoot_body(void *context, uint32_t slot) {
    ray_search *state = context;
    search *common = &state->common;
    if (enter_body(common, slot)) {
        tb_compound_prefetch(common->compound);
        tb_compound_prefetch_shapes(common->compound, TB_HULL_SEARCH_BYTES);
        tb_aabb bounds = common->compound->bounds;
        float reach = tb_largest(tb_max(tb_negate(bounds.min), bounds.max));
        tb_precise way = tb_widen(state->ray.direction);
        tb_precise offset = tb_precise_sub(tb_widen(state->ray.origin), tb_widen(common->pose.position));
        state->skipped = tb_maxf((float)-tb_precise_dot(offset, way) * (1 - 8 * FLT_EPSILON) - 2 * reach, 0);
        tb_vec3 origin = tb_narrow(tb_precise_add_scaled(offset, way, state->skipped));
        tb_quat back = tb_quat_inverse(common->pose.rotation);
        state->local =
            (tb_ray){turned(back, origin), turned(back, state->ray.direction), limit_beyond(state, state->skipped)};
        tb_compound_sweep(common->compound, state->local, tb_splat(0), shoot_collider, state);
    }
    return common->hits.limit;
}

size_t tb_world_raycast(const tb_world *world, tb_ray ray, const tb_query_filter *filter, tb_hit *hits,
                        size_t capacity) {
    ray_search state = {.common = {.world = world, .filter = filter, .hits = {hits, 0, capacity, ray.max_distance}},
                        .ray = ray};
    cast_through_trees(&state.common, ray, tb_splat(0), shoot_body, &state);
    return tb_sort_hits(&state.common.hits);
}

typedef struct probe_search {
    search common;
    tb_probe_test *test;
    tb_probe probe;
    tb_probe local; // in the body's frame
} probe_search;

static float probe_collider(void *context, uint32_t index) {
    probe_search *state = context;
    search *common = &state->common;
    const tb_collider *collider = &common->compound->colliders[index];
    if (!is_seen(common->filter, collider)) {
        return common->hits.limit;
    }
    tb_probe probe = tb_probe_seen_from(&state->local, collider->pose);
    tb_probe_hit found;
    if (state->test(&probe, &collider->shape, common->hits.limit, &found)) {
        tb_place_probe_hit(&found, collider->pose);
        tb_place_probe_hit(&found, common->pose);
        bool is_inside = found.gap.distance <= 0;
        tb_hit hit = {common->body, index, found.triangle, .distance = is_inside ? 0 : (float)found.gap.distance};
        if (state->test != tb_probe_overlap) {
            hit.point = tb_narrow(is_inside && !probe.shape ? state->probe.position : found.gap.on_a);
            hit.normal = tb_narrow(found.gap.normal);
        }
        tb_offer_hit(&common->hits, &hit);
    }
    return common->hits.limit;
}

static bool enter_probed_body(probe_search *state, uint32_t slot) {
    if (!enter_body(&state->common, slot)) {
        return false;
    }
    state->local = tb_probe_seen_from(&state->probe, state->common.pose);
    return true;
}

static float cast_at_body(void *context, uint32_t slot) {
    probe_search *state = context;
    if (enter_probed_body(state, slot)) {
        tb_aabb bounds = tb_probe_bounds(&state->local);
        tb_ray path = {tb_aabb_center(bounds), tb_narrow(state->local.direction), state->common.hits.limit};
        tb_compound_sweep(state->common.compound, path, tb_aabb_half_extents(bounds), probe_collider, state);
    }
    return state->common.hits.limit;
}

size_t tb_world_shape_cast(const tb_world *world, const tb_shape *shape, tb_quat rotation, tb_ray path,
                           const tb_query_filter *filter, tb_hit *hits, size_t capacity) {
    probe_search state = {
        .common = {.world = world, .filter = filter, .hits = {hits, 0, capacity, path.max_distance}},
        .test = tb_probe_cast,
        .probe = {shape, tb_widen(path.origin), rotation, tb_widen(path.direction)},
    };
    tb_aabb bounds = tb_probe_bounds(&state.probe);
    path.origin = tb_aabb_center(bounds);
    cast_through_trees(&state.common, path, tb_aabb_half_extents(bounds), cast_at_body, &state);
    return tb_sort_hits(&state.common.hits);
}

static bool probe_if_near(void *context, uint32_t index) {
    probe_search *state = context;
    float apart = tb_aabb_distance(tb_probe_bounds(&state->local), state->common.compound->collider_bounds[index]);
    if (apart * (1 - 4 * FLT_EPSILON) <= state->common.hits.limit) {
        probe_collider(state, index);
    }
    return true;
}

static float search_round_probe(void *context, uint32_t slot) {
    probe_search *state = context;
    if (enter_probed_body(state, slot)) {
        float reach = state->common.hits.limit * (1 + 4 * FLT_EPSILON);
        tb_compound_visit(state->common.compound, tb_aabb_grow(tb_probe_bounds(&state->local), reach), probe_if_near,
                          state);
    }
    return state->common.hits.limit;
}

static size_t search_nearby(probe_search *state) {
    search *common = &state->common;
    tb_aabb bounds = tb_probe_bounds(&state->probe);
    if (common->filter->past) {
        tb_recollection_nearest(common->filter->past, bounds, common->hits.limit, search_round_probe, state);
    }
    tb_tree_nearest(&common->world->static_tree, bounds, common->hits.limit, search_round_probe, state);
    tb_tree_nearest(&common->world->moving_tree, bounds, common->hits.limit, search_round_probe, state);
    return tb_sort_hits(&common->hits);
}

size_t tb_world_overlap(const tb_world *world, const tb_shape *shape, tb_transform pose, const tb_query_filter *filter,
                        tb_hit *hits, size_t capacity) {
    return search_nearby(&(probe_search){
        .common = {.world = world, .filter = filter, .hits = {hits, 0, capacity, 0}},
        .test = tb_probe_overlap,
        .probe = {.shape = shape, .position = tb_widen(pose.position), .rotation = pose.rotation},
    });
}

size_t tb_world_closest_point(const tb_world *world, tb_vec3 point, float max_distance, const tb_query_filter *filter,
                              tb_hit *hits, size_t capacity) {
    return search_nearby(&(probe_search){
        .common = {.world = world, .filter = filter, .hits = {hits, 0, capacity, max_distance}},
        .test = tb_probe_nearest,
        .probe = {.position = tb_widen(point), .rotation = TB_QUAT_IDENTITY},
    });
}

bool tb_body_closest_point(const tb_world *world, tb_body_id body, tb_vec3 point, tb_hit *hit) {
    tb_query_filter filter = tb_query_defaults();
    probe_search state = {
        .common = {.world = world, .filter = &filter, .hits = {hit, 0, 1, 4 * TB_MAX_DISTANCE}},
        .test = tb_probe_nearest,
        .probe = {.position = tb_widen(point), .rotation = TB_QUAT_IDENTITY},
    };
    search_round_probe(&state, tb_slot_of(world, body));
    return tb_sort_hits(&state.common.hits) > 0;
}
