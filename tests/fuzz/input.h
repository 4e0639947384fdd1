// Taking inputs apart and putting them together.
#pragma once

#include "proto/codec.h"

#include <string.h>

enum {
    FUZZ_MEMORY = 64 << 20 // the limit of a run's arena, in bytes
};

// Aborts, which is how a target reports a finding.
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_abort(__FILE__, __LINE__, #condition))
#define REQUIRE_DONE(call, error) ((call) ? (void)0 : fuzz_abort(__FILE__, __LINE__, (error)->message))
_Noreturn void fuzz_abort(const char *file, int line, const char *cause);

// A failure must be told in a sentence that is safe to print. Returns false.
bool fuzz_refused(const tb_error *error);
extern tb_error fuzz_last_refusal;

static inline tb_bytes fuzz_text(const char *text) {
    return (tb_bytes){(const uint8_t *)text, strlen(text)};
}

// Takes from the front of `rest` what comes before the separator, or all of it, and drops the separator.
tb_bytes fuzz_cut(tb_bytes *rest, const char *separator);

// Takes a message that is behind its length. False, with `rest` as it was, if there is no whole one.
bool fuzz_cut_frame(tb_bytes *rest, tb_bytes *message);

tb_bytes fuzz_join(tb_bytes first, tb_bytes second, tb_arena *arena);
tb_bytes fuzz_frame(tb_bytes message, tb_arena *arena);
tb_bytes fuzz_encode(const tb_message_type *type, const void *message, tb_arena *arena);

// Turns messages in JSON, one on each line, into frames.
tb_bytes fuzz_frame_lines(const tb_message_type *type, tb_bytes lines, tb_arena *arena);

// Calls `visit` for the message and for every one within it.
typedef void fuzz_message_visitor(void *context, const tb_message_type *type, void *message);
void fuzz_walk(const tb_message_type *type, void *message, fuzz_message_visitor *visit, void *context);
