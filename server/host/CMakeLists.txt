pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET GLOBAL libuv)

tumble_library(host
    SOURCES allowance.c attendee.c buffer.c controls.c cook_cache.c crew.c delivery.c dispatch.c envelope.c errand.c
            grant.c handover.c historian.c host.c idempotency.c importer.c inbox.c journal.c lobby.c log.c metrics.c
            node.c pace.c packet.c pilot.c recovery.c removals.c request.c revival.c roster.c sandbox.c saver.c
            schedule.c scribe.c show.c task.c tick_hold.c timeline.c turn.c upload.c world.c world_name.c
    USES tumble_store tumble_cook tumble_export PkgConfig::LIBUV m)
