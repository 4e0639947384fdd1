// Protobuf to a message. nanopb reads the wire's tags and numbers. The walk over the fields is by our own tables, since
// pb_decode can neither allocate from an arena, nor hold over 65,535 items, nor say which field was at fault.
#include "proto/codec.h"
#include "proto/fields.h"
#include "sim/base/text.h"

#include <pb_decode.h>
#include <string.h>

// An arena keeps all that a list outgrows, so a list that reaches this length has the rest of its values counted.
enum {
    LONG_LIST = 32
};

typedef struct decoder {
    tb_arena *arena;
    tb_error *error;
    int depth;
} decoder;

// A stream over memory, whose unread bytes are those just before `end`.
typedef struct source {
    pb_istream_t stream;
    const uint8_t *end;
} source;

static bool decode_message(decoder *self, const tb_message_type *type, tb_bytes input, void *message,
                           const tb_place *place);

static source open_source(tb_bytes input) {
    return (source){pb_istream_from_buffer(input.data, input.size), input.size ? input.data + input.size : NULL};
}

static bool fail_wire(decoder *self, const source *from, const tb_place *place) {
    const char *cause = from->stream.errmsg ? from->stream.errmsg : "end-of-stream";
    return tb_invalid_in(place, self->error, "the protobuf is cut short or garbled (%s)", cause);
}

static bool read_delimited(decoder *self, source *from, tb_bytes *content, const tb_place *place) {
    uint64_t size = 0;
    if (!pb_decode_varint(&from->stream, &size) || size > from->stream.bytes_left) {
        return fail_wire(self, from, place);
    }
    *content = (tb_bytes){from->end - from->stream.bytes_left, (size_t)size};
    return pb_read(&from->stream, NULL, content->size) || fail_wire(self, from, place);
}

static bool decode_number(decoder *self, const tb_field *field, source *from, void *value, const tb_place *place) {
    float single = 0;
    double real = 0;
    uint64_t bits = 0;
    if (field->kind == TB_FIELD_FLOAT) {
        if (pb_decode_fixed32(&from->stream, &single)) {
            return tb_store_real(field, single, value, place, self->error);
        }
    } else if (field->kind == TB_FIELD_DOUBLE) {
        if (pb_decode_fixed64(&from->stream, &real)) {
            return tb_store_real(field, real, value, place, self->error);
        }
    } else if (pb_decode_varint(&from->stream, &bits)) {
        return tb_store_integer(field, bits, value, place, self->error);
    }
    return fail_wire(self, from, place);
}

static bool decode_value(decoder *self, const tb_field *field, source *from, void *value, const tb_place *place) {
    if (tb_wire_type(field) != PB_WT_STRING) {
        return decode_number(self, field, from, value, place);
    }
    tb_bytes content = {0};
    if (!read_delimited(self, from, &content, place)) {
        return false;
    }
    if (field->kind == TB_FIELD_MESSAGE) {
        return decode_message(self, field->message, content, value, place);
    }
    if (field->kind == TB_FIELD_STRING && tb_utf8_span(content) != content.size) {
        return tb_invalid_in(place, self->error, "the text is not UTF-8, or holds a NUL");
    }
    return tb_store_bytes(field, content, self->arena, value) || tb_fail_arena(place, self->arena, self->error);
}

// Reads `count` values that follow one another with no tags between.
static bool decode_values(decoder *self, const tb_field *field, source *from, size_t count, void *message,
                          const tb_place *whole) {
    tb_place place = *whole;
    if (tb_is_repeated(field)) {
        place.index = tb_field_values(field, message).count;
    }
    if (field->form == TB_FORM_VECTOR && place.index + count > field->length) {
        return tb_fail_vector_length(whole, field, place.index + count, self->error);
    }
    unsigned char *values = tb_field_add(field, message, count, self->arena);
    if (!values) {
        return tb_fail_arena(whole, self->arena, self->error);
    }
    for (size_t i = 0; i < count; i++, place.index++) {
        if (!decode_value(self, field, from, values + i * field->value_size, &place)) {
            return false;
        }
    }
    return true;
}

