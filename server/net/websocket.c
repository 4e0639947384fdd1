#include "server/net/websocket.h"

#include "server/net/sha1.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <wslay/wslay.h>

enum {
    KEY_LENGTH = 24, // sixteen bytes in base 64
    FINAL_FRAME = 0x80,
};

// wslay reads the frames and writes those for control. We write data frames, since wslay would copy each packet.
typedef struct websocket {
    tb_session session;
    wslay_event_context_ptr frames;
    tb_bytes input; // what wslay has yet to take, during `receive`
    bool is_data_frame;
} websocket;

static void send_message(tb_session *session, tb_packet *packet) {
    uint8_t head[10] = {FINAL_FRAME};
    head[0] |= session->options.encoding == TB_ENCODING_JSON ? WSLAY_TEXT_FRAME : WSLAY_BINARY_FRAME;
    size_t length_bytes = packet->size < 126 ? 0 : packet->size <= UINT16_MAX ? 2 : 8;
    head[1] = length_bytes == 0 ? (uint8_t)packet->size : length_bytes == 2 ? 126 : 127;
    for (size_t i = 0; i < length_bytes; i++) {
        head[2 + i] = (uint8_t)((uint64_t)packet->size >> (8 * (length_bytes - 1 - i)));
    }
    tb_peer_send(session->peer, (tb_bytes){head, 2 + length_bytes}, (tb_bytes){packet->data, packet->size}, packet);
}

static void close_session(tb_session *session, const tb_error *cause) {
    websocket *self = (websocket *)session;
    bool is_stopping = !tb_host_check_running(session->peer->site->host, NULL);
    uint16_t status = is_stopping ? WSLAY_CODE_GOING_AWAY : WSLAY_CODE_NORMAL_CLOSURE;
    if (cause) {
        status = cause->code == TB_TOO_LARGE ? WSLAY_CODE_MESSAGE_TOO_BIG : WSLAY_CODE_POLICY_VIOLATION;
    }
    wslay_event_queue_close(self->frames, status, NULL, 0);
    wslay_event_send(self->frames);
    tb_peer_finish(session->peer);
}

static ssize_t give_input(wslay_event_context_ptr frames, uint8_t *space, size_t size, int flags, void *state) {
    (void)flags;
    websocket *self = state;
    if (self->input.size == 0 || !tb_session_wants_input(&self->session)) {
        wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    size = size < self->input.size ? size : self->input.size;
    memcpy(space, self->input.data, size);
    self->input = (tb_bytes){self->input.data + size, self->input.size - size};
    return (ssize_t)size;
}

// Takes everything, so that a control frame is never left half sent with a data frame behind it.
static ssize_t send_control(wslay_event_context_ptr frames, const uint8_t *data, size_t size, int flags, void *state) {
    (void)frames, (void)flags;
    tb_peer_send(((tb_session *)state)->peer, (tb_bytes){data, size}, (tb_bytes){0}, NULL);
    return (ssize_t)size;
}

static void begin_frame(wslay_event_context_ptr frames, const struct wslay_event_on_frame_recv_start_arg *frame,
                        void *state) {
    (void)frames;
    websocket *self = state;
    self->is_data_frame = frame->opcode <= WSLAY_BINARY_FRAME;
    if (frame->opcode == WSLAY_TEXT_FRAME || frame->opcode == WSLAY_BINARY_FRAME) {
        tb_session_begin_message(state, frame->opcode == WSLAY_TEXT_FRAME ? TB_ENCODING_JSON : TB_ENCODING_PROTOBUF);
    }
    if (self->is_data_frame) {
        tb_session_announce(state, frame->payload_length);
    }
}

static void take_piece(wslay_event_context_ptr frames, const struct wslay_event_on_frame_recv_chunk_arg *piece,
                       void *state) {
    (void)frames;
    if (((websocket *)state)->is_data_frame) {
        tb_session_add_piece(state, (tb_bytes){piece->data, piece->data_length});
    }
}

static void end_message(wslay_event_context_ptr frames, const struct wslay_event_on_msg_recv_arg *message,
                        void *state) {
    (void)frames;
    if (!wslay_is_ctrl_frame(message->opcode)) {
        tb_session_end_message(state);
    }
}

// wslay stops reading once the peer has closed or broken the protocol, and has then queued the fitting close frame.
static size_t receive(void *state, tb_bytes input) {
    websocket *self = state;
    self->input = input;
    if (wslay_event_recv(self->frames) < 0 || wslay_event_send(self->frames) < 0) {
        tb_peer_drop(self->session.peer);
    } else if (!wslay_event_get_read_enabled(self->frames)) {
        tb_peer_finish(self->session.peer);
    }
    return input.size - self->input.size;
}

static void destroy(void *state) {
    websocket *self = state;
    tb_session_release(&self->session);
    wslay_event_context_free(self->frames);
    free(self);
}

bool tb_is_websocket_handshake(const tb_http_head *head) {
    const char *version = tb_http_header(head, "Sec-WebSocket-Version");
    const char *key = tb_http_header(head, "Sec-WebSocket-Key");
    return strcmp(head->method, "GET") == 0 && tb_http_header_lists(head, "Connection", "upgrade") &&
           tb_http_header_lists(head, "Upgrade", "websocket") && version && strcmp(version, "13") == 0 && key &&
           strlen(key) == KEY_LENGTH;
}

static void answer_handshake(tb_peer *peer, const char *key) {
    char text[256];
    int size = snprintf(text, sizeof text, "%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
    uint8_t digest[TB_SHA1_SIZE];
    tb_sha1((tb_bytes){(uint8_t *)text, (size_t)size}, digest);
    char proof[sodium_base64_ENCODED_LEN(TB_SHA1_SIZE, sodium_base64_VARIANT_ORIGINAL)];
    sodium_bin2base64(proof, sizeof proof, digest, sizeof digest, sodium_base64_VARIANT_ORIGINAL);
    size = snprintf(text, sizeof text,
                    "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                    "Sec-WebSocket-Accept: %s\r\n\r\n",
                    proof);
    tb_peer_send(peer, (tb_bytes){(uint8_t *)text, (size_t)size}, (tb_bytes){0}, NULL);
}

bool tb_speak_websocket(tb_peer *peer, const tb_http_head *head, const tb_session_options *options) {
    static const tb_transport transport = {send_message, close_session};
    static const tb_protocol protocol = {
        receive, tb_session_on_sent, tb_session_on_deadline, tb_session_owes_reply, tb_session_end, destroy,
    };
    static const struct wslay_event_callbacks callbacks = {
        .recv_callback = give_input,
        .send_callback = send_control,
        .on_frame_recv_start_callback = begin_frame,
        .on_frame_recv_chunk_callback = take_piece,
        .on_msg_recv_callback = end_message,
    };
    websocket *self = calloc(1, sizeof *self);
    if (!self || wslay_event_context_server_init(&self->frames, &callbacks, self) != 0) {
        free(self);
        return false;
    }

    // The session gathers messages and limits their size.
    wslay_event_config_set_no_buffering(self->frames, true);
    wslay_event_config_set_max_recv_msg_length(self->frames, INT64_MAX);
    answer_handshake(peer, tb_http_header(head, "Sec-WebSocket-Key"));
    peer->protocol = &protocol;
    peer->state = self;
    tb_session_open(&self->session, peer, &transport, options);
    return true;
}
