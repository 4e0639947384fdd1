#include "server/host/envelope.h"

#include <string.h>

bool tb_envelope_head(const tb_message_type *type, const void *message, tb_arena *arena, tb_bytes *head,
                      tb_error *error) {
    tb_bytes encoded;
    if (!tb_encode(type, message, arena, &encoded, error)) {
        return false;
    }
    uint32_t size = (uint32_t)encoded.size;
    uint8_t *bytes = TB_NEW(arena, uint8_t, sizeof size + size);
    if (!bytes) {
        return tb_fail_memory(error);
    }
    memcpy(bytes, &size, sizeof size);
    if (size) {
        memcpy(bytes + sizeof size, encoded.data, size);
    }
    *head = (tb_bytes){bytes, sizeof size + size};
    return true;
}

bool tb_envelope_open(tb_bytes envelope, const tb_message_type *type, tb_arena *arena, void *message, tb_bytes *file,
                      tb_error *error) {
    uint32_t size = 0;
    if (envelope.size >= sizeof size) {
        memcpy(&size, envelope.data, sizeof size);
    }
    size_t head_size = sizeof size + size;
    if (envelope.size < head_size) {
        return tb_fail(error, TB_INTERNAL, "the exchange with the importer was cut short");
    }
    *file = (tb_bytes){envelope.data + head_size, envelope.size - head_size};
    return tb_decode(type, (tb_bytes){envelope.data + sizeof size, size}, arena, message, error);
}
