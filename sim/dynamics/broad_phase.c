#include "sim/dynamics/broad_phase.h"

#include "sim/dynamics/contact.h"
#include "sim/dynamics/crowd.h"
#include "sim/dynamics/wheels.h"

enum {
    SEARCH_GRAIN = 32
};

typedef struct search {
    const tb_world *world;
    tb_seat *seat;
    uint32_t slot;
    uint32_t visits_left;
} search;

// The search of a body that cannot take on all its pairs.
typedef struct rationed_search {
    tb_world *world;
    float *appetites; // by slot; below 0 until it is known
    uint32_t slot;
    bool is_unfinished;
} rationed_search;

static tb_tree *tree_of(tb_world *world, uint32_t slot) {
    return world->bodies.records[slot].type == TB_STATIC ? &world->static_tree : &world->moving_tree;
}

bool tb_refit_bounds(tb_world *world, uint32_t slot) {
    const tb_body *body = &world->bodies.records[slot];
    if (!body->colliders) {
        return false;
    }
    tb_aabb *bounds = &world->bodies.bounds[slot];
    tb_aabb tight = tb_compound_bounds(body->colliders, tb_pose_of(world, slot));
    if (body->complex) {
        tight = tb_aabb_union(tight, tb_aabb_transform(body->complex->bounds, tb_pose_of(world, slot)));
    }
    if (body->type == TB_STATIC) {
        *bounds = tight;
        return true;
    }
    if (body->vehicle) {
        tight = tb_aabb_union(tight, tb_aabb_transform(body->vehicle->reach, tb_pose_of(world, slot)));
    }
    tb_velocity *velocity = &world->bodies.velocities[slot];
    float tumble =
        tb_compound_tumble(body->colliders, body->local_center, world->bodies.frames[slot].rotation, velocity->angular);
    float angle = tb_minf(tumble * world->tick_time, 1);
    velocity->spin_margin = tb_minf(angle * body->depth, TB_MAX_SPIN_MARGIN);
    tight = tb_aabb_grow(tight, tb_body_margin(world, slot) + angle * body->depth); // all that a bat may sweep
    tb_vec3 travel = tb_scale(velocity->linear, world->tick_time);
    float reach = world->bodies.frames[slot].reach;
    float room = tb_minf(TB_BOUNDS_ROOM_SHARE * reach, TB_MAX_BOUNDS_ROOM);
    float distance = tb_length(travel);

    // Bounds that have become far too large, as when a bullet stops, are replaced too.
    tb_aabb too_large = tb_aabb_grow(tight, 4 * (room + TB_BOUNDS_TICKS * distance) + TB_MARGIN);
    if (tb_aabb_contains(*bounds, tb_aabb_sweep(tight, travel)) && tb_aabb_contains(too_large, *bounds)) {
        return false;
    }
    float ticks = distance > reach ? 1 : TB_BOUNDS_TICKS;
    *bounds = tb_aabb_sweep(tb_aabb_grow(tight, room), tb_scale(travel, ticks));
    return true;
}

void tb_mark_unpaired(tb_world *world, uint32_t slot) {
    if (!world->bodies.records[slot].is_unpaired) {
        world->bodies.records[slot].is_unpaired = true;
        tb_append_index(&world->bodies.unpaired, slot);
    }
}

void tb_publish_bounds(tb_world *world, uint32_t slot) {
    tb_tree_move(tree_of(world, slot), slot, world->bodies.bounds[slot]);
    tb_mark_unpaired(world, slot);
}

void tb_enter_broad_phase(tb_world *world, uint32_t slot) {
    if (world->bodies.records[slot].colliders) {
        tb_tree_insert(tree_of(world, slot), slot, world->bodies.bounds[slot]);
        tb_mark_unpaired(world, slot);
    }
}

void tb_leave_broad_phase(tb_world *world, uint32_t slot) {
    if (world->bodies.records[slot].colliders) {
        tb_tree_remove(tree_of(world, slot), slot);
    }
}

static bool is_missing(const tb_world *world, uint32_t slot, uint32_t other) {
    // When both are searching, one of them reports the pair.
    return (other > slot || !world->bodies.records[other].is_unpaired) &&
           tb_map_get(&world->contacts.by_key, tb_pair_key(world, slot, other)) == TB_NONE &&
           tb_should_collide(world, slot, other);
}

