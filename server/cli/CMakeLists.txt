add_executable(tumble
    flags.c
    main.c
    watch.c
)
target_link_libraries(tumble PRIVATE
    tumble_base
    tumble_client
)
target_compile_definitions(tumble PRIVATE TUMBLE_VERSION="${PROJECT_VERSION}")
set_target_properties(tumble PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
install(TARGETS tumble)
