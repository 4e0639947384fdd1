// Puts an edition's poses into snapshots and datagrams. These fail only when memory runs out.
#pragma once

#include "proto/datagram.h"
#include "server/stream/edition.h"

typedef struct tb_chosen {
    tb_body_id *ids; // in rising order
    size_t count;
    bool is_partial; // others still wait
} tb_chosen;

// Takes up to `room` of the view's waiting bodies, from those whose poses are news.
bool tb_choose_poses(tb_edition *edition, size_t room, tb_arena *arena, tb_chosen *chosen);

// Fills in `bodies` or `compact`, for a snapshot that has its tick and frame.
bool tb_write_poses(tb_edition *edition, tb_chosen chosen, tb_arena *arena, tb_msg_Snapshot *snapshot);

// The same for every body of an opening scene.
bool tb_write_all_poses(tb_edition *edition, const tb_msg_Scene *scene, tb_arena *arena, tb_msg_Snapshot *snapshot);

// Adds at least one datagram to the mail, with the snapshot's tick and frame.
bool tb_write_datagrams(tb_edition *edition, const tb_msg_Snapshot *snapshot, tb_chosen chosen, tb_arena *arena);
