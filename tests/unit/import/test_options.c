// The import options.
#include "tests/unit/import/support.h"

#include "sim/scene/cooked_file.h"

static void a_plain_file_is_static_unless_dynamic(void **state) {
    (void)state;
    load(text(tetrahedron_obj));
    assert_int_equal(scene.bodies.items[0].type, tb_msg_Body_Type_STATIC);
    options.dynamic = true;
    load(text(tetrahedron_obj));
    assert_int_equal(scene.bodies.items[0].type, tb_msg_Body_Type_DYNAMIC);
}

static void up_and_scale_apply_to_every_format(void **state) {
    (void)state;
    options = (tb_msg_ImportOptions){.up = tb_msg_ImportOptions_Up_Z, .has_scale = true, .scale = 2};
    const tb_bytes files[] = {text(tetrahedron_obj), text(tetrahedron_json), tetrahedron_glb("{\"mesh\": 0}"),
                              tetrahedron_opengex("GeometryNode {ObjectRef {ref {$shape}}}", "")};
    for (size_t i = 0; i < TB_COUNT(files); i++) {
        load(files[i]);
        assert_bounds(0, 0, -2, 2, 2, 0);
    }
    options.scale = 0;
    assert_refused(files[0], "scale is 0");
}

static void scale_and_up_carry_colliders_and_joints(void **state) {
    (void)state;
    options = (tb_msg_ImportOptions){.up = tb_msg_ImportOptions_Up_Z, .has_scale = true, .scale = 2};
    load(text("{\"gravity\": [0, 0, -9], \"bodies\": [{\"name\": \"a\", \"colliders\": [{\"sphere\": {\"radius\": "
              "1}}]}], \"joints\":"
              "[{\"type\": \"slider\", \"body_a\": \"a\", \"anchor\": [0, 0, 1], \"axis\": [0, 0, 1], \"limits\": "
              "{\"max\": 3}}]}"));
    assert_near(scene.gravity[1], -9, 0);
    assert_near(scene.bodies.items[0].colliders.items[0].shape.sphere.radius, 2, 0);
    assert_near(scene.joints.items[0].anchor[1], 2, 0);
    assert_near(scene.joints.items[0].axis[1], 1, 0);
    assert_near(scene.joints.items[0].limits.max, 6, 0);
}

static void scale_resizes_a_character(void **state) {
    (void)state;
    options = (tb_msg_ImportOptions){.has_scale = true, .scale = 0.01f};
    load(text("{\"bodies\": [{\"character\": {\"radius\": 30, \"height\": 180, \"step_height\": 35, \"max_slope\": 0.8,"
              "\"max_speed\": 600, \"jump_speed\": 400}}]}"));
    const tb_msg_Character *character = &scene.bodies.items[0].controller.character;
    assert_near(character->radius, 0.3, 1e-6);
    assert_near(character->height, 1.8, 1e-6);
    assert_near(character->step_height, 0.35, 1e-6);
    assert_near(character->max_slope, 0.8, 1e-6);
    assert_near(character->max_speed, 6, 1e-6);
    assert_near(character->jump_speed, 4, 1e-6);
}

static void collision_options_yield_to_a_bodys_own(void **state) {
    (void)state;
    options = (tb_msg_ImportOptions){
        .has_mode = true, .mode = tb_msg_Collision_Mode_HULL, .has_tolerance = true, .tolerance = 0.5f};
    load(replaced(text(tetrahedron_json), "{\"mesh\": \"m\"}",
                  "{\"mesh\": \"m\"}, {\"mesh\": \"m\", \"collision\": {\"mode\": \"aabb\"}}"));
    assert_int_equal(scene.bodies.items[0].collision.mode, tb_msg_Collision_Mode_HULL);
    assert_int_equal(scene.bodies.items[1].collision.mode, tb_msg_Collision_Mode_AABB);
    assert_near(scene.bodies.items[1].collision.tolerance, 0.5, 0);
}

static void assert_ground(const char *name, double height) {
    const tb_msg_Body *ground = &scene.bodies.items[scene.bodies.count - 1];
    assert_string_equal(ground->name, name);
    assert_int_equal(ground->type, tb_msg_Body_Type_STATIC);
    assert_near(ground->colliders.items[0].shape.plane.offset, height, 1e-6);
}

static void ground_touches_the_lowest_point(void **state) {
    (void)state;
    options.ground = true;
    load(tetrahedron_glb("{\"mesh\": 0, \"translation\": [0, 5, 0], \"scale\": [1, -2, 1]}"));
    assert_ground("ground", 3);
    load(text("{\"bodies\": [{\"name\": \"ground\", \"rotation\": [0, 0, 0.38268343, 0.92387953],"
              "\"colliders\": [{\"box\": {\"half_extents\": [1, 1, 1]}}]}]}"));
    assert_ground("ground_2", -sqrt(2));
    load(text("{\"bodies\": [{\"character\": {}, \"position\": [0, 1, 0]},"
              "{\"position\": [3, 5, 0], \"colliders\": [{\"sphere\": {\"radius\": 1}}]}]}"));
    assert_ground("ground", 1);
    load(text("{\"bodies\": [{\"position\": [0, 2, 0], \"colliders\": [{\"sphere\": {\"radius\": 0.5}}], \"vehicle\":"
              "{\"wheels\": [{\"position\": [0, -0.5, 1]}, {\"position\": [0, -0.25, -1], \"radius\": 0.5}]}}]}"));
    assert_ground("ground", 2 - 0.5 - 0.35);
    load(text("{}"));
    assert_ground("ground", 0);
}

static void format_overrides_sniffing(void **state) {
    (void)state;
    options.format = "STL";
    assert_refused(text(tetrahedron_obj), "expected \"solid\"");
    options.format = "blend";
    assert_refused(text(tetrahedron_obj), "unknown format \"blend\"");
}

static void an_empty_or_foreign_file_is_a_clear_error(void **state) {
    (void)state;
    assert_refused(text(""), "the file is empty");
    assert_refused(text("\xEF\xBB\xBF \r\n"), "the file is empty");
    assert_refused(text("Dear reader,\n"), "not recognised");
    assert_refused(text("version https://git-lfs.github.com/spec/v1\n"), "Git LFS pointer");
}

static void a_cooked_file_is_one_more_format(void **state) {
    (void)state;
    load(text(tetrahedron_obj));
    tb_bytes cooked;
    assert_true(tb_encode_cooked_file(&scene, &arena, &cooked, &error));
    load(cooked);
    assert_bounds(0, 0, 0, 1, 1, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        import_test(a_plain_file_is_static_unless_dynamic),
        import_test(up_and_scale_apply_to_every_format),
        import_test(scale_and_up_carry_colliders_and_joints),
        import_test(collision_options_yield_to_a_bodys_own),
        import_test(ground_touches_the_lowest_point),
        import_test(scale_resizes_a_character),
        import_test(format_overrides_sniffing),
        import_test(an_empty_or_foreign_file_is_a_clear_error),
        import_test(a_cooked_file_is_one_more_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
