#include "server/store/player.h"

#include "sim/base/clock.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t tick_of(const tb_simulation *simulation) {
    return tb_world_tick(tb_simulation_world(simulation));
}

static void diverge(tb_player *player, const tb_simulation *simulation, const char *how) {
    if (player->divergence.code == TB_OK) {
        tb_error_set(&player->divergence, TB_CONFLICT, "the replay diverges at tick %" PRIu64 ": %s",
                     tick_of(simulation), how);
    }
}

static bool open_next_page(tb_player *player, const tb_simulation *simulation, tb_error *error) {
    const tb_msg_SealedPage *sealed = &player->recording.pages.items[player->next_page];
    if (sealed->first_tick != tick_of(simulation)) {
        return tb_fail(error, TB_INVALID, "the journal has a gap after tick %" PRIu64, tick_of(simulation));
    }
    tb_arena_reset(&player->page_arena);
    if (!tb_open_page(sealed, &player->page_arena, &player->page, error)) {
        return false;
    }
    const char *engine = player->page.engine_version ? player->page.engine_version : "?";
    if (strcmp(engine, TUMBLE_VERSION) != 0) {
        snprintf(player->other_engine, sizeof player->other_engine, "%s", engine);
    }
    player->next_page++;
    player->next_entry = 0;
    player->is_in_page = true;
    return true;
}

// Another engine may have lost a body that a command names. The batch's other commands were acknowledged too, so they
// are then applied one by one. Only a lack of memory is a failure.
static bool apply(tb_player *player, tb_simulation *simulation, tb_msg_Command *commands, size_t count,
                  tb_error *error) {
    tb_arena scratch = {0};
    tb_msg_CommandBatch batch = {.commands = {commands, count, count}};
    tb_msg_BatchResult unused;
    bool is_applied = tb_simulation_apply(simulation, &batch, NULL, &scratch, &unused, error);
    tb_arena_free(&scratch);
    if (is_applied || error->code == TB_UNAVAILABLE) {
        return is_applied;
    }
    diverge(player, simulation, error->message);
    error->code = TB_OK;
    for (size_t i = 0; count > 1 && i < count; i++) {
        if (!apply(player, simulation, &commands[i], 1, error)) {
            return false;
        }
    }
    return true;
}

static bool apply_due_entries(tb_player *player, tb_simulation *simulation, tb_error *error) {
    for (; player->next_entry < player->page.entries.count; player->next_entry++) {
        const tb_msg_JournalEntry *entry = &player->page.entries.items[player->next_entry];
        if (entry->tick != tick_of(simulation)) {
            break;
        }
        if (!apply(player, simulation, entry->commands.items, entry->commands.count, error)) {
            return false;
        }
        player->command_count += entry->commands.count;
    }
    return true;
}

// A simulation keeps its changes until they are taken, and in a seek no one else does.
static bool step(tb_player *player, tb_simulation *simulation, bool is_seeking, tb_error *error) {
    const tb_world *world = tb_simulation_world(simulation);
    const tb_msg_JournalPage *page = &player->page;
    while (player->is_in_page || player->next_page < player->recording.pages.count) {
        if ((!player->is_in_page && !open_next_page(player, simulation, error)) ||
            !apply_due_entries(player, simulation, error)) {
            return false;
        }
        uint64_t done = tick_of(simulation) - page->first_tick;
        if (done < page->digests.count) {
            bool has_stepped = tb_simulation_step(simulation, error);
            if (has_stepped && tb_world_digest(world) != page->digests.items[done]) {
                diverge(player, simulation, "the bodies move otherwise than was recorded");
            }
            return has_stepped;
        }
        if (page->has_hash && player->divergence.code == TB_OK && tb_world_hash(world) != page->hash) {
            diverge(player, simulation, "the state's hash is not the one that was recorded");
        }
        player->is_in_page = false;
        if (is_seeking && !tb_simulation_take_changes(simulation, NULL, NULL, error)) {
            return false;
        }
    }
    player->is_at_end = true;
    return true;
}

bool tb_player_step(tb_player *player, tb_simulation *simulation, tb_error *error) {
    return step(player, simulation, false, error);
}

tb_simulation *tb_player_seek(tb_player *player, tb_seek seek, tb_compute compute, tb_error *error) {
    tb_simulation *simulation = tb_restore_start(&player->recording, compute, error);
    bool is_well = simulation != NULL;
    double start = tb_seconds();
    while (is_well && tick_of(simulation) < seek.tick && !player->is_at_end &&
           !(seek.stops_at_divergence && player->divergence.code != TB_OK)) {
        is_well = seek.stop && *seek.stop ? tb_fail(error, TB_UNAVAILABLE, "the replay was cancelled")
                                          : step(player, simulation, true, error);
    }
    player->seek_seconds = tb_seconds() - start;
    if (is_well && tb_simulation_take_changes(simulation, NULL, NULL, error)) {
        return simulation;
    }
    tb_simulation_destroy(simulation);
    return NULL;
}

bool tb_player_has_doubt(const tb_player *player, tb_error *warning) {
    if (player->other_engine[0]) {
        tb_warn_of_engine(warning, player->other_engine);
    }
    if (player->divergence.code == TB_OK) {
        return player->other_engine[0];
    }
    tb_error cause = *warning;
    tb_error_set(warning, TB_CONFLICT, "%s%s%s", player->divergence.message, player->other_engine[0] ? "; " : "",
                 player->other_engine[0] ? cause.message : "");
    return true;
}

void tb_player_free(tb_player *player) {
    tb_arena_free(&player->arena);
    tb_arena_free(&player->page_arena);
    *player = (tb_player){0};
}
