// Meshes that are added to a running world, and the collision that its commands order.
#include "tests/unit/scene/fixture.h"

#include "sim/scene/checkpoint.h"
#include "sim/scene/order.h"

#define ADD_WEDGE "{'add_mesh': " WEDGE "}"
#define ADD_BALL_FOR_WEDGE "{'add_mesh': {'name': 'wedge', 'cooked': [{" BALL "}]}}"
#define MAKE_WEDGE "{'create_body': {'mesh': 'wedge'}}"

static tb_bytes save(void) {
    tb_bytes content;
    expect_success(tb_simulation_save(simulation, &arena, &content, &error));
    return content;
}

static void expect_unchanged(tb_bytes before) {
    tb_bytes now = save();
    assert_int_equal(now.size, before.size);
    assert_memory_equal(now.data, before.data, now.size);
}

static pb_size_t shape_of(size_t body) {
    return current_scene().bodies.items[body].colliders.items[0].which_shape;
}

static void a_failed_batch_takes_its_meshes_back(void **state) {
    (void)state;
    load("{}");
    tb_bytes before = save();
    expect_failure(try_apply(ADD_WEDGE ", " MAKE_WEDGE ", {'remove_body': {'body_id': 9}}", &(tb_msg_BatchResult){0}),
                   TB_NOT_FOUND, "commands[2]");
    expect_unchanged(before);

    // Nothing of the first wedge is left to be found under its name or its place.
    apply("{'add_mesh': {'name': 'wedge', 'vertices': [0,5,0, 0,5,1, 1,5,0], 'indices': [0,1,2]}},"
          "{'create_body': {'mesh': 'wedge', 'type': 'static'}}");
    tb_msg_BatchResult result = apply("{'raycast': {'origin': [0.2, 9, 0.2], 'direction': [0, -1, 0]}}");
    assert_near(result.results.items[0].hit.distance, 4, 1e-5);
}

static void a_wrong_mesh_is_refused(void **state) {
    (void)state;
    static const struct {
        const char *mesh;
        tb_code code;
        const char *words;
    } cases[] = {
        {"{'vertices': [0,0,0]}", TB_INVALID, "name is missing"},
        {"{'name': 'm'}", TB_INVALID, "mesh \"m\": vertices"},
        {"{'name': 'm', 'file': 'm.obj'}", TB_INVALID, "has not been imported"},
        {"{'name': 'm', 'vertices': [0,0,0], 'indices': [0,0,1]}", TB_INVALID, "index 1 is past"},
        {"{'name': 'm', 'vertices': [0,0,0], 'lods': ['lost']}", TB_INVALID, "lods[0]"},
        {"{'name': 'wedge', 'vertices': [0,0,0]}", TB_CONFLICT, "other triangles"},
    };
    load("{'meshes': [" WEDGE "]}");
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        const char *command = tb_arena_format(&arena, "{'add_mesh': %s}", cases[i].mesh);
        expect_failure(try_apply(command, &(tb_msg_BatchResult){0}), cases[i].code, cases[i].words);
    }
}

static void collision_that_a_body_has_used_stays_as_it_is(void **state) {
    (void)state;
    load("{}");
    apply(ADD_WEDGE ", " MAKE_WEDGE);
    tb_bytes before = save();
    apply(ADD_BALL_FOR_WEDGE);
    expect_unchanged(before);
    assert_int_equal(shape_of(0), tb_msg_Collider_convex_tag);
}

static void a_mesh_is_told_once_and_before_its_bodies(void **state) {
    (void)state;
    load("{}");
    apply(ADD_WEDGE ", " MAKE_WEDGE);
    tb_msg_Snapshot snapshot;
    expect_success(tb_simulation_take_changes(simulation, &arena, &snapshot, &error));
    assert_int_equal(snapshot.changes.count, 2);
    assert_int_equal(snapshot.changes.items[0].which_kind, tb_msg_Change_mesh_added_tag);
    apply(ADD_WEDGE);
    expect_success(tb_simulation_take_changes(simulation, &arena, &snapshot, &error));
    assert_int_equal(snapshot.changes.count, 0);
}

static void an_order_asks_once_for_what_is_missing_and_changes_nothing(void **state) {
    (void)state;
    load("{'meshes': [" WEDGE "]}");
    tb_bytes before = save();
    tb_msg_CommandBatch batch, additions;
    parse(&tb_type_CommandBatch,
          "{'commands': [" MAKE_WEDGE ", " MAKE_WEDGE
          ", {'create_body': {'mesh': 'wedge', 'collision': {'mode': 'mesh'}}}]}",
          &batch);
    tb_msg_BatchResult result;
    tb_msg_Scene order;
    expect_failure(tb_simulation_apply_or_order(simulation, &batch, NULL, &arena, &result, &order, &error), TB_CONFLICT,
                   "\"wedge\" has yet to be cooked");
    expect_unchanged(before);
    assert_int_equal(order.bodies.count, 1);
    assert_int_equal(order.meshes.items[0].indices.count, 12);

    parse(&tb_type_Scene, "{'meshes': [{'name': 'wedge', 'cooked': [{" BALL "}]}]}", &order);
    expect_success(tb_deliver_order(&order, &batch, &arena, &additions) &&
                   tb_simulation_apply(simulation, &additions, NULL, &arena, &result, &error) &&
                   tb_simulation_apply_or_order(simulation, &batch, NULL, &arena, &result, &order, &error));
    assert_int_equal(shape_of(1), tb_msg_Collider_sphere_tag);
    assert_int_equal(shape_of(2), tb_msg_Collider_triangle_mesh_tag);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_failed_batch_takes_its_meshes_back),
        FIXTURE_TEST(a_wrong_mesh_is_refused),
        FIXTURE_TEST(collision_that_a_body_has_used_stays_as_it_is),
        FIXTURE_TEST(a_mesh_is_told_once_and_before_its_bodies),
        FIXTURE_TEST(an_order_asks_once_for_what_is_missing_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
