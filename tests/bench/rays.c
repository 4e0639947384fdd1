// tumble_rays SCENE --ticks N --rays FILE
//
// Steps the scene, then casts each ray of FILE: seven floats, for the origin, the unit direction and the length. Prints
// the processor time that took, and the body and distance of each first hit, or zeros for a miss.
#include "sim/base/array.h"
#include "sim/dynamics/query.h"
#include "tests/bench/load.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct shot {
    tb_ray ray;
    tb_body_id body;
    float distance;
} shot;

typedef TB_ARRAY(shot) volley;

static bool read_rays(const char *path, volley *shots, tb_error *error) {
    FILE *file = fopen(path, "rb");
    bool is_read = file != NULL;
    for (tb_ray ray; is_read && !feof(file) && fread(&ray, sizeof ray, 1, file) == 1;) {
        is_read = tb_push(shots, (shot){.ray = ray});
    }
    if (file) {
        fclose(file);
    }
    return (is_read && shots->count > 0) || tb_fail(error, TB_NOT_FOUND, "no rays can be read from %s", path);
}

static void cast(const tb_world *world, volley *shots) {
    tb_query_filter filter = tb_query_defaults();
    clock_t start = clock();
    for (size_t index = 0; index < shots->count; index++) {
        tb_hit hit;
        if (tb_world_raycast(world, shots->items[index].ray, &filter, &hit, 1) > 0) {
            shots->items[index].body = hit.body;
            shots->items[index].distance = hit.distance;
        }
    }
    printf("{\"ray_seconds\":%.9g,\"hits\":[", (double)(clock() - start) / CLOCKS_PER_SEC);
    for (size_t index = 0; index < shots->count; index++) {
        printf("%s[%u,%.9g]", index ? "," : "", (unsigned)shots->items[index].body,
               (double)shots->items[index].distance);
    }
    puts("]}");
}

int main(int argc, char **argv) {
    if (argc != 6 || strcmp(argv[2], "--ticks") != 0 || strcmp(argv[4], "--rays") != 0) {
        fputs("usage: tumble_rays SCENE --ticks N --rays FILE\n", stderr);
        return 2;
    }
    tb_arena arena = {0};
    tb_error error;
    volley shots = {0};
    tb_simulation *simulation = load_simulation(argv[1], &arena, &error);
    bool done = simulation && read_rays(argv[5], &shots, &error);
    for (long ticks = strtol(argv[3], NULL, 10); done && ticks > 0; ticks--) {
        done = tb_simulation_step(simulation, &error);
    }
    if (done) {
        cast(tb_simulation_world(simulation), &shots);
    } else {
        fprintf(stderr, "tumble_rays: %s: %s\n", argv[1], error.message);
    }
    if (simulation) {
        tb_simulation_destroy(simulation);
    }
    tb_array_free(&shots);
    tb_arena_free(&arena);
    return done ? 0 : 1;
}
