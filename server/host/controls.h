// Sets the controls of characters, vehicles and hands for players, always by commands that the journal sees.
#pragma once

#include "sim/scene/simulation.h"

// Applies a command that an input may hold, whose bodies are given by id, within what a player may ask of them. One
// that would change nothing is left out of the journal.
bool tb_apply_control(tb_simulation *simulation, tb_msg_Command command, tb_arena *scratch, tb_error *error);

// Whether the body of a player's drive_character or drive_vehicle exists, and still goes as that told it to.
bool tb_is_driven_so(const tb_simulation *simulation, const tb_msg_Command *drive);

// Stops a character, brakes a vehicle that was being driven, and leaves any other body alone.
void tb_stop_body(tb_simulation *simulation, tb_body_id id, tb_arena *scratch);

// These two are about all of a player's bodies.
void tb_stop_owned(tb_simulation *simulation, const char *player, tb_arena *scratch);
void tb_open_hands(tb_simulation *simulation, const char *player, tb_arena *scratch);
