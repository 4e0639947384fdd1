foreach(name IN ITEMS memory rays trace)
    add_executable(tumble_${name} EXCLUDE_FROM_ALL ${name}.c load.c)
    target_link_libraries(tumble_${name} PRIVATE tumble_scene)
endforeach()

if(BUILD_TESTING)
    tumble_python_test(bench)
endif()
