foreach(topic fast concave pairs motion contact properties events shapes sleep joint trains world)
    tumble_unit_test(dynamics_${topic} SOURCES test_${topic}.c USES tumble_dynamics)
endforeach()
tumble_unit_test(dynamics_past SOURCES test_past.c USES tumble_dynamics)
tumble_unit_test(dynamics_query SOURCES test_query.c USES tumble_dynamics)
tumble_unit_test(dynamics_query_properties SOURCES test_query_properties.c USES tumble_dynamics)

tumble_unit_test(dynamics_memory SOURCES test_memory.c USES tumble_dynamics)
target_link_options(test_dynamics_memory PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)
