#include "server/cli/progress_line.h"

#include "server/host/log.h"
#include "sim/base/clock.h"
#include "sim/base/error.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define TERMINAL_SECONDS 0.1
#define LOG_SECONDS 2.0

static double next_due(const tb_progress_line *line) {
    return tb_seconds() + (line->is_terminal ? TERMINAL_SECONDS : LOG_SECONDS);
}

tb_progress_line tb_begin_progress_line(const char *name) {
    const char *slash = strrchr(name, '/');
    tb_progress_line line = {
        .doing = "cooking", .name = slash ? slash + 1 : name, .is_terminal = isatty(STDERR_FILENO)};
    line.due = next_due(&line);
    return line;
}

void tb_show_progress(void *context, float share) {
    tb_progress_line *line = context;
    if (share >= 1) {
        tb_end_progress_line(line); // before the warnings that follow
    } else if (tb_seconds() >= line->due && !tb_log_is_json()) {
        char name[56]; // a line that wraps cannot be rewritten
        snprintf(name, sizeof name, "%s", line->name);
        tb_make_printable(name);
        fprintf(stderr, "tumble: %s %s: %.0f%%%c", line->doing, name, 100 * share, line->is_terminal ? '\r' : '\n');
        line->needs_wiping = line->is_terminal;
        line->due = next_due(line);
    }
}

void tb_end_progress_line(tb_progress_line *line) {
    if (line->needs_wiping) {
        fputs("\033[K", stderr);
    }
    line->needs_wiping = false;
}
