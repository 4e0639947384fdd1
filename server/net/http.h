// HTTP/1.1 on a connection. Requests are taken one at a time, so pipelined ones are answered in order.
#pragma once

#include "server/net/peer.h"

// False when memory runs out.
bool tb_speak_http(tb_peer *peer);
