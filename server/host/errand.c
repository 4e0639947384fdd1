#include "server/host/errand.h"

#include "server/host/log.h"
#include "server/host/recovery.h"
#include "server/host/revival.h"
#include "server/host/show.h"

#include <inttypes.h>

static tb_compute compute_of(const tb_errand *errand) {
    return tb_host_facilities(errand->host)->compute;
}

static void warn(tb_errand *errand, const tb_error *warning) {
    tb_arena *arena = &errand->request->arena;
    const char *text = tb_arena_copy(arena, warning->message, strlen(warning->message));
    (void)(text && tb_push_in(arena, &errand->notes.warnings, text));
}

static bool find(tb_errand *errand, tb_error *error) {
    return tb_store_find(errand->store, errand->request->message.world, &errand->stored, error);
}

static bool read_span(tb_errand *errand, tb_span span, tb_error *error) {
    return tb_store_read(errand->store, &errand->stored, span, &errand->replayer.arena, &errand->replayer.recording,
                         error);
}

// A recording that is about to play on needs the rest of its pages too.
static bool read_to_tick(tb_errand *errand, tb_error *error) {
    if (!find(errand, error)) {
        return false;
    }
    const tb_msg_History *history = &errand->stored.history;
    bool plays_on =
        history->playback && errand->request->message.which_request == tb_msg_ClientMessage_rewind_world_tag;
    errand->tick = errand->has_tick ? errand->tick : history->start_tick;
    return tb_check_retained(&errand->stored, errand->tick, error) &&
           read_span(errand, (tb_span){errand->tick, plays_on ? UINT64_MAX : errand->tick, false}, error);
}

static bool replay(tb_errand *errand, tb_error *error) {
    tb_seek seek = {.tick = errand->tick, .stop = &errand->stop};
    errand->simulation = tb_replayer_seek(&errand->replayer, seek, compute_of(errand), error);
    tb_error warning = {0};
    if (errand->simulation && tb_replayer_has_doubt(&errand->replayer, &warning)) {
        warn(errand, &warning);
    }
    return errand->simulation && (tb_world_tick(tb_simulation_world(errand->simulation)) == errand->tick ||
                                  tb_fail(error, TB_INTERNAL, "the journal ends before tick %" PRIu64, errand->tick));
}

static bool is_to_be_paused(const tb_errand *errand) {
    return errand->has_paused ? errand->paused : errand->request->was_paused;
}

// New worlds.

static bool record_start(tb_errand *errand, tb_error *error) {
    return tb_record_start(errand->simulation, &errand->replayer.arena, &errand->written, error);
}

static bool make_fork(tb_errand *errand, tb_error *error) {
    if (errand->has_tick) {
        (void)replay(errand, error);
    } else {
        errand->simulation = tb_simulation_restore(errand->request->copy, 0, compute_of(errand), error);
    }
    if (error->code != TB_OK) {
        return false;
    }
    tb_simulation_set_paused(errand->simulation, is_to_be_paused(errand));
    tb_replayer_free(&errand->replayer);
    return record_start(errand, error);
}

bool tb_errand_open_recording(tb_errand *errand, tb_bytes file, bool paused, tb_error *error) {
    tb_replayer *replayer = &errand->replayer;
    replayer->arena.limit = TB_LIMIT_DECODED;
    if (tb_open_recording(file, &replayer->arena, &replayer->recording, error)) {
        errand->simulation = tb_restore_start(&replayer->recording, compute_of(errand), error);
    }
    if (!errand->simulation) {
        return false;
    }
    tb_simulation_set_paused(errand->simulation, paused);
    errand->written = replayer->recording;
    const char *other_engine = tb_other_engine(&replayer->recording);
    if (other_engine) {
        tb_error warning;
        tb_warn_of_engine(&warning, other_engine);
        warn(errand, &warning);
    }
    return true;
}

static bool open_recording(tb_errand *errand, tb_error *error) {
    const tb_msg_PutWorld *put = &errand->request->message.request.put_world;
    return tb_errand_open_recording(errand, put->file, put->paused, error) ||
           (put->file_name && tb_fail_at(error, "%.100s", put->file_name));
}

