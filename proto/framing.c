#include "proto/framing.h"

#include <inttypes.h>
#include <pb_encode.h>
#include <string.h>

enum {
    KEPT_BYTES = 1 << 16
}; // a larger buffer is given back, so that one upload does not cost a session for ever

size_t tb_frame_prefix(size_t size, uint8_t prefix[TB_FRAME_PREFIX_MOST]) {
    pb_ostream_t stream = pb_ostream_from_buffer(prefix, TB_FRAME_PREFIX_MOST);
    pb_encode_varint(&stream, size);
    return stream.bytes_written;
}

static tb_bytes take(tb_bytes *input, size_t size) {
    tb_bytes taken = {input->data, size};
    *input = (tb_bytes){size ? input->data + size : input->data, input->size - size};
    return taken;
}

static bool read_prefix(tb_frame_reader *reader, tb_bytes *input, tb_error *error) {
    while (!reader->has_size && input->size > 0) {
        uint8_t byte = *take(input, 1).data;
        if (reader->prefix_bytes == TB_FRAME_PREFIX_MOST - 1 && byte > 1) {
            return tb_fail(error, TB_INVALID, "a message's length is not a varint");
        }
        reader->size |= (uint64_t)(byte & 0x7F) << (7 * reader->prefix_bytes++);
        reader->has_size = byte < 0x80;
        if (reader->size > reader->limit) {
            return tb_fail(error, TB_TOO_LARGE, "a message of %s%" PRIu64 " bytes is over the limit of %zu",
                           reader->has_size ? "" : "at least ", reader->size, reader->limit);
        }
    }
    return true;
}

tb_frame_status tb_frame_read(tb_frame_reader *reader, tb_bytes *input, tb_bytes *message, tb_error *error) {
    if (reader->partial.count == 0 && reader->partial.capacity > KEPT_BYTES) {
        tb_array_free(&reader->partial);
    }
    if (!read_prefix(reader, input, error)) {
        return TB_FRAME_FAILED;
    }
    size_t missing = (size_t)reader->size - reader->partial.count;
    if (!reader->has_size || (missing > 0 && input->size == 0)) {
        return TB_FRAME_MORE;
    }
    tb_bytes piece = take(input, missing < input->size ? missing : input->size);
    if (piece.size == reader->size) {
        *message = piece;
    } else {
        if (!tb_reserve(&reader->partial, reader->partial.count + piece.size)) {
            (void)tb_fail_memory(error);
            return TB_FRAME_FAILED;
        }
        memcpy(reader->partial.items + reader->partial.count, piece.data, piece.size);
        reader->partial.count += piece.size;
        if (piece.size < missing) {
            return TB_FRAME_MORE;
        }
        *message = (tb_bytes){reader->partial.items, reader->partial.count};
    }
    reader->size = reader->partial.count = reader->prefix_bytes = 0;
    reader->has_size = false;
    return TB_FRAME_READY;
}

bool tb_frame_reader_is_midway(const tb_frame_reader *reader) {
    return reader->prefix_bytes > 0;
}

void tb_frame_reader_free(tb_frame_reader *reader) {
    tb_array_free(&reader->partial);
}
