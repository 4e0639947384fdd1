// A simulation together with what keeps its history, or with the recording that it plays.
#pragma once

#include "server/host/journal.h"

// All zeros is none. Otherwise it has either a journal or a replayer.
typedef struct tb_timeline {
    tb_simulation *simulation;
    tb_journal *journal;
    tb_replayer *replayer; // from malloc
} tb_timeline;

// Takes `replayer`'s contents if the stored world is a recording, and otherwise `answers`. It takes the simulation even
// if it fails.
bool tb_timeline_open(tb_timeline *timeline, tb_facilities *facilities, const tb_stored_world *stored,
                      tb_simulation *simulation, tb_replayer *replayer, tb_answers *answers, tb_error *error);

// Frees it, though not at once. `is_kept` is for a world that should come back as it is when the server does.
void tb_timeline_close(tb_timeline *timeline, tb_workers *workers, bool is_kept);

// Destroys a simulation off the loop. NULL is allowed.
void tb_discard_simulation(tb_workers *workers, tb_simulation *simulation);
