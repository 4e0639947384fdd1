// The commands that create, remove, update and read a joint.
#include "sim/scene/command.h"

#include "sim/scene/patch.h"

// Leaves `*id` 0 for the world.
static bool find_end(const tb_batch *batch, const char *field, const char *name, tb_body_id *id, tb_error *error) {
    if (!name && !*id) {
        return true;
    }
    const tb_body_record *record = tb_batch_find_body(batch, name, *id, error);
    *id = record ? record->message.id : 0;
    return record || tb_fail_at(error, "%s", field);
}

bool tb_check_create_joint(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    tb_msg_Joint joint = command->action.create_joint;
    if (tb_batch_joint_named(batch, joint.name)) {
        return tb_fail(error, TB_CONFLICT, "there is already a joint named \"%s\"", joint.name);
    }
    if (!find_end(batch, "body_a", joint.body_a, &joint.body_a_id, error) ||
        !find_end(batch, "body_b", joint.body_b, &joint.body_b_id, error)) {
        return false;
    }
    tb_joint_record *record = tb_prepare_joint(&joint, error);
    return record && tb_batch_stage_joint(batch, record, 0, plan, error);
}

static bool is_there(const tb_world *world, tb_body_id body) {
    return !body || tb_body_exists(world, body);
}

void tb_apply_create_joint(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                           tb_msg_CommandResult *result) {
    (void)command;
    const tb_world *world = batch->simulation->world;
    const tb_joint_record *record = batch->joints.records.items[plan->record];
    if (is_there(world, record->message.body_a_id) && is_there(world, record->message.body_b_id)) {
        tb_add_prepared_joint(batch->simulation, tb_take_staged(&batch->joints, plan));
        *result = (tb_msg_CommandResult){.has_joint_id = true, .joint_id = record->message.id};
    }
    batch->joint_ids.items[batch->joint_ids.count++] = result->joint_id;
}

bool tb_check_remove_joint(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_RemoveJoint *remove = &command->action.remove_joint;
    const tb_joint_record *record = tb_batch_find_joint(batch, remove->joint, remove->joint_id, error);
    if (!record) {
        return false;
    }
    plan->joint = record->message.id;
    return tb_map_set(&batch->joints.removed, plan->joint, 0) || tb_fail_memory(error);
}

void tb_apply_remove_joint(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                           tb_msg_CommandResult *result) {
    (void)command, (void)result;
    tb_joint_remove(batch->simulation->world, plan->joint);
}

static bool is_rod(const tb_msg_Joint *joint) {
    const tb_msg_Range *length = &joint->limits;
    return joint->type == tb_msg_Joint_Type_DISTANCE && joint->has_limits && length->has_min && length->has_max &&
           length->min == length->max && length->stiffness == 0;
}

static bool patch_joint(const tb_msg_UpdateJoint *update, tb_msg_Joint *joint, tb_error *error) {
    // A spring takes a rod's place, since it could do nothing beside it.
    joint->has_limits &= !(update->has_spring && is_rod(joint));
    bool is_patched = tb_apply_patch(TB_PATCH(UpdateJoint, update), &tb_type_Joint, joint, error);

    // A frame that is cleared lies at the pivot.
    joint->has_frame_a = joint->has_frame_b = true;
    return is_patched;
}

bool tb_check_update_joint(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_UpdateJoint *update = &command->action.update_joint;
    const tb_joint_record *old = tb_batch_find_joint(batch, update->joint, update->joint_id, error);
    if (!old) {
        return false;
    }
    // A joint from this same batch has yet to be placed. Where it will be makes no difference to the check.
    tb_msg_Joint joint = old->message;
    tb_place_joint(&joint, TB_TRANSFORM_IDENTITY, TB_TRANSFORM_IDENTITY);
    tb_joint_record *record = patch_joint(update, &joint, error) ? tb_prepare_joint(&joint, error) : NULL;
    return record && tb_batch_stage_joint(batch, record, joint.id, plan, error);
}

void tb_apply_update_joint(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                           tb_msg_CommandResult *result) {
    (void)result;
    tb_msg_Joint joint = tb_joint_with_id(batch->simulation, plan->joint)->message;
    patch_joint(&command->action.update_joint, &joint, NULL);
    tb_replace_joint(batch->simulation, tb_take_staged(&batch->joints, plan), &joint);
}

// A later command may free the record, so the answer needs its own copy of the name.
bool tb_check_get_joint(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_GetJoint *get = &command->action.get_joint;
    const tb_joint_record *record = tb_batch_find_joint(batch, get->joint, get->joint_id, error);
    if (!record) {
        return false;
    }
    plan->joint = record->message.id;
    plan->answer = tb_arena_copy(batch->arena, record->name, strlen(record->name));
    return plan->answer || tb_fail_memory(error);
}

void tb_answer_get_joint(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                         tb_msg_CommandResult *result) {
    (void)command;
    result->has_joint = true;
    result->joint = tb_joint_state_of(batch->simulation, tb_joint_with_id(batch->simulation, plan->joint));
    result->joint.name = result->joint.name ? plan->answer : NULL;
}
