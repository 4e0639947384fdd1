#include "server/net/greeting.h"

#include "proto/framing.h"
#include "server/net/subscription.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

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

void tb_admit_session(tb_session *session) {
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
    if (session->options.world[0] && !tb_subscribe_by_url(session, &error)) {
        tb_session_fail(session, 0, &error);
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
void tb_greet(tb_session *session, tb_request *request) {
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

void tb_welcome_unasked(tb_session *session) {
    tb_error error;
    if (!count_guest(session, &error)) {
        tb_session_fail(session, 0, &error);
        return;
    }
    tb_msg_ServerMessage message = welcome(session);
    tb_packet *packet = tb_packet_encode(&message, session->options.encoding, &error);
    tb_session_send(session, packet);
    tb_packet_release(packet);
    tb_admit_session(session);
}

void tb_forget_session(tb_session *session) {
    if (session->is_welcomed) {
        tb_keyed_remove(&session->peer->site->sessions, session->key[0]);
    }
    forget_guest(session);
}
