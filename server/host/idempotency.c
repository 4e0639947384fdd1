#include "server/host/idempotency.h"

#include "sim/base/hash.h"

#include <inttypes.h>

// It is taken at first sight, since cooking may later add to the commands.
static bool take_fingerprint(tb_request *request, tb_arena *scratch) {
    tb_msg_ClientMessage bare = {.which_request = request->message.which_request, .request = request->message.request};
    tb_bytes encoded;
    if (request->fingerprint || !tb_encode(&tb_type_ClientMessage, &bare, scratch, &encoded, &request->error)) {
        return request->fingerprint != 0;
    }
    request->fingerprint = tb_hash_bytes(0, encoded.data, encoded.size) >> 1 | 1;
    return true;
}

static void repeat(const tb_answer *answer, tb_request *request, tb_arena *scratch) {
    tb_msg_ServerMessage reply;
    if (answer->fingerprint != request->fingerprint) {
        tb_error_set(&request->error, TB_CONFLICT, "idempotency_key: \"%s\" was used for another request", answer->key);
    } else if (answer->reply.size == 0) {
        tb_error_set(&request->error, TB_CONFLICT,
                     "idempotency_key: \"%s\" was applied at tick %" PRIu64 ", but its answer is no longer kept",
                     answer->key, answer->tick);
    } else if (!tb_decode(&tb_type_ServerMessage, answer->reply, scratch, &reply, &request->error)) {
        return;
    } else if (reply.which_content == tb_msg_ServerMessage_error_tag) {
        tb_error_set(&request->error, TB_CONFLICT, "idempotency_key: \"%s\" was applied only in part: %s", answer->key,
                     reply.content.error.message ? reply.content.error.message : "");
    } else {
        tb_request_set_reply(request, &reply);
    }
}

bool tb_answer_again(const tb_journal *journal, tb_request *request, tb_arena *scratch) {
    const char *key = tb_commands_of(request).idempotency_key;
    if (strlen(key) > TB_MOST_KEY_LENGTH) {
        return !tb_fail(&request->error, TB_TOO_LARGE, "idempotency_key: it is over %d bytes", TB_MOST_KEY_LENGTH);
    }
    if (!take_fingerprint(request, scratch)) {
        return true;
    }
    const tb_answer *answer = tb_answers_find(&journal->answers, key);
    if (answer) {
        request->awaits_journal = true; // the first may still be on its way to the disk
        repeat(answer, request, scratch);
    }
    return answer != NULL;
}

void tb_keep_answer(tb_journal *journal, tb_request *request, const tb_msg_ServerMessage *reply, uint64_t tick,
                    tb_arena *scratch) {
    tb_msg_ServerMessage failure = TB_SERVER_MESSAGE(error, .message = request->error.message);
    tb_answer answer = {
        .number = journal->answers.next_number,
        .tick = tick,
        .key = tb_commands_of(request).idempotency_key,
        .fingerprint = request->fingerprint,
    };
    tb_error unused; // without its reply the key still does its main job
    tb_encode(&tb_type_ServerMessage, reply ? reply : &failure, scratch, &answer.reply, &unused);
    journal->draft.has_gap |= !tb_answers_add(&journal->answers, &answer);
    request->awaits_journal = true;
    tb_draft_add_answer(&journal->draft, &answer);
}
