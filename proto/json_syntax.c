#include "proto/json_syntax.h"

#include "proto/fields.h"
#include "sim/base/text.h"

#include <errno.h>
#include <string.h>

enum {
    NODE_BYTES = sizeof(cJSON) + 16, // with malloc's own header
    QUOTED_BYTES = 20,               // of the text at a fault
};

static const char whitespace[] = " \t\r\n";

// Puts the line and column of `at` before the error's message, and returns false.
static bool fail_at_position(const char *text, const char *at, tb_error *error) {
    size_t line = 1;
    size_t column = 1;
    for (; text < at; text++) {
        if (*text == '\n' || (*text == '\r' && text[1] != '\n')) {
            line++;
            column = 1;
        } else {
            column += (*text & 0xC0) != 0x80;
        }
    }
    return tb_fail_at(error, "line %zu, column %zu", line, column);
}

// Finds what cJSON would let through, and sizes its tree before it is built.
static bool check_text(tb_bytes bytes, const tb_arena *arena, bool *is_unclosed, tb_error *error) {
    const char *text = (const char *)bytes.data;
    size_t valid = tb_utf8_span(bytes);
    if (valid < bytes.size) {
        tb_error_set(error, TB_INVALID, "the JSON is not UTF-8 text: it has a byte 0x%02X", bytes.data[valid]);
        return fail_at_position(text, text + valid, error);
    }
    size_t nodes = 1;
    ptrdiff_t depth = 0;
    bool in_string = false;
    for (const char *at = text; *at; at++) {
        if (*at == '"') {
            in_string = !in_string;
        } else if (!in_string) {
            nodes += *at == ',' || *at == '[' || *at == '{';
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
            if (depth > CJSON_NESTING_LIMIT) {
                tb_error_set(error, TB_INVALID, "the JSON is nested more than %d deep", CJSON_NESTING_LIMIT);
                return fail_at_position(text, at, error);
            }
        } else if (*at == '\\' && strncmp(at, "\\u0000", 6) == 0) {
            tb_error_set(error, TB_INVALID, "text may not hold a NUL");
            return fail_at_position(text, at, error);
        } else if (*at == '\\' && at[1]) {
            at++;
        }
    }
    *is_unclosed = in_string || depth > 0;
    errno = 0;
    return !arena->limit || nodes <= arena->limit / NODE_BYTES || tb_fail_arena(NULL, arena, error);
}

// Where it wanted a key, cJSON points one past the character that it found.
static const char *start_of_fault(const char *text, const char *at) {
    if (at == text || strchr(whitespace, at[-1]) || at[-1] == '"') {
        return at;
    }
    const char *before = at - 1;
    while (before > text && strchr(whitespace, before[-1])) {
        before--;
    }
    return before > text && strchr("{,", before[-1]) ? at - 1 : at;
}

static void describe_fault(const char *text, const char *at, bool is_unclosed, tb_error *error) {
    if (text[strspn(text, whitespace)] == '\0') {
        tb_error_set(error, TB_INVALID, "there is no JSON");
    } else if (is_unclosed && !strpbrk(at, "]}")) {
        tb_error_set(error, TB_INVALID, "the JSON ends too soon");
    } else {
        at = start_of_fault(text, at);
        size_t length = strcspn(at, "\r\n");
        int quoted = length < QUOTED_BYTES ? (int)length : QUOTED_BYTES;
        tb_error_set(error, TB_INVALID, "not valid JSON at '%.*s'", quoted, at);
    }
    fail_at_position(text, at, error);
}

cJSON *tb_parse_json(tb_bytes input, tb_arena *arena, tb_error *error) {
    tb_arena scratch = {0};
    tb_bytes bytes = {0};
    bool is_unclosed = false;
    cJSON *tree = NULL;
    if (tb_text_to_utf8(input, &scratch, &bytes, error) && check_text(bytes, arena, &is_unclosed, error)) {
        const char *text = (const char *)bytes.data;
        const char *end = text;
        errno = 0;
        tree = cJSON_ParseWithLengthOpts(text, bytes.size + 1, &end, false);
        if (!tree && errno == ENOMEM) {
            tb_error_set(error, TB_UNAVAILABLE, "out of memory");
        } else if (!tree) {
            describe_fault(text, end, is_unclosed, error);
        } else if (end[strspn(end, whitespace)]) {
            tb_error_set(error, TB_INVALID, "there is more text after the JSON");
            fail_at_position(text, end + strspn(end, whitespace), error);
            cJSON_Delete(tree);
            tree = NULL;
        }
    }
    tb_arena_free(&scratch);
    return tree;
}
