// Mutations that know an input's layout, since few changes to single bytes leave a message whole.
#pragma once

#include "tests/fuzz/target.h"

// libFuzzer's own mutations, in place.
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

// The same seed gives the same change.
tb_bytes fuzz_mutate(const fuzz_target *target, tb_bytes input, uint64_t seed, tb_arena *arena);
