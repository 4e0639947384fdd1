#include "server/host/journal.h"

#include "server/host/historian.h"
#include "server/host/log.h"
#include "server/host/timeline.h"

#include <math.h>

// A page is full with this much of a world's time. On disk that leaves most of TB_LIMIT_UNSTORED_SECONDS for the
// commit. In memory nothing is at stake, so fewer and larger pages cost less.
static const double DISK_PAGE_SECONDS = 0.06;
static const double MEMORY_PAGE_SECONDS = 10;

enum {
    PAGE_MEMORY = 256 * TB_KIB, // a draft is also full with this
};

typedef struct tb_turned_page {
    tb_draft draft;
    tb_msg_SealedPage sealed; // by the scribe
    tb_answer_marks kept;
    uint64_t number;
    tb_request *held, **held_end;
    struct tb_turned_page *next;
} turned_page;

static bool append_page(const tb_journal *journal, turned_page *page, tb_store *store, tb_error *error) {
    if (!page->sealed.content.size && !tb_seal_page(&page->draft.page, &page->draft.arena, &page->sealed, error)) {
        return false;
    }
    tb_appendix appendix = {
        .recording.pages = {&page->sealed, 1, 1},
        .first_page = page->number,
        .answers = page->draft.answers,
        .kept = page->kept,
    };
    return tb_store_append(store, journal->branch, &appendix, error);
}

// The loop may add pages meanwhile, so it does not look past its last.
static bool write_pages(void *context, tb_store *store, tb_error *error) {
    const tb_journal *journal = context;
    for (turned_page *page = journal->first_in_job; page; page = page == journal->last_in_job ? NULL : page->next) {
        if (!append_page(journal, page, store, error)) {
            return false;
        }
    }
    return !journal->keyframe.recording.keyframes.count ||
           tb_store_append(store, journal->branch, &journal->keyframe, error);
}

static void finish_writing(void *context);

static void start_writing(tb_journal *journal) {
    bool has_keyframe = journal->saver.stage == TB_SAVER_SEALED;
    if (journal->is_writing || (!journal->oldest && !has_keyframe)) {
        return;
    }
    journal->is_writing = true;
    journal->first_in_job = journal->oldest;
    journal->last_in_job = journal->newest;
    journal->keyframe = (tb_appendix){.tick_hz = journal->tick_hz};

    // A retry leaves it out, since it may be the very thing that did not fit.
    bool is_retry = journal->has_write_failed && journal->oldest;
    if (has_keyframe && !is_retry) {
        journal->saver.stage = TB_SAVER_WRITING;
        journal->keyframe.recording = journal->saver.recording;
    }
    tb_store_job_kind kind = is_retry ? TB_JOB_RETRY : journal->is_awaited ? TB_JOB_WRITE : TB_JOB_LAZY_WRITE;
    journal->is_awaited = false;
    journal->job = (tb_store_job){.kind = kind, .work = write_pages, .finish = finish_writing, .context = journal};
    tb_scribe_submit(&journal->facilities->scribe, &journal->job);
}

// History can be recalled as far as it is stored, whatever has failed since. A world leaves only with all of it.
static void release(const tb_journal *journal, tb_request *request, bool is_stored) {
    if (!is_stored && tb_request_releases(request)) {
        tb_request_refuse(request, TB_UNAVAILABLE, "world \"%s\" cannot leave until it can be stored: %s",
                          journal->name, journal->failure.message);
        return;
    }
    if (tb_request_recalls(request) && request->error.code == TB_OK) {
        tb_historian_submit(journal->facilities->historian, request);
        return;
    }
    if (!is_stored && journal->has_gap) {
        tb_error_set(&request->error, TB_UNAVAILABLE,
                     "memory ran out, so world \"%s\" goes back to what is stored, with all of this change or none",
                     journal->name);
    } else if (!is_stored) {
        tb_error_set(&request->error, TB_UNAVAILABLE,
                     "the change is made but not stored, and is lost if the server stops before it can be: %s",
                     journal->failure.message);
    }
    tb_request_return(request);
}

static void release_held(const tb_journal *journal, turned_page *page, bool is_stored) {
    tb_request *next = page->held;
    page->held = NULL;
    page->held_end = &page->held;
    while (next) {
        tb_request *request = next;
        next = request->next;
        release(journal, request, is_stored);
    }
}

static void set_failure(tb_journal *journal, const tb_error *failure) {
    bool was_failing = journal->failure.code != TB_OK;
    bool is_failing = failure->code != TB_OK;
    journal->failure = *failure;
    if (is_failing && !was_failing) {
        journal->facilities->metrics.unstored_worlds++;
        tb_log(TB_LOG_ERROR, "world \"%s\" waits until it can be stored: %s", journal->name, failure->message);
    } else if (was_failing && !is_failing) {
        journal->facilities->metrics.unstored_worlds--;
        if (!journal->is_closed) {
            tb_log(TB_LOG_INFO, "world \"%s\" is stored again, and goes on", journal->name);
        }
    }
}

