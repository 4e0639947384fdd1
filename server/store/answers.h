// What a world answered to its latest requests that had an idempotency key. For one thread at a time.
#pragma once

#include "sim/scene/table.h"

enum {
    TB_MOST_KEYS = 10000,
    TB_MOST_KEY_LENGTH = 255,
    TB_MOST_REPLY_BYTES = 16 << 20, // past this the older replies go, though not their keys
};

typedef struct tb_answer {
    uint64_t number; // rises with each
    uint64_t tick;   // at which its commands were applied
    const char *key;
    uint64_t fingerprint; // of the request; below 2^63
    tb_bytes reply;       // a ServerMessage; empty once it has gone
} tb_answer;

typedef TB_ARRAY(tb_answer) tb_answer_list;

// The numbers below which keys, and replies, have gone.
typedef struct tb_answer_marks {
    uint64_t key, reply;
} tb_answer_marks;

// All zeros is empty.
typedef struct tb_answers {
    tb_table by_key;
    struct tb_kept_answer *oldest, *oldest_reply, *newest;
    size_t reply_bytes;
    uint64_t next_number;
    tb_answer_marks kept;
} tb_answers;

// NULL if it has none.
const tb_answer *tb_answers_find(const tb_answers *answers, const char *key);

// The one after `answer`, or with NULL the oldest. NULL if there is none.
const tb_answer *tb_answers_after(const tb_answers *answers, const tb_answer *answer);

// Copies the answer, whose number must be at least `next_number`. False when memory runs out.
bool tb_answers_add(tb_answers *answers, const tb_answer *answer);

void tb_answers_free(tb_answers *answers);
