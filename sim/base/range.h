// The check of a number that a caller or a file has given.
#pragma once

#include "sim/base/error.h"

// False, with `error` naming the field, for a value outside the range or a NaN.
static inline bool tb_check_range(const char *field, float value, float low, float high, tb_error *error) {
    return (value >= low && value <= high) ||
           tb_fail(error, TB_INVALID, "%s is %g, but must be from %g to %g", field, value, low, high);
}
