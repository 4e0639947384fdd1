// The client's end of compact snapshots: it holds the tracks that the server may build on.
#pragma once

#include "proto/compact/entry.h"
#include "sim/base/keyed.h"

typedef struct tb_body_tracks {
    TB_ARRAY(tb_track) tracks; // by frame
    uint64_t dropped_frame;    // a late track up to here is not kept, or it could pass for a baseline that has gone
} tb_body_tracks;

// Set `grid` from the StreamStart, and zero the rest.
typedef struct tb_decoder {
    tb_msg_Grid grid;
    TB_KEYED(tb_body_tracks) bodies;
} tb_decoder;

typedef struct tb_decoded {
    uint32_t id;
    tb_track track;
    uint64_t baseline_frame; // 0 if it had none
} tb_decoded;

typedef TB_ARRAY(tb_decoded) tb_decoded_list;

// Reads a snapshot's `compact` bytes into `entries`, whose heap memory it reuses, and keeps their tracks. Snapshots may
// come in any order, or twice. It keeps nothing of one that is damaged (TB_INVALID) or needs a baseline that it lacks
// (TB_NOT_FOUND).
bool tb_decode_compact(tb_decoder *decoder, const tb_msg_Snapshot *snapshot, tb_decoded_list *entries, tb_error *error);

// The body's newest track, or NULL. It lasts until the decoder's next change.
const tb_track *tb_decoder_newest(const tb_decoder *decoder, uint32_t id);

// Forgets a body's tracks up to the frame in which it went. Later ones are from its return.
void tb_decoder_forget(tb_decoder *decoder, uint32_t id, uint64_t frame);

void tb_decoder_free(tb_decoder *decoder);
