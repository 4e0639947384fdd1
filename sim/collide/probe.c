#include "sim/collide/probe.h"

#include "sim/shape/boxes.h"

enum {
    MAX_STRETCHES = 256, // that a cast through triangles is cut into
    FEW_TRIANGLES = 24,  // a region with no more is not split in the search for the nearest
    MAX_SPLITS = 60,
};

bool tb_can_probe_with(const tb_shape *shape) {
    return !tb_has_triangles(shape) && shape->kind != TB_PLANE;
}

// Dividing by the quaternion's length keeps its rounding from stretching a long vector.
static tb_precise rotate(tb_quat rotation, tb_precise v) {
    tb_precise axis = tb_widen(tb_quat_vector(rotation));
    double w = rotation.w;
    tb_precise twice = tb_precise_scale(tb_precise_cross(axis, v), 2 / (tb_precise_dot(axis, axis) + w * w));
    return tb_precise_add(tb_precise_add_scaled(v, twice, w), tb_precise_cross(axis, twice));
}

tb_probe tb_probe_seen_from(const tb_probe *probe, tb_transform pose) {
    tb_quat back = tb_quat_inverse(pose.rotation);
    return (tb_probe){probe->shape, rotate(back, tb_precise_sub(probe->position, tb_widen(pose.position))),
                      tb_quat_mul(back, probe->rotation), rotate(back, probe->direction)};
}

void tb_place_probe_hit(tb_probe_hit *hit, tb_transform pose) {
    hit->gap.normal = rotate(pose.rotation, hit->gap.normal);
    hit->gap.on_a = tb_precise_add(rotate(pose.rotation, hit->gap.on_a), tb_widen(pose.position));
}

static tb_aabb allow_for_rounding(tb_aabb box) {
    float reach = tb_largest(tb_aabb_reach(box, tb_splat(0)));
    return tb_aabb_grow(box, 4 * (float)TB_TOUCH + 8 * FLT_EPSILON * reach);
}

tb_aabb tb_probe_bounds(const tb_probe *probe) {
    tb_transform pose = {tb_narrow(probe->position), probe->rotation};
    return allow_for_rounding(probe->shape ? tb_shape_bounds(probe->shape, pose)
                                           : (tb_aabb){pose.position, pose.position});
}

// One probe against one shape. It points into itself, so it cannot be copied.
typedef struct search {
    const tb_probe *probe;
    const tb_shape *shape;
    tb_convex target, moving;
    tb_triangle cover; // the terrain above a buried probe, which `target` then points to
    tb_convex_pair pieces;
    tb_aabb bounds; // of the probe
    float limit;    // shrinks to the best hit
    tb_probe_hit *best;

    tb_box_sweep sweep;
    float stretch_start, stretch_end; // the part of a cast that is being searched
} search;

static void begin(search *state, const tb_probe *probe, const tb_shape *shape, float limit, tb_probe_hit *hit) {
    *hit = (tb_probe_hit){.triangle = TB_NONE};
    *state = (search){
        .probe = probe,
        .shape = shape,
        .pieces = {&state->target, &state->moving, tb_mat3_from_quat(probe->rotation), probe->position},
        .limit = limit,
        .best = hit,
    };
    tb_convex_from_shape(probe->shape ? probe->shape : &(tb_shape){.kind = TB_SPHERE}, &state->moving);
    if (tb_has_triangles(shape)) {
        state->bounds = tb_probe_bounds(probe);
    } else {
        tb_convex_from_shape(shape, &state->target);
    }
}

static void offer(search *state, tb_gap gap, uint32_t triangle) {
    float distance = (float)gap.distance;
    float best = (float)state->best->gap.distance;
    if (state->best->triangle == TB_NONE || distance < best || (distance == best && triangle < state->best->triangle)) {
        *state->best = (tb_probe_hit){gap, triangle};
        state->limit = tb_clampf(distance, 0, state->limit);
    }
}

// The way out of a heightfield is through its top.
static bool is_under_terrain(search *state, tb_vec3 center) {
    if (!tb_heightfield_buries(state->shape->heightfield, center, &state->cover) ||
        !tb_convex_from_triangle(&state->cover, &state->target)) {
        return false;
    }
    state->target.core = TB_CORE_PLANE;
    *state->best = (tb_probe_hit){tb_gap_between(&state->pieces), state->cover.index};
    state->best->gap.distance = fmin(state->best->gap.distance, 0);
    return true;
}

