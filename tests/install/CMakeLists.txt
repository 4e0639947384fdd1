if(NOT TARGET tumble::engine)
    return()
endif()

# Only so that the compiler's warnings and the lint reach them.
set(examples "${PROJECT_SOURCE_DIR}/examples/embedding")
add_library(tumble_embedding OBJECT "${examples}/drop.c" "${examples}/follow.c")
target_link_libraries(tumble_embedding PRIVATE tumble::engine)
add_dependencies(tumble_embedding tumble_headers)

# Nobody installs a build with a sanitizer.
if(NOT TUMBLE_SANITIZE)
    tumble_python_test(install)
    set_tests_properties(install PROPERTIES LABELS e2e ENVIRONMENT
        "TUMBLE_BIN=${PROJECT_BINARY_DIR}/tumble;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e:${PROJECT_SOURCE_DIR}/cmake/install")
endif()
