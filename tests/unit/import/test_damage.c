// Cut and garbled files give an error or a sound scene, never a crash.
#include "tests/unit/import/support.h"

typedef struct sample {
    const char *format;
    tb_bytes content;
    bool shows_cuts; // whether every shorter file is malformed
} sample;

static void for_each_sample(void (*check)(sample)) {
    tb_bytes glb =
        tetrahedron_glb("{\"children\": [1], \"scale\": [1, 2, 3]}, {\"mesh\": 0, \"rotation\": [0, 0.6, 0, 0.8]}");
    const sample samples[] = {
        {"obj", replaced(text(tetrahedron_obj), "f 2 3 4", "o a\nf 1 2/1 3 -1 2"), false},
        {"json", text(tetrahedron_json), true},
        {"glb", glb, true},
        {"zip", zip_of((zip_member[]){{"a/b.glb", glb}, {0}}), true},
        {"ogex",
         tetrahedron_opengex(
             "GeometryNode {Name {string {\"a\"}} ObjectRef {ref {$shape}} Rotation {half[4] {{0x3C00, 1, 0, 0}}}}",
             "Extension (type = \"collision\") {string {\"sphere\"} float {1}}"),
         true},
        {"stl", text(tetrahedron_stl), true},
        {"stl", tetrahedron_binary_stl(), true},
        {"ply", text(tetrahedron_ply), true},
        {"ply", tetrahedron_binary_ply(true), true},
    };
    for (size_t i = 0; i < TB_COUNT(samples); i++) {
        load(samples[i].content);
        check(samples[i]);
    }
}

static bool survives(const char *format, tb_bytes content) {
    options = (tb_msg_ImportOptions){.format = format, .ground = true};
    bool loaded = try_import((tb_import_source){.content = content});
    options = (tb_msg_ImportOptions){0};
    if (!loaded) {
        assert_contains(error.message, "upload:");
        assert_true(error.code != TB_OK && error.code != TB_UNAVAILABLE);
    }
    // Scene JSON's own meshes are checked later, with the rest of the scene.
    if (loaded && content.data[0] != '{') {
        assert_true(isfinite(measure().volume));
    }
    return loaded;
}

static void cut_everywhere(sample file) {
    for (size_t size = 0; size < file.content.size; size++) {
        tb_bytes cut = {file.content.data, size};
        bool loaded = survives(NULL, cut);
        loaded |= survives(file.format, cut);
        if (loaded && file.shows_cuts) {
            fail_msg("a %s cut to %zu bytes was loaded", file.format, size);
        }
    }
}

static void garble(sample file) {
    static const char likely[] = "0123456789-.e{}[],\" \n\\/";
    uint64_t seed = file.content.size;
    for (int trial = 0; trial < 1500; trial++) {
        uint8_t *bytes = tb_arena_copy(&arena, file.content.data, file.content.size);
        for (int i = 0; i <= trial % 3; i++) {
            uint64_t bits = random_bits(&seed);
            bytes[(bits >> 16) % file.content.size] =
                bits & 256 ? (uint8_t)bits : (uint8_t)likely[(bits & 255) % sizeof likely];
        }
        survives(trial % 2 ? file.format : NULL, (tb_bytes){bytes, file.content.size});
    }
}

static void a_file_cut_at_any_length_is_refused(void **state) {
    (void)state;
    for_each_sample(cut_everywhere);
}

static void a_garbled_file_is_refused_or_sound(void **state) {
    (void)state;
    for_each_sample(garble);
}

static void cut_fbx_and_collada_are_refused(void **state) {
    (void)state;
    const sample samples[] = {{"fbx", tetrahedron_fbx(), true}, {"dae", tetrahedron_collada(), true}};
    for (size_t i = 0; i < TB_COUNT(samples); i++) {
        // Assimp takes milliseconds to start, so these are cut at fewer places.
        for (size_t size = 1; size + 4 < samples[i].content.size; size += 13) {
            assert_false(survives(samples[i].format, (tb_bytes){samples[i].content.data, size}));
        }
    }
}

// Assimp follows the node into itself until its stack runs out.
static void a_file_that_crashes_assimp_is_refused(void **state) {
    (void)state;
    tb_bytes file = replaced(tetrahedron_collada(), "</node>", "<instance_node url='#n'/></node>");
    assert_refused(file, "upload: it is damaged");
    assert_int_equal(error.code, TB_INVALID);
    load(tetrahedron_collada());
}

static void running_out_of_memory_is_an_error(void **state) {
    (void)state;
    tb_bytes file = tetrahedron_glb("{\"mesh\": 0}");
    bool loaded = false;
    for (size_t limit = 64; !loaded; limit += 64) {
        tb_arena small = {.limit = limit};
        loaded = tb_import(&(tb_import_source){.content = file}, &options, (tb_warnings){0}, &small, &scene, &error);
        assert_true(loaded || error.code == TB_UNAVAILABLE || error.code == TB_TOO_LARGE);
        tb_arena_free(&small);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        import_test(a_file_cut_at_any_length_is_refused), import_test(a_garbled_file_is_refused_or_sound),
        import_test(cut_fbx_and_collada_are_refused),     import_test(a_file_that_crashes_assimp_is_refused),
        import_test(running_out_of_memory_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
