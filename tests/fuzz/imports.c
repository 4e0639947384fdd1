// The targets for files that people write or export.
#include "sim/export/export.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/world.h"

// The input's size picks among the options.
static tb_simulation *load_model(tb_bytes input, const char *format, tb_arena *arena) {
    static const tb_msg_ImportOptions choices[] = {
        {.mode = tb_msg_Collision_Mode_HULL, .dynamic = true},
        {.mode = tb_msg_Collision_Mode_MESH, .ground = true},
        {.mode = tb_msg_Collision_Mode_AABB, .up = tb_msg_ImportOptions_Up_Z, .has_scale = true, .scale = 2},
    };
    tb_msg_ImportOptions options = choices[input.size % TB_COUNT(choices)];
    options.has_mode = true;
    options.format = format;
    return fuzz_load(input, &options, arena);
}

// A scene, then batches of commands.
static bool run_scene_json(tb_bytes input, tb_arena *arena) {
    tb_msg_ImportOptions options = {.format = "json", .has_mode = true, .mode = tb_msg_Collision_Mode_HULL};
    tb_simulation *simulation = fuzz_load(fuzz_cut(&input, FUZZ_SEPARATOR), &options, arena);
    bool is_applied = simulation && fuzz_apply(simulation, input, arena);
    return fuzz_exercise(simulation, arena) && is_applied;
}

const fuzz_target fuzz_scene_json = {"scene_json", run_scene_json, FUZZ_JSON,
                                     .types = {&tb_type_Scene, &tb_type_CommandBatch}};

// A GLB whose JSON has grown or shrunk gets lengths to match.
static tb_bytes mend_glb(tb_bytes file, tb_arena *arena) {
    struct {
        char magic[4];
        uint32_t version, size, json_size;
    } head;
    if (file.size < sizeof head || memcmp(file.data, "glTF", sizeof head.magic) != 0) {
        return file;
    }
    memcpy(&head, file.data, sizeof head);
    head.json_size += (uint32_t)file.size - head.size;
    head.size = (uint32_t)file.size;
    return fuzz_join((tb_bytes){(const uint8_t *)&head, sizeof head},
                     (tb_bytes){file.data + sizeof head, file.size - sizeof head}, arena);
}

static bool run_gltf(tb_bytes input, tb_arena *arena) {
    return fuzz_exercise(load_model(mend_glb(input, arena), "gltf", arena), arena);
}

static tb_bytes export_glb(tb_bytes seed, tb_arena *arena) {
    tb_simulation *simulation = fuzz_seed_world(seed, arena);
    char *content = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&content, &size);
    REQUIRE(stream && tb_export_glb(simulation, stream, NULL) && fclose(stream) == 0);
    tb_bytes file = {tb_arena_copy(arena, content, size), size};
    free(content);
    tb_simulation_destroy(simulation);
    return file;
}

const fuzz_target fuzz_gltf = {"gltf", run_gltf, FUZZ_TEXT, .from_scene = export_glb};

static bool run_opengex(tb_bytes input, tb_arena *arena) {
    return fuzz_exercise(load_model(input, "ogex", arena), arena);
}

const fuzz_target fuzz_opengex = {"opengex", run_opengex, .layout = FUZZ_TEXT};

// OBJ, STL, PLY and zips, by sniffing. FBX and Collada are for Assimp to parse, in a process of its own.
static bool run_mesh(tb_bytes input, tb_arena *arena) {
    bool is_for_assimp = memmem(input.data, input.size, "FBX", 3) || memmem(input.data, input.size, "COLLADA", 7);
    return !is_for_assimp && fuzz_exercise(load_model(input, NULL, arena), arena);
}

const fuzz_target fuzz_mesh = {"mesh", run_mesh, .layout = FUZZ_TEXT};
