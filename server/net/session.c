#include "server/net/session.h"

#include "proto/framing.h"
#include "server/host/log.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

static tb_metrics *metrics_of(const tb_session *session) {
    return &session->peer->site->facilities->metrics;
}

// A NULL packet is one that memory ran out for, and a conversation with a gap in it cannot go on.
static void send_packet(void *context, tb_packet *packet) {
    tb_session *session = context;
    if (packet) {
        session->transport->send(session, packet);
    } else {
        tb_peer_drop(session->peer);
    }
}

static void send_error(tb_session *session, uint32_t request_id, const tb_error *error, const char *world) {
    tb_log(TB_LOG_DEBUG, "a session was told: %s", error->message);
    metrics_of(session)->refusals++;
    tb_msg_Error told = tb_describe_error(error, tb_host_destination(session->peer->site->host, world, error));
    tb_packet *packet = tb_packet_error(request_id, &told, session->options.encoding);
    send_packet(session, packet);
    tb_packet_release(packet);
}

static void fail(tb_session *session, uint32_t request_id, const tb_error *cause) {
    if (!session->peer->is_finished) {
        send_error(session, request_id, cause, session->options.world);
        session->transport->close(session, cause);
    }
}

void tb_session_end(void *context, const tb_error *cause) {
    tb_session *session = context;
    if (cause) {
        fail(session, 0, cause);
    } else if (!session->peer->is_finished) {
        session->transport->close(session, NULL);
    }
}

static size_t count_unsent(void *session) {
    return ((tb_session *)session)->peer->unsent_bytes;
}

// A world's own WebSocket ends with its world.
static void note_stream_end(void *context) {
    tb_session *session = context;
    if (session->options.world[0] && session->pending.count == 0) {
        tb_session_end(session, NULL);
    }
}

static bool do_datagrams_arrive(void *session) {
    return tb_udp_is_passable(((tb_session *)session)->udp);
}

static void send_datagram(void *session, tb_packet *packet) {
    tb_udp_send(((tb_session *)session)->udp, (tb_bytes){packet->data, packet->size});
}

static bool is_flooding(const tb_session *session, tb_allowance *allowance) {
    return !tb_grant_rules(&session->options.grant) && !tb_spend(allowance, 1, TB_LIMIT_GUEST_MESSAGES);
}

static void take_datagram(void *context, const tb_msg_ClientDatagram *datagram) {
    tb_session *session = context;
    if (is_flooding(session, &session->datagrams)) {
        metrics_of(session)->refused_datagrams++;
        return;
    }
    if (datagram->has_receipt) {
        tb_subscriber_take_receipt(&session->subscriber, datagram->receipt);
    }
    tb_roster_take_inputs(&session->attendee, &datagram->inputs);
}

static void expel(void *context, const tb_error *cause) {
    tb_session *session = context;
    tb_end_subscription(&session->subscriber, &(tb_msg_StreamEnd){.reason = cause->message});
    fail(session, 0, cause);
}

static bool subscribe(tb_session *session, const char *name, tb_terms terms, tb_error *error) {
    tb_hosted *world = tb_host_find(session->peer->site->host, name, error);
    terms.interest.sight = session->options.grant.sight;
    return world && tb_subscribe(&session->subscriber, world, &terms, session->udp != NULL, error);
}

// A world's own WebSocket subscribes by its URL, under the same rules as by a message.
static bool subscribe_by_url(tb_session *session, tb_error *error) {
    const tb_session_options *options = &session->options;
    tb_msg_ClientMessage message = {.world = options->world,
                                    .which_request = tb_msg_ClientMessage_subscribe_tag,
                                    .request.subscribe.has_hold = options->terms.hold > 0};
    return tb_host_permit(session->peer->site->host, &options->grant, &message, error) &&
           subscribe(session, options->world, options->terms, error);
}

