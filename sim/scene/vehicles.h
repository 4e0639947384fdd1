// Vehicles between their messages and the engine. For this folder's sources alone.
#pragma once

#include "sim/scene/records.h"

// Checks the record's vehicle, if it has one, points it away from the caller's memory and makes it for the engine.
bool tb_prepare_vehicle(tb_body_record *record, tb_error *error);

// Hands what that made, or none, to the record's body in the engine.
void tb_install_vehicle(tb_world *world, tb_body_record *record);

// How many the body has.
size_t tb_wheel_count(const tb_msg_Body *body);

// `wheels` has room for all that the body has, which may be none.
void tb_describe_wheels(const tb_world *world, const tb_msg_Body *body, tb_msg_WheelState *wheels);

// These two do nothing for a body that is no vehicle. Saving fails only when memory runs out.
bool tb_save_vehicle(const tb_world *world, const tb_msg_Body *body, tb_arena *arena, tb_msg_SavedBody *saved);
bool tb_restore_vehicle(tb_world *world, tb_body_record *record, const tb_msg_SavedVehicle *saved, tb_error *error);
