#include "tests/unit/proto/fixture.h"

#include "proto/framing.h"

TEST(a_length_is_a_varint) {
    uint8_t prefix[TB_FRAME_PREFIX_MOST];
    assert_same_bytes((tb_bytes){prefix, tb_frame_prefix(150, prefix)}, BYTES("\x96\x01"));
}

TEST(messages_survive_any_cutting_of_the_stream) {
    const size_t sizes[] = {0, 1, 127, 128, 0, 70000, 3, 0};
    uint8_t *stream = TB_NEW(&arena, uint8_t, 80000);
    size_t total = 0;
    for (size_t i = 0; i < TB_COUNT(sizes); i++) {
        total += tb_frame_prefix(sizes[i], stream + total);
        for (size_t at = 0; at < sizes[i]; at++) {
            stream[total++] = (uint8_t)(at + i);
        }
    }
    for (size_t piece = 1; piece < 2 * total; piece += piece / 2 + 1) {
        tb_frame_reader reader = {.limit = 70000};
        size_t seen = 0;
        for (size_t start = 0; start < total; start += piece) {
            tb_bytes input = {stream + start, total - start < piece ? total - start : piece};
            for (tb_bytes message; tb_frame_read(&reader, &input, &message, &error) == TB_FRAME_READY; seen++) {
                assert_int_equal(message.size, sizes[seen % TB_COUNT(sizes)]);
                for (size_t at = 0; at < message.size; at++) {
                    assert_int_equal(message.data[at], (uint8_t)(at + seen));
                }
            }
        }
        assert_int_equal(seen, TB_COUNT(sizes));
        assert_false(tb_frame_reader_is_midway(&reader));
        tb_frame_reader_free(&reader);
    }
}

static tb_frame_status read_first(tb_bytes input) {
    tb_frame_reader reader = {.limit = 149};
    return tb_frame_read(&reader, &input, &(tb_bytes){0}, &error);
}

TEST(a_bad_length_is_refused_before_its_message_comes) {
    assert_int_equal(read_first(BYTES("\x95\x01")), TB_FRAME_MORE);
    assert_int_equal(read_first(BYTES("\x96\x01")), TB_FRAME_FAILED);
    assert_int_equal(error.code, TB_TOO_LARGE);
    assert_int_equal(read_first(BYTES("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80")), TB_FRAME_FAILED);
    assert_int_equal(error.code, TB_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_length_is_a_varint),
        cmocka_unit_test(messages_survive_any_cutting_of_the_stream),
        cmocka_unit_test(a_bad_length_is_refused_before_its_message_comes),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
