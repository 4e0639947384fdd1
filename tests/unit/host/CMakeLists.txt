tumble_unit_test(host_cook_cache SOURCES test_cook_cache.c USES tumble_host)
