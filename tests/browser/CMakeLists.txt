# The TypeScript client and the viewer, against the real server. Building the viewer installs their packages.
set(wasm "${PROJECT_SOURCE_DIR}/clients/js/wasm")
add_executable(tumble_retrace retrace.c "${wasm}/bridge.c")
target_link_libraries(tumble_retrace PRIVATE tumble_player)

# Only so that the compiler's warnings and the lint reach them.
add_library(tumble_wasm_shims OBJECT "${wasm}/team.c" "${wasm}/wire.c")
target_link_libraries(tumble_wasm_shims PRIVATE tumble_proto)

if(NOT TUMBLE_VIEWER)
    return()
endif()

# These tests are of pages, and would only repeat themselves under a sanitizer.
if(NOT TUMBLE_SANITIZE)
    set(pictured arena tutorial viewer)
endif()

foreach(name client compact history moves playback player reconnection streaming ${pictured})
    add_test(NAME browser_${name} COMMAND "${TUMBLE_NODE}" "${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.mjs")
    set_tests_properties(browser_${name} PROPERTIES LABELS browser TIMEOUT 600
                         ENVIRONMENT "TUMBLE_BIN=${PROJECT_BINARY_DIR}/tumble")
endforeach()

# The WebAssembly is kept with the sources, so that every build folder shares one.
add_test(NAME browser_wasm COMMAND "${TUMBLE_NODE}" "${wasm}/build.js")
set_tests_properties(browser_wasm PROPERTIES LABELS browser TIMEOUT 600 FIXTURES_SETUP wasm)
foreach(name player ${pictured})
    set_tests_properties(browser_${name} PROPERTIES FIXTURES_REQUIRED wasm)
endforeach()
