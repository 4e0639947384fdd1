tumble_library(client
    SOURCES address.c client.c connection.c link.c mirror.c playback.c render_clock.c side_channel.c unpacker.c
    USES tumble_proto)
