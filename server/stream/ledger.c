#include "server/stream/ledger.h"

#include <string.h>

enum {
    // A datagram is lost once one from this many frames later has arrived without it.
    OVERTAKING_FRAMES = 2,

    // The client keeps the baseline as long as it has been sent fewer tracks than this since.
    WINDOW = TB_TRACKS_KEPT - 1,
};

static bool is_same_pose(const tb_grid_pose *a, const tb_grid_pose *b) {
    return memcmp(a->position, b->position, sizeof a->position) == 0 &&
           memcmp(a->rotation, b->rotation, sizeof a->rotation) == 0 &&
           memcmp(a->velocity, b->velocity, sizeof a->velocity) == 0 && a->largest == b->largest &&
           a->sleeping == b->sleeping && a->teleports == b->teleports;
}

bool tb_ledger_has_told(const tb_ledger *ledger, uint32_t id, const tb_grid_pose *pose) {
    const tb_account *account = tb_keyed_find(&ledger->accounts, id);
    return account && !account->is_lost && is_same_pose(&account->sent, pose);
}

bool tb_ledger_launch(tb_ledger *ledger, uint64_t sequence, uint64_t frame) {
    return tb_push(&ledger->flights, (tb_flight){.sequence = sequence, .frame = frame});
}

static uint64_t first_unconfirmed(const tb_account *account, uint64_t otherwise) {
    return account->unconfirmed ? account->last_frame - (uint64_t)(63 - __builtin_clzll(account->unconfirmed))
                                : otherwise;
}

// Moves the window on to `frame`, in which the body is being sent.
static void note_sending(tb_account *account, uint64_t frame) {
    uint64_t since = frame - account->last_frame;
    account->unconfirmed = (since < WINDOW ? account->unconfirmed << since : 0) & ((UINT64_C(1) << WINDOW) - 1);
    account->unconfirmed |= 1;
    account->last_frame = frame;
    account->is_lost = false;
}

static void confirm(tb_account *account, const tb_track *track) {
    uint64_t age = account->last_frame - track->frame;
    if (age < WINDOW && account->unconfirmed >> age & 1) {
        account->baseline = *track;
        account->unconfirmed &= (UINT64_C(1) << age) - 1;
    }
}

bool tb_ledger_write(tb_ledger *ledger, tb_entry_coder *coder, uint32_t id, const tb_grid_pose *pose,
                     bool in_datagram) {
    tb_account *account = tb_keyed_add(&ledger->accounts, id);
    if (!account) {
        return false;
    }
    uint64_t next_sent = first_unconfirmed(account, coder->frame);
    if (coder->frame - next_sent >= WINDOW) {
        account->baseline.frame = 0;
    }
    tb_sent_track sent = {id, account->baseline};
    if (sent.track.frame != 0) {
        tb_write_change(coder, id, next_sent, pose, &sent.track);
    } else {
        sent.track = tb_first_track(coder->frame, coder->tick, pose);
        tb_write_whole(coder, id, &sent.track);
    }
    account->sent = *pose;
    note_sending(account, coder->frame);
    if (in_datagram) {
        return tb_push(&ledger->flights.items[ledger->flights.count - 1].tracks, sent);
    }
    confirm(account, &sent.track);
    return true;
}

// A body whose last datagram was lost is waiting to be sent again, and can then go whole.
void tb_ledger_write_held(tb_ledger *ledger, tb_entry_coder *coder, uint32_t id) {
    const tb_account *account = tb_keyed_find(&ledger->accounts, id);
    if (account && account->unconfirmed) {
        tb_ledger_forget(ledger, id);
    } else if (account) {
        tb_write_whole(coder, id, &account->baseline);
    }
}

static bool has_arrived(const tb_msg_Receipt *receipt, uint64_t sequence) {
    uint64_t age = receipt->newest - sequence;
    return age == 0 || (age <= 32 && receipt->before >> (age - 1) & 1);
}

void tb_ledger_acknowledge(tb_ledger *ledger, const tb_msg_Receipt *receipt) {
    size_t left = 0;
    for (size_t i = 0; i < ledger->flights.count; i++) {
        tb_flight *flight = &ledger->flights.items[i];
        if (!has_arrived(receipt, flight->sequence)) {
            ledger->flights.items[left++] = *flight;
            continue;
        }
        for (size_t j = 0; j < flight->tracks.count; j++) {
            tb_account *account = tb_keyed_find(&ledger->accounts, flight->tracks.items[j].id);
            if (account) {
                confirm(account, &flight->tracks.items[j].track);
            }
        }
        ledger->confirmed_frame = flight->frame > ledger->confirmed_frame ? flight->frame : ledger->confirmed_frame;
        tb_array_free(&flight->tracks);
    }
    ledger->flights.count = left;
}

bool tb_ledger_give_up(tb_ledger *ledger, bool all, bool (*resend)(void *context, uint32_t id), void *context) {
    bool done = true;
    size_t left = 0;
    for (size_t i = 0; i < ledger->flights.count; i++) {
        tb_flight *flight = &ledger->flights.items[i];
        if (!all && flight->frame + OVERTAKING_FRAMES > ledger->confirmed_frame) {
            ledger->flights.items[left++] = *flight;
            continue;
        }
        for (size_t j = 0; done && j < flight->tracks.count; j++) {
            tb_account *account = tb_keyed_find(&ledger->accounts, flight->tracks.items[j].id);
            if (account && account->last_frame == flight->frame) {
                account->is_lost = true;
                done = resend(context, flight->tracks.items[j].id);
            }
        }
        tb_array_free(&flight->tracks);
    }
    ledger->flights.count = left;
    return done;
}

void tb_ledger_forget(tb_ledger *ledger, uint32_t id) {
    tb_keyed_remove(&ledger->accounts, id);
}

void tb_ledger_free(tb_ledger *ledger) {
    for (size_t i = 0; i < ledger->flights.count; i++) {
        tb_array_free(&ledger->flights.items[i].tracks);
    }
    tb_array_free(&ledger->flights);
    tb_keyed_free(&ledger->accounts);
}
