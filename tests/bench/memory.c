// tumble_memory SCENE --ticks N
//
// Prints the memory that a simulation holds after its ticks.
#include "tests/bench/load.h"
#include "tests/bench/resident.h"

int main(int argc, char **argv) {
    if (argc != 4 || strcmp(argv[2], "--ticks") != 0) {
        fputs("usage: tumble_memory SCENE --ticks N\n", stderr);
        return 2;
    }
    long before = resident_bytes();
    tb_arena arena = {0};
    tb_error error;
    tb_simulation *simulation = load_simulation(argv[1], &arena, &error);
    tb_arena_free(&arena);
    bool done = simulation != NULL;
    for (long ticks = strtol(argv[3], NULL, 10); done && ticks > 0; ticks--) {
        done = tb_simulation_step(simulation, &error);
    }
    if (done) {
        printf("{\"held_bytes\":%ld}\n", resident_bytes() - before);
    } else {
        fprintf(stderr, "tumble_memory: %s: %s\n", argv[1], error.message);
    }
    if (simulation) {
        tb_simulation_destroy(simulation);
    }
    return done ? 0 : 1;
}