static bool is_in_level_set(search *state, tb_vec3 center) {
    tb_vec3 normal;
    float distance = tb_level_set_distance(&state->shape->level_set, center, &normal);
    if (distance < 0) {
        state->best->gap = (tb_gap){distance, tb_widen(normal), tb_widen(tb_add_scaled(center, normal, -distance))};
    }
    return distance < 0;
}

// Some triangles bound a solid, which a probe can be in without touching any of them.
static bool is_buried(search *state) {
    tb_vec3 center = tb_add(tb_narrow(state->probe->position), tb_mat3_apply(state->pieces.turn, state->moving.center));
    return (state->shape->kind == TB_HEIGHTFIELD && is_under_terrain(state, center)) ||
           (state->shape->kind == TB_LEVEL_SET && is_in_level_set(state, center));
}

// Whether a triangle was found. A level set's are its own affair, and are not reported.
static bool finish(search *state) {
    bool is_found = state->best->triangle != TB_NONE;
    state->best->triangle = state->shape->kind == TB_LEVEL_SET ? TB_NONE : state->best->triangle;
    return is_found;
}

// When the probe's bounds first meet a box, erring early; infinity if they do not within the limit.
static float time_to_meet(const search *state, tb_aabb box) {
    tb_boxes boxes = tb_boxes_splat(box);
    tb_quad times;
    return tb_boxes_swept(&boxes, &state->sweep, state->limit, &times) ? times[0] : INFINITY;
}

// A triangle may lie in many stretches, and is tried in the one where the probe first meets its bounds.
static bool cast_at_triangle(void *context, const tb_triangle *triangle) {
    search *state = context;
    float time = time_to_meet(state, tb_aabb_of_triangle(triangle->vertices));
    tb_gap contact;
    if (time > state->stretch_start && time <= state->stretch_end &&
        tb_convex_from_triangle(triangle, &state->target) &&
        tb_close_gap(&state->pieces, state->probe->direction, state->limit, &contact)) {
        offer(state, contact, triangle->index);
    }
    return true;
}

// One box round a long slanting cast would hold most of a mesh, so it is searched a stretch at a time.
static bool cast_at_surface(search *state) {
    tb_vec3 direction = tb_narrow(state->probe->direction);
    tb_vec3 half = tb_aabb_half_extents(state->bounds);
    tb_aabb whole = tb_shape_bounds(state->shape, TB_TRANSFORM_IDENTITY);
    tb_box_sweep_init(&state->sweep, tb_aabb_center(state->bounds), direction, half);
    whole = allow_for_rounding(whole);
    float from = time_to_meet(state, whole);
    float span = 2 * tb_length(tb_add(tb_aabb_half_extents(whole), half));
    float stretch = tb_maxf(4 * tb_largest(half), tb_maxf(span, from * 1e-3f) / MAX_STRETCHES);
    state->stretch_end = -1;
    for (int index = 0; index <= MAX_STRETCHES && from <= state->limit; index++) {
        state->stretch_start = state->stretch_end;
        state->stretch_end = from + stretch;
        tb_vec3 moved = tb_scale(direction, from);
        tb_aabb box = {tb_add(state->bounds.min, moved), tb_add(state->bounds.max, moved)};
        box = tb_aabb_sweep(box, tb_scale(direction, tb_minf(stretch, state->limit - from)));
        // Times err early, so a triangle may lie a little beyond the stretch that its time is in.
        box = tb_aabb_grow(allow_for_rounding(allow_for_rounding(box)), 64 * FLT_EPSILON * state->stretch_end);
        if (index > 0 && !tb_aabb_overlaps(box, whole)) {
            break;
        }
        tb_visit_triangles(state->shape, box, cast_at_triangle, state);
        from = state->stretch_end;
    }
    return finish(state);
}

bool tb_probe_cast(const tb_probe *probe, const tb_shape *shape, float limit, tb_probe_hit *hit) {
    search state;
    begin(&state, probe, shape, limit, hit);
    return tb_has_triangles(shape) ? is_buried(&state) || cast_at_surface(&state)
                                   : tb_close_gap(&state.pieces, probe->direction, limit, &hit->gap);
}

static bool overlap_triangle(void *context, const tb_triangle *triangle) {
    search *state = context;
    if (tb_convex_from_triangle(triangle, &state->target) && tb_pieces_touch(&state->pieces)) {
        state->best->triangle = triangle->index;
    }
    return state->best->triangle == TB_NONE;
}

