#include "server/store/answers.h"

typedef struct tb_kept_answer {
    tb_answer answer;
    struct tb_kept_answer *newer;
    char key[];
} kept_answer;

const tb_answer *tb_answers_find(const tb_answers *answers, const char *key) {
    const kept_answer *kept = tb_table_get(&answers->by_key, tb_name_key(key));
    return kept ? &kept->answer : NULL;
}

const tb_answer *tb_answers_after(const tb_answers *answers, const tb_answer *answer) {
    const kept_answer *kept = answer ? ((const kept_answer *)answer)->newer : answers->oldest;
    return kept ? &kept->answer : NULL;
}

static void drop_oldest_reply(tb_answers *answers) {
    tb_answer *answer = &answers->oldest_reply->answer;
    answers->reply_bytes -= answer->reply.size;
    answers->kept.reply = answer->number + 1;
    answers->oldest_reply = answers->oldest_reply->newer;
    free((void *)answer->reply.data);
    answer->reply = (tb_bytes){0};
}

static void drop_oldest(tb_answers *answers) {
    kept_answer *oldest = answers->oldest;
    if (oldest == answers->oldest_reply) {
        drop_oldest_reply(answers);
    }
    answers->kept.key = oldest->answer.number + 1;
    answers->oldest = oldest->newer;
    tb_table_remove(&answers->by_key, tb_name_key(oldest->key));
    free(oldest);
}

bool tb_answers_add(tb_answers *answers, const tb_answer *answer) {
    size_t key_size = strlen(answer->key) + 1;
    kept_answer *kept = malloc(sizeof *kept + key_size);
    uint8_t *reply = malloc(answer->reply.size + 1);
    if (!kept || !reply || !tb_table_reserve(&answers->by_key, answers->by_key.count + 1)) {
        free(kept);
        free(reply);
        return false;
    }
    *kept = (kept_answer){.answer = *answer};
    kept->answer.key = memcpy(kept->key, answer->key, key_size);
    kept->answer.reply.data = answer->reply.size ? memcpy(reply, answer->reply.data, answer->reply.size) : reply;
    tb_table_set(&answers->by_key, tb_name_key(kept->key), kept);
    if (answers->newest) {
        answers->newest->newer = kept;
    } else {
        answers->oldest = answers->oldest_reply = kept;
    }
    answers->newest = kept;
    answers->next_number = answer->number + 1;
    answers->reply_bytes += answer->reply.size;
    while (answers->reply_bytes > TB_MOST_REPLY_BYTES && answers->oldest_reply != kept) {
        drop_oldest_reply(answers);
    }
    if (answers->by_key.count > TB_MOST_KEYS) {
        drop_oldest(answers);
    }
    return true;
}

void tb_answers_free(tb_answers *answers) {
    while (answers->oldest) {
        drop_oldest(answers);
    }
    tb_table_free(&answers->by_key);
    *answers = (tb_answers){0};
}
