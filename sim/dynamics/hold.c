// Starting, moving and ending holds. grip.c does the pulling.
#include "sim/dynamics/hold.h"

#include "sim/base/ids.h"
#include "sim/dynamics/check.h"
#include "sim/dynamics/grip.h"
#include "sim/dynamics/sleep.h"
#include "sim/dynamics/tuning.h"

#include <string.h>

bool tb_world_reserve_holds(tb_world *world, size_t more_holds, size_t more_joints, tb_error *error) {
    size_t total = world->holds.count + more_holds;
    if (total > TB_MAX_HOLDS) {
        return tb_fail(error, TB_TOO_LARGE, "at most %d bodies may be held at once", TB_MAX_HOLDS);
    }
    if (!tb_reserve(&world->holds, total) || !tb_reserve(&world->recoveries, world->recoveries.count + total)) {
        return tb_fail_memory(error);
    }
    return tb_world_reserve(world, 0, more_holds + more_joints, error);
}

// The index of the first hold whose body's id is at least this.
static size_t place_of(const tb_world *world, tb_body_id body) {
    return TB_PLACE_BY_ID(&world->holds, options.body, body);
}

const tb_hold_options *tb_hold_on(const tb_world *world, tb_body_id body) {
    size_t at = place_of(world, body);
    return at < world->holds.count && world->holds.items[at].options.body == body ? &world->holds.items[at].options
                                                                                  : NULL;
}

tb_body_id tb_held_by(const tb_world *world, tb_body_id holder) {
    for (size_t i = 0; holder != 0 && i < world->holds.count; i++) {
        if (world->holds.items[i].options.holder == holder) {
            return world->holds.items[i].options.body;
        }
    }
    return 0;
}

static tb_hold *store_hold(tb_world *world, const tb_hold_options *options) {
    size_t at = place_of(world, options->body);
    tb_hold *hold = &world->holds.items[at];
    memmove(hold + 1, hold, (world->holds.count++ - at) * sizeof *hold);
    tb_joint_options grip = tb_grip_options(options->body);
    *hold =
        (tb_hold){.options = *options, .grip = (uint32_t)(tb_store_joint(world, 0, &grip) - world->joints.all.items)};
    return hold;
}

void tb_hold_create(tb_world *world, const tb_hold_options *options) {
    tb_wake(world, tb_slot_of(world, options->body));
    store_hold(world, options);
    tb_hold_move(world, options->body, options->target);
    tb_record_event(world, (tb_event){.kind = TB_EVENT_GRAB, .body_a = options->body, .body_b = options->holder});
}

void tb_hold_move(tb_world *world, tb_body_id body, tb_vec3 target) {
    tb_hold *hold = &world->holds.items[place_of(world, body)];
    hold->options.target = tb_no_longer_than(target, hold->options.reach);
    hold->idle_ticks = 0;
}

void tb_hold_release(tb_world *world, tb_body_id body) {
    size_t at = place_of(world, body);
    tb_hold *hold = &world->holds.items[at];
    tb_record_event(world, (tb_event){.kind = TB_EVENT_RELEASE, .body_a = body, .body_b = hold->options.holder});
    tb_discard_joint(world, hold->grip);
    memmove(hold, hold + 1, (--world->holds.count - at) * sizeof *hold);
}

// A throw is paid for with time, so that throwing again and again lifts no more than holding does.
static tb_vec3 affordable(tb_world *world, const tb_hold_options *hold, tb_vec3 change, float mass) {
    if (tb_is_limp(world, hold)) {
        return tb_splat(0);
    }
    float acceleration = tb_minf(hold->max_force / mass, TB_MAX_MAGNITUDE);
    change = tb_no_longer_than(change, acceleration * TB_THROW_TIME);
    if (tb_length(change) > 0) {
        uint32_t ticks = (uint32_t)ceilf(TB_THROW_RECOVERY * tb_length(change) / acceleration * world->options.tick_hz);
        world->recoveries.items[world->recoveries.count++] = (tb_recovery){hold->holder, ticks > 0 ? ticks : 1};
    }
    return change;
}

