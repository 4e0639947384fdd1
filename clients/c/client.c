#include "clients/c/client.h"

#include "clients/c/connection.h"
#include "sim/base/clock.h"

#include <string.h>

enum {
    DECODED_GROWTH = 16
}; // a real message's structs take fewer than this many times its bytes

struct tb_client {
    tb_connection *connection;
    tb_client_options options;
    uint32_t last_request_id;
    tb_error failure; // what ended the session, once something has
    tb_arena event_arena;
    tb_arena request_arena;

    // The stream's messages that came during a request, still encoded.
    tb_arena backlog_arena;
    TB_ARRAY(tb_bytes) backlog;
    size_t backlog_taken;
};

tb_client_options tb_client_defaults(void) {
    return (tb_client_options){.timeout = 30, .message_limit = (size_t)1 << 28};
}

static bool is_stream(const tb_msg_ServerMessage *message) {
    return message->which_content == tb_msg_ServerMessage_stream_start_tag ||
           message->which_content == tb_msg_ServerMessage_snapshot_tag ||
           message->which_content == tb_msg_ServerMessage_stream_end_tag;
}

static bool fail_as_told(const tb_msg_Error *told, tb_error *error) {
    tb_code code = TB_INVALID;
    while (code < TB_INTERNAL && !(told->code && strcmp(told->code, tb_code_name(code)) == 0)) {
        code++;
    }
    return tb_fail(error, code, "%s", told->message ? told->message : "the server refused");
}

static bool report_failure(const tb_client *client, tb_error *error) {
    return tb_fail(error, client->failure.code, "%s", client->failure.message);
}

static bool decode(tb_client *client, tb_bytes bytes, tb_arena *arena, tb_msg_ServerMessage *message) {
    tb_arena_reset(arena);
    if (!tb_decode(&tb_type_ServerMessage, bytes, arena, message, &client->failure)) {
        return tb_fail_at(&client->failure, "a message from the server");
    }
    // An error that answers no request is the server's last word.
    bool is_fatal = message->which_content == tb_msg_ServerMessage_error_tag && message->request_id == 0;
    return !is_fatal || fail_as_told(&message->content.error, &client->failure);
}

// The next message from the wire. A failure goes to `client->failure`.
static tb_frame_status receive(tb_client *client, double deadline, tb_arena *arena, tb_bytes *bytes,
                               tb_msg_ServerMessage *message) {
    if (client->failure.code != TB_OK) {
        return TB_FRAME_FAILED;
    }
    tb_frame_status status = tb_connection_receive(client->connection, deadline, bytes, &client->failure);
    return status == TB_FRAME_READY && !decode(client, *bytes, arena, message) ? TB_FRAME_FAILED : status;
}

static bool add_to_backlog(tb_client *client, tb_bytes bytes) {
    tb_bytes copy = {tb_arena_copy(&client->backlog_arena, bytes.data, bytes.size), bytes.size};
    return (copy.data && tb_push_in(&client->backlog_arena, &client->backlog, copy)) ||
           tb_fail(&client->failure, TB_TOO_LARGE, "too much of the stream is waiting to be polled");
}

static void clear_backlog(tb_client *client) {
    tb_arena_free(&client->backlog_arena);
    memset(&client->backlog, 0, sizeof client->backlog);
    client->backlog_taken = 0;
}

static bool send_request(tb_client *client, tb_msg_ClientMessage request, tb_error *error) {
    if (client->failure.code != TB_OK) {
        return report_failure(client, error);
    }
    client->last_request_id = client->last_request_id % UINT32_MAX + 1;
    request.request_id = client->last_request_id;
    request.progress = true; // even unheard, it keeps a long cook from timing out
    tb_arena arena = {0};
    tb_bytes bytes = {0};
    bool sent = tb_encode(&tb_type_ClientMessage, &request, &arena, &bytes, error) &&
                tb_connection_send(client->connection, bytes, error);
    tb_arena_free(&arena);
    return sent;
}

