#include "server/host/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static const char *const level_names[] = {"debug", "info", "warning", "error"};
static tb_log_level lowest_shown = TB_LOG_INFO;
static bool is_json;

bool tb_log_set_level(const char *name, tb_error *error) {
    for (tb_log_level level = TB_LOG_DEBUG; level <= TB_LOG_ERROR; level++) {
        if (strcasecmp(name, level_names[level]) == 0) {
            lowest_shown = level;
            return true;
        }
    }
    return tb_fail(error, TB_INVALID, "\"%s\" is not one of debug, info, warning and error", name);
}

bool tb_log_set_format(const char *name, tb_error *error) {
    is_json = strcasecmp(name, "json") == 0;
    return is_json || strcasecmp(name, "text") == 0 || tb_fail(error, TB_INVALID, "\"%s\" is not text or json", name);
}

bool tb_log_is_json(void) {
    return is_json;
}

// Takes printable text, in which only these two need escaping. `escaped` has twice the room.
static void escape(const char *text, char *escaped) {
    for (; *text; *escaped++ = *text++) {
        if (*text == '"' || *text == '\\') {
            *escaped++ = '\\';
        }
    }
    *escaped = '\0';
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
    long milliseconds = now.tv_nsec / 1000000;
    if (is_json) {
        char escaped[2 * sizeof text];
        escape(text, escaped);
        fprintf(stderr, "{\"time\": \"%s.%03ldZ\", \"level\": \"%s\", \"message\": \"%s\"}\n", date, milliseconds,
                level_names[level], escaped);
    } else {
        fprintf(stderr, "%s.%03ldZ %s %s\n", date, milliseconds, level_names[level], text);
    }
}
