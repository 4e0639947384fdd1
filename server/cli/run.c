// `tumble run`: steps a scene as fast as it can, with no network.
#include "server/cli/events.h"
#include "server/cli/files.h"
#include "server/cli/offline.h"
#include "sim/base/clock.h"
#include "sim/scene/checkpoint.h"

#include <inttypes.h>

// The tick stays a number that any JSON reader holds exactly.
#define MOST_TICKS (UINT64_C(1) << 52)

// Of each kind. The rest are only counted, so that a long run does not end out of memory.
#define MOST_EVENTS 1000000

typedef struct run_request {
    uint64_t ticks, warmup;
    bool json, profile;
    const char *out, *checkpoint;
    tb_event_log events;
} run_request;

static bool step(tb_offline *offline, uint64_t ticks, tb_error *error) {
    for (uint64_t i = 0; i < ticks; i++) {
        if (!tb_simulation_step(offline->simulation, error)) {
            return tb_fail_at(error, "%s: tick %" PRIu64, offline->path,
                              tb_world_tick(tb_simulation_world(offline->simulation)));
        }
    }
    return true;
}

static void print_profile(const tb_msg_State *state, uint64_t ticks) {
    printf("\n%-14s %10s %6s\n", "stage", "ms a tick", "share");
    for (size_t i = 0; ticks > 0 && i < state->profile.stages.count; i++) {
        const tb_msg_StageTime *stage = &state->profile.stages.items[i];
        printf("%-14s %10.4f %5.1f%%\n", stage->name, 1000 * stage->seconds / (double)ticks,
               100 * stage->seconds / state->step_seconds);
    }
}

static void print_summary(const tb_offline *offline, uint64_t ticks, const tb_msg_State *state) {
    const tb_world *world = tb_simulation_world(offline->simulation);
    tb_world_counts counts = tb_world_count(world);
    tb_print_events(state->events.items, state->events.count, state->events_dropped);
    printf("tick    %" PRIu64 " (%g s simulated)\n", state->tick,
           (double)state->tick / tb_world_get_options(world).tick_hz);
    printf("bodies  %zu (%zu awake)\n", counts.bodies, counts.awake_bodies);
    printf("joints  %zu\n", counts.joints);
    printf("hash    %s\n", state->hash);
    if (ticks) {
        printf("time    %.3f s (%.3f ms a tick; %d thread%s, %s)\n", state->step_seconds,
               1000 * state->step_seconds / (double)ticks, offline->compute.thread_count,
               tb_plural((uint64_t)offline->compute.thread_count), tb_simd_name(offline->compute.simd));
    }
    if (state->has_profile) {
        print_profile(state, ticks);
    }
}

static void add_profile(tb_profile profile, tb_msg_StageTime stages[TB_PHASE_COUNT], tb_msg_State *state) {
    for (tb_phase phase = 0; phase < TB_PHASE_COUNT; phase++) {
        stages[phase] = (tb_msg_StageTime){.name = tb_phase_name(phase), .seconds = profile.seconds[phase]};
    }
    state->has_profile = true;
    state->profile.stages.items = stages;
    state->profile.stages.count = TB_PHASE_COUNT;
}

static bool save_checkpoint(tb_offline *offline, const char *path, tb_error *error) {
    tb_bytes content;
    return tb_simulation_save(offline->simulation, &offline->arena, &content, error) &&
           tb_save_file(path, tb_write_bytes, &content, error);
}

static bool run(tb_offline *offline, run_request *request, tb_error *error) {
    // The simulation has its own copy of the scene.
    tb_arena_free(&offline->arena);
    if (!step(offline, request->warmup, error)) {
        return false;
    }
    tb_simulation_take_profile(offline->simulation);
    tb_event_log *events = &request->events;
    tb_simulation_listen(offline->simulation, (tb_listener){events->kinds, tb_event_log_add, events});
    double start = tb_seconds();
    if (!step(offline, request->ticks, error)) {
        return false;
    }
    double seconds = request->ticks ? tb_seconds() - start : 0;

    tb_msg_State state;
    if (!tb_simulation_state(offline->simulation, &offline->arena, &state, error) ||
        (events->kinds && !tb_put_events_in_state(events, &offline->arena, &state, error)) ||
        (request->checkpoint && !save_checkpoint(offline, request->checkpoint, error))) {
        return false;
    }
    state.has_step_seconds = true;
    state.step_seconds = seconds;
    tb_msg_StageTime stages[TB_PHASE_COUNT];
    if (request->profile) {
        add_profile(tb_simulation_take_profile(offline->simulation), stages, &state);
    }
    tb_bytes line = {0};
    if ((request->json || request->out) && !tb_json_line(&tb_type_State, &state, &offline->arena, &line, error)) {
        return false;
    }
    if (request->json) {
        fwrite(line.data, 1, line.size, stdout);
    } else {
        print_summary(offline, request->ticks, &state);
    }
    return !request->out || tb_save_file(request->out, tb_write_bytes, &line, error);
}

int tb_run_main(int argc, char **argv) {
    tb_offline offline = {0};
    run_request request = {.events.limit = MOST_EVENTS};
    const tb_flag flags[] = {
        {"ticks", "N", "how many ticks to step and time; may be 0", tb_set_number, &request.ticks, .max = MOST_TICKS,
         .required = true},
        TB_NUMBER_FLAG("warmup", &request.warmup, 0, MOST_TICKS, "ticks to step first, which are not timed"),
        TB_SWITCH_FLAG("json", &request.json, "print the final state as JSON"),
        TB_SWITCH_FLAG("profile", &request.profile, "also give the time in each stage of the step"),
        TB_TEXT_FLAG("out", "FILE", &request.out, "write the final state to a file as JSON"),
        TB_TEXT_FLAG("checkpoint", "FILE", &request.checkpoint,
                     "save the world after the last tick, to use as a SCENE"),
        TB_EVENTS_FLAG(&request.events.kinds),
        TB_THREADS_FLAG(&offline.threads),
        TB_IMPORT_FLAGS(&offline.options),
    };
    const tb_syntax syntax = {"SCENE",        1, 1, "Steps a scene as fast as it can, with no network.", flags,
                              TB_COUNT(flags)};
    tb_operands operands;
    int exit_code = TB_EXIT_DONE;
    if (!tb_parse_arguments(&syntax, argc, argv, &operands, &exit_code)) {
        return exit_code;
    }
    offline.path = operands.items[0];
    tb_error error;
    bool is_done = tb_check_output(request.out, offline.path, &error) &&
                   tb_check_output(request.checkpoint, offline.path, &error) && tb_offline_open(&offline, &error) &&
                   run(&offline, &request, &error);
    tb_offline_close(&offline);
    tb_event_log_clear(&request.events);
    return is_done ? TB_EXIT_DONE : tb_exit_failed(&error);
}
