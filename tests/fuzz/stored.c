// The targets for files that Tumble writes.
#include "server/store/replayer.h"
#include "sim/scene/cooked_file.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/seal.h"
#include "tests/fuzz/stage.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/world.h"

enum {
    MOST_REPLAYED_TICKS = 16
};

// Nothing is cooked here, as when the server takes a scene back from its importer.
static bool run_cooked(tb_bytes input, tb_arena *arena) {
    tb_msg_Scene scene;
    tb_error error = {0};
    if (!tb_decode_cooked_file(fuzz_reseal(input, arena), arena, &scene, &error)) {
        return fuzz_refused(&error);
    }
    fuzz_lighten(&tb_type_Scene, &scene);
    return fuzz_exercise(tb_simulation_create(&scene, fuzz_compute(), &error), arena) || fuzz_refused(&error);
}

static tb_bytes write_cooked(tb_bytes seed, tb_arena *arena) {
    tb_simulation *simulation = fuzz_seed_world(seed, arena);
    tb_msg_Scene scene;
    tb_bytes file;
    REQUIRE(tb_simulation_given_scene(simulation, arena, &scene, NULL) &&
            tb_encode_cooked_file(&scene, arena, &file, NULL));
    tb_simulation_destroy(simulation);
    return file;
}

const fuzz_target fuzz_cooked = {"cooked", run_cooked, FUZZ_SEALED, .from_scene = write_cooked};

static bool run_checkpoint(tb_bytes input, tb_arena *arena) {
    tb_error error = {0};
    tb_simulation *simulation = tb_simulation_restore(fuzz_reseal(input, arena), FUZZ_MEMORY, fuzz_compute(), &error);
    return fuzz_exercise(simulation, arena) || fuzz_refused(&error);
}

static tb_bytes write_checkpoint(tb_bytes seed, tb_arena *arena) {
    tb_simulation *simulation = fuzz_seed_world(seed, arena);
    tb_bytes file;
    REQUIRE(tb_simulation_save(simulation, arena, &file, NULL));
    tb_simulation_destroy(simulation);
    return file;
}

const fuzz_target fuzz_checkpoint = {"checkpoint", run_checkpoint, FUZZ_SEALED, .from_scene = write_checkpoint};

static bool run_recording(tb_bytes input, tb_arena *arena) {
    tb_replayer replayer = {.arena.limit = FUZZ_MEMORY};
    tb_error error = {0};
    tb_simulation *simulation = NULL;
    if (tb_open_recording(fuzz_reseal_recording(input, arena), &replayer.arena, &replayer.recording, &error)) {
        tb_seek seek = {.tick = replayer.recording.keyframes.items[0].tick + MOST_REPLAYED_TICKS};
        simulation = tb_replayer_seek(&replayer, seek, fuzz_compute(), &error);
    }
    tb_replayer_free(&replayer);
    return fuzz_exercise(simulation, arena) || fuzz_refused(&error);
}

static tb_bytes write_recording(tb_bytes seed, tb_arena *arena) {
    tb_bytes heard = fuzz_perform(seed, "{\"world\": \"w\", \"get_recording\": {}}", arena);
    tb_msg_ServerMessage reply;
    REQUIRE(fuzz_find_reply(heard, tb_msg_ServerMessage_recording_tag, arena, &reply));
    return reply.content.recording.file;
}

const fuzz_target fuzz_recording = {"recording", run_recording, FUZZ_SEALED, .from_scene = write_recording};
