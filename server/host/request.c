#include "server/host/request.h"

#include "server/host/limits.h"
#include "sim/scene/simulation.h"

#include <string.h>

// A body up to this size is decoded sooner than it could be handed to a worker and back.
enum {
    SMALL_BODY = TB_LIMIT_HELLO
};

tb_request *tb_request_create(uint64_t *buffered_bytes, void (*on_return)(tb_request *), void *owner) {
    tb_request *request = calloc(1, sizeof *request);
    if (request) {
        request->arena.limit = TB_LIMIT_DECODED;
        request->body.total = buffered_bytes;
        request->on_return = on_return;
        request->owner = owner;
    }
    return request;
}

void tb_request_set_grant(tb_request *request, const tb_grant *grant) {
    request->grant = *grant;
    request->arena.limit = tb_grant_rules(grant) ? TB_LIMIT_DECODED : TB_LIMIT_GUEST_DECODED;
}

void tb_request_release(tb_request *request) {
    if (!request) {
        return;
    }
    if (request->lent) {
        request->abandoned = true;
        request->on_return = tb_request_release;
        if (request->on_abandon) {
            request->on_abandon(request->borrower);
        }
        return;
    }
    tb_packet_release(request->reply);
    tb_buffer_clear(&request->body);
    tb_arena_free(&request->arena);
    free(request);
}

static void decode_commands(tb_request *request, tb_bytes body) {
    tb_msg_CommandBatch batch;
    if (!tb_decode_json(&tb_type_CommandBatch, body, &request->arena, &batch, &request->error)) {
        return;
    }
    batch.idempotency_key = batch.idempotency_key ? batch.idempotency_key : tb_commands_of(request).idempotency_key;
    if (request->message.which_request == tb_msg_ClientMessage_step_world_tag) {
        tb_msg_StepWorld *step = &request->message.request.step_world;
        step->commands.items = batch.commands.items;
        step->commands.count = batch.commands.count;
        step->idempotency_key = batch.idempotency_key;
    } else {
        request->message.request.commands = batch;
    }
}

static void decode(void *context) {
    tb_request *request = context;
    tb_bytes body = tb_buffer_view(&request->body);
    switch (request->body_kind) {
    case TB_BODY_MESSAGE:
        tb_decode(&tb_type_ClientMessage, body, &request->arena, &request->message, &request->error);
        break;
    case TB_BODY_MESSAGE_JSON:
        tb_decode_json(&tb_type_ClientMessage, body, &request->arena, &request->message, &request->error);
        break;
    case TB_BODY_COMMANDS_JSON:
        decode_commands(request, body);
        break;
    }
}

// A message can be far larger than its bytes were, so from here on it is the message that the budget counts.
static void finish_decoding(void *context) {
    tb_request *request = context;
    tb_buffer_clear(&request->body);
    if (request->error.code != TB_OK || !tb_buffer_charge(&request->body, request->arena.reserved, &request->error)) {
        request->message = (tb_msg_ClientMessage){.request_id = request->message.request_id};
        tb_arena_free(&request->arena);
    }
    tb_request_return(request);
}

void tb_request_decode(tb_request *request, tb_workers *workers) {
    request->lent = true;
    request->decoding = (tb_task){.work = decode, .finish = finish_decoding, .context = request};
    if (request->body.bytes.count <= SMALL_BODY) {
        decode(request);
        finish_decoding(request);
    } else if (request->body.bytes.count <= TB_MIB) {
        tb_task_start(workers, &request->decoding);
    } else {
        tb_task_start_apart(workers, &request->decoding);
    }
}

