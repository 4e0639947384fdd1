// The replies that show a whole world.
#pragma once

#include "sim/scene/simulation.h"

// Fills in the reply to a GetState, a GetScene or a GetCheckpoint.
bool tb_show_simulation(const tb_simulation *simulation, const tb_msg_ClientMessage *request, tb_arena *arena,
                        tb_msg_ServerMessage *reply, tb_error *error);
