// The client's transport: whole messages over TCP. It knows nothing of what they say.
//
// A deadline is a time by tb_seconds(). One that has passed still does all that needs no waiting.
#pragma once

#include "clients/c/address.h"
#include "proto/framing.h"

typedef struct tb_connection tb_connection;

// Tries each of the host's addresses in turn. NULL on failure.
tb_connection *tb_connection_open(const tb_address *address, size_t message_limit, double deadline, tb_error *error);
void tb_connection_close(tb_connection *connection);

int tb_connection_descriptor(const tb_connection *connection);

// Queues a copy of the message, which tb_connection_receive sends as it waits.
bool tb_connection_send(tb_connection *connection, tb_bytes message, tb_error *error);

// TB_FRAME_MORE means that the deadline came first. The message lasts until the next call.
tb_frame_status tb_connection_receive(tb_connection *connection, double deadline, tb_bytes *message, tb_error *error);