bool tb_errand_put(tb_errand *errand, tb_error *error) {
    return tb_store_put(errand->store, errand->new_name, errand->put_kind, &errand->written, error) &&
           tb_store_find(errand->store, errand->new_name, &errand->stored, error);
}

// The store has changed already, so a world that stayed as it is would go on with nowhere to keep its journal.
static void outdate(tb_hosted *world) {
    if (world) {
        tb_cancel_revival(world); // which may have read the store too soon
        world->is_outdated = true;
        tb_hosted_wake(world);
    }
}

tb_hosted *tb_errand_install(tb_errand *errand, const char *name, tb_error *error) {
    tb_timeline timeline;
    tb_simulation *simulation = errand->simulation;
    errand->simulation = NULL;
    tb_hosted *world = tb_timeline_open(&timeline, tb_host_facilities(errand->host), &errand->stored, simulation,
                                        &errand->replayer, &errand->answers, error)
                           ? tb_host_put(errand->host, name, timeline, error)
                           : NULL;
    if (world) {
        tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(world_info, 0);
        reply.content.world_info = world->info;
        reply.content.world_info.warnings = errand->notes.warnings;
        reply.content.world_info.has_node = true;
        reply.content.world_info.node = tb_describe_node(&world->facilities->node);
        tb_request_set_reply(errand->request, &reply);
    } else {
        outdate(tb_host_find(errand->host, name, NULL));
    }
    return world;
}

// Another world may have taken the name since.
static bool take_back(tb_errand *errand, tb_error *error) {
    tb_stored_world named;
    tb_error cause;
    if (!tb_store_find(errand->store, errand->new_name, &named, &cause)) {
        return cause.code == TB_NOT_FOUND || tb_fail(error, cause.code, "%s", cause.message);
    }
    return named.branch.world != errand->stored.branch.world || tb_store_delete(errand->store, errand->new_name, error);
}

static const tb_errand_step taking_back[] = {{TB_STEP_WRITE, take_back}, {TB_STEP_LAST, NULL}};

// A server that is stopping finds no world, even one that this has replaced, and so leaves the store as it is.
static bool host_new_world(tb_errand *errand, tb_error *error) {
    errand->request->created = !tb_host_find(errand->host, errand->new_name, NULL);
    const tb_hosted *world = tb_errand_install(errand, errand->new_name, error);
    if (world) {
        tb_log(TB_LOG_INFO, "world \"%s\" %s, with %u bodies", world->name,
               errand->request->created ? "created" : "replaced", world->info.body_count);
    } else if (errand->request->created && tb_host_check_running(errand->host, NULL)) {
        errand->step = taking_back; // or it would be absent now, and there after a restart
    }
    return world != NULL;
}

// Rewinds.

// If the world is not to be as it was then, paused or running, its history goes on with the command that says so.
static bool replay_for_rewind(tb_errand *errand, tb_error *error) {
    if (!replay(errand, error)) {
        return false;
    }
    bool paused = is_to_be_paused(errand);
    bool is_command = paused != tb_simulation_is_paused(errand->simulation) && !errand->stored.history.playback;
    tb_simulation_set_paused(errand->simulation, paused);
    if (!is_command) {
        return true;
    }
    tb_msg_Command command = {.which_action = paused ? tb_msg_Command_pause_tag : tb_msg_Command_resume_tag};
    tb_msg_JournalEntry entry = {.tick = errand->tick, .commands = {&command, 1, 1}};
    tb_msg_JournalPage page = {.first_tick = errand->tick, .entries = {&entry, 1, 1}, .engine_version = TUMBLE_VERSION};
    tb_msg_SealedPage sealed;
    return tb_seal_page(&page, &errand->replayer.arena, &sealed, error) &&
           (tb_push_in(&errand->replayer.arena, &errand->written.pages, sealed) || tb_fail_memory(error));
}

