// OpenGEX, its collision extension and the OpenDDL under them.
#include "tests/unit/import/support.h"

static tb_bytes node_with(const char *metrics, const char *parts, const char *extension) {
    return tetrahedron_opengex(tb_arena_format(&arena, "%s GeometryNode {ObjectRef {ref {$shape}} %s}", metrics, parts),
                               extension);
}

static tb_bytes y_up(const char *parts) {
    return node_with("Metric (key = \"up\") {string {\"y\"}}", parts, "");
}

static const tb_msg_Collider *load_collision(const char *data) {
    load(node_with("Metric (key = \"distance\") {float {2}}", "Scale {float[3] {{5, 5, 5}}}",
                   tb_arena_format(&arena, "Extension (applic = \"MyGameEngine\", type = \"collision\") {%s}", data)));
    return scene.bodies.items[0].colliders.items;
}

static void z_is_up_by_default_and_distance_scales_everything(void **state) {
    (void)state;
    load(node_with("Metric (key = \"distance\") {float {0.5}}", "Translation {float[3] {{2, 4, 6}}}", ""));
    assert_bounds(1, 3, -2.5, 1.5, 3.5, -2);
    assert_near(scene.bodies.items[0].rotation[3], 1, 0);
    assert_near(measure().volume, 0.125 / 6, 1e-9);
}

static void every_spelling_of_a_quarter_turn_agrees(void **state) {
    (void)state;
    const char *spellings[] = {
        "Rotation (kind = \"z\") {float {1.5707963}}",
        "Rotation {float[4] {{1.5707963, 0, 0, 2}}}",
        "Rotation (kind = \"quaternion\") {float[4] {{0, 0, 0.70710678, 0.70710678}}}",
        "Transform {float[16] {{0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}}}",
        "Transform {float[12] {{0, 1, 0, -1, 0, 0, 0, 0, 1, 0, 0, 0}}}",
    };
    for (size_t i = 0; i < TB_COUNT(spellings); i++) {
        load(y_up(spellings[i]));
        assert_bounds(-1, 0, 0, 0, 1, 1);
    }
    load(node_with("Metric (key = \"angle\") {float {0.01745329252}}", "Rotation (kind = \"x\") {float {90}}", ""));
    assert_bounds(0, 0, 0, 1, 1, 1);
}

static void transforms_multiply_in_file_order(void **state) {
    (void)state;
    load(y_up("Scale (kind = \"x\") {float {2}} Translation %x (kind = \"x\") {float {3}}"));
    assert_bounds(6, 0, 0, 8, 1, 1);
}

static void object_transforms_move_neither_pivot_nor_children(void **state) {
    (void)state;
    load(y_up("Translation (kind = \"x\", object = true) {float {-3}} GeometryNode {ObjectRef {ref {$shape}}}"));
    assert_bounds(-3, 0, 0, 1, 1, 1);
    assert_near(scene.bodies.items[0].position[0], 0, 0);
}

static void every_kind_of_literal_is_read(void **state) {
    (void)state;
    const char *twos[] = {
        "float {0x40000000}", "half {0x4000}", "double {0x4000_0000_0000_0000}", "f32 {+.2e1}", "uint8 {0b10}",
        "int16 {0o2}",        "u8 {'\\x02'}",  "float /* c */ {2. // d\n}"};
    for (size_t i = 0; i < TB_COUNT(twos); i++) {
        load(y_up(tb_arena_format(&arena, "Scale (kind = \"x\") {%s}", twos[i])));
        assert_bounds(0, 0, 0, 2, 1, 1);
    }
    load(y_up("Name {string {\"caf\\u00E9\" \"\\\"\"}}"));
    assert_string_equal(scene.bodies.items[0].name, "caf\xC3\xA9\"");
}

static void strips_restarts_and_clockwise_faces_give_the_same_solid(void **state) {
    (void)state;
    const char *triangles = "IndexArray {unsigned_int32[3] {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}}";
    tb_bytes strip = replaced(y_up("Translation {float[3] {{1, 2, 3}}}"), "\"triangles\"", "\"triangle_strip\"");
    load(replaced(strip, triangles, "IndexArray (restart = 255) {uint8 {0, 2, 1, 3, 255, 1, 3, 0, 2}}"));
    assert_near(measure().volume, 1.0 / 6, 1e-9);
    load(replaced(strip, triangles, "IndexArray (front = \"cw\") {uint64 {0, 1, 2, 3, 0, 1}}"));
    assert_near(measure().volume, 1.0 / 6, 1e-9);
}

static void the_most_detailed_level_is_used(void **state) {
    (void)state;
    load(replaced(y_up(""), "Mesh",
                  "Mesh (lod = 1) {VertexArray (attrib = \"position\") {f[3] {{9,0,0}, {0,9,0}, {0,0,9}}}} Mesh"));
    assert_bounds(0, 0, 0, 1, 1, 1);
}

static void explicit_shapes_take_the_files_units_and_axes_but_not_the_nodes_scale(void **state) {
    (void)state;
    assert_near(load_collision("string {\"sphere\"} float {1.5}")->shape.sphere.radius, 3, 0);
    assert_int_equal(scene.bodies.items[0].type, tb_msg_Body_Type_DYNAMIC);
    assert_near(scene.bodies.items[0].mass, 1, 0);
    options.dynamic = true;
    assert_memory_equal(load_collision("string {\"box\"} float[3] {{1, 2, 3}}")->shape.box.half_extents,
                        ((float[]){2, 6, 4}), 12);
    assert_int_equal(scene.bodies.items[0].type, tb_msg_Body_Type_STATIC);
    const tb_msg_Plane *plane = &load_collision("string {\"plane\"} float {0, 0, 2, 3}")->shape.plane;
    assert_near(plane->normal[1], 1, 0);
    assert_near(plane->offset, 3, 0);
    assert_null(load_collision("string {\"torus\"} float {1, 2}"));
    assert_contains(warnings, "torus");
}

static void errors_name_the_line_and_cause(void **state) {
    (void)state;
    assert_refused(replaced(y_up(""), "{1, 2, 3}", "{1, 2, 9}"), "upload:5: index 9 is out of range: the mesh has 4");
    assert_refused(replaced(y_up(""), "{1, 0, 0}", "{0x7FC00000, 0, 0}"), ":4: expected a finite number, not NaN");
    assert_refused(replaced(y_up(""), "{1, 0, 0}", "{1, 0}"), ":4: an element of float[3] has 2 values");
    assert_refused(replaced(y_up(""), "{$shape}", "{$other}"), ":1: there is no GeometryObject named \"$other\"");
    assert_refused(y_up("Scale {float {2}}"), "needs 3 numbers");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        import_test(z_is_up_by_default_and_distance_scales_everything),
        import_test(every_spelling_of_a_quarter_turn_agrees),
        import_test(transforms_multiply_in_file_order),
        import_test(object_transforms_move_neither_pivot_nor_children),
        import_test(every_kind_of_literal_is_read),
        import_test(strips_restarts_and_clockwise_faces_give_the_same_solid),
        import_test(the_most_detailed_level_is_used),
        import_test(explicit_shapes_take_the_files_units_and_axes_but_not_the_nodes_scale),
        import_test(errors_name_the_line_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
