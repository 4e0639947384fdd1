option(TUMBLE_VIEWER "Embed the browser viewer, which takes Node.js and npm to build" ON)
if(NOT TUMBLE_VIEWER)
    tumble_library(viewer SOURCES no_assets.c USES tumble_base)
    return()
endif()

find_program(TUMBLE_NODE NAMES node nodejs)
find_program(TUMBLE_NPM npm)
if(NOT TUMBLE_NODE OR NOT TUMBLE_NPM)
    message(FATAL_ERROR "The viewer needs Node.js 18 or later and npm. Install them, or pass -DTUMBLE_VIEWER=OFF.")
endif()

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH workspace)
file(GLOB_RECURSE viewer_inputs CONFIGURE_DEPENDS src/* static/*)
file(GLOB client_inputs CONFIGURE_DEPENDS "${workspace}/js/src/*.ts" "${PROJECT_SOURCE_DIR}/proto/tumble/v1/*.proto")
set(assets "${CMAKE_CURRENT_BINARY_DIR}/assets.c")

add_custom_command(
    OUTPUT "${assets}"
    BYPRODUCTS viewer-notices.txt
    COMMAND "${CMAKE_COMMAND}" "-DNODE=${TUMBLE_NODE}" "-DNPM=${TUMBLE_NPM}" "-DOUTPUT=${assets}"
            -P "${workspace}/workspace.cmake"
    DEPENDS ${viewer_inputs} ${client_inputs} embed.js "${workspace}/js/package.json" "${workspace}/package-lock.json"
            "${workspace}/tsconfig.json" "${workspace}/workspace.cmake"
    COMMENT "Bundling the viewer"
    VERBATIM)
tumble_library(viewer SOURCES "${assets}" USES tumble_base)
