// A message to protobuf, in two walks however deep it is: one that measures each delimited part, and one that writes.
#include "proto/codec.h"
#include "proto/fields.h"

#include <pb_encode.h>

typedef struct encoder {
    pb_ostream_t stream; // has no callback while measuring
    TB_ARRAY(size_t) sizes;
    size_t next_size;
} encoder;

typedef bool content_writer(encoder *self, const tb_field *field, tb_values values);

static bool write_message(encoder *self, const tb_message_type *type, const void *message);

static bool write_delimited(encoder *self, const tb_field *field, tb_values values, content_writer *write_content) {
    if (!pb_encode_tag(&self->stream, PB_WT_STRING, field->number)) {
        return false;
    }
    if (self->stream.callback) {
        return pb_encode_varint(&self->stream, self->sizes.items[self->next_size++]) &&
               write_content(self, field, values);
    }
    size_t slot = self->sizes.count;
    size_t start = self->stream.bytes_written;
    if (!tb_push(&self->sizes, 0) || !write_content(self, field, values)) {
        return false;
    }
    self->sizes.items[slot] = self->stream.bytes_written - start;
    return pb_encode_varint(&self->stream, self->sizes.items[slot]);
}

static bool write_numbers(encoder *self, const tb_field *field, tb_values values) {
    pb_wire_type_t wire_type = tb_wire_type(field);
    if (wire_type != PB_WT_VARINT && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) {
        return pb_write(&self->stream, values.first, values.count * field->value_size);
    }
    bool written = true;
    for (size_t i = 0; written && i < values.count; i++) {
        const void *value = values.first + i * field->value_size;
        if (wire_type == PB_WT_VARINT) {
            written = pb_encode_varint(&self->stream, tb_load_integer(field, value));
        } else {
            written = (wire_type == PB_WT_32BIT ? pb_encode_fixed32 : pb_encode_fixed64)(&self->stream, value);
        }
    }
    return written;
}

// One message, string or bytes.
static bool write_item(encoder *self, const tb_field *field, tb_values item) {
    if (field->kind == TB_FIELD_MESSAGE) {
        return write_message(self, field->message, item.first);
    }
    tb_bytes content = tb_load_bytes(field, item.first);
    if (field->kind == TB_FIELD_BYTES) {
        return content.size == 0 || pb_write(&self->stream, content.data, content.size);
    }
    bool written = true;
    while (written && content.size > 0) {
        uint8_t spare[2];
        tb_bytes run = tb_next_utf8(&content, spare);
        written = pb_write(&self->stream, run.data, run.size);
    }
    return written;
}

static bool write_field(encoder *self, const tb_field *field, tb_values values) {
    if (tb_wire_type(field) == PB_WT_STRING) {
        bool written = true;
        for (size_t i = 0; written && i < values.count; i++) {
            written = write_delimited(self, field, (tb_values){values.first + i * field->value_size, 1}, write_item);
        }
        return written;
    }
    if (tb_is_repeated(field)) {
        return write_delimited(self, field, values, write_numbers);
    }
    return pb_encode_tag(&self->stream, tb_wire_type(field), field->number) && write_numbers(self, field, values);
}

static bool write_message(encoder *self, const tb_message_type *type, const void *message) {
    for (size_t i = 0; i < type->field_count; i++) {
        const tb_field *field = &type->fields[i];
        tb_values values = tb_field_values(field, message);
        if (!tb_field_is_default(field, values) && !write_field(self, field, values)) {
            return false;
        }
    }
    return true;
}

bool tb_encode(const tb_message_type *type, const void *message, tb_arena *arena, tb_bytes *output, tb_error *error) {
    encoder self = {.stream = PB_OSTREAM_SIZING};
    bool measured = write_message(&self, type, message);
    size_t size = self.stream.bytes_written;
    uint8_t *buffer = measured ? TB_NEW_RAW(arena, uint8_t, size) : NULL;
    self.stream = pb_ostream_from_buffer(buffer, size);
    bool written = buffer && write_message(&self, type, message);
    tb_array_free(&self.sizes);
    *output = (tb_bytes){buffer, written ? size : 0};
    return written || tb_fail_arena(NULL, arena, error);
}
