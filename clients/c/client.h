// A session with a Tumble server: requests with their replies, and the stream of one world.
//
// A client starts no thread and is for one thread at a time. The messages are those of tumble/v1/session.proto. When
// its connection is lost it connects and subscribes again, in the course of later calls. It does the same at another
// node when its world moves there: the one that it subscribes to, or with no subscription any that it asks about.
#pragma once

#include "clients/c/address.h"
#include "proto/codec.h"

#include <poll.h>

typedef struct tb_client tb_client;

typedef struct tb_client_options {
    const char *token;    // or NULL
    double timeout;       // seconds to wait for the connection, and for each reply or sign of progress
    double silence;       // seconds without a byte from the server, though it was pinged, that mean a lost connection
    double reconnect;     // seconds for which to try to get a lost connection back; 0 for not at all
    size_t message_limit; // bytes in one message from the server, and in all those that wait for tb_client_poll

    // Hears, during a request, how far the server has come in cooking for it: from 0 to 1. It may be NULL, and must not
    // use the client.
    void (*on_progress)(void *context, float share);
    void *context;
} tb_client_options;

tb_client_options tb_client_defaults(void);

// Connects and shakes hands. The address's world plays no part. NULL on failure.
tb_client *tb_client_connect(const tb_address *address, const tb_client_options *options, tb_error *error);
void tb_client_close(tb_client *client);

// Sends a request under a fresh id and waits for the reply, which then lives in `arena`. The stream's messages that
// come meanwhile are kept for tb_client_poll. A refusal is a failure with the server's code and words. The session
// outlives a refusal or a time-out, though a request that timed out may still take effect. So may one whose connection
// was lost, which is never sent again.
bool tb_client_request(tb_client *client, const tb_msg_ClientMessage *request, tb_arena *arena,
                       tb_msg_ServerMessage *reply, tb_error *error);

// These three are requests. The first creates or replaces a world, and the second gives one a mesh.
bool tb_client_put_world(tb_client *client, const char *world, const tb_msg_PutWorld *put, tb_arena *arena,
                         tb_msg_WorldInfo *info, tb_error *error);
bool tb_client_put_asset(tb_client *client, const char *world, const tb_msg_PutAsset *put, tb_arena *arena,
                         tb_msg_AssetInfo *info, tb_error *error);
bool tb_client_apply(tb_client *client, const char *world, const tb_msg_CommandBatch *batch, tb_arena *arena,
                     tb_msg_BatchResult *result, tb_error *error);

// Sends a request without waiting, so that a game's frame need not. Its reply, or its error, comes from tb_client_poll
// with the `request_id` that is left in `*id`, unless the connection is lost first. `id` may be NULL. It fails while
// there is no connection, and is not for subscribing.
bool tb_client_post(tb_client *client, const tb_msg_ClientMessage *request, uint32_t *id, tb_error *error);

// Posts bytes to the game's rules, or from the rules to players.
bool tb_client_send_message(tb_client *client, const char *world, const tb_msg_GameMessage *message, tb_error *error);

// Sends a player's unconfirmed inputs: all by UDP if that is getting through, or else by the session those that it has
// not carried yet. Nothing waits, and what cannot be sent is as if lost. player.h does this for you.
void tb_client_send_inputs(tb_client *client, const tb_msg_Inputs *inputs);

// The server's last, which says what the token grants. It lasts until the next call that polls or waits.
const tb_msg_Welcome *tb_client_welcome(const tb_client *client);

// Replaces the subscription, if there is one. `options` may be NULL.
bool tb_client_subscribe(tb_client *client, const char *world, const tb_msg_Subscribe *options, tb_error *error);

// Poses are in a snapshot's `bodies` whatever the encoding, and never older than one that the body has had. Over UDP a
// frame comes as several `partial` snapshots, whose ticks may be out of order.
typedef struct tb_client_event {
    // A stream_start, snapshot or stream_end, a game's message, the refusal of an input, or the reply to a post. It
    // lasts until the next poll or the close.
    tb_msg_ServerMessage message;
    double time;     // when it came, by tb_seconds()
    size_t size;     // its bytes on the wire, without the length before them
    bool ends_frame; // it is a snapshot, and no part of the newest frame is missing
} tb_client_event;

typedef enum tb_poll_status {
    TB_POLL_EVENT,
    TB_POLL_IDLE,   // nothing came in time
    TB_POLL_FAILED, // the session is over, and every later call fails in the same way
} tb_poll_status;

// Waits up to `seconds`, which may be 0 or INFINITY, for the stream's next message.
tb_poll_status tb_client_poll(tb_client *client, double seconds, tb_client_event *event, tb_error *error);

// False while it is reconnecting, and once the session is over.
bool tb_client_is_connected(const tb_client *client);

enum {
    TB_CLIENT_SOCKETS = 2
};

// For a caller's own event loop: poll until TB_POLL_IDLE, then wait for any of `sockets`, but for no more seconds than
// this returns. They change, so ask each time. One that is not in use has the `fd` -1.
double tb_client_waits(const tb_client *client, struct pollfd sockets[TB_CLIENT_SOCKETS]);
