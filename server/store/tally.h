// A second count of a store's commits, in a file beside it. For this folder's sources alone.
//
// SQLite takes a log that is damaged or cut short for one that a crash left unfinished, and drops its end in silence.
// The tally is written after each commit, so it can fall behind the store but never be ahead of a sound one.
#pragma once

#include "sim/base/arena.h"

#include <stdint.h>

typedef struct tb_tally {
    const char *path; // NULL for a store in memory
    int descriptor;   // or -1
    uint64_t count;   // as it was found
} tb_tally;

// A file that is missing or unreadable counts none.
tb_tally tb_tally_read(const char *path);

// Fails if the store at `place` has fewer commits than were made.
bool tb_tally_check(const tb_tally *tally, uint64_t count, const char *place, tb_error *error);

// A failure only leaves it behind.
void tb_tally_write(tb_tally *tally, uint64_t count);

void tb_tally_close(const tb_tally *tally);
