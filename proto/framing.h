// Messages on a byte stream, each behind its length as a varint.
#pragma once

#include "sim/base/array.h"

enum {
    TB_PROTOCOL_VERSION = 1,   // of tumble/v1/session.proto
    TB_FRAME_PREFIX_MOST = 10, // the bytes in the longest length
};

// Writes the length that goes before a message of `size` bytes, and returns how many bytes that took.
size_t tb_frame_prefix(size_t size, uint8_t prefix[TB_FRAME_PREFIX_MOST]);

// Set `limit` and zero the rest. Memory grows with the bytes that arrive, not with the length that a peer claims.
typedef struct tb_frame_reader {
    size_t limit; // the largest message, in bytes; it may change between messages
    uint64_t size;
    unsigned prefix_bytes;
    bool has_size;
    TB_ARRAY(uint8_t) partial;
} tb_frame_reader;

typedef enum tb_frame_status {
    TB_FRAME_READY,  // here is a message; call again for the next
    TB_FRAME_MORE,   // the input is used up
    TB_FRAME_FAILED, // the stream cannot go on
} tb_frame_status;

// Takes bytes from the front of `input` until it has one message, which may point into them and lasts until the next
// call. Call it until it stops answering TB_FRAME_READY.
tb_frame_status tb_frame_read(tb_frame_reader *reader, tb_bytes *input, tb_bytes *message, tb_error *error);

// Whether a message has begun and not yet ended.
bool tb_frame_reader_is_midway(const tb_frame_reader *reader);

void tb_frame_reader_free(tb_frame_reader *reader);
