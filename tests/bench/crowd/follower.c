#include "tests/bench/crowd/follower.h"

#include "sim/base/clock.h"
#include "sim/base/hash.h"

#include <errno.h>
#include <math.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 30,
    RECEIPT_BITS = 32,
};

static bool is_measured(const window *shared, uint64_t tick) {
    return tick > shared->first_tick && tick <= shared->last_tick;
}

static bool is_lost(window *shared) {
    return shared->start > 0 && (double)tb_hash_mix(++shared->draws) < shared->loss * 0x1p64;
}

static bool fail_by_errno(const char *action, tb_error *error) {
    return tb_fail(error, TB_UNAVAILABLE, "cannot %s: %s", action, strerror(errno));
}

static bool dial(int type, uint16_t port, int *descriptor, tb_error *error) {
    struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    *descriptor = socket(AF_INET, type, 0);
    return (*descriptor >= 0 && setsockopt(*descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
            connect(*descriptor, (struct sockaddr *)&to, sizeof to) == 0) ||
           fail_by_errno("connect", error);
}

static bool ask(follower *self, const tb_msg_ClientMessage *message, tb_error *error) {
    tb_bytes bytes;
    if (!tb_encode(&tb_type_ClientMessage, message, &self->window->scratch, &bytes, error)) {
        return false;
    }
    uint8_t prefix[TB_FRAME_PREFIX_MOST];
    struct iovec pieces[] = {{prefix, tb_frame_prefix(bytes.size, prefix)}, {(void *)bytes.data, bytes.size}};
    return sendmsg(self->session, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2}, MSG_NOSIGNAL) > 0 ||
           fail_by_errno("send a request", error);
}

// To the server, a whole round trip on the way back is the same as half of one each way.
static bool post(follower *self, bool is_challenge, tb_error *error) {
    double wait = self->window->start > 0 ? self->window->round_trip : 0;
    uint64_t tick = self->tick + (uint64_t)round(wait * self->window->tick_hz);
    self->unreported = 0;
    return tb_push(&self->outbox, (delayed){tb_seconds() + wait, tick, self->receipt, is_challenge}) ||
           tb_fail_memory(error);
}

// One that cannot be sent is as one that is lost.
static void send_datagram(follower *self, const delayed *letter) {
    tb_msg_ClientDatagram message = {.challenge = {self->challenge, letter->is_challenge ? TB_CHALLENGE_SIZE : 0},
                                     .has_receipt = !letter->is_challenge,
                                     .receipt = letter->receipt};
    tb_bytes bytes;
    uint8_t datagram[TB_LARGEST_DATAGRAM];
    if (tb_encode(&tb_type_ClientDatagram, &message, &self->window->scratch, &bytes, NULL)) {
        size_t size = tb_seal_datagram(&self->channel, bytes, datagram);
        self->sent_bytes += is_measured(self->window, self->tick) ? size : 0;
        if (!is_lost(self->window)) {
            (void)send(self->datagrams, datagram, size, 0);
        }
    }
}

double follower_flush(follower *self) {
    while (self->outbox.count > 0 && self->outbox.items[0].tick <= self->tick) {
        if (self->outbox.items[0].time > tb_seconds()) {
            return self->outbox.items[0].time;
        }
        send_datagram(self, &self->outbox.items[0]);
        memmove(self->outbox.items, self->outbox.items + 1, --self->outbox.count * sizeof(delayed));
    }
    return INFINITY;
}

static void note_arrival(follower *self, uint64_t tick, size_t size) {
    self->tick = tick > self->tick ? tick : self->tick;
    self->received_bytes += is_measured(self->window, tick) ? size : 0;
}

static bool accept_snapshot(follower *self, const tb_msg_Snapshot *snapshot, bool ends_frame, tb_error *error) {
    window *shared = self->window;
    if (ends_frame && is_measured(shared, snapshot->tick)) {
        double due = shared->start + (double)(snapshot->tick - shared->first_tick) / shared->tick_hz;
        if (!tb_push(&shared->delays, tb_seconds() - due)) {
            return tb_fail_memory(error);
        }
    }
    tb_msg_Snapshot copy;
    return !self->is_audited ||
           (tb_copy_message(&tb_type_Snapshot, snapshot, &self->memory, &copy) && tb_push(&self->record, copy)) ||
           tb_fail_memory(error);
}

// Poses that come by the session show that the server has yet to hear from the channel, or has given it up.
static bool take_snapshot(follower *self, const tb_msg_Snapshot *snapshot, size_t size, tb_error *error) {
    self->has_opening = true;
    note_arrival(self, snapshot->tick, size);
    self->basis = snapshot->compact.size > 0 ? snapshot->frame : self->basis;
    bool has_poses = !self->takes_datagrams || !snapshot->partial;
    return accept_snapshot(self, snapshot, has_poses, error) &&
           (!self->takes_datagrams || !has_poses || post(self, true, error));
}

static bool take_start(follower *self, const tb_msg_StreamStart *start, tb_error *error) {
    self->grid = start->grid;
    self->window->first_tick = start->world.tick;
    self->window->tick_hz = start->world.tick_hz;
    return !self->has_opening || tb_fail(error, TB_UNAVAILABLE, "it fell behind, and was started again");
}

static bool take_channel(follower *self, const tb_msg_UdpChannel *channel, tb_error *error) {
    if (channel->id.size != TB_CHANNEL_ID_SIZE || channel->key.size != TB_CHANNEL_KEY_SIZE) {
        return tb_fail(error, TB_INVALID, "the channel's id or key has the wrong size");
    }
    memcpy(self->channel.id, channel->id.data, TB_CHANNEL_ID_SIZE);
    memcpy(self->channel.key, channel->key.data, TB_CHANNEL_KEY_SIZE);
    return dial(SOCK_DGRAM, (uint16_t)channel->port, &self->datagrams, error);
}

