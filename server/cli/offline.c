#include "server/cli/offline.h"

bool tb_offline_open(tb_offline *offline, tb_error *error) {
    if (tb_start_compute(offline->threads, &offline->compute, error)) {
        offline->simulation = tb_load_simulation(offline->path, &offline->options, offline->compute, &offline->arena,
                                                 &offline->scene, error);
    }
    return offline->simulation != NULL;
}

void tb_offline_close(tb_offline *offline) {
    tb_simulation_destroy(offline->simulation);
    tb_pool_destroy(offline->compute.pool);
    tb_arena_free(&offline->arena);
}

bool tb_json_line(const tb_message_type *type, const void *message, tb_arena *arena, tb_bytes *line, tb_error *error) {
    if (!tb_encode_json(type, message, TB_JSON_FULL, arena, line, error)) {
        return false;
    }
    // The text is in our arena, and the newline takes the place of its NUL.
    ((uint8_t *)line->data)[line->size++] = '\n';
    return true;
}
