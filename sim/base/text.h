// Text as people's editors save it.
#pragma once

#include "sim/base/array.h"

// A copy of `input` with a NUL after it and no byte order mark. UTF-16, known by its mark, is converted to UTF-8.
// Anything else is copied unchecked, since a stray byte in a comment should not spoil a file.
bool tb_text_to_utf8(tb_bytes input, tb_arena *arena, tb_bytes *text, tb_error *error);

// How many bytes at the start of `text` are well-formed UTF-8 without a NUL.
size_t tb_utf8_span(tb_bytes text);
