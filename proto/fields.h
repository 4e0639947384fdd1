// What the codecs share: reaching a field's values whatever its form, and saying where a fault is.
#pragma once

#include "proto/schema.h"

enum {
    TB_DEEPEST_MESSAGE = 64
};

#define TB_NO_INDEX SIZE_MAX

// One step of a path such as "bodies[3].position". NULL is the outermost message.
typedef struct tb_place {
    const struct tb_place *parent;
    const char *name;
    size_t index; // or TB_NO_INDEX
} tb_place;

void tb_error_set_in(const tb_place *place, tb_error *error, tb_code code, const char *format, ...) TB_PRINTF(4);
#define tb_invalid_in(place, error, ...) (tb_error_set_in(place, error, TB_INVALID, __VA_ARGS__), false)

// For a failed allocation: too large if the arena has a limit, and otherwise out of memory. Returns false.
bool tb_fail_arena(const tb_place *place, const tb_arena *arena, tb_error *error);

// Returns false, with an error that says how many numbers the vector should have had.
bool tb_fail_vector_length(const tb_place *place, const tb_field *field, size_t count, tb_error *error);

static inline bool tb_is_repeated(const tb_field *field) {
    return field->form == TB_FORM_VECTOR || field->form == TB_FORM_LIST;
}

static inline pb_wire_type_t tb_wire_type(const tb_field *field) {
    switch (field->kind) {
    case TB_FIELD_FLOAT:
        return PB_WT_32BIT;
    case TB_FIELD_DOUBLE:
        return PB_WT_64BIT;
    case TB_FIELD_STRING:
    case TB_FIELD_BYTES:
    case TB_FIELD_MESSAGE:
        return PB_WT_STRING;
    default:
        return PB_WT_VARINT;
    }
}

typedef struct tb_values {
    const unsigned char *first;
    size_t count;
} tb_values;

// None for an absent field. A plain field always has one, which may be its default.
tb_values tb_field_values(const tb_field *field, const void *message);

// Whether protobuf would leave the field out.
bool tb_field_is_default(const tb_field *field, tb_values values);

// Marks the field present and returns the place for its value, or for `count` more zeroed ones if it is repeated. A
// vector must have the room. NULL when memory runs out.
void *tb_field_add(const tb_field *field, void *message, size_t count, tb_arena *arena);

// Gives a list room for `count` more values. False when memory runs out.
bool tb_field_reserve(const tb_field *field, void *message, size_t count, tb_arena *arena);

// The value of an integer, enum or bool as a varint carries it, which is with its sign extended.
uint64_t tb_load_integer(const tb_field *field, const void *value);

// These two check that the field can hold the number. `bits` is sign-extended.
bool tb_store_integer(const tb_field *field, uint64_t bits, void *value, const tb_place *place, tb_error *error);
bool tb_store_real(const tb_field *field, double number, void *value, const tb_place *place, tb_error *error);

// Copies a string or bytes into the arena.
bool tb_store_bytes(const tb_field *field, tb_bytes bytes, tb_arena *arena, void *value);

// The content of a string or bytes.
tb_bytes tb_load_bytes(const tb_field *field, const void *value);

// By its name in either spelling. NULL if the type has none.
const tb_field *tb_field_named(const tb_message_type *type, const char *name);

// NULL if the enum has no such value.
const char *tb_enum_name(const tb_field *field, int64_t number);

// Takes the next run of UTF-8 from the front of `text`. A byte that is not UTF-8 is read as Latin-1, by way of `spare`,
// so that a name from an old file can neither spoil a message nor collide with its neighbours.
tb_bytes tb_next_utf8(tb_bytes *text, uint8_t spare[2]);
