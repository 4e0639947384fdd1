// The server's end of one importer: a child process that cooks one upload. For the loop thread.
#pragma once

#include "server/host/world.h"

// Set the first three and `answer.total`, and zero the rest.
typedef struct tb_importer {
    void (*on_progress)(void *context, float share);
    void (*on_end)(void *context); // once the process has gone; it may free the importer
    void *context;
    tb_buffer answer; // an envelope, if `error` is not set; the caller clears it
    bool has_cooked;  // whether it says that the envelope holds a cooked file
    tb_error error;

    tb_metrics *metrics;
    uv_process_t process;
    uv_pipe_t input, output;
    uv_timer_t time_limit;
    uv_write_t write;
    uv_shutdown_t shutdown;
    int open_handles;
    int next_percent; // the least that would be news
    bool is_running, has_outcome;
} tb_importer;

// `on_end` is always called, and never before this returns. The input, which is an envelope in two
// parts, and `arena` must last until then.
void tb_importer_start(tb_importer *importer, tb_facilities *facilities, tb_bytes head, tb_bytes file, tb_arena *arena);

// Does nothing once the process has gone.
void tb_importer_kill(tb_importer *importer);