static size_t count_packed(const tb_field *field, tb_bytes content) {
    if (tb_wire_type(field) != PB_WT_VARINT) {
        return content.size / field->value_size;
    }
    size_t count = 0;
    for (size_t i = 0; i < content.size; i++) {
        count += content.data[i] < 0x80;
    }
    return count;
}

// `ahead` is at one of the field's values, which is counted too. What is garbled is left for the decoding to report.
static size_t count_unpacked(const tb_field *field, source ahead) {
    pb_wire_type_t wire_type = tb_wire_type(field);
    uint32_t number = field->number;
    bool at_end = false;
    size_t count = 0;
    do {
        count += number == field->number;
    } while (pb_skip_field(&ahead.stream, wire_type) && pb_decode_tag(&ahead.stream, &wire_type, &number, &at_end));
    return count;
}

static bool decode_field(decoder *self, const tb_field *field, pb_wire_type_t wire_type, source *from, void *message,
                         const tb_place *parent) {
    tb_place place = {parent, field->name, TB_NO_INDEX};
    if (wire_type == tb_wire_type(field)) {
        if (field->form == TB_FORM_LIST && tb_field_values(field, message).count == LONG_LIST &&
            !tb_field_reserve(field, message, count_unpacked(field, *from), self->arena)) {
            return tb_fail_arena(&place, self->arena, self->error);
        }
        return decode_values(self, field, from, 1, message, &place);
    }
    if (wire_type != PB_WT_STRING || !tb_is_repeated(field)) {
        return tb_invalid_in(&place, self->error, "the protobuf has wire type %d where %d belongs", (int)wire_type,
                             (int)tb_wire_type(field));
    }
    tb_bytes content = {0};
    if (!read_delimited(self, from, &content, &place)) {
        return false;
    }
    source packed = open_source(content);
    return decode_values(self, field, &packed, count_packed(field, content), message, &place) &&
           (packed.stream.bytes_left == 0 || fail_wire(self, &packed, &place));
}

static bool check_vectors(decoder *self, const tb_message_type *type, const void *message, const tb_place *parent) {
    for (size_t i = 0; i < type->field_count; i++) {
        const tb_field *field = &type->fields[i];
        size_t count = field->form == TB_FORM_VECTOR ? tb_field_values(field, message).count : 0;
        if (count != 0 && count != field->length) {
            return tb_fail_vector_length(&(tb_place){parent, field->name, TB_NO_INDEX}, field, count, self->error);
        }
    }
    return true;
}

static bool decode_message(decoder *self, const tb_message_type *type, tb_bytes input, void *message,
                           const tb_place *place) {
    if (++self->depth > TB_DEEPEST_MESSAGE) {
        return tb_invalid_in(place, self->error, "messages are nested too deeply");
    }
    source from = open_source(input);
    while (from.stream.bytes_left > 0) {
        pb_wire_type_t wire_type = PB_WT_VARINT;
        uint32_t number = 0;
        bool at_end = false;
        if (!pb_decode_tag(&from.stream, &wire_type, &number, &at_end)) {
            return fail_wire(self, &from, place);
        }
        if (number == 0) {
            return tb_invalid_in(place, self->error, "the protobuf is garbled (field number 0)");
        }
        // A field that we do not know comes from a newer peer, and is skipped.
        const tb_field *field = tb_field_numbered(type, number);
        if (!field && !pb_skip_field(&from.stream, wire_type)) {
            return fail_wire(self, &from, place);
        }
        if (field && !decode_field(self, field, wire_type, &from, message, place)) {
            return false;
        }
    }
    self->depth--;
    return check_vectors(self, type, message, place);
}

bool tb_decode(const tb_message_type *type, tb_bytes input, tb_arena *arena, void *message, tb_error *error) {
    memset(message, 0, type->size);
    return decode_message(&(decoder){.arena = arena, .error = error}, type, input, message, NULL);
}
