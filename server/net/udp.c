#include "server/net/udp.h"

#include "server/host/limits.h"
#include "sim/base/clock.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

enum {
    SOCKET_BUFFER = 4 * TB_MIB // every subscriber's datagrams leave in one burst; the system may grant less
};

// A path may carry challenges and yet no snapshots, and each try then freezes the client's world for a moment. So after
// a second failure within the longer of these seconds, the next try waits: the shorter at first, then twice as long.
static const double FIRST_REST = 2;
static const double LONGEST_REST = 60;

typedef union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} address;

struct tb_udp_channel {
    tb_udp *udp;
    tb_channel seal;
    tb_datagram_handler *handle;
    void *context;

    bool is_proven;
    address proven, claimed;
    uint8_t challenge[TB_CHALLENGE_SIZE]; // for `claimed`
    uint64_t newest_receipt;
    double unanswered_since; // INFINITY while nothing is
    double rest, rests_until;
};

static uint64_t key_of(const void *id) {
    uint64_t key = 0;
    memcpy(&key, id, sizeof key);
    return key;
}

static bool is_same_address(const address *a, const address *b) {
    if (a->any.sa_family != b->any.sa_family) {
        return false;
    }
    return a->any.sa_family == AF_INET
               ? a->v4.sin_port == b->v4.sin_port && a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr
               : a->v6.sin6_port == b->v6.sin6_port && IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr);
}

static void send_to(tb_udp_channel *channel, const address *to, tb_bytes message) {
    uint8_t datagram[TB_LARGEST_DATAGRAM];
    uv_buf_t buffer = uv_buf_init((char *)datagram, (unsigned)tb_seal_datagram(&channel->seal, message, datagram));
    uv_udp_t *socket = &channel->udp->socket;
    if (buffer.len > 0 && !uv_is_closing((uv_handle_t *)socket) && uv_udp_try_send(socket, &buffer, 1, &to->any) > 0) {
        channel->udp->metrics->sent_bytes += buffer.len;
    }
}

// A challenge is good for one address and one answer.
static bool prove_address(tb_udp_channel *channel, const address *from, tb_bytes answer) {
    if (answer.size != TB_CHALLENGE_SIZE || tb_seconds() < channel->rests_until) {
        return false;
    }
    if (!is_same_address(from, &channel->claimed)) {
        channel->claimed = *from;
        randombytes_buf(channel->challenge, sizeof channel->challenge);
    } else if (sodium_memcmp(answer.data, channel->challenge, TB_CHALLENGE_SIZE) == 0) {
        channel->is_proven = true;
        channel->proven = *from;
        channel->claimed = (address){0};
        channel->unanswered_since = INFINITY;
        return true;
    }
    tb_msg_ServerDatagram reply = {.challenge = {channel->challenge, TB_CHALLENGE_SIZE}};
    tb_bytes encoded;
    if (tb_encode(&tb_type_ServerDatagram, &reply, &channel->udp->scratch, &encoded, NULL)) {
        send_to(channel, from, encoded);
    }
    return false;
}

static void take(tb_udp_channel *channel, const address *from, const tb_msg_ClientDatagram *datagram) {
    bool is_known = channel->is_proven && is_same_address(from, &channel->proven);
    if (!is_known && !prove_address(channel, from, datagram->challenge)) {
        return;
    }
    if (datagram->receipt.newest > channel->newest_receipt) {
        channel->newest_receipt = datagram->receipt.newest;
        channel->unanswered_since = INFINITY;
    }
    channel->handle(channel->context, datagram);
}

static void lend_space(uv_handle_t *socket, size_t wanted, uv_buf_t *buffer) {
    (void)wanted;
    tb_udp *udp = socket->data;
    *buffer = uv_buf_init(udp->read_space, sizeof udp->read_space);
}