tb_msg_CommandBatch tb_commands_of(const tb_request *request) {
    tb_msg_CommandBatch batch = {0};
    if (request->message.which_request == tb_msg_ClientMessage_commands_tag) {
        batch = request->message.request.commands;
    } else if (request->message.which_request == tb_msg_ClientMessage_step_world_tag) {
        batch.commands.items = request->message.request.step_world.commands.items;
        batch.commands.count = request->message.request.step_world.commands.count;
        batch.idempotency_key = request->message.request.step_world.idempotency_key;
    } else if (request->message.which_request == tb_msg_ClientMessage_answer_tick_tag) {
        batch.commands.items = request->message.request.answer_tick.commands.items;
        batch.commands.count = request->message.request.answer_tick.commands.count;
    }
    return batch;
}

bool tb_fail_outside_batch(const tb_error *cause, tb_error *error) {
    const char *place_end = strstr(cause->message, "]: ");
    return tb_fail(error, cause->code, "%s", place_end ? place_end + strlen("]: ") : cause->message);
}

bool tb_request_may_change(const tb_request *request) {
    pb_size_t kind = request->message.which_request;
    tb_msg_CommandBatch batch = tb_commands_of(request);
    for (size_t i = 0; i < batch.commands.count; i++) {
        if (!tb_is_question(&batch.commands.items[i])) {
            return true;
        }
    }
    return kind == tb_msg_ClientMessage_step_world_tag || kind == tb_msg_ClientMessage_put_asset_tag;
}

bool tb_request_recalls(const tb_request *request) {
    const tb_msg_ClientMessage *message = &request->message;
    switch (message->which_request) {
    case tb_msg_ClientMessage_get_state_tag:
        return message->request.get_state.has_tick;
    case tb_msg_ClientMessage_get_scene_tag:
        return message->request.get_scene.has_tick;
    case tb_msg_ClientMessage_get_checkpoint_tag:
        return message->request.get_checkpoint.has_tick;
    case tb_msg_ClientMessage_rewind_world_tag:
    case tb_msg_ClientMessage_fork_world_tag:
    case tb_msg_ClientMessage_release_world_tag:
    case tb_msg_ClientMessage_get_history_tag:
    case tb_msg_ClientMessage_get_recording_tag:
        return true;
    default:
        return false;
    }
}

bool tb_request_releases(const tb_request *request) {
    return request->message.which_request == tb_msg_ClientMessage_release_world_tag && request->error.code == TB_OK;
}

static bool may_order(const tb_msg_Command *command) {
    const tb_msg_UpdateBody *update = &command->action.update_body;
    if (command->which_action == tb_msg_Command_update_body_tag) {
        return update->mesh || update->has_collision || update->has_type || update->clear.count;
    }
    if (command->which_action == tb_msg_Command_set_prefab_tag) {
        return true;
    }
    return command->which_action == tb_msg_Command_create_body_tag && command->action.create_body.mesh;
}

bool tb_request_may_order(const tb_request *request) {
    tb_msg_CommandBatch batch = tb_commands_of(request);
    for (size_t i = 0; i < batch.commands.count; i++) {
        if (may_order(&batch.commands.items[i])) {
            return true;
        }
    }
    return false;
}

void tb_request_report_progress(tb_request *request, float share) {
    if (!request->message.progress || request->abandoned) {
        return;
    }
    tb_msg_ServerMessage message = TB_SERVER_MESSAGE(progress, .share = share);
    message.request_id = request->message.request_id;
    tb_error ignored;
    tb_packet *packet = tb_packet_encode(&message, request->encoding, &ignored);
    if (packet) {
        request->on_progress(request, packet);
    }
    tb_packet_release(packet);
}

void tb_request_set_reply(tb_request *request, tb_msg_ServerMessage *reply) {
    reply->request_id = request->message.request_id;
    request->reply = request->content_only ? tb_packet_encode_content(reply, request->encoding, &request->error)
                                           : tb_packet_encode(reply, request->encoding, &request->error);
}

void tb_request_return(tb_request *request) {
    if (request->before_return) {
        request->before_return(request->host, request);
    }
    request->lent = false;
    request->on_abandon = NULL;
    request->on_return(request);
}
