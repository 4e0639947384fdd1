#include "server/host/importer.h"

#include "server/host/envelope.h"
#include "server/host/log.h"
#include "server/host/sandbox.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// The rest of our environment, where the token may be, is kept from the child.
static const char *const passed_variables[] = {"LD_LIBRARY_PATH", "ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"};

static void count_closed(uv_handle_t *handle) {
    tb_importer *importer = handle->data;
    if (--importer->open_handles == 0) {
        importer->on_end(importer->context);
    }
}

static void close_handle(void *handle) {
    if (!uv_is_closing(handle)) {
        uv_close(handle, count_closed);
    }
}

static void close_pipes_and_timer(tb_importer *importer) {
    close_handle(&importer->input);
    close_handle(&importer->output);
    close_handle(&importer->time_limit);
}

// The first cause is the one that is told.
static void give_up(tb_importer *importer, const tb_error *cause) {
    if (importer->error.code == TB_OK) {
        importer->error = *cause;
    }
    if (importer->is_running) {
        uv_process_kill(&importer->process, SIGKILL);
    }
    close_pipes_and_timer(importer);
}

void tb_importer_kill(tb_importer *importer) {
    if (importer->is_running) {
        give_up(importer, &(tb_error){TB_UNAVAILABLE, "the upload was cancelled"});
    }
}

static void report_failure(tb_importer *importer, const tb_error *cause) {
    if (importer->error.code == TB_OK) {
        importer->metrics->importer_failures++;
        tb_log(TB_LOG_WARNING, "%s", cause->message);
    }
    give_up(importer, cause);
}

static void run_out_of_time(uv_timer_t *timer) {
    tb_error cause;
    tb_error_set(&cause, TB_TOO_LARGE, "the import took more than the limit of %d s", TB_LIMIT_IMPORT_SECONDS);
    report_failure(timer->data, &cause);
}

// A clean exit leaves the output to be read to its end.
static void note_exit(uv_process_t *process, int64_t status, int signal_number) {
    tb_importer *importer = process->data;
    importer->is_running = false;
    close_handle(process);
    close_handle(&importer->input);
    close_handle(&importer->time_limit);
    if (signal_number || status) {
        tb_error cause;
        tb_error_set(&cause, TB_INTERNAL, "the importer crashed on this file, with %s %d",
                     signal_number ? "signal" : "exit code", signal_number ? signal_number : (int)status);
        report_failure(importer, &cause);
    }
}

static void lend_space(uv_handle_t *handle, size_t suggested, uv_buf_t *space) {
    (void)handle;
    char *bytes = malloc(suggested);
    *space = (uv_buf_t){.base = bytes, .len = bytes ? suggested : 0};
}

// Takes what comes before the envelope from the front of `output`.
static void read_progress(tb_importer *importer, tb_bytes *output) {
    int before = importer->next_percent;
    for (; output->size && !importer->has_outcome; output->data++, output->size--) {
        int percent = output->data[0];
        importer->has_outcome = percent > TB_IMPORTER_ALL_DONE;
        importer->has_cooked = percent == TB_IMPORTER_COOKED;
        if (!importer->has_outcome && percent >= importer->next_percent) {
            importer->next_percent = percent + 1;
        }
    }
    if (importer->next_percent > before) {
        importer->on_progress(importer->context, (float)(importer->next_percent - 1) / TB_IMPORTER_ALL_DONE);
    }
}

static void read_answer(uv_stream_t *stream, ssize_t size, const uv_buf_t *space) {
    tb_importer *importer = stream->data;
    tb_bytes output = {(uint8_t *)space->base, size > 0 ? (size_t)size : 0};
    read_progress(importer, &output);
    tb_error cause;
    if (size < 0) {
        close_handle(stream);
    } else if (importer->answer.bytes.count + output.size > TB_LIMIT_COOKED) {
        tb_error_set(&cause, TB_TOO_LARGE, "the cooked scene is over the limit of %d MiB", TB_LIMIT_COOKED / TB_MIB);
        give_up(importer, &cause);
    } else if (!tb_buffer_append(&importer->answer, output, &cause)) {
        give_up(importer, &cause);
    }
    free(space->base);
}

