#include "server/host/turn.h"

#include "server/host/idempotency.h"
#include "server/host/log.h"
#include "server/host/show.h"
#include "sim/base/clock.h"
#include "sim/scene/checkpoint.h"
#include "sim/scene/cooked_file.h"
#include "sim/scene/limits.h"
#include "sim/scene/order.h"

#include <string.h>

// How long a turn of requests holds a worker before other worlds get theirs: well inside a tick at 60 Hz.
static const double SLICE_SECONDS = 0.002;

// Scratch memory past this is given back after each turn, so that one large reply is not paid for ever.
enum {
    KEPT_SCRATCH = 4 * TB_MIB
};

void tb_describe_simulation(const tb_simulation *simulation, tb_msg_WorldInfo *info) {
    const tb_world *world = tb_simulation_world(simulation);
    tb_world_counts counts = tb_world_count(world);
    info->tick = tb_world_tick(world);
    info->tick_hz = tb_world_get_options(world).tick_hz;
    info->paused = tb_simulation_is_paused(simulation);
    info->speed = tb_simulation_speed(simulation);
    info->body_count = (uint32_t)counts.bodies;
    info->awake_count = (uint32_t)counts.awake_bodies;
}

void tb_turn_load(tb_turn *turn, tb_timeline timeline, const tb_msg_WorldInfo *info) {
    turn->timeline = timeline;
    turn->info = *info;
    turn->told_tick = info->tick;
    turn->is_mid_step = turn->has_untold_changes = turn->has_failed = false;
    turn->stop = false;
    tb_turn_free(turn);
    turn->untold_events = turn->step_events = (tb_event_log){.limit = TB_LIMIT_EVENTS};
}

bool tb_turn_is_mid_keyed_step(const tb_turn *turn) {
    return turn->is_mid_step && turn->is_step_keyed;
}

bool tb_turn_is_whole(const tb_turn *turn) {
    return !turn->has_failed && !tb_turn_is_mid_keyed_step(turn);
}

void tb_turn_stop(tb_turn *turn) {
    turn->stop = true;
    turn->stop_batch = true;
}

void tb_turn_free(tb_turn *turn) {
    tb_event_log_clear(&turn->untold_events);
    tb_event_log_clear(&turn->step_events);
    tb_arena_free(&turn->scratch);
}

static void hear(void *context, const tb_event *event) {
    tb_turn *turn = context;
    tb_event_log_add(&turn->untold_events, event);
    tb_event_log_add(&turn->step_events, event);
}

// Listens for what the audience wants, and for these kinds on behalf of a step.
static void listen_for(tb_turn *turn, tb_event_kinds step_kinds) {
    turn->untold_events.kinds = turn->audience ? turn->audience->event_kinds : 0;
    turn->step_events.kinds = step_kinds;
    tb_simulation_listen(turn->timeline.simulation, (tb_listener){turn->untold_events.kinds | step_kinds, hear, turn});
}

// A batch is applied in one call, however many ticks it steps and however large the meshes that it adds.
static bool may_be_long(const tb_request *request) {
    tb_msg_CommandBatch batch = tb_commands_of(request);
    for (size_t i = 0; i < batch.commands.count; i++) {
        pb_size_t action = batch.commands.items[i].which_action;
        if (action == tb_msg_Command_step_tag || action == tb_msg_Command_add_mesh_tag) {
            return true;
        }
    }
    const tb_msg_ClientMessage *message = &request->message;
    bool is_export = message->which_request == tb_msg_ClientMessage_get_scene_tag &&
                     message->request.get_scene.format == tb_msg_GetScene_Format_GLB;
    return is_export || request->additions.commands.count > 0;
}

bool tb_turn_may_be_long(const tb_turn *turn) {
    return turn->requests && !turn->is_mid_step && may_be_long(turn->requests);
}

// It is the viewer who pauses a recording or changes its speed, and not what was recorded. At its end it pauses by
// itself.
static bool play_tick(tb_turn *turn, tb_error *error) {
    tb_replayer *replayer = turn->timeline.replayer;
    tb_simulation *simulation = turn->timeline.simulation;
    bool was_paused = tb_simulation_is_paused(simulation);
    float speed = tb_simulation_speed(simulation);
    bool had_diverged = replayer->divergence.code != TB_OK;
    bool is_played = tb_replayer_step(replayer, simulation, error);
    tb_simulation_set_paused(simulation, was_paused || replayer->is_at_end);
    tb_simulation_set_speed(simulation, speed);
    turn->has_untold_changes |= replayer->is_at_end;
    if (replayer->divergence.code != TB_OK && !had_diverged) {
        tb_log(TB_LOG_WARNING, "world \"%s\": %s", turn->info.name, replayer->divergence.message);
    }
    return is_played;
}

