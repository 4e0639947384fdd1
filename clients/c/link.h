// A session that mends itself: it shakes hands, pings a quiet server, and after a loss connects and subscribes again.
// It follows a world that moves. Only tb_link_open ever waits, and following for a host's name to be looked up.
#pragma once

#include "clients/c/client.h"
#include "clients/c/connection.h"
#include "clients/c/side_channel.h"

// Marks the id of a request that nobody waits for.
#define TB_POSTED_ID (UINT32_C(1) << 31)

typedef enum tb_link_stage {
    TB_LINK_DOWN, // between attempts
    TB_LINK_GREETING,
    TB_LINK_UP,
    TB_LINK_OVER,
} tb_link_stage;

typedef struct tb_link {
    tb_client_options options;
    char *token; // a copy of the options'
    bool has_udp;
    tb_connection *connection;
    tb_side_channel *side_channel; // or NULL
    tb_link_stage stage;
    tb_error failure; // why it is not up
    uint32_t last_request_id;

    double deadline;  // when tb_link_receive will next have something to do unprompted
    double up_at;     // 0 until the first welcome
    double lost_at;   // when it was last up
    double pause;     // seconds between attempts
    double pinged_at; // unanswered if nothing has been heard since
    tb_msg_Welcome welcome;
    tb_arena welcome_arena;

    tb_msg_ClientMessage subscription; // all zeros if there is none
    tb_arena subscription_arena;
    uint32_t resubscription_id, open_udp_id;
    uint32_t farewell_id; // of the Ping after whose answer it goes to another node; 0 if it is staying
    bool is_compact;      // a compact stream has started in this session, and not ended
    bool has_just_ended;  // a StreamEnd is the last that was heard
    uint64_t next_stamp;  // the session has carried the inputs before it
} tb_link;

// Connects and sends Hello. `link` must be all zeros, and must be closed even if this fails.
bool tb_link_open(tb_link *link, const tb_address *address, const tb_client_options *options, tb_error *error);
void tb_link_close(tb_link *link);

// Ends it for good.
void tb_link_end(tb_link *link, const tb_error *cause);

// Queues a request under a fresh id, which is then `last_request_id`.
bool tb_link_send(tb_link *link, const tb_msg_ClientMessage *request, tb_error *error);

// The same under an id with TB_POSTED_ID. `id` may be NULL.
bool tb_link_post(tb_link *link, const tb_msg_ClientMessage *request, uint32_t *id, tb_error *error);

// See tb_client_send_inputs.
void tb_link_send_inputs(tb_link *link, const tb_msg_Inputs *inputs);

// Whether a request may be sent: it is up, and not about to leave for another node.
bool tb_link_is_ready(const tb_link *link);

// Goes where a world has gone, once all that has been sent is answered. False if it stays, for the sake of a
// subscription to another world or because the address is of no use.
bool tb_link_follow(tb_link *link, const char *world, const tb_msg_Node *node);

// Notes what a request that has been granted means for the subscription.
bool tb_link_remember(tb_link *link, const tb_msg_ClientMessage *request, tb_error *error);

// Resets `arena` and decodes the next message into it. False if there is none for now; `stage` may then have changed.
bool tb_link_receive(tb_link *link, tb_arena *arena, tb_bytes *bytes, tb_msg_ServerMessage *message);

// Call this once all has been received, and again when it is due. A Ping waits its turn, so not during a request.
void tb_link_check_pulse(tb_link *link);
double tb_link_pulse_due(const tb_link *link);

// Not before this session's stream has started, or a datagram could pass for one of the last session's.
static inline bool tb_link_takes_datagrams(const tb_link *link) {
    return link->side_channel && link->is_compact;
}
