#include "sim/base/error.h"

#include "sim/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Those from U+0080 to U+009F take two bytes.
static bool is_control(const uint8_t *character) {
    return character[0] < 0x20 || character[0] == 0x7F || (character[0] == 0xC2 && character[1] < 0xA0);
}

void tb_make_printable(char *text) {
    uint8_t *bytes = (uint8_t *)text;
    size_t size = strlen(text);
    for (size_t at = 0; at < size; at++) {
        if (is_control(bytes + at)) {
            bytes[at] = '?';
        }
    }
    for (size_t at = 0; (at += tb_utf8_span((tb_bytes){bytes + at, size - at})) < size;) {
        bytes[at] = '?';
    }
}

void tb_error_set(tb_error *error, tb_code code, const char *format, ...) {
    if (!error) {
        return;
    }
    // The arguments may point into `error` itself.
    tb_error fresh = {.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    tb_make_printable(fresh.message);
    *error = fresh;
}

void tb_error_prefix(tb_error *error, const char *format, ...) {
    if (!error) {
        return;
    }
    char place[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    tb_error_set(error, error->code, "%s: %s", place, error->message);
}

const char *tb_code_name(tb_code code) {
    static const char *const names[] = {
        [TB_OK] = "ok",
        [TB_INVALID] = "invalid",
        [TB_NOT_FOUND] = "not_found",
        [TB_CONFLICT] = "conflict",
        [TB_TOO_LARGE] = "too_large",
        [TB_UNSUPPORTED] = "unsupported",
        [TB_UNAUTHORIZED] = "unauthorized",
        [TB_FORBIDDEN] = "forbidden",
        [TB_UNAVAILABLE] = "unavailable",
        [TB_RATE_LIMITED] = "rate_limited",
        [TB_MOVED] = "moved",
        [TB_INTERNAL] = "internal",
    };
    return names[code];
}