// The reply lasts until the next request.
static bool exchange(tb_client *client, const tb_msg_ClientMessage *request, tb_msg_ServerMessage *reply,
                     tb_error *error) {
    if (!send_request(client, *request, error)) {
        return false;
    }
    double deadline = tb_seconds() + client->options.timeout;
    do {
        tb_bytes bytes = {0};
        tb_frame_status status = receive(client, deadline, &client->request_arena, &bytes, reply);
        if (status == TB_FRAME_MORE) {
            break;
        }
        if (status == TB_FRAME_FAILED || (is_stream(reply) && !add_to_backlog(client, bytes))) {
            return report_failure(client, error);
        }
        bool is_ours = !is_stream(reply) && reply->request_id == client->last_request_id;
        if (is_ours && reply->which_content == tb_msg_ServerMessage_progress_tag) {
            if (client->options.on_progress) {
                client->options.on_progress(client->options.context, reply->content.progress.share);
            }
            deadline = tb_seconds() + client->options.timeout;
        } else if (is_ours) {
            return reply->which_content != tb_msg_ServerMessage_error_tag || fail_as_told(&reply->content.error, error);
        }
    } while (tb_seconds() < deadline);
    return tb_fail(error, TB_UNAVAILABLE, "the server gave no answer in %g seconds", client->options.timeout);
}

static bool shake_hands(tb_client *client, const char *token, tb_error *error) {
    tb_msg_ClientMessage hello = {
        .which_request = tb_msg_ClientMessage_hello_tag,
        .request.hello = {.protocol_version = TB_PROTOCOL_VERSION, .token = token},
    };
    tb_msg_ServerMessage reply = {0};
    if (!exchange(client, &hello, &reply, error)) {
        // A peer that has said nothing that we understand is most often the HTTP port.
        if (error && reply.which_content != tb_msg_ServerMessage_error_tag) {
            tb_error_set(error, error->code, "%s; is this a Tumble server's game port?", error->message);
        }
        return false;
    }
    if (reply.which_content != tb_msg_ServerMessage_welcome_tag) {
        return tb_fail(error, TB_INVALID, "the server did not answer the handshake with a welcome");
    }
    return reply.content.welcome.protocol_version == TB_PROTOCOL_VERSION ||
           tb_fail(error, TB_UNSUPPORTED, "the server speaks protocol version %u, and this client version %d",
                   (unsigned)reply.content.welcome.protocol_version, TB_PROTOCOL_VERSION);
}

tb_client *tb_client_connect(const tb_address *address, const tb_client_options *options, tb_error *error) {
    tb_client *client = calloc(1, sizeof *client);
    if (!client) {
        tb_error_set(error, TB_UNAVAILABLE, "out of memory");
        return NULL;
    }
    size_t limit = options->message_limit;
    client->options = *options;
    client->options.token = NULL; // the caller's to free
    client->backlog_arena.limit = limit;
    client->event_arena.limit = limit < SIZE_MAX / DECODED_GROWTH ? limit * DECODED_GROWTH : 0;
    client->request_arena.limit = client->event_arena.limit;
    client->connection = tb_connection_open(address, limit, tb_seconds() + options->timeout, error);
    if (!client->connection || !shake_hands(client, options->token, error)) {
        tb_client_close(client);
        return NULL;
    }
    return client;
}

void tb_client_close(tb_client *client) {
    if (client) {
        tb_connection_close(client->connection);
        tb_arena_free(&client->event_arena);
        tb_arena_free(&client->request_arena);
        tb_arena_free(&client->backlog_arena);
        free(client);
    }
}

bool tb_client_request(tb_client *client, const tb_msg_ClientMessage *request, tb_arena *arena,
                       tb_msg_ServerMessage *reply, tb_error *error) {
    tb_msg_ServerMessage received = {0};
    return exchange(client, request, &received, error) &&
           (tb_copy_message(&tb_type_ServerMessage, &received, arena, reply) || tb_fail_memory(error));
}

