#include "tests/unit/proto/fixture.h"

#include "proto/schema.h"

static const char *print(const tb_message_type *type, const void *message, tb_json_style style) {
    tb_bytes text;
    assert_true(tb_encode_json(type, message, style, &arena, &text, &error));
    return (const char *)text.data;
}

static const char *reprint(const tb_message_type *type, const char *json, tb_json_style style) {
    void *message = tb_arena_alloc(&arena, 1, type->size);
    if (!tb_decode_json(type, bytes_of(json), &arena, message, &error)) {
        return error.message;
    }
    return print(type, message, style);
}

TEST(keys_and_enums_may_be_spelled_as_protobuf_spells_them) {
    assert_string_equal(
        reprint(&tb_type_Scene,
                "{\"tickHz\": \"30\", \"sleep\": false, \"gravity\": null, \"bodies\": [{\"type\": \"STATIC\"}, "
                "{\"type\": 2, \"position\": []}]}",
                TB_JSON_SPARSE),
        "{\"tick_hz\":30,\"sleep\":false,\"bodies\":[{\"type\":\"static\"},{\"type\":\"kinematic\"}]}");
}

TEST(replies_keep_their_zeros_and_empty_results_are_empty) {
    assert_string_equal(reprint(&tb_type_BatchResult, "{}", TB_JSON_FULL), "{\"tick\":0,\"results\":[]}");
    assert_string_equal(reprint(&tb_type_CommandResult, "{}", TB_JSON_FULL), "{}");
    assert_string_equal(reprint(&tb_type_Hit, "{}", TB_JSON_FULL), "{\"body_id\":0,\"distance\":0,\"collider\":0}");
    assert_string_equal(reprint(&tb_type_BatchResult, "{}", TB_JSON_SPARSE), "{}");
}

TEST(ticks_keep_all_64_bits) {
    assert_string_equal(reprint(&tb_type_State, "{\"tick\": \"18446744073709551615\"}", TB_JSON_SPARSE),
                        "{\"tick\":18446744073709551615}");
    assert_string_equal(reprint(&tb_type_State, "{\"tick\": 1e3}", TB_JSON_SPARSE), "{\"tick\":1000}");
    assert_string_equal(reprint(&tb_type_State, "{\"tick\": \"18446744073709551616\"}", TB_JSON_SPARSE),
                        "tick: 1.84467e+19 is out of range");
}

TEST(text_is_escaped) {
    tb_msg_Body body = {.name = "a\"\\\n\x01\xE9"};
    assert_string_equal(print(&tb_type_Body, &body, TB_JSON_SPARSE), "{\"name\":\"a\\\"\\\\\\n\\u0001é\"}");
}

TEST(byte_order_marks_are_understood) {
    tb_msg_Scene scene;
    assert_true(tb_decode_json(&tb_type_Scene, BYTES("\xEF\xBB\xBF{}\r\n"), &arena, &scene, &error));
    assert_true(tb_decode_json(&tb_type_Scene, BYTES("\xFF\xFE{\0}\0"), &arena, &scene, &error));
}

