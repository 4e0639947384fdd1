// A session on a WebSocket (RFC 6455): protobuf in binary messages, or JSON in text ones.
#pragma once

#include "server/net/http_head.h"
#include "server/net/session.h"

// Whether the request is a well-formed opening handshake.
bool tb_is_websocket_handshake(const tb_http_head *head);

// Answers the handshake and takes the connection over, leaving its former state to the caller.
// False, with nothing changed, when memory runs out.
bool tb_speak_websocket(tb_peer *peer, const tb_http_head *head, const tb_session_options *options);
