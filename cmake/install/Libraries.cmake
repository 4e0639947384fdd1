# The two shared libraries. Each is linked from the program's own objects, and exports only what its header declares.

# Without interposition, position-independent code is inlined and called as it is in a program.
get_property(kernels DIRECTORY "${PROJECT_SOURCE_DIR}/sim/dynamics/kernel" PROPERTY BUILDSYSTEM_TARGETS)
foreach(part tumble_base tumble_math tumble_shape tumble_collide tumble_dynamics ${kernels} tumble_proto tumble_scene
             tumble_client tumble_player)
    set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${part} PRIVATE -fno-semantic-interposition)
endforeach()

set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include/tumble")
add_custom_target(tumble_headers)
add_dependencies(tumble_headers tumble_proto)
foreach(name base engine messages client)
    set(header "${PROJECT_BINARY_DIR}/include/tumble/${name}.h")
    configure_file(include/${name}.h.in ${name}.h.in @ONLY)
    file(STRINGS include/${name}.h.in sources REGEX "^@take (sim|clients|proto/codec)")
    list(TRANSFORM sources REPLACE "^@take ([^ ]+).*" "${PROJECT_SOURCE_DIR}/\\1")
    add_custom_command(
        OUTPUT "${header}" ${name}.ld
        COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/headers.py" ${name}.h.in "${header}" ${name}.ld
                "${PROJECT_SOURCE_DIR}" "${generated}"
        DEPENDS "${here}/${name}.h.in" headers.py declarations.py ${sources} "${generated}/proto/messages.pb.h"
        COMMENT "Writing tumble/${name}.h"
        VERBATIM)
    target_sources(tumble_headers PRIVATE "${header}")
    install(FILES "${header}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/tumble")
endforeach()

# tumble_shared_library(NAME PART) declares tumble::NAME. Structs are part of the interface, and a message's grows with
# each new field, so the soname changes with each minor release.
function(tumble_shared_library name part)
    set(target tumble_shared_${name})
    file(CONFIGURE OUTPUT ${name}.c CONTENT "#include <tumble/${name}.h>\n")
    add_library(${target} SHARED "${here}/${name}.c")
    add_library(tumble::${name} ALIAS ${target})
    add_dependencies(${target} tumble_headers)
    add_dependencies(tumble_installed ${target})
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")
    target_link_libraries(${target} PRIVATE ${part})
    target_link_options(${target} PRIVATE "${here}/${name}.ld" LINKER:--as-needed LINKER:-Bsymbolic-functions)
    if(NOT TUMBLE_SANITIZE)
        target_link_options(${target} PRIVATE LINKER:--no-undefined)
    endif()
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME tumble-${name}
        EXPORT_NAME ${name}
        VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
        LINK_DEPENDS "${here}/${name}.ld")
    install(TARGETS ${target} EXPORT tumble INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
endfunction()

tumble_shared_library(engine tumble_dynamics)
tumble_shared_library(client tumble_player)

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/tumble")
write_basic_package_version_file(tumble-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT tumble NAMESPACE tumble:: FILE tumble-config.cmake DESTINATION "${package}")
install(FILES "${here}/tumble-config-version.cmake" DESTINATION "${package}")
