// `tumble replay`: plays a recording as fast as it can, and checks each tick against what was recorded.
#include "server/cli/files.h"
#include "server/cli/offline.h"
#include "server/store/replayer.h"

#include <inttypes.h>

typedef struct settings {
    const char *path;
    uint64_t threads;
    bool json;
} settings;

static bool print_result(const settings *chosen, tb_replayer *replayer, const tb_simulation *simulation,
                         tb_error *error) {
    tb_msg_State state;
    tb_bytes line;
    if (!tb_simulation_state(simulation, &replayer->arena, &state, error) ||
        (chosen->json && !tb_json_line(&tb_type_State, &state, &replayer->arena, &line, error))) {
        return false;
    }
    if (chosen->json) {
        fwrite(line.data, 1, line.size, stdout);
    } else {
        printf("Ticks %" PRIu64 " to %" PRIu64 ", with %" PRIu64
               " command%s, replay as recorded. The last hash is %s.\n",
               replayer->recording.keyframes.items[0].tick, state.tick, replayer->command_count,
               tb_plural(replayer->command_count), state.hash);
    }
    return true;
}

static bool verify(const settings *chosen, tb_bytes content, tb_compute compute, tb_replayer *replayer,
                   tb_error *error) {
    tb_seek to_end = {.tick = UINT64_MAX, .stops_at_divergence = true};
    tb_simulation *simulation = tb_open_recording(content, &replayer->arena, &replayer->recording, error)
                                    ? tb_replayer_seek(replayer, to_end, compute, error)
                                    : NULL;
    tb_error doubt = {0};
    bool is_same = simulation && replayer->divergence.code == TB_OK;
    if (simulation && tb_replayer_has_doubt(replayer, &doubt) && is_same) {
        tb_print_warning(NULL, doubt.message);
    } else if (simulation && !is_same) {
        *error = doubt;
    }
    bool is_done = is_same && print_result(chosen, replayer, simulation, error);
    tb_simulation_destroy(simulation);
    return is_done || tb_fail_at(error, "%s", chosen->path);
}

int tb_replay_main(int argc, char **argv) {
    settings chosen = {0};
    const tb_flag flags[] = {
        TB_SWITCH_FLAG("json", &chosen.json, "print the final state as JSON"),
        TB_THREADS_FLAG(&chosen.threads),
    };
    const tb_syntax syntax = {
        .operands = "RECORDING",
        .min_operands = 1,
        .max_operands = 1,
        .about = "Replays a recording, and fails at the first tick that is not as it was recorded.",
        .flags = flags,
        .flag_count = TB_COUNT(flags),
    };
    tb_operands operands;
    int exit_code = TB_EXIT_DONE;
    if (!tb_parse_arguments(&syntax, argc, argv, &operands, &exit_code)) {
        return exit_code;
    }
    chosen.path = operands.items[0];
    tb_error error = {0};
    tb_compute compute = {0};
    tb_replayer replayer = {0};
    tb_bytes content;
    bool is_verified = tb_load_file(chosen.path, &replayer.arena, &content, &error) &&
                       tb_start_compute(chosen.threads, &compute, &error) &&
                       verify(&chosen, content, compute, &replayer, &error);
    tb_replayer_free(&replayer);
    tb_pool_destroy(compute.pool);
    return is_verified ? TB_EXIT_DONE : tb_exit_failed(&error);
}
