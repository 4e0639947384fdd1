#include "clients/c/client.h"

#include "clients/c/link.h"
#include "clients/c/unpacker.h"
#include "proto/told.h"
#include "sim/base/clock.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum {
    DECODED_GROWTH = 16
}; // a real message's structs take fewer than this many times its bytes

// A longer trail of nodes, each pointing to the next, is taken for a loop.
enum {
    MOST_MOVES = 16
};

typedef struct arrival {
    tb_bytes bytes;
    double time;
} arrival;

struct tb_client {
    tb_link link;
    tb_unpacker unpacker;
    tb_arena event_arena;
    tb_arena request_arena;
    uint32_t asked_id; // of the last request that was waited for

    // The stream's messages that came during a request, still encoded.
    tb_arena backlog_arena;
    TB_ARRAY(arrival) backlog;
    size_t backlog_taken;
};

tb_client_options tb_client_defaults(void) {
    return (tb_client_options){.timeout = 30, .silence = 10, .reconnect = 60, .message_limit = (size_t)1 << 28};
}

static bool is_stream(const tb_msg_ServerMessage *message) {
    return message->which_content == tb_msg_ServerMessage_stream_start_tag ||
           message->which_content == tb_msg_ServerMessage_snapshot_tag ||
           message->which_content == tb_msg_ServerMessage_stream_end_tag ||
           message->which_content == tb_msg_ServerMessage_message_tag ||
           message->which_content == tb_msg_ServerMessage_refusal_tag || (message->request_id & TB_POSTED_ID);
}

static bool report_failure(const tb_client *client, tb_error *error) {
    return tb_fail(error, client->link.failure.code, "%s", client->link.failure.message);
}

static void add_to_backlog(tb_client *client, tb_bytes bytes) {
    arrival kept = {{tb_arena_copy(&client->backlog_arena, bytes.data, bytes.size), bytes.size},
                    tb_connection_heard_at(client->link.connection)};
    if (!kept.bytes.data || !tb_push_in(&client->backlog_arena, &client->backlog, kept)) {
        tb_link_end(&client->link, &(tb_error){TB_TOO_LARGE, "too much of the stream is waiting to be polled"});
    }
}

static void clear_backlog(tb_client *client) {
    tb_arena_free(&client->backlog_arena);
    memset(&client->backlog, 0, sizeof client->backlog);
    client->backlog_taken = 0;
}

static void wait_for(tb_client *client, struct pollfd *sockets, size_t count, double deadline) {
    if (tb_wait_for_sockets(sockets, count, deadline) < 0) {
        tb_error cause;
        tb_error_set(&cause, TB_INTERNAL, "cannot wait for the server: %s", strerror(errno));
        tb_link_end(&client->link, &cause);
    }
}

// Takes one message, or else waits for one. True if there is one and it is not the stream's.
static bool listen_once(tb_client *client, double deadline, tb_msg_ServerMessage *message) {
    tb_link *link = &client->link;
    tb_link_stage stage = link->stage;
    tb_bytes bytes = {0};
    if (!tb_link_receive(link, &client->request_arena, &bytes, message)) {
        struct pollfd socket = tb_connection_wait(link->connection);
        wait_for(client, &socket, 1, link->stage != stage ? 0 : fmin(deadline, link->deadline));
        return false;
    }
    if (is_stream(message)) {
        add_to_backlog(client, bytes);
    }
    return !is_stream(message);
}

static bool wait_until_connected(tb_client *client, double deadline, tb_error *error) {
    while (!tb_link_is_ready(&client->link)) {
        if (client->link.stage == TB_LINK_OVER || tb_seconds() > deadline) {
            return report_failure(client, error);
        }
        listen_once(client, deadline, &(tb_msg_ServerMessage){0});
    }
    return true;
}

