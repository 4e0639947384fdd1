tumble_unit_test(math SOURCES math.c USES tumble_math)
