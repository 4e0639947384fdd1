// A good cut takes much air out of the hulls, or leaves halves that need no more cuts. No one cut takes air out of a
// ring or a bowl, so among equals the most even wins.
#include "sim/cook/decompose/split.h"

#include "sim/cook/decompose/sketch.h"

enum {
    MOST_CUTS = 64,
    TRIAL_VERTICES = 32, // of the hulls by which cuts are compared
    CORE_VERTICES = 96,  // of the hull whose edges are followed into the solid
    NUDGES = 3,          // each moves the best plane half as far as the last
    FINALISTS = 6,       // the best cuts by bulk, whose halves are then tested
};

#define CREASE_COSINE 0.98 // facets that agree more than this meet in no edge worth following
#define AIR_SHARE 0.12f    // of its widest gap times half the area of its bounds: roughly the air in a hull

// Costs are in shares of the air that the part's hull is thought to hold.
#define UNEVEN_COST 0.3f
#define FINISH_GAIN 1.0f // for halves that fit, by their share of the bulk
#define FACE_GAIN 0.15f  // a cut along a face leaves boxes

typedef struct cut {
    tb_plane plane;
    float cost;
} cut;

typedef struct chooser {
    tb_workshop *shop;
    const tb_part *part;
    tb_sketch sketch;
    float bulk, air;
    cut tried[MOST_CUTS]; // the cheapest first
    int count;
    bool has_failed; // memory ran out
} chooser;

static float cost_of(chooser *state, tb_plane plane) {
    tb_workshop *shop = state->shop;
    tb_arena_reset(&shop->scratch);
    tb_vec3 *sides[2];
    uint32_t counts[2];
    float bulks[2];
    state->has_failed |= !tb_sketch_cut(shop, &state->sketch, plane, sides, counts);
    if (state->has_failed || counts[0] == 0 || counts[1] == 0) {
        return INFINITY;
    }
    for (int side = 0; side < 2; side++) {
        tb_quickhull hull;
        if (!tb_wrap(shop, sides[side], counts[side], TRIAL_VERTICES, &hull)) {
            state->has_failed = true;
            return INFINITY;
        }
        bulks[side] = tb_bulk(shop, &hull);
    }
    float unevenness = (bulks[0] - bulks[1]) / (bulks[0] + bulks[1]);
    return (bulks[0] + bulks[1] - state->bulk) / state->air + UNEVEN_COST * unevenness * unevenness;
}

static bool was_tried(const chooser *state, tb_plane plane) {
    for (int i = 0; i < state->count; i++) {
        tb_plane other = state->tried[i].plane;
        float cosine = tb_dot(other.normal, plane.normal);
        if (fabsf(cosine) > 0.9999f && fabsf(other.offset - copysignf(1, cosine) * plane.offset) < state->shop->blur) {
            return true;
        }
    }
    return false;
}

static void try_cut(chooser *state, tb_plane plane, float gain) {
    if (state->count == MOST_CUTS || tb_is_zero(plane.normal) || was_tried(state, plane)) {
        return;
    }
    cut entry = {plane, cost_of(state, plane) - gain};
    int place = state->count++;
    for (; place > 0 && entry.cost < state->tried[place - 1].cost; place--) {
        state->tried[place] = state->tried[place - 1];
    }
    state->tried[place] = entry;
}

static void try_through(chooser *state, tb_vec3 normal, tb_vec3 point) {
    try_cut(state, (tb_plane){normal, tb_dot(normal, point)}, 0);
}

static void find_span(const tb_part *part, tb_vec3 axis, float *low, float *high) {
    *low = INFINITY;
    *high = -INFINITY;
    for (size_t i = 0; i < part->points.count; i++) {
        *low = tb_minf(*low, tb_dot(axis, part->points.items[i]));
        *high = tb_maxf(*high, tb_dot(axis, part->points.items[i]));
    }
}

static void try_frame(chooser *state, tb_mat3 frame) {
    const tb_vec3 axes[] = {frame.x, frame.y, frame.z};
    for (int i = 0; i < 3; i++) {
        float low = 0;
        float high = 0;
        find_span(state->part, axes[i], &low, &high);
        for (int quarter = 1; quarter < 4; quarter++) {
            try_cut(state, (tb_plane){axes[i], low + 0.25f * (float)quarter * (high - low)}, 0);
        }
    }
}

// The axes along which the sketch spreads most and least.
static tb_mat3 principal_frame(const tb_sketch *sketch) {
    float share = 1 / (float)sketch->vertices.count;
    tb_vec3 mean = tb_splat(0);
    for (size_t i = 0; i < sketch->vertices.count; i++) {
        mean = tb_add_scaled(mean, sketch->vertices.items[i], share);
    }
    tb_mat3 spread = {0};
    for (size_t i = 0; i < sketch->vertices.count; i++) {
        tb_vec3 v = tb_sub(sketch->vertices.items[i], mean);
        spread = tb_mat3_add(spread, (tb_mat3){tb_scale(v, v.x), tb_scale(v, v.y), tb_scale(v, v.z)});
    }
    tb_quat turn = TB_QUAT_IDENTITY;
    tb_mat3_eigenvalues(tb_mat3_scale(spread, 1 / (spread.x.x + spread.y.y + spread.z.z + FLT_MIN)), &turn);
    return tb_mat3_from_quat(turn);
}

