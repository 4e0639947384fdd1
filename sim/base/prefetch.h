// Asking for memory before it is needed. A large world does not fit in any cache, and its lists are in no order that
// the processor could guess.
#pragma once

#include <stddef.h>

// Any address is safe, and NULL if `size` is 0.
static inline __attribute__((always_inline)) void tb_prefetch(const void *start, size_t size) {
    __asm__ volatile(""); // or GCC finds that a function which only fetches has no effect, and drops its calls
    for (size_t at = 0; at < size; at += 64) {
        __builtin_prefetch((const char *)start + at);
    }
    if (size > 0) {
        __builtin_prefetch((const char *)start + size - 1);
    }
}
