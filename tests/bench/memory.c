// tumble_memory SCENE --ticks N
//
// Prints the memory that the engine holds for a scene after its ticks. Like a peer's figure, it leaves out the scene's
// description, which is dropped once the world is built.
#include "sim/dynamics/joint.h"
#include "tests/bench/load.h"
#include "tests/bench/resident.h"

// It shares the simulation's shapes. NULL, with `error` set, on failure.
static tb_world *copy_world(const tb_simulation *simulation, tb_error *error) {
    const tb_world *original = tb_simulation_world(simulation);
    tb_world_options options = tb_world_get_options(original);
    tb_world *world = tb_world_create(&options, error);
    bool done = world != NULL;
    for (tb_body_id id = 1; done && tb_body_exists(original, id); id++) {
        tb_body_options body = tb_simulation_body_options(simulation, id);
        done = tb_body_create(world, &body, error) != 0;
    }
    for (tb_joint_id id = 1; done && tb_joint_exists(original, id); id++) {
        done = tb_joint_create(world, tb_joint_get_options(original, id), error) != 0;
    }
    if (world && !done) {
        tb_world_destroy(world);
    }
    return done ? world : NULL;
}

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
    malloc_trim(
        0); // as before a peer's world is built, so that room which is reserved and never touched is not counted
    tb_world *world = simulation ? copy_world(simulation, &error) : NULL;
    tb_simulation_destroy(simulation);
    malloc_trim(0);
    bool done = world != NULL;
    for (long ticks = strtol(argv[3], NULL, 10); done && ticks > 0; ticks--) {
        done = tb_world_step(world, &error);
    }
    if (done) {
        printf("{\"held_bytes\":%ld}\n", resident_bytes() - before);
    } else {
        fprintf(stderr, "tumble_memory: %s: %s\n", argv[1], error.message);
    }
    if (world) {
        tb_world_destroy(world);
    }
    return done ? 0 : 1;
}
