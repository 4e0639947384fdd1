#include "server/host/buffer.h"

#include "server/host/limits.h"

#include <string.h>

// Buffers this small pass when the budget is spent, so that large uploads cannot lock the players out.
// The limits on connections and their requests bound them instead.
enum {
    ALWAYS_ALLOWED = TB_LIMIT_HELLO
};

bool tb_buffer_append(tb_buffer *buffer, tb_bytes more, tb_error *error) {
    size_t size = buffer->bytes.count + more.size;
    if (size > ALWAYS_ALLOWED && *buffer->total + more.size > TB_LIMIT_BUFFERED) {
        return tb_fail(error, TB_UNAVAILABLE, "the server already holds %d MiB of uploads; try again later",
                       TB_LIMIT_BUFFERED / TB_MIB);
    }
    if (!tb_reserve(&buffer->bytes, size)) {
        return tb_fail_memory(error);
    }
    if (more.size) {
        memcpy(buffer->bytes.items + buffer->bytes.count, more.data, more.size);
    }
    buffer->bytes.count = size;
    *buffer->total += more.size;
    return true;
}

void tb_buffer_clear(tb_buffer *buffer) {
    *buffer->total -= buffer->bytes.count;
    tb_array_free(&buffer->bytes);
}
