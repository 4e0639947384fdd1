# Compiler settings for every target, and the functions that declare libraries and tests.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(TUMBLE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
option(TUMBLE_WERROR "Treat warnings as errors" OFF)
option(TUMBLE_FUZZ "Link the targets of tests/fuzz with libFuzzer, which takes clang" OFF)

# A fused multiply-add rounds once where a multiply and an add round twice, so it would break replay across machines.
add_compile_options(-ffp-contract=off -fno-math-errno)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes;-Wvla>")
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-D_GNU_SOURCE>")
if(TUMBLE_WERROR)
    add_compile_options(-Werror)
endif()
if(TUMBLE_SANITIZE)
    add_compile_options(-fsanitize=${TUMBLE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g -UNDEBUG)
    add_link_options(-fsanitize=${TUMBLE_SANITIZE})
endif()
if(TUMBLE_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link -gline-tables-only -Wno-missing-field-initializers)
endif()

# tumble_library(NAME SOURCES a.c ... [USES target ...]) declares the static library tumble_NAME.
function(tumble_library name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES")
    add_library(tumble_${name} STATIC ${ARG_SOURCES})
    target_include_directories(tumble_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
    target_link_libraries(tumble_${name} PUBLIC ${ARG_USES})
endfunction()

# tumble_unit_test(NAME SOURCES a.c ... [USES target ...]) declares a cmocka program and its test.
function(tumble_unit_test name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES")
    add_executable(test_${name} ${ARG_SOURCES})
    target_link_libraries(test_${name} PRIVATE ${ARG_USES} PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300)
endfunction()

# tumble_python_test(NAME) declares test_NAME.py, in the current folder, as the unit test of one of our tools.
function(tumble_python_test name)
    find_program(TUMBLE_PYTHON python3 HINTS /usr/bin REQUIRED)
    add_test(NAME ${name} COMMAND "${TUMBLE_PYTHON}" -B -m unittest test_${name}
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300)
endfunction()
