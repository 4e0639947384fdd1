// The few of nanopb's functions that our codecs call, for streams over memory. Its own come only compiled for the host.
#include <pb_decode.h>
#include <pb_encode.h>

enum {
    LONGEST_VARINT = 10
};

pb_istream_t pb_istream_from_buffer(const pb_byte_t *buf, size_t msglen) {
    return (pb_istream_t){.state = (void *)buf, .bytes_left = msglen};
}

bool pb_read(pb_istream_t *stream, pb_byte_t *buf, size_t count) {
    if (count > stream->bytes_left) {
        return false;
    }
    if (buf) {
        memcpy(buf, stream->state, count);
    }
    stream->state = (pb_byte_t *)stream->state + count;
    stream->bytes_left -= count;
    return true;
}

// WebAssembly is little-endian, like the wire.
bool pb_decode_fixed32(pb_istream_t *stream, void *dest) {
    return pb_read(stream, dest, sizeof(uint32_t));
}

bool pb_decode_fixed64(pb_istream_t *stream, void *dest) {
    return pb_read(stream, dest, sizeof(uint64_t));
}

bool pb_decode_varint(pb_istream_t *stream, uint64_t *dest) {
    *dest = 0;
    pb_byte_t byte = 0;
    for (int i = 0; i < LONGEST_VARINT && pb_read(stream, &byte, 1); i++) {
        *dest |= (uint64_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80) {
            return true;
        }
    }
    return false;
}

bool pb_decode_tag(pb_istream_t *stream, pb_wire_type_t *wire_type, uint32_t *tag, bool *eof) {
    *eof = stream->bytes_left == 0;
    uint64_t key = 0;
    bool is_read = pb_decode_varint(stream, &key) && key <= UINT32_MAX;
    *wire_type = (pb_wire_type_t)(key & 7);
    *tag = (uint32_t)(key >> 3);
    return is_read;
}

bool pb_skip_field(pb_istream_t *stream, pb_wire_type_t wire_type) {
    uint64_t number = 0;
    switch (wire_type) {
    case PB_WT_VARINT:
        return pb_decode_varint(stream, &number);
    case PB_WT_32BIT:
        return pb_decode_fixed32(stream, &number);
    case PB_WT_64BIT:
        return pb_decode_fixed64(stream, &number);
    case PB_WT_STRING:
        return pb_decode_varint(stream, &number) && number <= SIZE_MAX && pb_read(stream, NULL, (size_t)number);
    default:
        return false;
    }
}

static bool write_to_memory(pb_ostream_t *stream, const pb_byte_t *bytes, size_t count) {
    memcpy((pb_byte_t *)stream->state + stream->bytes_written, bytes, count);
    return true;
}

pb_ostream_t pb_ostream_from_buffer(pb_byte_t *buf, size_t bufsize) {
    return (pb_ostream_t){.callback = write_to_memory, .state = buf, .max_size = bufsize};
}

// A stream with no callback only counts.
bool pb_write(pb_ostream_t *stream, const pb_byte_t *buf, size_t count) {
    if (stream->callback &&
        (count > stream->max_size - stream->bytes_written || !stream->callback(stream, buf, count))) {
        return false;
    }
    stream->bytes_written += count;
    return true;
}

bool pb_encode_varint(pb_ostream_t *stream, uint64_t value) {
    pb_byte_t bytes[LONGEST_VARINT];
    size_t count = 0;
    for (; value >= 0x80; value >>= 7) {
        bytes[count++] = (pb_byte_t)(value | 0x80);
    }
    bytes[count++] = (pb_byte_t)value;
    return pb_write(stream, bytes, count);
}

bool pb_encode_tag(pb_ostream_t *stream, pb_wire_type_t wiretype, uint32_t field_number) {
    return pb_encode_varint(stream, (uint64_t)field_number << 3 | wiretype);
}

bool pb_encode_fixed32(pb_ostream_t *stream, const void *value) {
    return pb_write(stream, value, sizeof(uint32_t));
}

bool pb_encode_fixed64(pb_ostream_t *stream, const void *value) {
    return pb_write(stream, value, sizeof(uint64_t));
}
