#include "server/host/buffer.h"

#include "server/host/limits.h"

#include <string.h>

// Buffers this small pass when the budget is spent, so that large uploads cannot lock the players out.
// The limits on connections and their requests bound them instead.
enum {
    ALWAYS_ALLOWED = 16 * TB_KIB
};

bool tb_buffer_charge(tb_buffer *buffer, size_t size, tb_error *error) {
    if (buffer->charged + size > ALWAYS_ALLOWED && *buffer->total + size > TB_LIMIT_BUFFERED) {
        return tb_fail(error, TB_UNAVAILABLE,
                       "the server's %d MiB for requests and uploads are in use; try again later",
                       TB_LIMIT_BUFFERED / TB_MIB);
    }
    buffer->charged += size;
    *buffer->total += size;
    return true;
}

bool tb_buffer_append(tb_buffer *buffer, tb_bytes more, tb_error *error) {
    if (!tb_buffer_charge(buffer, more.size, error)) {
        return false;
    }
    if (!tb_reserve(&buffer->bytes, buffer->bytes.count + more.size)) {
        return tb_fail_memory(error);
    }
    if (more.size) {
        memcpy(buffer->bytes.items + buffer->bytes.count, more.data, more.size);
    }
    buffer->bytes.count += more.size;
    return true;
}

void tb_buffer_clear(tb_buffer *buffer) {
    *buffer->total -= buffer->charged;
    buffer->charged = 0;
    tb_array_free(&buffer->bytes);
}
