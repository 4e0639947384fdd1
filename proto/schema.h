// The tables that describe each message, which generate.py fills and the codecs walk.
#pragma once

#include "proto/messages.h"

typedef enum tb_field_kind {
    TB_FIELD_FLOAT,
    TB_FIELD_DOUBLE,
    TB_FIELD_INT32,
    TB_FIELD_UINT32,
    TB_FIELD_UINT64,
    TB_FIELD_BOOL,
    TB_FIELD_ENUM,
    TB_FIELD_STRING,
    TB_FIELD_BYTES,
    TB_FIELD_MESSAGE,
} tb_field_kind;

// How many values a field holds, and what stands at its `presence_offset`.
typedef enum tb_field_form {
    TB_FORM_PLAIN,    // one; nothing
    TB_FORM_OPTIONAL, // one or none; has_NAME
    TB_FORM_ONEOF,    // one or none; which_ONEOF
    TB_FORM_VECTOR,   // `length` or none; NAME_count
    TB_FORM_LIST,     // any number, in a TB_ARRAY; nothing
} tb_field_form;

typedef struct tb_enum_value {
    const char *name; // in lower case
    int32_t number;
} tb_enum_value;

typedef struct tb_field {
    const char *name;
    const char *camel_name;
    uint32_t number;
    tb_field_kind kind;
    tb_field_form form;
    uint32_t length;
    bool is_on_request; // even full JSON leaves it out: a list while its items are NULL, and others at their default
    size_t offset;
    size_t presence_offset;
    size_t value_size;
    const tb_message_type *message;
    const tb_enum_value *values; // ends at a NULL name
} tb_field;

struct tb_message_type {
    size_t size;
    const tb_field *fields; // by number
    size_t field_count;
};

// NULL when the type has no such field.
static inline const tb_field *tb_field_numbered(const tb_message_type *type, uint32_t number) {
    for (size_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].number == number) {
            return &type->fields[i];
        }
    }
    return NULL;
}
