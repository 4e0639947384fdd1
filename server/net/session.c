#include "server/net/session.h"

#include "server/host/dispatch.h"
#include "server/host/log.h"
#include "server/net/greeting.h"
#include "server/net/subscription.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

static tb_metrics *metrics_of(const tb_session *session) {
    return &session->peer->site->facilities->metrics;
}

void tb_session_send(void *context, tb_packet *packet) {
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
    tb_session_send(session, packet);
    tb_packet_release(packet);
}

void tb_session_fail(tb_session *session, uint32_t request_id, const tb_error *cause) {
    if (!session->peer->is_finished) {
        send_error(session, request_id, cause, session->options.world);
        session->transport->close(session, cause);
    }
}

void tb_session_end(void *context, const tb_error *cause) {
    tb_session *session = context;
    if (cause) {
        tb_session_fail(session, 0, cause);
    } else if (!session->peer->is_finished) {
        session->transport->close(session, NULL);
    }
}

bool tb_session_is_flooding(const tb_session *session, tb_allowance *allowance) {
    return !tb_grant_rules(&session->options.grant) && !tb_spend(allowance, 1, TB_LIMIT_GUEST_MESSAGES);
}

static void answer_ping(tb_session *session, tb_request *request) {
    (void)session;
    tb_request_set_reply(request, &TB_SERVER_MESSAGE(done, 0));
}

static void answer_mint_token(tb_session *session, tb_request *request) {
    tb_access_mint(&session->peer->site->access, request);
}

// The requests that are about no hosted world. The host takes the rest.
static void (*const answers[])(tb_session *session, tb_request *request) = {
    [TB_ASK(hello)] = tb_greet,
    [TB_ASK(ping)] = answer_ping,
    [TB_ASK(subscribe)] = tb_answer_subscribe,
    [TB_ASK(unsubscribe)] = tb_answer_unsubscribe,
    [TB_ASK(open_udp)] = tb_answer_open_udp,
    [TB_ASK(inputs)] = tb_answer_inputs,
    [TB_ASK(mint_token)] = answer_mint_token,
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
        tb_dispatch(session->peer->site->host, request);
    }
}

static void answer_oldest(tb_session *session) {
    tb_request *request = session->pending.items[0].request;
    memmove(session->pending.items, session->pending.items + 1, --session->pending.count * sizeof(tb_pending));
    metrics_of(session)->requests++;
    if (request->error.code == TB_OK) {
        if (request->reply) {
            tb_session_send(session, request->reply);
        }
        if (!session->is_welcomed) {
            tb_admit_session(session);
        }
    } else if (session->is_welcomed) {
        send_error(session, request->message.request_id, &request->error, request->message.world);
    } else {
        tb_session_fail(session, request->message.request_id, &request->error);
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
    tb_session_send(request->owner, progress);
}

void tb_session_open(tb_session *session, tb_peer *peer, const tb_transport *transport,
                     const tb_session_options *options) {
    *session = (tb_session){.peer = peer, .transport = transport, .options = *options};
    tb_prepare_subscription(session);
    randombytes_buf(session->key, sizeof session->key);
    tb_peer_set_deadline(peer, TB_LIMIT_OPENING_SECONDS);
    if (options->world[0] && options->is_trusted) {
        tb_welcome_unasked(session);
    }
}

void tb_session_release(tb_session *session) {
    tb_forget_session(session);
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
    if (tb_session_is_flooding(session, &session->messages)) {
        tb_error cause;
        tb_error_set(&cause, TB_RATE_LIMITED, "the session has sent over %d messages a second",
                     TB_LIMIT_GUEST_MESSAGES);
        tb_session_fail(session, 0, &cause);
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
        tb_session_fail(session, 0, &cause);
    }
}

void tb_session_add_piece(tb_session *session, tb_bytes piece) {
    tb_error cause;
    if (!session->peer->is_finished && !tb_buffer_append(&session->incoming->body, piece, &cause)) {
        tb_session_fail(session, 0, &cause);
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
        tb_session_fail(
            session, 0,
            &(tb_error){session->options.is_trusted ? TB_INVALID : TB_UNAUTHORIZED, "no Hello came in time"});
    } else if (tb_session_wants_input(session)) {
        tb_session_fail(session, 0, &(tb_error){TB_INVALID, "a message was arriving too slowly"});
    } else {
        // It is we who are not reading.
        tb_peer_set_deadline(session->peer, TB_LIMIT_SILENCE_SECONDS);
    }
}

bool tb_session_owes_reply(void *session) {
    return ((tb_session *)session)->pending.count > 0;
}
