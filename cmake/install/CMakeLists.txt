# What `cmake --install` and the Debian package hold. The target tumble_installed builds just that.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(python "${TUMBLE_PROTOBUF_PYTHON}" -B)
set(here "${CMAKE_CURRENT_BINARY_DIR}")
add_custom_target(tumble_installed ALL)
add_dependencies(tumble_installed tumble)

install(TARGETS tumble)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/proto/tumble" TYPE INCLUDE FILES_MATCHING PATTERN *.proto)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" TYPE DOC RENAME copyright)
if(TUMBLE_VIEWER)
    install(FILES "${PROJECT_BINARY_DIR}/clients/viewer/viewer-notices.txt" TYPE DOC)
endif()
if(LLHTTP_SOURCE_DIR) # it is then compiled in
    install(FILES "${LLHTTP_SOURCE_DIR}/../doc/node-llhttp/copyright" TYPE DOC RENAME llhttp-notice.txt OPTIONAL)
endif()
install(FILES "${PROJECT_SOURCE_DIR}/examples/playground.json" DESTINATION "${CMAKE_INSTALL_DATADIR}/tumble")

if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(
        OUTPUT tumble.1
        COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/manual.py" $<TARGET_FILE:tumble>
                "${CMAKE_CURRENT_SOURCE_DIR}/tumble.1.in" tumble.1
        DEPENDS tumble manual.py tumble.1.in
        COMMENT "Writing the man page"
        VERBATIM)
    target_sources(tumble_installed PRIVATE tumble.1)
    install(FILES "${here}/tumble.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()

# The libraries need an ELF linker's scripts.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    include(Libraries.cmake)
    configure_file(located.cmake.in located.cmake @ONLY)
    install(SCRIPT "${here}/located.cmake")
    include(Debian.cmake)
endif()
