// The server's log: one line for each event, on standard error.
#pragma once

#include "sim/base/error.h"

typedef enum tb_log_level {
    TB_LOG_DEBUG,
    TB_LOG_INFO, // the default
    TB_LOG_WARNING,
    TB_LOG_ERROR,
} tb_log_level;

// Hides what is below the level of that name. Call it before any thread starts.
bool tb_log_set_level(const char *name, tb_error *error);

// "text" or "json". The same goes for this.
bool tb_log_set_format(const char *name, tb_error *error);

// If it is, whatever else would go to standard error must be logged instead.
bool tb_log_is_json(void);

// Any thread may log. The line is made printable, so users' text cannot forge another.
void tb_log(tb_log_level level, const char *format, ...) TB_PRINTF(2);
