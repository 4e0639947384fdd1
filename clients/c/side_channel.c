#include "clients/c/side_channel.h"

#include "proto/datagram.h"
#include "sim/base/clock.h"

#include <sodium.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    RECEIPT_SPAN = 32,
    MOST_UNTOLD = RECEIPT_SPAN / 2, // so that each datagram is in two receipts, of which one may be lost
    SOCKET_BUFFER = 1 << 21,        // a frame's datagrams come in one burst; the system may grant less
};

static const double KNOCK_SECONDS = 0.25;

// While inputs leave this often they carry the receipts, which halves the datagrams that a server has to take.
static const double CARRY_SECONDS = 0.025;

struct tb_side_channel {
    int socket;
    tb_channel seal;
    uint8_t challenge[TB_CHALLENGE_SIZE];
    double knock_at;
    double trusted_until; // to get inputs through
    double carried_until; // receipts can wait for the next inputs
    tb_msg_Receipt receipt;
    uint64_t told; // the `newest` of the last receipt that was sent
    size_t waiting_size;
    uint8_t waiting[TB_LARGEST_DATAGRAM + 1];
    tb_arena scratch;
};

tb_side_channel *tb_side_channel_open(const tb_connection *connection, const tb_msg_UdpChannel *offer) {
    bool is_sound = offer->id.size == TB_CHANNEL_ID_SIZE && offer->key.size == TB_CHANNEL_KEY_SIZE;
    tb_side_channel *channel = is_sound ? calloc(1, sizeof *channel) : NULL;
    if (!channel || (channel->socket = tb_connection_open_udp(connection)) < 0) {
        free(channel);
        return NULL;
    }
    setsockopt(channel->socket, SOL_SOCKET, SO_RCVBUF, &(int){SOCKET_BUFFER}, sizeof(int));
    channel->seal.end = TB_CLIENT_END;
    memcpy(channel->seal.id, offer->id.data, TB_CHANNEL_ID_SIZE);
    memcpy(channel->seal.key, offer->key.data, TB_CHANNEL_KEY_SIZE);
    return channel;
}

void tb_side_channel_close(tb_side_channel *channel) {
    if (channel) {
        close(channel->socket);
        sodium_memzero(channel->seal.key, sizeof channel->seal.key);
        tb_arena_free(&channel->scratch);
        free(channel);
    }
}

// Adds the receipt. False if it is too large.
static bool send_datagram(tb_side_channel *channel, tb_msg_ClientDatagram message) {
    message.has_receipt = channel->receipt.newest != 0;
    message.receipt = channel->receipt;
    tb_bytes encoded;
    uint8_t sealed[TB_LARGEST_DATAGRAM];
    tb_arena_reset(&channel->scratch);
    size_t size = tb_encode(&tb_type_ClientDatagram, &message, &channel->scratch, &encoded, NULL)
                      ? tb_seal_datagram(&channel->seal, encoded, sealed)
                      : 0;
    if (size > 0) {
        send(channel->socket, sealed, size, 0);
        channel->told = channel->receipt.newest;
    }
    return size > 0;
}

static void answer(tb_side_channel *channel, bool with_challenge) {
    send_datagram(channel,
                  (tb_msg_ClientDatagram){.challenge = {channel->challenge, with_challenge ? TB_CHALLENGE_SIZE : 0}});
    channel->knock_at = tb_seconds() + KNOCK_SECONDS;
}

bool tb_side_channel_send_inputs(tb_side_channel *channel, const tb_msg_Inputs *inputs) {
    double now = tb_seconds();
    if (now > channel->trusted_until ||
        !send_datagram(channel, (tb_msg_ClientDatagram){.has_inputs = true, .inputs = *inputs})) {
        return false;
    }
    channel->carried_until = now + CARRY_SECONDS;
    return true;
}

bool tb_side_channel_fetch(tb_side_channel *channel) {
    if (channel->waiting_size == 0) {
        ssize_t size = recv(channel->socket, channel->waiting, sizeof channel->waiting, 0);
        channel->waiting_size = size > 0 ? (size_t)size : 0;
    }
    if (tb_seconds() >= channel->knock_at) {
        answer(channel, true);
    }
    return channel->waiting_size > 0;
}

bool tb_side_channel_take(tb_side_channel *channel, tb_arena *arena, tb_msg_ServerDatagram *datagram, size_t *size) {
    *size = channel->waiting_size;
    channel->waiting_size = 0;
    uint8_t room[TB_LARGEST_DATAGRAM];
    tb_bytes message;
    if (!tb_open_datagram(&channel->seal, (tb_bytes){channel->waiting, *size}, room, &message) ||
        !tb_decode(&tb_type_ServerDatagram, message, arena, datagram, NULL)) {
        return false;
    }
    if (datagram->challenge.size == TB_CHALLENGE_SIZE) {
        memcpy(channel->challenge, datagram->challenge.data, TB_CHALLENGE_SIZE);
        answer(channel, true);
    }
    return datagram->has_snapshot;
}

void tb_side_channel_acknowledge(tb_side_channel *channel, const tb_msg_ServerDatagram *datagram) {
    tb_msg_Receipt *receipt = &channel->receipt;
    if (datagram->sequence > receipt->newest) {
        uint64_t rise = datagram->sequence - receipt->newest;
        uint64_t held = (uint64_t)receipt->before << 1 | (receipt->newest != 0);
        *receipt = (tb_msg_Receipt){datagram->sequence, rise <= RECEIPT_SPAN ? (uint32_t)(held << (rise - 1)) : 0};
    } else if (datagram->sequence < receipt->newest && receipt->newest - datagram->sequence <= RECEIPT_SPAN) {
        receipt->before |= UINT32_C(1) << (receipt->newest - datagram->sequence - 1);
    }
    double now = tb_seconds();
    channel->trusted_until = channel->knock_at = now + KNOCK_SECONDS;
    if ((!datagram->more && now > channel->carried_until) || receipt->newest - channel->told >= MOST_UNTOLD) {
        answer(channel, false);
    }
}

double tb_side_channel_wait(const tb_side_channel *channel, struct pollfd *socket) {
    *socket = (struct pollfd){.fd = channel->socket, .events = POLLIN};
    return channel->waiting_size > 0 ? 0 : channel->knock_at;
}
