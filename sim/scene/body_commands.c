// The commands that create, remove, update and read a body.
#include "sim/scene/command.h"

#include "sim/dynamics/hold.h"
#include "sim/scene/patch.h"
#include "sim/scene/vehicles.h"

bool tb_check_create_body(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_Body *body = &command->action.create_body;
    if (tb_batch_body_named(batch, body->name)) {
        return tb_fail(error, TB_CONFLICT, "there is already a body named \"%s\"", body->name);
    }
    tb_body_record *record = tb_prepare_body(batch->simulation, body, error);
    return record && tb_batch_stage_body(batch, record, 0, plan, error);
}

void tb_apply_create_body(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                          tb_msg_CommandResult *result) {
    (void)command;
    tb_body_record *record = tb_take_staged(&batch->bodies, plan);
    tb_add_prepared_body(batch->simulation, record);
    *result = (tb_msg_CommandResult){.has_body_id = true, .body_id = record->message.id};
}

bool tb_check_remove_body(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_RemoveBody *remove = &command->action.remove_body;
    const tb_body_record *record = tb_batch_find_body(batch, remove->body, remove->body_id, error);
    if (!record) {
        return false;
    }
    plan->body = record->message.id;
    return tb_map_set(&batch->bodies.removed, plan->body, 0) || tb_fail_memory(error);
}

void tb_apply_remove_body(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                          tb_msg_CommandResult *result) {
    (void)command, (void)result;
    tb_remove_body(batch->simulation, plan->body);
}

// What an update says of all a body's colliders would otherwise be hidden by what each says of itself.
static void drop_overridden(tb_message_patch patch, tb_msg_Body *body) {
#define DROP(field)                                                                                                    \
    for (size_t i = 0, count = tb_patch_touches(patch, #field) ? body->colliders.count : 0; i < count; i++) {          \
        body->colliders.items[i].has_##field = false;                                                                  \
    }
    TB_COLLIDER_PROPERTIES(DROP)
#undef DROP
}

bool tb_check_update_body(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_UpdateBody *update = &command->action.update_body;
    const tb_body_record *old = tb_batch_find_body(batch, update->body, update->body_id, error);
    tb_arena_reset(&batch->scratch);
    tb_msg_Body body;
    if (!old || !tb_define_body(old, &batch->scratch, &body, error)) {
        return false;
    }
    tb_message_patch patch = TB_PATCH(UpdateBody, update);
    drop_overridden(patch, &body);
    if (!tb_apply_patch(patch, &tb_type_Body, &body, error)) {
        return false;
    }
    tb_body_record *record = tb_prepare_body(batch->simulation, &body, error);
    return record && tb_batch_stage_body(batch, record, old->message.id, plan, error);
}

void tb_apply_update_body(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                          tb_msg_CommandResult *result) {
    (void)result;
    static const char *const labels[] = {"color", "tags", "user_data", "owner", "hand"};
    tb_message_patch patch = TB_PATCH(UpdateBody, &command->action.update_body);
    tb_replace_body(batch->simulation, tb_take_staged(&batch->bodies, plan),
                    tb_patch_touches_only(patch, labels, TB_COUNT(labels)));

    // A hold was made within the bounds of the hand as it was.
    tb_body_id held = tb_patch_touches(patch, "hand") ? tb_held_by(batch->simulation->world, plan->body) : 0;
    if (held) {
        tb_hold_release(batch->simulation->world, held);
    }
}

// A later command may free the record, so the answer is a copy, which is made while the batch can still fail.
bool tb_check_get_body(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_GetBody *get = &command->action.get_body;
    const tb_body_record *record = tb_batch_find_body(batch, get->body, get->body_id, error);
    if (!record) {
        return false;
    }
    size_t reserved = batch->arena->reserved;
    tb_msg_CommandResult *answer = TB_NEW(batch->arena, tb_msg_CommandResult, 1);
    if (!answer || !tb_copy_message(&tb_type_Body, &record->message, batch->arena, &answer->body) ||
        !tb_reserve_in(batch->arena, &answer->wheels, tb_wheel_count(&record->message))) {
        return tb_fail_memory(error);
    }
    plan->body = record->message.id;
    plan->answer = answer;
    return tb_batch_count_answer(batch, batch->arena->reserved - reserved, error);
}

void tb_answer_get_body(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                        tb_msg_CommandResult *result) {
    (void)command;
    tb_body_state now = tb_body_get_state(batch->simulation->world, plan->body);
    *result = *(const tb_msg_CommandResult *)plan->answer;
    result->has_body = result->has_sleeping = true;
    result->sleeping = now.sleeping;
    result->wheels.count = tb_wheel_count(&result->body);
    tb_describe_wheels(batch->simulation->world, &result->body, result->wheels.items);
    tb_describe_holder(batch->simulation, &result->body);
    TB_SET_POSE(&result->body, now.pose);
    TB_SET_VEC3(&result->body, linear_velocity, now.linear_velocity);
    TB_SET_VEC3(&result->body, angular_velocity, now.angular_velocity);
}
