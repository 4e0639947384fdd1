#include "server/store/departure.h"

#include "server/store/tables.h"

#include <stdio.h>

static const char *text_in(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

bool tb_store_read_id(tb_store *store, char id[TB_ID_SIZE], tb_error *error) {
    tb_database *database = &store->database;
    for (sqlite3_stmt *row = TB_SELECT(database, "SELECT id FROM node", TB_NO_VALUES); tb_next_row(database, row);) {
        snprintf(id, TB_ID_SIZE, "%s", text_in(row, 0));
    }
    return tb_database_check(database, error);
}

bool tb_store_visit_departures(tb_store *store, tb_departure_visitor *visit, void *context, tb_error *error) {
    tb_database *database = &store->database;
    sqlite3_stmt *row = TB_SELECT(
        database, "SELECT name, id, url, game_url, node, is_settled FROM departures ORDER BY number", TB_NO_VALUES);
    while (tb_next_row(database, row)) {
        tb_departure departure;
        snprintf(departure.id, TB_ID_SIZE, "%s", text_in(row, 1));
        snprintf(departure.to.url, TB_URL_SIZE, "%s", text_in(row, 2));
        snprintf(departure.to.game_url, TB_URL_SIZE, "%s", text_in(row, 3));
        snprintf(departure.to.id, TB_ID_SIZE, "%s", text_in(row, 4));
        if (!visit(context, text_in(row, 0), &departure, tb_number_in(row, 5), error)) {
            sqlite3_reset(row);
            return false;
        }
    }
    return tb_database_check(database, error);
}

bool tb_store_check_staying(tb_store *store, const char *name, tb_error *error) {
    tb_database *database = &store->database;
    bool is_leaving = TB_EXECUTE(database, "SELECT 1 FROM departures WHERE name = ? AND NOT is_settled", tb_text(name));
    bool has_left = TB_EXECUTE(database, "SELECT is_settled FROM departures WHERE name = ?", tb_text(name));
    return tb_database_check(database, error) &&
           (!is_leaving || tb_fail(error, TB_UNAVAILABLE, "world \"%s\" is being handed to another node", name)) &&
           (!has_left || tb_fail(error, TB_MOVED, "world \"%s\" has moved to another node", name));
}

bool tb_store_release(tb_store *store, const char *name, tb_branch branch, const tb_departure *departure,
                      tb_error *error) {
    tb_stored_world stored;
    if (!tb_store_check_staying(store, name, error) || !tb_store_find(store, name, &stored, error)) {
        return false;
    }
    tb_branch present = stored.history.playback ? (tb_branch){0} : stored.branch;
    if (present.world != branch.world || present.number != branch.number) {
        return tb_fail(error, TB_UNAVAILABLE, "world \"%s\" was replaced or rewound as it was released", name);
    }
    TB_EXECUTE(&store->database, "INSERT INTO departures (name, id, url, game_url, node) VALUES (?, ?, ?, ?, ?)",
               tb_text(name), tb_text(departure->id), tb_text(departure->to.url), tb_text(departure->to.game_url),
               tb_text(departure->to.id));
    return tb_database_check(&store->database, error);
}

bool tb_store_settle(tb_store *store, const char *name, const char *id, bool is_adopted, bool *was_pending,
                     tb_error *error) {
    tb_database *database = &store->database;
    *was_pending = TB_EXECUTE(database, "SELECT 1 FROM departures WHERE name = ? AND id = ? AND NOT is_settled",
                              tb_text(name), tb_text(id));
    if (*was_pending && is_adopted) {
        TB_EXECUTE(database, "DELETE FROM worlds WHERE name = ?", tb_text(name));
        TB_EXECUTE(database,
                   "UPDATE departures SET is_settled = 1, number = (SELECT max(number) + 1 FROM departures)"
                   " WHERE name = ?",
                   tb_text(name));
        TB_EXECUTE(database,
                   "DELETE FROM departures WHERE number IN"
                   " (SELECT number FROM departures WHERE is_settled ORDER BY number DESC LIMIT -1 OFFSET ?)",
                   tb_number(TB_MOST_FORWARDINGS));
    } else if (*was_pending) {
        TB_EXECUTE(database, "DELETE FROM departures WHERE name = ?", tb_text(name));
    }
    return tb_database_check(database, error);
}

// False if it had one already.
static bool add_outcome(tb_database *database, const char *id, bool is_adopted) {
    bool is_new = TB_EXECUTE(database, "INSERT OR IGNORE INTO outcomes (id, is_adopted) VALUES (?, ?) RETURNING 1",
                             tb_text(id), tb_number(is_adopted));
    TB_EXECUTE(database, "DELETE FROM outcomes WHERE number <= (SELECT max(number) FROM outcomes) - ?",
               tb_number(TB_MOST_OUTCOMES));
    return is_new;
}

bool tb_store_adopt(tb_store *store, const char *name, const char *id, tb_error *error) {
    tb_database *database = &store->database;
    bool is_new = add_outcome(database, id, true);
    bool is_taken = TB_EXECUTE(database, "SELECT 1 FROM worlds WHERE name = ?", tb_text(name));
    TB_EXECUTE(database, "DELETE FROM departures WHERE name = ? AND is_settled", tb_text(name));
    return tb_database_check(database, error) &&
           (is_new || tb_fail(error, TB_CONFLICT, "hand-over %s is decided already", id)) &&
           (!is_taken || tb_fail(error, TB_CONFLICT, "there is already a world \"%s\"", name));
}

bool tb_store_decide(tb_store *store, const char *id, bool *is_adopted, tb_error *error) {
    tb_database *database = &store->database;
    add_outcome(database, id, false);
    *is_adopted = TB_EXECUTE(database, "SELECT is_adopted FROM outcomes WHERE id = ?", tb_text(id));
    return tb_database_check(database, error);
}