static tb_msg_ServerMessage welcome(const tb_session *session) {
    const tb_grant *grant = &session->options.grant;
    tb_msg_ServerMessage message =
        TB_SERVER_MESSAGE(welcome, .protocol_version = TB_PROTOCOL_VERSION, .server_version = TUMBLE_VERSION,
                          .session_key = {(const uint8_t *)session->key, sizeof session->key});
    if (grant->role != TB_ROLE_ADMIN) {
        message.content.welcome.has_grant = true;
        message.content.welcome.grant = tb_describe_grant(grant);
        message.content.welcome.world = grant->world;
    }
    return message;
}

// A session may be quiet for ever, so without this one guest could take every connection.
static bool count_guest(tb_session *session, tb_error *error) {
    const tb_grant *grant = &session->options.grant;
    if (tb_grant_rules(grant) || session->is_counted) {
        return true;
    }
    size_t *count = tb_keyed_add(&session->peer->site->guests, grant->account);
    if (!count) {
        return tb_fail_memory(error);
    }
    bool is_player = grant->role == TB_ROLE_PLAYER;
    if (*count >= (is_player ? TB_LIMIT_PLAYER_SESSIONS : TB_LIMIT_SPECTATOR_SESSIONS)) {
        return tb_fail(error, TB_RATE_LIMITED, "the %s already has %zu sessions", is_player ? "player" : "token",
                       *count);
    }
    ++*count;
    session->is_counted = true;
    return true;
}

static void forget_guest(const tb_session *session) {
    tb_site *site = session->peer->site;
    uint64_t account = session->options.grant.account;
    if (session->is_counted && --*tb_keyed_find(&site->guests, account) == 0) {
        tb_keyed_remove(&site->guests, account);
    }
}

// Follows the first Welcome.
static void admit(tb_session *session) {
    tb_session **place = tb_keyed_add(&session->peer->site->sessions, session->key[0]);
    if (!place || *place) {
        tb_peer_drop(session->peer);
        return;
    }
    *place = session;
    session->is_welcomed = true;
    tb_peer_set_deadline(session->peer, INFINITY);
    if (session->options.grant.role == TB_ROLE_PLAYER) {
        tb_peer_limit_absence(session->peer, TB_LIMIT_ABSENT_SECONDS);
    }
    tb_error error;
    if (session->options.world[0] && !subscribe_by_url(session, &error)) {
        fail(session, 0, &error);
    }
}

// The server may not notice for many minutes that a client has lost a connection.
static void drop_replaced(tb_session *session, tb_bytes key) {
    uint64_t given[TB_COUNT(session->key)];
    if (key.size != sizeof given) {
        return;
    }
    memcpy(given, key.data, sizeof given);
    tb_session **old = tb_keyed_find(&session->peer->site->sessions, given[0]);
    if (old && *old != session && sodium_memcmp((*old)->key, given, sizeof given) == 0) {
        tb_roster_hand_over(&(*old)->attendee, &session->attendee);
        tb_peer_drop((*old)->peer);
    }
}

// A session keeps the grant with which it was first welcomed.
static bool identify(tb_session *session, tb_request *request) {
    const tb_site *site = session->peer->site;
    const char *token = request->message.request.hello.token;
    if (session->is_welcomed || (session->options.is_trusted && !token)) {
        return true;
    }
    return tb_access_check_token(&site->access, token, &session->options.grant, &request->error) &&
           tb_host_permit(site->host, &session->options.grant, &request->message, &request->error);
}

// A newer client is met at our version, so only one that states none has nothing in common with us.
static void greet(tb_session *session, tb_request *request) {
    const tb_msg_Hello *hello = &request->message.request.hello;
    if (hello->protocol_version == 0) {
        tb_error_set(&request->error, TB_UNSUPPORTED, "protocol version 0 is not supported; this server speaks %d",
                     TB_PROTOCOL_VERSION);
    } else if (identify(session, request) && count_guest(session, &request->error)) {
        session->options.is_trusted = true;
        drop_replaced(session, hello->replaces);
        tb_msg_ServerMessage reply = welcome(session);
        tb_request_set_reply(request, &reply);
    }
}

