// Applies a request with an idempotency key once, however often it comes. For the worker, during a turn.
#pragma once

#include "server/host/journal.h"

// True if the request now has its outcome: the one that it had before, or an error about its key.
bool tb_answer_again(const tb_journal *journal, tb_request *request, tb_arena *scratch);

// Keeps the reply, or with NULL the request's error, and has it stored along with what the request did at `tick`.
void tb_keep_answer(tb_journal *journal, tb_request *request, const tb_msg_ServerMessage *reply, uint64_t tick,
                    tb_arena *scratch);
