#include "sim/dynamics/sweep.h"

#include "sim/dynamics/broad_phase.h"
#include "sim/dynamics/contact.h"
#include "sim/dynamics/tuning.h"

typedef struct sweep {
    const tb_world *world;
    const tb_move *moves;
    uint32_t slot;
    tb_vec3 travel;      // in world axes; against the obstacle, if that moves
    float share;         // of it that is clear
    tb_body_id obstacle; // that decides the share
} sweep;

// The share of `travel` that is clear of the obstacle, for the body's pivot at `start`.
static float clear_share(const sweep *s, uint32_t obstacle, tb_transform start, tb_vec3 travel) {
    tb_transform pose = tb_pose_of(s->world, obstacle);
    const tb_compound *colliders = s->world->bodies.records[s->slot].colliders;
    tb_pair pair = {
        .a = s->world->bodies.records[obstacle].colliders,
        .b = colliders,
        .b_in_a = tb_transform_relative(pose, start),
        .travel = tb_unrotate(pose.rotation, travel),
        .margin = TB_SWEEP_DEPTH * colliders->inner_radius,
    };
    return tb_time_of_impact(&pair);
}

static bool sweep_against_static(void *context, uint32_t obstacle) {
    sweep *s = context;
    if (tb_should_collide(s->world, obstacle, s->slot)) {
        s->share = tb_minf(s->share, clear_share(s, obstacle, tb_pose_of(s->world, s->slot), s->travel));
    }
    return true;
}

tb_vec3 tb_sweep_static(const tb_world *world, uint32_t slot, tb_vec3 travel) {
    sweep s = {.world = world, .slot = slot, .travel = travel, .share = 1};
    tb_aabb bounds = tb_compound_bounds(world->bodies.records[slot].colliders, tb_pose_of(world, slot));
    tb_tree_query(&world->static_tree, tb_aabb_sweep(bounds, travel), sweep_against_static, &s);
    return tb_scale(travel, s.share);
}

// Of two bodies, only the lighter is held back, and of two equals the later.
static bool yields_to(const tb_world *world, uint32_t slot, uint32_t obstacle) {
    float own = world->bodies.inertias[slot].inverse_mass;
    float other = world->bodies.inertias[obstacle].inverse_mass;
    return own > other || (own == other && world->bodies.records[slot].id > world->bodies.records[obstacle].id);
}

// Where a point would be now, had it been fixed to the body since the tick began.
static tb_vec3 carried_by(const sweep *s, uint32_t slot, tb_vec3 point) {
    uint32_t index = s->world->bodies.awake_indices[slot];
    if (index == TB_NONE) {
        return point;
    }
    const tb_frame *now = &s->world->bodies.frames[slot];
    tb_vec3 own = tb_untransform_point((tb_transform){s->moves[index].old_center, s->moves[index].old_rotation}, point);
    return tb_transform_point((tb_transform){now->center, now->rotation}, own);
}

static bool sweep_against_moving(void *context, uint32_t obstacle) {
    sweep *s = context;
    const tb_bodies *bodies = &s->world->bodies;
    if (!yields_to(s->world, s->slot, obstacle)) {
        return true;
    }
    tb_vec3 old_center = s->moves[bodies->awake_indices[s->slot]].old_center;
    tb_vec3 travel = tb_sub(bodies->frames[s->slot].center, carried_by(s, obstacle, old_center));
    float thickness = bodies->records[s->slot].colliders->inner_radius +
                      (tb_is_dynamic(s->world, obstacle) ? bodies->records[obstacle].colliders->inner_radius : 0);
    if (tb_length(travel) <= TB_FAST_SHARE * thickness || !tb_should_collide(s->world, obstacle, s->slot)) {
        return true;
    }
    tb_transform start = tb_pose_of(s->world, s->slot);
    start.position = tb_sub(start.position, travel);
    float share = clear_share(s, obstacle, start, travel);
    if (share < s->share || (share == s->share && bodies->records[obstacle].id < s->obstacle)) {
        s->share = share;
        s->travel = travel;
        s->obstacle = bodies->records[obstacle].id;
    }
    return true;
}

// The tree still has the bounds that bodies began the tick with, which reach as far as they were heading.
static tb_vec3 find_setback(const tb_world *world, const tb_move *moves, uint32_t index) {
    uint32_t slot = world->bodies.awake.items[index];
    sweep s = {.world = world, .moves = moves, .slot = slot, .share = 1};
    tb_aabb bounds = tb_compound_bounds(world->bodies.records[slot].colliders, tb_pose_of(world, slot));
    tb_vec3 back = tb_sub(moves[index].old_center, world->bodies.frames[slot].center);
    tb_tree_query(&world->moving_tree, tb_aabb_sweep(bounds, back), sweep_against_moving, &s);
    return s.share < 1 ? tb_sweep_static(world, slot, tb_scale(s.travel, s.share - 1)) : tb_splat(0);
}

// All setbacks are found before any is made, so that the order of the bodies does not show.
bool tb_sweep_moving(tb_world *world, tb_move *moves) {
    const tb_indices *awake = &world->bodies.awake;
    tb_vec3 *setbacks = TB_NEW_RAW(&world->scratch, tb_vec3, awake->count);
    if (!setbacks) {
        return false;
    }
    for (uint32_t index = 0; index < awake->count; index++) {
        if (moves[index].is_wayward) {
            setbacks[index] = find_setback(world, moves, index);
        }
    }
    for (uint32_t index = 0; index < awake->count; index++) {
        if (moves[index].is_wayward && !tb_is_zero(setbacks[index])) {
            tb_transform pose = tb_pose_of(world, awake->items[index]);
            pose.position = tb_add(pose.position, setbacks[index]);
            tb_place_body(world, awake->items[index], pose);
            moves[index].is_refitted |= tb_refit_bounds(world, awake->items[index]);
        }
    }
    return true;
}
