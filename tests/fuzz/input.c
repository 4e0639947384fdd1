#include "tests/fuzz/input.h"

#include "proto/fields.h"
#include "proto/framing.h"

#include <stdio.h>

_Noreturn void fuzz_abort(const char *file, int line, const char *cause) {
    fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, cause);
    abort();
}

tb_error fuzz_last_refusal;

bool fuzz_refused(const tb_error *error) {
    fuzz_last_refusal = *error;
    tb_make_printable(fuzz_last_refusal.message);
    REQUIRE(error->code != TB_OK && error->message[0] && strcmp(fuzz_last_refusal.message, error->message) == 0);
    return false;
}

tb_bytes fuzz_cut(tb_bytes *rest, const char *separator) {
    tb_bytes part = *rest;
    const uint8_t *found = memmem(rest->data, rest->size, separator, strlen(separator));
    part.size = found ? (size_t)(found - rest->data) : rest->size;
    size_t used = part.size + (found ? strlen(separator) : 0);
    *rest = (tb_bytes){rest->data + used, rest->size - used};
    return part;
}

bool fuzz_cut_frame(tb_bytes *rest, tb_bytes *message) {
    tb_frame_reader reader = {.limit = rest->size};
    tb_bytes after = *rest;
    bool is_whole = tb_frame_read(&reader, &after, message, NULL) == TB_FRAME_READY;
    if (is_whole) {
        message->data = after.data - message->size;
        *rest = after;
    }
    tb_frame_reader_free(&reader);
    return is_whole;
}

tb_bytes fuzz_join(tb_bytes first, tb_bytes second, tb_arena *arena) {
    uint8_t *whole = TB_NEW(arena, uint8_t, first.size + second.size);
    REQUIRE(whole);
    memcpy(whole, first.size ? first.data : whole, first.size);
    memcpy(whole + first.size, second.size ? second.data : whole, second.size);
    return (tb_bytes){whole, first.size + second.size};
}

tb_bytes fuzz_frame(tb_bytes message, tb_arena *arena) {
    uint8_t prefix[TB_FRAME_PREFIX_MOST];
    size_t size = tb_frame_prefix(message.size, prefix);
    return fuzz_join((tb_bytes){prefix, size}, message, arena);
}

tb_bytes fuzz_encode(const tb_message_type *type, const void *message, tb_arena *arena) {
    tb_bytes encoded;
    tb_error error;
    REQUIRE_DONE(tb_encode(type, message, arena, &encoded, &error), &error);
    return encoded;
}

tb_bytes fuzz_frame_lines(const tb_message_type *type, tb_bytes lines, tb_arena *arena) {
    tb_bytes frames = {0};
    void *message = tb_arena_alloc(arena, 1, type->size);
    while (lines.size) {
        tb_error error;
        REQUIRE_DONE(tb_decode_json(type, fuzz_cut(&lines, "\n"), arena, message, &error), &error);
        frames = fuzz_join(frames, fuzz_frame(fuzz_encode(type, message, arena), arena), arena);
    }
    return frames;
}

void fuzz_walk(const tb_message_type *type, void *message, fuzz_message_visitor *visit, void *context) {
    visit(context, type, message);
    for (size_t index = 0; index < type->field_count; index++) {
        const tb_field *field = &type->fields[index];
        tb_values values = field->kind == TB_FIELD_MESSAGE ? tb_field_values(field, message) : (tb_values){0};
        for (size_t i = 0; i < values.count; i++) {
            fuzz_walk(field->message, (void *)(values.first + i * field->value_size), visit, context);
        }
    }
}
