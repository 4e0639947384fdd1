// The general search for a parting: GJK (Gilbert, Johnson and Keerthi, 1988), started from last tick's simplex.
//
// GJK fails on overlap, and resting bodies overlap a little. So b is lifted clear along the best direction known, and
// the nearest feature from there gives a better one. Only deep overlap needs the expanding polytope.
#include "sim/collide/simplex.h"

enum {
    MAX_STEPS = 48,
    MAX_LIFTS = 5,
};

// As shares of the couple's size.
#define TOLERANCE 1e-4f // of a separation
#define CLEARANCE 4e-3f // that a lift leaves

#define HINT_SCALE 32767.0f

typedef struct search {
    const tb_couple *couple;
    float radii;
    double tolerance;
    tb_simplex simplex;
    tb_precise normal;
    double separation; // of the cores, along `normal`
} search;

typedef enum outcome {
    FOUND,
    OUT_OF_REACH,
    OVERLAPPING,
} outcome;

// A hint's first three words each hold 16 bits of the normal and a vertex's two indices; the last, the vertex count.
static tb_vec3 read_hint(const tb_couple *couple, tb_simplex *simplex) {
    const uint32_t *words = couple->hint->words;
    for (uint32_t index = 0; index < (words[3] & 3); index++) {
        int index_a = (int)(words[index] >> 16 & 255);
        int index_b = (int)(words[index] >> 24);
        if (index_a < couple->a->vertex_count && index_b < couple->b->vertex_count) {
            simplex->vertices[simplex->count++] = tb_difference_of(couple, index_a, index_b);
        }
    }
    return tb_v3((int16_t)(words[0] & 0xFFFF), (int16_t)(words[1] & 0xFFFF), (int16_t)(words[2] & 0xFFFF));
}

static void write_hint(tb_pair_hint *hint, tb_vec3 normal, const tb_simplex *simplex, int count) {
    for (int index = 0; index < 3; index++) {
        uint32_t word = (uint16_t)(int)(tb_clampf(tb_component(normal, index), -1, 1) * HINT_SCALE);
        if (index < count) {
            word |= (uint32_t)simplex->vertices[index].index_a << 16 | (uint32_t)simplex->vertices[index].index_b << 24;
        }
        hint->words[index] = word;
    }
    hint->words[3] = (uint32_t)count;
}

// Measures the separation along `normal`, and returns the point that decides it.
static inline tb_difference probe(search *state, tb_precise normal) {
    tb_difference lowest = tb_difference_lowest(state->couple, normal);
    state->normal = normal;
    state->separation = tb_precise_dot(normal, lowest.point);
    return lowest;
}

static inline bool is_out_of_reach(const search *state) {
    return !tb_couple_reaches(state->couple, tb_narrow(state->normal), (float)state->separation - state->radii);
}

// False if the simplex has the vertex already.
static inline bool add_vertex(tb_simplex *simplex, const tb_difference *vertex) {
    for (int index = 0; index < simplex->count; index++) {
        tb_precise known = simplex->vertices[index].point;
        if (known.x == vertex->point.x && known.y == vertex->point.y && known.z == vertex->point.z) {
            return false;
        }
    }
    simplex->vertices[simplex->count++] = *vertex;
    return true;
}

// Walks the simplex to the feature that is nearest to `target`.
static outcome approach(search *state, tb_precise target) {
    tb_simplex *simplex = &state->simplex;
    double previous = DBL_MAX;
    for (int step = 1;; step++) {
        if (!tb_simplex_reduce(simplex, target)) {
            return OVERLAPPING;
        }
        tb_difference lowest = probe(state, simplex->normal);
        if (is_out_of_reach(state)) {
            return OUT_OF_REACH;
        }
        double height = state->separation - tb_precise_dot(simplex->normal, target);
        if (simplex->distance - height <= state->tolerance) {
            // So near, the direction is mostly rounding error unless it is a face's.
            return simplex->distance > state->tolerance || simplex->count == 3 ? FOUND : OVERLAPPING;
        }
        if (simplex->distance >= previous || step == MAX_STEPS || !add_vertex(simplex, &lowest)) {
            return height > 0 ? FOUND : OVERLAPPING;
        }
        previous = simplex->distance;
    }
}

