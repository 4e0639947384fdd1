// Characters: bodies that the mover places.
//
// To the solver a character is an upright dynamic body that stands still on its ground. So it has weight, stops what
// hits it, and has contacts, events and an island like any other. Where the solver would take it is then put aside.
// Of the tb_body functions, a velocity or an impulse sets or adds to its momentum, and a pose keeps only its heading.
#pragma once

#include "sim/dynamics/mover.h"

// 0.3 m in radius and 1.8 m tall.
tb_character_options tb_character_defaults(void);

// False, with `error` naming the field, for options that a body cannot have.
bool tb_check_character_options(const tb_character_options *options, tb_error *error);

// Makes room for `total` characters, so that a body can become one without fail.
bool tb_world_reserve_characters(tb_world *world, size_t total, tb_error *error);

// These need a body that is a character.
tb_character_state tb_character_get_state(const tb_world *world, tb_body_id body);
void tb_character_drive(tb_world *world, tb_body_id body, const tb_character_input *input);

// Gives a body that has just been restored all of the state but its pose and velocity, which may be from a damaged
// file.
bool tb_character_restore(tb_world *world, tb_body_id body, const tb_character_state *state, tb_error *error);
