#include "sim/import/words.h"

#include <math.h>

static size_t line_break_at(const char *c) {
    return c[0] == '\r' && c[1] == '\n' ? 2 : c[0] == '\r' || c[0] == '\n';
}

// A backslash with nothing after it joins its line to the next.
static size_t continuation_at(const char *c) {
    if (*c != '\\') {
        return 0;
    }
    size_t length = 1 + strspn(c + 1, " \t");
    return line_break_at(c + length) ? length + line_break_at(c + length) : 0;
}

// Beside ASCII's: the no-break space that pasted text brings, and the byte order mark of a file joined to another.
static size_t space_at(const char *c) {
    if (c[0] == '\xC2' && c[1] == '\xA0') {
        return 2;
    }
    if (c[0] == '\xEF' && c[1] == '\xBB' && c[2] == '\xBF') {
        return 3;
    }
    return *c == ' ' || *c == '\t' || *c == '\f' || *c == '\v';
}

static void skip_spaces(tb_scanner *scan) {
    for (size_t length = 1; length > 0; scan->at += length) {
        length = continuation_at(scan->at);
        scan->line += length > 0;
        length += length ? 0 : space_at(scan->at);
    }
}

tb_word tb_next_word(tb_scanner *scan) {
    skip_spaces(scan);
    const char *start = scan->at;
    const char *c = start;
    while (*c && *c != '#' && !line_break_at(c) && !space_at(c) && !continuation_at(c)) {
        c++;
    }
    scan->at = c;
    return (tb_word){start, (size_t)(c - start)};
}

tb_word tb_rest_of_line(tb_scanner *scan) {
    skip_spaces(scan);
    tb_word rest = {scan->at, strcspn(scan->at, "\r\n")};
    scan->at += rest.length;
    while (rest.length > 0 && space_at(&rest.start[rest.length - 1])) {
        rest.length--;
    }
    return rest;
}

void tb_next_statement(tb_scanner *scan) {
    while (tb_next_word(scan).length > 0) {
    }
    scan->at += strcspn(scan->at, "\r\n");
    scan->at += line_break_at(scan->at);
    scan->line++;
}

bool tb_word_is(tb_word given, const char *keyword) {
    return given.length == strlen(keyword) && memcmp(given.start, keyword, given.length) == 0;
}

bool tb_word_to_number(tb_word given, double *number) {
    char *end = NULL;
    *number = given.length > 0 ? strtod(given.start, &end) : 0;
    return end == given.start + given.length;
}

tb_word tb_next_word_on_any_line(tb_scanner *scan) {
    tb_word word = tb_next_word(scan);
    while (word.length == 0 && *scan->at) {
        tb_next_statement(scan);
        word = tb_next_word(scan);
    }
    return word;
}

static bool read_coordinate(tb_reader *reader, tb_scanner *scan, double *coordinate) {
    tb_word text = tb_next_word(scan);
    if (text.length == 0) {
        return tb_refuse_line(reader, scan->line, "a vertex needs 3 coordinates");
    }
    if (!tb_word_to_number(text, coordinate)) {
        const char *hint =
            memchr(text.start, ',', text.length) ? "; use decimal points, and spaces between numbers" : "";
        return tb_refuse_line(reader, scan->line, "the coordinate \"%.*s\" is not a number%s", TB_SHOWN(text), hint);
    }
    return isfinite(*coordinate) ||
           tb_refuse_line(reader, scan->line, "the coordinate \"%.*s\" is not finite (NaN or infinity)",
                          TB_SHOWN(text));
}

bool tb_keep_rest_of_line(tb_reader *reader, tb_scanner *scan, const char **copy) {
    tb_word rest = tb_rest_of_line(scan);
    *copy = tb_arena_copy(reader->scratch, rest.start, rest.length);
    return *copy || tb_fail_memory(reader->error);
}

bool tb_read_vertex(tb_reader *reader, tb_scanner *scan, tb_model_mesh *mesh) {
    for (int axis = 0; axis < 3; axis++) {
        double coordinate = 0;
        if (!read_coordinate(reader, scan, &coordinate)) {
            return false;
        }
        if (!tb_push_in(reader->scratch, &mesh->vertices, coordinate)) {
            return tb_fail_memory(reader->error);
        }
    }
    return true;
}