static bool run_tick(tb_turn *turn, tb_error *error) {
    if (!turn->timeline.replayer) {
        tb_crew_act(turn->crew, turn->timeline.simulation, &turn->scratch);
    }
    turn->has_failed =
        !(turn->timeline.replayer ? play_tick(turn, error) : tb_simulation_step(turn->timeline.simulation, error));
    return !turn->has_failed;
}

static void run_due_ticks(tb_turn *turn) {
    double start = tb_seconds();
    tb_error error;
    for (uint64_t left = turn->ticks_due; left > 0 && !turn->stop && run_tick(turn, &error);) {
        left--;
    }
    turn->step_seconds += tb_seconds() - start;
}

// What was cooked for a world that has since been replaced may not fit its successor's meshes.
static bool apply_additions(tb_turn *turn, tb_request *request) {
    tb_msg_CommandBatch batch = request->additions;
    request->additions = (tb_msg_CommandBatch){0};
    if (batch.commands.count == 0 || (request->order_count && request->order_epoch != turn->info.epoch)) {
        return true;
    }
    turn->has_untold_changes = true;
    tb_msg_BatchResult unused;
    return tb_simulation_apply(turn->timeline.simulation, &batch, NULL, &turn->scratch, &unused, &request->error);
}

static bool apply_commands(tb_turn *turn, tb_request *request, tb_msg_BatchResult *result) {
    tb_msg_CommandBatch batch = tb_commands_of(request);
    if (tb_is_partial(&request->grant.sight)) {
        return tb_simulation_ask(turn->timeline.simulation, &request->grant.sight, &batch, &turn->stop_batch,
                                 &turn->scratch, result, &request->error);
    }
    tb_msg_Scene order = {0};
    turn->has_untold_changes = true;
    bool is_applied = apply_additions(turn, request) &&
                      tb_simulation_apply_or_order(turn->timeline.simulation, &batch, &turn->stop_batch, &turn->scratch,
                                                   result, &order, &request->error);
    if (order.bodies.count && request->order_count < TB_LIMIT_ORDERS) {
        request->order_count++;
        request->order_epoch = turn->info.epoch;
        tb_encode_cooked_file(&order, &request->arena, &request->order, &request->error);
    }
    return is_applied;
}

static bool begin_step(tb_turn *turn, tb_request *request) {
    const tb_msg_StepWorld *step = &request->message.request.step_world;
    turn->is_step_keyed = step->idempotency_key != NULL;
    turn->step_ticks_left = step->has_ticks ? step->ticks : 1;
    if (turn->step_ticks_left > TB_MAX_BATCH_TICKS) {
        return tb_fail(&request->error, TB_TOO_LARGE, "ticks: %u is more than the limit of %d in one request",
                       turn->step_ticks_left, TB_MAX_BATCH_TICKS);
    }
    if (!tb_simulation_is_paused(turn->timeline.simulation)) {
        return tb_fail(&request->error, TB_CONFLICT, "world \"%s\" is running; pause it before stepping it",
                       turn->info.name);
    }
    listen_for(turn, tb_event_kinds_of(step->events.items, step->events.count));
    tb_msg_BatchResult unused;
    return apply_commands(turn, request, &unused);
}

// Goes on until the step ends or the slice does, which leaves `is_mid_step` set.
static bool continue_step(tb_turn *turn, tb_request *request, double slice_end) {
    double start = tb_seconds();
    bool healthy = true;
    while (healthy && turn->step_ticks_left > 0) {
        healthy = run_tick(turn, &request->error);
        turn->step_ticks_left--;
        if (turn->stop || tb_seconds() > slice_end) {
            break;
        }
    }
    turn->step_seconds += tb_seconds() - start;
    turn->is_mid_step = healthy && turn->step_ticks_left > 0 && (turn->is_step_keyed || !request->abandoned);
    return healthy && turn->step_ticks_left == 0;
}

static bool serve_step(tb_turn *turn, tb_request *request, double slice_end, tb_msg_State *state) {
    tb_event_log *events = &turn->step_events;
    bool served = (turn->is_mid_step || begin_step(turn, request)) && continue_step(turn, request, slice_end) &&
                  tb_simulation_state(turn->timeline.simulation, &turn->scratch, state, &request->error) &&
                  (!events->kinds || tb_put_events_in_state(events, &turn->scratch, state, &request->error));
    if (!turn->is_mid_step) {
        tb_event_log_clear(events);
        listen_for(turn, 0);
    }
    return served;
}

