# Each test_*.py is one test of the Python client, as the tumble_python target assembles it.
find_program(TUMBLE_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB tests CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS tests)
    cmake_path(GET file STEM module)
    string(REGEX REPLACE "^test_" "python_" name "${module}")
    add_test(NAME ${name} COMMAND "${TUMBLE_PYTHON}" -B -m unittest -v ${module}
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(${name} PROPERTIES LABELS python TIMEOUT 600
                         ENVIRONMENT "TUMBLE_BIN=${PROJECT_BINARY_DIR}/tumble;PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endforeach()
