#include "server/host/pilot.h"

#include "proto/schema.h"
#include "server/host/controls.h"
#include "sim/scene/characters.h"
#include "sim/scene/owners.h"

#include <math.h>
#include <string.h>

#define ACTION(member) tb_msg_Command_##member##_tag

// Stands for a body that a command names in vain. It is refused just as one that is hidden from the player.
static const tb_body_id NO_SUCH_BODY = UINT32_MAX;

static void refuse(tb_pilot *pilot, uint64_t stamp, const tb_error *cause) {
    if (pilot->refusal_debt + 1 <= TB_LIMIT_REFUSALS && pilot->refusals.count < TB_LIMIT_REFUSALS &&
        tb_push(&pilot->refusals, (tb_refusal){stamp, *cause})) {
        pilot->refusal_debt++;
    }
}

static void resolve(const tb_simulation *simulation, const char **name, tb_body_id *id) {
    if (*name) {
        tb_body_id named = tb_simulation_find_body(simulation, *name, 0);
        *id = named && (!*id || *id == named) ? named : NO_SUCH_BODY;
        *name = NULL;
    }
}

// False unless it is a command that an input may hold.
static bool resolve_names(const tb_simulation *simulation, tb_msg_Command *command) {
    __auto_type action = &command->action;
    switch (command->which_action) {
    case ACTION(drive_character):
        resolve(simulation, &action->drive_character.body, &action->drive_character.body_id);
        return true;
    case ACTION(drive_vehicle):
        resolve(simulation, &action->drive_vehicle.body, &action->drive_vehicle.body_id);
        return true;
    case ACTION(grab):
        resolve(simulation, &action->grab.body, &action->grab.body_id);
        resolve(simulation, &action->grab.holder, &action->grab.holder_id);
        return true;
    case ACTION(move_hold):
        resolve(simulation, &action->move_hold.body, &action->move_hold.body_id);
        resolve(simulation, &action->move_hold.holder, &action->move_hold.holder_id);
        return true;
    case ACTION(release):
        resolve(simulation, &action->release.body, &action->release.body_id);
        resolve(simulation, &action->release.holder, &action->release.holder_id);
        return true;
    default:
        return false;
    }
}

// The body that does it, which the player must own.
static tb_body_id actor_of(const tb_msg_Command *command) {
    switch (command->which_action) {
    case ACTION(drive_character):
        return command->action.drive_character.body_id;
    case ACTION(drive_vehicle):
        return command->action.drive_vehicle.body_id;
    case ACTION(grab):
        return command->action.grab.holder_id;
    case ACTION(move_hold):
        return command->action.move_hold.holder_id;
    default:
        return command->action.release.holder_id;
    }
}

static bool is_drive(const tb_msg_Command *command) {
    return command->which_action == ACTION(drive_character) || command->which_action == ACTION(drive_vehicle);
}

static bool is_one_off(const tb_msg_Command *command) {
    return command->which_action == ACTION(grab) || command->which_action == ACTION(release);
}

static bool owns(const tb_pilot *pilot, const tb_simulation *simulation, tb_body_id id) {
    const char *owner = tb_simulation_owner(simulation, id);
    return owner && strcmp(owner, pilot->grant.player) == 0;
}

// An upward velocity is a jump too.
static void inherit(tb_msg_DriveCharacter *newer, const tb_msg_DriveCharacter *older) {
    newer->jump |= older->jump;
    newer->velocity[1] = fmaxf(newer->velocity[1], older->velocity[1]);
    newer->velocity_count = TB_COUNT(newer->velocity);
    if (!newer->has_heading) {
        newer->has_heading = older->has_heading;
        newer->heading = older->heading;
    }
}

// A control takes the place of the last of its kind for its body, and the rest queue up.
static bool fold(tb_pilot *pilot, tb_intent intent, tb_error *error) {
    tb_msg_Command *command = &intent.command;
    size_t kept = 0;
    size_t one_offs = is_one_off(command);
    for (size_t i = 0; i < pilot->intents.count; i++) {
        const tb_msg_Command *older = &pilot->intents.items[i].command;
        if (is_one_off(older) || older->which_action != command->which_action || actor_of(older) != actor_of(command)) {
            one_offs += is_one_off(older);
            pilot->intents.items[kept++] = pilot->intents.items[i];
        } else if (command->which_action == ACTION(drive_character)) {
            inherit(&command->action.drive_character, &older->action.drive_character);
        }
    }
    pilot->intents.count = kept;
    if (one_offs > TB_LIMIT_INPUT_COMMANDS || kept >= TB_LIMIT_INTENTS) {
        return tb_fail(error, TB_UNAVAILABLE, "too many of the player's commands are waiting for a tick");
    }
    return tb_push(&pilot->intents, intent) || tb_fail_memory(error);
}

static void take(tb_pilot *pilot, const tb_waiting_input *input, const tb_simulation *simulation, tb_arena *scratch) {
    pilot->status.has_last_input = true;
    pilot->status.last_input = input->stamp;
    pilot->is_active = true;
    pilot->silent_ticks = 0;
    tb_msg_Input message;
    tb_error cause;
    if (input->encoded ? !tb_decode(&tb_type_Input, (tb_bytes){input->encoded->data, input->encoded->size}, scratch,
                                    &message, &cause)
                       : !tb_fail(&cause, TB_TOO_LARGE, "an input may have at most %d commands, in %d bytes",
                                  TB_LIMIT_INPUT_COMMANDS, TB_LIMIT_INPUT)) {
        refuse(pilot, input->stamp, &cause);
        return;
    }
    for (size_t i = 0; i < message.commands.count; i++) {
        tb_intent intent = {input->stamp, message.commands.items[i]};
        bool is_allowed = resolve_names(simulation, &intent.command) ||
                          tb_fail(&cause, TB_FORBIDDEN,
                                  "commands[%zu]: an input may hold only drive_character, drive_vehicle, grab, "
                                  "move_hold and release",
                                  i);
        if (!is_allowed || !fold(pilot, intent, &cause)) {
            refuse(pilot, input->stamp, &cause);
        }
    }
}