// On Linux this is the very file that we run from, even after an upgrade has replaced it.
static int find_executable(char path[PATH_MAX]) {
    size_t size = PATH_MAX;
    snprintf(path, size, "/proc/self/exe");
    return access(path, X_OK) == 0 ? 0 : uv_exepath(path, &size);
}

static int spawn(tb_importer *importer, const tb_facilities *facilities, tb_arena *arena) {
    char *environment[TB_COUNT(passed_variables) + 1] = {0};
    for (size_t i = 0, count = 0; i < TB_COUNT(passed_variables); i++) {
        const char *value = getenv(passed_variables[i]);
        environment[count] = value ? tb_arena_format(arena, "%s=%s", passed_variables[i], value) : NULL;
        count += environment[count] != NULL;
    }
    char executable[PATH_MAX];
    int status = find_executable(executable);
    if (status < 0) {
        return status;
    }
    char threads[16];
    int thread_count = facilities->compute.thread_count;
    snprintf(threads, sizeof threads, "%d", thread_count < TB_LIMIT_IMPORTERS ? thread_count : TB_LIMIT_IMPORTERS);
    uv_stdio_container_t streams[] = {
        {UV_CREATE_PIPE | UV_READABLE_PIPE, {.stream = (uv_stream_t *)&importer->input}},
        {UV_CREATE_PIPE | UV_WRITABLE_PIPE, {.stream = (uv_stream_t *)&importer->output}},
        {TB_SANITIZED ? UV_INHERIT_FD : UV_IGNORE, {.fd = STDERR_FILENO}},
    };
    uv_process_options_t options = {
        .exit_cb = note_exit,
        .file = executable,
        .args = (char *[]){"tumble", TB_IMPORTER_COMMAND, threads, NULL},
        .env = environment,
        .stdio = streams,
        .stdio_count = TB_COUNT(streams),
    };
    status = uv_spawn(facilities->loop, &importer->process, &options);
    importer->process.data = importer;
    importer->open_handles++;
    importer->is_running = status == 0;
    if (!importer->is_running) {
        close_handle(&importer->process);
    }
    return status;
}

// A write that fails later needs no handling: the child has then gone, and its exit says why.
static int exchange(tb_importer *importer, tb_bytes head, tb_bytes file) {
    uv_buf_t pieces[] = {uv_buf_init((char *)head.data, (unsigned)head.size),
                         uv_buf_init((char *)file.data, (unsigned)file.size)};
    uv_stream_t *input = (uv_stream_t *)&importer->input;
    int status = uv_write(&importer->write, input, pieces, file.size ? 2 : 1, NULL);
    if (status == 0) {
        status = uv_shutdown(&importer->shutdown, input, NULL);
    }
    return status < 0 ? status : uv_read_start((uv_stream_t *)&importer->output, lend_space, read_answer);
}

void tb_importer_start(tb_importer *importer, tb_facilities *facilities, tb_bytes head, tb_bytes file,
                       tb_arena *arena) {
    importer->metrics = &facilities->metrics;
    uv_pipe_init(facilities->loop, &importer->input, false);
    uv_pipe_init(facilities->loop, &importer->output, false);
    uv_timer_init(facilities->loop, &importer->time_limit);
    importer->input.data = importer->output.data = importer->time_limit.data = importer;
    importer->open_handles = 3;
    uv_timer_start(&importer->time_limit, run_out_of_time, (uint64_t)TB_LIMIT_IMPORT_SECONDS * 1000, 0);

    int status = spawn(importer, facilities, arena);
    if (status == 0) {
        status = exchange(importer, head, file);
    }
    if (status < 0) {
        tb_error cause;
        tb_error_set(&cause, TB_UNAVAILABLE, "cannot start an importer: %s", uv_strerror(status));
        report_failure(importer, &cause);
    }
}
