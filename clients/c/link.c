#include "clients/c/link.h"

#include "proto/told.h"
#include "sim/base/clock.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

// Seconds between attempts. The pause doubles, and starts afresh only after a session that outlasts the longest.
static const double FIRST_PAUSE = 0.1;
static const double LONGEST_PAUSE = 5;

// The share of the allowed silence that passes before a Ping.
static const double PING_SHARE = 0.3;

static void hang_up(tb_link *link, tb_link_stage stage, double deadline) {
    tb_connection_hang_up(link->connection);
    tb_side_channel_close(link->side_channel);
    link->side_channel = NULL;
    link->is_compact = link->has_just_ended = false;
    link->farewell_id = 0;
    link->stage = stage;
    link->deadline = deadline;
}

void tb_link_end(tb_link *link, const tb_error *cause) {
    link->failure = *cause;
    hang_up(link, TB_LINK_OVER, 0);
}

// Follows a `failure`. Only one that may pass is worth another attempt.
static void lose(tb_link *link) {
    double now = tb_seconds();
    if (link->stage == TB_LINK_UP) {
        link->lost_at = now;
        link->pause = now - link->up_at > LONGEST_PAUSE ? 0 : link->pause;
    }
    double last_chance = link->lost_at + link->options.reconnect;
    if (link->failure.code != TB_UNAVAILABLE || link->up_at == 0 || now >= last_chance) {
        hang_up(link, TB_LINK_OVER, 0);
        return;
    }
    // At random, so that the clients of a server that has restarted do not all come back at once.
    link->pause = fmin(fmax(2 * link->pause, FIRST_PAUSE), LONGEST_PAUSE);
    hang_up(link, TB_LINK_DOWN, fmin(now + link->pause * (0.5 + randombytes_uniform(1000) / 2000.0), last_chance));
}

static bool send_message(tb_link *link, const tb_msg_ClientMessage *message, tb_error *error) {
    tb_arena arena = {0};
    tb_bytes bytes = {0};
    bool sent = tb_encode(&tb_type_ClientMessage, message, &arena, &bytes, error) &&
                tb_connection_send(link->connection, bytes, error);
    tb_arena_free(&arena);
    return sent;
}

static uint32_t take_id(tb_link *link) {
    link->last_request_id = link->last_request_id % (TB_POSTED_ID - 1) + 1;
    return link->last_request_id;
}

bool tb_link_send(tb_link *link, const tb_msg_ClientMessage *request, tb_error *error) {
    tb_msg_ClientMessage numbered = *request;
    numbered.request_id = take_id(link);
    numbered.progress = true; // even unheard, it keeps a long cook from timing out
    return send_message(link, &numbered, error);
}

bool tb_link_post(tb_link *link, const tb_msg_ClientMessage *request, uint32_t *id, tb_error *error) {
    tb_msg_ClientMessage numbered = *request;
    numbered.request_id = take_id(link) | TB_POSTED_ID;
    if (id) {
        *id = numbered.request_id;
    }
    return send_message(link, &numbered, error);
}

void tb_link_send_inputs(tb_link *link, const tb_msg_Inputs *inputs) {
    if (link->stage != TB_LINK_UP ||
        (tb_link_takes_datagrams(link) && tb_side_channel_send_inputs(link->side_channel, inputs))) {
        return;
    }
    tb_msg_ClientMessage message = {.world = link->subscription.world,
                                    .which_request = tb_msg_ClientMessage_inputs_tag};
    tb_msg_Inputs *unsent = &message.request.inputs;
    for (*unsent = *inputs; unsent->inputs.count > 0 && unsent->inputs.items->tick < link->next_stamp;) {
        unsent->inputs.items++;
        unsent->inputs.count--;
    }
    if (unsent->inputs.count > 0 && send_message(link, &message, NULL)) {
        link->next_stamp = unsent->inputs.items[unsent->inputs.count - 1].tick + 1;
    }
}

static bool greet(tb_link *link, double seconds, tb_error *error) {
    tb_msg_ClientMessage hello = {
        .which_request = tb_msg_ClientMessage_hello_tag,
        .request.hello = {TB_PROTOCOL_VERSION, link->token, link->welcome.session_key},
    };
    link->stage = TB_LINK_GREETING;
    link->deadline = tb_seconds() + seconds;
    return tb_link_send(link, &hello, error);
}

bool tb_link_open(tb_link *link, const tb_address *address, const tb_client_options *options, tb_error *error) {
    if (!(options->timeout > 0 && options->silence > 0 && options->reconnect >= 0)) {
        return tb_fail(error, TB_INVALID, "the options' timeout and silence must be above 0, and reconnect not below");
    }
    if (sodium_init() < 0) {
        return tb_fail(error, TB_INTERNAL, "libsodium cannot start");
    }
    if (options->token && !(link->token = strdup(options->token))) {
        return tb_fail_memory(error);
    }
    link->options = *options;
    link->options.token = link->token;
    link->has_udp = address->has_udp;
    link->connection = tb_connection_open(address, options->message_limit, tb_seconds() + options->timeout, error);
    return link->connection && greet(link, options->timeout, error);
}

