// The table of all commands.
#include "sim/scene/command.h"

static const tb_command_handler handlers[] = {
    [tb_msg_Command_create_body_tag] = {tb_check_create_body, tb_apply_create_body},
    [tb_msg_Command_remove_body_tag] = {tb_check_remove_body, tb_apply_remove_body},
    [tb_msg_Command_update_body_tag] = {tb_check_update_body, tb_apply_update_body},
    [tb_msg_Command_get_body_tag] = {tb_check_get_body, tb_answer_get_body},
    [tb_msg_Command_get_measures_tag] = {tb_check_get_measures, tb_answer_get_measures},
    [tb_msg_Command_get_contacts_tag] = {tb_check_get_contacts, tb_answer_get_contacts},
    [tb_msg_Command_get_level_sets_tag] = {tb_check_get_level_sets, tb_answer_get_level_sets},
    [tb_msg_Command_add_mesh_tag] = {tb_check_add_mesh, tb_apply_add_mesh},
    [tb_msg_Command_set_prefab_tag] = {tb_check_set_prefab, tb_apply_set_prefab},
    [tb_msg_Command_spawn_tag] = {tb_check_spawn, tb_apply_spawn},
    [tb_msg_Command_create_joint_tag] = {tb_check_create_joint, tb_apply_create_joint},
    [tb_msg_Command_remove_joint_tag] = {tb_check_remove_joint, tb_apply_remove_joint},
    [tb_msg_Command_update_joint_tag] = {tb_check_update_joint, tb_apply_update_joint},
    [tb_msg_Command_get_joint_tag] = {tb_check_get_joint, tb_answer_get_joint},
    [tb_msg_Command_set_pose_tag] = {tb_check_set_pose, tb_apply_set_pose},
    [tb_msg_Command_set_velocity_tag] = {tb_check_set_velocity, tb_apply_set_velocity},
    [tb_msg_Command_apply_force_tag] = {tb_check_apply_force, tb_apply_force},
    [tb_msg_Command_apply_impulse_tag] = {tb_check_apply_impulse, tb_apply_impulse},
    [tb_msg_Command_apply_radial_impulse_tag] = {tb_check_apply_radial_impulse, tb_apply_radial_impulse},
    [tb_msg_Command_drive_vehicle_tag] = {tb_check_drive_vehicle, tb_apply_drive_vehicle},
    [tb_msg_Command_set_kinematic_target_tag] = {tb_check_set_kinematic_target, tb_apply_set_kinematic_target},
    [tb_msg_Command_drive_character_tag] = {tb_check_drive_character, tb_apply_drive_character},
    [tb_msg_Command_grab_tag] = {tb_check_grab, tb_apply_grab},
    [tb_msg_Command_move_hold_tag] = {tb_check_move_hold, tb_apply_move_hold},
    [tb_msg_Command_release_tag] = {tb_check_release, tb_apply_release},
    [tb_msg_Command_set_gravity_tag] = {tb_check_set_gravity, tb_apply_set_gravity},
    [tb_msg_Command_set_bounds_tag] = {tb_check_set_bounds, tb_apply_set_bounds},
    [tb_msg_Command_pause_tag] = {tb_check_pause_or_resume, tb_apply_pause_or_resume},
    [tb_msg_Command_resume_tag] = {tb_check_pause_or_resume, tb_apply_pause_or_resume},
    [tb_msg_Command_set_speed_tag] = {tb_check_set_speed, tb_apply_set_speed},
    [tb_msg_Command_step_tag] = {tb_check_step, tb_apply_step},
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
