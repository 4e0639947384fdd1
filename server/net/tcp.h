// A session on the game port: each message behind its length as a varint.
#pragma once

#include "server/net/connection.h"

// False when memory runs out.
bool tb_speak_tcp(tb_connection *connection);
