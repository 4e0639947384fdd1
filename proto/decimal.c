#include "proto/decimal.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// digits * 10^exponent
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

enum {
    EXACT_POWERS = 22, // the powers of ten that a double holds exactly
    WIDEST_PLAIN = 16, // digits before the point, past which we write an exponent
    LEADING_ZEROS = 5, // the same for zeros after the point
};

static const double powers_of_ten[EXACT_POWERS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

// A float is read as most JSON readers do it, by way of a double.
static bool reads_back(double read, double number, bool single) {
    return single ? (float)read == (float)number : read == number;
}

// Each of these two rounds `number` to a multiple of 10^exponent, and says whether that reads back.
//
// With exact digits and an exact power of ten, one multiplication or division gives just what strtod would (Clinger,
// "How to read floating point numbers accurately", 1990).
static bool round_to_few_digits(double number, bool single, int exponent, decimal *rounded) {
    double power = powers_of_ten[exponent < 0 ? -exponent : exponent];
    double digits = rint(exponent < 0 ? number * power : number / power);
    *rounded = (decimal){(uint64_t)digits, exponent};
    return reads_back(exponent < 0 ? digits / power : digits * power, number, single);
}

// A double cannot hold sixteen digits, so here we count exactly, in units of which the gap between neighbouring doubles
// has 5^-exponent.
static bool round_to_many_digits(double number, int exponent, decimal *rounded) {
    int binary_exponent = 0;
    uint64_t mantissa = (uint64_t)ldexp(frexp(number, &binary_exponent), DBL_MANT_DIG);
    int shift = DBL_MANT_DIG - binary_exponent + exponent;
    if (exponent > 0 || shift <= 0) {
        return false;
    }
    uint64_t gap = (uint64_t)ldexp(powers_of_ten[-exponent], exponent);
    __uint128_t exact = (__uint128_t)mantissa * gap;
    __uint128_t digits = (exact + ((__uint128_t)1 << (shift - 1))) >> shift;
    __uint128_t written = digits << shift;
    *rounded = (decimal){(uint64_t)digits, exponent};
    bool is_power_of_two = (mantissa & (mantissa - 1)) == 0; // whose gap below is half as wide
    return written >= exact ? (written - exact) * 2 < gap : (exact - written) * (is_power_of_two ? 4 : 2) < gap;
}

// Tries ever more digits, with no text involved. It fails only on the very large and the very small.
static bool find_by_arithmetic(double number, bool single, decimal *found) {
    int magnitude = (int)floor(ilogb(number) * 0.30103) + 1; // the leading digit's place, or one above it
    int first = magnitude + 1 - (single ? FLT_DIG : DBL_DIG);
    for (int exponent = first; exponent >= -EXACT_POWERS && exponent <= EXACT_POWERS; exponent--) {
        bool has_few = single || exponent == first;
        if (has_few ? round_to_few_digits(number, single, exponent, found)
                    : round_to_many_digits(number, exponent, found)) {
            return true;
        }
        if (!single && first >= 0) {
            break;
        }
    }
    return false;
}

static decimal find_by_printing(double number, bool single) {
    bool subnormal = number < (single ? FLT_MIN : DBL_MIN);
    int usual = single ? FLT_DIG : DBL_DIG;
    int count = subnormal ? 0 : usual - 1;
    char text[TB_DECIMAL_SIZE];
    do {
        snprintf(text, sizeof text, "%.*e", count++, number);
    } while (count < DBL_DECIMAL_DIG && !reads_back(strtod(text, NULL), number, single));
    decimal found = {0};
    const char *at = text;
    for (; *at != 'e'; at++) {
        found.digits = *at >= '0' && *at <= '9' ? found.digits * 10 + (uint64_t)(*at - '0') : found.digits;
    }
    found.exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
    return found;
}

size_t tb_format_unsigned(uint64_t number, char *text) {
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    memcpy(text, digits + start, sizeof digits - start);
    return sizeof digits - start;
}

// Moves the `length - at` characters from `at` on by `width`, and fills the gap.
static size_t insert(char *text, size_t length, size_t at, size_t width, char fill) {
    memmove(text + at + width, text + at, length - at);
    memset(text + at, fill, width);
    return length + width;
}

static size_t format_decimal(decimal number, char *text) {
    for (; number.digits % 10 == 0; number.digits /= 10) {
        number.exponent++;
    }
    size_t length = tb_format_unsigned(number.digits, text);
    int point = (int)length + number.exponent;
    if (point > WIDEST_PLAIN || point < -LEADING_ZEROS) {
        length = insert(text, length, 1, length > 1, '.');
        length = insert(text, length, length, 1, 'e');
        length = insert(text, length, length, point < 1, '-');
        return length + tb_format_unsigned((uint64_t)abs(point - 1), text + length);
    }
    if (number.exponent >= 0) {
        return insert(text, length, length, (size_t)number.exponent, '0');
    }
    if (point < 1) {
        length = insert(text, length, 0, (size_t)(1 - point), '0');
        point = 1;
    }
    return insert(text, length, (size_t)point, 1, '.');
}

static size_t format(double number, bool single, char *text) {
    size_t sign = signbit(number) != 0;
    text[0] = '-';
    if (number == 0) {
        return sign + tb_format_unsigned(0, text + sign);
    }
    decimal found = {0};
    if (!find_by_arithmetic(fabs(number), single, &found)) {
        found = find_by_printing(fabs(number), single);
    }
    return sign + format_decimal(found, text + sign);
}

size_t tb_format_float(float number, char text[TB_DECIMAL_SIZE]) {
    return format(number, true, text);
}

size_t tb_format_double(double number, char text[TB_DECIMAL_SIZE]) {
    return format(number, false, text);
}
