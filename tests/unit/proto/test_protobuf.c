#include "tests/unit/proto/fixture.h"

#include "proto/fields.h"

static tb_bytes encode(const tb_message_type *type, const void *message) {
    tb_bytes bytes;
    assert_true(tb_encode(type, message, &arena, &bytes, &error));
    return bytes;
}

static void fill_randomly(const tb_message_type *type, void *message, uint64_t *seed);

static void fill_value(const tb_field *field, void *value, uint64_t *seed) {
    const tb_bytes texts[] = {BYTES(""), BYTES("crate"), BYTES("\"\\\n\t\x01 é😀"), BYTES("\\u0000")};
    uint64_t bits = random_bits(seed);
    if (field->kind == TB_FIELD_MESSAGE) {
        fill_randomly(field->message, value, seed);
    } else if (field->kind == TB_FIELD_STRING || field->kind == TB_FIELD_BYTES) {
        assert_true(tb_store_bytes(field, texts[bits % TB_COUNT(texts)], &arena, value));
    } else if (field->kind == TB_FIELD_FLOAT || field->kind == TB_FIELD_DOUBLE) {
        assert_true(tb_store_real(field, ldexp((double)(int64_t)bits, -(int)(bits % 128)), value, NULL, NULL));
    } else {
        // A number that the field cannot hold leaves some other one there, which serves as well.
        tb_store_integer(field, field->kind == TB_FIELD_ENUM ? bits % 5 : bits >> (11 + bits % 53), value, NULL, NULL);
    }
}

static void fill_randomly(const tb_message_type *type, void *message, uint64_t *seed) {
    for (size_t i = 0; i < type->field_count; i++) {
        const tb_field *field = &type->fields[i];
        if (random_bits(seed) % 3 != 0) {
            continue;
        }
        size_t count = field->form == TB_FORM_LIST ? random_bits(seed) % 5 : field->length + !field->length;
        unsigned char *values = tb_field_add(field, message, count, &arena);
        for (size_t item = 0; item < count; item++) {
            fill_value(field, values + item * field->value_size, seed);
        }
    }
}

static const tb_message_type *const roots[] = {&tb_type_ClientMessage, &tb_type_ServerMessage, &tb_type_Scene,
                                               &tb_type_CommandBatch, &tb_type_Report};

static void *random_message(const tb_message_type *type, uint64_t *seed) {
    tb_arena_reset(&arena);
    void *message = tb_arena_alloc(&arena, 1, type->size);
    fill_randomly(type, message, seed);
    return message;
}

TEST(any_message_survives_protobuf_json_and_copying) {
    uint64_t seed = 2;
    for (size_t i = 0; i < 3000; i++) {
        const tb_message_type *type = roots[i % TB_COUNT(roots)];
        void *message = random_message(type, &seed);
        tb_bytes expected = encode(type, message);
        tb_bytes json;
        tb_arena passing = {0};
        assert_true(tb_decode(type, expected, &passing, message, &error));
        assert_true(tb_encode_json(type, message, i % 2 ? TB_JSON_FULL : TB_JSON_SPARSE, &passing, &json, &error));
        assert_true(tb_decode_json(type, json, &passing, message, &error));
        assert_true(tb_copy_message(type, message, &arena, message));
        tb_arena_free(&passing);
        assert_same_bytes(encode(type, message), expected);
    }
}

TEST(garbled_input_is_refused_or_gives_a_sound_message) {
    uint64_t seed = 3;
    for (size_t i = 0; i < 20000; i++) {
        const tb_message_type *type = roots[i % TB_COUNT(roots)];
        void *message = random_message(type, &seed);
        tb_bytes bytes = encode(type, message);
        bool json = i % 2;
        assert_true(!json || tb_encode_json(type, message, TB_JSON_SPARSE, &arena, &bytes, &error));
        if (bytes.size == 0) {
            continue;
        }
        // On the heap, a sanitizer sees any read past the end.
        size_t size = i % 3 ? bytes.size : 1 + random_bits(&seed) % bytes.size;
        uint8_t *garbled = memcpy(malloc(size), bytes.data, size);
        uint64_t bits = random_bits(&seed);
        garbled[bits % size] = (uint8_t)(bits >> 56);
        error.code = TB_OK;
        bool decoded = (json ? tb_decode_json : tb_decode)(type, (tb_bytes){garbled, size}, &arena, message, &error);
        free(garbled);
        assert_int_equal(error.code, decoded ? TB_OK : TB_INVALID);
        assert_true(!decoded || tb_decode(type, encode(type, message), &arena, message, &error));
    }
}

TEST(bytes_follow_the_encoding_guide) {
    tb_msg_BodyPose pose = {.id = 150, .position_count = 3, .position = {1, 0, -2}};
    tb_msg_Snapshot snapshot = {.bodies = {&pose, 1, 1}};
    assert_same_bytes(encode(&tb_type_Snapshot, &snapshot),
                      BYTES("\x1A\x11\x08\x96\x01\x12\x0C\0\0\x80\x3F\0\0\0\0\0\0\0\xC0"));
    tb_msg_Change zero = {.which_kind = tb_msg_Change_body_removed_tag};
    assert_same_bytes(encode(&tb_type_Change, &zero), BYTES("\x10\0"));
}