// Copies the content of a reply that must have that tag and type.
static bool ask(tb_client *client, const tb_msg_ClientMessage *request, pb_size_t tag, const tb_message_type *type,
                tb_arena *arena, void *content, tb_error *error) {
    tb_msg_ServerMessage reply = {0};
    return exchange(client, request, &reply, error) &&
           (reply.which_content == tag || tb_fail(error, TB_INVALID, "the server's reply is of the wrong kind")) &&
           (tb_copy_message(type, &reply.content, arena, content) || tb_fail_memory(error));
}

bool tb_client_put_world(tb_client *client, const char *world, const tb_msg_PutWorld *put, tb_arena *arena,
                         tb_msg_WorldInfo *info, tb_error *error) {
    tb_msg_ClientMessage request = {.world = world, .which_request = tb_msg_ClientMessage_put_world_tag};
    request.request.put_world = *put;
    return ask(client, &request, tb_msg_ServerMessage_world_info_tag, &tb_type_WorldInfo, arena, info, error);
}

bool tb_client_put_asset(tb_client *client, const char *world, const tb_msg_PutAsset *put, tb_arena *arena,
                         tb_msg_AssetInfo *info, tb_error *error) {
    tb_msg_ClientMessage request = {.world = world, .which_request = tb_msg_ClientMessage_put_asset_tag};
    request.request.put_asset = *put;
    return ask(client, &request, tb_msg_ServerMessage_asset_info_tag, &tb_type_AssetInfo, arena, info, error);
}

bool tb_client_apply(tb_client *client, const char *world, const tb_msg_CommandBatch *batch, tb_arena *arena,
                     tb_msg_BatchResult *result, tb_error *error) {
    tb_msg_ClientMessage request = {.world = world, .which_request = tb_msg_ClientMessage_commands_tag};
    request.request.commands = *batch;
    return ask(client, &request, tb_msg_ServerMessage_results_tag, &tb_type_BatchResult, arena, result, error);
}

bool tb_client_subscribe(tb_client *client, const char *world, const tb_msg_Subscribe *options, tb_error *error) {
    tb_msg_ClientMessage request = {.world = world, .which_request = tb_msg_ClientMessage_subscribe_tag};
    request.request.subscribe = options ? *options : (tb_msg_Subscribe){0};
    return exchange(client, &request, &(tb_msg_ServerMessage){0}, error);
}

static tb_frame_status next_event(tb_client *client, double deadline, tb_client_event *event) {
    tb_bytes bytes = {0};
    tb_frame_status status = TB_FRAME_READY;
    if (client->backlog_taken < client->backlog.count) {
        bytes = client->backlog.items[client->backlog_taken++];
        status = decode(client, bytes, &client->event_arena, &event->message) ? TB_FRAME_READY : TB_FRAME_FAILED;
        if (client->backlog_taken == client->backlog.count) {
            clear_backlog(client);
        }
    } else {
        // Passes over late replies, and whatever a newer server sends that we do not know.
        do {
            status = receive(client, deadline, &client->event_arena, &bytes, &event->message);
        } while (status == TB_FRAME_READY && !is_stream(&event->message));
    }
    event->size = bytes.size;
    return status;
}

tb_poll_status tb_client_poll(tb_client *client, double seconds, tb_client_event *event, tb_error *error) {
    tb_frame_status status = next_event(client, tb_seconds() + seconds, event);
    if (status == TB_FRAME_FAILED) {
        report_failure(client, error);
        return TB_POLL_FAILED;
    }
    return status == TB_FRAME_READY ? TB_POLL_EVENT : TB_POLL_IDLE;
}

int tb_client_descriptor(const tb_client *client) {
    return tb_connection_descriptor(client->connection);
}
