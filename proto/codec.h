// Any message to and from protobuf bytes and JSON.
//
// Decoding puts all that a message points to in an arena, so there is nothing to release. In the generated structs:
//   string                 const char *, NULL when empty
//   bytes                  tb_bytes
//   a vector or rotation   position[3] and position_count, which decoding has checked to be 0 or full
//   any other repeated     a TB_ARRAY: items, count, capacity
// Decoding also refuses numbers that are not finite, unknown enum values, and text that is not UTF-8 or holds a NUL.
//
// A message's type is `&tb_type_Name`, such as `&tb_type_Scene` for a tb_msg_Scene.
#pragma once

#include "proto/messages.h"
#include "sim/base/array.h"

// `message` need not be initialised. It does not point into `input`.
bool tb_decode(const tb_message_type *type, tb_bytes input, tb_arena *arena, void *message, tb_error *error);
bool tb_encode(const tb_message_type *type, const void *message, tb_arena *arena, tb_bytes *output, tb_error *error);

// An error names the place, as a line and column or as a path such as "bodies[3].colliders[0].sphere".
bool tb_decode_json(const tb_message_type *type, tb_bytes input, tb_arena *arena, void *message, tb_error *error);

typedef enum tb_json_style {
    TB_JSON_SPARSE, // leaves out what has its default value
    TB_JSON_FULL,   // writes every field, but for absent optionals, messages, vectors and members of a oneof
} tb_json_style;

// One line, with a NUL after it. Numbers are the shortest that read back to the same value.
bool tb_encode_json(const tb_message_type *type, const void *message, tb_json_style style, tb_arena *arena,
                    tb_bytes *output, tb_error *error);

// Sets a scalar field from a flag or query parameter, such as "max-parts" and "8". An unknown name is an error that
// names the nearest known one. NULL or "" as the text of a bool means true. A list takes words between commas,
// and adds them to what it has.
bool tb_set_field(const tb_message_type *type, void *message, const char *name, const char *text, tb_arena *arena,
                  tb_error *error);

// A deep copy. False when memory runs out.
bool tb_copy_message(const tb_message_type *type, const void *from, tb_arena *arena, void *to);
