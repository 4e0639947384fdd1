// Gets what happens to one world into the store, and holds back the replies that speak of it until it is there.
//
// For the loop thread. During a turn, `draft` and `answers` are the worker's.
#pragma once

#include "server/host/limits.h"
#include "server/host/request.h"
#include "server/host/saver.h"
#include "server/store/draft.h"
#include "server/store/replayer.h"

typedef struct tb_journal {
    tb_facilities *facilities;
    tb_simulation *simulation;
    tb_draft draft;
    tb_answers answers;
    tb_saver saver;

    // Set by whoever hosts the world.
    char name[TB_LIMIT_WORLD_NAME + 1];
    void (*on_written)(void *context); // after each write, whether it failed or not
    void *context;

    tb_branch branch;
    float tick_hz;
    uint64_t next_page;
    uint64_t stored_tick;
    tb_error failure;      // why the last write failed; the world must then not change
    bool has_gap;          // a page is lost, so the failure is for good
    bool has_write_failed; // the last one, of pages alone
    bool is_past_keyframe; // a page has been turned since the last

    struct tb_turned_page *oldest, *newest; // the pages that are turned but not yet stored
    struct tb_turned_page *spare;           // so that the draft can be turned when there is no memory left
    bool is_awaited;                        // one of them that is not in the job
    bool is_writing;
    tb_store_job job;
    struct tb_turned_page *first_in_job, *last_in_job;
    tb_appendix keyframe; // in the job

    bool is_closed, owes_keyframe, is_capturing;
    tb_task last_task;
} tb_journal;

// Carries on a stored world's history, at whose end `simulation` must be: `replayer` has led it there from the last
// keyframe, or has played nothing. It takes the simulation and the answers, unless memory runs out and it is NULL.
tb_journal *tb_journal_create(tb_facilities *facilities, tb_simulation *simulation, const tb_stored_world *stored,
                              const tb_replayer *replayer, tb_answers *answers);

// Between turns. The page is turned if it is full, or if `is_awaited`.
void tb_journal_end_turn(tb_journal *journal, bool is_awaited);

// Whether the request must wait for the journal.
bool tb_journal_concerns(const tb_journal *journal, const tb_request *request);

// Borrows it until every page turned so far is stored. It then goes to the historian, or back to its owner.
void tb_journal_hold(tb_journal *journal, tb_request *request);

// Whether every page that has been turned is stored, and no keyframe is on its way.
bool tb_journal_is_idle(const tb_journal *journal);

// How many ticks the world may run before it has to wait for the disk.
uint64_t tb_journal_leeway(const tb_journal *journal, uint64_t tick);

// A keyframe takes the place of a turn: if it is due, capture it on a worker, and then save it from the loop.
bool tb_journal_wants_keyframe(const tb_journal *journal);
void tb_journal_capture(tb_journal *journal);
void tb_journal_save(tb_journal *journal);

// Between turns. Stores what it has, and with `is_kept` the draft and a last keyframe too, and then frees itself and
// the simulation.
void tb_journal_close(tb_journal *journal, bool is_kept);
