// The game port's UDP socket, and the channels that sessions open on it.
//
// Nothing goes to an address until a sealed datagram has come from it, and then only a challenge that is no larger.
// Snapshots follow once the challenge has come back, for as long as receipts do.
#pragma once

#include "proto/codec.h"
#include "proto/datagram.h"
#include "server/host/metrics.h"
#include "sim/base/keyed.h"

#include <uv.h>

typedef struct tb_udp_channel tb_udp_channel;

typedef struct tb_udp {
    uv_udp_t socket;
    int port;
    tb_metrics *metrics;
    TB_KEYED(tb_udp_channel *) channels;
    tb_arena scratch;
    char read_space[TB_LARGEST_DATAGRAM + 1];
} tb_udp;

typedef void tb_datagram_handler(void *context, const tb_msg_ClientDatagram *datagram);

void tb_udp_init(tb_udp *udp, uv_loop_t *loop, tb_metrics *metrics);

// Takes a bound socket. Returns a status of libuv's.
int tb_udp_start(tb_udp *udp, uv_os_sock_t socket, int port);

void tb_udp_stop(tb_udp *udp);

// Once its loop has run and its channels are closed.
void tb_udp_free(tb_udp *udp);

// `handle` gets the datagrams that come from the client's proven address. NULL when memory runs out.
tb_udp_channel *tb_udp_open_channel(tb_udp *udp, tb_datagram_handler *handle, void *context);

// NULL is allowed.
void tb_udp_close_channel(tb_udp_channel *channel);

// It points into the channel.
tb_msg_UdpChannel tb_udp_describe(const tb_udp_channel *channel);

// Whether the client has proven an address, and has lately acknowledged what was sent there.
bool tb_udp_is_passable(tb_udp_channel *channel);

// Sends an encoded ServerDatagram at once, or not at all.
void tb_udp_send(tb_udp_channel *channel, tb_bytes message);
