#include "server/host/controls.h"

#include "server/host/request.h"
#include "sim/dynamics/hold.h"
#include "sim/dynamics/vehicle.h"
#include "sim/scene/characters.h"
#include "sim/scene/fields.h"
#include "sim/scene/holds.h"
#include "sim/scene/owners.h"

#include <string.h>

static bool is_same(tb_vec3 a, tb_vec3 b) {
    return tb_is_zero(tb_sub(a, b));
}

// Describes the body if it exists and has that controller.
static bool find_driven(const tb_simulation *simulation, tb_body_id id, pb_size_t controller, tb_msg_Body *body) {
    if (!tb_body_exists(tb_simulation_world(simulation), id)) {
        return false;
    }
    tb_simulation_body(simulation, id, body);
    return body->which_controller == controller;
}

// Holds the drive to the character's limits, and gives its state before and after. False if there is no such character.
static bool try_drive(const tb_simulation *simulation, tb_msg_DriveCharacter *drive, tb_character_state *before,
                      tb_character_state *after) {
    tb_msg_Body body;
    if (!find_driven(simulation, drive->body_id, tb_msg_Body_character_tag, &body)) {
        return false;
    }
    tb_limit_drive(&body.controller.character, drive);
    tb_character_options options = tb_character_options_of(&body.controller.character);
    tb_character_input input = tb_character_input_of(drive);
    *before = *after = tb_character_get_state(tb_simulation_world(simulation), drive->body_id);
    tb_mover_drive(&options, after, &input);
    return true;
}

static bool limit_and_compare(const tb_simulation *simulation, tb_msg_DriveCharacter *drive) {
    tb_character_state before;
    tb_character_state after;
    return try_drive(simulation, drive, &before, &after) && is_same(before.drive, after.drive) &&
           before.jump == after.jump && before.pose.rotation.y == after.pose.rotation.y &&
           before.pose.rotation.w == after.pose.rotation.w;
}

static bool find_controls(const tb_simulation *simulation, tb_body_id id, tb_vehicle_controls *controls) {
    tb_msg_Body body;
    if (!find_driven(simulation, id, tb_msg_Body_vehicle_tag, &body)) {
        return false;
    }
    tb_vehicle_state state;
    tb_vehicle_get_state(tb_simulation_world(simulation), id, &state);
    *controls = state.controls;
    return true;
}

static bool has_controls(const tb_simulation *simulation, const tb_msg_DriveVehicle *drive) {
    tb_vehicle_controls now;
    return find_controls(simulation, drive->body_id, &now) && now.throttle == drive->throttle &&
           now.steering == drive->steering && now.brake == drive->brake && now.handbrake == drive->handbrake;
}

// NULL unless the holder has that body, or any if it is 0.
static const tb_hold_options *find_hold(const tb_simulation *simulation, tb_body_id holder, tb_body_id body) {
    const tb_world *world = tb_simulation_world(simulation);
    tb_body_id held = tb_held_by(world, holder);
    return held && (!body || body == held) ? tb_hold_on(world, held) : NULL;
}

// Even a move to the same target puts off a time-out.
static bool is_idle_move(const tb_simulation *simulation, const tb_msg_MoveHold *move) {
    const tb_hold_options *hold = find_hold(simulation, move->holder_id, move->body_id);
    return !hold || (hold->timeout_ticks == 0 && move->target_count &&
                     is_same(hold->target, tb_no_longer_than(TB_GET_VEC3(move, target, hold->target), hold->reach)));
}

// A hand's command about a body that it does not have is passed over, whether or not there is such a body.
static bool limit_and_check_idle(const tb_simulation *simulation, tb_msg_Command *command) {
    switch (command->which_action) {
    case tb_msg_Command_drive_character_tag:
        return limit_and_compare(simulation, &command->action.drive_character);
    case tb_msg_Command_drive_vehicle_tag:
        return has_controls(simulation, &command->action.drive_vehicle);
    case tb_msg_Command_move_hold_tag:
        return is_idle_move(simulation, &command->action.move_hold);
    case tb_msg_Command_release_tag:
        return !find_hold(simulation, command->action.release.holder_id, command->action.release.body_id);
    default:
        return false;
    }
}

bool tb_apply_control(tb_simulation *simulation, tb_msg_Command command, tb_arena *scratch, tb_error *error) {
    tb_msg_CommandBatch batch = {.commands = {&command, 1, 1}};
    tb_msg_BatchResult unused;
    tb_error cause;
    if (limit_and_check_idle(simulation, &command) ||
        tb_simulation_apply(simulation, &batch, NULL, scratch, &unused, &cause)) {
        return true;
    }
    return tb_fail_outside_batch(&cause, error);
}

bool tb_is_driven_so(const tb_simulation *simulation, const tb_msg_Command *drive) {
    if (drive->which_action == tb_msg_Command_drive_vehicle_tag) {
        return has_controls(simulation, &drive->action.drive_vehicle);
    }
    tb_msg_DriveCharacter walk = drive->action.drive_character;
    tb_character_state before;
    tb_character_state after;
    return try_drive(simulation, &walk, &before, &after) && is_same(before.drive, after.drive);
}

// A parked vehicle, with neither throttle nor speed, is left as it is. These fail only when memory runs out.
void tb_stop_body(tb_simulation *simulation, tb_body_id id, tb_arena *scratch) {
    tb_msg_Body body;
    tb_vehicle_controls controls;
    tb_error ignored;
    if (find_driven(simulation, id, tb_msg_Body_character_tag, &body)) {
        tb_msg_Command stop = {.which_action = tb_msg_Command_drive_character_tag,
                               .action.drive_character.body_id = id};
        (void)tb_apply_control(simulation, stop, scratch, &ignored);
    } else if (find_controls(simulation, id, &controls) &&
               (controls.throttle != 0 || !tb_body_get_state(tb_simulation_world(simulation), id).sleeping)) {
        tb_msg_Command stop = {.which_action = tb_msg_Command_drive_vehicle_tag,
                               .action.drive_vehicle = {.body_id = id, .brake = 1}};
        (void)tb_apply_control(simulation, stop, scratch, &ignored);
    }
}

void tb_stop_owned(tb_simulation *simulation, const char *player, tb_arena *scratch) {
    size_t count = 0;
    (void)tb_simulation_owned(simulation, player, &count);
    for (size_t i = 0; i < count; i++) {
        tb_stop_body(simulation, tb_simulation_owned(simulation, player, &count)[i], scratch);
    }
}

void tb_open_hands(tb_simulation *simulation, const char *player, tb_arena *scratch) {
    tb_msg_CommandBatch releases = {0};
    tb_msg_BatchResult unused;
    tb_error ignored;
    if (tb_list_releases(simulation, player, scratch, &releases) && releases.commands.count > 0) {
        (void)tb_simulation_apply(simulation, &releases, NULL, scratch, &unused, &ignored);
    }
}
