// The server's end of compact snapshots: what a client is known to hold, and what is on its way there.
//
// Entries build only on tracks that have arrived, so a lost datagram spoils no other (as in Quake III's snapshots).
#pragma once

#include "proto/compact/entry.h"
#include "sim/base/keyed.h"

typedef struct tb_account {
    tb_track baseline; // `frame` is 0 if there is none
    tb_grid_pose sent;
    uint64_t last_frame;  // in which it was sent; 0 if never
    uint64_t unconfirmed; // bit n: it was sent n frames before that, and after the baseline
    bool is_lost;         // what was sent last
} tb_account;

typedef struct tb_sent_track {
    uint32_t id;
    tb_track track;
} tb_sent_track;

// A datagram that has been neither acknowledged nor given up.
typedef struct tb_flight {
    uint64_t sequence, frame;
    TB_ARRAY(tb_sent_track) tracks;
} tb_flight;

// All zeros is an empty one.
typedef struct tb_ledger {
    TB_KEYED(tb_account) accounts;
    TB_ARRAY(tb_flight) flights; // oldest first
    uint64_t confirmed_frame;    // the newest of which a datagram has arrived
} tb_ledger;

// Whether that pose has been sent, and is not known to be lost.
bool tb_ledger_has_told(const tb_ledger *ledger, uint32_t id, const tb_grid_pose *pose);

// Starts a datagram. False when memory runs out.
bool tb_ledger_launch(tb_ledger *ledger, uint64_t sequence, uint64_t frame);

// Writes an entry, either for the datagram that was launched last or else for a transport that loses nothing.
bool tb_ledger_write(tb_ledger *ledger, tb_entry_coder *coder, uint32_t id, const tb_grid_pose *pose, bool in_datagram);

// Writes the body's baseline, if it has one, for a client that starts from what the others hold.
void tb_ledger_write_held(tb_ledger *ledger, tb_entry_coder *coder, uint32_t id);

void tb_ledger_acknowledge(tb_ledger *ledger, const tb_msg_Receipt *receipt);

// Gives up the datagrams that later ones have overtaken, or else all. Calls `resend` for each body whose last pose they
// held, and stops if that fails.
bool tb_ledger_give_up(tb_ledger *ledger, bool all, bool (*resend)(void *context, uint32_t id), void *context);

void tb_ledger_forget(tb_ledger *ledger, uint32_t id);
void tb_ledger_free(tb_ledger *ledger);