static bool consider_pair(void *context, uint32_t other) {
    search *from = context;
    if (is_missing(from->world, from->slot, other)) {
        tb_keyed pair = {tb_pair_key(from->world, from->slot, other), from->slot, other};
        from->seat->failed |= !tb_push(&from->seat->found, pair);
    }
    return --from->visits_left > 0;
}

// False if it gave up, on meeting its `limit`th body.
static bool search_tree(search from, const tb_tree *tree, uint32_t limit) {
    from.visits_left = limit;
    tb_tree_query(tree, from.world->bodies.bounds[from.slot], consider_pair, &from);
    return from.visits_left > 0;
}

// A body that must be rationed is reported with the key 0, in place of its pairs.
static void search_moving_bodies(search from) {
    size_t count_before = from.seat->found.count;
    if (search_tree(from, &from.world->moving_tree, TB_CROWD + 1)) {
        return;
    }
    from.seat->found.count = count_before;
    if (tb_appetite_of(from.world, from.slot) < 1) {
        from.seat->failed |= !tb_push(&from.seat->found, (tb_keyed){.index = from.slot});
    } else {
        search_tree(from, &from.world->moving_tree, UINT32_MAX);
    }
}

static void search_bodies(void *context, size_t begin, size_t end, int seat) {
    const tb_world *world = context;
    for (size_t i = begin; i < end && !world->seats[seat].failed; i++) {
        search from = {.world = world, .seat = &world->seats[seat], .slot = world->bodies.unpaired.items[i]};
        const tb_body *body = &world->bodies.records[from.slot];
        if (body->colliders) {
            search_moving_bodies(from);
        }
        if (body->colliders && body->type != TB_STATIC) {
            search_tree(from, &world->static_tree, UINT32_MAX);
        }
    }
}

static float appetite_of(const rationed_search *from, uint32_t slot) {
    if (from->appetites[slot] < 0) {
        from->appetites[slot] = tb_appetite_of(from->world, slot);
    }
    return from->appetites[slot];
}

static bool consider_rationed_pair(void *context, uint32_t other) {
    rationed_search *from = context;
    tb_world *world = from->world;
    if (is_missing(world, from->slot, other)) {
        tb_keyed pair = {tb_pair_key(world, from->slot, other), from->slot, other};
        if (tb_is_pair_admitted(world, pair.key, tb_maxf(appetite_of(from, from->slot), appetite_of(from, other)))) {
            world->seats->failed |= !tb_push(&world->seats->found, pair);
        } else {
            from->is_unfinished = true;
        }
    }
    return true;
}

// Replaces each rationed body in the list by the pairs that it takes on. One that leaves any out stays in the list.
static const tb_keyed *search_crowds(tb_world *world, const tb_keyed *found, size_t *count) {
    float *appetites = TB_NEW_RAW(&world->scratch, float, world->bodies.slot_count);
    if (!appetites) {
        return NULL;
    }
    for (size_t slot = 0; slot < world->bodies.slot_count; slot++) {
        appetites[slot] = -1;
    }
    for (size_t i = 0; i < *count; i++) {
        rationed_search from = {.world = world, .appetites = appetites, .slot = found[i].index};
        if (found[i].key == 0) {
            tb_tree_query(&world->moving_tree, world->bodies.bounds[from.slot], consider_rationed_pair, &from);
        }
        if (found[i].key != 0 || from.is_unfinished) {
            world->seats->failed |= !tb_push(&world->seats->found, found[i]);
        }
    }
    return tb_collect_found(world, count);
}

bool tb_find_pairs(tb_world *world) {
    tb_indices *unpaired = &world->bodies.unpaired;
    if (!tb_tree_optimize(&world->static_tree, &world->scratch) ||
        !tb_tree_optimize(&world->moving_tree, &world->scratch)) {
        return false;
    }
    tb_team_for(world->team, unpaired->count, SEARCH_GRAIN, search_bodies, world);
    size_t count = 0;
    const tb_keyed *pairs = tb_collect_found(world, &count);
    if (pairs && count > 0 && pairs[0].key == 0) {
        pairs = search_crowds(world, pairs, &count);
    }
    while (unpaired->count > 0) {
        world->bodies.records[unpaired->items[--unpaired->count]].is_unpaired = false;
    }
    for (size_t i = 0; pairs && i < count; i++) {
        if (pairs[i].key == 0) {
            tb_mark_unpaired(world, pairs[i].index);
        } else if (!tb_contact_create(world, pairs[i].index, pairs[i].other)) {
            return false;
        }
    }
    return pairs != NULL;
}
