// One program for all the targets: tumble_fuzz --target=NAME [--seeds=FOLDER] [libFuzzer's arguments].
// With --seeds it first writes the target's seeds and cases there. With no target it lists them.
#include "tests/fuzz/input.h"
#include "tests/fuzz/mutate.h"

#include <stdio.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

static const fuzz_target *chosen;
static const char *seed_folder;

static const char *flag(char **words, const char *prefix) {
    while (*words && strncmp(*words, prefix, strlen(prefix)) != 0) {
        words++;
    }
    return *words ? *words + strlen(prefix) : NULL;
}

static void write_seed(const fuzz_target *target, const char *name, tb_bytes input) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s-%s", seed_folder, target->name, name);
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(input.data, 1, input.size, file) == input.size && fclose(file) == 0);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    fuzz_start(*argc, *argv);
    const char *name = flag(*argv, "--target=");
    for (const fuzz_target *const *target = fuzz_targets; *target; target++) {
        if (!name) {
            puts((*target)->name);
        } else if (strcmp((*target)->name, name) == 0) {
            chosen = *target;
        }
    }
    if (name && !chosen) {
        fprintf(stderr, "There is no target named \"%s\".\n", name);
    }
    if (!chosen) {
        exit(name ? 2 : 0);
    }
    seed_folder = flag(*argv, "--seeds=");
    if (seed_folder) {
        fuzz_each_seed(chosen, write_seed);
        fuzz_each_case(chosen, write_seed);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_run(chosen, (tb_bytes){data, size});
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    tb_arena arena = {0};
    tb_bytes changed = fuzz_mutate(chosen, (tb_bytes){data, size}, seed, &arena);
    size = changed.size < most ? changed.size : most;
    memcpy(data, changed.data, size);
    tb_arena_free(&arena);
    return size;
}
