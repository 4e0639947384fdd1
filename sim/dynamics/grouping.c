#include "sim/dynamics/grouping.h"

#include "sim/dynamics/wheels.h"

// Weights, which count bodies and constraints together.
enum {
    // The most that fits in a core's second-level cache, and the fewest that fill the lanes.
    LARGEST_GROUP = 1500,
    SMALLEST_GROUP = 400,

    // Unlike those, these sway results. An island is cut into bands if it would take a good part of the last-level
    // cache, unless one band would hold so much of it that little was gained.
    SMALLEST_TRAIN = 16000,
    SMALLEST_BAND = 1000,
    FEWEST_BANDS = 8,
};

// Every array is by awake index.
typedef struct grouper {
    tb_world *world;
    const tb_constraint *constraints;
    size_t constraint_count;
    uint32_t *weights; // of the island that a body stands for
    uint32_t *groups;

    // Only where there is an island to cut.
    uint32_t *starts; // of a body's neighbours, which it has one of for each end of each constraint
    uint32_t *neighbours;
    uint32_t *depths; // TB_NONE outside a search
    uint32_t *queue;  // the bodies that the last search found, by depth
} grouper;

static bool list_neighbours(grouper *g) {
    tb_arena *scratch = &g->world->scratch;
    size_t count = g->world->bodies.awake.count;
    g->starts = TB_NEW(scratch, uint32_t, count + 1);
    g->neighbours = TB_NEW_RAW(scratch, uint32_t, 2 * g->constraint_count);
    g->depths = TB_NEW_RAW(scratch, uint32_t, count);
    g->queue = TB_NEW_RAW(scratch, uint32_t, count);
    if (!g->starts || !g->neighbours || !g->depths || !g->queue) {
        return false;
    }
    const tb_constraint *end = g->constraints + g->constraint_count;
    for (const tb_constraint *c = g->constraints; c < end; c++) {
        g->starts[c->members[0]]++;
        g->starts[c->members[1]]++;
    }
    for (size_t i = 0; i < count; i++) {
        g->starts[i + 1] += g->starts[i];
        g->depths[i] = TB_NONE;
    }
    for (const tb_constraint *c = g->constraints; c < end; c++) {
        g->neighbours[--g->starts[c->members[0]]] = c->members[1];
        g->neighbours[--g->starts[c->members[1]]] = c->members[0];
    }
    return true;
}

// Breadth first. Returns how many bodies the island has.
static size_t search_from(const grouper *g, uint32_t first) {
    size_t count = 1;
    g->queue[0] = first;
    g->depths[first] = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t body = g->queue[i];
        for (uint32_t at = g->starts[body]; at < g->starts[body + 1]; at++) {
            if (g->depths[g->neighbours[at]] == TB_NONE) {
                g->depths[g->neighbours[at]] = g->depths[body] + 1;
                g->queue[count++] = g->neighbours[at];
            }
        }
    }
    return count;
}

static tb_body_id id_of(const grouper *g, uint32_t body) {
    return g->world->bodies.records[g->world->bodies.awake.items[body]].id;
}

// A body at the island's edge, from which the bands are thin: the oldest of those farthest from its oldest.
static uint32_t find_edge(const grouper *g, uint32_t island) {
    uint32_t oldest = island;
    for (uint32_t i = island; i < g->world->bodies.awake.count; i++) {
        oldest = g->world->plan.islands[i] == island && id_of(g, i) < id_of(g, oldest) ? i : oldest;
    }
    size_t count = search_from(g, oldest);
    uint32_t edge = g->queue[count - 1];
    uint32_t depth = g->depths[edge];
    for (const uint32_t *body = g->queue; body < g->queue + count; body++) {
        edge = g->depths[*body] == depth && id_of(g, *body) < id_of(g, edge) ? *body : edge;
        g->depths[*body] = TB_NONE;
    }
    return edge;
}

