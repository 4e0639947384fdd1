#include "server/host/upload.h"

#include "server/host/envelope.h"
#include "server/host/importer.h"
#include "sim/scene/checkpoint.h"

#include <string.h>

typedef enum stage {
    HASHING,
    WAITING, // for an importer of its own, for another's answer, or to be built
    IMPORTING,
    BUILDING,
    BUILT,
} stage;

typedef struct tb_upload {
    tb_uploads *uploads;
    struct tb_upload *next;
    tb_request *request; // which holds the error, if there is one
    stage stage;
    bool is_cancelled;
    bool is_checkpoint;
    tb_task task;

    tb_bytes head, file; // what an importer is given
    tb_cook_key key;
    tb_importer importer;
    bool is_importer_killed;
    tb_cooked *cooked;

    size_t arena_before; // the bytes in the request's arena before it was built
    tb_delivery delivery;
} upload;

static void advance(tb_uploads *uploads);

// Whether `job` waits for what `cook` is importing.
static bool follows(const upload *job, const upload *cook) {
    return cook->stage == IMPORTING && job->stage == WAITING && !job->is_cancelled && !job->is_checkpoint &&
           !job->cooked && memcmp(&job->key, &cook->key, sizeof job->key) == 0;
}

// One that is still being hashed may turn out to follow.
static bool may_have_follower(const upload *cook) {
    const upload *job = cook->uploads->oldest;
    while (job && !follows(job, cook) && !(job->stage == HASHING && job->file.size == cook->file.size)) {
        job = job->next;
    }
    return job != NULL;
}

static bool has_leader(const upload *job) {
    const upload *cook = job->uploads->oldest;
    while (cook && !follows(job, cook)) {
        cook = cook->next;
    }
    return cook != NULL;
}

static void pass_on_progress(void *context, float share) {
    const upload *cook = context;
    for (const upload *job = cook->uploads->oldest; job; job = job->next) {
        if (job == cook || follows(job, cook)) {
            tb_request_report_progress(job->request, share);
        }
    }
}

// The answer's bytes move out of the buffer, but count against the budget until this upload ends.
static void keep_answer(upload *cook) {
    tb_importer *importer = &cook->importer;
    cook->cooked = tb_cooked_create(cook->key, (tb_bytes){importer->answer.bytes.items, importer->answer.bytes.count});
    memset(&importer->answer.bytes, 0, sizeof importer->answer.bytes);
    if (!cook->cooked) {
        (void)tb_fail_memory(&importer->error);
    } else if (importer->has_cooked) {
        tb_cook_cache_add(&cook->uploads->cache, cook->cooked);
        cook->uploads->facilities->metrics.cook_cache_bytes = cook->uploads->cache.size;
    }
}

// Those who came after the importer was killed go on waiting, and one of them starts another.
static void finish_import(void *context) {
    upload *cook = context;
    tb_uploads *uploads = cook->uploads;
    if (cook->importer.error.code == TB_OK) {
        keep_answer(cook);
    }
    for (upload *job = uploads->oldest; job && !cook->is_importer_killed; job = job->next) {
        if (follows(job, cook)) {
            job->cooked = tb_cooked_hold(cook->cooked);
            job->request->error = cook->importer.error;
            uploads->facilities->metrics.cooks_saved++;
        }
    }
    cook->request->error = cook->importer.error;
    cook->stage = WAITING;
    uploads->importing_count--;
    advance(uploads);
}

static void build(void *context) {
    upload *job = context;
    tb_compute compute = job->uploads->facilities->compute;
    if (job->is_checkpoint) {
        tb_deliver_checkpoint(job->request, compute, &job->delivery);
    } else {
        tb_deliver_answer(job->request, job->cooked->answer, compute, &job->delivery);
    }
}

// Commands may yet wait in their world's queue, so they count against the budget.
static void finish_building(void *context) {
    upload *job = context;
    tb_request *request = job->request;
    if (request->additions.commands.count && request->error.code == TB_OK) {
        tb_buffer_charge(&request->body, request->arena.reserved - job->arena_before, &request->error);
    }
    job->stage = BUILT;
    job->uploads->building_count--;
    advance(job->uploads);
}

// At least two, so that one slow upload does not hold up all the others.
static int most_at_once(void) {
    int cores = tb_core_count();
    return cores < 2 ? 2 : cores < TB_LIMIT_IMPORTERS ? cores : TB_LIMIT_IMPORTERS;
}

static void start_if_possible(tb_uploads *uploads, upload *job, int most) {
    tb_facilities *facilities = uploads->facilities;
    if (!job->is_checkpoint && !job->cooked) {
        job->cooked = tb_cook_cache_find(&uploads->cache, &job->key);
        facilities->metrics.cooks_saved += job->cooked != NULL;
    }
    bool needs_importer = !job->is_checkpoint && !job->cooked;
    if (needs_importer && uploads->importing_count < most && !has_leader(job)) {
        job->stage = IMPORTING;
        uploads->importing_count++;
        facilities->metrics.cooks++;
        tb_importer_start(&job->importer, facilities, job->head, job->file, &job->request->arena);
    } else if (!needs_importer && uploads->building_count < most) {
        job->stage = BUILDING;
        uploads->building_count++;
        job->arena_before = job->request->arena.reserved;
        job->task = (tb_task){.work = build, .finish = finish_building, .context = job};
        tb_task_start_apart(&facilities->workers, &job->task);
    }
}

