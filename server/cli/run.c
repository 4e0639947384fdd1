// `tumble run`: steps a scene as fast as it can, with no network.
#include "server/cli/events.h"
#include "server/cli/runner.h"
#include "sim/scene/checkpoint.h"

#include <inttypes.h>
#include <string.h>

// The tick stays a number that any JSON reader holds exactly.
#define MOST_TICKS (UINT64_C(1) << 52)

// Of each kind. The rest are only counted, so that a long run does not end out of memory.
#define MOST_EVENTS 1000000

typedef struct run_request {
    bool json, profile;
    const char *commands, *out, *checkpoint;
} run_request;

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

static bool save_checkpoint(tb_offline *offline, const char *path, tb_error *error) {
    tb_bytes content;
    return tb_simulation_save(offline->simulation, &offline->arena, &content, error) &&
           tb_save_file(path, tb_write_bytes, &content, error);
}

// State has no field for them, because the messages of commands are built on its own.
static bool add_answers(tb_runner *runner, tb_bytes *line, tb_error *error) {
    static const char opening[] = ",\"results\":[";
    static const char closing[] = "]}\n";
    size_t kept = line->size - strlen("}\n");
    char *text = TB_NEW(&runner->offline.arena, char, kept + sizeof opening + runner->answers.count + sizeof closing);
    if (!text) {
        return tb_fail_memory(error);
    }
    memcpy(text, line->data, kept);
    char *answers = stpcpy(text + kept, opening);
    memcpy(answers, runner->answers.items, runner->answers.count);
    const char *end = stpcpy(answers + runner->answers.count, closing);
    *line = (tb_bytes){(const uint8_t *)text, (size_t)(end - text)};
    return true;
}

static bool report(tb_runner *runner, const run_request *request, tb_error *error) {
    tb_offline *offline = &runner->offline;
    tb_msg_State state;
    if (!tb_simulation_state(offline->simulation, &offline->arena, &state, error) ||
        (runner->events.kinds && !tb_put_events_in_state(&runner->events, &offline->arena, &state, error)) ||
        (request->checkpoint && !save_checkpoint(offline, request->checkpoint, error))) {
        return false;
    }
    state.has_step_seconds = true;
    state.step_seconds = runner->step_seconds;
    state.has_profile = request->profile;
    tb_profile profile = tb_simulation_take_profile(offline->simulation);
    if (!tb_describe_profile(&profile, &offline->arena, &state.profile)) {
        return tb_fail_memory(error);
    }
    tb_bytes line = {0};
    if ((request->json || request->out) && (!tb_json_line(&tb_type_State, &state, &offline->arena, &line, error) ||
                                            (runner->answers.count && !add_answers(runner, &line, error)))) {
        return false;
    }
    if (request->json) {
        fwrite(line.data, 1, line.size, stdout);
    } else {
        print_summary(offline, runner->ticks_run, &state);
    }
    return !request->out || tb_save_file(request->out, tb_write_bytes, &line, error);
}

static bool check_outputs(const tb_runner *runner, const run_request *request, tb_error *error) {
    const char *paths[3 + TB_RECORD_COUNT] = {request->commands, request->out, request->checkpoint};
    for (size_t i = 0; i < TB_RECORD_COUNT; i++) {
        paths[3 + i] = runner->recorder.records[i].path;
    }
    for (size_t i = 1; i < TB_COUNT(paths); i++) {
        if (!tb_check_output(paths[i], runner->offline.path, error)) {
            return false;
        }
        for (size_t before = 0; before < i; before++) {
            if (tb_is_one_file(paths[i], paths[before])) {
                return tb_fail(error, TB_INVALID, "%s: two flags name this file", paths[i]);
            }
        }
    }
    return true;
}

static bool run(tb_runner *runner, const run_request *request, tb_error *error) {
    if (!check_outputs(runner, request, error) ||
        (request->commands && !tb_script_load(&runner->script, request->commands, error)) ||
        !tb_offline_open(&runner->offline, error)) {
        return false;
    }
    tb_arena_free(&runner->offline.arena); // the simulation has its own copy of the scene
    if (!runner->script.asks_about_past) {
        tb_simulation_keep_no_past(runner->offline.simulation);
    }
    runner->keeps_answers = request->json;
    return tb_runner_run(runner, error) && report(runner, request, error);
}

int tb_run_main(int argc, char **argv) {
    tb_runner runner = {.every = 1, .events.limit = MOST_EVENTS};
    run_request request = {0};
    const tb_flag flags[] = {
        {"ticks", "N", "how many ticks to step and time; may be 0", tb_set_number, &runner.ticks, .max = MOST_TICKS,
         .required = true},
        TB_SWITCH_FLAG("until-asleep", &runner.until_asleep,
                       "stop sooner, once all is asleep and no command is to come"),
        TB_NUMBER_FLAG("warmup", &runner.warmup, 0, MOST_TICKS, "ticks to step first, which are not timed or recorded"),
        TB_SWITCH_FLAG("json", &request.json, "print the final state as JSON"),
        TB_SWITCH_FLAG("profile", &request.profile, "also give the time in each stage of the step"),
        TB_TEXT_FLAG("out", "FILE", &request.out, "write the final state to a file as JSON"),
        TB_TEXT_FLAG("checkpoint", "FILE", &request.checkpoint,
                     "save the world after the last tick, to use as a SCENE"),
        TB_EVENTS_FLAG(&runner.events.kinds),
        TB_TEXT_FLAG("commands", "FILE", &request.commands, "apply each line's {\"tick\": N, \"commands\": [...]}"),
        TB_RECORDER_FLAGS(&runner.recorder),
        TB_NUMBER_FLAG("every", &runner.every, 1, MOST_TICKS, "ticks from one record to the next (default: 1)"),
        TB_THREADS_FLAG(&runner.offline.threads),
        TB_IMPORT_FLAGS(&runner.offline.options),
    };
    const tb_syntax syntax = {"SCENE",        1, 1, "Steps a scene as fast as it can, with no network.", flags,
                              TB_COUNT(flags)};
    tb_operands operands;
    int exit_code = TB_EXIT_DONE;
    if (tb_parse_arguments(&syntax, argc, argv, &operands, &exit_code)) {
        runner.offline.path = operands.items[0];
        tb_error error;
        exit_code = run(&runner, &request, &error) ? TB_EXIT_DONE : tb_exit_failed(&error);
    }
    tb_runner_free(&runner);
    return exit_code;
}
