#include "server/host/request.h"

#include "server/host/limits.h"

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
    if (request->message.which_request == tb_msg_ClientMessage_step_world_tag) {
        request->message.request.step_world.commands.items = batch.commands.items;
        request->message.request.step_world.commands.count = batch.commands.count;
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

void tb_request_set_reply(tb_request *request, tb_msg_ServerMessage *reply) {
    reply->request_id = request->message.request_id;
    request->reply = request->content_only ? tb_packet_encode_content(reply, request->encoding, &request->error)
                                           : tb_packet_encode(reply, request->encoding, &request->error);
}

void tb_request_return(tb_request *request) {
    request->lent = false;
    request->on_abandon = NULL;
    request->on_return(request);
}
