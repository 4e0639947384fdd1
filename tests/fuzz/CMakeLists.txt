tumble_library(fuzz_targets
    SOURCES imports.c input.c requests.c seal.c stage.c stored.c stream.c target.c world.c
    USES tumble_net tumble_client)
target_compile_definitions(tumble_fuzz_targets PRIVATE FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
tumble_unit_test(fuzz_replay SOURCES test_replay.c USES tumble_fuzz_targets)

# Every build compiles these, but only clang has the library that they link with.
add_library(tumble_fuzz_driver OBJECT libfuzzer.c mutate.c)
target_link_libraries(tumble_fuzz_driver PUBLIC tumble_fuzz_targets)
if(NOT TUMBLE_FUZZ)
    return()
endif()

add_executable(tumble_fuzz)
target_link_libraries(tumble_fuzz PRIVATE tumble_fuzz_driver)
target_link_options(tumble_fuzz PRIVATE -fsanitize=fuzzer)
target_compile_definitions(tumble_base PRIVATE TB_GUARD_ARENAS)

# Geometry compares floats, which libFuzzer cannot learn from, and the solver's kernels hardly branch.
foreach(library math shape collide dynamics cook)
    target_compile_options(tumble_${library} PRIVATE -fno-sanitize-coverage=trace-cmp)
endforeach()
foreach(library kernel_1 kernel_4 kernel_8 kernel_16 fuzz_targets fuzz_driver)
    if(TARGET tumble_${library})
        target_compile_options(tumble_${library} PRIVATE -fno-sanitize=fuzzer-no-link)
    endif()
endforeach()
