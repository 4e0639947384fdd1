// The commands that place, steer and push bodies.
#include "sim/scene/command.h"

#include "sim/dynamics/blast.h"
#include "sim/dynamics/check.h"

// Sets of body types, for the commands that would do nothing to the others.
enum {
    DYNAMIC = 1 << tb_msg_Body_Type_DYNAMIC,
    KINEMATIC = 1 << tb_msg_Body_Type_KINEMATIC,
    ANY_TYPE = DYNAMIC | KINEMATIC | 1 << tb_msg_Body_Type_STATIC,
};

static bool plan_body(const tb_batch *batch, const char *name, tb_body_id id, int types, tb_command_plan *plan,
                      tb_error *error) {
    static const char *const type_names[] = {
        [tb_msg_Body_Type_DYNAMIC] = "dynamic",
        [tb_msg_Body_Type_STATIC] = "static",
        [tb_msg_Body_Type_KINEMATIC] = "kinematic",
    };
    const tb_body_record *record = tb_batch_find_body(batch, name, id, error);
    if (!record) {
        return false;
    }
    plan->body = record->message.id;
    if (types >> record->message.type & 1) {
        return true;
    }
    return tb_fail(error, TB_INVALID, "this command does nothing to a %s body, which body %u (\"%s\") is",
                   type_names[record->message.type], plan->body, record->name);
}

static bool plan_pose(tb_transform pose, tb_command_plan *plan, tb_error *error) {
    plan->rotation = pose.rotation;
    return tb_normalize_rotation(&plan->rotation, error) &&
           tb_check_pose((tb_transform){pose.position, plan->rotation}, error);
}

static tb_body_state state_of(const tb_batch *batch, const tb_command_plan *plan) {
    return tb_body_get_state(batch->simulation->world, plan->body);
}

bool tb_check_set_pose(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_SetPose *set = &command->action.set_pose;
    batch->holds.is_unsettled = true;
    return plan_body(batch, set->body, set->body_id, ANY_TYPE, plan, error) &&
           plan_pose(TB_GET_POSE(set, TB_TRANSFORM_IDENTITY), plan, error);
}

void tb_apply_set_pose(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                       tb_msg_CommandResult *result) {
    (void)result;
    const tb_msg_SetPose *set = &command->action.set_pose;
    tb_transform now = state_of(batch, plan).pose;
    tb_transform pose = {TB_GET_VEC3(set, position, now.position), set->rotation_count ? plan->rotation : now.rotation};
    tb_body_set_pose(batch->simulation->world, plan->body, pose);
    tb_body_with_id(batch->simulation, plan->body)->is_teleported = true;
}

bool tb_check_set_velocity(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_SetVelocity *set = &command->action.set_velocity;
    return plan_body(batch, set->body, set->body_id, DYNAMIC | KINEMATIC, plan, error) &&
           TB_CHECK_VECTOR(set, linear_velocity, TB_MAX_SPEED, error) &&
           TB_CHECK_VECTOR(set, angular_velocity, TB_MAX_SPIN, error);
}

void tb_apply_set_velocity(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                           tb_msg_CommandResult *result) {
    (void)result;
    const tb_msg_SetVelocity *set = &command->action.set_velocity;
    if (!set->linear_velocity_count && tb_is_character(&tb_body_with_id(batch->simulation, plan->body)->message)) {
        return; // it has no spin, and its present velocity would be added to its drive
    }
    tb_body_state now = state_of(batch, plan);
    tb_body_set_velocity(batch->simulation->world, plan->body, TB_GET_VEC3(set, linear_velocity, now.linear_velocity),
                         TB_GET_VEC3(set, angular_velocity, now.angular_velocity));
}

bool tb_check_apply_force(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_ApplyForce *push = &command->action.apply_force;
    return plan_body(batch, push->body, push->body_id, DYNAMIC, plan, error) &&
           TB_CHECK_VECTOR(push, force, TB_MAX_MAGNITUDE, error) &&
           TB_CHECK_VECTOR(push, point, TB_MAX_DISTANCE, error) &&
           TB_CHECK_VECTOR(push, torque, TB_MAX_MAGNITUDE, error);
}

void tb_apply_force(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                    tb_msg_CommandResult *result) {
    (void)result;
    const tb_msg_ApplyForce *push = &command->action.apply_force;
    tb_vec3 point = TB_GET_VEC3(push, point, tb_splat(0));
    tb_body_apply_force(batch->simulation->world, plan->body, TB_GET_VEC3(push, force, tb_splat(0)),
                        push->point_count ? &point : NULL, TB_GET_VEC3(push, torque, tb_splat(0)));
}

bool tb_check_apply_impulse(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_ApplyImpulse *push = &command->action.apply_impulse;
    return plan_body(batch, push->body, push->body_id, DYNAMIC, plan, error) &&
           TB_CHECK_VECTOR(push, impulse, TB_MAX_MAGNITUDE, error) &&
           TB_CHECK_VECTOR(push, point, TB_MAX_DISTANCE, error) &&
           TB_CHECK_VECTOR(push, angular_impulse, TB_MAX_MAGNITUDE, error);
}

void tb_apply_impulse(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                      tb_msg_CommandResult *result) {
    (void)result;
    const tb_msg_ApplyImpulse *push = &command->action.apply_impulse;
    tb_vec3 point = TB_GET_VEC3(push, point, tb_splat(0));
    tb_body_apply_impulse(batch->simulation->world, plan->body, TB_GET_VEC3(push, impulse, tb_splat(0)),
                          push->point_count ? &point : NULL, TB_GET_VEC3(push, angular_impulse, tb_splat(0)));
}

static tb_blast blast_of(const tb_msg_ApplyRadialImpulse *push) {
    return (tb_blast){TB_GET_VEC3(push, point, tb_splat(0)), push->radius, push->impulse, push->per_mass,
                      TB_GET(push, mask, UINT32_MAX)};
}

bool tb_check_apply_radial_impulse(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan,
                                   tb_error *error) {
    (void)batch, (void)plan;
    const tb_msg_ApplyRadialImpulse *push = &command->action.apply_radial_impulse;
    tb_blast blast = blast_of(push);
    return push->point_count ? tb_blast_check(&blast, error) : tb_fail(error, TB_INVALID, "point is missing");
}

void tb_apply_radial_impulse(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                             tb_msg_CommandResult *result) {
    (void)plan, (void)result;
    tb_blast blast = blast_of(&command->action.apply_radial_impulse);
    tb_world_apply_blast(batch->simulation->world, &blast);
}

bool tb_check_set_kinematic_target(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan,
                                   tb_error *error) {
    const tb_msg_SetKinematicTarget *set = &command->action.set_kinematic_target;
    if (set->has_ticks && set->ticks == 0) {
        return tb_fail(error, TB_INVALID, "ticks is 0, and must be at least 1; set_pose moves a body at once");
    }
    return plan_body(batch, set->body, set->body_id, KINEMATIC, plan, error) &&
           plan_pose(TB_GET_POSE(set, TB_TRANSFORM_IDENTITY), plan, error);
}

void tb_apply_set_kinematic_target(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                                   tb_msg_CommandResult *result) {
    (void)result;
    const tb_msg_SetKinematicTarget *set = &command->action.set_kinematic_target;
    tb_transform now = state_of(batch, plan).pose;
    tb_transform pose = {TB_GET_VEC3(set, position, now.position), set->rotation_count ? plan->rotation : now.rotation};
    tb_body_set_target(batch->simulation->world, plan->body, pose, TB_GET(set, ticks, 1));
}
