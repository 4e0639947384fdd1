// An encoded message, shared by every connection that is sending it.
//
// Any thread may make one. Once it is handed to the loop thread, only that thread holds and releases it.
#pragma once

#include "proto/codec.h"

typedef enum tb_encoding {
    TB_ENCODING_PROTOBUF,
    TB_ENCODING_JSON,
    TB_ENCODING_COUNT,
} tb_encoding;

typedef struct tb_packet {
    size_t references;
    size_t waiting_writes; // of connections that are behind
    size_t size;
    uint8_t data[];
} tb_packet;

#define TB_TEXT_BYTES(literal) ((tb_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

// These return one reference, or NULL on failure.
tb_packet *tb_packet_copy(tb_bytes content);
tb_packet *tb_packet_join(const tb_bytes *pieces, size_t count);
tb_packet *tb_packet_encode(const tb_msg_ServerMessage *message, tb_encoding encoding, tb_error *error);
tb_packet *tb_packet_error(uint32_t request_id, const tb_msg_Error *error, tb_encoding encoding);

// The message's content without the ServerMessage round it, as HTTP sends it.
tb_packet *tb_packet_encode_content(const tb_msg_ServerMessage *message, tb_encoding encoding, tb_error *error);

// Both allow NULL.
tb_packet *tb_packet_hold(tb_packet *packet);
void tb_packet_release(tb_packet *packet);

// A ServerMessage whose content is `member`, such as TB_SERVER_MESSAGE(stream_end, .reason = "deleted").
#define TB_SERVER_MESSAGE(member, ...)                                                                                 \
    ((tb_msg_ServerMessage){.which_content = tb_msg_ServerMessage_##member##_tag, .content.member = {__VA_ARGS__}})
