// The commands that grab, move and release a body.
//
// Whether a body is free and within reach can change in the course of a batch. A grab's check refuses what is sure to
// fail, and its application passes over what turns out to. A command that took effect gives the body's id.
#include "sim/scene/command.h"

#include "sim/dynamics/check.h"
#include "sim/dynamics/hold.h"
#include "sim/dynamics/query.h"
#include "sim/dynamics/tuning.h"

#define LONGEST_TIMEOUT 1e5f // s

// Leaves `*holder` NULL for the world.
static bool find_holder(const tb_batch *batch, const char *name, tb_body_id id, const tb_body_record **holder,
                        tb_error *error) {
    *holder = name || id ? tb_batch_find_body(batch, name, id, error) : NULL;
    return *holder || (!name && !id) || tb_fail_at(error, "holder");
}

static bool check_pair(const tb_body_record *body, const tb_body_record *holder, tb_error *error) {
    tb_body_id id = body->message.id;
    tb_body_options options = tb_options_of(body);
    if (options.type != TB_DYNAMIC || options.is_character) {
        return tb_fail(error, TB_INVALID, "body %u cannot be held, since it is %s", id,
                       options.is_character ? "a character" : "not dynamic");
    }
    if (!holder) {
        return true;
    }
    if (!holder->message.has_hand) {
        return tb_fail(error, TB_INVALID, "holder: body %u has no hand", holder->message.id);
    }
    if (holder->message.id == id) {
        return tb_fail(error, TB_INVALID, "body %u cannot hold itself", id);
    }
    uint32_t mask = tb_hand_of(&holder->message).mask;
    return mask == UINT32_MAX || (mask & body->colliders->compound->filter.layers) ||
           tb_fail(error, TB_INVALID, "body %u is on no layer that the hand takes", id);
}

static tb_vec3 point_of(const tb_simulation *simulation, const tb_msg_Grab *grab, tb_body_id body) {
    tb_hit nearest;
    if (grab->point_count &&
        tb_body_closest_point(simulation->world, body, TB_GET_VEC3(grab, point, tb_splat(0)), &nearest)) {
        return nearest.point;
    }
    tb_body_options options = tb_simulation_body_options(simulation, body);
    return tb_transform_point(tb_body_get_state(simulation->world, body).pose, tb_body_mass_from(&options).center);
}

// The hold that a grab would make now, between bodies that exist.
static bool plan_hold(const tb_simulation *simulation, const tb_msg_Grab *grab, const tb_command_plan *plan,
                      tb_hold_options *hold, tb_error *error) {
    const tb_world *world = simulation->world;
    if (tb_hold_on(world, plan->body)) {
        return tb_fail(error, TB_CONFLICT, "body %u is already held", plan->body);
    }
    if (tb_held_by(world, plan->holder)) {
        return tb_fail(error, TB_CONFLICT, "body %u already holds another", plan->holder);
    }
    tb_vec3 point = point_of(simulation, grab, plan->body);
    tb_vec3 origin = plan->holder ? tb_body_get_state(world, plan->holder).pose.position : tb_splat(0);
    *hold = (tb_hold_options){
        .body = plan->body,
        .holder = plan->holder,
        .point = tb_untransform_point(tb_body_get_state(world, plan->body).pose, point),
        .target = TB_GET_VEC3(grab, target, tb_sub(point, origin)),
        .max_force = TB_GET(grab, max_force, TB_MAX_MAGNITUDE),
        .max_speed = TB_DRAG_SPEED,
        .reach = TB_MAX_HOLD_DISTANCE,
        .timeout_ticks = (uint32_t)ceilf(TB_GET(grab, timeout, 0) * tb_world_get_options(world).tick_hz),
    };
    if (plan->holder) {
        tb_msg_Hand hand = tb_hand_of(&tb_body_with_id(simulation, plan->holder)->message);
        hold->max_force = tb_minf(hold->max_force, hand.max_force);
        hold->max_speed = tb_maxf(hand.max_throw_speed, TB_LEAST_CARRY_SPEED);
        hold->reach = hand.reach;
    }
    return tb_distance(point, origin) <= hold->reach ||
           tb_fail(error, TB_CONFLICT, "body %u is out of the hand's reach", plan->body);
}

// Whether the commands checked so far leave every body where it is, and end no hold.
static bool is_settled(const tb_batch *batch) {
    return !batch->holds.is_unsettled && batch->ticks == 0 && batch->bodies.removed.count == 0 &&
           batch->bodies.records.count == batch->bodies.created_count;
}