static bool exchange_here(tb_client *client, const tb_msg_ClientMessage *request, tb_msg_ServerMessage *reply,
                          tb_error *error) {
    tb_link *link = &client->link;
    const tb_client_options *options = &link->options;
    if (!wait_until_connected(client, tb_seconds() + options->timeout, error) || !tb_link_send(link, request, error)) {
        return false;
    }
    client->asked_id = link->last_request_id;
    double deadline = tb_seconds() + options->timeout;
    do {
        bool is_ours = listen_once(client, deadline, reply) && reply->request_id == client->asked_id;
        if (link->stage != TB_LINK_UP) {
            return report_failure(client, error);
        }
        if (is_ours && reply->which_content == tb_msg_ServerMessage_progress_tag) {
            if (options->on_progress) {
                options->on_progress(options->context, reply->content.progress.share);
            }
            deadline = tb_seconds() + options->timeout;
        } else if (is_ours) {
            return reply->which_content == tb_msg_ServerMessage_error_tag
                       ? tb_fail_as_told(&reply->content.error, error)
                       : tb_link_remember(link, request, error);
        }
    } while (tb_seconds() < deadline);
    return tb_fail(error, TB_UNAVAILABLE, "the server gave no answer in %g seconds", options->timeout);
}

// The reply lasts until the next request. A request that is told of a move was not applied, so it is safe to repeat.
static bool exchange(tb_client *client, const tb_msg_ClientMessage *request, tb_msg_ServerMessage *reply,
                     tb_error *error) {
    for (int moves = 0; moves <= MOST_MOVES; moves++) {
        *reply = (tb_msg_ServerMessage){0};
        if (exchange_here(client, request, reply, error)) {
            return true;
        }
        const tb_msg_Error *told = &reply->content.error;
        bool is_told = client->link.stage == TB_LINK_UP && reply->which_content == tb_msg_ServerMessage_error_tag &&
                       reply->request_id == client->asked_id;
        bool is_subscription = request->which_request == tb_msg_ClientMessage_subscribe_tag;
        if (!is_told || !told->has_moved_to ||
            !tb_link_follow(&client->link, is_subscription ? NULL : request->world, &told->moved_to)) {
            break;
        }
        if (is_subscription) {
            tb_link_remember(&client->link,
                             &(tb_msg_ClientMessage){.which_request = tb_msg_ClientMessage_unsubscribe_tag}, NULL);
        }
    }
    return false;
}

tb_client *tb_client_connect(const tb_address *address, const tb_client_options *options, tb_error *error) {
    tb_client *client = calloc(1, sizeof *client);
    if (!client) {
        tb_error_set(error, TB_UNAVAILABLE, "out of memory");
        return NULL;
    }
    size_t limit = options->message_limit;
    client->backlog_arena.limit = limit;
    client->event_arena.limit = limit < SIZE_MAX / DECODED_GROWTH ? limit * DECODED_GROWTH : 0;
    client->request_arena.limit = client->event_arena.limit;
    if (!tb_link_open(&client->link, address, options, error) || !wait_until_connected(client, INFINITY, error)) {
        tb_client_close(client);
        return NULL;
    }
    return client;
}

