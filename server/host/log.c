#include "server/host/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const char *const level_names[] = {"debug", "info", "warning", "error"};
static tb_log_level lowest_shown = TB_LOG_INFO;

bool tb_log_set_level(const char *name, tb_error *error) {
    for (tb_log_level level = TB_LOG_DEBUG; level <= TB_LOG_ERROR; level++) {
        if (strcmp(name, level_names[level]) == 0) {
            lowest_shown = level;
            return true;
        }
    }
    return tb_fail(error, TB_INVALID, "\"%s\" is not one of debug, info, warning and error", name);
}

void tb_log(tb_log_level level, const char *format, ...) {
    if (level < lowest_shown) {
        return;
    }
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    tb_make_printable(text);

    struct timespec now;
    struct tm calendar;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &calendar));
    fprintf(stderr, "%s.%03ldZ %s %s\n", date, now.tv_nsec / 1000000, level_names[level], text);
}
