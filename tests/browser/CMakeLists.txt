# The TypeScript client and the viewer, against the real server. Building the viewer installs their packages.
if(NOT TUMBLE_VIEWER)
    return()
endif()

foreach(name client compact history playback reconnection streaming viewer)
    add_test(NAME browser_${name} COMMAND "${TUMBLE_NODE}" "${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.mjs")
    set_tests_properties(browser_${name} PROPERTIES LABELS browser TIMEOUT 600
                         ENVIRONMENT "TUMBLE_BIN=${PROJECT_BINARY_DIR}/tumble")
endforeach()