static void receive(uv_udp_t *socket, ssize_t size, const uv_buf_t *buffer, const struct sockaddr *sender,
                    unsigned flags) {
    (void)flags;
    tb_udp *udp = socket->data;
    if (size <= 0 || !sender) {
        return;
    }
    tb_udp_channel **channel = size < TB_DATAGRAM_OVERHEAD ? NULL : tb_keyed_find(&udp->channels, key_of(buffer->base));
    uint8_t room[TB_LARGEST_DATAGRAM];
    tb_bytes message;
    tb_msg_ClientDatagram datagram;
    tb_arena_reset(&udp->scratch);
    if (!channel ||
        !tb_open_datagram(&(*channel)->seal, (tb_bytes){(uint8_t *)buffer->base, (size_t)size}, room, &message) ||
        !tb_decode(&tb_type_ClientDatagram, message, &udp->scratch, &datagram, NULL)) {
        udp->metrics->refused_datagrams++;
        return;
    }
    address from = {0};
    memcpy(&from, sender, sender->sa_family == AF_INET ? sizeof from.v4 : sizeof from.v6);
    take(*channel, &from, &datagram);
}

void tb_udp_init(tb_udp *udp, uv_loop_t *loop, tb_metrics *metrics) {
    uv_udp_init(loop, &udp->socket);
    udp->socket.data = udp;
    udp->metrics = metrics;
}

int tb_udp_start(tb_udp *udp, uv_os_sock_t socket, int port) {
    udp->port = port;
    int status = uv_udp_open(&udp->socket, socket);
    if (status < 0) {
        return status;
    }
    uv_send_buffer_size((uv_handle_t *)&udp->socket, &(int){SOCKET_BUFFER});
    uv_recv_buffer_size((uv_handle_t *)&udp->socket, &(int){SOCKET_BUFFER});
    return uv_udp_recv_start(&udp->socket, lend_space, receive);
}

void tb_udp_stop(tb_udp *udp) {
    uv_close((uv_handle_t *)&udp->socket, NULL);
}

void tb_udp_free(tb_udp *udp) {
    tb_keyed_free(&udp->channels);
    tb_arena_free(&udp->scratch);
}

tb_udp_channel *tb_udp_open_channel(tb_udp *udp, tb_datagram_handler *handle, void *context) {
    tb_channel seal = {.end = TB_SERVER_END};
    crypto_aead_chacha20poly1305_ietf_keygen(seal.key);
    do {
        randombytes_buf(seal.id, sizeof seal.id);
    } while (tb_keyed_find(&udp->channels, key_of(seal.id)));

    tb_udp_channel *channel = malloc(sizeof *channel);
    tb_udp_channel **place = channel ? tb_keyed_add(&udp->channels, key_of(seal.id)) : NULL;
    if (!place) {
        free(channel);
        return NULL;
    }
    *channel = (tb_udp_channel){.udp = udp, .seal = seal, .handle = handle, .context = context};
    return *place = channel;
}

void tb_udp_close_channel(tb_udp_channel *channel) {
    if (channel) {
        tb_keyed_remove(&channel->udp->channels, key_of(channel->seal.id));
        sodium_memzero(channel->seal.key, sizeof channel->seal.key);
        free(channel);
    }
}

tb_msg_UdpChannel tb_udp_describe(const tb_udp_channel *channel) {
    return (tb_msg_UdpChannel){.port = (uint32_t)channel->udp->port,
                               .id = {channel->seal.id, TB_CHANNEL_ID_SIZE},
                               .key = {channel->seal.key, TB_CHANNEL_KEY_SIZE}};
}

bool tb_udp_is_passable(tb_udp_channel *channel) {
    if (channel->is_proven && tb_seconds() - channel->unanswered_since > TB_LIMIT_RECEIPT_SECONDS) {
        bool is_again = channel->rests_until > 0 && tb_seconds() < channel->rests_until + LONGEST_REST;
        channel->rest = is_again ? fmin(fmax(2 * channel->rest, FIRST_REST), LONGEST_REST) : 0;
        channel->rests_until = tb_seconds() + channel->rest;
        channel->is_proven = false;
        channel->udp->metrics->udp_fallbacks++;
    }
    return channel->is_proven;
}

void tb_udp_send(tb_udp_channel *channel, tb_bytes message) {
    if (channel->is_proven) {
        channel->unanswered_since = fmin(channel->unanswered_since, tb_seconds());
        send_to(channel, &channel->proven, message);
    }
}
