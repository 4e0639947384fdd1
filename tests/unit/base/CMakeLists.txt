tumble_unit_test(base SOURCES base.c USES tumble_base)
