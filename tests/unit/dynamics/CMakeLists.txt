foreach(topic concave contact events fast joint memory motion pairs past properties query query_properties shapes
        sleep trains world)
    tumble_unit_test(dynamics_${topic} SOURCES test_${topic}.c USES tumble_dynamics)
endforeach()
target_link_options(test_dynamics_memory PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)
