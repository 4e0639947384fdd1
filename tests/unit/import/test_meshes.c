// OBJ, STL, PLY, FBX and Collada.
#include "tests/unit/import/support.h"

static void assert_loads_tetrahedron(tb_bytes content) {
    load(content);
    assert_int_equal(scene.bodies.count, 1);
    assert_int_equal(scene.meshes.items[0].vertices.count, 12);
    assert_bounds(0, 0, 0, 1, 1, 1);
    assert_near(measure().volume, 1.0 / 6, 1e-9);
}

static void obj_loads_however_it_was_saved(void **state) {
    (void)state;
    assert_loads_tetrahedron(text(tetrahedron_obj));
    assert_loads_tetrahedron(utf16(tetrahedron_obj));
    assert_loads_tetrahedron(text("\xEF\xBB\xBFv 0 0 0\r\nv 1 0 0 1\rv\t0 1e0 0 .5 .5 .5\r\n v 0 0 \\\r\n+1. # top\r\n"
                                  "f -4 -2 -3\r\nf 1/1 2//2 4/1/1\r\ng side\r\nusemtl x\r\nf 1 4 \\\n3\r\nf 2 3 4"));
    assert_loads_tetrahedron(text("f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 9 9 9\n"));
}

static void obj_errors_name_the_line_and_cause(void **state) {
    (void)state;
    tb_bytes file = text(tetrahedron_obj);
    assert_refused(replaced(file, "v 1 0 0", "v nan 0 0"), "upload:2: the coordinate \"nan\" is not finite");
    assert_refused(replaced(file, "v 1 0 0", "v 1,5 0 0"), "decimal points");
    assert_refused(replaced(file, "v 1 0 0", "v 1 0"), ":2: a vertex needs 3");
    assert_refused(replaced(file, "v 1 0 0", "v 1e300 0 0"), "too large");
    assert_refused(replaced(file, "f 2 3 4", "f 2 3 5"), ":8: index 5 is out of range: there are 4");
    assert_refused(replaced(file, "f 2 3 4", "f 2 3 -5"), "index -5 is out of range");
    assert_refused(replaced(file, "f 2 3 4", "f 2 3 0"), "counts vertices from 1");
    assert_refused(replaced(file, "f 2 3 4", "f 2 3"), "at least 3 corners");
    assert_refused(text("v 0 0 0\n"), "no faces");
}

static void obj_keeps_its_precision_far_from_the_origin(void **state) {
    (void)state;
    load(text("v 2600000.01 0 0\nv 2600001.02 0 0\nv 2600000.01 1 0\nf 1 2 3\n"));
    assert_bounds(2600000.01, 0, 0, 2600001.02, 1, 0);
}

static void obj_objects_are_bodies_with_unique_valid_names(void **state) {
    (void)state;
    load(text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\no a\nf 1 2 3\no empty\no a\nf 1 2 3\no a_2\nf 1 2 3\no caf\xE9 #1\nf 1 2 3\n"));
    const char *expected[] = {"a", "a_3", "a_2", "caf\xC3\xA9 #1"};
    assert_int_equal(scene.bodies.count, 4);
    for (size_t i = 0; i < 4; i++) {
        assert_string_equal(scene.bodies.items[i].name, expected[i]);
    }
}

static void concave_faces_keep_their_area(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        // A comb of unit-wide teeth, in any of the three planes and facing either way.
        int teeth = 2 + trial % 9;
        double area = 0;
        const char *layout = (const char *[]){"%sv %d %d 0\n", "%sv 0 %d %d\n", "%sv %d 0 %d\n"}[trial % 3];
        const char *file = tb_arena_format(&arena, layout, tb_arena_format(&arena, layout, "", teeth, 0), 0, 0);
        for (int i = 0; i < teeth; i++) {
            int height = 1 + (int)(random_bits(&seed) % 4);
            area += height;
            file = tb_arena_format(&arena, layout, tb_arena_format(&arena, layout, file, i, height), i + 1, height);
        }
        file = tb_arena_format(&arena, "%sf", file);
        for (int i = 1; i <= 2 + 2 * teeth; i++) {
            file = tb_arena_format(&arena, "%s %d", file, trial % 2 ? i : -i);
        }
        load(text(file));
        assert_near(measure().area, area, 1e-4);
    }
}

static void a_face_may_reach_round_a_hole(void **state) {
    (void)state;
    load(text("v 0 0 0\nv 3 0 0\nv 3 3 0\nv 0 3 0\nv 1 1 0\nv 1 2 0\nv 2 2 0\nv 2 1 0\nf 1 2 3 4 1 5 6 7 8 5\n"));
    assert_near(measure().area, 8, 1e-6);
}

static void stl_loads_as_text_and_binary(void **state) {
    (void)state;
    assert_loads_tetrahedron(tetrahedron_binary_stl());
    assert_loads_tetrahedron(utf16(tetrahedron_stl));
    assert_loads_tetrahedron(replaced(text(tetrahedron_stl), "solid", "SOLID\nENDSOLID\nsolid"));
    assert_string_equal(scene.bodies.items[0].name, "my part");
    assert_refused(replaced(text(tetrahedron_stl), "vertex 0 1 0\n", ""), ":6: a facet needs 3 vertices");
}

static void ply_loads_as_text_and_in_both_byte_orders(void **state) {
    (void)state;
    assert_loads_tetrahedron(text(tetrahedron_ply));
    assert_loads_tetrahedron(tetrahedron_binary_ply(false));
    assert_loads_tetrahedron(tetrahedron_binary_ply(true));
    assert_refused(replaced(text(tetrahedron_ply), "3 1 2 3", "3 1 2 4"), ":19: face 3: index 4 is out of range");
}

