// The lane type that the solver's kernel is written against. TB_LANES picks its width: 1, 4, 8 or 16.
//
// Arithmetic and comparison operators work on lanes. Every operation here rounds exactly as its scalar twin does, so a
// lane's result does not depend on the width.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifndef TB_LANES
#define TB_LANES 1
#endif

#define LANE_INLINE static inline __attribute__((always_inline))

#if TB_LANES == 1
typedef float lane;
typedef int lane_mask;
#else
#include <immintrin.h>
typedef float lane __attribute__((vector_size(4 * TB_LANES)));
typedef int32_t lane_mask __attribute__((vector_size(4 * TB_LANES)));
#endif

#if TB_LANES == 4
#define LANE_INTRINSIC(name) _mm_##name##_ps
#elif TB_LANES == 8
#define LANE_INTRINSIC(name) _mm256_##name##_ps
#elif TB_LANES == 16
#define LANE_INTRINSIC(name) _mm512_##name##_ps
#endif

// Eight floats for each lane: the unit in which records move between memory and lanes.
typedef struct lane_row {
    lane at[8];
} lane_row;

#if TB_LANES == 1

LANE_INLINE lane lane_splat(float value) {
    return value;
}

LANE_INLINE lane lane_min(lane a, lane b) {
    return a < b ? a : b;
}

LANE_INLINE lane lane_max(lane a, lane b) {
    return a > b ? a : b;
}

LANE_INLINE lane lane_sqrt(lane a) {
    return sqrtf(a);
}

LANE_INLINE lane lane_select(lane_mask mask, lane where_set, lane elsewhere) {
    return mask ? where_set : elsewhere;
}

LANE_INLINE bool lane_any(lane_mask mask) {
    return mask;
}

LANE_INLINE lane_row lane_gather(const void *const records[TB_LANES]) {
    lane_row row;
    memcpy(&row, records[0], sizeof row);
    return row;
}

LANE_INLINE void lane_scatter(void *const records[TB_LANES], lane_row row) {
    memcpy(records[0], &row, sizeof row);
}

#else

LANE_INLINE lane lane_splat(float value) {
    return LANE_INTRINSIC(set1)(value);
}

LANE_INLINE lane lane_min(lane a, lane b) {
    return LANE_INTRINSIC(min)(a, b);
}

LANE_INLINE lane lane_max(lane a, lane b) {
    return LANE_INTRINSIC(max)(a, b);
}

LANE_INLINE lane lane_sqrt(lane a) {
    return LANE_INTRINSIC(sqrt)(a);
}

LANE_INLINE lane lane_select(lane_mask mask, lane where_set, lane elsewhere) {
#if TB_LANES == 8
    return _mm256_blendv_ps(elsewhere, where_set, (lane)mask);
#else
    return (lane)((mask & (lane_mask)where_set) | (~mask & (lane_mask)elsewhere));
#endif
}

LANE_INLINE bool lane_any(lane_mask mask) {
#if TB_LANES == 16
    return _mm512_movepi32_mask((__m512i)mask) != 0;
#else
    return LANE_INTRINSIC(movemask)((lane)mask) != 0;
#endif
}

// Transposes each 4 by 4 block of four registers.
LANE_INLINE void lane_transpose_blocks(lane rows[4]) {
    lane low_01 = LANE_INTRINSIC(shuffle)(rows[0], rows[1], 0x44);
    lane high_01 = LANE_INTRINSIC(shuffle)(rows[0], rows[1], 0xEE);
    lane low_23 = LANE_INTRINSIC(shuffle)(rows[2], rows[3], 0x44);
    lane high_23 = LANE_INTRINSIC(shuffle)(rows[2], rows[3], 0xEE);
    rows[0] = LANE_INTRINSIC(shuffle)(low_01, low_23, 0x88);
    rows[1] = LANE_INTRINSIC(shuffle)(low_01, low_23, 0xDD);
    rows[2] = LANE_INTRINSIC(shuffle)(high_01, high_23, 0x88);
    rows[3] = LANE_INTRINSIC(shuffle)(high_01, high_23, 0xDD);
}

