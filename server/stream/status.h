// Gives a player its own status in a snapshot that was encoded once for many.
#pragma once

#include "server/host/packet.h"

// A copy of a ServerMessage that holds a snapshot with no `player` and nothing else. NULL when memory runs out.
tb_packet *tb_add_status(const tb_packet *snapshot, const tb_msg_PlayerStatus *status, tb_encoding encoding);
