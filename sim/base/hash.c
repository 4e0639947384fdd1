#include "sim/base/hash.h"

#include <string.h>

uint64_t tb_hash_bytes(uint64_t hash, const void *data, size_t size) {
    const unsigned char *bytes = data;
    uint64_t word = 0;
    hash = tb_hash_mix(hash + size + 0x9E3779B97F4A7C15U);
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = tb_hash_mix(hash ^ word);
    }
    if (size > 0) {
        word = 0;
        memcpy(&word, bytes, size);
        hash = tb_hash_mix(hash ^ word);
    }
    return hash;
}