void tb_client_close(tb_client *client) {
    if (client) {
        tb_link_close(&client->link);
        tb_unpacker_free(&client->unpacker);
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

bool tb_client_post(tb_client *client, const tb_msg_ClientMessage *request, uint32_t *id, tb_error *error) {
    if (request->which_request == tb_msg_ClientMessage_subscribe_tag ||
        request->which_request == tb_msg_ClientMessage_unsubscribe_tag) {
        return tb_fail(error, TB_INVALID, "a change of subscription must be waited for, and cannot be posted");
    }
    return tb_link_is_ready(&client->link) ? tb_link_post(&client->link, request, id, error)
                                           : report_failure(client, error);
}

bool tb_client_send_message(tb_client *client, const char *world, const tb_msg_GameMessage *message, tb_error *error) {
    tb_msg_ClientMessage request = {.world = world, .which_request = tb_msg_ClientMessage_send_message_tag};
    request.request.send_message = *message;
    return tb_client_post(client, &request, NULL, error);
}

void tb_client_send_inputs(tb_client *client, const tb_msg_Inputs *inputs) {
    tb_link_send_inputs(&client->link, inputs);
}

const tb_msg_Welcome *tb_client_welcome(const tb_client *client) {
    return &client->link.welcome;
}

bool tb_client_subscribe(tb_client *client, const char *world, const tb_msg_Subscribe *options, tb_error *error) {
    tb_msg_ClientMessage request = {.world = world, .which_request = tb_msg_ClientMessage_subscribe_tag};
    request.request.subscribe = options ? *options : (tb_msg_Subscribe){0};
    return exchange(client, &request, &(tb_msg_ServerMessage){0}, error);
}

// False if the session has nothing of the stream for now.
static bool take_message(tb_client *client, tb_client_event *event) {
    tb_arena *arena = &client->event_arena;
    tb_error cause;
    arrival next = {0};
    bool is_decoded = true;
    if (client->backlog_taken < client->backlog.count) {
        next = client->backlog.items[client->backlog_taken++];
        tb_arena_reset(arena);
        is_decoded = tb_decode(&tb_type_ServerMessage, next.bytes, arena, &event->message, &cause);
        if (client->backlog_taken == client->backlog.count) {
            clear_backlog(client);
        }
    } else {
        // Passes over late replies, and whatever a newer server sends that we do not know.
        do {
            if (!tb_link_receive(&client->link, arena, &next.bytes, &event->message)) {
                return false;
            }
        } while (!is_stream(&event->message));
        next.time = tb_connection_heard_at(client->link.connection);
    }
    event->size = next.bytes.size;
    event->time = next.time;
    if (!is_decoded || !tb_unpack_message(&client->unpacker, arena, event, &cause)) {
        clear_backlog(client);
        tb_link_end(&client->link, &cause);
        return false;
    }
    return true;
}

// One that is of no use gets no receipt, so the server takes it to be lost.
static bool take_datagram(tb_client *client, tb_client_event *event) {
    tb_side_channel *channel = client->link.side_channel;
    tb_msg_ServerDatagram datagram;
    tb_arena_reset(&client->event_arena);
    event->time = tb_seconds();
    if (!tb_side_channel_take(channel, &client->event_arena, &datagram, &event->size) ||
        !tb_unpack_datagram(&client->unpacker, &datagram, &client->event_arena, event)) {
        return false;
    }
    tb_side_channel_acknowledge(channel, &datagram);
    return true;
}

// A datagram is fetched first and taken last, so that it never overtakes what the server sent before it by the session.
tb_poll_status tb_client_poll(tb_client *client, double seconds, tb_client_event *event, tb_error *error) {
    tb_link *link = &client->link;
    for (double deadline = tb_seconds() + seconds;;) {
        bool has_datagram = tb_link_takes_datagrams(link) && tb_side_channel_fetch(link->side_channel);
        if (take_message(client, event) ||
            (has_datagram && tb_link_takes_datagrams(link) && take_datagram(client, event))) {
            return TB_POLL_EVENT;
        }
        tb_link_check_pulse(link);
        if (link->stage == TB_LINK_OVER) {
            report_failure(client, error);
            return TB_POLL_FAILED;
        }
        if (!has_datagram) {
            if (tb_seconds() >= deadline) {
                return TB_POLL_IDLE;
            }
            struct pollfd sockets[TB_CLIENT_SOCKETS];
            double due = tb_seconds() + tb_client_waits(client, sockets);
            wait_for(client, sockets, TB_CLIENT_SOCKETS, fmin(deadline, due));
        }
    }
}

bool tb_client_is_connected(const tb_client *client) {
    return client->link.stage == TB_LINK_UP;
}

double tb_client_waits(const tb_client *client, struct pollfd sockets[TB_CLIENT_SOCKETS]) {
    const tb_link *link = &client->link;
    double due = fmin(link->deadline, tb_link_pulse_due(link));
    sockets[0] = tb_connection_wait(link->connection);
    sockets[1] = (struct pollfd){.fd = -1};
    if (tb_link_takes_datagrams(link)) {
        due = fmin(due, tb_side_channel_wait(link->side_channel, &sockets[1]));
    }
    return fmax(due - tb_seconds(), 0);
}
