// Reads worlds out of a store.
#include "server/store/tables.h"

#include <inttypes.h>
#include <stdio.h>

bool tb_store_list(tb_store *store, tb_arena *arena, tb_names *names, tb_error *error) {
    tb_database *database = &store->database;
    sqlite3_stmt *row = TB_SELECT(database, "SELECT name FROM worlds ORDER BY name", TB_NO_VALUES);
    while (tb_next_row(database, row)) {
        const char *name = (const char *)tb_bytes_in(database, row, 0, arena).data;
        tb_expect_memory(database, tb_push_in(arena, names, name));
    }
    return tb_database_check(database, error);
}

static void find_end(tb_database *database, tb_stored_world *world) {
    world->history.newest_tick = world->history.start_tick;
    sqlite3_stmt *row = TB_SELECT(database,
                                  "SELECT * FROM (SELECT number + 1, last_tick FROM pages WHERE world = ?1"
                                  " ORDER BY number DESC LIMIT 1)"
                                  " UNION ALL SELECT max(next_page), tick FROM keyframes WHERE world = ?1 ORDER BY 1",
                                  tb_number(world->branch.world));
    while (tb_next_row(database, row)) {
        world->next_page = tb_number_in(row, 0);
        world->history.newest_tick = tb_number_in(row, 1);
    }
}

bool tb_store_find(tb_store *store, const char *name, tb_stored_world *world, tb_error *error) {
    tb_database *database = &store->database;
    *world = (tb_stored_world){0};
    sqlite3_stmt *row = TB_SELECT(database,
                                  "SELECT id, branch, oldest_page, is_recording,"
                                  " (SELECT tick FROM keyframes WHERE world = id AND next_page = 0),"
                                  " (SELECT reach FROM keyframes WHERE world = id AND next_page = oldest_page),"
                                  " (SELECT engine_version FROM keyframes WHERE world = id AND next_page >= oldest_page"
                                  "  AND engine_version != ?2)"
                                  " FROM worlds WHERE name = ?1",
                                  tb_text(name), tb_text(TUMBLE_VERSION));
    while (tb_next_row(database, row)) {
        world->branch = (tb_branch){tb_number_in(row, 0), tb_number_in(row, 1)};
        world->oldest_page = tb_number_in(row, 2);
        world->history.playback = tb_number_in(row, 3);
        world->history.start_tick = tb_number_in(row, 4);
        world->history.oldest_tick = tb_number_in(row, 5);
        const char *engine = (const char *)sqlite3_column_text(row, 6);
        snprintf(world->other_engine, sizeof world->other_engine, "%s", engine ? engine : "");
    }
    find_end(database, world);
    return tb_database_check(database, error) &&
           (world->branch.world || tb_fail(error, TB_NOT_FOUND, "there is no world \"%s\"", name));
}

bool tb_check_retained(const tb_stored_world *world, uint64_t tick, tb_error *error) {
    const tb_msg_History *history = &world->history;
    if (tick == history->start_tick || (tick >= history->oldest_tick && tick <= history->newest_tick)) {
        return true;
    }
    char start[48] = "";
    if (history->start_tick != history->oldest_tick) {
        snprintf(start, sizeof start, "its start, %" PRIu64 ", and ", history->start_tick);
    }
    return tb_fail(error, TB_NOT_FOUND,
                   "tick %" PRIu64 " is not retained; the world has %sticks %" PRIu64 " to %" PRIu64, tick, start,
                   history->oldest_tick, history->newest_tick);
}

typedef struct reading {
    tb_database *database;
    tb_value world;
    tb_span span;
    uint64_t first_page;
    tb_arena *arena;
    tb_msg_Recording *recording;
} reading;

static void read_keyframes(const reading *self) {
    tb_database *database = self->database;
    sqlite3_stmt *row = TB_SELECT(database,
                                  "SELECT tick, reach, next_page, engine_version, mesh_keys, content FROM keyframes"
                                  " WHERE world = ?1 AND next_page >= ?2 AND (next_page = ?2 OR reach <= ?3)"
                                  " ORDER BY next_page LIMIT ?4",
                                  self->world, tb_number(self->first_page), tb_number(self->span.to_tick),
                                  tb_number(self->span.has_all_keyframes ? UINT64_MAX : 1));
    while (tb_next_row(database, row)) {
        tb_msg_Keyframe keyframe = {
            .tick = tb_number_in(row, 0),
            .follows_commands = tb_number_in(row, 1) > tb_number_in(row, 0),
            .next_page = tb_number_in(row, 2) - self->first_page,
            .engine_version = (const char *)tb_bytes_in(database, row, 3, self->arena).data,
            .mesh_keys = tb_bytes_in(database, row, 4, self->arena),
            .content = tb_bytes_in(database, row, 5, self->arena),
        };
        tb_expect_memory(database, tb_push_in(self->arena, &self->recording->keyframes, keyframe));
    }
}

