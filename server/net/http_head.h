// The head of an HTTP request, and the parts of its target.
#pragma once

#include "sim/base/array.h"

typedef struct tb_http_head {
    const char *method;
    TB_ARRAY(char) text; // the target, then each header's name and value, each with a NUL after it
} tb_http_head;

// The first value of that name, or NULL.
const char *tb_http_header(const tb_http_head *head, const char *name);

// Whether a header of that name has `item` in its comma-separated list, in any case and with any parameters.
bool tb_http_header_lists(const tb_http_head *head, const char *name, const char *item);

// Cuts `*text` at the first `separator`, returns what came before it, and moves `*text` past it, or to NULL.
char *tb_cut(char **text, char separator);

// Decodes in place. A broken escape, or one for NUL, is an error.
bool tb_percent_decode(char *text, tb_error *error);
