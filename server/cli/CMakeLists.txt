add_executable(tumble
    cook.c
    files.c
    flags.c
    main.c
    offline.c
    run.c
    setup.c
    watch.c
)
target_link_libraries(tumble PRIVATE
    tumble_base
    tumble_client
    tumble_cook
    tumble_scene
)
target_compile_definitions(tumble PRIVATE TUMBLE_VERSION="${PROJECT_VERSION}")
set_target_properties(tumble PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
install(TARGETS tumble)
