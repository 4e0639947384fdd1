// The files that a scene names: in a folder, in a zip and in data URIs.
#include "tests/unit/import/support.h"

#include "proto/base64.h"

static tb_bytes scene_naming(const char *file) {
    return text(tb_arena_format(
        &arena, "{\"meshes\": [{\"name\": \"m\", \"file\": \"%s\"}], \"bodies\": [{\"mesh\": \"m\"}]}", file));
}

static void a_zip_is_read_from_its_top_folder_past_clutter(void **state) {
    (void)state;
    load(zip_of(
        (zip_member[]){{"__MACOSX/._level.json", text("junk")},
                       {"pack/manifest.json", text("{\"author\": \"x\"}")},
                       {"pack/scenes/level.json", scene_naming("..\\\\models/two parts.gltf")},
                       {"pack\\models\\two parts.gltf",
                        text(tetrahedron_gltf("{\"mesh\": 0}, {\"mesh\": 0, \"scale\": [-1, 1, 1]}", "my%20data.bin"))},
                       {"pack/models/My Data.bin", tetrahedron_buffer()},
                       {0}}));
    assert_null(scene.meshes.items[0].file);
    assert_bounds(-1, 0, 0, 1, 1, 1);
    assert_near(measure().volume, 2.0 / 6, 1e-9);
}

static void a_zip_with_no_clear_scene_is_refused(void **state) {
    (void)state;
    assert_refused(zip_of((zip_member[]){{"a.obj", text(tetrahedron_obj)}, {"b.obj", text(tetrahedron_obj)}, {0}}),
                   "either \"a.obj\" or \"b.obj\"");
    assert_refused(zip_of((zip_member[]){{"a.png", text("x")}, {"b.png", text("x")}, {0}}), "no scene file");
}

static void a_zip_is_bounded_in_size_and_entries(void **state) {
    (void)state;
    tb_bytes zip = zip_of((zip_member[]){{"a.obj", text(tetrahedron_obj)}, {0}});
    uint8_t *local = (uint8_t *)zip.data;
    uint8_t *central = memmem(zip.data, zip.size, "PK\1\2", 4);
    local[25] = central[27] = 0x7F; // the top byte of the inflated size
    assert_refused(zip, "inflates to more than");

    zip_member *many = TB_NEW(&arena, zip_member, 10002);
    for (int i = 0; i < 10001; i++) {
        many[i] = (zip_member){tb_arena_format(&arena, "%d", i), text("")};
    }
    assert_refused(zip_of(many), "10001 entries");
}

static void an_upload_cannot_name_files_outside_itself(void **state) {
    (void)state;
    const char *paths[] = {"../a.obj", "b/../../a.obj", "%2e%2e/a.obj", "/tmp/a.obj", "C:/a.obj", "file:///a.obj"};
    for (size_t i = 0; i < TB_COUNT(paths); i++) {
        tb_bytes json = scene_naming(paths[i]);
        assert_refused(json, "leaves the upload");
        assert_refused(zip_of((zip_member[]){{"s.json", json}, {"a.obj", text(tetrahedron_obj)}, {0}}),
                       "leaves the upload");
    }
    assert_refused(scene_naming("a.obj"), "meshes[0].file: \"a.obj\" is not in the upload");
}

static void a_mesh_file_cannot_be_another_scene(void **state) {
    (void)state;
    assert_refused(zip_of((zip_member[]){{"s.json", scene_naming("s.json")}, {0}}), "not another scene");
}

static void materials_give_colour_and_may_be_missing(void **state) {
    (void)state;
    tb_bytes obj = replaced(text(tetrahedron_obj), "f ", "mtllib my paint.mtl\nusemtl red\nf ");
    load(obj);
    assert_int_equal(scene.bodies.items[0].color_count, 0);
    load(zip_of(
        (zip_member[]){{"a.obj", obj}, {"my paint.mtl", text("newmtl red\nKd 1 0.5 0\nmap_Kd gone.png\n")}, {0}}));
    assert_memory_equal(scene.bodies.items[0].color, ((float[]){1, 0.5f, 0}), 12);
}

static void a_data_uri_needs_no_file(void **state) {
    (void)state;
    char digits[100] = "";
    tb_base64_write(tetrahedron_buffer(), digits);
    load(text(
        tetrahedron_gltf("{\"mesh\": 0}", tb_arena_format(&arena, "data:application/gltf-buffer;base64,%s", digits))));
    assert_bounds(0, 0, 0, 1, 1, 1);
}

static void the_command_line_reads_from_disk(void **state) {
    (void)state;
    char folder[] = "/tmp/tumble-import-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *path = tb_arena_format(&arena, "%s/100%%25.obj", folder);
    FILE *file = fopen(path, "w");
    fputs(tetrahedron_obj, file);
    fclose(file);
    bool relative =
        try_import((tb_import_source){.name = "s.json", .content = scene_naming("./100%25.obj"), .folder = folder});
    bool absolute =
        try_import((tb_import_source){.name = "s.json", .content = scene_naming(path), .folder = "elsewhere"});
    remove(path);
    remove(folder);
    assert_true(relative && absolute);
    assert_bounds(0, 0, 0, 1, 1, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        import_test(a_zip_is_read_from_its_top_folder_past_clutter),
        import_test(a_zip_with_no_clear_scene_is_refused),
        import_test(a_zip_is_bounded_in_size_and_entries),
        import_test(an_upload_cannot_name_files_outside_itself),
        import_test(a_mesh_file_cannot_be_another_scene),
        import_test(materials_give_colour_and_may_be_missing),
        import_test(a_data_uri_needs_no_file),
        import_test(the_command_line_reads_from_disk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
