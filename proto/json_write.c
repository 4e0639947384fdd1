// A message to JSON. cJSON's printer is not used, since it changes doubles and would need a node for every number.
#include "proto/base64.h"
#include "proto/codec.h"
#include "proto/decimal.h"
#include "proto/fields.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct writer {
    TB_ARRAY(char) text;
    tb_json_style style;
    tb_error *error;
} writer;

static bool write_message(writer *self, const tb_message_type *type, const void *message, const tb_place *parent);

static bool make_room(writer *self, size_t size) {
    return tb_reserve(&self->text, self->text.count + size) || tb_fail_memory(self->error);
}

static bool put(writer *self, const char *text, size_t length) {
    if (!make_room(self, length)) {
        return false;
    }
    memcpy(self->text.items + self->text.count, text, length);
    self->text.count += length;
    return true;
}

static inline bool put_text(writer *self, const char *text) {
    return put(self, text, strlen(text));
}

static bool put_quoted(writer *self, const char *word) {
    return put_text(self, "\"") && put_text(self, word) && put_text(self, "\"");
}

static bool put_escaped(writer *self, char character) {
    char escape[8] = {'\\', character};
    if (character == '\n') {
        escape[1] = 'n';
    } else if ((unsigned char)character < ' ') {
        snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)character);
    } else if (character != '"' && character != '\\') {
        return put(self, &character, 1);
    }
    return put_text(self, escape);
}

static bool write_string(writer *self, tb_bytes text) {
    bool written = put_text(self, "\"");
    while (written && text.size > 0) {
        uint8_t spare[2];
        tb_bytes run = tb_next_utf8(&text, spare);
        for (size_t i = 0; written && i < run.size; i++) {
            written = put_escaped(self, (char)run.data[i]);
        }
    }
    return written && put_text(self, "\"");
}

static bool write_bytes(writer *self, tb_bytes bytes) {
    if (!put_text(self, "\"") || !make_room(self, tb_base64_length(bytes.size))) {
        return false;
    }
    tb_base64_write(bytes, self->text.items + self->text.count);
    self->text.count += tb_base64_length(bytes.size);
    return put_text(self, "\"");
}

static bool write_real(writer *self, const tb_field *field, const void *value, const tb_place *place) {
    bool single = field->kind == TB_FIELD_FLOAT;
    double number = single ? *(const float *)value : *(const double *)value;
    if (!isfinite(number)) {
        return tb_invalid_in(place, self->error, "the number is not finite, which JSON cannot carry");
    }
    char text[TB_DECIMAL_SIZE];
    return put(self, text, single ? tb_format_float((float)number, text) : tb_format_double(number, text));
}

static bool write_integer(writer *self, const tb_field *field, uint64_t bits) {
    const char *name = field->kind == TB_FIELD_ENUM ? tb_enum_name(field, (int64_t)bits) : NULL;
    if (name) {
        return put_quoted(self, name);
    }
    bool negative = field->kind != TB_FIELD_UINT64 && (int64_t)bits < 0;
    char text[TB_DECIMAL_SIZE] = "-";
    return put(self, text, negative + tb_format_unsigned(negative ? -bits : bits, text + negative));
}

static bool write_value(writer *self, const tb_field *field, const void *value, const tb_place *place) {
    switch (field->kind) {
    case TB_FIELD_FLOAT:
    case TB_FIELD_DOUBLE:
        return write_real(self, field, value, place);
    case TB_FIELD_BOOL:
        return put_text(self, *(const bool *)value ? "true" : "false");
    case TB_FIELD_STRING:
        return write_string(self, tb_load_bytes(field, value));
    case TB_FIELD_BYTES:
        return write_bytes(self, tb_load_bytes(field, value));
    case TB_FIELD_MESSAGE:
        return write_message(self, field->message, value, place);
    default:
        return write_integer(self, field, tb_load_integer(field, value));
    }
}

static bool write_field(writer *self, const tb_field *field, tb_values values, const tb_place *parent) {
    tb_place place = {parent, field->name, TB_NO_INDEX};
    if (!put_quoted(self, field->name) || !put_text(self, ":")) {
        return false;
    }
    if (!tb_is_repeated(field)) {
        return write_value(self, field, values.first, &place);
    }
    bool written = put_text(self, "[");
    for (place.index = 0; written && place.index < values.count; place.index++) {
        written = (place.index == 0 || put_text(self, ",")) &&
                  write_value(self, field, values.first + place.index * field->value_size, &place);
    }
    return written && put_text(self, "]");
}

static bool write_message(writer *self, const tb_message_type *type, const void *message, const tb_place *parent) {
    bool written = put_text(self, "{");
    bool first = true;
    for (size_t i = 0; written && i < type->field_count; i++) {
        const tb_field *field = &type->fields[i];
        tb_values values = tb_field_values(field, message);
        bool is_list = field->form == TB_FORM_LIST && (!field->is_on_request || values.first);
        bool is_plain = field->form == TB_FORM_PLAIN && !field->is_on_request;
        bool always = self->style == TB_JSON_FULL && (is_plain || is_list);
        if (always || !tb_field_is_default(field, values)) {
            written = (first || put_text(self, ",")) && write_field(self, field, values, parent);
            first = false;
        }
    }
    return written && put_text(self, "}");
}

bool tb_encode_json(const tb_message_type *type, const void *message, tb_json_style style, tb_arena *arena,
                    tb_bytes *output, tb_error *error) {
    // The text grows on the heap, since an arena would keep every buffer that it outgrew.
    writer self = {.style = style, .error = error};
    bool written = write_message(&self, type, message, NULL);
    if (written) {
        *output = (tb_bytes){tb_arena_copy(arena, self.text.items, self.text.count), self.text.count};
        written = output->data || tb_fail_arena(NULL, arena, error);
    }
    tb_array_free(&self.text);
    return written;
}
