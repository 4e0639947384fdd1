#include "sim/import/openddl_literal.h"

#include "sim/import/openddl.h"

#include <ctype.h>
#include <math.h>

typedef TB_ARRAY(char) characters;

const char *tb_ddl_skip_space(const char *text) {
    for (;;) {
        const char *comment_end = text[0] == '/' && text[1] == '*' ? strstr(text + 2, "*/") : NULL;
        if (comment_end) {
            text = comment_end + 2;
        } else if (text[0] == '/' && text[1] == '/') {
            text += strcspn(text, "\r\n");
        } else if (text[0] == '\xC2' && text[1] == '\xA0') {
            text += 2; // a no-break space, from pasted text
        } else if (*text && (unsigned char)*text <= ' ') {
            text++;
        } else {
            return text;
        }
    }
}

bool tb_ddl_accept(tb_ddl_lexer *lexer, char mark) {
    if (*lexer->at != mark) {
        return false;
    }
    lexer->at = tb_ddl_skip_space(lexer->at + 1);
    return true;
}

bool tb_ddl_expected(tb_ddl_lexer *lexer, const char *what) {
    if (!*lexer->at) {
        return tb_refuse(lexer->reader, "expected %s, but the file ends", what);
    }
    size_t length = 1 + strcspn(lexer->at + 1, " \t\r\n,{}()");
    return tb_refuse(lexer->reader, "expected %s, but found \"%.*s\"", what, (int)(length < 40 ? length : 40),
                     lexer->at);
}

// The length of the run of letters, digits, underscores and `others` at `text`.
static size_t word_length(const char *text, const char *others) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' ||
           (text[length] && strchr(others, text[length]))) {
        length++;
    }
    return length;
}

static bool take_word(tb_ddl_lexer *lexer, size_t length, const char **word) {
    *word = tb_arena_copy(lexer->reader->scratch, lexer->at, length);
    lexer->at = tb_ddl_skip_space(lexer->at + length);
    return *word || tb_fail_memory(lexer->reader->error);
}

bool tb_ddl_read_identifier(tb_ddl_lexer *lexer, const char **identifier) {
    size_t length = isdigit((unsigned char)*lexer->at) ? 0 : word_length(lexer->at, "");
    return length > 0 ? take_word(lexer, length, identifier) : tb_ddl_expected(lexer, "an identifier");
}

// Reads the escape after a backslash. NULL if it is not one.
static const char *read_escape(const char *c, uint32_t *code) {
    static const char letters[] = "\"'?\\abfnrtv";
    static const char meanings[] = "\"'?\\\a\b\f\n\r\t\v";
    const char *letter = *c ? strchr(letters, *c) : NULL;
    if (letter) {
        *code = (uint32_t)meanings[letter - letters];
        return c + 1;
    }
    size_t digits = (*c == 'x') * 2U + (*c == 'u') * 4U + (*c == 'U') * 6U;
    char hex[8] = "";
    for (size_t i = 0; i < digits; i++) {
        if (!isxdigit((unsigned char)c[1 + i])) {
            return NULL;
        }
        hex[i] = c[1 + i];
    }
    *code = (uint32_t)strtoul(hex, NULL, 16);
    return digits > 0 && *code > 0 && *code <= 0x10FFFF ? c + 1 + digits : NULL;
}

static bool append_utf8(tb_arena *arena, characters *text, uint32_t code) {
    static const uint8_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    bool done = tb_push_in(arena, text, (char)(leads[extra] | code >> 6 * extra));
    while (done && extra-- > 0) {
        done = tb_push_in(arena, text, (char)(0x80 | (code >> 6 * extra & 0x3F)));
    }
    return done;
}

// Strings that follow one another are one. Exporters write Windows paths unescaped, so a stray backslash is kept.
static bool read_string(tb_ddl_lexer *lexer, const char **string) {
    tb_arena *arena = lexer->reader->scratch;
    characters text = {0};
    while (*lexer->at == '"') {
        const char *c = lexer->at + 1;
        while (*c != '"') {
            if (!*c || *c == '\n') {
                return tb_refuse(lexer->reader, "a string has no closing quote");
            }
            uint32_t code = 0;
            const char *after_escape = *c == '\\' ? read_escape(c + 1, &code) : NULL;
            if (!(after_escape ? append_utf8(arena, &text, code) : tb_push_in(arena, &text, *c))) {
                return tb_fail_memory(lexer->reader->error);
            }
            c = after_escape ? after_escape : c + 1;
        }
        lexer->at = tb_ddl_skip_space(c + 1);
    }
    *string = tb_arena_copy(arena, text.items, text.count);
    return *string || tb_fail_memory(lexer->reader->error);
}

