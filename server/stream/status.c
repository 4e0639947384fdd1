#include "server/stream/status.h"

#include "proto/framing.h"

#include <string.h>

// Both encodings take a message's fields in any order, so the status can go after the rest.

// It is a tag of one byte, a length and the snapshot's fields.
static tb_packet *add_protobuf(const tb_packet *message, const tb_msg_PlayerStatus *status, tb_arena *scratch) {
    tb_bytes added;
    if (!tb_encode(&tb_type_Snapshot, &(tb_msg_Snapshot){.has_player = true, .player = *status}, scratch, &added,
                   NULL)) {
        return NULL;
    }
    size_t start = 1;
    while (message->data[start++] & 0x80) {
    }
    tb_bytes fields = {message->data + start, message->size - start};
    uint8_t length[TB_FRAME_PREFIX_MOST];
    const tb_bytes pieces[] = {
        {message->data, 1}, {length, tb_frame_prefix(fields.size + added.size, length)}, fields, added};
    return tb_packet_join(pieces, TB_COUNT(pieces));
}

// It ends by closing the snapshot, which is never empty, and then the message.
static tb_packet *add_json(const tb_packet *message, const tb_msg_PlayerStatus *status, tb_arena *scratch) {
    tb_bytes added;
    if (!tb_encode_json(&tb_type_PlayerStatus, status, TB_JSON_FULL, scratch, &added, NULL)) {
        return NULL;
    }
    const tb_bytes pieces[] = {
        {message->data, message->size - strlen("}}")}, TB_TEXT_BYTES(",\"player\":"), added, TB_TEXT_BYTES("}}")};
    return tb_packet_join(pieces, TB_COUNT(pieces));
}

tb_packet *tb_add_status(const tb_packet *snapshot, const tb_msg_PlayerStatus *status, tb_encoding encoding) {
    tb_arena scratch = {0};
    tb_packet *packet = (encoding == TB_ENCODING_JSON ? add_json : add_protobuf)(snapshot, status, &scratch);
    tb_arena_free(&scratch);
    return packet;
}
