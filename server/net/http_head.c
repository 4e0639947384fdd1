#include "server/net/http_head.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char *after(const char *text) {
    return text + strlen(text) + 1;
}

// The next value of that name after `previous`, which is a value or the target.
static const char *next_value(const tb_http_head *head, const char *previous, const char *name) {
    const char *end = head->text.items + head->text.count;
    for (const char *field = after(previous); field < end && after(field) < end; field = after(after(field))) {
        if (strcasecmp(field, name) == 0) {
            return after(field);
        }
    }
    return NULL;
}

const char *tb_http_header(const tb_http_head *head, const char *name) {
    return next_value(head, head->text.items, name);
}

bool tb_http_header_lists(const tb_http_head *head, const char *name, const char *item) {
    for (const char *value = tb_http_header(head, name); value; value = next_value(head, value, name)) {
        for (const char *rest = value; *rest; rest += strcspn(rest, ",")) {
            rest += strspn(rest, ", \t");
            if (strcspn(rest, ",; \t") == strlen(item) && strncasecmp(rest, item, strlen(item)) == 0) {
                return true;
            }
        }
    }
    return false;
}

char *tb_cut(char **text, char separator) {
    return strsep(text, (char[]){separator, '\0'});
}

bool tb_percent_decode(char *text, tb_error *error) {
    char *written = text;
    for (const char *read = text; *read; written++) {
        if (*read != '%') {
            *written = *read++;
            continue;
        }
        bool is_escape = isxdigit((unsigned char)read[1]) && isxdigit((unsigned char)read[2]);
        long value = is_escape ? strtol((char[]){read[1], read[2], '\0'}, NULL, 16) : 0;
        if (value == 0) {
            return tb_fail(error, TB_INVALID, "the URL has a bad escape, \"%.3s\"", read);
        }
        *written = (char)value;
        read += 3;
    }
    *written = '\0';
    return true;
}
