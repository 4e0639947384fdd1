#include "server/host/packet.h"

#include "proto/schema.h"

#include <string.h>

tb_packet *tb_packet_join(const tb_bytes *pieces, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += pieces[i].size;
    }
    tb_packet *packet = malloc(sizeof *packet + size);
    if (!packet) {
        return NULL;
    }
    *packet = (tb_packet){.references = 1};
    for (size_t i = 0; i < count; i++) {
        memcpy(packet->data + packet->size, pieces[i].size ? pieces[i].data : (const uint8_t *)"", pieces[i].size);
        packet->size += pieces[i].size;
    }
    return packet;
}

tb_packet *tb_packet_copy(tb_bytes content) {
    return tb_packet_join(&content, 1);
}

static tb_packet *encode(const tb_message_type *type, const void *message, tb_encoding encoding, tb_json_style style,
                         tb_error *error) {
    tb_arena arena = {0};
    tb_bytes bytes;
    bool encoded = encoding == TB_ENCODING_JSON ? tb_encode_json(type, message, style, &arena, &bytes, error)
                                                : tb_encode(type, message, &arena, &bytes, error);
    tb_packet *packet = encoded ? tb_packet_copy(bytes) : NULL;
    if (encoded && !packet) {
        (void)tb_fail_memory(error);
    }
    tb_arena_free(&arena);
    return packet;
}

// A scene is mostly defaults, and reads best without them.
static tb_json_style style_of(const tb_msg_ServerMessage *message) {
    return message->which_content == tb_msg_ServerMessage_scene_tag ? TB_JSON_SPARSE : TB_JSON_FULL;
}

tb_packet *tb_packet_encode(const tb_msg_ServerMessage *message, tb_encoding encoding, tb_error *error) {
    return encode(&tb_type_ServerMessage, message, encoding, style_of(message), error);
}

// NULL unless the message is a file.
static const tb_bytes *file_of(const tb_msg_ServerMessage *message) {
    switch (message->which_content) {
    case tb_msg_ServerMessage_recording_tag:
        return &message->content.recording.file;
    case tb_msg_ServerMessage_checkpoint_tag:
        return &message->content.checkpoint.file;
    case tb_msg_ServerMessage_scene_file_tag:
        return &message->content.scene_file.file;
    default:
        return NULL;
    }
}

tb_packet *tb_packet_encode_content(const tb_msg_ServerMessage *message, tb_encoding encoding, tb_error *error) {
    const tb_bytes *file = file_of(message);
    if (file) {
        tb_packet *packet = tb_packet_copy(*file);
        if (!packet) {
            (void)tb_fail_memory(error);
        }
        return packet;
    }
    const tb_message_type *type = tb_field_numbered(&tb_type_ServerMessage, message->which_content)->message;
    return encode(type, &message->content, encoding, style_of(message), error);
}

tb_packet *tb_packet_error(uint32_t request_id, const tb_msg_Error *error, tb_encoding encoding) {
    tb_msg_ServerMessage message = TB_SERVER_MESSAGE(error, 0);
    message.content.error = *error;
    message.request_id = request_id;
    tb_error ignored;
    return encode(&tb_type_ServerMessage, &message, encoding, TB_JSON_SPARSE, &ignored);
}

tb_packet *tb_packet_hold(tb_packet *packet) {
    if (packet) {
        packet->references++;
    }
    return packet;
}

void tb_packet_release(tb_packet *packet) {
    if (packet && --packet->references == 0) {
        free(packet);
    }
}
