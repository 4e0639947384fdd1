// Hands, and how holds show in descriptions and checkpoints.
#include "sim/scene/holds.h"

#include "sim/dynamics/check.h"
#include "sim/dynamics/hold.h"
#include "sim/scene/owners.h"
#include "sim/scene/records.h"

tb_msg_Hand tb_hand_of(const tb_msg_Body *body) {
    const tb_msg_Hand *given = &body->hand;
    return (tb_msg_Hand){
        .reach = TB_GET(given, reach, 3),
        .max_force = TB_GET(given, max_force, 1000),
        .max_throw_speed = TB_GET(given, max_throw_speed, 15),
        .mask = TB_GET(given, mask, UINT32_MAX),
    };
}

bool tb_check_hand(const tb_msg_Body *body, tb_error *error) {
    tb_msg_Hand hand = tb_hand_of(body);
    return !body->has_hand ||
           (tb_check_range("reach", hand.reach, 0, TB_MAX_DISTANCE, error) &&
            tb_check_range("max_force", hand.max_force, 0, TB_MAX_MAGNITUDE, error) &&
            tb_check_range("max_throw_speed", hand.max_throw_speed, 0, TB_MAX_SPEED, error)) ||
           tb_fail_at(error, "hand");
}

void tb_describe_holder(const tb_simulation *simulation, tb_msg_Body *body) {
    const tb_hold_options *hold = tb_hold_on(simulation->world, body->id);
    body->has_holder_id = hold != NULL;
    body->holder_id = hold ? hold->holder : 0;
}

bool tb_list_releases(const tb_simulation *simulation, const char *owner, tb_arena *arena, tb_msg_CommandBatch *batch) {
    size_t count = 0;
    const tb_body_id *owned = tb_simulation_owned(simulation, owner, &count);
    for (size_t i = 0; i < count; i++) {
        tb_msg_Command release = {.which_action = tb_msg_Command_release_tag, .action.release.holder_id = owned[i]};
        if (tb_held_by(simulation->world, owned[i]) && !tb_push_in(arena, &batch->commands, release)) {
            return false;
        }
    }
    return true;
}

static tb_msg_SavedHold save_hold(tb_hold_state hold) {
    tb_msg_SavedHold saved = {
        .body_id = hold.options.body,
        .holder_id = hold.options.holder,
        .max_force = hold.options.max_force,
        .max_speed = hold.options.max_speed,
        .reach = hold.options.reach,
        .timeout_ticks = hold.options.timeout_ticks,
        .idle_ticks = hold.idle_ticks,
        .strained_ticks = hold.strained_ticks,
    };
    TB_SET_VEC3(&saved, point, hold.options.point);
    TB_SET_VEC3(&saved, target, hold.options.target);
    TB_SET_VEC3(&saved, aim, hold.aim);
    TB_SET_VEC3(&saved, force, hold.force);
    TB_SET_VEC3(&saved, impulse, hold.impulse);
    TB_SET_VEC3(&saved, angular_impulse, hold.angular_impulse);
    return saved;
}

bool tb_save_holds(const tb_world *world, tb_arena *arena, tb_msg_Checkpoint *saved) {
    bool is_saved = true;
    for (size_t i = 0; is_saved && i < tb_world_hold_count(world); i++) {
        is_saved = tb_push_in(arena, &saved->holds, save_hold(tb_world_hold_at(world, i)));
    }
    size_t count = 0;
    const tb_recovery *recoveries = tb_world_recoveries(world, &count);
    for (size_t i = 0; is_saved && i < count; i++) {
        tb_msg_SavedThrow throw = {.holder_id = recoveries[i].holder, .ticks = recoveries[i].ticks};
        is_saved = tb_push_in(arena, &saved->throws, throw);
    }
    return is_saved;
}

static tb_hold_state read_hold(const tb_msg_SavedHold *saved) {
    tb_vec3 zero = tb_splat(0);
    return (tb_hold_state){
        .options = {saved->body_id, saved->holder_id, TB_GET_VEC3(saved, point, zero), TB_GET_VEC3(saved, target, zero),
                    saved->max_force, saved->max_speed, saved->reach, saved->timeout_ticks},
        .aim = TB_GET_VEC3(saved, aim, zero),
        .idle_ticks = saved->idle_ticks,
        .strained_ticks = saved->strained_ticks,
        .force = TB_GET_VEC3(saved, force, zero),
        .impulse = TB_GET_VEC3(saved, impulse, zero),
        .angular_impulse = TB_GET_VEC3(saved, angular_impulse, zero),
    };
}

bool tb_restore_holds(tb_simulation *simulation, const tb_msg_Checkpoint *saved, tb_error *error) {
    for (size_t i = 0; i < saved->holds.count; i++) {
        tb_hold_state hold = read_hold(&saved->holds.items[i]);
        if (!tb_hold_restore(simulation->world, &hold, error)) {
            return tb_fail_in(error, "holds", i, NULL);
        }
    }
    for (size_t i = 0; i < saved->throws.count; i++) {
        const tb_msg_SavedThrow *throw = &saved->throws.items[i];
        if (!tb_recovery_restore(simulation->world, (tb_recovery){throw->holder_id, throw->ticks}, error)) {
            return tb_fail_in(error, "throws", i, NULL);
        }
    }
    return tb_reserve_bodies(simulation, 0, 0, 0, error);
}
