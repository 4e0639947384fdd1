#include "server/store/database.h"

static bool has_failed(const tb_database *database) {
    return database->failure.code != TB_OK;
}

static void note(tb_database *database, int status) {
    if (status == SQLITE_OK || status == SQLITE_DONE || has_failed(database)) {
        return;
    }
    int system_error = database->connection ? sqlite3_system_errno(database->connection) : 0;
    const char *cause = database->connection ? sqlite3_errmsg(database->connection) : sqlite3_errstr(status);
    tb_error *failure = &database->failure;
    switch (status) {
    case SQLITE_BUSY:
        tb_error_set(failure, TB_CONFLICT, "another server is using this data folder");
        break;
    case SQLITE_FULL:
        tb_error_set(failure, TB_UNAVAILABLE, "the disk is full");
        break;
    case SQLITE_IOERR:
        tb_error_set(failure, TB_UNAVAILABLE, "%s: %s", cause,
                     system_error ? strerror(system_error) : "the disk is failing, or a quota or a limit is reached");
        break;
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        tb_error_set(failure, TB_UNAVAILABLE, "%s: %s", cause,
                     system_error ? strerror(system_error) : "check the folder's permissions");
        break;
    case SQLITE_NOMEM:
        (void)tb_fail_memory(failure);
        break;
    case SQLITE_TOOBIG:
        tb_error_set(failure, TB_TOO_LARGE, "a checkpoint, a mesh or a batch is too large to store");
        break;
    default:
        tb_error_set(failure, TB_INTERNAL, "the store is damaged: %s", cause);
    }
    tb_error_prefix(failure, "%s", database->place);
}

void tb_expect_memory(tb_database *database, bool has_memory) {
    note(database, has_memory ? SQLITE_OK : SQLITE_NOMEM);
}

void tb_database_open(tb_database *database, const char *path, const char *place) {
    *database = (tb_database){.place = place};
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    note(database, sqlite3_open_v2(path, &database->connection, flags, NULL));
}

void tb_database_close(tb_database *database) {
    for (size_t i = 0; i < database->statements.count; i++) {
        sqlite3_finalize(database->statements.items[i]);
    }
    sqlite3_close(database->connection);
    tb_array_free(&database->statements);
    tb_map_free(&database->by_address);
}

bool tb_database_check(tb_database *database, tb_error *error) {
    if (!has_failed(database)) {
        return true;
    }
    *error = database->failure;
    database->failure.code = TB_OK;
    return false;
}

void tb_run_script(tb_database *database, const char *script) {
    if (!has_failed(database)) {
        note(database, sqlite3_exec(database->connection, script, NULL, NULL, NULL));
    }
}

static sqlite3_stmt *prepare(tb_database *database, const char *sql) {
    uint32_t index = tb_map_get(&database->by_address, (uintptr_t)sql);
    if (index != TB_NONE) {
        return database->statements.items[index];
    }
    size_t count = database->statements.count;
    sqlite3_stmt *statement = NULL;
    tb_expect_memory(database,
                     tb_reserve(&database->statements, count + 1) && tb_map_reserve(&database->by_address, count + 1));
    if (!has_failed(database)) {
        note(database, sqlite3_prepare_v3(database->connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL));
    }
    if (statement) {
        tb_map_set(&database->by_address, (uintptr_t)sql, (uint32_t)count);
        database->statements.items[database->statements.count++] = statement;
    }
    return statement;
}

static int bind(sqlite3_stmt *statement, int index, const tb_value *value) {
    const char *data = value->bytes.size ? (const char *)value->bytes.data : "";
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, (sqlite3_int64)value->number);
    case SQLITE_TEXT:
        return sqlite3_bind_text64(statement, index, data, value->bytes.size, SQLITE_STATIC, SQLITE_UTF8);
    default:
        return sqlite3_bind_blob64(statement, index, data, value->bytes.size, SQLITE_STATIC);
    }
}

sqlite3_stmt *tb_start_statement(tb_database *database, const char *sql, const tb_value *values) {
    sqlite3_stmt *statement = has_failed(database) ? NULL : prepare(database, sql);
    for (int i = 0; statement && values[i].type; i++) {
        note(database, bind(statement, i + 1, &values[i]));
    }
    return statement;
}

bool tb_next_row(tb_database *database, sqlite3_stmt *statement) {
    int status = has_failed(database) ? SQLITE_DONE : sqlite3_step(statement);
    if (status == SQLITE_ROW) {
        return true;
    }
    note(database, status);
    sqlite3_reset(statement);
    return false;
}

uint64_t tb_finish_statement(tb_database *database, sqlite3_stmt *statement) {
    uint64_t number = 0;
    while (tb_next_row(database, statement)) {
        number = tb_number_in(statement, 0);
    }
    return number;
}

tb_bytes tb_bytes_in(tb_database *database, sqlite3_stmt *row, int column, tb_arena *arena) {
    const void *data = sqlite3_column_blob(row, column);
    size_t size = data ? (size_t)sqlite3_column_bytes(row, column) : 0;
    const uint8_t *copy = tb_arena_copy(arena, data ? data : "", size);
    tb_expect_memory(database, copy && (data || sqlite3_errcode(database->connection) != SQLITE_NOMEM));
    return copy ? (tb_bytes){copy, size} : (tb_bytes){(const uint8_t *)"", 0};
}