// A band takes whole depths, so a constraint stays within one band or joins two in a row. Returns how many there are,
// or 0 if the island is better left whole.
static uint32_t cut_into_bands(const grouper *g, uint32_t island, uint32_t first_group) {
    size_t count = search_from(g, find_edge(g, island));
    uint32_t band = 0;
    size_t halves = 0; // of the band's weight
    for (size_t i = 0; i < count && halves <= 2 * (size_t)g->weights[island] / FEWEST_BANDS; i++) {
        uint32_t body = g->queue[i];
        if (halves >= 2 * (size_t)SMALLEST_BAND && g->depths[body] != g->depths[g->queue[i - 1]]) {
            band++;
            halves = 0;
        }
        halves += 2 + g->starts[body + 1] - g->starts[body];
        g->groups[body] = first_group + band;
    }
    if (halves <= 2 * (size_t)g->weights[island] / FEWEST_BANDS) {
        return band + 1;
    }
    for (size_t i = 0; i < count; i++) {
        g->groups[g->queue[i]] = TB_NONE;
    }
    return 0;
}

// A vehicle's wheels are solved together, and could stand on bands that are far apart.
static bool has_vehicle(const tb_world *world, uint32_t island) {
    for (const tb_vehicle *vehicle = world->vehicles; vehicle; vehicle = vehicle->next) {
        if (tb_is_rolling(world, vehicle) &&
            world->plan.islands[world->bodies.awake_indices[vehicle->slot]] == island) {
            return true;
        }
    }
    return false;
}

// Leaves `*rest` the weight of the other islands.
static bool form_trains(grouper *g, size_t *rest) {
    tb_plan *plan = &g->world->plan;
    size_t most = *rest / SMALLEST_TRAIN;
    plan->trains = TB_NEW_RAW(&plan->memory, tb_train, most);
    for (uint32_t i = 0; most > 0 && plan->trains && i < g->world->bodies.awake.count; i++) {
        if (g->weights[i] < SMALLEST_TRAIN || has_vehicle(g->world, i)) {
            continue;
        }
        if (!g->starts && !list_neighbours(g)) {
            return false;
        }
        uint32_t bands = cut_into_bands(g, i, (uint32_t)plan->group_count);
        if (bands > 0) {
            plan->trains[plan->train_count++] = (tb_train){plan->group_count, bands};
            plan->group_count += bands;
            *rest -= g->weights[i];
        }
    }
    return plan->trains != NULL;
}

static void pack_islands(const grouper *g, size_t weight) {
    tb_plan *plan = &g->world->plan;
    size_t count = g->world->bodies.awake.count;
    size_t share = weight / (size_t)tb_team_size(g->world->team) + 1;
    size_t target = share / ((share + LARGEST_GROUP - 1) / LARGEST_GROUP);
    target = target < SMALLEST_GROUP ? SMALLEST_GROUP : target;
    size_t too_large = share + share / 4 > LARGEST_GROUP ? share + share / 4 : LARGEST_GROUP;

    plan->first_shared = plan->group_count;
    for (size_t i = 0; i < count; i++) {
        if (g->weights[i] > too_large && g->groups[i] == TB_NONE) {
            g->groups[i] = (uint32_t)plan->group_count++;
        }
    }
    plan->first_own = plan->group_count;
    for (size_t i = 0, filled = target; i < count; i++) {
        if (g->groups[i] != TB_NONE) {
            continue;
        }
        if (plan->islands[i] != i) {
            g->groups[i] = g->groups[plan->islands[i]];
            continue;
        }
        if (filled >= target) {
            plan->group_count++;
            filled = 0;
        }
        filled += g->weights[i];
        g->groups[i] = (uint32_t)plan->group_count - 1;
    }
}

uint32_t *tb_form_groups(tb_world *world, const tb_constraint *constraints, size_t count) {
    size_t body_count = world->bodies.awake.count;
    grouper g = {
        .world = world,
        .constraints = constraints,
        .constraint_count = count,
        .weights = TB_NEW(&world->scratch, uint32_t, body_count),
        .groups = TB_NEW_RAW(&world->scratch, uint32_t, body_count),
    };
    if (!g.weights || !g.groups) {
        return NULL;
    }
    for (size_t i = 0; i < body_count; i++) {
        g.weights[world->plan.islands[i]]++;
        g.groups[i] = TB_NONE;
    }
    for (size_t i = 0; i < count; i++) {
        g.weights[world->plan.islands[constraints[i].members[0]]]++;
    }
    size_t weight = body_count + count;
    if (!form_trains(&g, &weight)) {
        return NULL;
    }
    pack_islands(&g, weight);
    return g.groups;
}
