// Bytes that arrive from outside, counted against one budget for the whole server. For the loop thread.
#pragma once

#include "sim/base/array.h"

// Set `total` and zero the rest.
typedef struct tb_buffer {
    TB_ARRAY(uint8_t) bytes;
    size_t charged;
    uint64_t *total; // of what every buffer is charged
} tb_buffer;

// Fails with TB_UNAVAILABLE when memory or the budget runs out.
bool tb_buffer_append(tb_buffer *buffer, tb_bytes more, tb_error *error);

// Counts memory that is held elsewhere against the budget, until the buffer is cleared. It fails as appending does.
bool tb_buffer_charge(tb_buffer *buffer, size_t size, tb_error *error);

// Leaves it empty and usable.
void tb_buffer_clear(tb_buffer *buffer);

static inline tb_bytes tb_buffer_view(const tb_buffer *buffer) {
    return (tb_bytes){buffer->bytes.items ? buffer->bytes.items : (const uint8_t *)"", buffer->bytes.count};
}