void tb_link_close(tb_link *link) {
    tb_side_channel_close(link->side_channel);
    tb_connection_close(link->connection);
    tb_arena_free(&link->subscription_arena);
    tb_arena_free(&link->welcome_arena);
    free(link->token);
}

static void forget_subscription(tb_link *link) {
    tb_arena_free(&link->subscription_arena);
    link->subscription = (tb_msg_ClientMessage){0};
}

bool tb_link_remember(tb_link *link, const tb_msg_ClientMessage *request, tb_error *error) {
    if (request->which_request == tb_msg_ClientMessage_unsubscribe_tag) {
        forget_subscription(link);
        link->is_compact = false;
    } else if (request->which_request == tb_msg_ClientMessage_subscribe_tag) {
        forget_subscription(link);
        if (!tb_copy_message(&tb_type_ClientMessage, request, &link->subscription_arena, &link->subscription)) {
            forget_subscription(link);
            return tb_fail_memory(error);
        }
    }
    return true;
}

static bool send_own(tb_link *link, const tb_msg_ClientMessage *request, uint32_t *id) {
    bool sent = tb_link_send(link, request, &link->failure);
    *id = link->last_request_id;
    return sent;
}

bool tb_link_is_ready(const tb_link *link) {
    return link->stage == TB_LINK_UP && !link->farewell_id;
}

bool tb_link_follow(tb_link *link, const char *world, const tb_msg_Node *node) {
    const char *followed = link->subscription.world;
    if (world && followed && strcmp(world, followed) != 0) {
        return false;
    }
    tb_address address;
    tb_msg_ClientMessage ping = {.which_request = tb_msg_ClientMessage_ping_tag};
    tb_error_set(&link->failure, TB_UNAVAILABLE, "the client is following a world to another node");
    return link->farewell_id ||
           (node->game_url && tb_address_parse(node->game_url, &address, NULL) &&
            tb_connection_aim(link->connection, &address, NULL) && send_own(link, &ping, &link->farewell_id));
}

// A stream that is followed has not ended, so the caller hears nothing of it.
static void follow_stream(tb_link *link, tb_msg_ServerMessage *message) {
    const tb_msg_Node *node = NULL;
    if (message->which_content == tb_msg_ServerMessage_stream_end_tag) {
        node = &message->content.stream_end.moved_to;
    } else if (message->which_content == tb_msg_ServerMessage_error_tag && message->request_id != 0 &&
               message->request_id == link->resubscription_id) {
        node = &message->content.error.moved_to;
    }
    if (node && node->game_url && tb_link_follow(link, NULL, node)) {
        *message = (tb_msg_ServerMessage){.which_content = tb_msg_ServerMessage_done_tag};
    }
}

// These take a message. They fail by setting `failure`.
static bool take_welcome(tb_link *link, const tb_msg_ServerMessage *message) {
    const tb_msg_Welcome *welcome = &message->content.welcome;
    if (message->which_content != tb_msg_ServerMessage_welcome_tag) {
        return tb_fail(&link->failure, TB_INVALID, "the server did not answer the handshake with a welcome");
    }
    if (welcome->protocol_version != TB_PROTOCOL_VERSION) {
        return tb_fail(&link->failure, TB_UNSUPPORTED,
                       "the server speaks protocol version %u, and this client version %d",
                       (unsigned)welcome->protocol_version, TB_PROTOCOL_VERSION);
    }
    tb_arena_free(&link->welcome_arena);
    if (!tb_copy_message(&tb_type_Welcome, welcome, &link->welcome_arena, &link->welcome)) {
        link->welcome = (tb_msg_Welcome){0};
        return tb_fail_memory(&link->failure);
    }
    link->stage = TB_LINK_UP;
    link->up_at = tb_seconds();
    link->deadline = INFINITY;
    tb_msg_ClientMessage open_udp = {.which_request = tb_msg_ClientMessage_open_udp_tag};
    return (!link->has_udp || send_own(link, &open_udp, &link->open_udp_id)) &&
           (!link->subscription.which_request || send_own(link, &link->subscription, &link->resubscription_id));
}

// To the caller, a subscription that cannot be renewed is a stream that has ended.
static bool take_refused_resubscription(tb_link *link, tb_arena *arena, tb_bytes *bytes,
                                        tb_msg_ServerMessage *message) {
    tb_fail_as_told(&message->content.error, &link->failure);
    if (link->failure.code == TB_UNAVAILABLE) {
        return false;
    }
    *message = (tb_msg_ServerMessage){.which_content = tb_msg_ServerMessage_stream_end_tag,
                                      .content.stream_end.reason = message->content.error.message};
    forget_subscription(link);
    return tb_encode(&tb_type_ServerMessage, message, arena, bytes, &link->failure);
}

