pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET GLOBAL libuv)

tumble_library(host
    SOURCES buffer.c cook_cache.c delivery.c envelope.c host.c importer.c log.c metrics.c packet.c request.c sandbox.c
            schedule.c task.c turn.c upload.c world.c
    USES tumble_scene tumble_cook PkgConfig::LIBUV m)
