// One sequence of snapshots. Subscribers on the same terms share an edition, so it is encoded once for them all; one
// that takes datagrams has its own. It belongs to the world's worker during a turn, and to the loop between turns.
#pragma once

#include "server/stream/budget.h"
#include "server/stream/ledger.h"

// What an edition has made in one turn. Any of it may be absent.
typedef struct tb_mail {
    tb_packet *start, *poses; // for those who join
    tb_packet *snapshot;      // for the others
    TB_ARRAY(tb_packet *) datagrams;
    uint64_t event_count; // in the snapshot, or dropped from it
    bool has_meshes;
} tb_mail;

// A subscriber's editions carry these on, so that a stray datagram or receipt of one cannot pass for the next one's.
typedef struct tb_numbering {
    uint64_t frame, sequence;
} tb_numbering;

typedef struct tb_edition {
    tb_terms *terms;
    bool is_private;

    // Set by the loop before a turn.
    size_t readers;
    bool has_joiners;
    bool may_use_datagrams;
    TB_ARRAY(tb_msg_Receipt) receipts;
    const tb_msg_PlayerStatus *status; // for its datagrams, if they go to a player

    tb_mail mail;
    tb_error failure; // of a capture, for the stream to gather
    tb_numbering numbering;

    bool is_open;
    bool was_paused;
    float last_speed;
    uint64_t told_tick; // of the last snapshot
    uint64_t basis;     // the last frame whose poses went by the session
    tb_view view;
    tb_budget budget;
    tb_placing *placing; // NULL unless it is compact
    tb_ledger ledger;
} tb_edition;

// NULL when memory runs out.
tb_edition *tb_edition_create(const tb_terms *terms, tb_census *census);
void tb_edition_destroy(tb_edition *edition);

// Takes a settled frame, after the census has, and fills `mail`. After a failure it can only be destroyed.
bool tb_edition_capture(tb_edition *edition, const tb_turn_frame *frame, tb_error *error);

void tb_edition_clear_mail(tb_edition *edition);