static void finish(tb_uploads *uploads, upload *job) {
    upload **link = &uploads->oldest;
    while (*link != job) {
        link = &(*link)->next;
    }
    *link = job->next;
    uploads->facilities->metrics.uploads--;
    tb_buffer_clear(&job->importer.answer);
    tb_cooked_release(job->cooked);

    tb_request *request = job->request;
    request->on_abandon = NULL;
    request->order = (tb_bytes){0};
    if (job->is_cancelled) {
        tb_discard_simulation(&uploads->facilities->workers, job->delivery.simulation);
        tb_request_refuse(request, TB_UNAVAILABLE, "the upload was cancelled");
    } else if (request->error.code == TB_OK) {
        uploads->on_built(uploads->context, request, &job->delivery);
    } else {
        tb_request_return(request);
    }
    free(job);
}

// A reply can run its client's next request, which may change the list, so after each this looks from the start.
static void advance(tb_uploads *uploads) {
    if (uploads->is_advancing) {
        return;
    }
    uploads->is_advancing = true;
    int most = most_at_once();
    for (upload *job = uploads->oldest; job;) {
        bool is_waiting = job->stage == WAITING;
        if (job->stage == BUILT || (is_waiting && (job->is_cancelled || job->request->error.code != TB_OK))) {
            finish(uploads, job);
            job = uploads->oldest;
            continue;
        }
        if (is_waiting) {
            start_if_possible(uploads, job, most);
        } else if (job->stage == IMPORTING && job->is_cancelled && !may_have_follower(job)) {
            job->is_importer_killed = true;
            tb_importer_kill(&job->importer);
        }
        job = job->next;
    }
    uploads->is_advancing = false;
}

static void abandon(void *context) {
    upload *job = context;
    job->is_cancelled = true;
    advance(job->uploads);
}

static void hash(void *context) {
    upload *job = context;
    job->key = tb_cook_key_of(job->head, job->file);
}

static void start_waiting(void *context) {
    upload *job = context;
    job->stage = WAITING;
    advance(job->uploads);
}

// An importer is told nothing that makes no difference to its answer, such as names, so that more answers are shared.
static bool describe_input(upload *job, tb_request *request) {
    const tb_msg_PutWorld *world = &request->message.request.put_world;
    const tb_msg_PutAsset *asset = &request->message.request.put_asset;
    tb_msg_ClientMessage head = {.which_request = tb_msg_ClientMessage_put_world_tag};
    job->file = request->order;
    if (request->message.which_request == tb_msg_ClientMessage_put_world_tag) {
        head.request.put_world =
            (tb_msg_PutWorld){.file_name = world->file_name, .has_options = true, .options = world->options};
        job->file = world->file;
        job->is_checkpoint = tb_is_checkpoint(world->file);
    } else if (request->message.which_request == tb_msg_ClientMessage_put_asset_tag) {
        head.which_request = tb_msg_ClientMessage_put_asset_tag;
        head.request.put_asset =
            (tb_msg_PutAsset){.file_name = asset->file_name, .has_options = true, .options = asset->options};
        job->file = asset->file;
    }
    return tb_envelope_head(&tb_type_ClientMessage, &head, &request->arena, &job->head, &request->error);
}

void tb_uploads_submit(tb_uploads *uploads, tb_request *request) {
    tb_facilities *facilities = uploads->facilities;
    if (facilities->metrics.uploads >= TB_LIMIT_UPLOADS) {
        tb_request_refuse(request, TB_UNAVAILABLE, "%d uploads are already waiting; try again later", TB_LIMIT_UPLOADS);
        return;
    }
    upload *job = calloc(1, sizeof *job);
    if (!(job ? describe_input(job, request) : tb_fail_memory(&request->error))) {
        free(job);
        tb_request_return(request);
        return;
    }
    job->uploads = uploads;
    job->request = request;
    job->importer = (tb_importer){.on_progress = pass_on_progress, .on_end = finish_import, .context = job};
    job->importer.answer.total = &facilities->metrics.buffered_bytes;
    request->on_abandon = abandon;
    request->borrower = job;

    upload **end = &uploads->oldest;
    while (*end) {
        end = &(*end)->next;
    }
    *end = job;
    facilities->metrics.uploads++;
    job->task = (tb_task){.work = hash, .finish = start_waiting, .context = job};
    if (job->is_checkpoint) {
        start_waiting(job);
    } else {
        (job->file.size > TB_MIB ? tb_task_start_apart : tb_task_start)(&facilities->workers, &job->task);
    }
}

void tb_uploads_cancel_all(tb_uploads *uploads) {
    for (upload *job = uploads->oldest; job; job = job->next) {
        job->is_cancelled = true;
    }
    advance(uploads);
}