static void drop_oldest(tb_journal *journal) {
    turned_page *page = journal->oldest;
    journal->oldest = page->next;
    journal->newest = journal->oldest ? journal->newest : NULL;
    tb_arena_free(&page->draft.arena);
    free(page);
}

static void note_stored(tb_journal *journal) {
    for (bool is_last = !journal->last_in_job; !is_last; drop_oldest(journal)) {
        turned_page *page = journal->oldest;
        is_last = page == journal->last_in_job;
        journal->stored_tick = page->sealed.last_tick;
        journal->saver.backlog.bytes += page->sealed.content.size + TB_PAGE_ROW_SIZE;
        journal->facilities->metrics.stored_bytes += page->sealed.content.size;
        release_held(journal, page, true);
    }
}

static void go_on(tb_journal *journal);

// Replies run their clients' next requests, so it stays busy until they have all gone out.
static void finish_writing(void *context) {
    tb_journal *journal = context;
    const tb_error *error = &journal->job.error;
    bool had_keyframe = journal->saver.stage == TB_SAVER_WRITING;
    journal->has_write_failed = error->code != TB_OK && !had_keyframe;
    if (had_keyframe) {
        tb_saver_finish(&journal->saver, error->code == TB_OK);
    }
    if (error->code == TB_OK) {
        set_failure(journal, journal->has_gap ? &journal->failure : error);
        note_stored(journal);
    } else if (had_keyframe) {
        tb_log(TB_LOG_WARNING, "world \"%s\" goes without a checkpoint: %s", journal->name, error->message);
        journal->is_awaited = true;
    } else {
        set_failure(journal, error);
        for (turned_page *page = journal->oldest; page; page = page->next) {
            release_held(journal, page, false);
        }
        while (journal->is_closed && journal->oldest) {
            drop_oldest(journal);
            journal->has_gap = true;
        }
    }
    journal->is_writing = false;
    go_on(journal);
}

static void finish_sealing(void *context) {
    tb_journal *journal = context;
    if (journal->saver.error.code != TB_OK) {
        tb_log(TB_LOG_WARNING, "world \"%s\" goes without a checkpoint: %s", journal->name,
               journal->saver.error.message);
    }
    go_on(journal);
}

// After a replay that may have gone astray, what follows needs a keyframe of its own at once.
static void inherit_backlog(tb_journal *journal, const tb_replayer *replayer) {
    tb_backlog *backlog = &journal->saver.backlog;
    tb_error warning = {0};
    backlog->seconds = tb_replayer_has_doubt(replayer, &warning) ? INFINITY : replayer->seek_seconds;
    for (size_t i = 0; i < replayer->next_page; i++) {
        const tb_msg_SealedPage *page = &replayer->recording.pages.items[i];
        backlog->ticks += page->last_tick - page->first_tick;
        backlog->bytes += page->content.size + TB_PAGE_ROW_SIZE;
        journal->is_past_keyframe = true;
    }
}

tb_journal *tb_journal_create(tb_facilities *facilities, tb_simulation *simulation, const tb_stored_world *stored,
                              const tb_replayer *replayer, tb_answers *answers) {
    tb_journal *journal = calloc(1, sizeof *journal);
    if (!journal || !(journal->spare = malloc(sizeof(turned_page)))) {
        free(journal);
        return NULL;
    }
    const tb_world *world = tb_simulation_world(simulation);
    journal->facilities = facilities;
    journal->simulation = simulation;
    journal->answers = *answers;
    journal->saver = (tb_saver){.facilities = facilities, .on_sealed = finish_sealing, .context = journal};
    journal->branch = stored->branch;
    journal->tick_hz = tb_world_get_options(world).tick_hz;
    journal->next_page = stored->next_page;
    journal->stored_tick = tb_world_tick(world);
    inherit_backlog(journal, replayer);
    tb_draft_open(&journal->draft, simulation);
    *answers = (tb_answers){0};
    return journal;
}

// Nothing that follows a gap can be replayed, so the journal ends there. See revival.h for what becomes of the world.
static void turn_page(tb_journal *journal) {
    if (journal->has_gap) {
        return;
    }
    turned_page *page = journal->spare;
    journal->spare = journal->draft.has_gap ? NULL : malloc(sizeof *page);
    if (!journal->spare) {
        journal->has_gap = true;
        set_failure(journal, &(tb_error){TB_UNAVAILABLE, "its journal ran out of memory"});
    }
    *page = (turned_page){.draft = tb_draft_turn(&journal->draft), .kept = journal->answers.kept};
    page->number = journal->next_page++;
    page->held_end = &page->held;
    *(journal->newest ? &journal->newest->next : &journal->oldest) = page;
    journal->newest = page;
    journal->is_past_keyframe = true;
}

