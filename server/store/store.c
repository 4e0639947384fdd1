// Opens a store, and lays out its tables.
#include "server/store/tables.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_VERSION 2
#define APPLICATION_ID 1414876482 // "TUMB"
#define SPELL(number) #number
#define PRAGMA(name, number) "PRAGMA " name " = " SPELL(number) ";"

// Version 1, from which every store is upgraded. Blobs come last in a row, so that reading the other columns does not
// walk through them.
static const char schema[] = "BEGIN;" PRAGMA("application_id", APPLICATION_ID) PRAGMA("user_version", 1) //
    "CREATE TABLE worlds (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, is_recording INTEGER NOT NULL,"
    "  branch INTEGER NOT NULL DEFAULT 0, oldest_page INTEGER NOT NULL DEFAULT 0);"
    // `reach` is the first tick that it leads to, and `weight` its bytes with those of the pages before it.
    "CREATE TABLE keyframes (world INTEGER NOT NULL REFERENCES worlds ON DELETE CASCADE, next_page INTEGER NOT NULL,"
    "  tick INTEGER NOT NULL, reach INTEGER NOT NULL, weight INTEGER NOT NULL, engine_version TEXT NOT NULL,"
    "  mesh_keys BLOB NOT NULL, content BLOB NOT NULL, PRIMARY KEY (world, next_page));"
    "CREATE TABLE pages (world INTEGER NOT NULL REFERENCES worlds ON DELETE CASCADE, number INTEGER NOT NULL,"
    "  first_tick INTEGER NOT NULL, last_tick INTEGER NOT NULL, content BLOB NOT NULL, PRIMARY KEY (world, number));"
    "CREATE TABLE answers (world INTEGER NOT NULL REFERENCES worlds ON DELETE CASCADE, number INTEGER NOT NULL,"
    "  tick INTEGER NOT NULL, key TEXT NOT NULL, fingerprint INTEGER NOT NULL, reply BLOB NOT NULL,"
    "  PRIMARY KEY (world, number));"
    "CREATE INDEX replies ON answers (world, number) WHERE length(reply) > 0;"
    // A part is stored once, for as long as any world holds it.
    "CREATE TABLE mesh_parts (key BLOB NOT NULL PRIMARY KEY, content BLOB NOT NULL);"
    "CREATE TABLE holdings (world INTEGER NOT NULL REFERENCES worlds ON DELETE CASCADE, key BLOB NOT NULL,"
    "  since_page INTEGER NOT NULL, PRIMARY KEY (world, key)) WITHOUT ROWID;"
    "CREATE INDEX holders ON holdings (key);"
    "CREATE TRIGGER last_holder AFTER DELETE ON holdings WHEN NOT EXISTS (SELECT 1 FROM holdings WHERE key = old.key)"
    "  BEGIN DELETE FROM mesh_parts WHERE key = old.key; END;"
    "CREATE TABLE commits (count INTEGER NOT NULL); INSERT INTO commits VALUES (0);"
    "COMMIT;";

static const char upgrade_to_2[] = "BEGIN;" PRAGMA("user_version", 2) //
    "CREATE TABLE node (id TEXT NOT NULL); INSERT INTO node VALUES (lower(hex(randomblob(16))));"
    "CREATE TABLE departures (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, id TEXT NOT NULL,"
    "  url TEXT NOT NULL, game_url TEXT NOT NULL, node TEXT NOT NULL, is_settled INTEGER NOT NULL DEFAULT 0);"
    "CREATE TABLE outcomes (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, is_adopted INTEGER NOT NULL);"
    "COMMIT;";

// The lock is taken by the first read and held until the process ends, however it ends.
static const char settings[] = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA foreign_keys = ON; PRAGMA secure_delete = OFF;"
                               "PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF; PRAGMA synchronous = FULL;"
                               "PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 8388608;";

