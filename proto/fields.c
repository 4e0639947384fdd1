#include "proto/fields.h"

#include "proto/codec.h"
#include "sim/base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    PATH_SIZE = 200
};

// Any TB_ARRAY.
typedef struct __attribute__((may_alias)) any_list {
    unsigned char *items;
    size_t count, capacity;
} any_list;

static void prepend_step(const tb_place *place, char path[PATH_SIZE]) {
    char index[24] = "";
    if (place->index != TB_NO_INDEX) {
        snprintf(index, sizeof index, "[%zu]", place->index);
    }
    char longer[PATH_SIZE];
    if (snprintf(longer, sizeof longer, "%s%s%s%s", place->name, index, path[0] ? "." : "", path) < PATH_SIZE) {
        memcpy(path, longer, sizeof longer);
    }
}

void tb_error_set_in(const tb_place *place, tb_error *error, tb_code code, const char *format, ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    char path[PATH_SIZE] = "";
    for (; place; place = place->parent) {
        prepend_step(place, path);
    }
    tb_error_set(error, code, "%s%s%s", path, path[0] ? ": " : "", cause);
}

bool tb_fail_arena(const tb_place *place, const tb_arena *arena, tb_error *error) {
    if (!arena->limit || errno == ENOMEM) {
        return tb_fail_memory(error);
    }
    tb_error_set_in(place, error, TB_TOO_LARGE, "the message needs more than the %zu bytes of memory allowed",
                    arena->limit);
    return false;
}

bool tb_fail_vector_length(const tb_place *place, const tb_field *field, size_t count, tb_error *error) {
    tb_place whole = {place->parent, place->name, TB_NO_INDEX};
    return tb_invalid_in(&whole, error, "expected %" PRIu32 " numbers, not %zu", field->length, count);
}

tb_values tb_field_values(const tb_field *field, const void *message) {
    const unsigned char *value = (const unsigned char *)message + field->offset;
    const void *presence = (const unsigned char *)message + field->presence_offset;
    switch (field->form) {
    case TB_FORM_OPTIONAL:
        return (tb_values){value, *(const bool *)presence};
    case TB_FORM_ONEOF:
        return (tb_values){value, *(const pb_size_t *)presence == field->number};
    case TB_FORM_VECTOR:
        return (tb_values){value, *(const pb_size_t *)presence};
    case TB_FORM_LIST:
        return (tb_values){((const any_list *)value)->items, ((const any_list *)value)->count};
    default:
        return (tb_values){value, 1};
    }
}

bool tb_field_is_default(const tb_field *field, tb_values values) {
    if (field->form != TB_FORM_PLAIN) {
        return values.count == 0;
    }
    if (field->kind == TB_FIELD_STRING || field->kind == TB_FIELD_BYTES) {
        return tb_load_bytes(field, values.first).size == 0;
    }
    // By its bits, so that -0 is kept.
    unsigned bits = 0;
    for (size_t i = 0; i < field->value_size; i++) {
        bits |= values.first[i];
    }
    return bits == 0;
}

bool tb_field_reserve(const tb_field *field, void *message, size_t count, tb_arena *arena) {
    any_list *list = (any_list *)((unsigned char *)message + field->offset);
    size_t total = list->count + count;
    return (total <= list->capacity && list->items) ||
           tb_array_grow(arena, (void *)&list->items, &list->capacity, list->count, total, field->value_size);
}

static void *extend_list(any_list *list, size_t count, size_t item_size) {
    list->count += count;
    return list->items + (list->count - count) * item_size;
}

void *tb_field_add(const tb_field *field, void *message, size_t count, tb_arena *arena) {
    unsigned char *value = (unsigned char *)message + field->offset;
    void *presence = (unsigned char *)message + field->presence_offset;
    if (field->form == TB_FORM_LIST) {
        return tb_field_reserve(field, message, count, arena) ? extend_list((any_list *)value, count, field->value_size)
                                                              : NULL;
    }
    if (field->form == TB_FORM_OPTIONAL) {
        *(bool *)presence = true;
    } else if (field->form == TB_FORM_ONEOF && *(pb_size_t *)presence != field->number) {
        *(pb_size_t *)presence = (pb_size_t)field->number;
        memset(value, 0, field->value_size);
    } else if (field->form == TB_FORM_VECTOR) {
        value += *(pb_size_t *)presence * field->value_size;
        *(pb_size_t *)presence += (pb_size_t)count;
    }
    return value;
}

uint64_t tb_load_integer(const tb_field *field, const void *value) {
    switch (field->kind) {
    case TB_FIELD_BOOL:
        return *(const bool *)value;
    case TB_FIELD_UINT32:
        return *(const uint32_t *)value;
    case TB_FIELD_UINT64:
        return *(const uint64_t *)value;
    default:
        return (uint64_t)(int64_t)(*(const int32_t *)value);
    }
}

