tumble_unit_test(cook SOURCES cook.c USES tumble_cook)
