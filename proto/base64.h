// Bytes as JSON carries them: base64, from RFC 4648.
#pragma once

#include "sim/base/array.h"

static inline size_t tb_base64_length(size_t size) {
    return (size + 2) / 3 * 4;
}

// Writes tb_base64_length(bytes.size) characters and no NUL.
void tb_base64_write(tb_bytes bytes, char *text);

// Takes either alphabet, padded or not. `bytes` needs room for three quarters of the text's length.
bool tb_base64_read(const char *text, uint8_t *bytes, size_t *size);
