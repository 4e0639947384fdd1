tumble_unit_test(math SOURCES test_math.c USES tumble_math)
