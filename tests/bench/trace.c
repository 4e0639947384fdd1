// tumble_trace SCENE --ticks N
//
// Prints the State after every tick, a line each, for the benchmark's figures that look for the worst moment.
#include "tests/bench/load.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool trace(tb_simulation *simulation, long ticks, tb_arena *arena, tb_error *error) {
    for (long tick = 0; tick < ticks; tick++) {
        tb_msg_State state;
        tb_bytes line;
        tb_arena_reset(arena);
        if (!tb_simulation_step(simulation, error) || !tb_simulation_state(simulation, arena, &state, error) ||
            !tb_encode_json(&tb_type_State, &state, TB_JSON_FULL, arena, &line, error)) {
            return false;
        }
        puts((const char *)line.data);
    }
    return true;
}

int main(int argc, char **argv) {
    long ticks = argc == 4 && strcmp(argv[2], "--ticks") == 0 ? strtol(argv[3], NULL, 10) : 0;
    if (ticks < 1) {
        fputs("usage: tumble_trace SCENE --ticks N\n", stderr);
        return 2;
    }
    tb_arena arena = {0};
    tb_error error;
    tb_simulation *simulation = load_simulation(argv[1], &arena, &error);
    bool done = simulation && trace(simulation, ticks, &arena, &error);
    if (!done) {
        fprintf(stderr, "tumble_trace: %s: %s\n", argv[1], error.message);
    }
    if (simulation) {
        tb_simulation_destroy(simulation);
    }
    tb_arena_free(&arena);
    return done ? 0 : 1;
}
