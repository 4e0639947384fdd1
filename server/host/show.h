// The replies that show a whole world.
#pragma once

#include "server/host/request.h"

// Fills in the reply to a GetState, a GetScene or a GetCheckpoint, with what its grant may see.
bool tb_show_simulation(const tb_simulation *simulation, const tb_request *request, tb_arena *arena,
                        tb_msg_ServerMessage *reply, tb_error *error);
