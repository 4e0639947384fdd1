# The TypeScript client and the viewer, against the real server. Building the viewer installs their packages.
if(NOT TUMBLE_VIEWER)
    return()
endif()

# The viewer's tests are of the page, and would only repeat themselves under a sanitizer.
if(NOT TUMBLE_SANITIZE)
    set(pictured viewer)
endif()

foreach(name client compact history playback reconnection streaming ${pictured})
    add_test(NAME browser_${name} COMMAND "${TUMBLE_NODE}" "${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.mjs")
    set_tests_properties(browser_${name} PROPERTIES LABELS browser TIMEOUT 600
                         ENVIRONMENT "TUMBLE_BIN=${PROJECT_BINARY_DIR}/tumble")
endforeach()