// A new folder would not outlast a power cut unless its parent is written too.
static void sync_parent(const char *folder, tb_arena *arena) {
    const char *parent = tb_arena_format(arena, "%s/..", folder);
    int descriptor = parent ? open(parent, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

static bool make_folder(const char *folder, tb_arena *arena, tb_error *error) {
    size_t length = strlen(folder);
    char *path = tb_arena_copy(arena, folder, length);
    if (!path) {
        return tb_fail_memory(error);
    }
    int cause = 0;
    for (size_t end = 1; end <= length; end++) {
        if (folder[end] == '/' || end == length) {
            path[end] = '\0';
            if (mkdir(path, 0777) == 0) {
                sync_parent(path, arena);
            } else if (errno != EEXIST) {
                cause = errno;
            }
            path[end] = folder[end];
        }
    }
    if (length == 0) {
        return tb_fail(error, TB_INVALID, "the data folder's name is empty");
    }
    struct stat status;
    return (stat(folder, &status) == 0 && S_ISDIR(status.st_mode)) ||
           tb_fail(error, TB_INVALID, "%s: cannot be a data folder: %s", folder, strerror(cause ? cause : ENOTDIR));
}

static bool check_sound(tb_database *database, tb_arena *arena, tb_error *error) {
    const char *verdict = "";
    for (sqlite3_stmt *row = TB_SELECT(database, "PRAGMA quick_check(1)", TB_NO_VALUES); tb_next_row(database, row);) {
        verdict = (const char *)tb_bytes_in(database, row, 0, arena).data;
    }
    const char *last_line = strrchr(verdict, '\n');
    return tb_database_check(database, error) &&
           (strcmp(verdict, "ok") == 0 || tb_fail(error, TB_INTERNAL, "%s: the store is damaged: %s", database->place,
                                                  last_line ? last_line + 1 : verdict));
}

// It writes nothing to a file that it does not know to be ours, and whole.
static bool take_over(tb_store *store, tb_error *error) {
    tb_database *database = &store->database;
    tb_run_script(database, settings);
    uint64_t tables = TB_EXECUTE(database, "SELECT count(*) FROM sqlite_master", TB_NO_VALUES);
    uint64_t application = TB_EXECUTE(database, "PRAGMA application_id", TB_NO_VALUES);
    uint64_t version = TB_EXECUTE(database, "PRAGMA user_version", TB_NO_VALUES);
    if (!tb_database_check(database, error)) {
        return false;
    }
    if (tables == 0 && application == 0) {
        if (!tb_tally_check(&store->tally, 0, database->place, error)) {
            return false;
        }
        tb_run_script(database, "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;");
        tb_run_script(database, schema);
        tb_run_script(database, upgrade_to_2);
        return tb_database_check(database, error);
    }
    if (application != APPLICATION_ID) {
        return tb_fail(error, TB_INVALID, "%s: it is another program's database", database->place);
    }
    if (version < 1 || version > FORMAT_VERSION) {
        return tb_fail(error, TB_UNSUPPORTED, "%s: it has format version %" PRIu64 ", and this build reads %d%s",
                       database->place, version, FORMAT_VERSION,
                       version > FORMAT_VERSION ? "; it needs a newer Tumble" : "");
    }
    uint64_t commits = TB_EXECUTE(database, "SELECT count FROM commits", TB_NO_VALUES);
    if (!check_sound(database, &store->names, error) ||
        !tb_tally_check(&store->tally, commits, database->place, error)) {
        return false;
    }
    // A copy that was made by SQLite's own tools comes without the log.
    tb_run_script(database, "PRAGMA journal_mode = WAL;");
    if (version < 2) {
        tb_run_script(database, upgrade_to_2);
    }
    return tb_database_check(database, error);
}

// Closing would otherwise fold the log into the file, which is a change to what may be damaged.
static void leave_untouched(const tb_store *store) {
    if (store->database.connection) {
        sqlite3_db_config(store->database.connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
}

static bool open_in(tb_store *store, const char *folder, tb_error *error) {
    if (!folder) {
        tb_database_open(&store->database, ":memory:", "the history in memory");
        return take_over(store, error);
    }
    // SQLite may take a path that starts with "file:" for a URI.
    const char *place = tb_arena_format(&store->names, "%s/tumble.db", folder);
    const char *path = place && place[0] != '/' ? tb_arena_format(&store->names, "./%s", place) : place;
    const char *tally_path = tb_arena_format(&store->names, "%s/commits", folder);
    if (!(path && tally_path ? make_folder(folder, &store->names, error) : tb_fail_memory(error))) {
        return false;
    }
    // SQLite would delete the log of an empty database.
    store->tally = tb_tally_read(tally_path);
    struct stat status;
    if ((stat(path, &status) != 0 || status.st_size == 0) && !tb_tally_check(&store->tally, 0, place, error)) {
        return false;
    }
    tb_database_open(&store->database, path, place);
    return take_over(store, error);
}

tb_store *tb_store_open(const char *folder, tb_retention retention, tb_error *error) {
    tb_store *store = calloc(1, sizeof *store);
    if (!store) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    store->retention = retention;
    store->tally.descriptor = -1;
    if (!open_in(store, folder, error)) {
        leave_untouched(store);
        tb_store_close(store);
        return NULL;
    }
    return store;
}

void tb_store_close(tb_store *store) {
    if (store) {
        tb_database_close(&store->database);
        tb_tally_close(&store->tally);
        tb_arena_free(&store->names);
        free(store);
    }
}

bool tb_store_blame(const tb_store *store, const char *world, tb_error *error) {
    leave_untouched(store);
    return tb_fail_at(error, "%s: world \"%s\"", store->database.place, world);
}

bool tb_store_commit(tb_store *store, bool (*write)(void *context, tb_store *store, tb_error *error), void *context,
                     tb_error *error) {
    tb_database *database = &store->database;
    TB_EXECUTE(database, "BEGIN", TB_NO_VALUES);
    if (tb_database_check(database, error) && write(context, store, error)) {
        TB_EXECUTE(database, "UPDATE commits SET count = count + 1", TB_NO_VALUES);
        uint64_t commits = TB_EXECUTE(database, "SELECT count FROM commits", TB_NO_VALUES);
        TB_EXECUTE(database, "COMMIT", TB_NO_VALUES);
        if (tb_database_check(database, error)) {
            tb_tally_write(&store->tally, commits);
            return true;
        }
    }
    // After some failures SQLite has rolled back by itself, and this fails harmlessly.
    sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    return false;
}