static bool check_rights(const tb_pilot *pilot, const tb_simulation *simulation, const tb_msg_Command *command,
                         tb_error *error) {
    if (!owns(pilot, simulation, actor_of(command))) {
        return tb_fail(error, TB_FORBIDDEN, "the %s must be one that \"%s\" owns",
                       is_drive(command) ? "body" : "holder", pilot->grant.player);
    }
    tb_outlook outlook = tb_outlook_of(simulation, &pilot->grant.sight);
    return command->which_action != ACTION(grab) || tb_sees(&outlook, command->action.grab.body_id) ||
           tb_fail(error, TB_NOT_FOUND, "there is no such body");
}

static void remember_drive(tb_pilot *pilot, const tb_msg_Command *drive) {
    for (size_t i = 0; i < pilot->drives.count; i++) {
        if (actor_of(&pilot->drives.items[i]) == actor_of(drive)) {
            pilot->drives.items[i] = *drive;
            return;
        }
    }
    (void)tb_push(&pilot->drives, *drive);
}

static void carry_out(tb_pilot *pilot, const tb_intent *intent, tb_simulation *simulation, tb_arena *scratch) {
    const tb_msg_Command *command = &intent->command;
    tb_error cause;
    if (!check_rights(pilot, simulation, command, &cause) || !tb_apply_control(simulation, *command, scratch, &cause)) {
        tb_error_prefix(&cause, "%s", tb_field_numbered(&tb_type_Command, command->which_action)->name);
        refuse(pilot, intent->stamp, &cause);
    } else if (is_drive(command)) {
        remember_drive(pilot, command);
    }
}

// Once a hand's command has to wait for the next tick, so do those after it.
static void carry_out_intents(tb_pilot *pilot, tb_simulation *simulation, tb_arena *scratch) {
    int grabs = 0;
    int releases = 0;
    size_t waiting = 0;
    for (size_t i = 0; i < pilot->intents.count; i++) {
        const tb_intent *intent = &pilot->intents.items[i];
        grabs += intent->command.which_action == ACTION(grab);
        releases += intent->command.which_action == ACTION(release);
        if (is_drive(&intent->command) || (grabs <= 1 && releases <= 1)) {
            carry_out(pilot, intent, simulation, scratch);
        } else {
            pilot->intents.items[waiting++] = *intent;
        }
    }
    pilot->intents.count = waiting;
}

void tb_pilot_act(tb_pilot *pilot, tb_simulation *simulation, tb_arena *scratch) {
    const tb_world *world = tb_simulation_world(simulation);
    float tick_hz = tb_world_get_options(world).tick_hz;
    pilot->refusal_debt = fmaxf(pilot->refusal_debt - TB_LIMIT_REFUSAL_RATE / tick_hz, 0);
    pilot->silent_ticks += pilot->is_active;
    while (pilot->taken_count < pilot->inputs.count &&
           pilot->inputs.items[pilot->taken_count].stamp <= tb_world_tick(world)) {
        take(pilot, &pilot->inputs.items[pilot->taken_count++], simulation, scratch);
    }
    carry_out_intents(pilot, simulation, scratch);
    if (pilot->is_active && pilot->silent_ticks >= TB_LIMIT_INPUT_SILENCE_SECONDS * tick_hz) {
        pilot->is_active = false;
        tb_stop_owned(simulation, pilot->grant.player, scratch);
    }
}

// If the controls are no longer as it left them, someone else has taken over.
void tb_pilot_disown(tb_pilot *pilot, tb_simulation *simulation, tb_arena *scratch) {
    size_t kept = 0;
    for (size_t i = 0; i < pilot->drives.count; i++) {
        const tb_msg_Command *drive = &pilot->drives.items[i];
        if (owns(pilot, simulation, actor_of(drive))) {
            pilot->drives.items[kept++] = *drive;
        } else if (tb_is_driven_so(simulation, drive)) {
            tb_stop_body(simulation, actor_of(drive), scratch);
        }
    }
    pilot->drives.count = kept;
}

void tb_pilot_report(tb_pilot *pilot, const tb_simulation *simulation) {
    size_t owned_count = 0;
    const tb_body_id *owned = tb_simulation_owned(simulation, pilot->grant.player, &owned_count);
    size_t count = 0;
    for (size_t i = 0; i < owned_count && count < TB_COUNT(pilot->characters); i++) {
        count += tb_simulation_character(simulation, owned[i], &pilot->characters[count]);
    }
    pilot->status.characters.items = pilot->characters;
    pilot->status.characters.count = count;
}

void tb_pilot_free(tb_pilot *pilot) {
    tb_array_free(&pilot->inputs);
    tb_array_free(&pilot->refusals);
    tb_array_free(&pilot->intents);
    tb_array_free(&pilot->drives);
    *pilot = (tb_pilot){.grant = pilot->grant};
}
