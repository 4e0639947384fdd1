// SQLite in few words. For this folder's sources alone.
//
// The first failure is remembered, and every call after it does nothing, so a run of statements needs only one check.
#pragma once

#include "sim/base/array.h"
#include "sim/base/map.h"

#include <sqlite3.h>
#include <string.h>

typedef struct tb_database {
    sqlite3 *connection;
    const char *place; // for errors
    tb_error failure;
    tb_map by_address; // of their text
    TB_ARRAY(sqlite3_stmt *) statements;
} tb_database;

typedef struct tb_value {
    int type; // SQLite's; 0 ends a list
    uint64_t number;
    tb_bytes bytes; // borrowed until the statement has run
} tb_value;

static inline tb_value tb_number(uint64_t number) {
    return (tb_value){SQLITE_INTEGER, number < INT64_MAX ? number : INT64_MAX, {0}};
}

static inline tb_value tb_blob(tb_bytes bytes) {
    return (tb_value){SQLITE_BLOB, 0, bytes};
}

static inline tb_value tb_text(const char *text) {
    return (tb_value){SQLITE_TEXT, 0, {(const uint8_t *)text, text ? strlen(text) : 0}};
}

// `place` must outlive the database, which must be closed even if this fails.
void tb_database_open(tb_database *database, const char *path, const char *place);
void tb_database_close(tb_database *database);

// Reports the failure, if there has been one, and forgets it.
bool tb_database_check(tb_database *database, tb_error *error);

// Several statements, with no values.
void tb_run_script(tb_database *database, const char *script);

// `sql` must be a literal, since it is prepared once. Follow it with tb_next_row until that is false, or else end with
// sqlite3_reset.
sqlite3_stmt *tb_start_statement(tb_database *database, const char *sql, const tb_value *values);
bool tb_next_row(tb_database *database, sqlite3_stmt *statement);

// Runs a statement to its end. Returns the first column of its last row, or 0 if it has none.
uint64_t tb_finish_statement(tb_database *database, sqlite3_stmt *statement);

#define TB_SELECT(database, sql, ...) tb_start_statement(database, sql, (const tb_value[]){__VA_ARGS__, {0}})
#define TB_EXECUTE(database, sql, ...) tb_finish_statement(database, TB_SELECT(database, sql, __VA_ARGS__))
#define TB_NO_VALUES ((tb_value){0})

static inline uint64_t tb_number_in(sqlite3_stmt *row, int column) {
    return (uint64_t)sqlite3_column_int64(row, column);
}

// A copy, with a NUL after it.
tb_bytes tb_bytes_in(tb_database *database, sqlite3_stmt *row, int column, tb_arena *arena);

// Takes the outcome of an allocation.
void tb_expect_memory(tb_database *database, bool has_memory);