static void answer_ping(tb_session *session, tb_request *request) {
    (void)session;
    tb_request_set_reply(request, &TB_SERVER_MESSAGE(done, 0));
}

static void answer_subscribe(tb_session *session, tb_request *request) {
    tb_terms terms;
    if (tb_read_terms(&request->message.request.subscribe, session->options.encoding, &terms, &request->error) &&
        subscribe(session, request->message.world, terms, &request->error)) {
        tb_request_set_reply(request, &TB_SERVER_MESSAGE(done, 0));
    }
}

static void answer_unsubscribe(tb_session *session, tb_request *request) {
    tb_unsubscribe(&session->subscriber);
    tb_request_set_reply(request, &TB_SERVER_MESSAGE(done, 0));
}

static void take_inputs(tb_session *session, tb_request *request) {
    tb_roster_take_inputs(&session->attendee, &request->message.request.inputs);
    if (request->message.request_id) {
        tb_request_set_reply(request, &TB_SERVER_MESSAGE(done, 0));
    }
}

static void answer_open_udp(tb_session *session, tb_request *request) {
    if (!session->udp && !(session->udp = tb_udp_open_channel(&session->peer->site->udp, take_datagram, session))) {
        (void)tb_fail_memory(&request->error);
        return;
    }
    tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(udp_channel, 0);
    reply.content.udp_channel = tb_udp_describe(session->udp);
    tb_request_set_reply(request, &reply);
}

static void answer_mint_token(tb_session *session, tb_request *request) {
    tb_access_mint(&session->peer->site->access, request);
}

// The requests that are about no hosted world. The host takes the rest.
static void (*const answers[])(tb_session *session, tb_request *request) = {
    [tb_msg_ClientMessage_hello_tag] = greet,
    [tb_msg_ClientMessage_ping_tag] = answer_ping,
    [tb_msg_ClientMessage_subscribe_tag] = answer_subscribe,
    [tb_msg_ClientMessage_unsubscribe_tag] = answer_unsubscribe,
    [tb_msg_ClientMessage_open_udp_tag] = answer_open_udp,
    [tb_msg_ClientMessage_inputs_tag] = take_inputs,
    [tb_msg_ClientMessage_mint_token_tag] = answer_mint_token,
};

static void submit(tb_session *session, tb_request *request) {
    tb_msg_ClientMessage *message = &request->message;
    const char *usual_world = session->options.world[0] ? session->options.world : request->grant.world;
    if (!message->world) {
        message->world = tb_arena_copy(&request->arena, usual_world, strlen(usual_world));
    }
    if (!session->is_welcomed && message->which_request != tb_msg_ClientMessage_hello_tag) {
        tb_error_set(&request->error, session->options.is_trusted ? TB_INVALID : TB_UNAUTHORIZED,
                     "a session must open with Hello");
    } else if (!tb_host_permit(session->peer->site->host, &request->grant, message, &request->error)) {
        return;
    } else if (message->which_request < TB_COUNT(answers) && answers[message->which_request]) {
        answers[message->which_request](session, request);
    } else {
        tb_host_submit(session->peer->site->host, request);
    }
}

static void answer_oldest(tb_session *session) {
    tb_request *request = session->pending.items[0].request;
    memmove(session->pending.items, session->pending.items + 1, --session->pending.count * sizeof(tb_pending));
    metrics_of(session)->requests++;
    if (request->error.code == TB_OK) {
        if (request->reply) {
            send_packet(session, request->reply);
        }
        if (!session->is_welcomed) {
            admit(session);
        }
    } else if (session->is_welcomed) {
        send_error(session, request->message.request_id, &request->error, request->message.world);
    } else {
        fail(session, request->message.request_id, &request->error);
    }
    tb_request_release(request);
}

