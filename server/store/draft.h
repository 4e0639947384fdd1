// A page of the journal in the making. It is a simulation's witness, and only copies: encoding can wait.
#pragma once

#include "server/store/answers.h"
#include "sim/scene/simulation.h"

typedef struct tb_draft {
    const tb_world *world;
    tb_arena arena; // holds the two below
    tb_msg_JournalPage page;
    tb_answer_list answers;
    uint64_t change_count; // of the commands and ticks that it and those before it have seen
    bool follows_commands; // since the last tick
    bool has_gap;          // memory ran out, so it no longer tells the whole story
    struct {
        size_t entries, digests, answers;
    } sound; // the counts at the last mark
} tb_draft;

// The draft must stay where it is while the simulation runs.
void tb_draft_open(tb_draft *draft, tb_simulation *simulation);

bool tb_draft_is_empty(const tb_draft *draft);

// Notes the hash of the world as it is, which stands if the page is turned before the world changes.
void tb_draft_sign(tb_draft *draft);

void tb_draft_add_answer(tb_draft *draft, const tb_answer *answer);

// Notes that all so far is whole: no batch is half told.
void tb_draft_mark(tb_draft *draft);

// Hands over the page, with its arena, and starts the next. One with a gap ends at its last mark.
tb_draft tb_draft_turn(tb_draft *draft);
