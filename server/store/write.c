// Writes worlds into a store, and drops what is no longer retained.
#include "server/store/departure.h"
#include "server/store/tables.h"

static void insert_pages(tb_database *database, tb_value world, const tb_msg_Recording *recording, uint64_t first) {
    for (size_t i = 0; i < recording->pages.count; i++) {
        const tb_msg_SealedPage *page = &recording->pages.items[i];
        TB_EXECUTE(database, "INSERT INTO pages VALUES (?, ?, ?, ?, ?)", world, tb_number(first + i),
                   tb_number(page->first_tick), tb_number(page->last_tick), tb_blob(page->content));
    }
}

static void insert_keyframe(tb_database *database, tb_value world, const tb_msg_Keyframe *keyframe) {
    tb_value next_page = tb_number(keyframe->next_page);
    uint64_t journal_size = TB_EXECUTE(database,
                                       "SELECT sum(length(content) + ?3) FROM pages WHERE world = ?1 AND number < ?2"
                                       " AND number >= (SELECT max(next_page) FROM keyframes WHERE world = ?1)",
                                       world, next_page, tb_number(TB_PAGE_ROW_SIZE));
    // A world's start is whatever it was given, commands or not.
    bool is_late = keyframe->follows_commands && keyframe->next_page > 0;
    TB_EXECUTE(database, "INSERT INTO keyframes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", world, next_page,
               tb_number(keyframe->tick), tb_number(keyframe->tick + is_late),
               tb_number(journal_size + keyframe->mesh_keys.size + keyframe->content.size),
               tb_text(keyframe->engine_version), tb_blob(keyframe->mesh_keys), tb_blob(keyframe->content));
}

static void insert_recording(tb_database *database, tb_value world, const tb_msg_Recording *recording, uint64_t first) {
    insert_pages(database, world, recording, first);
    for (size_t i = 0; i < recording->keyframes.count; i++) {
        insert_keyframe(database, world, &recording->keyframes.items[i]);
    }
    for (size_t i = 0; i < recording->mesh_parts.count; i++) {
        const tb_msg_MeshPart *part = &recording->mesh_parts.items[i];
        if (!TB_EXECUTE(database, "SELECT 1 FROM mesh_parts WHERE key = ?", tb_blob(part->key))) {
            TB_EXECUTE(database, "INSERT INTO mesh_parts VALUES (?, ?)", tb_blob(part->key), tb_blob(part->content));
        }
        TB_EXECUTE(database, "INSERT OR IGNORE INTO holdings VALUES (?, ?, ?)", world, tb_blob(part->key),
                   tb_number(recording->keyframes.items[0].next_page));
    }
}

// The world before it goes last, so that the meshes that they share are not written again.
bool tb_store_put(tb_store *store, const char *name, tb_put_kind kind, const tb_msg_Recording *recording,
                  tb_error *error) {
    tb_database *database = &store->database;
    uint64_t before = TB_EXECUTE(database, "SELECT id FROM worlds WHERE name = ?", tb_text(name));
    if (kind == TB_PUT_FORK &&
        (before || TB_EXECUTE(database, "SELECT 1 FROM departures WHERE name = ?", tb_text(name)))) {
        return tb_database_check(database, error) &&
               tb_fail(error, TB_CONFLICT, "there is already a world \"%s\"", name);
    }
    if (!tb_store_check_staying(store, name, error)) {
        return false;
    }
    TB_EXECUTE(database, "UPDATE worlds SET name = NULL WHERE id = ?", tb_number(before));
    TB_EXECUTE(database, "INSERT INTO worlds (name, is_recording) VALUES (?, ?)", tb_text(name),
               tb_number(kind == TB_PUT_RECORDING));
    insert_recording(database, tb_number((uint64_t)sqlite3_last_insert_rowid(database->connection)), recording, 0);
    TB_EXECUTE(database, "DELETE FROM worlds WHERE id = ?", tb_number(before));
    return tb_database_check(database, error);
}

bool tb_store_delete(tb_store *store, const char *name, tb_error *error) {
    tb_database *database = &store->database;
    if (!tb_store_check_staying(store, name, error)) {
        return false;
    }
    TB_EXECUTE(database, "DELETE FROM worlds WHERE name = ?", tb_text(name));
    return tb_database_check(database, error) && (sqlite3_changes(database->connection) > 0 ||
                                                  tb_fail(error, TB_NOT_FOUND, "there is no world \"%s\"", name));
}

// The `next_page` of the oldest keyframe that retention keeps.
static uint64_t find_oldest_kept(tb_store *store, tb_value world, float tick_hz) {
    tb_database *database = &store->database;
    double most_ticks = (double)store->retention.seconds * tick_hz;
    uint64_t oldest = 0, newest_tick = 0, weight = 0;
    sqlite3_stmt *row = TB_SELECT(database,
                                  "SELECT next_page, tick, weight FROM keyframes WHERE world = ?1 AND next_page >="
                                  " (SELECT oldest_page FROM worlds WHERE id = ?1) ORDER BY 1 DESC",
                                  world);
    while (tb_next_row(database, row)) {
        oldest = tb_number_in(row, 0);
        newest_tick = newest_tick ? newest_tick : tb_number_in(row, 1);
        weight += tb_number_in(row, 2);
        if (weight > store->retention.bytes || (double)(newest_tick - tb_number_in(row, 1)) >= most_ticks) {
            sqlite3_reset(row);
            break;
        }
    }
    return oldest;
}