// The face is a unit square in the plane x = 1, and the strip is one in y = 1. Each spans a third with the origin.
static void ply_may_hold_both_faces_and_strips(void **state) {
    (void)state;
    load(text("ply\nformat ascii 1.0\nelement vertex 6\nproperty float x\nproperty float y\nproperty float z\n"
              "element face 1\nproperty list uchar int vertex_indices\n"
              "element tristrips 1\nproperty list int int vertex_indices\nend_header\n"
              "1 0 0\n1 1 0\n1 1 1\n1 0 1\n0 1 0\n0 1 1\n"
              "4 0 1 2 3\n5 4 5 1 2 -1\n"));
    assert_near(measure().area, 2, 1e-9);
    assert_near(measure().volume, 2.0 / 3, 1e-9);
}

static void assert_upright_part_at_two_metres(void) {
    assert_int_equal(scene.bodies.count, 1);
    const tb_msg_Body *body = scene.bodies.items;
    assert_string_equal(body->name, "part");
    assert_vec3_near(tb_v3(body->position[0], body->position[1], body->position[2]), tb_v3(0, 2, 0), 1e-6);
    assert_near(body->rotation[3], 1, 1e-6);
    assert_int_equal(body->scale_count, 0);
}

static void collada_units_and_up_axis_are_converted(void **state) {
    (void)state;
    load(utf16((const char *)tetrahedron_collada().data));
    assert_upright_part_at_two_metres();
    assert_bounds(0, 2, -1, 1, 3, 0);
}

static void fbx_geometric_offset_moves_the_mesh_but_not_the_pivot(void **state) {
    (void)state;
    load(tetrahedron_fbx());
    assert_upright_part_at_two_metres();
    assert_bounds(3, 2, -1, 4, 3, 0);
}

static void collada_loads_however_it_was_laid_out(void **state) {
    (void)state;
    static const char *const changes[][2] = {
        {"Z_UP", "\r\n  Z_UP\r\n"},
        {"0 100 0", "0 <!-- it's <a> note --> 100<!----> 0"},
        {"id='n' name='part'", "id='part'"},
        {"<library_geometries>", "<library_lights><light id='a > b'><technique_common><point><color> 1 1 1 </color>"
                                 "</point></technique_common></light></library_lights><library_geometries>"},
    };
    for (size_t i = 0; i < TB_COUNT(changes); i++) {
        load(replaced(tetrahedron_collada(), changes[i][0], changes[i][1]));
        assert_upright_part_at_two_metres();
        assert_bounds(0, 2, -1, 1, 3, 0);
        assert_string_equal(warnings, "");
    }
    load(replaced(tetrahedron_collada(), "</node>", "<instance_geometry name='x' url = \"#lost\"/></node>"));
    assert_contains(warnings, "\"#lost\" is left out");
}

// The tetrahedron, a quarter turn about Z, under a parent that is twice as long in X.
static void fbx_nodes_inherit_scale_in_the_way_that_they_state(void **state) {
    (void)state;
    options.up = tb_msg_ImportOptions_Up_Y;
    tb_bytes file = replaced(tetrahedron_fbx(), "}\nConnections: {\nC: \"OO\",2,0",
                             "Model: 3, \"Model::parent\", \"Null\" {\nProperties70: {\n"
                             "P: \"Lcl Scaling\", \"Lcl Scaling\", \"\", \"A\",2,1,1\n}\n}\n"
                             "}\nConnections: {\nC: \"OO\",3,0\nC: \"OO\",2,3");
    file = replaced(file, "0,0,200", "500,0,0");
    const double sizes[3][2] = {{1, 2}, {2, 1}, {1, 1}};
    for (int way = 0; way < 3; way++) {
        const char *properties = tb_arena_format(&arena,
                                                 "P: \"Lcl Rotation\", \"Lcl Rotation\", \"\", \"A\",0,0,90\n"
                                                 "P: \"InheritType\", \"enum\", \"\", \"\",%d",
                                                 way);
        load(replaced(file, "P: \"GeometricTranslation\", \"Vector3D\", \"Vector\", \"\",300,0,0", properties));
        assert_bounds(10 - sizes[way][0], 0, 0, 10, sizes[way][1], 1);
    }
}

static void a_point_cloud_is_one_error_and_no_warning(void **state) {
    (void)state;
    tb_bytes points = replaced(text(tetrahedron_ply), "face 4", "face 0");
    assert_refused(replaced(points, "3 0 2 1\n3 0 1 3\n3 0 3 2\n3 1 2 3", ""), "no faces");
    assert_string_equal(warnings, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        import_test(obj_loads_however_it_was_saved),
        import_test(obj_errors_name_the_line_and_cause),
        import_test(obj_keeps_its_precision_far_from_the_origin),
        import_test(obj_objects_are_bodies_with_unique_valid_names),
        import_test(concave_faces_keep_their_area),
        import_test(a_face_may_reach_round_a_hole),
        import_test(stl_loads_as_text_and_binary),
        import_test(ply_loads_as_text_and_in_both_byte_orders),
        import_test(ply_may_hold_both_faces_and_strips),
        import_test(collada_units_and_up_axis_are_converted),
        import_test(fbx_geometric_offset_moves_the_mesh_but_not_the_pivot),
        import_test(collada_loads_however_it_was_laid_out),
        import_test(fbx_nodes_inherit_scale_in_the_way_that_they_state),
        import_test(a_point_cloud_is_one_error_and_no_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