static bool claim(tb_batch *batch, const tb_msg_Grab *grab, const tb_command_plan *plan, tb_error *error) {
    tb_batch_holds *holds = &batch->holds;
    holds->grab_count++;
    holds->is_unsettled |= plan->body >= batch->bodies.first_id || plan->holder >= batch->bodies.first_id;
    if (!is_settled(batch)) {
        return true;
    }
    if (tb_map_get(&holds->bodies, plan->body) != TB_NONE) {
        return tb_fail(error, TB_CONFLICT, "an earlier command grabs body %u", plan->body);
    }
    if (plan->holder && tb_map_get(&holds->holders, plan->holder) != TB_NONE) {
        return tb_fail(error, TB_CONFLICT, "an earlier command has body %u grab another", plan->holder);
    }
    tb_hold_options hold;
    return plan_hold(batch->simulation, grab, plan, &hold, error) &&
           ((tb_map_set(&holds->bodies, plan->body, 0) &&
             (!plan->holder || tb_map_set(&holds->holders, plan->holder, 0))) ||
            tb_fail_memory(error));
}

bool tb_check_grab(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_Grab *grab = &command->action.grab;
    const tb_body_record *body = tb_batch_find_body(batch, grab->body, grab->body_id, error);
    const tb_body_record *holder = NULL;
    if (!body || !find_holder(batch, grab->holder, grab->holder_id, &holder, error)) {
        return false;
    }
    plan->body = body->message.id;
    plan->holder = holder ? holder->message.id : 0;
    return check_pair(body, holder, error) && TB_CHECK_VECTOR(grab, point, TB_MAX_DISTANCE, error) &&
           TB_CHECK_VECTOR(grab, target, TB_MAX_DISTANCE, error) &&
           tb_check_range("max_force", TB_GET(grab, max_force, 0), 0, TB_MAX_MAGNITUDE, error) &&
           tb_check_range("timeout", TB_GET(grab, timeout, 0), 0, LONGEST_TIMEOUT, error) &&
           claim(batch, grab, plan, error);
}

void tb_apply_grab(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                   tb_msg_CommandResult *result) {
    tb_world *world = batch->simulation->world;
    tb_hold_options hold;
    if ((!plan->holder || tb_body_exists(world, plan->holder)) &&
        plan_hold(batch->simulation, &command->action.grab, plan, &hold, NULL)) {
        tb_hold_create(world, &hold);
        *result = (tb_msg_CommandResult){.has_body_id = true, .body_id = hold.body};
    }
}

// A holder has one body, which then need not be named.
#define FIND_ENDS(batch, message, plan, error)                                                                         \
    find_ends(batch, (message)->body, (message)->body_id, (message)->holder, (message)->holder_id, plan, error)

static bool find_ends(const tb_batch *batch, const char *name, tb_body_id id, const char *holder_name,
                      tb_body_id holder_id, tb_command_plan *plan, tb_error *error) {
    const tb_body_record *holder = NULL;
    if (!find_holder(batch, holder_name, holder_id, &holder, error)) {
        return false;
    }
    plan->holder = holder ? holder->message.id : 0;
    if (holder && !name && !id) {
        return true;
    }
    const tb_body_record *body = tb_batch_find_body(batch, name, id, error);
    plan->body = body ? body->message.id : 0;
    return body != NULL;
}

// The body of the hold that a command means, which is also its result. 0 if there is no such hold.
static tb_body_id take_held(const tb_world *world, const tb_command_plan *plan, tb_msg_CommandResult *result) {
    const tb_hold_options *hold = tb_hold_on(world, plan->body ? plan->body : tb_held_by(world, plan->holder));
    result->has_body_id = hold && hold->holder == plan->holder;
    result->body_id = result->has_body_id ? hold->body : 0;
    return result->body_id;
}

bool tb_check_move_hold(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_MoveHold *move = &command->action.move_hold;
    return FIND_ENDS(batch, move, plan, error) &&
           (move->target_count ? TB_CHECK_VECTOR(move, target, TB_MAX_DISTANCE, error)
                               : tb_fail(error, TB_INVALID, "target is missing"));
}

void tb_apply_move_hold(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                        tb_msg_CommandResult *result) {
    tb_body_id body = take_held(batch->simulation->world, plan, result);
    if (body) {
        tb_hold_move(batch->simulation->world, body, TB_GET_VEC3(&command->action.move_hold, target, tb_splat(0)));
    }
}

bool tb_check_release(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_Release *release = &command->action.release;
    batch->holds.is_unsettled = true;
    return FIND_ENDS(batch, release, plan, error) && TB_CHECK_VECTOR(release, velocity, TB_MAX_SPEED, error);
}

void tb_apply_release(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                      tb_msg_CommandResult *result) {
    const tb_msg_Release *release = &command->action.release;
    tb_world *world = batch->simulation->world;
    tb_body_id body = take_held(world, plan, result);
    if (body && release->velocity_count) {
        const tb_body_record *holder = tb_body_with_id(batch->simulation, plan->holder);
        float limit = holder ? tb_hand_of(&holder->message).max_throw_speed : TB_MAX_SPEED;
        tb_hold_throw(world, body, tb_no_longer_than(TB_GET_VEC3(release, velocity, tb_splat(0)), limit));
    } else if (body) {
        tb_hold_release(world, body);
    }
}
