#include "tests/unit/proto/fixture.h"

#include "proto/decimal.h"

#include <float.h>
#include <stdio.h>

static const char *spell(double number, bool single) {
    static char text[TB_DECIMAL_SIZE + 1];
    text[single ? tb_format_float((float)number, text) : tb_format_double(number, text)] = '\0';
    return text;
}

static int significant_digits(const char *text) {
    int count = 0;
    int through_last_nonzero = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        count += *text != '.';
        through_last_nonzero = *text > '0' ? count : through_last_nonzero;
    }
    return through_last_nonzero;
}

static bool reads_back(const char *text, double number, bool single) {
    return (single ? (float)strtod(text, NULL) : strtod(text, NULL)) == number;
}

static void check_against_libc(double number, bool single) {
    if (!isfinite(number)) {
        return;
    }
    const char *text = spell(number, single);
    int digits = significant_digits(text);
    char shorter[320] = "nan";
    if (digits > 1) {
        snprintf(shorter, sizeof shorter, "%.*g", digits - 1, number);
    }
    if (!reads_back(text, number, single) || reads_back(shorter, number, single)) {
        fail_msg("%a is spelled %s", number, text);
    }
}

TEST(familiar_numbers_are_spelled_as_people_write_them) {
    const char *const floats[] = {"0",    "-0",      "1",        "0.1",  "-9.81",        "1000", "0.000001",
                                  "1e-7", "1.5e-10", "16777216", "1e20", "3.4028235e38", "1e-45"};
    for (size_t i = 0; i < TB_COUNT(floats); i++) {
        assert_string_equal(spell(strtof(floats[i], NULL), true), floats[i]);
    }
    assert_string_equal(spell(0.1 + 0.2, false), "0.30000000000000004");
    assert_string_equal(spell(0x1p53 - 1, false), "9007199254740991");
    assert_string_equal(spell(-DBL_MAX, false), "-1.7976931348623157e308");
    assert_string_equal(spell(DBL_TRUE_MIN, false), "5e-324");
}

TEST(any_number_reads_back_and_needs_all_its_digits) {
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        union {
            uint64_t bits;
            float single;
            double real;
        } any = {random_bits(&seed)};
        check_against_libc(any.single, true);
        check_against_libc(any.real, false);
        check_against_libc(random_between(&seed, -100, 100), true);
        check_against_libc((double)(any.bits % 100000000) / 1000, false);
        check_against_libc(ldexp((double)any.bits, i % 120 - 100), false);
        check_against_libc(ldexp(1, i % 200 - 100), i % 400 < 200);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(familiar_numbers_are_spelled_as_people_write_them),
        cmocka_unit_test(any_number_reads_back_and_needs_all_its_digits),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
