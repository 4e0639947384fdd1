#include "server/store/replayer.h"

#include "sim/base/clock.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t tick_of(const tb_simulation *simulation) {
    return tb_world_tick(tb_simulation_world(simulation));
}

static void diverge(tb_replayer *replayer, const tb_simulation *simulation, const char *how) {
    if (replayer->divergence.code == TB_OK) {
        tb_error_set(&replayer->divergence, TB_CONFLICT, "the replay diverges at tick %" PRIu64 ": %s",
                     tick_of(simulation), how);
    }
}

static bool open_next_page(tb_replayer *replayer, const tb_simulation *simulation, tb_error *error) {
    const tb_msg_SealedPage *sealed = &replayer->recording.pages.items[replayer->next_page];
    if (sealed->first_tick != tick_of(simulation)) {
        return tb_fail(error, TB_INVALID, "the journal has a gap after tick %" PRIu64, tick_of(simulation));
    }
    tb_arena_reset(&replayer->page_arena);
    if (!tb_open_page(sealed, &replayer->page_arena, &replayer->page, error)) {
        return false;
    }
    const char *engine = replayer->page.engine_version ? replayer->page.engine_version : "?";
    if (strcmp(engine, TUMBLE_VERSION) != 0) {
        snprintf(replayer->other_engine, sizeof replayer->other_engine, "%s", engine);
    }
    replayer->next_page++;
    replayer->next_entry = 0;
    replayer->is_in_page = true;
    return true;
}

// Another engine may have lost a body that a command names. The batch's other commands were acknowledged too, so they
// are then applied one by one. Only a lack of memory is a failure.
static bool apply(tb_replayer *replayer, tb_simulation *simulation, tb_msg_Command *commands, size_t count,
                  tb_error *error) {
    tb_arena scratch = {0};
    tb_msg_CommandBatch batch = {.commands = {commands, count, count}};
    tb_msg_BatchResult unused;
    bool is_applied = tb_simulation_apply(simulation, &batch, NULL, &scratch, &unused, error);
    tb_arena_free(&scratch);
    if (is_applied || error->code == TB_UNAVAILABLE) {
        return is_applied;
    }
    diverge(replayer, simulation, error->message);
    error->code = TB_OK;
    for (size_t i = 0; count > 1 && i < count; i++) {
        if (!apply(replayer, simulation, &commands[i], 1, error)) {
            return false;
        }
    }
    return true;
}

static bool apply_due_entries(tb_replayer *replayer, tb_simulation *simulation, tb_error *error) {
    for (; replayer->next_entry < replayer->page.entries.count; replayer->next_entry++) {
        const tb_msg_JournalEntry *entry = &replayer->page.entries.items[replayer->next_entry];
        if (entry->tick != tick_of(simulation)) {
            break;
        }
        if (!apply(replayer, simulation, entry->commands.items, entry->commands.count, error)) {
            return false;
        }
        replayer->command_count += entry->commands.count;
    }
    return true;
}

// A simulation keeps its changes until they are taken, and in a seek no one else does.
static bool step(tb_replayer *replayer, tb_simulation *simulation, bool is_seeking, tb_error *error) {
    const tb_world *world = tb_simulation_world(simulation);
    const tb_msg_JournalPage *page = &replayer->page;
    while (replayer->is_in_page || replayer->next_page < replayer->recording.pages.count) {
        if ((!replayer->is_in_page && !open_next_page(replayer, simulation, error)) ||
            !apply_due_entries(replayer, simulation, error)) {
            return false;
        }
        uint64_t done = tick_of(simulation) - page->first_tick;
        if (done < page->digests.count) {
            bool has_stepped = tb_simulation_step(simulation, error);
            if (has_stepped && tb_world_digest(world) != page->digests.items[done]) {
                diverge(replayer, simulation, "the bodies move otherwise than was recorded");
            }
            return has_stepped;
        }
        if (page->has_hash && replayer->divergence.code == TB_OK && tb_world_hash(world) != page->hash) {
            diverge(replayer, simulation, "the state's hash is not the one that was recorded");
        }
        replayer->is_in_page = false;
        if (is_seeking && !tb_simulation_take_changes(simulation, NULL, NULL, error)) {
            return false;
        }
    }
    replayer->is_at_end = true;
    return true;
}

bool tb_replayer_step(tb_replayer *replayer, tb_simulation *simulation, tb_error *error) {
    return step(replayer, simulation, false, error);
}

tb_simulation *tb_replayer_seek(tb_replayer *replayer, tb_seek seek, tb_compute compute, tb_error *error) {
    tb_simulation *simulation = tb_restore_start(&replayer->recording, compute, error);
    bool is_well = simulation != NULL;
    double start = tb_seconds();
    while (is_well && tick_of(simulation) < seek.tick && !replayer->is_at_end &&
           !(seek.stops_at_divergence && replayer->divergence.code != TB_OK)) {
        is_well = seek.stop && *seek.stop ? tb_fail(error, TB_UNAVAILABLE, "the replay was cancelled")
                                          : step(replayer, simulation, true, error);
    }
    replayer->seek_seconds = tb_seconds() - start;
    if (is_well && tb_simulation_take_changes(simulation, NULL, NULL, error)) {
        return simulation;
    }
    tb_simulation_destroy(simulation);
    return NULL;
}

bool tb_replayer_has_doubt(const tb_replayer *replayer, tb_error *warning) {
    if (replayer->other_engine[0]) {
        tb_warn_of_engine(warning, replayer->other_engine);
    }
    if (replayer->divergence.code == TB_OK) {
        return replayer->other_engine[0];
    }
    tb_error cause = *warning;
    tb_error_set(warning, TB_CONFLICT, "%s%s%s", replayer->divergence.message, replayer->other_engine[0] ? "; " : "",
                 replayer->other_engine[0] ? cause.message : "");
    return true;
}

void tb_replayer_free(tb_replayer *replayer) {
    tb_arena_free(&replayer->arena);
    tb_arena_free(&replayer->page_arena);
    *replayer = (tb_replayer){0};
}
