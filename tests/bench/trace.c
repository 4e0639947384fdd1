// tumble_trace SCENE --ticks N
//
// Prints the State after every tick, a line each, for the benchmark's figures that look for the worst moment.
#include "sim/scene/simulation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tb_simulation *load(const char *path, tb_arena *arena, tb_error *error) {
    FILE *file = fopen(path, "rb");
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size = file ? getdelim(&text, &capacity, '\0', file) : -1;
    tb_msg_Scene scene;
    bool loaded = size < 0 ? tb_fail(error, TB_NOT_FOUND, "it cannot be read")
                           : tb_decode_json(&tb_type_Scene, (tb_bytes){(const uint8_t *)text, (size_t)size}, arena,
                                            &scene, error);
    free(text);
    if (file) {
        fclose(file);
    }
    tb_compute compute = {.thread_count = 1};
    if (!loaded || !tb_simd_capped(getenv("TUMBLE_SIMD"), &compute.simd, error)) {
        return NULL;
    }
    return tb_simulation_create(&scene, compute, error);
}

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
    tb_simulation *simulation = load(argv[1], &arena, &error);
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
