// A file of timed commands: TimedBatch messages as JSON, one after another or in an array.
#pragma once

#include "sim/scene/simulation.h"

typedef struct tb_cue {
    uint64_t tick;
    size_t line;
    tb_bytes text; // decoded again when it is due, since the message is many times its size
} tb_cue;

// All zeros is a script with no commands.
typedef struct tb_script {
    const char *path;
    TB_ARRAY(tb_cue) cues; // by tick, and then in the file's order
    size_t next;           // the first that has not been applied
    bool creates_bodies, asks_about_past;
    tb_arena arena, scratch;
} tb_script;

// Reads and checks the whole file. An error names it and the line. Call tb_script_free whatever the result.
bool tb_script_load(tb_script *script, const char *path, tb_error *error);
void tb_script_free(tb_script *script);

// The tick of the next batch, or UINT64_MAX if there is none.
uint64_t tb_script_next_tick(const tb_script *script);

// Applies the next batch, cooking whatever it needs as a server would. `result` lasts until the next call, or until
// the simulation changes. `is_answer` tells whether it says more than that the commands were applied.
bool tb_script_apply_next(tb_script *script, tb_simulation *simulation, tb_compute compute, tb_msg_BatchResult *result,
                          bool *is_answer, tb_error *error);
