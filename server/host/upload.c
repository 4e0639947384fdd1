#include "server/host/upload.h"

#include "server/host/envelope.h"
#include "server/host/importer.h"
#include "sim/scene/checkpoint.h"
#include "sim/scene/cooked_file.h"

#include <string.h>

typedef struct tb_upload {
    tb_uploads *uploads;
    struct tb_upload *next;
    tb_request *request;
    bool is_started;
    bool is_cancelled;
    tb_importer importer;

    // For the builder's thread.
    tb_task building;
    tb_simulation *simulation;
    tb_msg_ServerMessage notes;
    tb_error error;
} upload;

static void start_waiting(tb_uploads *uploads);

static void finish(tb_uploads *uploads, upload *job) {
    upload **link = &uploads->oldest;
    while (*link != job) {
        link = &(*link)->next;
    }
    *link = job->next;
    uploads->started_count -= job->is_started;
    uploads->facilities->metrics.uploads--;
    tb_buffer_clear(&job->importer.answer);

    if (job->is_cancelled) {
        tb_discard_simulation(&uploads->facilities->workers, job->simulation);
        tb_request_refuse(job->request, TB_UNAVAILABLE, "the upload was cancelled");
    } else if (job->simulation) {
        uploads->on_built(uploads->context, job->request, job->simulation, &job->notes.content.world_info);
    } else {
        job->request->error = job->error;
        tb_request_return(job->request);
    }
    free(job);
    start_waiting(uploads);
}

static bool fail_as_importer_did(const tb_msg_Error *failure, tb_error *error) {
    tb_code code = TB_INVALID;
    while (code < TB_INTERNAL && (!failure->code || strcmp(failure->code, tb_code_name(code)) != 0)) {
        code++;
    }
    return tb_fail(error, code, "%s", failure->message ? failure->message : "the importer failed");
}

static const tb_msg_PutWorld *put_of(const upload *job) {
    return &job->request->message.request.put_world;
}

static bool set_paused(tb_simulation *simulation, bool paused, tb_error *error) {
    tb_msg_Command command = {.which_action = paused ? tb_msg_Command_pause_tag : tb_msg_Command_resume_tag};
    tb_msg_CommandBatch batch = {.commands = {.items = &command, .count = 1}};
    tb_msg_BatchResult result;
    tb_arena arena = {0};
    bool is_set = tb_simulation_apply(simulation, &batch, NULL, &arena, &result, error);
    tb_arena_free(&arena);
    return is_set;
}

static void keep_simulation(upload *job, tb_simulation *simulation) {
    const tb_msg_PutWorld *put = put_of(job);
    if (simulation && (!put->has_paused || set_paused(simulation, put->paused, &job->error))) {
        job->simulation = simulation;
        return;
    }
    tb_simulation_destroy(simulation);
    if (put->file_name) {
        tb_error_prefix(&job->error, "%.100s", put->file_name);
    }
}

// The importer has read an untrusted file, so its answer is trusted no more than that.
static void build(void *context) {
    upload *job = context;
    tb_bytes cooked;
    if (!tb_envelope_open(tb_buffer_view(&job->importer.answer), &tb_type_ServerMessage, &job->request->arena,
                          &job->notes, &cooked, &job->error)) {
        return;
    }
    if (job->notes.which_content != tb_msg_ServerMessage_world_info_tag) {
        bool is_error = job->notes.which_content == tb_msg_ServerMessage_error_tag;
        fail_as_importer_did(is_error ? &job->notes.content.error : &(tb_msg_Error){0}, &job->error);
        return;
    }
    tb_arena arena = {.limit = TB_LIMIT_DECODED};
    tb_msg_Scene scene;
    bool is_decoded = tb_decode_cooked_file(cooked, &arena, &scene, &job->error);
    keep_simulation(job,
                    is_decoded ? tb_simulation_create(&scene, job->uploads->facilities->compute, &job->error) : NULL);
    tb_arena_free(&arena);
}

// A checkpoint needs no importer: like an importer's answer, it is our own format, and is checked here.
static void restore(void *context) {
    upload *job = context;
    const tb_msg_PutWorld *put = put_of(job);
    if (tb_has_import_options(&put->options)) {
        (void)tb_push_in(&job->request->arena, &job->notes.content.world_info.warnings, TB_IGNORED_OPTIONS_WARNING);
    }
    keep_simulation(job,
                    tb_simulation_restore(put->file, TB_LIMIT_DECODED, job->uploads->facilities->compute, &job->error));
}

static void finish_building(void *context) {
    upload *job = context;
    finish(job->uploads, job);
}

static void start_building(upload *job, void (*work)(void *job)) {
    job->building = (tb_task){.work = work, .finish = finish_building, .context = job};
    tb_task_start_apart(&job->uploads->facilities->workers, &job->building);
}

static void finish_import(void *context) {
    upload *job = context;
    job->error = job->importer.error;
    if (job->error.code != TB_OK || job->is_cancelled) {
        finish(job->uploads, job);
    } else {
        start_building(job, build);
    }
}

// At least two, so that one slow import does not hold up all the others.
static int most_at_once(void) {
    int cores = tb_core_count();
    return cores < 2 ? 2 : cores < TB_LIMIT_IMPORTERS ? cores : TB_LIMIT_IMPORTERS;
}

static void start_waiting(tb_uploads *uploads) {
    int most = most_at_once();
    for (upload *job = uploads->oldest; job && uploads->started_count < most; job = job->next) {
        if (!job->is_started && !job->is_cancelled) {
            job->is_started = true;
            uploads->started_count++;
            if (tb_is_checkpoint(put_of(job)->file)) {
                start_building(job, restore);
            } else {
                tb_importer_start(&job->importer, uploads->facilities, put_of(job), &job->request->arena);
            }
        }
    }
}

static void cancel(tb_uploads *uploads, upload *job) {
    job->is_cancelled = true;
    if (job->is_started) {
        tb_importer_kill(&job->importer);
    } else {
        finish(uploads, job);
    }
}

static void abandon(void *context) {
    upload *job = context;
    cancel(job->uploads, job);
}

void tb_uploads_submit(tb_uploads *uploads, tb_request *request) {
    tb_metrics *metrics = &uploads->facilities->metrics;
    if (metrics->uploads >= TB_LIMIT_UPLOADS) {
        tb_request_refuse(request, TB_UNAVAILABLE, "%d uploads are already waiting; try again later", TB_LIMIT_UPLOADS);
        return;
    }
    upload *job = calloc(1, sizeof *job);
    if (!job) {
        tb_request_refuse(request, TB_UNAVAILABLE, "out of memory");
        return;
    }
    job->uploads = uploads;
    job->request = request;
    job->importer.on_end = finish_import;
    job->importer.context = job;
    job->importer.answer.total = &metrics->buffered_bytes;
    request->on_abandon = abandon;
    request->borrower = job;

    upload **end = &uploads->oldest;
    while (*end) {
        end = &(*end)->next;
    }
    *end = job;
    metrics->uploads++;
    start_waiting(uploads);
}

// Looks from the start each time, since a cancelled upload's reply can change the list.
void tb_uploads_cancel_all(tb_uploads *uploads) {
    for (upload *job = uploads->oldest; job;) {
        if (job->is_cancelled) {
            job = job->next;
        } else {
            cancel(uploads, job);
            job = uploads->oldest;
        }
    }
}
