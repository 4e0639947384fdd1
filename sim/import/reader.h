// What the reader of every format is given: one file, the files round it, memory and a place for complaints.
#pragma once

#include "sim/import/files.h"
#include "sim/import/import.h"

#include <string.h>

typedef struct tb_reader {
    const char *name; // for messages
    tb_bytes content;
    tb_files files;
    tb_arena *scratch; // freed when the import ends
    tb_warnings warnings;
    tb_primitive_fitter *fit; // may be NULL
    tb_error *error;
    size_t error_line; // 0 if the error has none
} tb_reader;

// Expressions that are false, for `return tb_refuse(reader, "...")`. The file's name is put in front later.
#define tb_refuse(reader, ...) tb_fail((reader)->error, TB_INVALID, __VA_ARGS__)
#define tb_refuse_line(reader, line, ...) ((reader)->error_line = (line), tb_refuse(reader, __VA_ARGS__))

// Puts the file's name, and the line if there is one, in front of the error. Returns false.
bool tb_reader_blame(const tb_reader *reader);

void tb_reader_warn(const tb_reader *reader, const char *format, ...) TB_PRINTF(2);

// The content as UTF-8, with no byte order mark and with a NUL after it.
bool tb_reader_text(tb_reader *reader, tb_bytes *text);

// A copy of some text that lasts until the import ends.
bool tb_reader_keep(tb_reader *reader, const char *text, const char **copy);

typedef struct tb_number_type {
    enum {
        TB_UNSIGNED,
        TB_SIGNED,
        TB_FLOATING
    } kind;
    size_t size; // bytes; at most 4 for an integer
} tb_number_type;

// A number stored with its lowest byte first.
double tb_read_number(const uint8_t *bytes, tb_number_type type);

// An IEEE 754 number of 16, 32 or 64 bits. An infinity comes out as NaN.
double tb_float_from_bits(uint64_t bits, int size);

// The line that holds a byte of some text, counted from 1.
size_t tb_line_at(tb_bytes text, size_t offset);

static inline bool tb_bytes_start_with(tb_bytes bytes, const char *prefix) {
    size_t length = strlen(prefix);
    return bytes.size >= length && memcmp(bytes.data, prefix, length) == 0;
}

// An unsigned integer of up to eight bytes, the lowest first.
static inline uint64_t tb_little_endian(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    while (size-- > 0) {
        value = value << 8 | bytes[size];
    }
    return value;
}