// An uploader sent no commands, so an error should not speak of one.
static bool serve_asset(tb_turn *turn, tb_request *request, tb_msg_AssetInfo *info) {
    *info = request->asset;
    info->tick = tb_world_tick(tb_simulation_world(turn->timeline.simulation));
    if (apply_additions(turn, request)) {
        return true;
    }
    tb_error cause = request->error;
    return tb_fail_outside_batch(&cause, &request->error);
}

// The historian answers it, once all that came before it is stored. Only the present is not to be had from there.
static void prepare_recall(tb_turn *turn, tb_request *request) {
    const tb_msg_ClientMessage *message = &request->message;
    request->was_paused = tb_simulation_is_paused(turn->timeline.simulation);
    if (message->which_request == tb_msg_ClientMessage_fork_world_tag && !message->request.fork_world.has_tick) {
        tb_simulation_save(turn->timeline.simulation, &request->arena, &request->copy, &request->error);
    } else if (tb_request_releases(request) && turn->timeline.journal) {
        request->branch = turn->timeline.journal->branch;
        tb_simulation_save(turn->timeline.simulation, &request->arena, &request->copy, &request->error);
    } else if (message->which_request == tb_msg_ClientMessage_get_recording_tag && turn->timeline.journal &&
               turn->store_failure.code == TB_OK) {
        tb_draft_sign(&turn->timeline.journal->draft);
    }
}

static bool check_playable(const tb_turn *turn, const tb_request *request, tb_error *error) {
    tb_msg_CommandBatch batch = tb_commands_of(request);
    bool is_playable = request->message.which_request != tb_msg_ClientMessage_put_asset_tag;
    for (size_t i = 0; is_playable && i < batch.commands.count; i++) {
        pb_size_t action = batch.commands.items[i].which_action;
        is_playable = action == tb_msg_Command_pause_tag || action == tb_msg_Command_resume_tag ||
                      action == tb_msg_Command_set_speed_tag || tb_is_question(&batch.commands.items[i]);
    }
    return is_playable || tb_fail(error, TB_CONFLICT,
                                  "world \"%s\" plays a recording, which takes pause, resume, set_speed, queries and "
                                  "step requests; fork it to change it",
                                  turn->info.name);
}

// False if the request is over already: refused, or answered as it was before.
static bool begin_request(tb_turn *turn, tb_request *request) {
    tb_journal *journal = turn->timeline.journal;
    if (!journal) {
        return check_playable(turn, request, &request->error);
    }
    bool has_key = tb_commands_of(request).idempotency_key != NULL;
    if (turn->store_failure.code != TB_OK && (has_key || tb_request_may_change(request))) {
        return tb_fail(&request->error, TB_UNAVAILABLE, "world \"%s\" takes no changes until it can be stored: %s",
                       turn->info.name, turn->store_failure.message);
    }
    turn->first_tick = tb_world_tick(tb_simulation_world(turn->timeline.simulation));
    turn->first_change = journal->draft.change_count;
    return !has_key || !tb_answer_again(journal, request, &turn->scratch);
}

// `reply` is NULL if it failed. A failure is an answer too if it came halfway, since part was then applied.
static void end_request(tb_turn *turn, tb_request *request, tb_msg_ServerMessage *reply) {
    tb_journal *journal = turn->timeline.journal;
    request->awaits_journal = journal && journal->draft.change_count != turn->first_change;
    bool is_halfway = request->awaits_journal && request->error.code == TB_UNAVAILABLE;
    if (journal && tb_commands_of(request).idempotency_key && (reply || is_halfway)) {
        tb_keep_answer(journal, request, reply, turn->first_tick, &turn->scratch);
    }
    if (reply) {
        tb_request_set_reply(request, reply);
    }
}

