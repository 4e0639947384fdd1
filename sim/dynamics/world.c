#include "sim/dynamics/world.h"

#include "sim/base/clock.h"
#include "sim/dynamics/broad_phase.h"
#include "sim/dynamics/character_step.h"
#include "sim/dynamics/check.h"
#include "sim/dynamics/contact.h"
#include "sim/dynamics/grip.h"
#include "sim/dynamics/motion.h"
#include "sim/dynamics/narrow_phase.h"
#include "sim/dynamics/sleep.h"
#include "sim/dynamics/solver.h"
#include "sim/dynamics/target.h"
#include "sim/dynamics/touch.h"
#include "sim/dynamics/trail.h"
#include "sim/dynamics/wheels.h"

#include <string.h>

static bool update_plan(tb_world *world) {
    return !world->plan_is_stale || tb_make_plan(world);
}

// Each stage returns false when memory runs out.
static const struct {
    bool (*run)(tb_world *world);
    tb_phase phase;
} stages[] = {
    // clang-format off
    {tb_steer_to_targets, TB_PHASE_MOVE},
    {tb_steer_holds, TB_PHASE_MOVE},
    {tb_find_pairs, TB_PHASE_BROAD},
    {tb_update_contacts, TB_PHASE_NARROW},
    {tb_place_wheels, TB_PHASE_NARROW},
    {update_plan, TB_PHASE_PLAN},
    {tb_brace_characters, TB_PHASE_MOVE},
    {tb_solve, TB_PHASE_SOLVE},
    {tb_observe_contacts, TB_PHASE_EVENTS},
    {tb_take_blows, TB_PHASE_MOVE},
    {tb_move_bodies, TB_PHASE_MOVE},
    {tb_move_characters, TB_PHASE_MOVE},
    {tb_arrive_at_targets, TB_PHASE_MOVE},
    {tb_update_sleep, TB_PHASE_SLEEP},
    {tb_break_joints, TB_PHASE_EVENTS},
    {tb_apply_pushes, TB_PHASE_MOVE},
    {tb_remove_strays, TB_PHASE_EVENTS},
    // clang-format on
};

static void run_stages(tb_world *world) {
    double start = tb_seconds();
    for (size_t i = 0; i < TB_COUNT(stages) && !world->failed; i++) {
        tb_arena_reset(&world->scratch);
        world->failed = !stages[i].run(world) || world->failed;
        double end = tb_seconds();
        world->profile.seconds[stages[i].phase] += end - start;
        start = end;
    }
}

bool tb_world_step(tb_world *world, tb_error *error) {
    world->tick += !world->failed;
    if (world->bodies.awake.count > 0 || world->bodies.unpaired.count > 0 || world->holds.count > 0 ||
        world->recoveries.count > 0) {
        tb_sort_events(world);
        run_stages(world);
        tb_sort_events(world);
        tb_team_dismiss(world->team);
    }
    tb_advance_trail(world);
    return !world->failed || tb_fail_memory(error);
}

bool tb_world_has_failed(const tb_world *world) {
    return world->failed;
}

tb_profile tb_world_take_profile(tb_world *world) {
    tb_profile profile = world->profile;
    world->profile = (tb_profile){0};
    return profile;
}

void tb_add_profile(tb_profile *total, const tb_profile *more) {
    for (tb_phase phase = 0; phase < TB_PHASE_COUNT; phase++) {
        total->seconds[phase] += more->seconds[phase];
    }
}

const char *tb_phase_name(tb_phase phase) {
    static const char *const names[] = {"broad_phase", "narrow_phase", "plan", "solve", "move", "sleep", "events"};
    return names[phase];
}

tb_world_options tb_world_defaults(void) {
    return (tb_world_options){
        .gravity = {0, -9.81f, 0},
        .tick_hz = 60,
        .sleep = true,
        .bounds = {tb_splat(-TB_MAX_DISTANCE), tb_splat(TB_MAX_DISTANCE)},
        .compute = {.thread_count = 1, .simd = tb_simd_available()},
    };
}

static bool set_up(tb_world *world) {
    world->team = tb_team_create(world->options.compute.pool, world->options.compute.thread_count);
    size_t seats_size = world->team ? (size_t)tb_team_size(world->team) * sizeof(tb_seat) : 0;
    world->seats = world->team ? aligned_alloc(alignof(tb_seat), seats_size) : NULL;
    if (!world->seats) {
        return false;
    }
    memset(world->seats, 0, seats_size);
    if (!tb_bodies_reserve(world, 1)) {
        return false;
    }
    tb_body_options anchor = tb_body_defaults();
    anchor.type = TB_STATIC;
    tb_store_body(world, 0, &anchor);
    return true;
}

