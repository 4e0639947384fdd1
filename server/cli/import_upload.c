// The importer: the hidden subcommand that the server starts for each upload. See server/host/envelope.h.
#include "server/cli/setup.h"
#include "server/host/envelope.h"
#include "server/host/limits.h"
#include "server/host/packet.h"
#include "server/host/sandbox.h"
#include "sim/cook/asset.h"
#include "sim/scene/cooked_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct import_job {
    tb_arena arena;
    TB_ARRAY(uint8_t) input;
    tb_msg_ServerMessage notes;
    tb_bytes cooked;
} import_job;

static bool read_input(import_job *job, tb_error *error) {
    for (;;) {
        if (!tb_reserve(&job->input, job->input.count + TB_MIB)) {
            return tb_fail_memory(error);
        }
        ssize_t size = read(STDIN_FILENO, job->input.items + job->input.count, TB_MIB);
        if (size == 0) {
            return true;
        }
        if (size < 0 && errno != EINTR) {
            return tb_fail(error, TB_INTERNAL, "the importer cannot read the upload: %s", strerror(errno));
        }
        job->input.count += size > 0 ? (size_t)size : 0;
    }
}

static bool write_output(tb_bytes rest) {
    while (rest.size) {
        ssize_t size = write(STDOUT_FILENO, rest.data, rest.size);
        if (size < 0 && errno != EINTR) {
            return false;
        }
        rest = size > 0 ? (tb_bytes){rest.data + size, rest.size - (size_t)size} : rest;
    }
    return true;
}

static void add_warning(void *context, const char *message) {
    import_job *job = context;
    tb_msg_WorldInfo *info = &job->notes.content.world_info;
    if (info->warnings.count > TB_LIMIT_WARNINGS) {
        return;
    }
    char *copy = tb_arena_format(&job->arena, "%s",
                                 info->warnings.count < TB_LIMIT_WARNINGS ? message : "more warnings are left out");
    if (copy) {
        tb_make_printable(copy);
        (void)tb_push_in(&job->arena, &info->warnings, copy);
    }
}

static void report_progress(void *context, float share) {
    (void)context;
    uint8_t percent = (uint8_t)(share * TB_IMPORTER_ALL_DONE + 0.5f);
    write_output((tb_bytes){&percent, 1});
}

static bool cook(import_job *job, int thread_count, tb_error *error) {
    tb_msg_ClientMessage head;
    tb_import_source source = {0};
    if (!tb_envelope_open((tb_bytes){job->input.items, job->input.count}, &tb_type_ClientMessage, &job->arena, &head,
                          &source.content, error)) {
        return false;
    }
    bool is_asset = head.which_request == tb_msg_ClientMessage_put_asset_tag;
    source.name = is_asset ? head.request.put_asset.file_name : head.request.put_world.file_name;
    const tb_msg_ImportOptions *options = is_asset ? &head.request.put_asset.options : &head.request.put_world.options;

    // Without helpers the result is the same, only later.
    tb_team *team = tb_team_create(tb_pool_create(thread_count - 1, NULL), thread_count);
    if (!team) {
        return tb_fail_memory(error);
    }
    tb_msg_Scene scene;
    tb_warnings warnings = {add_warning, job};
    tb_progress progress = {.report = report_progress};
    bool is_cooked = (is_asset ? tb_cook_asset : tb_cook_file)(&source, options, team, warnings, progress, &job->arena,
                                                               &scene, error);
    tb_team_dismiss(team);
    return is_cooked && tb_encode_cooked_file(&scene, &job->arena, &job->cooked, error);
}

int tb_import_upload_main(int argc, char **argv) {
    long thread_count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (thread_count < 1 || thread_count > TB_MAX_THREADS) {
        return tb_exit_usage(NULL, &(tb_error){TB_INVALID, "only the server runs " TB_IMPORTER_COMMAND});
    }
    import_job job = {.notes = TB_SERVER_MESSAGE(world_info, 0)};
    tb_error error;
    tb_preload_import_libraries();
    if (!tb_enter_sandbox((int)thread_count, &error) || !read_input(&job, &error) ||
        !cook(&job, (int)thread_count, &error)) {
        // Here it is the limit that memory runs into, so trying again would not help.
        if (error.code == TB_UNAVAILABLE) {
            tb_error_set(&error, TB_TOO_LARGE, "%s: an import may take at most %d MiB", error.message,
                         TB_LIMIT_IMPORTER_MIB);
        }
        job.notes = TB_SERVER_MESSAGE(error, .code = tb_code_name(error.code), .message = error.message);
        job.cooked = (tb_bytes){0};
        tb_arena_free(&job.arena);
    }
    uint8_t outcome = job.cooked.size ? TB_IMPORTER_COOKED : TB_IMPORTER_FAILED;
    tb_bytes head;
    bool is_sent = tb_envelope_head(&tb_type_ServerMessage, &job.notes, &job.arena, &head, NULL) &&
                   write_output((tb_bytes){&outcome, 1}) && write_output(head) && write_output(job.cooked);

    // The system frees everything sooner than we could, and exit handlers may need what the sandbox forbids.
    _exit(is_sent ? TB_EXIT_DONE : TB_EXIT_FAILED);
}
