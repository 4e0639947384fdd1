#include "server/host/turn.h"

#include "server/host/limits.h"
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
    info->body_count = (uint32_t)counts.bodies;
    info->awake_count = (uint32_t)counts.awake_bodies;
}

tb_simulation *tb_turn_load(tb_turn *turn, tb_simulation *simulation, const tb_msg_WorldInfo *info) {
    tb_simulation *before = turn->simulation;
    turn->simulation = simulation;
    turn->info = *info;
    turn->told_tick = info->tick;
    turn->is_mid_step = turn->has_untold_changes = turn->has_failed = false;
    turn->stop = false;
    tb_turn_free(turn);
    turn->untold_events = turn->step_events = (tb_event_log){.limit = TB_LIMIT_EVENTS};
    return before;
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
    tb_simulation_listen(turn->simulation, (tb_listener){turn->untold_events.kinds | step_kinds, hear, turn});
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
    return request->additions.commands.count > 0;
}

bool tb_turn_may_be_long(const tb_turn *turn) {
    return turn->requests && !turn->is_mid_step && may_be_long(turn->requests);
}

static bool run_tick(tb_turn *turn, tb_error *error) {
    turn->has_failed = !tb_simulation_step(turn->simulation, error);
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
    return tb_simulation_apply(turn->simulation, &batch, NULL, &turn->scratch, &unused, &request->error);
}

static bool apply_commands(tb_turn *turn, tb_request *request, tb_msg_BatchResult *result) {
    tb_msg_CommandBatch batch = tb_commands_of(request);
    tb_msg_Scene order = {0};
    turn->has_untold_changes = true;
    bool is_applied =
        apply_additions(turn, request) && tb_simulation_apply_or_order(turn->simulation, &batch, &turn->stop_batch,
                                                                       &turn->scratch, result, &order, &request->error);
    if (order.bodies.count && request->order_count < TB_LIMIT_ORDERS) {
        request->order_count++;
        request->order_epoch = turn->info.epoch;
        tb_encode_cooked_file(&order, &request->arena, &request->order, &request->error);
    }
    return is_applied;
}

static bool begin_step(tb_turn *turn, tb_request *request) {
    const tb_msg_StepWorld *step = &request->message.request.step_world;
    turn->step_ticks_left = step->has_ticks ? step->ticks : 1;
    if (turn->step_ticks_left > TB_MAX_BATCH_TICKS) {
        return tb_fail(&request->error, TB_TOO_LARGE, "ticks: %u is more than the limit of %d in one request",
                       turn->step_ticks_left, TB_MAX_BATCH_TICKS);
    }
    if (!tb_simulation_is_paused(turn->simulation)) {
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
    turn->is_mid_step = healthy && turn->step_ticks_left > 0 && !request->abandoned;
    return healthy && turn->step_ticks_left == 0;
}

static bool serve_step(tb_turn *turn, tb_request *request, double slice_end, tb_msg_State *state) {
    tb_event_log *events = &turn->step_events;
    bool served = (turn->is_mid_step || begin_step(turn, request)) && continue_step(turn, request, slice_end) &&
                  tb_simulation_state(turn->simulation, &turn->scratch, state, &request->error) &&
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
    info->tick = tb_world_tick(tb_simulation_world(turn->simulation));
    if (apply_additions(turn, request)) {
        return true;
    }
    tb_error cause = request->error;
    const char *place_end = strstr(cause.message, "]: ");
    return tb_fail(&request->error, cause.code, "%s", place_end ? place_end + strlen("]: ") : cause.message);
}

static void serve(tb_turn *turn, tb_request *request, double slice_end) {
    tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(state, 0);
    tb_error *error = &request->error;
    bool served = false;
    switch (request->message.which_request) {
    case tb_msg_ClientMessage_commands_tag:
        reply.which_content = tb_msg_ServerMessage_results_tag;
        served = apply_commands(turn, request, &reply.content.results);
        break;
    case tb_msg_ClientMessage_put_asset_tag:
        reply.which_content = tb_msg_ServerMessage_asset_info_tag;
        served = serve_asset(turn, request, &reply.content.asset_info);
        break;
    case tb_msg_ClientMessage_get_scene_tag:
        reply.which_content = tb_msg_ServerMessage_scene_tag;
        served = tb_simulation_scene(turn->simulation, &turn->scratch, &reply.content.scene, error);
        break;
    case tb_msg_ClientMessage_step_world_tag:
        served = serve_step(turn, request, slice_end, &reply.content.state);
        break;
    case tb_msg_ClientMessage_get_checkpoint_tag:
        reply.which_content = tb_msg_ServerMessage_checkpoint_tag;
        served = tb_simulation_save(turn->simulation, &turn->scratch, &reply.content.checkpoint.file, error);
        break;
    default:
        served = tb_simulation_state(turn->simulation, &turn->scratch, &reply.content.state, error);
    }
    if (served) {
        tb_request_set_reply(request, &reply);
    }
}

static void serve_requests(tb_turn *turn) {
    double slice_end = tb_seconds() + SLICE_SECONDS;
    tb_request **answered_end = &turn->answered;
    while (turn->requests && !turn->stop) {
        tb_request *request = turn->requests;
        serve(turn, request, slice_end);
        if (turn->is_mid_step) {
            return;
        }
        turn->requests = request->next;
        request->next = NULL;
        *answered_end = request;
        answered_end = &request->next;

        // Each step gets a frame of its own.
        bool has_stepped = tb_world_tick(tb_simulation_world(turn->simulation)) != turn->told_tick;
        if (has_stepped || tb_turn_may_be_long(turn) || tb_seconds() > slice_end) {
            return;
        }
    }
}

// A running world speaks once a tick. A paused one speaks whenever it has changed, but not in the middle of a step.
static void tell_audience(tb_turn *turn) {
    bool has_ticked = turn->info.tick != turn->told_tick;
    bool speaks = !turn->is_mid_step && (has_ticked || (turn->has_untold_changes && turn->info.paused));
    tb_msg_Snapshot changes = {0};
    tb_frame frame = {.info = &turn->info, .simulation = turn->simulation, .arena = &turn->scratch};
    if (speaks) {
        tb_error error;
        frame.is_lost =
            !tb_simulation_take_changes(turn->simulation, &turn->scratch, turn->audience ? &changes : NULL, &error);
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
    listen_for(turn, turn->step_events.kinds);
    if (turn->ticks_due) {
        run_due_ticks(turn);
    } else {
        serve_requests(turn);
    }
    tb_describe_simulation(turn->simulation, &turn->info);
    turn->info.paused |= turn->has_failed;
    turn->ticks_run = turn->info.tick - first_tick;
    turn->profile = tb_simulation_take_profile(turn->simulation);
    tell_audience(turn);

    if (turn->scratch.reserved > KEPT_SCRATCH) {
        tb_arena_free(&turn->scratch);
    }
    tb_arena_reset(&turn->scratch);
}
