#include "server/cli/offline.h"

bool tb_offline_open(tb_offline *offline, tb_error *error) {
    if (!tb_start_compute(offline->threads, &offline->compute, error) ||
        !tb_load_scene(offline->path, &offline->options, offline->compute, &offline->arena, &offline->scene, error)) {
        return false;
    }
    offline->simulation = tb_simulation_create(&offline->scene, offline->compute, error);
    return offline->simulation || tb_fail_at(error, "%s", offline->path);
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
