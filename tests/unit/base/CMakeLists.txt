tumble_unit_test(base SOURCES test_base.c USES tumble_base)