static bool is_batch(const tb_pending *entry) {
    pb_size_t kind = entry->request->message.which_request;
    return kind == tb_msg_ClientMessage_commands_tag || kind == tb_msg_ClientMessage_answer_tick_tag;
}

// Inputs that want no answer have no place in the order.
static bool may_follow_at_once(const tb_pending *entry) {
    const tb_msg_ClientMessage *message = &entry->request->message;
    return (message->which_request == tb_msg_ClientMessage_inputs_tag && message->request_id == 0) ||
           (is_batch(entry) && is_batch(entry - 1) && !entry[-1].may_order);
}

// Does the one thing that is next, if there is any.
static bool advance_once(tb_session *session) {
    tb_pending *entries = session->pending.items;
    size_t next = 0;
    while (next < session->pending.count && entries[next].stage == TB_PENDING_SUBMITTED) {
        next++;
    }
    if (next > 0 && !entries[0].request->lent) {
        answer_oldest(session);
        return true;
    }
    if (next == session->pending.count || entries[next].request->lent || tb_peer_is_congested(session->peer)) {
        return false;
    }
    tb_pending *entry = &entries[next];
    if (entry->stage == TB_PENDING_RECEIVED) {
        entry->stage = TB_PENDING_DECODED;
        tb_request_set_grant(entry->request, &session->options.grant);
        tb_request_decode(entry->request, &session->peer->site->facilities->workers);
        return true;
    }
    if (next > 0 && !may_follow_at_once(entry)) {
        return false;
    }
    entry->stage = TB_PENDING_SUBMITTED;
    entry->may_order = tb_request_may_order(entry->request);
    if (entry->request->error.code == TB_OK) {
        submit(session, entry->request);
    }
    return true;
}

// A request can come back before the call that lent it returns, and the loop here then carries on with it.
static void advance(tb_session *session) {
    if (session->is_advancing) {
        return;
    }
    session->is_advancing = true;
    while (!session->peer->is_finished && advance_once(session)) {
    }
    session->is_advancing = false;
}

static void take_back(tb_request *request) {
    tb_session *session = request->owner;
    if (!session->is_advancing) {
        advance(session);
        tb_peer_resume(session->peer);
    }
}

static void send_progress(tb_request *request, tb_packet *progress) {
    send_packet(request->owner, progress);
}

static void welcome_unasked(tb_session *session) {
    tb_error error;
    if (!count_guest(session, &error)) {
        fail(session, 0, &error);
        return;
    }
    tb_msg_ServerMessage message = welcome(session);
    tb_packet *packet = tb_packet_encode(&message, session->options.encoding, &error);
    send_packet(session, packet);
    tb_packet_release(packet);
    admit(session);
}

void tb_session_open(tb_session *session, tb_peer *peer, const tb_transport *transport,
                     const tb_session_options *options) {
    static const tb_subscriber_calls calls = {send_packet, count_unsent, note_stream_end, do_datagrams_arrive,
                                              send_datagram};
    static const tb_attendee_calls attendee_calls = {send_packet, count_unsent, expel};
    *session = (tb_session){
        .peer = peer,
        .transport = transport,
        .options = *options,
        .subscriber = {.calls = &calls, .context = session, .attendee = &session->attendee},
        .attendee = {&attendee_calls, session, &session->options.grant, options->encoding},
    };
    randombytes_buf(session->key, sizeof session->key);
    tb_peer_set_deadline(peer, TB_LIMIT_OPENING_SECONDS);
    if (options->world[0] && options->is_trusted) {
        welcome_unasked(session);
    }
}

void tb_session_release(tb_session *session) {
    if (session->is_welcomed) {
        tb_keyed_remove(&session->peer->site->sessions, session->key[0]);
    }
    forget_guest(session);
    tb_unsubscribe(&session->subscriber);
    tb_udp_close_channel(session->udp);
    tb_request_release(session->incoming);
    for (size_t i = 0; i < session->pending.count; i++) {
        tb_request_release(session->pending.items[i].request);
    }
    tb_array_free(&session->pending);
}

