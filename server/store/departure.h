// What a store knows of hand-overs: the worlds that are leaving or have left, and the outcome of those that came.
//
// A world with a departure cannot be replaced, rewound or deleted, nor can its name be used again until it comes back.
#pragma once

#include "server/store/store.h"

enum {
    TB_ID_SIZE = 33,            // of a node or a hand-over: 32 hexadecimal digits and a NUL
    TB_URL_SIZE = 256,          // with its NUL
    TB_MOST_FORWARDINGS = 4096, // settled departures; the oldest go first
    TB_MOST_OUTCOMES = 1000000, // likewise
};

typedef struct tb_node {
    char url[TB_URL_SIZE], game_url[TB_URL_SIZE], id[TB_ID_SIZE];
} tb_node;

typedef struct tb_departure {
    char id[TB_ID_SIZE];
    tb_node to;
} tb_departure;

// The store's own, which it keeps for good.
bool tb_store_read_id(tb_store *store, char id[TB_ID_SIZE], tb_error *error);

// Visits each departure, oldest first. One that is settled has no world here any more.
typedef bool tb_departure_visitor(void *context, const char *world, const tb_departure *departure, bool is_settled,
                                  tb_error *error);
bool tb_store_visit_departures(tb_store *store, tb_departure_visitor *visit, void *context, tb_error *error);

// Fails if the name has a departure.
bool tb_store_check_staying(tb_store *store, const char *name, tb_error *error);

// The rest are writes. These two are the source's.

// Fails unless the world is still on that branch, which for a recording is all zeros.
bool tb_store_release(tb_store *store, const char *name, tb_branch branch, const tb_departure *departure,
                      tb_error *error);

// Drops the world if it was adopted, and otherwise the departure. Sets `was_pending`, without which it does nothing.
bool tb_store_settle(tb_store *store, const char *name, const char *id, bool is_adopted, bool *was_pending,
                     tb_error *error);

// These two are the target's. Whichever comes first decides the hand-over for good.

// Clears the way for tb_store_put, which must follow in the same commit. Fails if the name is taken.
bool tb_store_adopt(tb_store *store, const char *name, const char *id, tb_error *error);

// Declines it, unless it has been adopted.
bool tb_store_decide(tb_store *store, const char *id, bool *is_adopted, tb_error *error);