// From the direction just probed to the locally best one. No round makes the separation worse.
static outcome descend(search *state) {
    double clearance = CLEARANCE * state->couple->size;
    double still = tb_couple_is_curved(state->couple) ? 4 * TOLERANCE : 1e-8; // a squared angle that is only noise
    for (int round = 0; round < MAX_LIFTS; round++) {
        tb_precise from = state->normal;
        double lift = state->separation < clearance ? clearance - state->separation : 0;
        outcome result = approach(state, tb_precise_scale(from, -lift));
        if (result != FOUND || lift == 0) {
            return result;
        }
        tb_precise swing = tb_precise_sub(state->normal, from);
        double squared = tb_precise_dot(swing, swing);
        if (squared < still || (state->simplex.count == 3 && squared * lift * lift < clearance * clearance)) {
            return FOUND;
        }
    }
    return OVERLAPPING;
}

// Probes along the normal of the remembered feature, or else along `guess`. True if the feature is still the nearest.
static bool resume(search *state, tb_vec3 guess) {
    tb_simplex *simplex = &state->simplex;
    tb_precise normal = tb_widen(guess);
    double expected = DBL_MAX;
    if (simplex->count > 0 && tb_simplex_reduce(simplex, (tb_precise){0, 0, 0})) {
        double agreement = tb_precise_dot(simplex->normal, normal);
        if (simplex->count == 3 || (agreement > 0.9 && simplex->distance > state->tolerance)) {
            double side = agreement < 0 ? -1 : 1;
            normal = tb_precise_scale(simplex->normal, side);
            expected = side * simplex->distance;
        }
    }
    tb_difference lowest = probe(state, normal);
    if (simplex->count == 0) {
        add_vertex(simplex, &lowest);
    }
    return expected - state->separation <= state->tolerance;
}

static outcome find(search *state, tb_vec3 guess, bool is_informed) {
    float size = state->couple->size;
    bool is_settled = resume(state, guess);
    if (is_out_of_reach(state)) {
        return OUT_OF_REACH;
    }
    if (is_settled || (is_informed && state->separation > -0.5f * size)) {
        outcome result = is_settled ? FOUND : descend(state);
        if (result != OVERLAPPING && state->separation > -tb_couple_shallow(state->couple)) {
            return result;
        }
        state->simplex.count = state->simplex.count < 3 ? state->simplex.count : 3;
    }
    outcome result = approach(state, (tb_precise){0, 0, 0});
    if (result == OVERLAPPING) {
        state->separation = tb_simplex_expand(&state->simplex, state->couple, state->tolerance);
        state->normal = state->simplex.normal;
        return FOUND;
    }
    return result;
}

tb_parting tb_search_parting(const tb_couple *couple, tb_vec3 guess) {
    search state;
    state.couple = couple;
    state.radii = couple->a->radius + couple->b->radius;
    state.tolerance = TOLERANCE * tb_minf(couple->size, 1);
    state.simplex.count = 0;
    if (couple->hint) {
        guess = tb_normalize_or(read_hint(couple, &state.simplex), guess);
    }
    if (state.simplex.count > 0) {
        tb_convex_prefetch_faces(couple->a);
        tb_convex_prefetch_faces(couple->b);
    }
    bool is_informed = !tb_is_zero(guess);
    if (!is_informed) {
        guess = tb_normalize_or(tb_sub(tb_couple_center(couple), couple->a->center), tb_axis(1));
    }

    bool is_found = find(&state, guess, is_informed) == FOUND;
    tb_parting parting = {tb_narrow(state.normal), (float)state.separation - state.radii, {0, 0, 0}, is_found};
    if (is_found) {
        parting.on_b = tb_scale(parting.normal, -couple->b->radius);
        for (int index = 0; index < state.simplex.count; index++) {
            parting.on_b =
                tb_add_scaled(parting.on_b, state.simplex.vertices[index].on_b, (float)state.simplex.weights[index]);
        }
    }
    if (couple->hint) {
        write_hint(couple->hint, parting.normal, &state.simplex, is_found ? state.simplex.count : 0);
    }
    return parting;
}