// False if a page is missing.
static bool read_pages(const reading *self) {
    tb_database *database = self->database;
    sqlite3_stmt *row = TB_SELECT(
        database, "SELECT number, first_tick, last_tick, content FROM pages WHERE world = ? AND number >= ? ORDER BY 1",
        self->world, tb_number(self->first_page));
    while (tb_next_row(database, row)) {
        bool is_past_end = tb_number_in(row, 1) >= self->span.to_tick;
        if (is_past_end || tb_number_in(row, 0) != self->first_page + self->recording->pages.count) {
            sqlite3_reset(row);
            return is_past_end;
        }
        tb_msg_SealedPage page = {tb_number_in(row, 1), tb_number_in(row, 2),
                                  tb_bytes_in(database, row, 3, self->arena)};
        tb_expect_memory(database, tb_push_in(self->arena, &self->recording->pages, page));
    }
    return true;
}

// A world's meshes only grow, so its last keyframe uses every part that an earlier one does.
static void read_mesh_parts(const reading *self, tb_bytes keys) {
    tb_database *database = self->database;
    tb_table seen = {0};
    for (size_t at = 0; at + TB_MESH_KEY_SIZE <= keys.size; at += TB_MESH_KEY_SIZE) {
        tb_bytes key = {keys.data + at, TB_MESH_KEY_SIZE};
        if (tb_table_get(&seen, key)) {
            continue;
        }
        tb_expect_memory(database, tb_table_set(&seen, key, &seen));
        sqlite3_stmt *row = TB_SELECT(database, "SELECT content FROM mesh_parts WHERE key = ?", tb_blob(key));
        while (tb_next_row(database, row)) {
            tb_msg_MeshPart part = {key, tb_bytes_in(database, row, 0, self->arena)};
            tb_expect_memory(database, tb_push_in(self->arena, &self->recording->mesh_parts, part));
        }
    }
    tb_table_free(&seen);
}

bool tb_store_read(tb_store *store, const tb_stored_world *world, tb_span span, tb_arena *arena,
                   tb_msg_Recording *recording, tb_error *error) {
    tb_database *database = &store->database;
    *recording = (tb_msg_Recording){0};
    reading self = {database, tb_number(world->branch.world), span, 0, arena, recording};
    self.first_page = TB_EXECUTE(database, "SELECT max(next_page) FROM keyframes WHERE world = ? AND reach <= ?",
                                 self.world, tb_number(span.from_tick));
    read_keyframes(&self);
    size_t count = recording->keyframes.count;
    bool is_whole = count > 0 && read_pages(&self);
    if (is_whole) {
        read_mesh_parts(&self, recording->keyframes.items[count - 1].mesh_keys);
    }
    return tb_database_check(database, error) &&
           (is_whole || tb_fail(error, TB_INTERNAL, "the store is damaged: part of the history is missing"));
}

bool tb_store_read_answers(tb_store *store, tb_branch branch, tb_answers *answers, tb_error *error) {
    tb_database *database = &store->database;
    tb_arena scratch = {0};
    sqlite3_stmt *row =
        TB_SELECT(database, "SELECT number, tick, key, fingerprint, reply FROM answers WHERE world = ? ORDER BY 1",
                  tb_number(branch.world));
    while (tb_next_row(database, row)) {
        tb_answer answer = {
            .number = tb_number_in(row, 0),
            .tick = tb_number_in(row, 1),
            .key = (const char *)tb_bytes_in(database, row, 2, &scratch).data,
            .fingerprint = tb_number_in(row, 3),
            .reply = tb_bytes_in(database, row, 4, &scratch),
        };
        tb_expect_memory(database, tb_answers_add(answers, &answer));
        tb_arena_reset(&scratch);
    }
    tb_arena_free(&scratch);
    return tb_database_check(database, error);
}
