#include "clients/c/predict/input_log.h"

#include "sim/scene/characters.h"

#include <string.h>

// The field that says who does a deed. NULL for a command that is no deed.
static uint32_t *doer_of(tb_deed *deed) {
    switch (deed->tag) {
    case tb_msg_Command_drive_vehicle_tag:
        return &deed->action.drive_vehicle.body_id;
    case tb_msg_Command_grab_tag:
        return &deed->action.grab.holder_id;
    case tb_msg_Command_move_hold_tag:
        return &deed->action.move_hold.holder_id;
    case tb_msg_Command_release_tag:
        return &deed->action.release.holder_id;
    default:
        return NULL;
    }
}

static bool has_name(const tb_msg_Command *command) {
    switch (command->which_action) {
    case tb_msg_Command_drive_character_tag:
        return command->action.drive_character.body;
    case tb_msg_Command_drive_vehicle_tag:
        return command->action.drive_vehicle.body;
    case tb_msg_Command_grab_tag:
        return command->action.grab.body || command->action.grab.holder;
    case tb_msg_Command_move_hold_tag:
        return command->action.move_hold.body || command->action.move_hold.holder;
    case tb_msg_Command_release_tag:
        return command->action.release.body || command->action.release.holder;
    default:
        return false;
    }
}

// What is left out stays as it was, and a jump waits for its stamp.
static bool wish_to_drive(tb_input *wish, const tb_msg_DriveCharacter *given, tb_error *error) {
    if (!tb_check_drive(given, error)) {
        return tb_fail_at(error, "drive_character");
    }
    tb_msg_DriveCharacter *drive = &wish->drive;
    wish->has_drive = true;
    drive->body_id = given->body_id ? given->body_id : drive->body_id;
    drive->jump |= given->jump;
    drive->velocity_count = 3;
    if (given->velocity_count) {
        memcpy(drive->velocity, given->velocity, sizeof drive->velocity);
    }
    if (given->has_heading) {
        drive->has_heading = true;
        drive->heading = given->heading;
    }
    return true;
}

static bool wish_to_do(tb_input *wish, const tb_msg_Command *command, tb_error *error) {
    tb_deed deed = {.tag = command->which_action};
    memcpy(&deed.action, &command->action, sizeof deed.action);
    if (!doer_of(&deed)) {
        return tb_fail(error, TB_INVALID,
                       "an input takes only drive_character, drive_vehicle, grab, move_hold and release");
    }
    size_t kept = 0;
    for (size_t i = 0; i < wish->deed_count; i++) {
        if (wish->deeds[i].tag != deed.tag || *doer_of(&wish->deeds[i]) != *doer_of(&deed)) {
            wish->deeds[kept++] = wish->deeds[i];
        }
    }
    if (kept == TB_MOST_DEEDS) {
        return tb_fail(error, TB_TOO_LARGE, "an input takes at most %d commands besides its drive", TB_MOST_DEEDS);
    }
    wish->deeds[kept] = deed;
    wish->deed_count = kept + 1;
    return true;
}

// It is decoded as the server will, since one number that is not finite would spoil every datagram that repeated it.
bool tb_input_log_wish(tb_input_log *log, const tb_msg_Command *command, tb_arena *scratch, tb_error *error) {
    tb_bytes encoded;
    tb_msg_Command checked;
    if (!tb_encode(&tb_type_Command, command, scratch, &encoded, error) ||
        !tb_decode(&tb_type_Command, encoded, scratch, &checked, error)) {
        return false;
    }
    if (has_name(&checked)) {
        return tb_fail(error, TB_INVALID, "a player's commands give bodies by id, not by name");
    }
    return checked.which_action == tb_msg_Command_drive_character_tag
               ? wish_to_drive(&log->wish, &checked.action.drive_character, error)
               : wish_to_do(&log->wish, &checked, error);
}

void tb_input_log_stamp(tb_input_log *log, uint64_t tick, uint32_t character, double time) {
    tb_input *input = &log->inputs[tick % TB_LOGGED_TICKS];
    *input = log->wish;
    input->tick = tick;
    input->sent_at = time;
    input->is_stamped = true;
    input->has_drive &= character != 0;
    input->drive.body_id = character;
    for (size_t i = 0; i < input->deed_count; i++) {
        uint32_t *doer = doer_of(&input->deeds[i]);
        *doer = *doer ? *doer : character;
    }
    log->wish.drive.jump = false;
    log->wish.deed_count = 0;
    log->next = tick + 1;
}

void tb_input_log_stamp_blank(tb_input_log *log, uint64_t tick, double time) {
    log->inputs[tick % TB_LOGGED_TICKS] = (tb_input){.tick = tick, .sent_at = time, .is_stamped = true};
    log->next = tick + 1;
}

const tb_input *tb_input_log_find(const tb_input_log *log, uint64_t tick) {
    const tb_input *input = &log->inputs[tick % TB_LOGGED_TICKS];
    return input->is_stamped && input->tick == tick ? input : NULL;
}

static bool spell(const tb_input *input, tb_arena *arena, tb_msg_Input *message) {
    tb_msg_Command *commands = TB_NEW(arena, tb_msg_Command, input->deed_count + input->has_drive);
    if (!commands) {
        return false;
    }
    *message = (tb_msg_Input){.tick = input->tick, .commands = {commands, input->deed_count + input->has_drive}};
    if (input->has_drive) {
        commands->which_action = tb_msg_Command_drive_character_tag;
        commands++->action.drive_character = input->drive;
    }
    for (size_t i = 0; i < input->deed_count; i++) {
        commands[i].which_action = input->deeds[i].tag;
        memcpy(&commands[i].action, &input->deeds[i].action, sizeof input->deeds[i].action);
    }
    return true;
}

bool tb_input_log_list(const tb_input_log *log, uint64_t timely, tb_arena *arena, tb_msg_Inputs *inputs) {
    uint64_t kept = log->next > TB_LOGGED_TICKS ? log->next - TB_LOGGED_TICKS : 0;
    for (uint64_t tick = log->oldest > kept ? log->oldest : kept; tick < log->next; tick++) {
        const tb_input *input = tb_input_log_find(log, tick);
        tb_msg_Input message;
        bool matters = input && (tick >= timely || input->drive.jump || input->deed_count > 0);
        if (matters && !(spell(input, arena, &message) && tb_push_in(arena, &inputs->inputs, message))) {
            return false;
        }
    }
    return true;
}

void tb_input_log_clear(tb_input_log *log) {
    memset(log->inputs, 0, sizeof log->inputs);
    log->oldest = log->next = 0;
    log->wish.deed_count = 0;
    log->wish.drive.jump = false;
}
