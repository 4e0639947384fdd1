#include "tests/fuzz/target.h"

#include "server/host/envelope.h"
#include "server/host/log.h"
#include "tests/fuzz/input.h"

#include <glob.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

const fuzz_target *const fuzz_targets[] = {
    &fuzz_scene_json, &fuzz_gltf, &fuzz_opengex,  &fuzz_mesh, &fuzz_cooked,  &fuzz_checkpoint,
    &fuzz_recording,  &fuzz_http, &fuzz_protobuf, &fuzz_udp,  &fuzz_compact, NULL,
};

void fuzz_start(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], TB_IMPORTER_COMMAND) == 0) {
        _exit(EXIT_FAILURE);
    }
    signal(SIGPIPE, SIG_IGN);
    REQUIRE(sodium_init() >= 0 && tb_log_set_level("error", NULL));
}

bool fuzz_run(const fuzz_target *target, tb_bytes input) {
    tb_arena arena = {.limit = FUZZ_MEMORY};
    bool is_accepted = target->run(input, &arena);
    tb_arena_free(&arena);
    return is_accepted;
}

static tb_bytes read_file(const char *path, tb_arena *arena) {
    struct stat status;
    FILE *file = fopen(path, "rb");
    REQUIRE(file && fstat(fileno(file), &status) == 0);
    size_t size = (size_t)status.st_size;
    uint8_t *content = TB_NEW(arena, uint8_t, size);
    REQUIRE(content && fread(content, 1, size, file) == size && fclose(file) == 0);
    return (tb_bytes){content, size};
}

static size_t each_file(const char *kind, const char *folder, fuzz_converter *convert, const fuzz_target *target,
                        fuzz_visitor *visit) {
    tb_arena arena = {0};
    glob_t found = {0};
    glob(tb_arena_format(&arena, FUZZ_FOLDER "/%s/%s/*", kind, folder), 0, NULL, &found);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count; i++) {
        tb_bytes content = read_file(found.gl_pathv[i], &arena);
        visit(target, strrchr(found.gl_pathv[i], '/') + 1, convert ? convert(content, &arena) : content);
    }
    globfree(&found);
    tb_arena_free(&arena);
    return count;
}

size_t fuzz_each_seed(const fuzz_target *target, fuzz_visitor *visit) {
    size_t count = each_file("seeds", target->name, target->from_own_seed, target, visit);
    return count + (target->from_scene ? each_file("seeds", "scene_json", target->from_scene, target, visit) : 0);
}

size_t fuzz_each_case(const fuzz_target *target, fuzz_visitor *visit) {
    return each_file("cases", target->name, NULL, target, visit);
}