static bool cut(tb_errand *errand, tb_error *error) {
    const char *name = errand->request->message.world;
    tb_stored_world *after = &errand->rewound;
    if (!tb_store_cut(errand->store, name, errand->stored.branch, errand->tick, error) ||
        !tb_store_find(errand->store, name, after, error)) {
        return false;
    }
    tb_appendix appendix = {.recording = errand->written, .first_page = after->next_page};
    after->next_page += errand->written.pages.count;
    tb_answers_free(&errand->answers);
    return tb_store_append(errand->store, after->branch, &appendix, error) &&
           tb_store_read_answers(errand->store, after->branch, &errand->answers, error);
}

static bool host_rewound_world(tb_errand *errand, tb_error *error) {
    errand->stored = errand->rewound;
    const tb_hosted *world = tb_errand_install(errand, errand->request->message.world, error);
    if (world) {
        tb_log(TB_LOG_DEBUG, "world \"%s\" is back at tick %" PRIu64, world->name, errand->tick);
    }
    return world != NULL;
}

// Revivals.

static bool read_for_revival(tb_errand *errand, tb_error *error) {
    return tb_read_for_recovery(errand->store, errand->request->message.world, &errand->stored, &errand->replayer,
                                &errand->answers, error);
}

static bool replay_for_revival(tb_errand *errand, tb_error *error) {
    errand->simulation =
        tb_replay_for_recovery(&errand->stored, &errand->replayer, &errand->stop, compute_of(errand), error);
    return errand->simulation != NULL;
}

// Its world may have been replaced or deleted since it asked.
static bool host_revived_world(tb_errand *errand, tb_error *error) {
    return errand->request->abandoned || tb_errand_install(errand, errand->request->message.world, error);
}

// The rest.

static bool show(tb_errand *errand, tb_error *error) {
    tb_request *request = errand->request;
    tb_msg_ServerMessage reply = {0};
    bool is_shown = replay(errand, error) &&
                    tb_show_simulation(errand->simulation, request, &errand->replayer.arena, &reply, error);
    if (is_shown) {
        tb_request_set_reply(request, &reply);
    }
    if (errand->replayer.divergence.code != TB_OK) {
        tb_log(TB_LOG_WARNING, "world \"%s\": %s", request->message.world, errand->replayer.divergence.message);
    }
    return is_shown;
}

static bool describe(tb_errand *errand, tb_error *error) {
    (void)error;
    tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(history, 0);
    reply.content.history = errand->stored.history;
    tb_error warning;
    const char *text = warning.message;
    if (errand->stored.other_engine[0]) {
        tb_warn_of_engine(&warning, errand->stored.other_engine);
        reply.content.history.warnings.items = &text;
        reply.content.history.warnings.count = 1;
    }
    tb_request_set_reply(errand->request, &reply);
    return true;
}

// A start that has been parted from the rest leads nowhere.
static bool read_for_export(tb_errand *errand, tb_error *error) {
    const tb_msg_GetRecording *get = &errand->request->message.request.get_recording;
    if (!find(errand, error) || (get->has_from_tick && !tb_check_retained(&errand->stored, get->from_tick, error)) ||
        (get->has_to_tick && !tb_check_retained(&errand->stored, get->to_tick, error))) {
        return false;
    }
    uint64_t oldest = errand->stored.history.oldest_tick;
    tb_span span = {get->has_from_tick ? get->from_tick : oldest, get->has_to_tick ? get->to_tick : UINT64_MAX, true};
    if (span.from_tick < oldest) {
        return tb_fail(error, TB_NOT_FOUND, "from_tick: the ticks before %" PRIu64 " are no longer retained", oldest);
    }
    if (span.to_tick < span.from_tick) {
        return tb_fail(error, TB_INVALID, "to_tick: it is before %" PRIu64 ", where the recording starts",
                       span.from_tick);
    }
    return read_span(errand, span, error);
}

static bool export(tb_errand *errand, tb_error *error) {
    const tb_msg_GetRecording *get = &errand->request->message.request.get_recording;
    tb_msg_Recording *recording = &errand->replayer.recording;
    tb_arena *arena = &errand->replayer.arena;
    size_t count = recording->pages.count;
    tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(recording, .file = {0});
    if ((get->has_to_tick && count && !tb_cut_page(&recording->pages.items[count - 1], get->to_tick, arena, error)) ||
        !tb_seal_recording(recording, arena, &reply.content.recording.file, error)) {
        return false;
    }
    tb_request_set_reply(errand->request, &reply);
    return true;
}

