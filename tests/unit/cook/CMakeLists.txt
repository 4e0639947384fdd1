tumble_unit_test(cook SOURCES test_cook.c USES tumble_cook)
tumble_unit_test(fit_primitive SOURCES test_fit_primitive.c USES tumble_cook)
tumble_unit_test(cook_solid SOURCES test_solid.c USES tumble_cook)