void tb_hold_throw(tb_world *world, tb_body_id body, tb_vec3 velocity) {
    tb_hold_options hold = *tb_hold_on(world, body);
    tb_hold_release(world, body);
    uint32_t slot = tb_slot_of(world, body);
    const tb_velocity *velocities = world->bodies.velocities;
    tb_vec3 change =
        tb_sub(tb_add(velocity, velocities[tb_slot_of(world, hold.holder)].linear), velocities[slot].linear);
    if (hold.holder != 0) {
        float mass = 1 / world->bodies.inertias[slot].inverse_mass;
        change = affordable(world, &hold, change, mass);
        tb_recoil recoil = tb_recoil_of(world, hold.holder, tb_scale(change, mass));
        tb_body_apply_impulse(world, world->bodies.records[recoil.slot].id, recoil.linear, NULL, recoil.angular);
    }
    tb_set_velocity(world, slot, tb_add(velocities[slot].linear, change), velocities[slot].angular);
}

void tb_end_holds_of(tb_world *world, uint32_t slot) {
    tb_body_id id = world->bodies.records[slot].id;
    if (tb_hold_on(world, id)) {
        tb_hold_release(world, id);
    }
    tb_body_id held = tb_held_by(world, id);
    if (held != 0) {
        tb_hold_release(world, held);
    }
}

size_t tb_world_hold_count(const tb_world *world) {
    return world->holds.count;
}

tb_hold_state tb_world_hold_at(const tb_world *world, size_t index) {
    const tb_hold *hold = &world->holds.items[index];
    const tb_joint_rows *grip = world->joints.all.items[hold->grip].rows;
    const tb_joint_row *rows = grip->rows;
    return (tb_hold_state){
        .options = hold->options,
        .aim = hold->aim,
        .idle_ticks = hold->idle_ticks,
        .strained_ticks = hold->strained_ticks,
        .force = grip->outcome.force,
        .impulse = {rows[0].goal.impulse, rows[1].goal.impulse, rows[2].goal.impulse},
        .angular_impulse = {rows[3].goal.impulse, rows[4].goal.impulse, rows[5].goal.impulse},
    };
}

const tb_recovery *tb_world_recoveries(const tb_world *world, size_t *count) {
    *count = world->recoveries.count;
    return world->recoveries.items;
}

static bool check_state(const tb_world *world, const tb_hold_state *state, tb_error *error) {
    const tb_hold_options *hold = &state->options;
    if (!tb_body_exists(world, hold->body) || !tb_is_dynamic(world, tb_slot_of(world, hold->body)) ||
        tb_hold_on(world, hold->body) || tb_slot_of(world, hold->holder) == TB_NONE || hold->holder == hold->body ||
        tb_held_by(world, hold->holder) != 0) {
        return tb_fail(error, TB_INVALID, "body %u cannot be held by %u", hold->body, hold->holder);
    }
    return tb_check_vector("point", hold->point, TB_MAX_HOLD_DISTANCE, error) &&
           tb_check_vector("target", hold->target, TB_MAX_HOLD_DISTANCE, error) &&
           tb_check_vector("aim", state->aim, FLT_MAX, error) &&
           tb_check_range("max_force", hold->max_force, 0, TB_MAX_MAGNITUDE, error) &&
           tb_check_range("max_speed", hold->max_speed, 0, TB_MAX_SPEED, error) &&
           tb_check_range("reach", hold->reach, 0, TB_MAX_HOLD_DISTANCE, error) &&
           tb_check_vector("force", state->force, 2 * TB_MAX_MAGNITUDE, error) &&
           tb_check_vector("impulse", state->impulse, TB_MAX_MAGNITUDE, error) &&
           tb_check_vector("angular_impulse", state->angular_impulse, TB_MAX_MAGNITUDE, error);
}

bool tb_hold_restore(tb_world *world, const tb_hold_state *state, tb_error *error) {
    if (!check_state(world, state, error) || !tb_world_reserve_holds(world, 1, 0, error)) {
        return false;
    }
    tb_hold *hold = store_hold(world, &state->options);
    hold->aim = state->aim;
    hold->idle_ticks = state->idle_ticks;
    hold->strained_ticks = state->strained_ticks;
    tb_set_grip_load(world->joints.all.items[hold->grip].rows, state);
    return true;
}

bool tb_recovery_restore(tb_world *world, tb_recovery recovery, tb_error *error) {
    if (recovery.ticks == 0 || (float)recovery.ticks > TB_THROW_RECOVERY * TB_THROW_TIME * world->options.tick_hz + 2) {
        return tb_fail(error, TB_INVALID, "no throw takes %u ticks", recovery.ticks);
    }
    return (tb_push(&world->recoveries, recovery) || tb_fail_memory(error)) &&
           tb_world_reserve_holds(world, 0, 0, error);
}