static bool erase(tb_errand *errand, tb_error *error) {
    return tb_store_delete(errand->store, errand->request->message.world, error);
}

static bool stop_hosting(tb_errand *errand, tb_error *error) {
    (void)error;
    tb_host_remove(errand->host, errand->request->message.world);
    tb_request_set_reply(errand->request, &TB_SERVER_MESSAGE(done, 0));
    return true;
}

// clang-format off
static const tb_errand_step
    uploading[] = {{TB_STEP_APART, record_start}, {TB_STEP_WRITE, tb_errand_put}, {TB_STEP_LAST, host_new_world}},
    playing[] = {{TB_STEP_APART, open_recording}, {TB_STEP_WRITE, tb_errand_put}, {TB_STEP_LAST, host_new_world}},
    forking[] = {{TB_STEP_READ, read_to_tick}, {TB_STEP_APART, make_fork}, {TB_STEP_WRITE, tb_errand_put},
                 {TB_STEP_LAST, host_new_world}},
    rewinding[] = {{TB_STEP_READ, read_to_tick}, {TB_STEP_APART, replay_for_rewind}, {TB_STEP_WRITE, cut},
                   {TB_STEP_LAST, host_rewound_world}},
    reviving[] = {{TB_STEP_READ, read_for_revival}, {TB_STEP_APART, replay_for_revival},
                  {TB_STEP_LAST, host_revived_world}},
    showing[] = {{TB_STEP_READ, read_to_tick}, {TB_STEP_APART, show}, {TB_STEP_LAST, NULL}},
    describing[] = {{TB_STEP_READ, find}, {TB_STEP_LAST, describe}},
    exporting[] = {{TB_STEP_READ, read_for_export}, {TB_STEP_APART, export}, {TB_STEP_LAST, NULL}},
    deleting[] = {{TB_STEP_WRITE, erase}, {TB_STEP_LAST, stop_hosting}};
// clang-format on

#define TAKE_TICK(errand, asked) ((errand)->has_tick = (asked).has_tick, (errand)->tick = (asked).tick)
#define TAKE_PAUSED(errand, asked) ((errand)->has_paused = (asked).has_paused, (errand)->paused = (asked).paused)

void tb_errand_plan(tb_errand *errand) {
    const tb_msg_ClientMessage *message = &errand->request->message;
    errand->step = showing;
    switch (message->which_request) {
    case tb_msg_ClientMessage_put_world_tag:
        errand->step = errand->simulation ? uploading : playing;
        errand->put_kind = errand->simulation ? TB_PUT_WORLD : TB_PUT_RECORDING;
        errand->new_name = message->world ? message->world : "";
        break;
    case tb_msg_ClientMessage_fork_world_tag:
        TAKE_TICK(errand, message->request.fork_world);
        TAKE_PAUSED(errand, message->request.fork_world);
        errand->step = errand->has_tick ? forking : forking + 1;
        errand->put_kind = TB_PUT_FORK;
        errand->new_name = message->request.fork_world.name ? message->request.fork_world.name : "";
        break;
    case tb_msg_ClientMessage_rewind_world_tag:
        TAKE_TICK(errand, message->request.rewind_world);
        TAKE_PAUSED(errand, message->request.rewind_world);
        errand->step = rewinding;
        break;
    case tb_msg_ClientMessage_get_state_tag:
        TAKE_TICK(errand, message->request.get_state);
        break;
    case tb_msg_ClientMessage_get_scene_tag:
        TAKE_TICK(errand, message->request.get_scene);
        break;
    case tb_msg_ClientMessage_get_checkpoint_tag:
        TAKE_TICK(errand, message->request.get_checkpoint);
        break;
    case tb_msg_ClientMessage_get_history_tag:
        errand->step = describing;
        break;
    case tb_msg_ClientMessage_get_recording_tag:
        errand->step = exporting;
        break;
    default:
        errand->step = errand->request->is_revival ? reviving : deleting;
    }
    errand->is_heavy = errand->step != uploading && errand->step != describing && errand->step != deleting;
}