bool tb_ddl_read_text(tb_ddl_lexer *lexer, const char **text) {
    if (*lexer->at == '"') {
        return read_string(lexer, text);
    }
    bool is_name = *lexer->at == '$' || *lexer->at == '%';
    size_t length = word_length(lexer->at, is_name ? "$%" : "+/=");
    return length > 0 ? take_word(lexer, length, text) : tb_ddl_expected(lexer, "a string or a name");
}

// Digits after "0x", "0o" or "0b". Each of these readers gives the end of the literal, or NULL if it is malformed.
static const char *read_radix(const char *c, unsigned bits_per_digit, uint64_t *bits) {
    const char *start = c;
    for (; isxdigit((unsigned char)*c) || (*c == '_' && c > start); c++) {
        if (*c != '_') {
            uint64_t digit = (uint64_t)(*c <= '9' ? *c - '0' : (*c | 0x20) - 'a' + 10);
            if (digit >> bits_per_digit || *bits >> (64 - bits_per_digit)) {
                return NULL;
            }
            *bits = *bits << bits_per_digit | digit;
        }
    }
    return c > start ? c : NULL;
}

// The bytes between single quotes, the first being the highest.
static const char *read_characters(const char *c, uint64_t *bits) {
    while (c && *c != '\'') {
        uint32_t code = (unsigned char)*c;
        if (!*c || *bits >> 56) {
            return NULL;
        }
        c = *c == '\\' ? read_escape(c + 1, &code) : c + 1;
        *bits = *bits << 8 | (code & 0xFF);
    }
    return c ? c + 1 : NULL;
}

static const char *read_decimal(const char *c, double *number) {
    char digits[400];
    size_t length = 0;
    for (; *c && strchr("0123456789._eE+-", *c) && length + 1 < sizeof digits; c++) {
        if (*c != '_') {
            digits[length++] = *c;
        }
    }
    digits[length] = '\0';
    char *end = NULL;
    *number = strtod(digits, &end);
    return length > 0 && !*end && !strchr("+-", digits[0]) ? c : NULL;
}

static const char *read_magnitude(const char *c, tb_ddl_type type, double *number) {
    int prefix = c[0] == '0' ? c[1] | 0x20 : 0;
    unsigned bits_per_digit = (prefix == 'x') * 4U + (prefix == 'o') * 3U + (prefix == 'b');
    if (!bits_per_digit && *c != '\'') {
        return read_decimal(c, number);
    }
    uint64_t bits = 0;
    c = bits_per_digit ? read_radix(c + 2, bits_per_digit, &bits) : read_characters(c + 1, &bits);
    if (type.bits > 0 && type.bits < 64 && bits >> type.bits) {
        return NULL;
    }
    *number = type.kind == TB_DDL_FLOAT && type.bits > 0 ? tb_float_from_bits(bits, type.bits) : (double)bits;
    return c;
}

bool tb_ddl_read_number(tb_ddl_lexer *lexer, tb_ddl_type type, double *number) {
    const char *c = lexer->at;
    bool takes_bool = type.kind == TB_DDL_BOOL || type.bits == 0;
    bool negative = *c == '-';
    if (takes_bool && (strncmp(c, "true", 4) == 0 || strncmp(c, "false", 5) == 0)) {
        *number = *c == 't';
        c += *c == 't' ? 4 : 5;
    } else {
        c = read_magnitude(c + (negative || *c == '+'), type, number);
    }
    if (!c || word_length(c, ".") > 0) {
        return tb_ddl_expected(lexer, "a finite number");
    }
    if (!isfinite(*number)) {
        return tb_ddl_expected(lexer, "a finite number, not NaN or infinity");
    }
    if (type.kind != TB_DDL_FLOAT && *number != floor(*number)) {
        return tb_ddl_expected(lexer, "a whole number");
    }
    if (type.kind == TB_DDL_UNSIGNED && ((negative && *number > 0) || *number > ldexp(1, type.bits) - 1)) {
        return tb_ddl_expected(lexer, "a number in the range of its unsigned type");
    }
    *number = negative ? -*number : *number;
    lexer->at = tb_ddl_skip_space(c);
    return true;
}
