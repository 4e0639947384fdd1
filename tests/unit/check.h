// What every unit test starts from: cmocka, comparisons with a tolerance, and seeded random draws.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sim/base/hash.h"
#include "sim/math/transform.h"

#define assert_near(actual, expected, tolerance) check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define assert_vec3_near(actual, expected, tolerance)                                                                  \
    check_vec3_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)

static inline void check_near(double actual, double expected, double tolerance, const char *what, const char *file,
                              int line) {
    if (!(fabs(actual - expected) <= tolerance)) {
        print_error("%s is %.9g, not within %g of %.9g\n", what, actual, tolerance, expected);
        _fail(file, line);
    }
}

static inline void check_vec3_near(tb_vec3 actual, tb_vec3 expected, double tolerance, const char *what,
                                   const char *file, int line) {
    if (!(tb_distance(actual, expected) <= tolerance)) {
        print_error("%s is (%g, %g, %g), not within %g of (%g, %g, %g)\n", what, actual.x, actual.y, actual.z,
                    tolerance, expected.x, expected.y, expected.z);
        _fail(file, line);
    }
}

static inline uint64_t random_bits(uint64_t *seed) {
    *seed += 0x9E3779B97F4A7C15U;
    return tb_hash_mix(*seed);
}

static inline float random_between(uint64_t *seed, float low, float high) {
    return low + (high - low) * (float)(random_bits(seed) >> 40) / (float)(1 << 24);
}

// A point in the cube from -reach to reach.
static inline tb_vec3 random_point(uint64_t *seed, float reach) {
    tb_vec3 point;
    point.x = random_between(seed, -reach, reach);
    point.y = random_between(seed, -reach, reach);
    point.z = random_between(seed, -reach, reach);
    return point;
}

static inline tb_vec3 random_direction(uint64_t *seed) {
    tb_vec3 point;
    do {
        point = random_point(seed, 1);
    } while (tb_length(point) > 1 || tb_length(point) < 0.1f);
    return tb_normalize(point);
}

static inline tb_quat random_rotation(uint64_t *seed) {
    tb_vec3 axis = random_direction(seed);
    return tb_quat_from_axis_angle(axis, random_between(seed, -TB_PI, TB_PI));
}
