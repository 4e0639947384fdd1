// The requests that are about a world's players and not its bodies. They take no turn. For the loop thread.
#pragma once

#include "server/host/request.h"
#include "server/host/roster.h"

// Gives a ListPlayers, a RemovePlayer or a GameMessage its reply or its error.
void tb_lobby_serve(tb_roster *roster, tb_request *request);
