tumble_library(stream SOURCES stream.c USES tumble_host)
