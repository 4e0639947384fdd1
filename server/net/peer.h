// One peer's socket: bounded buffers each way, deadlines, and an orderly end. A protocol gives the bytes meaning.
//
// A connection and its protocol's state are freed only from the loop itself, never inside one of these calls.
#pragma once

#include "server/net/access.h"
#include "server/net/server.h"
#include "server/net/udp.h"

typedef struct tb_peer tb_peer;

// What all of a server's connections share.
typedef struct tb_site {
    tb_host *host;
    tb_facilities *facilities;
    tb_access access;
    const tb_static_file *files;
    size_t file_count;
    TB_ARRAY(tb_peer *) peers;
    TB_KEYED(struct tb_session *) sessions; // those that have been welcomed, by the start of their keys
    TB_KEYED(size_t) guests;                // how many of those each account has
    size_t most_peers;
    size_t unsent_bytes; // of all peers, with a shared packet counted once
    tb_peer *evicted;    // for that, until it has closed
    tb_udp udp;
    uv_timer_t patrol; // looks for deadlines that have passed
    bool is_stopping;
    char read_space[64 * TB_KIB];
} tb_site;

typedef struct tb_protocol {
    // Returns how many bytes it took. After taking none it is asked again at the next tb_peer_resume.
    size_t (*receive)(void *state, tb_bytes input);
    void (*on_sent)(void *state); // after what had to wait has been sent; may be NULL
    void (*on_deadline)(void *state);
    bool (*owes_reply)(void *state);

    // Says goodbye, with the cause if it is a failure, and calls tb_peer_finish.
    void (*end)(void *state, const tb_error *cause);
    void (*destroy)(void *state);
} tb_protocol;

struct tb_peer {
    tb_site *site;
    const tb_protocol *protocol;
    void *state;
    double deadline;     // by tb_seconds; the protocol's to set, and INFINITY for none
    size_t unsent_bytes; // of memory, so a small write counts for more than its size
    bool is_finished;    // nothing more is received or sent

    uv_tcp_t socket;
    uv_shutdown_t shutdown;
    size_t place; // among the site's connections
    TB_ARRAY(uint8_t) input;
    double parting_time; // when we give up on replies still owed; INFINITY until one side wants to end
    double last_progress;
    double behind_since; // when it last had nothing unsent
    size_t last_queue_size;
    bool is_reading, is_feeding, should_feed_again, has_peer_ended, is_shut_down;
};

// `speak` sets the new connection's protocol and state, or returns false when memory runs out.
// False, with the peer left waiting, if there is no memory even to take it.
bool tb_peer_accept(tb_site *site, uv_stream_t *listener, bool (*speak)(tb_peer *));

// Sends a copy of `head`, then `body`, which is either static or lies in `holder`.
void tb_peer_send(tb_peer *peer, tb_bytes head, tb_bytes body, tb_packet *holder);

// Whether so much is unsent that no more requests should be taken.
bool tb_peer_is_congested(const tb_peer *peer);

// Offers the protocol the input that it has not yet taken.
void tb_peer_resume(tb_peer *peer);

void tb_peer_set_deadline(tb_peer *peer, double seconds_from_now);

// Moves the deadline on for `size` bytes of a body or message, at the slowest rate that we accept.
void tb_peer_note_progress(tb_peer *peer, size_t size);

// Has the system break the connection once what we send has gone unacknowledged, or unread, for that long.
void tb_peer_limit_absence(tb_peer *peer, int seconds);

// Closes once all has been sent.
void tb_peer_finish(tb_peer *peer);

// Closes at once.
void tb_peer_drop(tb_peer *peer);

// Ends every connection as soon as it is owed nothing.
void tb_site_stop(tb_site *site);
