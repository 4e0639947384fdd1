#include "tests/unit/scene/fixture.h"

#include "sim/scene/limits.h"

#define TWO_BALLS "'bodies': [{'name': 'a', " BALL "}, {'name': 'b', 'position': [2,0,0], " BALL "}]"

// A static post at the origin, and a ball 1 m along X from it.
#define POST_AND_BALL "'bodies': [{'name': 'post', 'type': 'static'}, {'name': 'bob', 'position': [1,0,0], " BALL "}]"

static void wrong_scene_is_refused_with_its_place(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'tick_hz': 0}", "tick_hz"},
        {"{'bodies': [{}, {'name': 'crate', 'colliders': [{'sphere': {}}]}]}", "bodies[1] (\"crate\"): colliders[0]: "},
        {"{'bodies': [{'colliders': [{'friction': 1}]}]}", "bodies[0]: colliders[0]: it has no shape"},
        {"{'bodies': [{'colliders': [{'convex': {'points': [1,2]}}]}]}", "points has 2 numbers"},
        {"{'bodies': [{'colliders': [{'convex': {'points': [1,2,3, 1,2,3]}}]}]}", "colliders[0]: "},
        {"{'bodies': [{'type': 'static', 'colliders': [{'plane': {'normal': [0,0,0]}}]}]}", "normal"},
        {"{'bodies': [{'colliders': [{'plane': {}}]}]}", "dynamic"},
        {"{'bodies': [{'colliders': [{'triangle_mesh': {'mesh': 'lost'}}]}]}", "no mesh named \"lost\""},
        {"{'bodies': [{'mesh': 'lost', " BALL "}]}", "no mesh named \"lost\""},
        {"{'bodies': [{'rotation': [0,0,0,0]}]}", "rotation has no length"},
        {"{'bodies': [{'position': [1e30,0,0]}]}", "position"},
        {"{'bodies': [{'mass': 0}]}", "mass"},
        {"{'bodies': [{'mass': -1}]}", "mass"},
        {"{'bodies': [{'color': [255,0,0]}]}", "color"},
        {"{'bodies': [{'name': 'a'}, {'name': 'a'}]}", "bodies[1] (\"a\"): bodies[0] has the same name"},
        {"{'meshes': [" WEDGE "], 'bodies': [{'mesh': 'wedge', 'scale': [1,0,1]}]}", "scale"},
        {"{'meshes': [" WEDGE "], 'bodies': [{'mesh': 'wedge', 'collision': {'tolerance': 0}}]}", "tolerance"},
        {"{'meshes': [" WEDGE ", " WEDGE "]}", "meshes[1] (\"wedge\"): another mesh"},
        {"{'meshes': [{'name': 'm', 'vertices': [0,0,0], 'indices': [0,0,1]}]}", "index 1 is past"},
        {"{" TWO_BALLS ", 'joints': [{'body_a': 'a', 'body_b': 'c'}]}", "joints[0]: body_b: there is no body"},
        {"{" TWO_BALLS ", 'joints': [{'body_a': 'a', 'body_b': 'a'}]}", "both"},
        {"{" TWO_BALLS ", 'joints': [{'type': 'hinge', 'body_a': 'a', 'axis': [0,0,0]}]}", "axis"},
        {"{" TWO_BALLS ", 'joints': [{'type': 'fixed', 'body_a': 'a', 'limits': {}}]}", "takes no limits"},
        {"{" TWO_BALLS ", 'joints': [{'type': 'slider', 'body_a': 'a', 'limits': {'min': 1, 'max': 0}}]}", "above max"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        expect_failure(try_load(cases[i][0]), TB_INVALID, cases[i][1]);
    }
    expect_failure(try_load(tb_arena_format(&arena, "{'bodies': [{'name': '%0*d'}]}", TB_MAX_NAME_LENGTH + 1, 0)),
                   TB_TOO_LARGE, "name is longer");
}

static void plane_with_a_long_normal_keeps_its_place(void **state) {
    (void)state;
    load("{'bodies': [{'type': 'static', 'colliders': [{'plane': {'normal': [0,4,0], 'offset': 2}}]}]}");
    assert_near(apply("{'raycast': {'origin': [0,3,0], 'direction': [0,-1,0]}}").results.items[0].hit.distance, 2.5,
                1e-6);
}

static float angle_of_bob(void) {
    return atan2f(position_at(1).y, position_at(1).x);
}

// Gravity turns the bob left-handedly about Z.
static void hinge_stops_at_the_limit_on_the_side_that_it_turns_to(void **state) {
    (void)state;
    load("{" POST_AND_BALL ", 'joints': [{'type': 'hinge', 'body_a': 'post', 'body_b': 'bob', 'anchor': [0,0,0],"
         "'axis': [0,0,5], 'limits': {'min': -0.5, 'max': 0.2}}]}");
    step(120);
    assert_near(angle_of_bob(), -0.5, 0.02);

    // Now the world is body b, and it turns right-handedly as the bob sees it.
    load("{" POST_AND_BALL ", 'joints': [{'type': 'hinge', 'body_a': 'bob', 'anchor': [0,0,0], 'axis': [0,0,1],"
         "'limits': {'min': -0.5, 'max': 0.2}}]}");
    step(120);
    assert_near(angle_of_bob(), -0.2, 0.02);
}

