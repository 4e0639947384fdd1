// Fast 64-bit hashes for tables and for comparing states. They are no defence against an adversary.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A bijection in which every bit of the input reaches every bit of the output (SplitMix64's finalizer).
static inline uint64_t tb_hash_mix(uint64_t value) {
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31);
}

// Continues `hash` over more bytes. Start from any constant.
uint64_t tb_hash_bytes(uint64_t hash, const void *data, size_t size);
