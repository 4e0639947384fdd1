#include "sim/base/cpu.h"

#include <sched.h>
#include <strings.h>
#include <unistd.h>

static const char *const simd_names[] = {"scalar", "sse2", "avx2", "avx512"};

tb_simd tb_simd_available(void) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
        return TB_SIMD_AVX512;
    }
    return __builtin_cpu_supports("avx2") ? TB_SIMD_AVX2 : TB_SIMD_SSE2;
#else
    return TB_SIMD_SCALAR;
#endif
}

bool tb_simd_capped(const char *name, tb_simd *simd, tb_error *error) {
    *simd = tb_simd_available();
    if (!name || !*name) {
        return true;
    }
    for (tb_simd cap = TB_SIMD_SCALAR; cap <= TB_SIMD_AVX512; cap++) {
        if (strcasecmp(name, simd_names[cap]) == 0) {
            *simd = cap < *simd ? cap : *simd;
            return true;
        }
    }
    return tb_fail(error, TB_INVALID, "\"%s\" is not scalar, sse2, avx2 or avx512", name);
}

const char *tb_simd_name(tb_simd simd) {
    return simd_names[simd];
}

int tb_core_count(void) {
#if defined(__linux__)
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return CPU_COUNT(&allowed);
    }
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}
