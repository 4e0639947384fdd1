// Sealed datagrams, for both ends of a session's UDP channel. docs/streaming.md gives the layout.
#pragma once

#include "sim/base/array.h"

enum {
    TB_CHANNEL_ID_SIZE = 8,
    TB_CHANNEL_KEY_SIZE = 32,
    TB_CHALLENGE_SIZE = 8,
    TB_DATAGRAM_OVERHEAD = 32,
    TB_LARGEST_DATAGRAM = 1199, // it fits any path that QUIC can use
};

typedef enum tb_channel_end {
    TB_CLIENT_END,
    TB_SERVER_END,
} tb_channel_end;

// Set the first three and zero the rest. sodium_init must have been called.
typedef struct tb_channel {
    tb_channel_end end;
    uint8_t id[TB_CHANNEL_ID_SIZE];
    uint8_t key[TB_CHANNEL_KEY_SIZE];

    uint64_t sent;
    uint64_t newest; // counter received
    uint64_t seen;   // bit n: the counter n before that has been received
} tb_channel;

// Returns the datagram's size, which is TB_DATAGRAM_OVERHEAD more than the message's, or 0 if that is too large.
size_t tb_seal_datagram(tb_channel *channel, tb_bytes message, uint8_t datagram[TB_LARGEST_DATAGRAM]);

// False for one that is not the other end's, has been received before, or is too old to tell. `message` points into
// `room`.
bool tb_open_datagram(tb_channel *channel, tb_bytes datagram, uint8_t room[TB_LARGEST_DATAGRAM], tb_bytes *message);
