#include "sim/dynamics/blast.h"

#include "sim/collide/probe.h"
#include "sim/dynamics/character_step.h"
#include "sim/dynamics/check.h"
#include "sim/dynamics/sleep.h"

typedef struct nearest_search {
    const tb_blast *blast;
    const tb_compound *colliders;
    tb_probe point; // in their frame
    float distance;
} nearest_search;

typedef struct catchment {
    tb_world *world;
    tb_indices slots;
} catchment;

bool tb_blast_check(const tb_blast *blast, tb_error *error) {
    float most = blast->per_mass ? TB_MAX_SPEED : TB_MAX_MAGNITUDE;
    return tb_check_vector("point", blast->point, TB_MAX_DISTANCE, error) &&
           tb_check_range("radius", blast->radius, TB_MIN_SIZE, TB_MAX_DISTANCE, error) &&
           tb_check_range("impulse", blast->impulse, -most, most, error);
}

static bool measure_collider(void *context, uint32_t index) {
    nearest_search *search = context;
    const tb_collider *collider = &search->colliders->colliders[index];
    uint32_t mask = search->blast->mask;
    tb_probe point = tb_probe_seen_from(&search->point, collider->pose);
    tb_probe_hit hit;
    if (!collider->is_sensor && (mask == UINT32_MAX || (collider->filter.layers & mask)) &&
        tb_probe_nearest(&point, &collider->shape, search->distance, &hit)) {
        search->distance = tb_clampf((float)hit.gap.distance, 0, search->distance);
    }
    return search->distance > 0;
}

// From 1 at the point to 0 at the radius.
static float strength_at(const tb_world *world, uint32_t slot, const tb_blast *blast) {
    tb_probe point = {.position = tb_widen(blast->point), .rotation = TB_QUAT_IDENTITY};
    nearest_search search = {blast, world->bodies.records[slot].colliders,
                             tb_probe_seen_from(&point, tb_pose_of(world, slot)), blast->radius};
    tb_aabb reach = tb_aabb_around(tb_narrow(search.point.position), tb_splat(blast->radius));
    tb_compound_visit(search.colliders, reach, measure_collider, &search);
    return 1 - search.distance / blast->radius;
}

static void push(tb_world *world, uint32_t slot, const tb_blast *blast) {
    float strength = tb_is_dynamic(world, slot) ? blast->impulse * strength_at(world, slot, blast) : 0;
    if (strength == 0) {
        return;
    }
    float speed = blast->per_mass ? strength : strength * world->bodies.inertias[slot].inverse_mass;
    tb_vec3 away = tb_normalize_or(tb_sub(world->bodies.frames[slot].center, blast->point), tb_axis(1));
    if (world->bodies.records[slot].is_character) {
        tb_knock_character(world, slot, tb_scale(away, speed));
    }
    const tb_velocity *velocity = &world->bodies.velocities[slot];
    tb_wake(world, slot);
    tb_set_velocity(world, slot, tb_add_scaled(velocity->linear, away, speed), velocity->angular);
}

static bool catch_body(void *context, uint32_t slot) {
    catchment *caught = context;
    caught->world->failed |= !tb_push_in(&caught->world->scratch, &caught->slots, slot);
    return !caught->world->failed;
}

// A push may move a body in the tree, so all are found before any is pushed.
void tb_world_apply_blast(tb_world *world, const tb_blast *blast) {
    catchment caught = {.world = world};
    tb_arena_reset(&world->scratch);
    tb_tree_query(&world->moving_tree, tb_aabb_around(blast->point, tb_splat(blast->radius)), catch_body, &caught);
    for (size_t i = 0; i < caught.slots.count; i++) {
        push(world, caught.slots.items[i], blast);
    }
}