static void trim(tb_store *store, tb_value world, float tick_hz) {
    tb_database *database = &store->database;
    tb_value oldest = tb_number(find_oldest_kept(store, world, tick_hz));
    TB_EXECUTE(database, "DELETE FROM keyframes WHERE world = ? AND next_page > 0 AND next_page < ?", world, oldest);
    TB_EXECUTE(database, "DELETE FROM pages WHERE world = ? AND number < ?", world, oldest);
    TB_EXECUTE(database, "UPDATE worlds SET oldest_page = ?2 WHERE id = ?1", world, oldest);
}

static void insert_answers(tb_database *database, tb_value world, const tb_appendix *appendix) {
    for (size_t i = 0; i < appendix->answers.count; i++) {
        const tb_answer *answer = &appendix->answers.items[i];
        TB_EXECUTE(database, "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)", world, tb_number(answer->number),
                   tb_number(answer->tick), tb_text(answer->key), tb_number(answer->fingerprint),
                   tb_blob(answer->reply));
    }
    TB_EXECUTE(database, "DELETE FROM answers WHERE world = ? AND number < ?", world, tb_number(appendix->kept.key));
    TB_EXECUTE(database,
               "UPDATE answers INDEXED BY replies SET reply = x'' WHERE world = ? AND number < ? AND length(reply) > 0",
               world, tb_number(appendix->kept.reply));
}

bool tb_store_append(tb_store *store, tb_branch branch, const tb_appendix *appendix, tb_error *error) {
    tb_database *database = &store->database;
    tb_value world = tb_number(branch.world);
    if (TB_EXECUTE(database, "SELECT 1 FROM worlds WHERE id = ? AND branch = ?", world, tb_number(branch.number))) {
        insert_recording(database, world, &appendix->recording, appendix->first_page);
        if (appendix->answers.count) {
            insert_answers(database, world, appendix);
        }
        if (appendix->recording.keyframes.count) {
            trim(store, world, appendix->tick_hz);
        }
    }
    return tb_database_check(database, error);
}

static bool cut_last_page(tb_database *database, tb_value world, uint64_t tick, tb_error *error) {
    tb_arena arena = {0};
    tb_msg_SealedPage page = {0};
    tb_value number = tb_number(TB_EXECUTE(database, "SELECT max(number) FROM pages WHERE world = ?", world));
    sqlite3_stmt *row = TB_SELECT(
        database, "SELECT first_tick, last_tick, content FROM pages WHERE world = ? AND number = ?", world, number);
    while (tb_next_row(database, row)) {
        page = (tb_msg_SealedPage){tb_number_in(row, 0), tb_number_in(row, 1), tb_bytes_in(database, row, 2, &arena)};
    }
    bool is_cut = tb_database_check(database, error) && (!page.content.size || tb_cut_page(&page, tick, &arena, error));
    if (is_cut) {
        TB_EXECUTE(database, "UPDATE pages SET last_tick = ?3, content = ?4 WHERE world = ?1 AND number = ?2", world,
                   number, tb_number(page.last_tick), tb_blob(page.content));
    }
    tb_arena_free(&arena);
    return is_cut && tb_database_check(database, error);
}

bool tb_store_cut(tb_store *store, const char *name, tb_branch branch, uint64_t tick, tb_error *error) {
    tb_stored_world stored;
    if (!tb_store_check_staying(store, name, error) || !tb_store_find(store, name, &stored, error)) {
        return false;
    }
    if (stored.branch.world != branch.world || stored.branch.number != branch.number) {
        return tb_fail(error, TB_CONFLICT, "world \"%s\" was replaced or rewound during the rewind", name);
    }
    if (!tb_check_retained(&stored, tick, error)) {
        return false;
    }
    if (stored.history.playback) {
        return true;
    }
    tb_database *database = &store->database;
    tb_value world = tb_number(branch.world);
    TB_EXECUTE(database, "DELETE FROM keyframes WHERE world = ? AND reach > ?", world, tb_number(tick));
    tb_value base = tb_number(TB_EXECUTE(database, "SELECT max(next_page) FROM keyframes WHERE world = ?", world));
    TB_EXECUTE(database, "DELETE FROM pages WHERE world = ? AND number >= ? AND first_tick >= ?", world, base,
               tb_number(tick));
    TB_EXECUTE(database, "DELETE FROM holdings WHERE world = ? AND since_page > ?", world, base);
    TB_EXECUTE(database, "DELETE FROM answers WHERE world = ? AND tick >= ?", world, tb_number(tick));
    TB_EXECUTE(database, "UPDATE worlds SET branch = branch + 1, oldest_page = min(oldest_page, ?2) WHERE id = ?1",
               world, base);
    return cut_last_page(database, world, tick, error);
}
