# The peers' runners: a project of its own, so that Tumble itself needs no C++ compiler. `./dev bench` builds it.
cmake_minimum_required(VERSION 3.22)
project(tumble_peers LANGUAGES CXX)

set(CMAKE_BUILD_TYPE Release)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-rtti)

set(JOLT_PREFIX "" CACHE PATH "Where conda-forge's jolt-physics 5.5.0 is installed")

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(BULLET IMPORTED_TARGET bullet)

add_library(runner STATIC runner.cpp scene.cpp)
target_link_libraries(runner PUBLIC PkgConfig::CJSON)

if(EXISTS "${JOLT_PREFIX}/lib/libJolt.so")
    add_executable(jolt jolt.cpp)
    target_include_directories(jolt SYSTEM PRIVATE "${JOLT_PREFIX}/include")
    target_link_libraries(jolt PRIVATE runner Threads::Threads "${JOLT_PREFIX}/lib/libJolt.so")
    # These must match the library's own build. Its CMake package would add a profiler that the library lacks.
    target_compile_options(jolt PRIVATE -mavx2 -mbmi -mpopcnt -mlzcnt -mf16c)
    foreach(feature SHARED_LIBRARY CROSS_PLATFORM_DETERMINISTIC OBJECT_STREAM
            USE_AVX2 USE_AVX USE_SSE4_1 USE_SSE4_2 USE_LZCNT USE_TZCNT USE_F16C)
        target_compile_definitions(jolt PRIVATE JPH_${feature})
    endforeach()
endif()

if(BULLET_FOUND)
    add_executable(bullet bullet.cpp)
    target_link_libraries(bullet PRIVATE runner PkgConfig::BULLET)
endif()
