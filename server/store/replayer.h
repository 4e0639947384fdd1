// Takes a simulation through a recording's journal, and notices where it parts from what was recorded.
#pragma once

#include "server/store/keyframe.h"

// Fill `recording`, in `arena`, and zero the rest.
typedef struct tb_replayer {
    tb_arena arena;
    tb_msg_Recording recording;

    size_t next_page, next_entry;
    bool is_in_page;
    tb_arena page_arena;
    tb_msg_JournalPage page;

    bool is_at_end;
    uint64_t command_count;
    double seek_seconds;                       // spent after the keyframe was restored
    tb_error divergence;                       // names the first tick that differed; its code is TB_OK if none has
    char other_engine[TB_ENGINE_VERSION_SIZE]; // that wrote a page that was played, or ""
} tb_replayer;

// Applies the commands of the present tick, and runs the next if the recording has one. A divergence is no failure.
bool tb_replayer_step(tb_replayer *replayer, tb_simulation *simulation, tb_error *error);

typedef struct tb_seek {
    uint64_t tick;           // the end, if that comes sooner
    const atomic_bool *stop; // may be NULL
    bool stops_at_divergence;
} tb_seek;

// Builds the world at the recording's start and plays on to a tick. NULL, with `error` set, on failure.
tb_simulation *tb_replayer_seek(tb_replayer *replayer, tb_seek seek, tb_compute compute, tb_error *error);

// Sets `warning`, and returns true, if what was played may not be what was recorded.
bool tb_replayer_has_doubt(const tb_replayer *replayer, tb_error *warning);

void tb_replayer_free(tb_replayer *replayer);
