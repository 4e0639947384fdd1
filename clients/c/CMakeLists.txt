tumble_library(client
    SOURCES address.c client.c connection.c link.c mirror.c playback.c render_clock.c side_channel.c unpacker.c
    USES tumble_proto)

# Apart, since it brings the engine with it.
tumble_library(player
    SOURCES player.c
        predict/course.c predict/drift.c predict/input_clock.c predict/input_log.c predict/motion.c predict/neighbour.c
        predict/predictor.c predict/scenery.c predict/ties.c
    USES tumble_client tumble_scene)