bool tb_check_bounds(tb_aabb bounds, tb_error *error) {
    if (!tb_check_vector("min", bounds.min, TB_MAX_DISTANCE, error) ||
        !tb_check_vector("max", bounds.max, TB_MAX_DISTANCE, error)) {
        return tb_fail_at(error, "bounds");
    }
    return tb_smallest(tb_sub(bounds.max, bounds.min)) > 0 ||
           tb_fail(error, TB_INVALID, "bounds: min must be below max on every axis");
}

tb_world *tb_world_create(const tb_world_options *options, tb_error *error) {
    if (!tb_check_vector("gravity", options->gravity, TB_MAX_MAGNITUDE, error) ||
        !tb_check_range("tick_hz", options->tick_hz, 1, 10000, error) || !tb_check_bounds(options->bounds, error)) {
        return NULL;
    }
    tb_world *world = calloc(1, sizeof *world);
    if (world) {
        world->options = *options;
        if (options->compute.simd > tb_simd_available()) {
            world->options.compute.simd = tb_simd_available();
        }
        world->tick_time = 1 / options->tick_hz;
        world->bodies.next_id = world->joints.next_id = 1;
        world->plan_is_stale = true;
        tb_world_watch(world, 0);
        tb_world_set_gravity(world, options->gravity);
    }
    if (!world || !set_up(world)) {
        tb_world_destroy(world);
        (void)tb_fail_memory(error);
        return NULL;
    }
    return world;
}

void tb_world_destroy(tb_world *world) {
    if (!world) {
        return;
    }
    for (int seat = 0; world->seats && seat < tb_team_size(world->team); seat++) {
        tb_array_free(&world->seats[seat].found);
        tb_arena_free(&world->seats[seat].memory);
    }
    free(world->seats);
    tb_team_destroy(world->team);
    (void)tb_world_keep_past(world, 0, NULL);
    tb_bodies_free(&world->bodies);
    tb_contacts_free(&world->contacts);
    tb_joints_free(&world->joints);
    tb_array_free(&world->targets);
    tb_array_free(&world->characters);
    tb_array_free(&world->holds);
    tb_array_free(&world->recoveries);
    tb_array_free(&world->events);
    tb_tree_free(&world->static_tree);
    tb_tree_free(&world->moving_tree);
    tb_arena_free(&world->plan.memory);
    tb_arena_free(&world->scratch);
    free(world);
}

uint64_t tb_world_tick(const tb_world *world) {
    return world->tick;
}

tb_world_counts tb_world_count(const tb_world *world) {
    return (tb_world_counts){
        .bodies = world->bodies.slots_by_id.count,
        .awake_bodies = world->bodies.awake.count,
        .joints = world->joints.by_id.count,
        .manifolds = world->bodies.awake.count > 0 ? world->plan.patch_count : 0,
    };
}

tb_world_options tb_world_get_options(const tb_world *world) {
    return world->options;
}

void tb_world_set_gravity(tb_world *world, tb_vec3 gravity) {
    world->options.gravity = gravity;
    world->fall_in_a_tick = tb_minf(tb_length(gravity) * world->tick_time * world->tick_time, 10);
    for (uint32_t slot = 0; slot < world->bodies.slot_count; slot++) {
        if (world->bodies.records[slot].id != 0 && tb_is_dynamic(world, slot)) {
            tb_wake(world, slot);
        }
    }
}

void tb_world_set_bounds(tb_world *world, tb_aabb bounds) {
    world->options.bounds = bounds;
    for (uint32_t slot = 0; slot < world->bodies.slot_count; slot++) {
        tb_vec3 center = world->bodies.frames[slot].center;
        if (world->bodies.records[slot].id != 0 && !tb_aabb_contains(bounds, (tb_aabb){center, center})) {
            tb_wake(world, slot);
        }
    }
}

void tb_world_drain_moved(tb_world *world, void (*visit)(void *context, tb_body_id body), void *context) {
    tb_bodies *bodies = &world->bodies;
    for (size_t i = 0; i < bodies->awake.count; i++) {
        visit(context, bodies->records[bodies->awake.items[i]].id);
    }
    while (bodies->touched.count > 0) {
        uint32_t slot = bodies->touched.items[--bodies->touched.count];
        bodies->records[slot].is_touched = false;
        if (bodies->records[slot].id != 0 && !tb_is_awake(world, slot)) {
            visit(context, bodies->records[slot].id);
        }
    }
}
