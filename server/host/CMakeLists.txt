pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET GLOBAL libuv)

tumble_library(host
    SOURCES buffer.c cook_cache.c delivery.c envelope.c errand.c historian.c host.c idempotency.c importer.c journal.c
            log.c metrics.c packet.c recovery.c request.c sandbox.c saver.c schedule.c scribe.c show.c task.c timeline.c turn.c
            upload.c world.c
    USES tumble_store tumble_cook tumble_export PkgConfig::LIBUV m)