bool tb_session_wants_input(const tb_session *session) {
    return !session->peer->is_finished && session->pending.count < TB_LIMIT_SESSION_REQUESTS &&
           !tb_peer_is_congested(session->peer);
}

void tb_session_begin_message(tb_session *session, tb_encoding encoding) {
    if (session->peer->is_finished) {
        return;
    }
    if (is_flooding(session, &session->messages)) {
        tb_error cause;
        tb_error_set(&cause, TB_RATE_LIMITED, "the session has sent over %d messages a second",
                     TB_LIMIT_GUEST_MESSAGES);
        fail(session, 0, &cause);
        return;
    }
    session->incoming = tb_request_create(&metrics_of(session)->buffered_bytes, take_back, session);
    if (!session->incoming) {
        tb_peer_drop(session->peer);
        return;
    }
    session->incoming->body_kind = encoding == TB_ENCODING_JSON ? TB_BODY_MESSAGE_JSON : TB_BODY_MESSAGE;
    session->incoming->attendee = &session->attendee;
    session->incoming->on_progress = send_progress;
    session->incoming->encoding = session->options.encoding;
    if (session->is_welcomed) {
        tb_peer_set_deadline(session->peer, TB_LIMIT_SILENCE_SECONDS);
    }
}

void tb_session_announce(tb_session *session, uint64_t size) {
    if (session->peer->is_finished) {
        return;
    }
    size_t limit = session->incoming->body_kind == TB_BODY_MESSAGE_JSON ? TB_LIMIT_JSON : TB_LIMIT_MESSAGE;
    limit = tb_grant_rules(&session->options.grant) ? limit : TB_LIMIT_GUEST_MESSAGE;
    limit = session->is_welcomed ? limit : TB_LIMIT_HELLO;
    if (size > limit - session->incoming->body.bytes.count) {
        tb_error cause;
        tb_error_set(&cause, TB_TOO_LARGE, "the message is over the limit of %zu bytes%s", limit,
                     session->is_welcomed ? "" : " for the Hello that must open a session");
        fail(session, 0, &cause);
    }
}

void tb_session_add_piece(tb_session *session, tb_bytes piece) {
    tb_error cause;
    if (!session->peer->is_finished && !tb_buffer_append(&session->incoming->body, piece, &cause)) {
        fail(session, 0, &cause);
    } else if (session->is_welcomed) {
        tb_peer_note_progress(session->peer, piece.size);
    }
}

void tb_session_end_message(tb_session *session) {
    if (session->peer->is_finished) {
        return;
    }
    if (!tb_push(&session->pending, (tb_pending){.request = session->incoming})) {
        tb_peer_drop(session->peer);
        return;
    }
    session->incoming = NULL;
    if (session->is_welcomed) {
        tb_peer_set_deadline(session->peer, INFINITY);
    }
    advance(session);
}

void tb_session_on_sent(void *context) {
    tb_session *session = context;
    advance(session);
    if (session->peer->unsent_bytes == 0) {
        tb_subscriber_drained(&session->subscriber);
    }
}

void tb_session_on_deadline(void *context) {
    tb_session *session = context;
    if (!session->is_welcomed) {
        fail(session, 0,
             &(tb_error){session->options.is_trusted ? TB_INVALID : TB_UNAUTHORIZED, "no Hello came in time"});
    } else if (tb_session_wants_input(session)) {
        fail(session, 0, &(tb_error){TB_INVALID, "a message was arriving too slowly"});
    } else {
        // It is we who are not reading.
        tb_peer_set_deadline(session->peer, TB_LIMIT_SILENCE_SECONDS);
    }
}

bool tb_session_owes_reply(void *session) {
    return ((tb_session *)session)->pending.count > 0;
}
