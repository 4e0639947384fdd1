// A session on the game port: each message behind its length as a varint.
#pragma once

#include "server/net/peer.h"

// False when memory runs out.
bool tb_speak_tcp(tb_peer *peer);
