// The session's transport: whole messages over TCP. It knows nothing of what they say. Times are by tb_seconds().
#pragma once

#include "clients/c/address.h"
#include "proto/framing.h"

#include <poll.h>

typedef struct tb_connection tb_connection;

// Tries each of the host's addresses in turn. NULL on failure.
tb_connection *tb_connection_open(const tb_address *address, size_t message_limit, double deadline, tb_error *error);
void tb_connection_close(tb_connection *connection);

// Closes the socket, and forgets what was on its way in or out.
void tb_connection_hang_up(tb_connection *connection);

// Then connects to the same address again, without waiting. A failure may instead show in tb_connection_receive.
bool tb_connection_redial(tb_connection *connection, tb_error *error);

// Looks up another address for later dials, and leaves the socket as it is.
bool tb_connection_aim(tb_connection *connection, const tb_address *address, tb_error *error);

// A UDP socket that never blocks and is connected to the same address and port, or -1.
int tb_connection_open_udp(const tb_connection *connection);

// Sends what it can of the message, and keeps a copy of the rest for tb_connection_receive to send.
bool tb_connection_send(tb_connection *connection, tb_bytes message, tb_error *error);

// Does all that needs no waiting. The message lasts until the next call.
tb_frame_status tb_connection_receive(tb_connection *connection, tb_bytes *message, tb_error *error);

// When bytes last came.
double tb_connection_heard_at(const tb_connection *connection);

// What to wait for after TB_FRAME_MORE.
struct pollfd tb_connection_wait(const tb_connection *connection);

// As poll: above 0 when ready, 0 at the deadline, or -1 with errno set. A signal does not cut it short.
int tb_wait_for_sockets(struct pollfd *sockets, size_t count, double deadline);
