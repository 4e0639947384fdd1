#include "server/net/tcp.h"

#include "proto/framing.h"
#include "server/net/session.h"

typedef struct tcp_session {
    tb_session session;
    tb_frame_reader prefix; // reads lengths alone, since the session gathers each message within the server's budget
    uint64_t missing;       // bytes of the message whose length has been read
    bool has_spoken;
} tcp_session;

static void send_message(tb_session *session, tb_packet *packet) {
    uint8_t prefix[TB_FRAME_PREFIX_MOST];
    tb_bytes head = {prefix, tb_frame_prefix(packet->size, prefix)};
    tb_peer_send(session->peer, head, (tb_bytes){packet->data, packet->size}, packet);
}

static void close_session(tb_session *session, const tb_error *cause) {
    (void)cause;
    tb_peer_finish(session->peer);
}

static void read_prefix_byte(tcp_session *self, const uint8_t *byte) {
    if (!tb_frame_reader_is_midway(&self->prefix)) {
        tb_session_begin_message(&self->session, TB_ENCODING_PROTOBUF);
    }
    tb_bytes empty;
    tb_error cause;
    tb_frame_status status = tb_frame_read(&self->prefix, &(tb_bytes){byte, 1}, &empty, &cause);
    if (status == TB_FRAME_FAILED) {
        tb_session_end(&self->session, &cause);
    } else if (status == TB_FRAME_READY) {
        tb_session_end_message(&self->session);
    } else if (self->prefix.has_size) {
        self->missing = self->prefix.size;
        self->prefix = (tb_frame_reader){.limit = TB_LIMIT_MESSAGE};
        tb_session_announce(&self->session, self->missing);
    }
}

// Any first byte reads as a length, so without this look a short line of text would get no answer but a time-out.
static bool could_start_message(uint8_t byte) {
    enum {
        VARINT = 0,
        LENGTH_DELIMITED = 2,
    };
    int field = byte >> 3;
    int wire_type = field == tb_msg_ClientMessage_request_id_tag ? VARINT : LENGTH_DELIMITED;
    return field >= 1 && field <= tb_msg_ClientMessage_hello_tag && (byte & 7) == wire_type;
}

static size_t read_content(tcp_session *self, tb_bytes input) {
    if (!self->has_spoken && !could_start_message(input.data[0])) {
        tb_session_end(&self->session,
                       &(tb_error){TB_INVALID, "this is Tumble's game port, which takes protobuf "
                                               "messages and not HTTP; a session must open with Hello"});
        return input.size;
    }
    self->has_spoken = true;
    tb_bytes piece = {input.data, input.size < self->missing ? input.size : (size_t)self->missing};
    self->missing -= piece.size;
    tb_session_add_piece(&self->session, piece);
    if (self->missing == 0) {
        tb_session_end_message(&self->session);
    }
    return piece.size;
}

static size_t receive(void *state, tb_bytes input) {
    tcp_session *self = state;
    if (!tb_session_wants_input(&self->session)) {
        return 0;
    }
    if (self->missing) {
        return read_content(self, input);
    }
    read_prefix_byte(self, input.data);
    return 1;
}

static void destroy(void *state) {
    tb_session_release(state);
    free(state);
}

bool tb_speak_tcp(tb_peer *peer) {
    static const tb_transport transport = {send_message, close_session};
    static const tb_protocol protocol = {
        receive, tb_session_on_sent, tb_session_on_deadline, tb_session_owes_reply, tb_session_end, destroy,
    };
    tcp_session *self = calloc(1, sizeof *self);
    if (!self) {
        return false;
    }
    self->prefix.limit = TB_LIMIT_MESSAGE;
    peer->protocol = &protocol;
    peer->state = self;
    tb_session_open(&self->session, peer, &transport,
                    &(tb_session_options){.is_trusted = !peer->site->access.needs_token});
    return true;
}
