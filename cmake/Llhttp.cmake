# Declares tumble_llhttp: the system's llhttp library, or one built from the sources in Debian 12's node-llhttp.

pkg_check_modules(LLHTTP QUIET IMPORTED_TARGET libllhttp)
if(LLHTTP_FOUND)
    add_library(tumble_llhttp INTERFACE)
    target_link_libraries(tumble_llhttp INTERFACE PkgConfig::LLHTTP)
    return()
endif()

find_path(LLHTTP_SOURCE_DIR llhttp.c PATHS ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share/llhttp)
find_path(LLHTTP_HEADER_DIR llhttp.h PATHS ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share/include/llhttp)
if(NOT LLHTTP_SOURCE_DIR OR NOT LLHTTP_HEADER_DIR)
    message(FATAL_ERROR "llhttp was not found. Install libllhttp-dev, or node-llhttp on Debian 12.")
endif()
add_library(tumble_llhttp STATIC "${LLHTTP_SOURCE_DIR}/api.c" "${LLHTTP_SOURCE_DIR}/http.c"
                                 "${LLHTTP_SOURCE_DIR}/llhttp.c")
target_include_directories(tumble_llhttp SYSTEM PUBLIC "${LLHTTP_HEADER_DIR}")
target_compile_options(tumble_llhttp PRIVATE -w)
