tumble_library(client SOURCES address.c client.c connection.c mirror.c USES tumble_proto)
