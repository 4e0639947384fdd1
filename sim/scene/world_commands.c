// The commands that set up and run the world as a whole.
#include "sim/scene/command.h"

#include "sim/dynamics/check.h"
#include "sim/scene/limits.h"

bool tb_check_set_gravity(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    (void)batch, (void)plan;
    const tb_msg_SetGravity *set = &command->action.set_gravity;
    return set->gravity_count ? TB_CHECK_VECTOR(set, gravity, TB_MAX_MAGNITUDE, error)
                              : tb_fail(error, TB_INVALID, "gravity is missing");
}

void tb_apply_set_gravity(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                          tb_msg_CommandResult *result) {
    (void)plan, (void)result;
    tb_world_set_gravity(batch->simulation->world, TB_GET_VEC3(&command->action.set_gravity, gravity, tb_splat(0)));
}

bool tb_check_set_bounds(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    (void)batch, (void)plan;
    return tb_check_bounds(tb_bounds_of(&command->action.set_bounds), error);
}

void tb_apply_set_bounds(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                         tb_msg_CommandResult *result) {
    (void)plan, (void)result;
    tb_world_set_bounds(batch->simulation->world, tb_bounds_of(&command->action.set_bounds));
}

// Later checks need the mesh, so it is added here, and the batch takes it back if it fails.
bool tb_check_add_mesh(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    (void)plan;
    const tb_msg_Mesh *mesh = &command->action.add_mesh;
    return tb_assets_add_mesh(batch->simulation->assets, mesh, error) ||
           tb_fail_at(error, "mesh \"%.100s\"", mesh->name ? mesh->name : "");
}

void tb_apply_add_mesh(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                       tb_msg_CommandResult *result) {
    (void)batch, (void)command, (void)plan, (void)result;
}

bool tb_check_pause_or_resume(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    (void)plan, (void)error;
    batch->is_paused = command->which_action == tb_msg_Command_pause_tag;
    return true;
}

void tb_apply_pause_or_resume(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                              tb_msg_CommandResult *result) {
    (void)plan, (void)result;
    batch->simulation->is_paused = command->which_action == tb_msg_Command_pause_tag;
}

bool tb_check_set_speed(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    (void)batch, (void)plan;
    return tb_check_speed(command->action.set_speed.speed, error);
}

void tb_apply_set_speed(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                        tb_msg_CommandResult *result) {
    (void)plan, (void)result;
    batch->simulation->speed = command->action.set_speed.speed;
}

static uint32_t ticks_of(const tb_msg_Step *step) {
    return TB_GET(step, ticks, 1);
}

bool tb_check_step(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    (void)plan;
    if (!batch->is_paused) {
        return tb_fail(error, TB_CONFLICT, "the world is running; pause it before stepping");
    }
    batch->ticks += ticks_of(&command->action.step);
    return batch->ticks <= TB_MAX_BATCH_TICKS ||
           tb_fail(error, TB_TOO_LARGE, "a batch may step at most %d ticks", TB_MAX_BATCH_TICKS);
}

void tb_apply_step(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                   tb_msg_CommandResult *result) {
    (void)plan, (void)result;
    uint32_t ticks = ticks_of(&command->action.step);
    for (uint32_t done = 0; done < ticks && batch->step_error.code == TB_OK; done++) {
        if (batch->stop && atomic_load(batch->stop)) {
            tb_error_set(&batch->step_error, TB_UNAVAILABLE, "stopped after %u of %u ticks", done, ticks);
        } else {
            tb_simulation_step(batch->simulation, &batch->step_error);
        }
    }
}
