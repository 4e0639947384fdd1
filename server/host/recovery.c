#include "server/host/recovery.h"

#include "server/host/log.h"

#include <inttypes.h>

typedef struct newcomer {
    const char *name;
    tb_put_kind kind;
    tb_stored_world stored;
    tb_replayer replayer;
    tb_answers answers;
} newcomer;

static tb_store *store_of(tb_host *host) {
    return tb_host_facilities(host)->scribe.store;
}

// Takes the simulation, which may be NULL after a failure, and frees the rest. NULL on failure.
static tb_hosted *host_world(tb_host *host, newcomer *world, tb_simulation *simulation, tb_error *error) {
    tb_timeline timeline;
    bool is_open = simulation && tb_timeline_open(&timeline, tb_host_facilities(host), &world->stored, simulation,
                                                  &world->replayer, &world->answers, error);
    tb_replayer_free(&world->replayer);
    tb_answers_free(&world->answers);
    return is_open ? tb_host_put(host, world->name, timeline, error) : NULL;
}

static uint64_t tick_of_recovery(const tb_stored_world *stored) {
    return stored->history.playback ? stored->history.start_tick : UINT64_MAX;
}

bool tb_read_for_recovery(tb_store *store, const char *name, tb_stored_world *stored, tb_replayer *replayer,
                          tb_answers *answers, tb_error *error) {
    return tb_store_find(store, name, stored, error) &&
           tb_store_read(store, stored, (tb_span){tick_of_recovery(stored), UINT64_MAX, false}, &replayer->arena,
                         &replayer->recording, error) &&
           tb_store_read_answers(store, stored->branch, answers, error);
}

tb_simulation *tb_replay_for_recovery(const tb_stored_world *stored, tb_replayer *replayer, const atomic_bool *stop,
                                      tb_compute compute, tb_error *error) {
    tb_simulation *simulation =
        tb_replayer_seek(replayer, (tb_seek){.tick = tick_of_recovery(stored), .stop = stop}, compute, error);
    if (simulation && stored->history.playback) {
        tb_simulation_set_paused(simulation, true);
    }
    return simulation;
}

static tb_simulation *replay(tb_host *host, newcomer *world, tb_error *error) {
    if (!tb_host_check_room(host, world->name, error) ||
        !tb_read_for_recovery(store_of(host), world->name, &world->stored, &world->replayer, &world->answers, error)) {
        return NULL;
    }
    return tb_replay_for_recovery(&world->stored, &world->replayer, NULL, tb_host_facilities(host)->compute, error);
}

static bool recover(tb_host *host, const char *name, tb_error *error) {
    newcomer world = {.name = name};
    tb_simulation *simulation = replay(host, &world, error);
    tb_error warning = {0};
    if (!tb_replayer_has_doubt(&world.replayer, &warning) && world.stored.other_engine[0]) {
        tb_warn_of_engine(&warning, world.stored.other_engine);
    }
    tb_hosted *hosted = host_world(host, &world, simulation, error);
    if (!hosted) {
        return tb_store_blame(store_of(host), name, error);
    }
    hosted->roster.has_absentees = true;
    tb_log(TB_LOG_INFO, "world \"%s\" is back at tick %" PRIu64 ", %s, with %u bodies", name, hosted->info.tick,
           hosted->info.paused ? "paused" : "running", hosted->info.body_count);
    if (warning.message[0]) {
        tb_log(TB_LOG_WARNING, "world \"%s\": %s", name, warning.message);
    }
    return true;
}

static bool recover_departure(void *host, const char *name, const tb_departure *departure, bool is_settled,
                              tb_error *error) {
    if (is_settled) {
        return tb_host_forward(host, name, &departure->to, error);
    }
    tb_hosted *world = tb_host_find(host, name, NULL);
    if (world) {
        tb_hosted_fence(world, departure);
        tb_log(TB_LOG_WARNING, "world \"%s\" is stopped until `tumble drain` settles its hand-over to %s", name,
               departure->to.url);
    }
    return true;
}

bool tb_recover_worlds(tb_host *host, tb_error *error) {
    tb_arena arena = {0};
    tb_names names = {0};
    bool is_well = tb_store_list(store_of(host), &arena, &names, error);
    for (size_t i = 0; is_well && i < names.count; i++) {
        is_well = recover(host, names.items[i], error);
    }
    tb_arena_free(&arena);
    return is_well && tb_store_visit_departures(store_of(host), recover_departure, host, error);
}

static bool put(void *context, tb_store *store, tb_error *error) {
    newcomer *world = context;
    return tb_store_put(store, world->name, world->kind, &world->replayer.recording, error) &&
           tb_store_find(store, world->name, &world->stored, error);
}

static bool found(tb_host *host, newcomer *world, tb_simulation *simulation, bool is_recorded, tb_error *error) {
    if (!is_recorded || !tb_host_check_room(host, world->name, error) ||
        !tb_store_commit(store_of(host), put, world, error)) {
        tb_simulation_destroy(simulation);
        simulation = NULL;
    }
    const tb_hosted *hosted = host_world(host, world, simulation, error);
    if (hosted) {
        tb_log(TB_LOG_INFO, "world \"%s\" created, with %u bodies", hosted->name, hosted->info.body_count);
    }
    return hosted != NULL;
}

bool tb_found_world(tb_host *host, const char *name, tb_simulation *simulation, tb_error *error) {
    newcomer world = {.name = name, .kind = TB_PUT_WORLD};
    bool is_recorded = tb_record_start(simulation, &world.replayer.arena, &world.replayer.recording, error);
    return found(host, &world, simulation, is_recorded, error);
}

bool tb_found_playback(tb_host *host, const char *name, tb_bytes file, tb_error *error) {
    newcomer world = {.name = name, .kind = TB_PUT_RECORDING};
    tb_msg_Recording *recording = &world.replayer.recording;
    tb_simulation *simulation = tb_open_recording(file, &world.replayer.arena, recording, error)
                                    ? tb_restore_start(recording, tb_host_facilities(host)->compute, error)
                                    : NULL;
    if (simulation) {
        tb_simulation_set_paused(simulation, false);
    }
    if (simulation && tb_other_engine(recording)) {
        tb_error warning;
        tb_warn_of_engine(&warning, tb_other_engine(recording));
        tb_log(TB_LOG_WARNING, "world \"%s\": %s", name, warning.message);
    }
    return found(host, &world, simulation, simulation != NULL, error);
}
