#include "tests/unit/proto/fixture.h"

#include "proto/base64.h"
#include "sim/base/text.h"

TEST(every_marked_encoding_gives_the_same_utf8) {
    const tb_bytes inputs[] = {
        BYTES("aé€😀"),
        BYTES("\xEF\xBB\xBF"
              "aé€😀"),
        BYTES("\xFF\xFE\x61\0\xE9\0\xAC\x20\x3D\xD8\0\xDE"),
        BYTES("\xFE\xFF\0\x61\0\xE9\x20\xAC\xD8\x3D\xDE\0"),
    };
    for (size_t i = 0; i < TB_COUNT(inputs); i++) {
        tb_bytes text;
        assert_true(tb_text_to_utf8(inputs[i], &arena, &text, &error));
        assert_string_equal((const char *)text.data, "aé€😀");
        assert_int_equal(text.size, 10);
    }
}

TEST(broken_utf16_is_refused) {
    tb_bytes text;
    assert_false(tb_text_to_utf8(BYTES("\xFF\xFE\x61"), &arena, &text, &error));
    assert_false(tb_text_to_utf8(BYTES("\xFF\xFE\x3D\xD8"), &arena, &text, &error));
    assert_error_has("byte 2");
}

TEST(utf8_ends_at_what_rfc_3629_forbids) {
    const tb_bytes bad[] = {BYTES("é\xC0\x80"),
                            BYTES("é\xE0\x9F\xBF"),
                            BYTES("é\xED\xA0\x80"),
                            BYTES("é\xF4\x90\x80\x80"),
                            BYTES("é\xE2\x82"),
                            BYTES("é\x80"),
                            BYTES("é\0")};
    for (size_t i = 0; i < TB_COUNT(bad); i++) {
        assert_int_equal(tb_utf8_span(bad[i]), 2);
    }
    assert_int_equal(tb_utf8_span(BYTES("\xF4\x8F\xBF\xBF")), 4);
}

TEST(base64_matches_the_vectors_of_rfc_4648) {
    const char *const expected[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
    uint8_t bytes[8];
    size_t size = 0;
    for (size_t i = 0; i < TB_COUNT(expected); i++) {
        tb_bytes plain = {(const uint8_t *)"foobar", i};
        char text[16] = "";
        tb_base64_write(plain, text);
        assert_string_equal(text, expected[i]);
        assert_true(tb_base64_read(text, bytes, &size));
        assert_same_bytes((tb_bytes){bytes, size}, plain);
    }
    assert_false(tb_base64_read("Z", bytes, &size));
    assert_false(tb_base64_read("Zg=g", bytes, &size));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_marked_encoding_gives_the_same_utf8),
        cmocka_unit_test(broken_utf16_is_refused),
        cmocka_unit_test(utf8_ends_at_what_rfc_3629_forbids),
        cmocka_unit_test(base64_matches_the_vectors_of_rfc_4648),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
