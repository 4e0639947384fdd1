// The server's end of one importer: a child process that cooks one upload. For the loop thread.
#pragma once

#include "server/host/world.h"

// Set the first two and `answer.total`, and zero the rest.
typedef struct tb_importer {
    void (*on_end)(void *context); // once the process has gone; it may free the importer
    void *context;
    tb_buffer answer; // an envelope, if `error` is not set; the caller clears it
    tb_error error;

    tb_metrics *metrics;
    uv_process_t process;
    uv_pipe_t input, output;
    uv_timer_t time_limit;
    uv_write_t write;
    uv_shutdown_t shutdown;
    int open_handles;
    bool is_running;
} tb_importer;

// `on_end` is always called, and never before this returns. `put` and `arena` must last until then.
void tb_importer_start(tb_importer *importer, tb_facilities *facilities, const tb_msg_PutWorld *put, tb_arena *arena);

// Does nothing once the process has gone.
void tb_importer_kill(tb_importer *importer);
