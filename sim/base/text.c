#include "sim/base/text.h"

#include <string.h>

static bool starts_with(tb_bytes input, const char *mark) {
    return input.size >= strlen(mark) && memcmp(input.data, mark, strlen(mark)) == 0;
}

static size_t put_utf8(uint32_t code_point, uint8_t *output) {
    static const uint8_t leads[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t length = 1U + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    for (size_t i = length - 1; i > 0; i--) {
        output[i] = 0x80 | (code_point & 0x3F);
        code_point >>= 6;
    }
    output[0] = (uint8_t)(leads[length] | code_point);
    return length;
}

static uint32_t utf16_unit(tb_bytes input, size_t at) {
    size_t high = input.data[0] == 0xFF;
    return (uint32_t)input.data[at + high] << 8 | input.data[at + 1 - high];
}

static bool convert_utf16(tb_bytes input, tb_arena *arena, tb_bytes *text, tb_error *error) {
    if (input.size % 2 != 0) {
        return tb_fail(error, TB_INVALID, "byte %zu: the UTF-16 text ends in the middle of a character", input.size);
    }
    // A unit takes at most three bytes, and the mark leaves room for the NUL.
    uint8_t *output = tb_arena_alloc_raw(arena, input.size / 2, 3);
    if (!output) {
        return tb_fail_memory(error);
    }
    size_t size = 0;
    for (size_t at = 2; at < input.size; at += 2) {
        uint32_t code_point = utf16_unit(input, at);
        if (code_point >= 0xD800 && code_point <= 0xDFFF) {
            uint32_t low = at + 2 < input.size ? utf16_unit(input, at + 2) : 0;
            if (code_point >= 0xDC00 || low < 0xDC00 || low > 0xDFFF) {
                return tb_fail(error, TB_INVALID, "byte %zu: the UTF-16 text has half a surrogate pair", at);
            }
            code_point = 0x10000 + ((code_point - 0xD800) << 10) + (low - 0xDC00);
            at += 2;
        }
        size += put_utf8(code_point, output + size);
    }
    output[size] = '\0';
    *text = (tb_bytes){output, size};
    return true;
}

bool tb_text_to_utf8(tb_bytes input, tb_arena *arena, tb_bytes *text, tb_error *error) {
    if (starts_with(input, "\xFF\xFE") || starts_with(input, "\xFE\xFF")) {
        return convert_utf16(input, arena, text, error);
    }
    if (starts_with(input, "\xEF\xBB\xBF")) {
        input = (tb_bytes){input.data + 3, input.size - 3};
    }
    *text = (tb_bytes){tb_arena_copy(arena, input.data, input.size), input.size};
    return text->data || tb_fail_memory(error);
}

// The bytes in the character at `text`, or 0 if it breaks RFC 3629.
static size_t sequence_length(const uint8_t *text, size_t available) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = 2U + (text[0] >= 0xE0) + (text[0] >= 0xF0);
    if (text[0] < 0xC0 || text[0] > 0xF4 || length > available) {
        return 0;
    }
    uint32_t code_point = text[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80) {
            return 0;
        }
        code_point = code_point << 6 | (text[i] & 0x3F);
    }
    bool is_surrogate = code_point >= 0xD800 && code_point <= 0xDFFF;
    return code_point < smallest[length] || code_point > 0x10FFFF || is_surrogate ? 0 : length;
}

size_t tb_utf8_span(tb_bytes text) {
    size_t at = 0;
    while (at < text.size && text.data[at] != 0) {
        size_t length = text.data[at] < 0x80 ? 1 : sequence_length(text.data + at, text.size - at);
        if (length == 0) {
            break;
        }
        at += length;
    }
    return at;
}
