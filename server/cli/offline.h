// What `run` and `cook` share: one SCENE, loaded into a simulation of its own.
#pragma once

#include "server/cli/setup.h"
#include "sim/scene/simulation.h"

// The caller fills the first three from its arguments, and leaves the rest zero.
typedef struct tb_offline {
    const char *path;
    tb_msg_ImportOptions options;
    uint64_t threads;

    tb_compute compute;
    tb_arena arena;
    tb_msg_Scene scene; // cooked, in `arena`
    tb_simulation *simulation;
} tb_offline;

// An error names the file. Call tb_offline_close whatever the result.
bool tb_offline_open(tb_offline *offline, tb_error *error);
void tb_offline_close(tb_offline *offline);

// A message with every field, as one line of JSON that ends in a newline.
bool tb_json_line(const tb_message_type *type, const void *message, tb_arena *arena, tb_bytes *line, tb_error *error);

// "s" unless the count is 1.
static inline const char *tb_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
