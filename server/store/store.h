// Every world's retained history, in SQLite: in a data folder, or else in memory. For one thread at a time.
//
// A history is a run of journal pages, numbered from 0, with keyframes between them. Retention drops the oldest of
// both, but never the keyframe that the world started from.
#pragma once

#include "server/store/answers.h"
#include "server/store/recording.h"

typedef struct tb_store tb_store;

// About what SQLite spends on a page's row and its index entry, in bytes.
enum {
    TB_PAGE_ROW_SIZE = 48
};

// Of one world. The newest keyframe and what follows it are kept whatever these say.
typedef struct tb_retention {
    uint64_t seconds; // of the world's own time
    uint64_t bytes;   // of keyframes and pages; meshes are not counted
} tb_retention;

// Makes the folder if there is none, locks it and checks it. With a NULL folder nothing reaches a disk.
tb_store *tb_store_open(const char *folder, tb_retention retention, tb_error *error);

// NULL is allowed.
void tb_store_close(tb_store *store);

// Puts the store's name in front of an error about what was read from it. Returns false.
bool tb_store_blame(const tb_store *store, const char *world, tb_error *error);

// A world between two rewinds. What is written to one that has ended is ignored.
typedef struct tb_branch {
    uint64_t world, number;
} tb_branch;

typedef struct tb_stored_world {
    tb_branch branch;
    uint64_t oldest_page, next_page;           // from the first, its history has no gap
    tb_msg_History history;                    // without warnings
    char other_engine[TB_ENGINE_VERSION_SIZE]; // that wrote some of it, or ""
} tb_stored_world;

// Reading.

typedef TB_ARRAY(const char *) tb_names;
bool tb_store_list(tb_store *store, tb_arena *arena, tb_names *names, tb_error *error);

bool tb_store_find(tb_store *store, const char *name, tb_stored_world *world, tb_error *error);

// Fails unless the tick is retained.
bool tb_check_retained(const tb_stored_world *world, uint64_t tick, tb_error *error);

typedef struct tb_span {
    uint64_t from_tick; // it starts at the last keyframe that leads to this
    uint64_t to_tick;   // its last page may go further
    bool has_all_keyframes;
} tb_span;

bool tb_store_read(tb_store *store, const tb_stored_world *world, tb_span span, tb_arena *arena,
                   tb_msg_Recording *recording, tb_error *error);

// Fills `answers`, which must be empty.
bool tb_store_read_answers(tb_store *store, tb_branch branch, tb_answers *answers, tb_error *error);

// Writing. `write` makes any of the calls below, which all take effect, and are on disk, or none does.
bool tb_store_commit(tb_store *store, bool (*write)(void *context, tb_store *store, tb_error *error), void *context,
                     tb_error *error);

typedef enum tb_put_kind {
    TB_PUT_WORLD,     // in place of any of that name
    TB_PUT_RECORDING, // the same, but to be played back
    TB_PUT_FORK,      // it fails if the name is taken
} tb_put_kind;

bool tb_store_put(tb_store *store, const char *name, tb_put_kind kind, const tb_msg_Recording *recording,
                  tb_error *error);

bool tb_store_delete(tb_store *store, const char *name, tb_error *error);

// More of a history.
typedef struct tb_appendix {
    tb_msg_Recording recording; // its keyframes count pages from the world's start, and may use parts already stored
    uint64_t first_page;
    float tick_hz;
    tb_answer_list answers;
    tb_answer_marks kept;
} tb_appendix;

bool tb_store_append(tb_store *store, tb_branch branch, const tb_appendix *appendix, tb_error *error);

// Ends the branch and starts the next, which has nothing of what followed the tick. A recording stays as it is.
bool tb_store_cut(tb_store *store, const char *name, tb_branch branch, uint64_t tick, tb_error *error);