static bool take_message(follower *self, tb_bytes bytes, tb_error *error) {
    tb_msg_ServerMessage message;
    uint8_t prefix[TB_FRAME_PREFIX_MOST];
    tb_arena_reset(&self->window->scratch);
    if (!tb_decode(&tb_type_ServerMessage, bytes, &self->window->scratch, &message, error)) {
        return false;
    }
    switch (message.which_content) {
    case tb_msg_ServerMessage_snapshot_tag:
        return take_snapshot(self, &message.content.snapshot, tb_frame_prefix(bytes.size, prefix) + bytes.size, error);
    case tb_msg_ServerMessage_stream_start_tag:
        return take_start(self, &message.content.stream_start, error);
    case tb_msg_ServerMessage_udp_channel_tag:
        return take_channel(self, &message.content.udp_channel, error);
    case tb_msg_ServerMessage_error_tag:
        return tb_fail(error, TB_INVALID, "the server refused: %s", message.content.error.message);
    default:
        return true;
    }
}

bool follower_read_session(follower *self, tb_error *error) {
    uint8_t space[1 << 16];
    ssize_t size = recv(self->session, space, sizeof space, 0);
    if (size <= 0) {
        return size < 0 ? fail_by_errno("read the session", error)
                        : tb_fail(error, TB_UNAVAILABLE, "the server closed the session");
    }
    tb_bytes input = {space, (size_t)size};
    for (;;) {
        tb_bytes message;
        tb_frame_status status = tb_frame_read(&self->reader, &input, &message, error);
        if (status != TB_FRAME_READY || !take_message(self, message, error)) {
            return status == TB_FRAME_MORE;
        }
    }
}

// Loopback keeps datagrams in order.
static bool take_part(follower *self, const tb_msg_ServerDatagram *part, tb_error *error) {
    tb_msg_Receipt *receipt = &self->receipt;
    uint64_t gap = part->sequence - receipt->newest;
    uint64_t known = (uint64_t)receipt->before << 1 | (receipt->newest > 0);
    *receipt = (tb_msg_Receipt){part->sequence, gap <= RECEIPT_BITS ? (uint32_t)(known << (gap - 1)) : 0};
    tb_msg_Snapshot snapshot = part->snapshot;
    snapshot.partial = true;
    return accept_snapshot(self, &snapshot, !part->more, error) &&
           ((part->more && ++self->unreported < RECEIPT_BITS / 2) || post(self, false, error));
}

bool follower_read_datagram(follower *self, tb_error *error) {
    uint8_t sealed[TB_LARGEST_DATAGRAM];
    uint8_t room[TB_LARGEST_DATAGRAM];
    ssize_t size = recv(self->datagrams, sealed, sizeof sealed, 0);
    tb_bytes bytes;
    tb_msg_ServerDatagram datagram;
    if (size < 0) {
        return fail_by_errno("read a datagram", error);
    }
    if (!tb_open_datagram(&self->channel, (tb_bytes){sealed, (size_t)size}, room, &bytes)) {
        return tb_fail(error, TB_INVALID, "a datagram's seal is wrong");
    }
    tb_arena_reset(&self->window->scratch);
    if (!tb_decode(&tb_type_ServerDatagram, bytes, &self->window->scratch, &datagram, error)) {
        return false;
    }
    note_arrival(self, datagram.has_snapshot ? datagram.snapshot.tick : self->tick, (size_t)size);
    if (is_lost(self->window)) {
        return true;
    }
    if (datagram.challenge.size == TB_CHALLENGE_SIZE) {
        memcpy(self->challenge, datagram.challenge.data, TB_CHALLENGE_SIZE);
        self->has_challenge = true;
        return post(self, true, error);
    }
    return !datagram.has_snapshot || datagram.basis != self->basis || take_part(self, &datagram, error);
}

bool follower_join(follower *self, uint16_t port, const char *world, const tb_msg_Subscribe *terms, tb_error *error) {
    tb_msg_ClientMessage hello = {.which_request = tb_msg_ClientMessage_hello_tag,
                                  .request.hello.protocol_version = TB_PROTOCOL_VERSION};
    tb_msg_ClientMessage open_udp = {.which_request = tb_msg_ClientMessage_open_udp_tag};
    tb_msg_ClientMessage subscribe = {
        .world = world, .which_request = tb_msg_ClientMessage_subscribe_tag, .request.subscribe = *terms};
    self->reader.limit = SIZE_MAX;
    self->datagrams = -1;
    bool done = dial(SOCK_STREAM, port, &self->session, error) && ask(self, &hello, error) &&
                (!self->takes_datagrams || ask(self, &open_udp, error)) && ask(self, &subscribe, error);
    while (done && !self->has_opening) {
        done = follower_read_session(self, error);
    }
    while (done && self->takes_datagrams && !self->has_challenge) {
        follower_flush(self);
        done = follower_read_datagram(self, error);
    }
    follower_flush(self);
    return done;
}

bool follower_resume(follower *self, const char *world, tb_error *error) {
    tb_msg_Command resume = {.which_action = tb_msg_Command_resume_tag};
    tb_msg_ClientMessage message = {.world = world, .which_request = tb_msg_ClientMessage_commands_tag};
    message.request.commands.commands.items = &resume;
    message.request.commands.commands.count = 1;
    self->window->start = tb_seconds();
    return ask(self, &message, error);
}

void follower_free(follower *self) {
    close(self->session);
    if (self->datagrams >= 0) {
        close(self->datagrams);
    }
    tb_frame_reader_free(&self->reader);
    tb_array_free(&self->outbox);
    tb_array_free(&self->record);
    tb_arena_free(&self->memory);
}
