#include "sim/cook/decompose/merge.h"

#include "sim/cook/decompose/split.h"

#include <string.h>

enum {
    MOST_HEIRS = 12,   // the neighbours among which a part is shared out
    MOST_HALVINGS = 6, // of such a part
    MOST_OFFERS = 5,   // the heirs that one share is offered to
};

#define HEIR_REACH 4 // an heir may take a share from this many times as far as a neighbour may be

typedef struct pair {
    size_t a, b;
    float added_bulk;
} pair;

typedef TB_ARRAY(pair) pair_list;

static bool is_gone(const tb_part *part) {
    return part->points.count == 0;
}

static void close_ranks(tb_part_list *parts) {
    size_t count = 0;
    for (size_t i = 0; i < parts->count; i++) {
        if (!is_gone(&parts->items[i])) {
            parts->items[count++] = parts->items[i];
        }
    }
    parts->count = count;
}

// A hull can bridge a gap of twice the limit.
static bool are_neighbors(const tb_part *a, const tb_part *b, float limit) {
    return a != b && !is_gone(a) && !is_gone(b) && tb_aabb_distance(a->bounds, b->bounds) <= 2 * limit;
}

// Two parts' points together, in the scratch, and their shell.
typedef struct joining {
    tb_vec3 *points;
    uint32_t count;
    tb_shell shell;
} joining;

static bool try_joining(tb_workshop *shop, const tb_part *a, const tb_part *b, float limit, joining *both) {
    tb_arena_reset(&shop->scratch);
    both->count = (uint32_t)(a->points.count + b->points.count);
    both->points = TB_NEW_RAW(&shop->scratch, tb_vec3, both->count);
    if (!both->points) {
        return false;
    }
    memcpy(both->points, a->points.items, a->points.count * sizeof(tb_vec3));
    memcpy(&both->points[a->points.count], b->points.items, b->points.count * sizeof(tb_vec3));
    return tb_make_shell(shop, both->points, both->count, limit, INFINITY, &both->shell);
}

// `both` is what try_joining has just given for the two.
static bool absorb(tb_workshop *shop, tb_part *part, const tb_part *other, const joining *both) {
    part->shell = both->shell;
    return tb_part_set_points(shop, part, both->points, both->count) && tb_skin_append(&part->skin, &other->skin);
}

// Lists the pairs that fit, of part `a` and each from `first` on.
static bool find_pairs(tb_workshop *shop, const tb_part_list *parts, size_t a, size_t first, float limit,
                       pair_list *pairs) {
    const tb_part *part = &parts->items[a];
    for (size_t b = first; b < parts->count && tb_has_time(shop); b++) {
        const tb_part *other = &parts->items[b];
        joining both;
        if (!are_neighbors(part, other, limit)) {
            continue;
        }
        if (!try_joining(shop, part, other, limit, &both) ||
            (both.shell.gap == 0 &&
             !tb_push(pairs, (pair){a, b, both.shell.bulk - part->shell.bulk - other->shell.bulk}))) {
            return false;
        }
    }
    return true;
}

// Takes the best pair from the list, with all others that have one of its parts.
static pair take_best(pair_list *pairs) {
    pair best = pairs->items[0];
    for (size_t i = 1; i < pairs->count; i++) {
        best = pairs->items[i].added_bulk < best.added_bulk ? pairs->items[i] : best;
    }
    size_t count = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        pair other = pairs->items[i];
        if (other.a != best.a && other.a != best.b && other.b != best.a && other.b != best.b) {
            pairs->items[count++] = other;
        }
    }
    pairs->count = count;
    return best;
}

bool tb_merge_pairs(tb_workshop *shop, tb_part_list *parts, float limit, size_t enough) {
    pair_list pairs = {0};
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < parts->count; i++) {
        has_memory = find_pairs(shop, parts, i, i + 1, limit, &pairs);
    }
    for (size_t left = parts->count; has_memory && left > enough && pairs.count > 0; left--) {
        pair best = take_best(&pairs);
        tb_part *kept = &parts->items[best.a];
        tb_part *other = &parts->items[best.b];
        joining both;
        has_memory = try_joining(shop, kept, other, limit, &both) && absorb(shop, kept, other, &both);
        tb_part_free(other);
        has_memory = has_memory && find_pairs(shop, parts, best.a, 0, limit, &pairs);
    }
    tb_array_free(&pairs);
    close_ranks(parts);
    return has_memory;
}

// The neighbours of a part as they would be with their shares of it. Their skins hold those shares alone.
typedef struct estate {
    tb_workshop *shop;
    float limit;
    tb_part heirs[MOST_HEIRS];
    size_t places[MOST_HEIRS]; // of the parts that they stand for
    size_t count;
    bool has_failed; // memory ran out
} estate;

