add_executable(tumble
    cook.c
    courier.c
    drain.c
    events.c
    files.c
    flags.c
    import_upload.c
    main.c
    offline.c progress_line.c
    recorder.c
    replay.c
    run.c
    runner.c
    script.c
    serve.c
    settings.c
    setup.c
    token.c
    watch.c
    watch_output.c
)
target_link_libraries(tumble PRIVATE
    tumble_base
    tumble_client
    tumble_cook
    tumble_export
    tumble_net
    tumble_scene
    tumble_viewer
)
target_compile_definitions(tumble PRIVATE TUMBLE_VERSION="${PROJECT_VERSION}")
set_target_properties(tumble PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