// Planes through the bottom of the widest gap: along the surface there, and into it.
static void try_hollow(chooser *state, tb_mat3 frame) {
    const tb_shell *shell = &state->part->shell;
    const tb_vec3 axes[] = {frame.x, frame.y, frame.z};
    tb_vec3 outward = tb_normalize(tb_sub(shell->at, shell->nearest));
    try_through(state, outward, shell->nearest);
    for (int i = 0; i < 3; i++) {
        try_through(state, tb_normalize(tb_cross(outward, axes[i])), shell->nearest);
        try_through(state, axes[i], shell->at);
    }
}

static void nudge_best(chooser *state) {
    tb_vec3 normal = state->tried[0].plane.normal;
    float low = 0;
    float high = 0;
    find_span(state->part, normal, &low, &high);
    float stride = (high - low) / 8;
    for (int i = 0; i < NUDGES; i++) {
        float offset = state->tried[0].plane.offset;
        try_cut(state, (tb_plane){normal, offset - stride}, 0);
        try_cut(state, (tb_plane){normal, offset + stride}, 0);
        stride /= 2;
    }
}

// The share of the bulk that is in halves which fit.
static float finished_share(chooser *state, tb_plane plane) {
    tb_workshop *shop = state->shop;
    tb_arena_reset(&shop->scratch);
    tb_vec3 *sides[2];
    uint32_t counts[2];
    float finished = 0;
    float total = 0;
    state->has_failed |= !tb_sketch_cut(shop, &state->sketch, plane, sides, counts);
    for (int side = 0; side < 2; side++) {
        tb_shell shell;
        if (state->has_failed || !tb_make_shell(shop, sides[side], counts[side], shop->tolerance, INFINITY, &shell)) {
            state->has_failed = true;
            return 0;
        }
        finished += shell.gap == 0 ? shell.bulk : 0;
        total += shell.bulk;
    }
    return finished / total;
}

// False if no plane passes through the part.
static bool choose(chooser *state, tb_plane *plane) {
    tb_mat3 principal = principal_frame(&state->sketch);
    for (int i = 0; i < state->sketch.face_count; i++) {
        try_cut(state, state->sketch.faces[i], FACE_GAIN);
    }
    try_frame(state, state->sketch.frame);
    try_frame(state, principal);
    if (!state->part->shell.overhangs) {
        try_hollow(state, principal);
    }
    nudge_best(state);
    float least = INFINITY;
    for (int i = 0; i < FINALISTS && i < state->count && state->tried[i].cost - 2 * FINISH_GAIN < least; i++) {
        float share = finished_share(state, state->tried[i].plane);
        float cost = state->tried[i].cost - FINISH_GAIN * (share == 1 ? 2 : share);
        if (cost < least) {
            least = cost;
            *plane = state->tried[i].plane;
        }
    }
    return least < INFINITY;
}

// Where cuts meet inside a thick solid there is no skin, and the hulls would leave a hollow. So each place where the
// plane crosses an edge of the part's hull, deep in the solid, joins the core of both halves.
static bool mark_core(tb_workshop *shop, const tb_part *part, tb_plane plane, tb_part halves[2]) {
    tb_arena_reset(&shop->scratch);
    tb_quickhull hull;
    if (!tb_wrap(shop, part->points.items, (uint32_t)part->points.count, CORE_VERTICES, &hull)) {
        return false;
    }
    for (uint32_t i = 0; i < 3 * hull.facet_count; i++) {
        const tb_facet *facet = &hull.facets[i / 3];
        tb_vec3 from = hull.points[facet->vertices[i % 3]];
        tb_vec3 to = hull.points[facet->vertices[(i + 1) % 3]];
        float from_height = tb_plane_height(plane, from);
        float to_height = tb_plane_height(plane, to);
        if (from_height >= 0 || to_height < 0 ||
            tb_precise_dot(facet->normal, hull.facets[facet->neighbors[i % 3]].normal) > CREASE_COSINE) {
            continue;
        }
        tb_vec3 point = tb_edge_crossing(from, from_height, to, to_height);
        if (tb_air_is_deep(&shop->air, point, 0.5f * shop->tolerance) &&
            !(tb_push(&halves[0].skin.core, point) && tb_push(&halves[1].skin.core, point))) {
            return false;
        }
    }
    return true;
}

bool tb_split_at(tb_workshop *shop, const tb_part *part, tb_plane plane, tb_part halves[2]) {
    tb_skin skins[2] = {0};
    bool is_cut = tb_skin_cut(&part->skin, plane, shop->blur, skins);
    halves[0] = (tb_part){.skin = skins[0]};
    halves[1] = (tb_part){.skin = skins[1]};
    return is_cut && (skins[0].sizes.count == 0 || skins[1].sizes.count == 0 || mark_core(shop, part, plane, halves));
}

bool tb_split(tb_workshop *shop, const tb_part *part, tb_part halves[2]) {
    halves[0] = halves[1] = (tb_part){0};
    tb_arena arena = {0};
    chooser state = {.shop = shop, .part = part, .bulk = part->shell.bulk};
    float area = tb_aabb_half_area(part->bounds);
    state.air = tb_minf(part->shell.bulk, AIR_SHARE * part->shell.gap * area);
    tb_plane plane;
    state.has_failed = !tb_sketch_make(shop, part, &arena, &state.sketch);
    bool is_chosen = !state.has_failed && choose(&state, &plane);
    tb_arena_free(&arena);
    return !state.has_failed && (!is_chosen || tb_split_at(shop, part, plane, halves));
}
