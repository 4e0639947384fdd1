// Turns a compact stream, and its datagrams, into the snapshots that a plain one would have.
#pragma once

#include "clients/c/client.h"
#include "proto/compact/decoder.h"

// The last pose that was passed on for a body that the stream holds.
typedef struct tb_unpacked_body {
    uint64_t frame;
    bool has_pose;
    uint8_t teleports;
} tb_unpacked_body;

// All zeros is one that has seen no stream.
typedef struct tb_unpacker {
    bool is_compact;
    tb_decoder decoder;
    tb_decoded_list entries;
    TB_KEYED(tb_unpacked_body) bodies;
    uint64_t session_frame; // of the session's last snapshot
    uint64_t basis;         // of its last with poses

    uint64_t newest_frame;
    uint64_t parts_held, part_count; // of its datagrams; the second is 0 until the last has come
} tb_unpacker;

// Takes any of the stream's messages from the session. Fills in a snapshot's `bodies`, in `arena`, and `ends_frame`.
bool tb_unpack_message(tb_unpacker *unpacker, tb_arena *arena, tb_client_event *event, tb_error *error);

// Sets the event's `message` and `ends_frame`. False for a datagram that must be dropped. None may come twice.
bool tb_unpack_datagram(tb_unpacker *unpacker, const tb_msg_ServerDatagram *datagram, tb_arena *arena,
                        tb_client_event *event);

// Leaves it all zeros.
void tb_unpacker_free(tb_unpacker *unpacker);
