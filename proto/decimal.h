// Numbers as JSON text, in the fewest digits that read back to the same value, whatever the locale.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    TB_DECIMAL_SIZE = 32
};

// Each returns the length of the text, which has no NUL after it. The number must be finite.
size_t tb_format_float(float number, char text[TB_DECIMAL_SIZE]);
size_t tb_format_double(double number, char text[TB_DECIMAL_SIZE]);
size_t tb_format_unsigned(uint64_t number, char *text);