static bool take(tb_link *link, tb_arena *arena, tb_bytes *bytes, tb_msg_ServerMessage *message) {
    if (link->farewell_id && message->request_id == link->farewell_id) {
        link->lost_at = tb_seconds();
        link->pause = 0;
        hang_up(link, TB_LINK_DOWN, link->lost_at);
        return true;
    }
    follow_stream(link, message);

    // An error that answers no request is the server's last word.
    bool is_error = message->which_content == tb_msg_ServerMessage_error_tag;
    if (is_error && (message->request_id == 0 || link->stage == TB_LINK_GREETING)) {
        return tb_fail_as_told(&message->content.error, &link->failure);
    }
    if (link->stage == TB_LINK_GREETING) {
        return take_welcome(link, message);
    }
    if (is_error && message->request_id == link->resubscription_id) {
        return take_refused_resubscription(link, arena, bytes, message);
    }

    // A stream that ends with its server is worth renewing. One that the session outlives is not.
    if (link->has_just_ended) {
        forget_subscription(link);
    }
    link->has_just_ended = message->which_content == tb_msg_ServerMessage_stream_end_tag;
    link->is_compact &= !link->has_just_ended;
    if (message->which_content == tb_msg_ServerMessage_stream_start_tag) {
        link->is_compact = message->content.stream_start.has_grid;
        link->next_stamp = 0;
    }
    if (message->which_content == tb_msg_ServerMessage_udp_channel_tag && message->request_id == link->open_udp_id &&
        !link->side_channel && !link->farewell_id) {
        link->side_channel = tb_side_channel_open(link->connection, &message->content.udp_channel);
    }
    return true;
}

static tb_frame_status read_message(tb_link *link, tb_arena *arena, tb_bytes *bytes, tb_msg_ServerMessage *message) {
    tb_error *failure = &link->failure;
    tb_frame_status status = tb_connection_receive(link->connection, bytes, failure);
    tb_arena_reset(arena);
    if (status == TB_FRAME_MORE && tb_seconds() >= link->deadline) {
        tb_error_set(failure, TB_UNAVAILABLE, "the server gave no answer to the handshake");
        status = TB_FRAME_FAILED;
    } else if (status == TB_FRAME_READY && !tb_decode(&tb_type_ServerMessage, *bytes, arena, message, failure)) {
        tb_error_prefix(failure, "a message from the server");
        status = TB_FRAME_FAILED;
    }
    // A peer that has said nothing that we understand is most often the HTTP port.
    if (status == TB_FRAME_FAILED && link->up_at == 0) {
        tb_error_set(failure, failure->code, "%s; is this a Tumble server's game port?", failure->message);
    }
    return status;
}

bool tb_link_receive(tb_link *link, tb_arena *arena, tb_bytes *bytes, tb_msg_ServerMessage *message) {
    if (link->stage == TB_LINK_DOWN && tb_seconds() >= link->deadline &&
        !(tb_connection_redial(link->connection, &link->failure) &&
          greet(link, link->options.silence, &link->failure))) {
        lose(link);
    }
    if (link->stage == TB_LINK_DOWN || link->stage == TB_LINK_OVER) {
        return false;
    }
    tb_frame_status status = read_message(link, arena, bytes, message);
    if (status == TB_FRAME_FAILED || (status == TB_FRAME_READY && !take(link, arena, bytes, message))) {
        lose(link);
        return false;
    }
    return status == TB_FRAME_READY;
}

static bool is_ping_unanswered(const tb_link *link) {
    return link->pinged_at > tb_connection_heard_at(link->connection);
}

// The wait for an answer counts from the Ping, so a caller that was away for a while loses nothing.
double tb_link_pulse_due(const tb_link *link) {
    if (link->stage != TB_LINK_UP) {
        return INFINITY;
    }
    return is_ping_unanswered(link) ? link->pinged_at + (1 - PING_SHARE) * link->options.silence
                                    : tb_connection_heard_at(link->connection) + PING_SHARE * link->options.silence;
}

void tb_link_check_pulse(tb_link *link) {
    if (tb_seconds() < tb_link_pulse_due(link)) {
        return;
    }
    tb_msg_ClientMessage ping = {.which_request = tb_msg_ClientMessage_ping_tag};
    if (is_ping_unanswered(link)) {
        tb_error_set(&link->failure, TB_UNAVAILABLE, "the server has been silent for %g seconds",
                     link->options.silence);
        lose(link);
    } else if (tb_link_send(link, &ping, &link->failure)) {
        link->pinged_at = tb_seconds();
    } else {
        lose(link);
    }
}
