#include "server/store/draft.h"

static void start_page(tb_draft *draft) {
    draft->arena = (tb_arena){0};
    draft->answers = (tb_answer_list){0};
    draft->page = (tb_msg_JournalPage){.first_tick = tb_world_tick(draft->world), .engine_version = TUMBLE_VERSION};
    tb_draft_mark(draft);
}

static bool add_command(tb_draft *draft, const tb_msg_Command *command, bool opens_batch) {
    tb_msg_JournalPage *page = &draft->page;
    if ((opens_batch || !draft->follows_commands || page->entries.count == 0) &&
        !tb_push_in(&draft->arena, &page->entries, (tb_msg_JournalEntry){.tick = tb_world_tick(draft->world)})) {
        return false;
    }
    tb_msg_JournalEntry *entry = &page->entries.items[page->entries.count - 1];
    tb_msg_Command copy;
    return tb_copy_message(&tb_type_Command, command, &draft->arena, &copy) &&
           tb_push_in(&draft->arena, &entry->commands, copy);
}

static void see_command(void *context, const tb_msg_Command *command, bool opens_batch) {
    tb_draft *draft = context;
    draft->has_gap = draft->has_gap || !add_command(draft, command, opens_batch);
    draft->follows_commands = true;
    draft->page.has_hash = false;
    draft->change_count++;
}

static void see_tick(void *context) {
    tb_draft *draft = context;
    draft->has_gap = draft->has_gap || !tb_push_in(&draft->arena, &draft->page.digests, tb_world_digest(draft->world));
    draft->follows_commands = false;
    draft->page.has_hash = false;
    draft->change_count++;
}

// Whoever made the simulation may have given it commands.
void tb_draft_open(tb_draft *draft, tb_simulation *simulation) {
    *draft = (tb_draft){.world = tb_simulation_world(simulation), .follows_commands = true};
    start_page(draft);
    tb_simulation_set_witness(simulation, (tb_witness){see_command, see_tick, draft});
}

bool tb_draft_is_empty(const tb_draft *draft) {
    const tb_msg_JournalPage *page = &draft->page;
    return page->entries.count == 0 && page->digests.count == 0 && !page->has_hash && draft->answers.count == 0;
}

void tb_draft_sign(tb_draft *draft) {
    draft->page.has_hash = true;
    draft->page.hash = tb_world_hash(draft->world);
}

void tb_draft_add_answer(tb_draft *draft, const tb_answer *answer) {
    tb_answer copy = *answer;
    copy.key = tb_arena_copy(&draft->arena, answer->key, strlen(answer->key));
    copy.reply.data = tb_arena_copy(&draft->arena, answer->reply.data, answer->reply.size);
    draft->has_gap |= !copy.key || !copy.reply.data || !tb_push_in(&draft->arena, &draft->answers, copy);
}

void tb_draft_mark(tb_draft *draft) {
    draft->sound.entries = draft->page.entries.count;
    draft->sound.digests = draft->page.digests.count;
    draft->sound.answers = draft->answers.count;
}

tb_draft tb_draft_turn(tb_draft *draft) {
    tb_draft finished = *draft;
    if (draft->has_gap) {
        finished.page.entries.count = draft->sound.entries;
        finished.page.digests.count = draft->sound.digests;
        finished.page.has_hash = false;
        finished.answers.count = draft->sound.answers;
    }
    start_page(draft);
    return finished;
}
