set(tools "PYTHONPATH=${PROJECT_SOURCE_DIR}/cmake/install")
tumble_python_test(surface)
set_tests_properties(surface PROPERTIES ENVIRONMENT "${tools}")

# Building the viewer installs TypeScript's compiler. Under a sanitizer the test would only repeat itself.
if(TARGET tumble::engine AND TUMBLE_VIEWER AND NOT TUMBLE_SANITIZE)
    add_test(NAME surface_is_recorded
             COMMAND "${TUMBLE_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/surface.py" "${PROJECT_BINARY_DIR}")
    set_tests_properties(surface_is_recorded PROPERTIES LABELS e2e TIMEOUT 300 ENVIRONMENT "${tools}")
endif()
