// The client's end of a session's UDP channel: it proves its address, opens datagrams and sends receipts.
//
// Nothing here fails or waits. Whatever goes wrong is as a lost datagram, and the server then uses the session.
#pragma once

#include "clients/c/connection.h"
#include "proto/codec.h"

typedef struct tb_side_channel tb_side_channel;

// NULL if the offer is malformed, or there is no socket or memory for it.
tb_side_channel *tb_side_channel_open(const tb_connection *connection, const tb_msg_UdpChannel *offer);

// NULL is allowed.
void tb_side_channel_close(tb_side_channel *channel);

// Returns whether a datagram is now waiting to be taken. It also knocks at the server while no snapshots come.
bool tb_side_channel_fetch(tb_side_channel *channel);

// Takes the one that waits. False unless it is the server's, is new and has a snapshot.
bool tb_side_channel_take(tb_side_channel *channel, tb_arena *arena, tb_msg_ServerDatagram *datagram, size_t *size);

// For each one that has been applied.
void tb_side_channel_acknowledge(tb_side_channel *channel, const tb_msg_ServerDatagram *datagram);

// Sends them in one datagram. False if they do not fit, or if no snapshot has come this way of late, which is the sign
// that datagrams get through.
bool tb_side_channel_send_inputs(tb_side_channel *channel, const tb_msg_Inputs *inputs);

// Sets what to wait for, and returns when to fetch at the latest.
double tb_side_channel_wait(const tb_side_channel *channel, struct pollfd *socket);
