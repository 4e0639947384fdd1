// Characters, to and from their messages.
#pragma once

#include "sim/dynamics/character.h"
#include "sim/scene/simulation.h"

// False if there is no such body, or it is no character.
bool tb_simulation_character(const tb_simulation *simulation, tb_body_id id, tb_msg_CharacterState *state);

// These two keep every bit.
tb_msg_CharacterState tb_character_state_message(tb_body_id id, const tb_character_state *state);
tb_character_state tb_character_state_of(const tb_msg_CharacterState *message);

// With the defaults filled in.
tb_character_options tb_character_options_of(const tb_msg_Character *character);

// Makes the options those of a character, which the body must be.
void tb_set_character_options(const tb_msg_Body *body, tb_body_options *options);

// The fastest that a player may drive it.
float tb_top_speed_of(const tb_msg_Character *character);

// Checks its numbers, but not its body.
bool tb_check_drive(const tb_msg_DriveCharacter *drive, tb_error *error);

tb_character_input tb_character_input_of(const tb_msg_DriveCharacter *drive);

// Holds a player's drive to the character's `max_speed`, and what is upward in it to its `jump_speed`. A number that
// is not finite stays so, for the command's check to refuse.
void tb_limit_drive(const tb_msg_Character *character, tb_msg_DriveCharacter *drive);
