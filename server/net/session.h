// The conversation of session.proto, over any transport that carries whole messages.
//
// Requests take effect, and are answered, in the order in which they came. Each waits for those before it to be
// answered, except that batches of commands follow one another into their world's queue without waiting, unless one may
// need a cook.
#pragma once

#include "server/host/allowance.h"
#include "server/net/peer.h"
#include "server/stream/stream.h"

typedef struct tb_session tb_session;

typedef struct tb_transport {
    void (*send)(tb_session *session, tb_packet *packet);
    void (*close)(tb_session *session, const tb_error *cause); // `cause` is NULL for an ordinary end
} tb_transport;

typedef struct tb_session_options {
    tb_encoding encoding;                // of all that the server sends
    bool is_trusted;                     // it needs no token, or has shown it already
    char world[TB_LIMIT_WORLD_NAME + 1]; // for a world's own WebSocket; otherwise empty
    tb_grant grant;
    tb_terms terms; // of its subscription; they name no ids
} tb_session_options;

typedef struct tb_pending {
    tb_request *request;
    enum {
        TB_PENDING_RECEIVED,
        TB_PENDING_DECODED,
        TB_PENDING_SUBMITTED,
    } stage; // which is complete unless the request is lent out
    bool may_order;
} tb_pending;

// A transport's state starts with its session, so the functions here that take `void *` serve as its tb_protocol's.
struct tb_session {
    tb_peer *peer;
    const tb_transport *transport;
    tb_session_options options;
    bool is_welcomed;
    bool is_counted; // among its guest's sessions
    bool is_advancing;
    tb_request *incoming;         // the message that is arriving
    TB_ARRAY(tb_pending) pending; // oldest first
    tb_subscriber subscriber;
    tb_attendee attendee;
    tb_udp_channel *udp;              // NULL until it asks for one
    tb_allowance messages, datagrams; // of a guest
    uint64_t key[3];                  // its place in the site, then a secret
};

void tb_session_open(tb_session *session, tb_peer *peer, const tb_transport *transport,
                     const tb_session_options *options);
void tb_session_release(tb_session *session);

// Whether the transport should read on.
bool tb_session_wants_input(const tb_session *session);

// A message arrives as one begin, any pieces, and one end. A transport that learns how many more bytes are coming
// announces them, so that too many are refused at once. Any of these may end the session.
void tb_session_begin_message(tb_session *session, tb_encoding encoding);
void tb_session_announce(tb_session *session, uint64_t size);
void tb_session_add_piece(tb_session *session, tb_bytes piece);
void tb_session_end_message(tb_session *session);

// A NULL packet is one that memory ran out for, and a conversation with a gap in it cannot go on.
void tb_session_send(void *session, tb_packet *packet);

// Tells the client why, and ends the session.
void tb_session_fail(tb_session *session, uint32_t request_id, const tb_error *cause);

// Spends one of a guest's messages or datagrams, and returns true if it had none left.
bool tb_session_is_flooding(const tb_session *session, tb_allowance *allowance);

void tb_session_on_sent(void *session);
void tb_session_on_deadline(void *session);
bool tb_session_owes_reply(void *session);
void tb_session_end(void *session, const tb_error *cause);