static void serve(tb_turn *turn, tb_request *request, double slice_end) {
    if (tb_request_recalls(request)) {
        prepare_recall(turn, request);
        return;
    }
    if (!turn->is_mid_step && !begin_request(turn, request)) {
        return;
    }
    tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(state, 0);
    tb_error *error = &request->error;
    bool served = false;
    switch (request->message.which_request) {
    case tb_msg_ClientMessage_commands_tag:
    case tb_msg_ClientMessage_answer_tick_tag:
        reply.which_content = tb_msg_ServerMessage_results_tag;
        served = apply_commands(turn, request, &reply.content.results);
        break;
    case tb_msg_ClientMessage_put_asset_tag:
        reply.which_content = tb_msg_ServerMessage_asset_info_tag;
        served = serve_asset(turn, request, &reply.content.asset_info);
        break;
    case tb_msg_ClientMessage_step_world_tag:
        served = serve_step(turn, request, slice_end, &reply.content.state);
        break;
    default:
        served = tb_show_simulation(turn->timeline.simulation, request, &turn->scratch, &reply, error);
    }
    if (!turn->is_mid_step) {
        end_request(turn, request, served ? &reply : NULL);
    }
}

// It needs a page to itself, since its own may be held back.
static bool is_keyed_step(const tb_request *request) {
    return request && request->message.which_request == tb_msg_ClientMessage_step_world_tag &&
           request->message.request.step_world.idempotency_key;
}

static void serve_requests(tb_turn *turn) {
    double slice_end = tb_seconds() + SLICE_SECONDS;
    tb_request **answered_end = &turn->answered;
    while (turn->requests && !turn->stop) {
        tb_request *request = turn->requests;
        serve(turn, request, slice_end);
        turn->has_failed |= tb_world_has_failed(tb_simulation_world(turn->timeline.simulation));
        if (turn->is_mid_step) {
            return;
        }
        turn->requests = request->next;
        request->next = NULL;
        *answered_end = request;
        answered_end = &request->next;

        // Each step gets a frame of its own.
        bool has_stepped = tb_world_tick(tb_simulation_world(turn->timeline.simulation)) != turn->told_tick;
        if (has_stepped || turn->has_failed || tb_request_releases(request) || tb_turn_may_be_long(turn) ||
            is_keyed_step(turn->requests) || tb_seconds() > slice_end) {
            return;
        }
    }
}

// A running world speaks once a tick. A paused one speaks whenever it has changed, but not in the middle of a step.
static void tell_audience(tb_turn *turn) {
    bool has_ticked = turn->info.tick != turn->told_tick;
    bool speaks = !turn->is_mid_step && (has_ticked || (turn->has_untold_changes && turn->info.paused));
    tb_msg_Snapshot changes = {0};
    tb_turn_frame frame = {.info = &turn->info, .simulation = turn->timeline.simulation, .arena = &turn->scratch};
    if (speaks) {
        tb_error error;
        frame.is_lost = !tb_simulation_take_changes(turn->timeline.simulation, &turn->scratch,
                                                    turn->audience ? &changes : NULL, &error);
        bool is_news = has_ticked || changes.changes.count || changes.bodies.count ||
                       tb_event_log_count(&turn->untold_events, turn->untold_events.kinds);
        frame.changes = is_news && !frame.is_lost ? &changes : NULL;
        frame.events = frame.changes ? &turn->untold_events : NULL;
        turn->told_tick = turn->info.tick;
        turn->has_untold_changes = false;
    }
    frame.is_settled = !turn->has_untold_changes;
    if (turn->audience) {
        turn->audience->calls->capture(turn->audience, &frame);
    }
    if (speaks) {
        tb_event_log_clear(&turn->untold_events);
    }
}

void tb_turn_run(tb_turn *turn) {
    uint64_t first_tick = turn->info.tick;
    turn->start_time = tb_seconds();
    turn->step_seconds = 0;
    const tb_journal *journal = turn->timeline.journal;
    uint64_t first_change = journal ? journal->draft.change_count : 0;
    listen_for(turn, turn->step_events.kinds);
    if (journal) {
        tb_crew_see_off(turn->crew, turn->timeline.simulation, &turn->scratch);
        turn->has_untold_changes |= journal->draft.change_count != first_change;
    }
    if (turn->ticks_due) {
        run_due_ticks(turn);
    } else {
        serve_requests(turn);
    }
    turn->change_seconds = journal && journal->draft.change_count != first_change ? tb_seconds() - turn->start_time : 0;
    tb_describe_simulation(turn->timeline.simulation, &turn->info);
    turn->info.paused |= turn->has_failed;
    turn->ticks_run = turn->info.tick - first_tick;
    turn->info.profiled_ticks += turn->ticks_run;
    turn->profile = tb_simulation_take_profile(turn->timeline.simulation);
    tb_crew_report(turn->crew, turn->timeline.simulation);
    tell_audience(turn);

    if (turn->scratch.reserved > KEPT_SCRATCH) {
        tb_arena_free(&turn->scratch);
    }
    tb_arena_reset(&turn->scratch);
}
