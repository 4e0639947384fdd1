// A world's stream: StreamStart, a snapshot of every body, then snapshots of what changed.
//
// Editions are encoded on the world's worker and any idle ones, and the loop hands them out. A subscriber that cannot
// keep up is sent nothing until it has taken all that it was sent. It then starts again at the present, and is told how
// many events it missed.
#pragma once

#include "server/host/world.h"
#include "server/stream/edition.h"

typedef struct tb_subscriber tb_subscriber;

// What a subscriber's transport does for the stream. None of these may subscribe or unsubscribe anyone.
typedef struct tb_subscriber_calls {
    void (*send)(void *context, tb_packet *packet);
    size_t (*unsent_bytes)(void *context);
    void (*on_end)(void *context); // after StreamEnd, when it is no longer subscribed
    bool (*do_datagrams_arrive)(void *context);
    void (*send_datagram)(void *context, tb_packet *packet);
} tb_subscriber_calls;

typedef enum tb_subscriber_stage {
    TB_SUBSCRIBER_JOINING, // waits for a StreamStart
    TB_SUBSCRIBER_LIVE,
    TB_SUBSCRIBER_BEHIND, // waits for its transport to drain
} tb_subscriber_stage;

// Set the first three and zero the rest. For the loop thread.
struct tb_subscriber {
    const tb_subscriber_calls *calls;
    void *context;
    tb_attendee *attendee; // which attends a world for as long as this subscribes to it

    struct tb_stream *stream; // NULL when it is not subscribed
    size_t place;             // among the stream's subscribers
    tb_subscriber_stage stage;
    tb_terms *terms;
    tb_edition *edition; // NULL until a turn begins
    bool has_started;    // in this epoch, so that the events that it is not sent count as missed
    uint64_t missed_events;
    size_t start_bytes; // the size of its last start and of the meshes since, which do not count as falling behind

    bool takes_datagrams;
    tb_numbering numbering;
    TB_ARRAY(tb_msg_Receipt) receipts; // for the next turn
};

// Replaces its subscription, if it has one. Nothing is sent before this returns. Only compact poses go by datagram.
bool tb_subscribe(tb_subscriber *subscriber, tb_hosted *world, const tb_terms *terms, bool has_datagrams,
                  tb_error *error);
void tb_unsubscribe(tb_subscriber *subscriber);

// Sends StreamEnd if it is subscribed, and unsubscribes it.
void tb_end_subscription(tb_subscriber *subscriber, const tb_msg_StreamEnd *end);

// The transport calls this whenever it has sent everything.
void tb_subscriber_drained(tb_subscriber *subscriber);

void tb_subscriber_take_receipt(tb_subscriber *subscriber, tb_msg_Receipt receipt);
