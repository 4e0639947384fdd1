#include "sim/export/sheet.h"

#include "proto/decimal.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

static int count_parts(tb_cell_kind kind) {
    return kind == TB_CELL_ROTATION ? 4 : kind == TB_CELL_VECTOR ? 3 : 1;
}

// A spreadsheet runs text that starts like a formula, quoted or not, unless an apostrophe stands before it. Text that
// starts with an apostrophe gets one too, so that a reader can always take the first away.
static void write_csv_text(FILE *stream, const char *text) {
    char first = text[strspn(text, " ")];
    fputs(first && strchr("=+-@\t\r\n'", first) ? "\"'" : "\"", stream);
    for (; *text; text++) {
        if (*text == '"') {
            fputc('"', stream);
        }
        fputc(*text, stream);
    }
    fputc('"', stream);
}

static void write_json_text(FILE *stream, const char *text) {
    fputc('"', stream);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ') {
            fprintf(stream, "\\u%04x", *text);
        } else {
            fputc(*text, stream);
        }
    }
    fputc('"', stream);
}

static void write_floats(const tb_sheet *sheet, const float *numbers, int count) {
    bool is_json = sheet->format == TB_SHEET_JSON_LINES;
    char text[4 * (TB_DECIMAL_SIZE + 1) + 2];
    char *end = stpcpy(text, is_json && count > 1 ? "[" : "");
    for (int i = 0; i < count; i++) {
        end = stpcpy(end, i > 0 ? "," : "");
        end = isfinite(numbers[i]) ? end + tb_format_float(numbers[i], end) : stpcpy(end, is_json ? "null" : "");
    }
    end = stpcpy(end, is_json && count > 1 ? "]" : "");
    fwrite(text, 1, (size_t)(end - text), sheet->stream);
}

static void write_cell(const tb_sheet *sheet, tb_cell_kind kind, const void *value) {
    char digits[TB_DECIMAL_SIZE];
    if (kind == TB_CELL_TICK || kind == TB_CELL_ID) {
        uint64_t number = kind == TB_CELL_TICK ? *(const uint64_t *)value : *(const uint32_t *)value;
        fwrite(digits, 1, tb_format_unsigned(number, digits), sheet->stream);
    } else if (kind == TB_CELL_DOUBLE) {
        fwrite(digits, 1, tb_format_double(*(const double *)value, digits), sheet->stream);
    } else if (kind == TB_CELL_FLAG) {
        fputs(*(const bool *)value ? "true" : "false", sheet->stream);
    } else if (kind == TB_CELL_TEXT) {
        const char *text = *(const char *const *)value;
        (sheet->format == TB_SHEET_CSV ? write_csv_text : write_json_text)(sheet->stream, text ? text : "");
    } else {
        write_floats(sheet, value, count_parts(kind));
    }
}

void tb_sheet_begin(const tb_sheet *sheet) {
    if (sheet->format != TB_SHEET_CSV) {
        return;
    }
    for (const tb_column *column = sheet->columns; column->name; column++) {
        int parts = count_parts(column->kind);
        for (int i = 0; i < parts; i++) {
            fprintf(sheet->stream, "%s%s", column == sheet->columns && i == 0 ? "" : ",", column->name);
            if (parts > 1) {
                fprintf(sheet->stream, "_%c", "xyzw"[i]);
            }
        }
    }
    fputc('\n', sheet->stream);
}

void tb_sheet_add(const tb_sheet *sheet, const void *row) {
    bool is_json = sheet->format == TB_SHEET_JSON_LINES;
    for (const tb_column *column = sheet->columns; column->name; column++) {
        if (is_json) {
            fputs(column == sheet->columns ? "{\"" : ",\"", sheet->stream);
            fputs(column->name, sheet->stream);
            fputs("\":", sheet->stream);
        } else if (column != sheet->columns) {
            fputc(',', sheet->stream);
        }
        write_cell(sheet, column->kind, (const char *)row + column->offset);
    }
    fputs(is_json ? "}\n" : "\n", sheet->stream);
}
