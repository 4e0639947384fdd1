#include "tests/bench/load.h"

#include <stdio.h>
#include <stdlib.h>

tb_simulation *load_simulation(const char *path, tb_arena *arena, tb_error *error) {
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
