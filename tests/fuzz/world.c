#include "tests/fuzz/world.h"

#include "proto/schema.h"
#include "sim/cook/cook.h"
#include "sim/scene/checkpoint.h"
#include "sim/scene/limits.h"
#include "sim/shape/level_set.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/target.h"

enum {
    MOST_TICKS = 3,
    FINEST_GRID = 4,
};

tb_compute fuzz_compute(void) {
    return (tb_compute){.thread_count = 1, .simd = tb_simd_available()};
}

static void lighten_collision(tb_msg_Collision *collision) {
    tb_msg_Collision_Mode mode = collision->mode;
    if (mode == tb_msg_Collision_Mode_LEVEL_SET || mode == tb_msg_Collision_Mode_DECOMPOSE ||
        (mode == tb_msg_Collision_Mode_AUTO && collision->has_mode)) {
        collision->mode = tb_msg_Collision_Mode_HULL;
    }
}

static void lighten_part(void *context, const tb_message_type *type, void *message) {
    (void)context;
    if (type == &tb_type_Step && ((tb_msg_Step *)message)->ticks > MOST_TICKS) {
        ((tb_msg_Step *)message)->ticks = MOST_TICKS;
    } else if (type == &tb_type_Collision) {
        lighten_collision(message);
    } else if (type == &tb_type_LevelSet) {
        tb_msg_LevelSet *grid = message;
        grid->resolution = grid->has_resolution && grid->resolution < FINEST_GRID ? grid->resolution : FINEST_GRID;
        grid->has_resolution = true;
    }
}

void fuzz_lighten(const tb_message_type *type, void *message) {
    fuzz_walk(type, message, lighten_part, NULL);
}

static void note_fine_grid(void *is_found, const tb_message_type *type, void *message) {
    const tb_msg_LevelSet *grid = message;
    if (type == &tb_type_LevelSet && (!grid->has_resolution || (grid->resolution > FINEST_GRID &&
                                                                grid->resolution <= TB_LEVEL_SET_MAX_RESOLUTION))) {
        *(bool *)is_found = true;
    }
}

bool fuzz_has_fine_grid(const tb_message_type *type, tb_bytes encoded, tb_arena *arena) {
    bool is_found = false;
    void *message = tb_arena_alloc(arena, 1, type->size);
    if (message && tb_decode(type, encoded, arena, message, NULL)) {
        fuzz_walk(type, message, note_fine_grid, &is_found);
    }
    return is_found;
}

tb_simulation *fuzz_load(tb_bytes file, const tb_msg_ImportOptions *options, tb_arena *arena) {
    tb_msg_Scene scene;
    tb_error error = {0};
    tb_simulation *simulation = NULL;
    if (tb_import(&(tb_import_source){.content = file}, options, (tb_warnings){0}, arena, &scene, &error)) {
        fuzz_lighten(&tb_type_Scene, &scene);
        if (tb_cook(&scene, NULL, (tb_warnings){0}, (tb_progress){0}, arena, &error)) {
            simulation = tb_simulation_create(&scene, fuzz_compute(), &error);
        }
    }
    if (!simulation) {
        fuzz_refused(&error);
    }
    return simulation;
}

// Whatever we write, we must be able to read.
static void require_readable(const tb_message_type *type, const void *message, tb_arena *arena) {
    tb_error error;
    void *copy = tb_arena_alloc(arena, 1, type->size);
    REQUIRE_DONE(tb_decode(type, fuzz_encode(type, message, arena), arena, copy, &error), &error);
}

static bool apply_batch(tb_simulation *simulation, tb_bytes json, tb_arena *arena) {
    tb_msg_CommandBatch batch;
    tb_msg_BatchResult result;
    tb_error error = {0};
    if (!tb_decode_json(&tb_type_CommandBatch, json, arena, &batch, &error)) {
        return fuzz_refused(&error);
    }
    fuzz_lighten(&tb_type_CommandBatch, &batch);
    tb_simulation_set_paused(simulation, true);
    uint64_t before = tb_world_hash(tb_simulation_world(simulation));
    if (!tb_simulation_apply(simulation, &batch, NULL, arena, &result, &error)) {
        // A step that fails leaves what its batch did before it.
        const tb_world *world = tb_simulation_world(simulation);
        bool is_at_end = tb_world_tick(world) == TB_LAST_TICK && error.code == TB_TOO_LARGE;
        REQUIRE_DONE(tb_world_hash(world) == before || is_at_end, &error);
        return fuzz_refused(&error);
    }
    require_readable(&tb_type_BatchResult, &result, arena);
    return true;
}

bool fuzz_apply(tb_simulation *simulation, tb_bytes batches, tb_arena *arena) {
    bool is_accepted = true;
    while (batches.size) {
        is_accepted &= apply_batch(simulation, fuzz_cut(&batches, FUZZ_SEPARATOR), arena);
    }
    return is_accepted;
}

static void require_same_after_restore(tb_simulation *simulation, tb_arena *arena) {
    tb_bytes saved;
    tb_error error;
    REQUIRE_DONE(tb_simulation_save(simulation, arena, &saved, &error), &error);
    tb_simulation *twin = tb_simulation_restore(saved, 0, fuzz_compute(), &error);
    REQUIRE_DONE(twin, &error);
    REQUIRE(tb_simulation_step(simulation, NULL) == tb_simulation_step(twin, NULL));
    REQUIRE(tb_world_hash(tb_simulation_world(simulation)) == tb_world_hash(tb_simulation_world(twin)));
    tb_simulation_destroy(twin);
}

bool fuzz_exercise(tb_simulation *simulation, tb_arena *arena) {
    static const char step_and_ask[] =
        "{\"commands\": [{\"step\": {}}, {\"raycast\": {\"origin\": [0.1, 9, 0.2], \"direction\": [0, -1, 0], "
        "\"all\": true}}, {\"overlap\": {\"shape\": {\"sphere\": {\"radius\": 2}}, \"complex\": true}}]}";
    if (!simulation) {
        return false;
    }
    apply_batch(simulation, fuzz_text(step_and_ask), arena);
    tb_msg_State state;
    tb_error error;
    REQUIRE_DONE(tb_simulation_state(simulation, arena, &state, &error), &error);
    require_readable(&tb_type_State, &state, arena);
    require_same_after_restore(simulation, arena);
    tb_simulation_destroy(simulation);
    return true;
}

tb_simulation *fuzz_seed_world(tb_bytes seed, tb_arena *arena) {
    tb_simulation *simulation = fuzz_load(fuzz_cut(&seed, FUZZ_SEPARATOR), NULL, arena);
    REQUIRE_DONE(simulation && fuzz_apply(simulation, seed, arena), &fuzz_last_refusal);
    return simulation;
}
