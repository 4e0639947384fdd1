// A contact's carryover, to and from a checkpoint's message.
#pragma once

#include "proto/codec.h"
#include "sim/dynamics/carryover.h"

// The message points into the carryover. False when memory runs out.
bool tb_save_contact(tb_contact_carryover *contact, tb_arena *arena, tb_msg_SavedContact *saved);

// Checks the message and gives the world its contact.
bool tb_restore_contact(tb_world *world, const tb_msg_SavedContact *saved, tb_error *error);