bool tb_store_integer(const tb_field *field, uint64_t bits, void *value, const tb_place *place, tb_error *error) {
    if (field->kind == TB_FIELD_BOOL) {
        *(bool *)value = bits != 0;
    } else if (field->kind == TB_FIELD_UINT64) {
        *(uint64_t *)value = bits;
    } else if (field->kind == TB_FIELD_ENUM && !tb_enum_name(field, (int64_t)bits)) {
        return tb_invalid_in(place, error, "%" PRId64 " is not a known value", (int64_t)bits);
    } else {
        *(uint32_t *)value = (uint32_t)bits;
        if (tb_load_integer(field, value) != bits) {
            return tb_invalid_in(place, error, "%" PRId64 " is out of range", (int64_t)bits);
        }
    }
    return true;
}

bool tb_store_real(const tb_field *field, double number, void *value, const tb_place *place, tb_error *error) {
    static const double rounds_to_infinity = 0x1.FFFFFFp127; // half a unit above the largest float
    if (!isfinite(number)) {
        return tb_invalid_in(place, error, "the number is %s", isnan(number) ? "NaN, not finite" : "not finite");
    }
    if (field->kind == TB_FIELD_DOUBLE) {
        *(double *)value = number;
    } else if (fabs(number) < rounds_to_infinity) {
        *(float *)value = (float)number;
    } else {
        return tb_invalid_in(place, error, "%g is too large for a float", number);
    }
    return true;
}

bool tb_store_bytes(const tb_field *field, tb_bytes bytes, tb_arena *arena, void *value) {
    void *copy = bytes.size ? tb_arena_copy(arena, bytes.data, bytes.size) : NULL;
    if (field->kind == TB_FIELD_STRING) {
        // An empty item of a list still has to be something that can be printed.
        *(const char **)value = copy || field->form == TB_FORM_PLAIN ? copy : "";
    } else {
        *(tb_bytes *)value = (tb_bytes){copy, copy ? bytes.size : 0};
    }
    return copy || bytes.size == 0;
}

tb_bytes tb_load_bytes(const tb_field *field, const void *value) {
    if (field->kind == TB_FIELD_BYTES) {
        return *(const tb_bytes *)value;
    }
    const char *text = *(const char *const *)value;
    return (tb_bytes){(const uint8_t *)text, text ? strlen(text) : 0};
}

const tb_field *tb_field_named(const tb_message_type *type, const char *name) {
    for (size_t i = 0; i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0 || strcmp(type->fields[i].camel_name, name) == 0) {
            return &type->fields[i];
        }
    }
    return NULL;
}

const char *tb_enum_name(const tb_field *field, int64_t number) {
    const tb_enum_value *value = field->values;
    while (value->name && value->number != number) {
        value++;
    }
    return value->name;
}

tb_bytes tb_next_utf8(tb_bytes *text, uint8_t spare[2]) {
    tb_bytes run = {text->data, tb_utf8_span(*text)};
    size_t taken = run.size;
    if (taken == 0) {
        spare[0] = 0xC0 | text->data[0] >> 6;
        spare[1] = 0x80 | (text->data[0] & 0x3F);
        run = (tb_bytes){spare, 2};
        taken = 1;
    }
    *text = (tb_bytes){text->data + taken, text->size - taken};
    return run;
}

// Gives `message` its own copy of all that it points to.
static bool detach(const tb_message_type *type, void *message, tb_arena *arena) {
    for (size_t i = 0; i < type->field_count; i++) {
        const tb_field *field = &type->fields[i];
        tb_values values = tb_field_values(field, message);
        unsigned char *value = (unsigned char *)message + field->offset;
        if (field->form == TB_FORM_LIST) {
            any_list *list = (any_list *)value;
            value = values.count ? tb_arena_copy(arena, values.first, values.count * field->value_size) : NULL;
            if (values.count && !value) {
                return false;
            }
            *list = (any_list){value, values.count, values.count};
        }
        bool holds_bytes = field->kind == TB_FIELD_STRING || field->kind == TB_FIELD_BYTES;
        for (size_t item = 0; (holds_bytes || field->message) && item < values.count; item++) {
            void *at = value + item * field->value_size;
            if (holds_bytes ? !tb_store_bytes(field, tb_load_bytes(field, at), arena, at)
                            : !detach(field->message, at, arena)) {
                return false;
            }
        }
    }
    return true;
}

bool tb_copy_message(const tb_message_type *type, const void *from, tb_arena *arena, void *to) {
    memmove(to, from, type->size);
    return detach(type, to, arena);
}
