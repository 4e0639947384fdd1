// Shows on standard error how far a long cook or run has come. A short one shows nothing.
#pragma once

#include <stdbool.h>

typedef struct tb_progress_line {
    const char *doing; // "cooking", unless the caller changes it
    const char *name;  // of the scene
    bool is_terminal;  // where one line is rewritten, and wiped at the end; a log gets a line now and then
    bool needs_wiping;
    double due; // when it may next be shown
} tb_progress_line;

tb_progress_line tb_begin_progress_line(const char *name);

// A tb_progress's `report`, whose context is the line.
void tb_show_progress(void *context, float share);

void tb_end_progress_line(tb_progress_line *line);
