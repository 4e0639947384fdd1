// Writes rows of values as they come, as CSV (RFC 4180) or as JSON Lines. The caller checks the stream for errors.
#pragma once

#include <stddef.h>
#include <stdio.h>

typedef enum tb_sheet_format {
    TB_SHEET_JSON_LINES,
    TB_SHEET_CSV,
} tb_sheet_format;

typedef enum tb_cell_kind {
    TB_CELL_TICK,     // uint64_t
    TB_CELL_ID,       // uint32_t
    TB_CELL_FLAG,     // bool
    TB_CELL_TEXT,     // const char *, in UTF-8; NULL is empty
    TB_CELL_DOUBLE,   // double
    TB_CELL_FLOAT,    // float
    TB_CELL_VECTOR,   // three floats, which in CSV are the columns NAME_x, NAME_y and NAME_z
    TB_CELL_ROTATION, // four floats, likewise
} tb_cell_kind;

typedef struct tb_column {
    const char *name; // NULL ends a list of columns
    tb_cell_kind kind;
    size_t offset; // of its value in a row
} tb_column;

typedef struct tb_sheet {
    FILE *stream;
    tb_sheet_format format;
    const tb_column *columns;
} tb_sheet;

// Writes what comes before the rows.
void tb_sheet_begin(const tb_sheet *sheet);

void tb_sheet_add(const tb_sheet *sheet, const void *row);
