tumble_unit_test(stream_datagram SOURCES test_datagram.c USES tumble_proto tumble_math)
tumble_unit_test(stream_playback SOURCES test_playback.c USES tumble_client tumble_math)
tumble_unit_test(stream_compact SOURCES test_compact.c USES tumble_stream)
target_compile_definitions(test_stream_compact PRIVATE COMPACT_VECTORS="${PROJECT_SOURCE_DIR}/tests/vectors/compact.json")

add_executable(write_compact_vectors ../../vectors/write_compact.c)
target_link_libraries(write_compact_vectors PRIVATE tumble_stream PkgConfig::CMOCKA)
