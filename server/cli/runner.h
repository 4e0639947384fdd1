// The loop of `tumble run`: commands, a record and a step, until the run is over.
#pragma once

#include "server/cli/offline.h"
#include "server/cli/recorder.h"
#include "server/cli/script.h"
#include "sim/scene/events.h"

typedef struct tb_runner {
    tb_offline offline;
    tb_script script;
    tb_recorder recorder;
    tb_event_log events;
    uint64_t warmup, ticks;
    uint64_t every; // ticks from one record to the next
    bool until_asleep;
    bool keeps_answers; // that have no file of their own, instead of printing them

    uint64_t ticks_run;     // after the warm-up
    double step_seconds;    // inside those ticks
    TB_ARRAY(char) answers; // BatchResults as JSON, with commas between them
} tb_runner;

// Needs `offline` open and `script` loaded. A run that a command or a signal ends early fails, but its records are
// finished up to that tick.
bool tb_runner_run(tb_runner *runner, tb_error *error);

void tb_runner_free(tb_runner *runner);
