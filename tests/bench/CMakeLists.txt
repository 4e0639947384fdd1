add_executable(tumble_trace EXCLUDE_FROM_ALL trace.c)
target_link_libraries(tumble_trace PRIVATE tumble_scene)

if(BUILD_TESTING)
    tumble_python_test(bench)
endif()