bool tb_probe_overlap(const tb_probe *probe, const tb_shape *shape, float limit, tb_probe_hit *hit) {
    search state;
    begin(&state, probe, shape, limit, hit);
    if (!tb_has_triangles(shape)) {
        return tb_pieces_touch(&state.pieces);
    }
    tb_visit_triangles(shape, state.bounds, overlap_triangle, &state);
    return finish(&state) || is_buried(&state);
}

static bool is_within_limit(const search *state, tb_aabb box) {
    return tb_aabb_distance(state->bounds, box) * (1 - 4 * FLT_EPSILON) <= state->limit;
}

static bool measure_triangle(void *context, const tb_triangle *triangle) {
    search *state = context;
    const tb_vec3 *corners = triangle->vertices;
    double reach = state->limit * (1 + 4 * FLT_EPSILON) + TB_TOUCH;
    if (is_within_limit(state, tb_aabb_of_triangle(triangle->vertices)) &&
        tb_triangle_distance_squared(state->probe->position, tb_widen(corners[0]), tb_widen(corners[1]),
                                     tb_widen(corners[2])) <= reach * reach &&
        tb_convex_from_triangle(triangle, &state->target)) {
        offer(state, tb_gap_between(&state->pieces), triangle->index);
    }
    return true;
}

// The first few triangles of a region.
typedef struct sample {
    int count;
    float total_size;
} sample;

static bool sample_triangle(void *context, const tb_triangle *triangle) {
    sample *found = context;
    found->total_size += tb_largest(tb_aabb_half_extents(tb_aabb_of_triangle(triangle->vertices)));
    return ++found->count <= FEW_TRIANGLES;
}

// Cuts a region across its longest side, with the half that is nearer to `point` last. False if no float lies between
// the ends of that side, so that one half would be the whole region again.
static bool halve(tb_aabb region, tb_vec3 point, tb_aabb halves[2]) {
    tb_vec3 half = tb_aabb_half_extents(region);
    float longest = tb_largest(half);
    int axis = half.x == longest ? 0 : half.y == longest ? 1 : 2;
    tb_aabb lower = {region.min, tb_add_scaled(region.max, tb_axis(axis), -longest)};
    float middle = tb_component(lower.max, axis);
    tb_aabb upper = region;
    upper.min =
        tb_v3(axis == 0 ? middle : region.min.x, axis == 1 ? middle : region.min.y, axis == 2 ? middle : region.min.z);
    bool is_lower_nearer = tb_component(point, axis) < middle;
    halves[0] = is_lower_nearer ? upper : lower;
    halves[1] = is_lower_nearer ? lower : upper;
    return middle > tb_component(region.min, axis) && middle < tb_component(region.max, axis);
}

// Halves regions, nearer half first, for as long as they hold many triangles that are smaller than they are.
static bool find_nearest_triangle(search *state) {
    tb_aabb regions[MAX_SPLITS];
    regions[0] = allow_for_rounding(tb_shape_bounds(state->shape, TB_TRANSFORM_IDENTITY));
    for (int size = 1; size > 0;) {
        tb_aabb region = regions[--size];
        if (!is_within_limit(state, region)) {
            continue;
        }
        tb_aabb in_reach = tb_aabb_grow(state->bounds, state->limit * (1 + 4 * FLT_EPSILON));
        region = tb_aabb_intersection(region, in_reach);
        sample found = {0};
        tb_visit_triangles(state->shape, region, sample_triangle, &found);
        float longest = tb_largest(tb_aabb_half_extents(region));
        bool is_crowded = found.count > FEW_TRIANGLES && longest * (float)found.count > 2 * found.total_size;
        if (is_crowded && size + 2 <= MAX_SPLITS && halve(region, tb_narrow(state->probe->position), &regions[size])) {
            size += 2;
        } else {
            tb_visit_triangles(state->shape, region, measure_triangle, state);
        }
    }
    return finish(state);
}

bool tb_probe_nearest(const tb_probe *probe, const tb_shape *shape, float limit, tb_probe_hit *hit) {
    search state;
    begin(&state, probe, shape, limit, hit);
    if (tb_has_triangles(shape)) {
        return is_buried(&state) || find_nearest_triangle(&state);
    }
    hit->gap = tb_gap_between(&state.pieces);
    return true;
}
