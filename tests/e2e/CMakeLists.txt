# Each test_*.py is one test. The tests decode with protoc's own Python modules, which share no code with the server.

# The system's Python comes first, since it is the one that has the packaged protobuf and websockets modules.
find_program(TUMBLE_PYTHON python3 HINTS /usr/bin REQUIRED)
find_program(TUMBLE_PROTOC protoc REQUIRED)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/python")
file(GLOB schemas CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/proto/tumble/v1/*.proto")
add_custom_command(
    OUTPUT "${generated}/tumble/v1/session_pb2.py"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${generated}"
    COMMAND "${TUMBLE_PROTOC}" -I "${PROJECT_SOURCE_DIR}/proto" --python_out "${generated}" ${schemas}
    DEPENDS ${schemas}
    COMMENT "Generating the Python modules for the end-to-end tests")
add_custom_target(e2e_modules ALL DEPENDS "${generated}/tumble/v1/session_pb2.py")

add_executable(tumble_bot bot.c)
target_link_libraries(tumble_bot PRIVATE tumble_player)

# It is called before a sanitizer has started.
add_library(faults MODULE faults.c)
target_compile_options(faults PRIVATE -fno-sanitize=all)
target_link_options(faults PRIVATE -fno-sanitize=all)
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})

file(GLOB tests CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS tests)
    cmake_path(GET file STEM module)
    string(REGEX REPLACE "^test_" "e2e_" name "${module}")
    add_test(NAME ${name} COMMAND "${TUMBLE_PYTHON}" -B -m unittest -v ${module}
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(${name} PROPERTIES LABELS e2e TIMEOUT 600
                         ENVIRONMENT "TUMBLE_BIN=${PROJECT_BINARY_DIR}/tumble;PYTHONPATH=${generated}:${PROJECT_SOURCE_DIR}/tests/bench")
endforeach()