static void each_preset_leaves_only_its_own_freedom(void **state) {
    (void)state;
    static const struct {
        const char *joint;
        tb_vec3 rest;
    } cases[] = {
        {"'type': 'fixed', 'anchor': [0,0,0]", {1, 0, 0}},
        {"'type': 'ball', 'anchor': [0,0,0]", {0, -1, 0}},
        {"'type': 'hinge', 'anchor': [0,0,0], 'axis': [0,1,0]", {1, 0, 0}},
        {"'type': 'slider', 'axis': [3,-4,0], 'limits': {'max': 1}", {1.6f, -0.8f, 0}},
        {"'type': 'distance'", {0, -1, 0}},
        {"'type': 'distance', 'limits': {'max': 3}", {0, -3, 0}},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        load(tb_arena_format(&arena,
                             "{'sleep': false, 'bodies': [{'name': 'post', 'type': 'static'}, {'name': 'bob', "
                             "'position': [1,0,0], 'linear_damping': 3, " BALL "}],"
                             "'joints': [{'body_a': 'post', 'body_b': 'bob', %s}]}",
                             cases[i].joint));
        step(600);
        assert_vec3_near(position_at(1), cases[i].rest, 0.03);
    }
}

static void scene_given_back_carries_on_with_the_same_limits(void **state) {
    (void)state;
    load("{" POST_AND_BALL ", 'joints': [{'type': 'hinge', 'body_a': 'post', 'body_b': 'bob', 'anchor': [0,0,0],"
         "'axis': [0,0,1], 'limits': {'min': -1, 'max': 1}}]}");
    step(18);
    assert_true(angle_of_bob() < -0.2 && angle_of_bob() > -0.8);
    tb_msg_Scene scene = current_scene();
    expect_success(try_scene(&scene));
    step(120);
    assert_near(angle_of_bob(), -1, 0.02);
}

static void scene_given_back_has_no_joint_of_a_removed_body(void **state) {
    (void)state;
    load("{" TWO_BALLS ", 'joints': [{'body_a': 'a', 'body_b': 'b'}, {'body_a': 'a', 'anchor': [0,1,0]}]}");
    apply("{'remove_body': {'body': 'b'}}, {'create_body': {'name': 'b'}}");
    tb_msg_Scene scene = current_scene();
    assert_int_equal(scene.joints.count, 1);
    assert_null(scene.joints.items[0].body_b);
    assert_vec3_near(VEC3(&scene.joints.items[0].frame_b, position), tb_v3(0, 1, 0), 1e-6);
    assert_int_equal(scene.bodies.items[1].id, 3);
    expect_success(try_scene(&scene));
}

static void scene_given_back_has_the_engines_colliders(void **state) {
    (void)state;
    load("{'meshes': [" WEDGE "], 'bodies': ["
         "{'colliders': [{'convex': {'points': [0,0,0, 1,0,0, 0,1,0, 0,0,1, 0.1,0.1,0.1]}}]},"
         "{'mesh': 'wedge', 'scale': [-2,1,1], 'collision': {'mode': 'aabb'}},"
         "{'mesh': 'wedge', 'collision': {'mode': 'none'}}]}");

    // Loading it again must not apply the scale twice.
    for (int round = 0; round < 2; round++) {
        tb_msg_Scene scene = current_scene();
        assert_int_equal(scene.bodies.items[0].colliders.items[0].shape.convex.points.count, 4 * 3);
        const tb_msg_Collider *box = scene.bodies.items[1].colliders.items;
        assert_vec3_near(VEC3(box, position), tb_v3(-3, 0.5f, 0.5f), 1e-6);
        assert_vec3_near(VEC3(&box->shape.box, half_extents), tb_v3(1, 0.5f, 0.5f), 1e-6);
        assert_int_equal(scene.bodies.items[2].colliders.count, 0);
        expect_success(try_scene(&scene));
    }
}

static void scene_given_back_loads_after_a_body_falls_out_of_range(void **state) {
    (void)state;
    load("{'bodies': [{'name': 'a', 'position': [0,-9999000,0], 'linear_velocity': [0,-10000,0], " BALL "}]}");
    step(60);
    tb_msg_Scene scene = current_scene();
    expect_success(try_scene(&scene));
    assert_int_equal(scene.bodies.count, 0);
}

static void far_triangle_mesh_is_hit_where_its_vertices_say(void **state) {
    (void)state;
    load("{'meshes': [{'name': 'm', 'vertices': [0,2600000.01,0, 0,2600000.01,1, 1,2600000.01,0], 'indices': [0,1,2]}],"
         "'bodies': [{'type': 'static', 'mesh': 'm', 'position': [0,-2600000,0]}]}");
    for (int round = 0; round < 2; round++) {
        tb_msg_BatchResult result = apply("{'raycast': {'origin': [0.2,1,0.2], 'direction': [0,-1,0]}}");
        assert_near(result.results.items[0].hit.distance, 0.99, 0.25);
        tb_msg_Scene scene = current_scene();
        expect_success(try_scene(&scene));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(wrong_scene_is_refused_with_its_place),
        FIXTURE_TEST(plane_with_a_long_normal_keeps_its_place),
        FIXTURE_TEST(hinge_stops_at_the_limit_on_the_side_that_it_turns_to),
        FIXTURE_TEST(each_preset_leaves_only_its_own_freedom),
        FIXTURE_TEST(scene_given_back_carries_on_with_the_same_limits),
        FIXTURE_TEST(scene_given_back_has_no_joint_of_a_removed_body),
        FIXTURE_TEST(scene_given_back_has_the_engines_colliders),
        FIXTURE_TEST(scene_given_back_loads_after_a_body_falls_out_of_range),
        FIXTURE_TEST(far_triangle_mesh_is_hit_where_its_vertices_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
