// Seeded random numbers.
#pragma once

#include "sim/base/hash.h"

// From 0 up to 1.
static inline float chance(uint64_t *state) {
    *state = tb_hash_mix(*state + 1);
    return (float)(*state >> 40) / (float)(1 << 24);
}
