// One subscriber of the crowd. It only skims its stream, so that hundreds leave the server its share of the machine.
#pragma once

#include "proto/codec.h"
#include "proto/datagram.h"
#include "proto/framing.h"

// The ticks that are measured, and what all followers share during them.
typedef struct window {
    uint64_t first_tick, last_tick; // the first is the one at which the world waits, and does not count
    double tick_hz;
    double start; // when the world was asked to resume; 0 until then

    // Of the simulated network, which carries only datagrams, and only from the start.
    double round_trip, loss;
    uint64_t draws;

    TB_ARRAY(double) delays; // from each tick's due time until a follower had all of its snapshot
    tb_arena scratch;
} window;

typedef struct delayed {
    double time;
    uint64_t tick; // it waits for this too, so that a world that runs slow gets no fresher baselines
    tb_msg_Receipt receipt;
    bool is_challenge;
} delayed;

// Set the first three and zero the rest.
typedef struct follower {
    window *window;
    bool takes_datagrams;
    bool is_audited;

    int session, datagrams; // sockets
    tb_frame_reader reader;
    tb_channel channel;
    uint8_t challenge[TB_CHALLENGE_SIZE];
    bool has_opening, has_challenge;
    uint64_t tick; // the newest that it was sent, even if that was then lost
    uint64_t basis;
    tb_msg_Receipt receipt;
    unsigned unreported; // datagrams since the last receipt
    TB_ARRAY(delayed) outbox;

    // Within the window, with every length prefix and seal, and whether or not they are then lost.
    uint64_t received_bytes, sent_bytes;

    // If it is audited: every snapshot that it accepted, as it came.
    tb_msg_Grid grid;
    TB_ARRAY(tb_msg_Snapshot) record;
    tb_arena memory;
} follower;

// Subscribes to a paused world on loopback, and waits until the stream has opened.
bool follower_join(follower *self, uint16_t port, const char *world, const tb_msg_Subscribe *terms, tb_error *error);

// Resumes the world, which starts the window.
bool follower_resume(follower *self, const char *world, tb_error *error);

// Each reads once from a socket, and waits if it has nothing.
bool follower_read_session(follower *self, tb_error *error);
bool follower_read_datagram(follower *self, tb_error *error);

// Sends the datagrams that have waited out the round trip. Returns when the next will have, or INFINITY if that is not
// a matter of time.
double follower_flush(follower *self);

void follower_free(follower *self);
