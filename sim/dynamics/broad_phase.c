#include "sim/dynamics/broad_phase.h"

#include "sim/dynamics/contact.h"

enum {
    SEARCH_GRAIN = 32
};

typedef struct search {
    const tb_world *world;
    tb_seat *seat;
    uint32_t slot;
} search;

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
    tb_velocity *velocity = &world->bodies.velocities[slot];
    float angle = tb_minf(tb_length(velocity->angular) * world->tick_time, 1);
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

static bool consider_pair(void *context, uint32_t other) {
    const search *from = context;
    const tb_world *world = from->world;

    // When both are searching, one of them reports the pair.
    if (other <= from->slot && world->bodies.records[other].is_unpaired) {
        return true;
    }
    uint64_t key = tb_pair_key(world, from->slot, other);
    if (tb_map_get(&world->contacts.by_key, key) == TB_NONE && tb_should_collide(world, from->slot, other)) {
        from->seat->failed |= !tb_push(&from->seat->found, (tb_keyed){key, from->slot, other});
    }
    return !from->seat->failed;
}

static void search_bodies(void *context, size_t begin, size_t end, int seat) {
    const tb_world *world = context;
    for (size_t i = begin; i < end; i++) {
        search from = {world, &world->seats[seat], world->bodies.unpaired.items[i]};
        const tb_body *body = &world->bodies.records[from.slot];
        if (body->colliders) {
            tb_tree_query(&world->moving_tree, world->bodies.bounds[from.slot], consider_pair, &from);
        }
        if (body->colliders && body->type != TB_STATIC) {
            tb_tree_query(&world->static_tree, world->bodies.bounds[from.slot], consider_pair, &from);
        }
    }
}

bool tb_find_pairs(tb_world *world) {
    tb_indices *unpaired = &world->bodies.unpaired;
    if (!tb_tree_optimize(&world->static_tree, &world->scratch) ||
        !tb_tree_optimize(&world->moving_tree, &world->scratch)) {
        return false;
    }
    tb_team_for(world->team, unpaired->count, SEARCH_GRAIN, search_bodies, world);
    while (unpaired->count > 0) {
        world->bodies.records[unpaired->items[--unpaired->count]].is_unpaired = false;
    }
    size_t count = 0;
    const tb_keyed *pairs = tb_collect_found(world, &count);
    for (size_t i = 0; pairs && i < count; i++) {
        if (!tb_contact_create(world, pairs[i].index, pairs[i].other)) {
            return false;
        }
    }
    return pairs != NULL;
}