TEST(faults_name_their_place_and_cause) {
    const char *const cases[][2] = {
        {"{'bodies': [{}, {'positon': 1}]}", "bodies[1]: unknown key \"positon\"; did you mean \"position\"?"},
        {"{'bodies': [{'velocity': 1}]}", "did you mean \"linear_velocity\"?"},
        {"{'tick_hz': 1, 'tickHz': 2}", "the key \"tick_hz\" appears twice"},
        {"{'bodies': [{'colliders': [{'box': {}, 'sphere': {}}]}]}", "colliders[0]: has both \"box\" and \"sphere\""},
        {"{'bodies': [{'type': 'fixed'}]}", "type: expected one of dynamic, static, kinematic, not \"fixed\""},
        {"{'bodies': [{'rotation': [0, 0, 1]}]}", "bodies[0].rotation: expected 4 numbers, not 3"},
        {"{'gravity': [0, 1e39, 0]}", "gravity[1]: 1e+39 is too large for a float"},
        {"{'gravity': [0, 1e999, 0]}", "gravity[1]: the number is not finite"},
        {"{'gravity': [0, null, 0]}", "gravity[1]: expected a number, not null"},
        {"{'tick_hz': 'NaN'}", "tick_hz: expected a number, not \"NaN\""},
        {"{'meshes': [{'indices': [0, 1.5]}]}", "meshes[0].indices[1]: expected a whole number, not 1.5"},
        {"{'meshes': [{'indices': [-1]}]}", "not negative"},
        {"{'meshes': [{'indices': [4294967296]}]}", "out of range"},
        {"{'sleep': 1}", "sleep: expected true or false, not 1"},
        {"[]", "expected an object, not a list"},
        {"{}\n x", "line 2, column 2: there is more text after the JSON"},
        {"{\r\n  'é': NaN\r\n}", "line 2, column 8: not valid JSON at 'NaN'"},
        {"{'sleep': true,}", "line 1, column 16: not valid JSON at '}'"},
        {"{sleep: true}", "line 1, column 2: not valid JSON at 'sleep"},
        {"{'gravity': [0, 1", "the JSON ends too soon"},
        {"{'bodies': [{'name': 'cra", "the JSON ends too soon"},
        {" ", "there is no JSON"},
        {"{'a\\u0000': 1}", "line 1, column 4: text may not hold a NUL"},
        {"{'caf\xE9': 1}", "line 1, column 6: the JSON is not UTF-8"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        assert_false(
            tb_decode_json(&tb_type_Scene, with_double_quotes(cases[i][0]), &arena, &(tb_msg_Scene){0}, &error));
        assert_error_has(cases[i][1]);
    }
}

TEST(the_tree_must_fit_the_arenas_limit) {
    tb_bytes json = BYTES("{\"indices\": [0,1,2,3,4,5,6,7,8,9,0,1,2,3,4,5,6,7,8,9]}");
    assert_false(tb_decode_json(&tb_type_Mesh, json, &(tb_arena){.limit = 1024}, &(tb_msg_Mesh){0}, &error));
    assert_int_equal(error.code, TB_TOO_LARGE);
}

TEST(a_number_that_is_not_finite_is_not_written) {
    assert_false(
        tb_encode_json(&tb_type_Hit, &(tb_msg_Hit){.distance = NAN}, TB_JSON_FULL, &arena, &(tb_bytes){0}, &error));
    assert_error_has("distance");
}

TEST(flags_set_fields) {
    const tb_message_type *type = &tb_type_ImportOptions;
    tb_msg_ImportOptions options = {.ground = true};
    const char *const flags[][2] = {{"max-parts", "8"}, {"up", "Z"},       {"scale", ".5"},
                                    {"dynamic", NULL},  {"ground", "off"}, {"format", "obj"}};
    for (size_t i = 0; i < TB_COUNT(flags); i++) {
        assert_true(tb_set_field(type, &options, flags[i][0], flags[i][1], &arena, &error));
    }
    assert_string_equal(print(type, &options, TB_JSON_SPARSE),
                        "{\"format\":\"obj\",\"max_parts\":8,\"up\":\"z\",\"scale\":0.5,\"dynamic\":true}");
    assert_false(tb_set_field(type, &options, "max-part", "8", &arena, &error));
    assert_error_has("did you mean \"max-parts\"?");
    assert_false(tb_set_field(type, &options, "scale", "2m", &arena, &error));
    assert_error_has("scale: expected a number");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_and_enums_may_be_spelled_as_protobuf_spells_them),
        cmocka_unit_test(replies_keep_their_zeros_and_empty_results_are_empty),
        cmocka_unit_test(ticks_keep_all_64_bits),
        cmocka_unit_test(text_is_escaped),
        cmocka_unit_test(byte_order_marks_are_understood),
        cmocka_unit_test(faults_name_their_place_and_cause),
        cmocka_unit_test(the_tree_must_fit_the_arenas_limit),
        cmocka_unit_test(a_number_that_is_not_finite_is_not_written),
        cmocka_unit_test(flags_set_fields),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