TEST(packed_and_unpacked_numbers_mix_and_unknown_fields_are_skipped) {
    tb_msg_Mesh mesh;
    assert_true(tb_decode(&tb_type_Mesh, BYTES("\x20\x07\xFA\x07\x01\xFF\x22\x03\x96\x01\x02\x22\0\x20\x09"), &arena,
                          &mesh, &error));
    assert_int_equal(mesh.indices.count, 4);
    assert_memory_equal(mesh.indices.items, ((uint32_t[]){7, 150, 2, 9}), 4 * sizeof(uint32_t));
}

TEST(the_last_member_of_a_oneof_wins) {
    tb_msg_Change change;
    assert_true(tb_decode(&tb_type_Change, BYTES("\x10\x05\x0A\0"), &arena, &change, &error));
    assert_int_equal(change.which_kind, tb_msg_Change_body_created_tag);
    assert_int_equal(change.kind.body_created.id, 0);
}

TEST(faults_name_their_field) {
    const struct {
        tb_bytes input;
        const char *message;
    } cases[] = {
        {BYTES("\x2A\0\x2A\x09\x42\x07\x0A\x05\x0D\0\0\xC0\x7F"), "bodies[1].colliders[0].sphere.radius: the number"},
        {BYTES("\x0D\0\0\0\0"), "gravity: expected 3 numbers, not 1"},
        {BYTES("\x0A\x10\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"), "gravity: expected 3 numbers, not 4"},
        {BYTES("\x2A\x02\x18\x63"), "bodies[0].type: 99 is not a known value"},
        {BYTES("\x2A\x03\x12\x01\xFF"), "bodies[0].name: the text is not UTF-8"},
        {BYTES("\x2A\x03\x12\x01\0"), "bodies[0].name: the text is not UTF-8, or holds a NUL"},
        {BYTES("\x2A\x06\x08\x80\x80\x80\x80\x10"), "bodies[0].id: 4294967296 is out of range"},
        {BYTES("\x2A\x7F\x08"), "bodies[0]: the protobuf is cut short"},
        {BYTES("\x22\x03\x22\x01\x80"), "meshes[0].indices: the protobuf is cut short"},
        {BYTES("\x10\x01"), "tick_hz: the protobuf has wire type 0"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        assert_false(tb_decode(&tb_type_Scene, cases[i].input, &arena, &(tb_msg_Scene){0}, &error));
        assert_error_has(cases[i].message);
    }
}

TEST(a_list_may_hold_a_million_but_not_pass_the_arenas_limit) {
    enum {
        COUNT = 1000000
    };
    tb_msg_Mesh mesh = {.vertices = {TB_NEW(&arena, double, COUNT), COUNT, COUNT}};
    mesh.vertices.items[COUNT - 1] = 0.1;
    tb_bytes bytes = encode(&tb_type_Mesh, &mesh);
    assert_true(tb_decode(&tb_type_Mesh, bytes, &arena, &mesh, &error));
    assert_int_equal(mesh.vertices.count, COUNT);
    assert_true(mesh.vertices.items[COUNT - 1] == 0.1);
    assert_false(tb_decode(&tb_type_Mesh, bytes, &(tb_arena){.limit = COUNT}, &mesh, &error));
    assert_int_equal(error.code, TB_TOO_LARGE);
}

TEST(a_long_list_of_messages_takes_little_more_than_its_own_size) {
    enum {
        COUNT = 4097
    };
    tb_msg_Scene scene = {.bodies = {TB_NEW(&arena, tb_msg_Body, COUNT), COUNT, COUNT}};
    scene.bodies.items[COUNT - 1].id = 7;
    tb_arena tight = {.limit = COUNT * sizeof(tb_msg_Body) * 11 / 10};
    assert_true(tb_decode(&tb_type_Scene, encode(&tb_type_Scene, &scene), &tight, &scene, &error));
    assert_int_equal(scene.bodies.count, COUNT);
    assert_int_equal(scene.bodies.items[COUNT - 1].id, 7);
    tb_arena_free(&tight);
}

TEST(a_name_that_is_not_utf8_is_sent_as_if_latin_1) {
    tb_msg_Body body = {.name = "caf\xE9"};
    assert_true(tb_decode(&tb_type_Body, encode(&tb_type_Body, &body), &arena, &body, &error));
    assert_string_equal(body.name, "café");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_message_survives_protobuf_json_and_copying),
        cmocka_unit_test(garbled_input_is_refused_or_gives_a_sound_message),
        cmocka_unit_test(bytes_follow_the_encoding_guide),
        cmocka_unit_test(packed_and_unpacked_numbers_mix_and_unknown_fields_are_skipped),
        cmocka_unit_test(the_last_member_of_a_oneof_wins),
        cmocka_unit_test(faults_name_their_field),
        cmocka_unit_test(a_list_may_hold_a_million_but_not_pass_the_arenas_limit),
        cmocka_unit_test(a_long_list_of_messages_takes_little_more_than_its_own_size),
        cmocka_unit_test(a_name_that_is_not_utf8_is_sent_as_if_latin_1),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
