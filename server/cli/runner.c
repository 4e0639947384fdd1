#include "server/cli/runner.h"

#include "server/cli/progress_line.h"
#include "sim/base/clock.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

static volatile sig_atomic_t is_interrupted;

static void interrupt(int signal_number) {
    (void)signal_number;
    is_interrupted = true;
}

// The first signal lets the records be finished, and a second ends the program at once.
static void catch_signals(void) {
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < TB_COUNT(numbers); i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) { // as under nohup
            sigaction(numbers[i], &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESETHAND | SA_RESTART},
                      NULL);
        }
    }
}

static const tb_world *world_of(const tb_runner *runner) {
    return tb_simulation_world(runner->offline.simulation);
}

static bool keep_answer(tb_runner *runner, const tb_msg_BatchResult *result, tb_error *error) {
    tb_bytes text;
    if (!tb_encode_json(&tb_type_BatchResult, result, TB_JSON_FULL, &runner->script.scratch, &text, error)) {
        return false;
    }
    if ((runner->answers.count > 0 && !tb_push(&runner->answers, ',')) ||
        !tb_reserve(&runner->answers, runner->answers.count + text.size)) {
        return tb_fail_memory(error);
    }
    memcpy(runner->answers.items + runner->answers.count, text.data, text.size);
    runner->answers.count += text.size;
    return true;
}

static bool deliver(tb_runner *runner, const tb_msg_BatchResult *result, bool is_answer, tb_error *error) {
    if (runner->recorder.records[TB_RECORD_RESULTS].path || (is_answer && !runner->keeps_answers)) {
        return tb_recorder_write_result(&runner->recorder, result, error);
    }
    return !is_answer || keep_answer(runner, result, error);
}

static bool apply_due_commands(tb_runner *runner, tb_error *error) {
    tb_offline *offline = &runner->offline;
    while (tb_script_next_tick(&runner->script) == tb_world_tick(world_of(runner))) {
        tb_msg_BatchResult result;
        bool is_answer = false;
        // Until its changes are taken, a simulation holds on to what has been removed.
        if (!tb_script_apply_next(&runner->script, offline->simulation, offline->compute, &result, &is_answer, error) ||
            !deliver(runner, &result, is_answer, error) ||
            !tb_simulation_take_changes(offline->simulation, NULL, NULL, error)) {
            return false;
        }
    }
    return true;
}

static bool step(tb_runner *runner, tb_progress_line *progress, uint64_t done, tb_error *error) {
    double start = tb_seconds();
    bool has_stepped = is_interrupted ? tb_fail(error, TB_UNAVAILABLE, "stopped by a signal")
                                      : tb_simulation_step(runner->offline.simulation, error);
    runner->step_seconds += tb_seconds() - start;
    if (progress->is_terminal) {
        tb_show_progress(progress, (float)((double)done / (double)(runner->warmup + runner->ticks)));
    }
    return has_stepped || tb_fail_at(error, "%s: tick %" PRIu64, runner->offline.path, tb_world_tick(world_of(runner)));
}

static bool warm_up(tb_runner *runner, tb_progress_line *progress, tb_error *error) {
    for (uint64_t done = 0; done < runner->warmup; done++) {
        if (!apply_due_commands(runner, error) || !step(runner, progress, done, error)) {
            return false;
        }
    }
    runner->step_seconds = 0;
    tb_simulation_take_profile(runner->offline.simulation);
    return true;
}

// A command that is still to come may wake the world.
static bool is_over(const tb_runner *runner) {
    uint64_t left = runner->ticks - runner->ticks_run;
    return left == 0 || (runner->until_asleep && tb_world_count(world_of(runner)).awake_bodies == 0 &&
                         tb_script_next_tick(&runner->script) > tb_world_tick(world_of(runner)) + left);
}

static bool play(tb_runner *runner, tb_progress_line *progress, tb_error *error) {
    tb_simulation *simulation = runner->offline.simulation;
    tb_simulation_listen(simulation, (tb_listener){runner->events.kinds, tb_event_log_add, &runner->events});
    for (; apply_due_commands(runner, error); runner->ticks_run++) {
        bool is_last = is_over(runner);
        if ((is_last || runner->ticks_run % runner->every == 0) &&
            !tb_recorder_sample(&runner->recorder, simulation, error)) {
            return false;
        }
        if (is_last) {
            return true;
        }
        if (!step(runner, progress, runner->warmup + runner->ticks_run, error)) {
            return false;
        }
    }
    return false;
}

static bool check_start(const tb_runner *runner, tb_error *error) {
    const tb_script *script = &runner->script;
    uint64_t tick = tb_world_tick(world_of(runner));
    if (tb_script_next_tick(script) < tick) {
        return tb_fail(error, TB_INVALID, "%s: line %zu: tick %" PRIu64 " is past, since the scene is at tick %" PRIu64,
                       script->path, script->cues.items[0].line, script->cues.items[0].tick, tick);
    }
    return true;
}

static void warn_of_leftovers(const tb_runner *runner) {
    const tb_script *script = &runner->script;
    tb_error warning;
    if (script->next < script->cues.count) {
        tb_error_set(&warning, TB_OK, "%s: line %zu: the run ended before tick %" PRIu64, script->path,
                     script->cues.items[script->next].line, script->cues.items[script->next].tick);
        tb_print_warning(NULL, warning.message);
    }
    if (!tb_recorder_check_choices(&runner->recorder, &warning)) {
        tb_print_warning(NULL, warning.message);
    }
}

static bool open_records(tb_runner *runner, tb_error *error) {
    return tb_recorder_open(&runner->recorder, runner->offline.simulation, error) &&
           (runner->script.creates_bodies || tb_recorder_check_choices(&runner->recorder, error) ||
            tb_fail_at(error, "%s", runner->offline.path));
}

bool tb_runner_run(tb_runner *runner, tb_error *error) {
    catch_signals();
    if (!check_start(runner, error) || !open_records(runner, error)) {
        return false;
    }
    tb_progress_line progress = tb_begin_progress_line(runner->offline.path);
    progress.doing = "running";
    bool is_done = warm_up(runner, &progress, error) && play(runner, &progress, error);
    tb_end_progress_line(&progress);
    if (is_done) {
        warn_of_leftovers(runner);
    }
    return tb_recorder_finish(&runner->recorder, is_done ? error : NULL) && is_done;
}

void tb_runner_free(tb_runner *runner) {
    tb_recorder_free(&runner->recorder);
    tb_script_free(&runner->script);
    tb_event_log_clear(&runner->events);
    tb_array_free(&runner->answers);
    tb_offline_close(&runner->offline);
}
