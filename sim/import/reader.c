#include "sim/import/reader.h"

#include "sim/base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

bool tb_reader_blame(const tb_reader *reader) {
    if (reader->error_line) {
        return tb_fail_at(reader->error, "%s:%zu", reader->name, reader->error_line);
    }
    return tb_fail_at(reader->error, "%s", reader->name);
}

void tb_reader_warn(const tb_reader *reader, const char *format, ...) {
    if (!reader->warnings.add) {
        return;
    }
    char message[sizeof reader->error->message];
    int length = snprintf(message, sizeof message, "%.200s: ", reader->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    va_end(arguments);
    tb_make_printable(message);
    reader->warnings.add(reader->warnings.context, message);
}

bool tb_reader_text(tb_reader *reader, tb_bytes *text) {
    if (!tb_text_to_utf8(reader->content, reader->scratch, text, reader->error)) {
        return false;
    }
    // Some exporters pad a file with NULs. One in the middle would silently end the text early.
    while (text->size > 0 && text->data[text->size - 1] == '\0') {
        text->size--;
    }
    size_t length = strlen((const char *)text->data);
    return length == text->size ||
           tb_refuse_line(reader, tb_line_at(*text, length), "there is a NUL byte, so this is not a text file");
}

size_t tb_line_at(tb_bytes text, size_t offset) {
    size_t line = 1;
    for (size_t i = 0; i < offset && i < text.size; i++) {
        bool lone_return = text.data[i] == '\r' && (i + 1 == text.size || text.data[i + 1] != '\n');
        line += text.data[i] == '\n' || lone_return;
    }
    return line;
}

bool tb_reader_keep(tb_reader *reader, const char *text, const char **copy) {
    *copy = tb_arena_copy(reader->scratch, text, strlen(text));
    return *copy || tb_fail_memory(reader->error);
}

double tb_float_from_bits(uint64_t bits, int size) {
    int fraction_bits = size == 16 ? 10 : size == 32 ? 23 : 52;
    int largest_exponent = size == 16 ? 0x1F : size == 32 ? 0xFF : 0x7FF;
    int exponent = (int)(bits >> fraction_bits) & largest_exponent;
    uint64_t fraction = bits & ((UINT64_C(1) << fraction_bits) - 1);
    if (exponent == largest_exponent) {
        return NAN;
    }
    uint64_t significand = exponent ? fraction | UINT64_C(1) << fraction_bits : fraction;
    double magnitude = ldexp((double)significand, (exponent ? exponent : 1) - largest_exponent / 2 - fraction_bits);
    return bits >> fraction_bits > (uint64_t)largest_exponent ? -magnitude : magnitude;
}

double tb_read_number(const uint8_t *bytes, tb_number_type type) {
    uint64_t bits = tb_little_endian(bytes, type.size);
    if (type.kind == TB_FLOATING) {
        return tb_float_from_bits(bits, 8 * (int)type.size);
    }
    double range = (double)(UINT64_C(1) << 8 * type.size);
    return type.kind == TB_SIGNED && (double)bits >= range / 2 ? (double)bits - range : (double)bits;
}