// What may be lost is counted by the clock, at whatever speed the world runs.
static double ticks_in(const tb_journal *journal, double seconds) {
    return seconds * journal->tick_hz * tb_simulation_speed(journal->simulation);
}

void tb_journal_end_turn(tb_journal *journal, bool is_awaited) {
    const tb_draft *draft = &journal->draft;
    double page_seconds = journal->facilities->is_durable ? DISK_PAGE_SECONDS : MEMORY_PAGE_SECONDS;
    bool is_full = (double)draft->page.digests.count >= ticks_in(journal, page_seconds) ||
                   draft->arena.reserved > PAGE_MEMORY || draft->has_gap;
    if ((is_full || is_awaited) && (draft->has_gap || !tb_draft_is_empty(draft))) {
        turn_page(journal);
    }
    tb_draft_mark(&journal->draft);
    journal->is_awaited |= is_awaited && journal->oldest;
    if (is_awaited && journal->is_writing) {
        tb_scribe_hurry(&journal->facilities->scribe, &journal->job);
    }
    start_writing(journal);
}

bool tb_journal_concerns(const tb_journal *journal, const tb_request *request) {
    return tb_request_recalls(request) ||
           (request->awaits_journal && (journal->facilities->is_durable || journal->has_gap));
}

void tb_journal_hold(tb_journal *journal, tb_request *request) {
    bool is_failing = journal->failure.code != TB_OK;
    if (!journal->newest || is_failing) {
        release(journal, request, !is_failing);
        return;
    }
    request->next = NULL;
    *journal->newest->held_end = request;
    journal->newest->held_end = &request->next;
}

bool tb_journal_is_idle(const tb_journal *journal) {
    return !journal->oldest && !journal->is_writing && journal->saver.stage == TB_SAVER_IDLE;
}

uint64_t tb_journal_leeway(const tb_journal *journal, uint64_t tick) {
    if (!journal->facilities->is_durable) {
        return journal->failure.code == TB_OK ? UINT64_MAX : 0;
    }
    uint64_t last = journal->stored_tick + (uint64_t)fmax(ticks_in(journal, TB_LIMIT_UNSTORED_SECONDS), 1);
    return last > tick ? last - tick : 0;
}

bool tb_journal_wants_keyframe(const tb_journal *journal) {
    return journal->failure.code == TB_OK && tb_saver_is_due(&journal->saver, journal->tick_hz);
}

void tb_journal_capture(tb_journal *journal) {
    tb_saver_capture(&journal->saver, journal->simulation, journal->draft.follows_commands);
}

// The page is turned even if it is empty, since a keyframe is known by the page after it.
void tb_journal_save(tb_journal *journal) {
    turn_page(journal);
    journal->is_past_keyframe = false;
    if (journal->has_gap) {
        journal->saver.error = journal->failure;
    }
    tb_saver_seal(&journal->saver, journal->next_page);
    start_writing(journal);
}

static void capture_last(void *journal) {
    tb_journal_capture(journal);
}

static void save_last(void *context) {
    tb_journal *journal = context;
    journal->is_capturing = false;
    tb_journal_save(journal);
}

static void destroy(tb_journal *journal) {
    set_failure(journal, &(tb_error){0});
    tb_discard_simulation(&journal->facilities->workers, journal->simulation);
    tb_arena_free(&journal->draft.arena);
    tb_answers_free(&journal->answers);
    tb_saver_free(&journal->saver);
    free(journal->spare);
    free(journal);
}

static void go_on(tb_journal *journal) {
    if (journal->has_gap && journal->is_closed && journal->saver.stage == TB_SAVER_SEALED) {
        tb_saver_finish(&journal->saver, false);
    }
    start_writing(journal);
    if (!journal->is_closed) {
        journal->on_written(journal->context);
    } else if (journal->is_writing || journal->is_capturing || journal->saver.stage != TB_SAVER_IDLE) {
        return;
    } else if (journal->owes_keyframe && journal->is_past_keyframe && journal->failure.code == TB_OK) {
        journal->owes_keyframe = false;
        journal->is_capturing = true;
        journal->last_task = (tb_task){.work = capture_last, .finish = save_last, .context = journal};
        tb_task_start(&journal->facilities->workers, &journal->last_task);
    } else {
        destroy(journal);
    }
}

void tb_journal_close(tb_journal *journal, bool is_kept) {
    journal->is_closed = true;
    journal->owes_keyframe = is_kept && journal->facilities->is_durable;
    if (journal->owes_keyframe) {
        tb_journal_end_turn(journal, true);
    }
    go_on(journal);
}