// Turns registers that hold records into registers that hold fields, and back.
LANE_INLINE lane_row lane_transpose(lane_row row) {
    lane_transpose_blocks(row.at);
    lane_transpose_blocks(row.at + 4);
#if TB_LANES > 4
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        lane first = row.at[i];
        lane second = row.at[i + 4];
#if TB_LANES == 8
        row.at[i] = _mm256_permute2f128_ps(first, second, 0x20);
        row.at[i + 4] = _mm256_permute2f128_ps(first, second, 0x31);
#else
        const lane_mask low_halves = {0, 1, 2, 3, 16, 17, 18, 19, 8, 9, 10, 11, 24, 25, 26, 27};
        row.at[i] = _mm512_permutex2var_ps(first, (__m512i)low_halves, second);
        row.at[i + 4] = _mm512_permutex2var_ps(first, (__m512i)(low_halves + 4), second);
#endif
    }
#endif
    return row;
}

// Reads eight floats from each record.
LANE_INLINE lane_row lane_gather(const void *const records[TB_LANES]) {
    lane_row row;
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
#if TB_LANES == 4
        row.at[i] = _mm_loadu_ps((const float *)records[i & 3] + (i & 4));
#elif TB_LANES == 8
        row.at[i] = _mm256_loadu_ps(records[i]);
#else
        lane low = _mm512_castps256_ps512(_mm256_loadu_ps(records[i]));
        row.at[i] = _mm512_insertf32x8(low, _mm256_loadu_ps(records[i + 8]), 1);
#endif
    }
    return lane_transpose(row);
}

LANE_INLINE void lane_scatter(void *const records[TB_LANES], lane_row row) {
    row = lane_transpose(row);
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
#if TB_LANES == 4
        _mm_storeu_ps((float *)records[i & 3] + (i & 4), row.at[i]);
#elif TB_LANES == 8
        _mm256_storeu_ps(records[i], row.at[i]);
#else
        _mm256_storeu_ps(records[i], _mm512_castps512_ps256(row.at[i]));
        _mm256_storeu_ps(records[i + 8], _mm512_extractf32x8_ps(row.at[i], 1));
#endif
    }
}

#endif

LANE_INLINE lane lane_zero(void) {
    return lane_splat(0);
}

LANE_INLINE lane lane_abs(lane a) {
    return lane_max(a, -a);
}

LANE_INLINE lane lane_clamp(lane a, lane low, lane high) {
    return lane_min(lane_max(a, low), high);
}

// The value where the mask is set, and 0 elsewhere.
LANE_INLINE lane lane_where(lane_mask mask, lane value) {
    return lane_select(mask, value, lane_zero());
}

// 1 / a, or 0 where a is not positive.
LANE_INLINE lane lane_inverse(lane a) {
    return lane_where(a > 1e-30f, 1.0f / a);
}

// To the nearest whole number, for magnitudes under 2^22: adding 1.5 * 2^23 leaves no bits for a fraction.
LANE_INLINE lane lane_round(lane a) {
    return (a + 12582912.0f) - 12582912.0f;
}

// Good to about 1e-7 radians: halves the angle once, then sums the Taylor series.
LANE_INLINE lane lane_atan2(lane y, lane x) {
    lane rise = lane_abs(y);
    lane run = lane_abs(x);
    lane ratio = lane_min(rise, run) * lane_inverse(lane_max(rise, run) + lane_sqrt(x * x + y * y));
    lane square = ratio * ratio;
    lane sum = lane_splat(1.0f / 15);
#pragma GCC unroll 8
    for (int n = 13; n >= 1; n -= 2) {
        sum = 1.0f / (float)n - sum * square;
    }
    lane angle = 2.0f * ratio * sum;
    angle = lane_select(rise > run, 1.57079632679f - angle, angle);
    angle = lane_select(x < 0.0f, 3.14159265359f - angle, angle);
    return lane_select(y < 0.0f, -angle, angle);
}
