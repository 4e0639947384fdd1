// What the processor offers: cores and instruction sets.
#pragma once

#include "sim/base/error.h"

typedef enum tb_simd {
    TB_SIMD_SCALAR,
    TB_SIMD_SSE2,
    TB_SIMD_AVX2,
    TB_SIMD_AVX512,
} tb_simd;

// The widest set that this processor and this build both have.
tb_simd tb_simd_available(void);

// The same, capped by `name` ("scalar", "sse2", "avx2" or "avx512"). NULL or "" caps nothing.
bool tb_simd_capped(const char *name, tb_simd *simd, tb_error *error);

const char *tb_simd_name(tb_simd simd);

// The cores that this process may run on.
int tb_core_count(void);

// Tells the processor that this thread is waiting in a loop.
static inline void tb_spin_pause(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}
