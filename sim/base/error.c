#include "sim/base/error.h"

#include <stdarg.h>
#include <stdio.h>

// The bytes in the printable character at `text`, or 0. The ranges are those of RFC 3629, section 4.
static int printable_length(const unsigned char *text) {
    unsigned char lead = text[0];
    if (lead < 0x80) {
        return lead >= 0x20 && lead != 0x7F;
    }
    if (lead < 0xC2 || lead > 0xF4) {
        return 0;
    }
    int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    unsigned char low = lead == 0xC2 || lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned char high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (text[1] < low || text[1] > high) {
        return 0;
    }
    for (int i = 2; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80) {
            return 0;
        }
    }
    return length;
}

void tb_make_printable(char *text) {
    while (*text) {
        int length = printable_length((const unsigned char *)text);
        if (length == 0) {
            *text++ = '?';
        }
        text += length;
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
