// The commands that move bodies and run the world, and at the end the table of all commands.
#include "sim/scene/command.h"

#include "sim/dynamics/blast.h"
#include "sim/dynamics/check.h"
#include "sim/scene/limits.h"
#include "sim/scene/queries.h"

// Sets of body types, for the commands that would do nothing to the others.
enum {
    DYNAMIC = 1 << tb_msg_Body_Type_DYNAMIC,
    KINEMATIC = 1 << tb_msg_Body_Type_KINEMATIC,
    ANY_TYPE = DYNAMIC | KINEMATIC | 1 << tb_msg_Body_Type_STATIC,
};

static bool plan_body(const tb_batch *batch, const char *name, tb_body_id id, int types, tb_plan *plan,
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

static bool plan_pose(tb_transform pose, tb_plan *plan, tb_error *error) {
    plan->rotation = pose.rotation;
    return tb_normalize_rotation(&plan->rotation, error) &&
           tb_check_pose((tb_transform){pose.position, plan->rotation}, error);
}

static tb_body_state state_of(const tb_batch *batch, const tb_plan *plan) {
    return tb_body_get_state(batch->simulation->world, plan->body);
}

static bool check_set_pose(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    const tb_msg_SetPose *set = &command->action.set_pose;
    batch->holds.is_unsettled = true;
    return plan_body(batch, set->body, set->body_id, ANY_TYPE, plan, error) &&
           plan_pose(TB_GET_POSE(set, TB_TRANSFORM_IDENTITY), plan, error);
}

static void set_pose(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
                     tb_msg_CommandResult *result) {
    (void)result;
    const tb_msg_SetPose *set = &command->action.set_pose;
    tb_transform now = state_of(batch, plan).pose;
    tb_transform pose = {TB_GET_VEC3(set, position, now.position), set->rotation_count ? plan->rotation : now.rotation};
    tb_body_set_pose(batch->simulation->world, plan->body, pose);
    tb_body_with_id(batch->simulation, plan->body)->is_teleported = true;
}

static bool check_set_velocity(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    const tb_msg_SetVelocity *set = &command->action.set_velocity;
    return plan_body(batch, set->body, set->body_id, DYNAMIC | KINEMATIC, plan, error) &&
           TB_CHECK_VECTOR(set, linear_velocity, TB_MAX_SPEED, error) &&
           TB_CHECK_VECTOR(set, angular_velocity, TB_MAX_SPIN, error);
}

static void set_velocity(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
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

static bool check_apply_force(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    const tb_msg_ApplyForce *push = &command->action.apply_force;
    return plan_body(batch, push->body, push->body_id, DYNAMIC, plan, error) &&
           TB_CHECK_VECTOR(push, force, TB_MAX_MAGNITUDE, error) &&
           TB_CHECK_VECTOR(push, point, TB_MAX_DISTANCE, error) &&
           TB_CHECK_VECTOR(push, torque, TB_MAX_MAGNITUDE, error);
}

static void apply_force(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
                        tb_msg_CommandResult *result) {
    (void)result;
    const tb_msg_ApplyForce *push = &command->action.apply_force;
    tb_vec3 point = TB_GET_VEC3(push, point, tb_splat(0));
    tb_body_apply_force(batch->simulation->world, plan->body, TB_GET_VEC3(push, force, tb_splat(0)),
                        push->point_count ? &point : NULL, TB_GET_VEC3(push, torque, tb_splat(0)));
}

static bool check_apply_impulse(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    const tb_msg_ApplyImpulse *push = &command->action.apply_impulse;
    return plan_body(batch, push->body, push->body_id, DYNAMIC, plan, error) &&
           TB_CHECK_VECTOR(push, impulse, TB_MAX_MAGNITUDE, error) &&
           TB_CHECK_VECTOR(push, point, TB_MAX_DISTANCE, error) &&
           TB_CHECK_VECTOR(push, angular_impulse, TB_MAX_MAGNITUDE, error);
}

static void apply_impulse(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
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

static bool check_apply_radial_impulse(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    (void)batch, (void)plan;
    const tb_msg_ApplyRadialImpulse *push = &command->action.apply_radial_impulse;
    tb_blast blast = blast_of(push);
    return push->point_count ? tb_blast_check(&blast, error) : tb_fail(error, TB_INVALID, "point is missing");
}

static void apply_radial_impulse(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
                                 tb_msg_CommandResult *result) {
    (void)plan, (void)result;
    tb_blast blast = blast_of(&command->action.apply_radial_impulse);
    tb_world_apply_blast(batch->simulation->world, &blast);
}

static bool check_set_kinematic_target(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    const tb_msg_SetKinematicTarget *set = &command->action.set_kinematic_target;
    if (set->has_ticks && set->ticks == 0) {
        return tb_fail(error, TB_INVALID, "ticks is 0, and must be at least 1; set_pose moves a body at once");
    }
    return plan_body(batch, set->body, set->body_id, KINEMATIC, plan, error) &&
           plan_pose(TB_GET_POSE(set, TB_TRANSFORM_IDENTITY), plan, error);
}

static void set_kinematic_target(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
                                 tb_msg_CommandResult *result) {
    (void)result;
    const tb_msg_SetKinematicTarget *set = &command->action.set_kinematic_target;
    tb_transform now = state_of(batch, plan).pose;
    tb_transform pose = {TB_GET_VEC3(set, position, now.position), set->rotation_count ? plan->rotation : now.rotation};
    tb_body_set_target(batch->simulation->world, plan->body, pose, set->has_ticks ? set->ticks : 1);
}

static bool check_set_gravity(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    (void)batch, (void)plan;
    const tb_msg_SetGravity *set = &command->action.set_gravity;
    return set->gravity_count ? TB_CHECK_VECTOR(set, gravity, TB_MAX_MAGNITUDE, error)
                              : tb_fail(error, TB_INVALID, "gravity is missing");
}

static void set_gravity(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
                        tb_msg_CommandResult *result) {
    (void)plan, (void)result;
    tb_world_set_gravity(batch->simulation->world, TB_GET_VEC3(&command->action.set_gravity, gravity, tb_splat(0)));
}

static bool check_set_bounds(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    (void)batch, (void)plan;
    return tb_check_bounds(tb_bounds_of(&command->action.set_bounds), error);
}

static void set_bounds(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
                       tb_msg_CommandResult *result) {
    (void)plan, (void)result;
    tb_world_set_bounds(batch->simulation->world, tb_bounds_of(&command->action.set_bounds));
}

// Later checks need the mesh, so it is added here, and the batch takes it back if it fails.
static bool check_add_mesh(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    (void)plan;
    const tb_msg_Mesh *mesh = &command->action.add_mesh;
    return tb_assets_add_mesh(batch->simulation->assets, mesh, error) ||
           tb_fail_at(error, "mesh \"%.100s\"", mesh->name ? mesh->name : "");
}

static void keep_mesh(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
                      tb_msg_CommandResult *result) {
    (void)batch, (void)command, (void)plan, (void)result;
}

static bool check_pause_or_resume(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    (void)plan, (void)error;
    batch->is_paused = command->which_action == tb_msg_Command_pause_tag;
    return true;
}

static void pause_or_resume(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
                            tb_msg_CommandResult *result) {
    (void)plan, (void)result;
    batch->simulation->is_paused = command->which_action == tb_msg_Command_pause_tag;
}

static bool check_set_speed(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    (void)batch, (void)plan;
    return tb_check_speed(command->action.set_speed.speed, error);
}

static void set_speed(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
                      tb_msg_CommandResult *result) {
    (void)plan, (void)result;
    batch->simulation->speed = command->action.set_speed.speed;
}

static uint32_t ticks_of(const tb_msg_Step *step) {
    return step->has_ticks ? step->ticks : 1;
}

static bool check_step(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    (void)plan;
    if (!batch->is_paused) {
        return tb_fail(error, TB_CONFLICT, "the world is running; pause it before stepping");
    }
    batch->ticks += ticks_of(&command->action.step);
    return batch->ticks <= TB_MAX_BATCH_TICKS ||
           tb_fail(error, TB_TOO_LARGE, "a batch may step at most %d ticks", TB_MAX_BATCH_TICKS);
}

static void step(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan, tb_msg_CommandResult *result) {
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

static const tb_command_handler handlers[] = {
    [tb_msg_Command_create_body_tag] = {tb_check_create_body, tb_apply_create_body},
    [tb_msg_Command_remove_body_tag] = {tb_check_remove_body, tb_apply_remove_body},
    [tb_msg_Command_update_body_tag] = {tb_check_update_body, tb_apply_update_body},
    [tb_msg_Command_get_body_tag] = {tb_check_get_body, tb_answer_get_body},
    [tb_msg_Command_get_measures_tag] = {tb_check_get_measures, tb_answer_get_measures},
    [tb_msg_Command_get_contacts_tag] = {tb_check_get_contacts, tb_answer_get_contacts},
    [tb_msg_Command_get_level_sets_tag] = {tb_check_get_level_sets, tb_answer_get_level_sets},
    [tb_msg_Command_add_mesh_tag] = {check_add_mesh, keep_mesh},
    [tb_msg_Command_set_prefab_tag] = {tb_check_set_prefab, tb_apply_set_prefab},
    [tb_msg_Command_spawn_tag] = {tb_check_spawn, tb_apply_spawn},
    [tb_msg_Command_create_joint_tag] = {tb_check_create_joint, tb_apply_create_joint},
    [tb_msg_Command_remove_joint_tag] = {tb_check_remove_joint, tb_apply_remove_joint},
    [tb_msg_Command_update_joint_tag] = {tb_check_update_joint, tb_apply_update_joint},
    [tb_msg_Command_get_joint_tag] = {tb_check_get_joint, tb_answer_get_joint},
    [tb_msg_Command_set_pose_tag] = {check_set_pose, set_pose},
    [tb_msg_Command_set_velocity_tag] = {check_set_velocity, set_velocity},
    [tb_msg_Command_apply_force_tag] = {check_apply_force, apply_force},
    [tb_msg_Command_apply_impulse_tag] = {check_apply_impulse, apply_impulse},
    [tb_msg_Command_apply_radial_impulse_tag] = {check_apply_radial_impulse, apply_radial_impulse},
    [tb_msg_Command_drive_vehicle_tag] = {tb_check_drive_vehicle, tb_apply_drive_vehicle},
    [tb_msg_Command_set_kinematic_target_tag] = {check_set_kinematic_target, set_kinematic_target},
    [tb_msg_Command_drive_character_tag] = {tb_check_drive_character, tb_apply_drive_character},
    [tb_msg_Command_grab_tag] = {tb_check_grab, tb_apply_grab},
    [tb_msg_Command_move_hold_tag] = {tb_check_move_hold, tb_apply_move_hold},
    [tb_msg_Command_release_tag] = {tb_check_release, tb_apply_release},
    [tb_msg_Command_set_gravity_tag] = {check_set_gravity, set_gravity},
    [tb_msg_Command_set_bounds_tag] = {check_set_bounds, set_bounds},
    [tb_msg_Command_pause_tag] = {check_pause_or_resume, pause_or_resume},
    [tb_msg_Command_resume_tag] = {check_pause_or_resume, pause_or_resume},
    [tb_msg_Command_set_speed_tag] = {check_set_speed, set_speed},
    [tb_msg_Command_step_tag] = {check_step, step},
    [tb_msg_Command_raycast_tag] = {tb_check_raycast, tb_answer_query},
    [tb_msg_Command_shape_cast_tag] = {tb_check_shape_cast, tb_answer_query},
    [tb_msg_Command_overlap_tag] = {tb_check_overlap, tb_answer_query},
    [tb_msg_Command_closest_point_tag] = {tb_check_closest_point, tb_answer_query},
};

const tb_command_handler *tb_handler_of(const tb_msg_Command *command) {
    bool is_known = command->which_action < TB_COUNT(handlers) && handlers[command->which_action].check;
    return is_known ? &handlers[command->which_action] : NULL;
}

bool tb_is_question(const tb_msg_Command *command) {
    const tb_command_handler *handler = tb_handler_of(command);
    tb_command_action *action = handler ? handler->apply : NULL;
    return action == tb_answer_query || action == tb_answer_get_body || action == tb_answer_get_joint ||
           action == tb_answer_get_measures || action == tb_answer_get_contacts || action == tb_answer_get_level_sets;
}