static float distance_between(const tb_part *a, const tb_part *b) {
    float least = INFINITY;
    tb_vec3 center = tb_aabb_center(b->bounds);
    for (uint32_t i = 0; i < a->shell.vertex_count; i++) {
        least = tb_minf(least, tb_length_squared(tb_sub(a->shell.vertices[i], center)));
    }
    return sqrtf(least) + tb_distance(tb_aabb_center(a->bounds), center);
}

// Lists the nearest few of some parts that are neighbours of `part`, nearest first, and returns how many.
static size_t rank_neighbors(const tb_part *others, size_t count, const tb_part *part, float limit,
                             size_t places[MOST_HEIRS + 1]) {
    float distances[MOST_HEIRS + 1];
    size_t ranked = 0;
    for (size_t i = 0; i < count; i++) {
        if (!are_neighbors(&others[i], part, limit)) {
            continue;
        }
        float distance = distance_between(&others[i], part);
        size_t place = ranked;
        for (; place > 0 && distance < distances[place - 1]; place--) {
            distances[place] = distances[place - 1];
            places[place] = places[place - 1];
        }
        distances[place] = distance;
        places[place] = i;
        ranked += ranked < MOST_HEIRS;
    }
    return ranked;
}

static bool give_whole(estate *state, const tb_part *share) {
    size_t order[MOST_HEIRS + 1];
    size_t count = rank_neighbors(state->heirs, state->count, share, HEIR_REACH * state->limit, order);
    for (size_t i = 0; i < count && i < MOST_OFFERS && !state->has_failed; i++) {
        joining both;
        state->has_failed = !try_joining(state->shop, &state->heirs[order[i]], share, state->limit, &both);
        if (!state->has_failed && both.shell.gap == 0) {
            state->has_failed = !absorb(state->shop, &state->heirs[order[i]], share, &both);
            return !state->has_failed;
        }
    }
    return false;
}

// Returns whether all of a share found an heir.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_HALVINGS
static bool give(estate *state, const tb_part *share, int halvings) {
    tb_workshop *shop = state->shop;
    if (halvings > 0 && give_whole(state, share)) {
        return true;
    }
    if (halvings >= MOST_HALVINGS || state->has_failed || !tb_has_time(shop)) {
        return false;
    }
    tb_tetrahedron widest = tb_find_tetrahedron(share->points.items, (uint32_t)share->points.count);
    tb_vec3 axis = tb_narrow(widest.axes[0]);
    tb_plane plane = {axis, tb_dot(axis, share->points.items[widest.corners[0]]) + 0.5f * (float)widest.spans[0]};
    tb_part halves[2];
    state->has_failed = !tb_split_at(shop, share, plane, halves);
    bool is_given = !state->has_failed;
    for (int i = 0; i < 2; i++) {
        if (is_given && halves[i].skin.sizes.count + halves[i].skin.core.count > 0) {
            state->has_failed = !tb_part_outline(shop, &halves[i]);
            is_given = !state->has_failed && give(state, &halves[i], halvings + 1);
        }
        tb_part_free(&halves[i]);
    }
    return is_given;
}

static bool name_heirs(estate *state, const tb_part_list *parts, const tb_part *part) {
    size_t order[MOST_HEIRS + 1] = {0};
    state->count = rank_neighbors(parts->items, parts->count, part, state->limit, order);
    for (size_t i = 0; i < state->count; i++) {
        const tb_part *neighbor = &parts->items[order[i]];
        tb_part *heir = &state->heirs[i];
        state->places[i] = order[i];
        *heir = (tb_part){.bounds = neighbor->bounds, .shell = neighbor->shell};
        if (!tb_reserve(&heir->points, neighbor->points.count)) {
            return false;
        }
        heir->points.count = neighbor->points.count;
        memcpy(heir->points.items, neighbor->points.items, heir->points.count * sizeof(tb_vec3));
    }
    return true;
}

static bool dissolve(tb_workshop *shop, tb_part_list *parts, tb_part *part, float limit) {
    estate state = {.shop = shop, .limit = limit};
    state.has_failed = !name_heirs(&state, parts, part);
    if (!state.has_failed && state.count > 0 && give(&state, part, 0)) {
        for (size_t i = 0; i < state.count; i++) {
            tb_part *neighbor = &parts->items[state.places[i]];
            tb_part grown = state.heirs[i];
            state.has_failed |= !tb_skin_append(&neighbor->skin, &grown.skin);
            state.heirs[i].points = neighbor->points;
            grown.skin = neighbor->skin;
            *neighbor = grown;
        }
        tb_part_free(part);
    }
    for (size_t i = 0; i < state.count; i++) {
        tb_part_free(&state.heirs[i]);
    }
    return !state.has_failed;
}

bool tb_dissolve_parts(tb_workshop *shop, tb_part_list *parts, float limit) {
    tb_sort_parts(parts);
    bool has_memory = true;
    for (size_t i = parts->count; has_memory && i-- > 0 && tb_has_time(shop);) {
        has_memory = dissolve(shop, parts, &parts->items[i], limit);
        tb_report_steps(shop);
    }
    close_ranks(parts);
    return has_memory;
}
