// Prefabs, and spawning them.
#include "tests/unit/scene/three_ways.h"

#include "sim/scene/checkpoint.h"
#include "sim/scene/limits.h"

// A beam that is hinged to the world at the origin, and a bob on a rod below its far end.
#define CRANE                                                                                                          \
    "{'name': 'crane', 'bodies': [{'name': 'beam', 'position': [1,0,0], 'user_data': 'old', " BALL "},"                \
    "{'name': 'bob', 'position': [1,-2,0], 'linear_velocity': [1,0,0], 'color': [0,0,1], " BALL "}],"                  \
    "'joints': [{'name': 'pin', 'type': 'hinge', 'body_a': 'beam', 'anchor': [0,0,0], 'axis': [0,0,1]},"               \
    "{'type': 'distance', 'body_a_id': 1, 'body_b_id': 2}]}"

// Turning about the vertical and moving change nothing of the motion.
static void a_spawned_prefab_moves_as_it_would_at_the_origin(void **state) {
    (void)state;
    load("{'prefabs': [" CRANE "]}");
    assert_int_equal(current_state().bodies.count, 0);
    apply("{'spawn': {'prefab': 'crane', 'name': 'a'}},"
          "{'spawn': {'prefab': 'crane', 'name': 'b', 'position': [10,5,0], 'rotation': [0,1,0,1]}}");
    step(40);
    tb_vec3 bob = position_of("a/bob");
    assert_near(tb_length(position_of("a")), 1, 5e-3);
    assert_near(tb_distance(position_of("a"), bob), 2, 5e-3);
    assert_true(position_of("a").y < -0.5);
    assert_vec3_near(position_of("b/bob"), tb_v3(10 + bob.z, 5 + bob.y, -bob.x), 2e-3);
}

static void a_spawn_labels_its_bodies_for_the_rest_of_its_batch(void **state) {
    (void)state;
    load("{'bodies': [{}]}");
    tb_msg_BatchResult result =
        apply("{'set_prefab': " CRANE "}, {'spawn': {'prefab': 'crane'}},"
              "{'spawn': {'prefab': 'crane', 'name': 'c', 'owner': 'ann', 'user_data': 'new', 'color': [1,0,0],"
              "'linear_velocity': [0,0,2]}}, {'set_prefab': {'name': 'crane'}},"
              "{'get_body': {'body': 'c'}}, {'get_body': {'body': 'c/bob'}}, {'remove_joint': {'joint': 'c/pin'}}");
    const tb_msg_CommandResult *results = result.results.items;
    assert_int_equal(results[2].body_id, 4);
    assert_int_equal(results[2].body_ids.count, 2);
    assert_int_equal(results[2].body_ids.items[1], 5);
    assert_null(body_at(1)->name);
    assert_string_equal(results[4].body.user_data, "new");
    assert_null(results[5].body.user_data);
    assert_string_equal(results[5].body.owner, "ann");
    assert_true(results[4].body.color[0] == 1 && results[5].body.color[0] == 0);
    assert_vec3_near(VEC3(&results[5].body, linear_velocity), tb_v3(1, 0, 2), 0);
    assert_int_equal(current_state().joints.count, 3);
    expect_refused("{'spawn': {'prefab': 'crane'}}", TB_NOT_FOUND, "no prefab named \"crane\"");
}

static void a_batch_that_fails_spawns_and_sets_nothing(void **state) {
    (void)state;
    load("{'bodies': [{'name': 'c/bob'}], 'prefabs': [" CRANE "]}");
    const char *hash = current_state().hash;
    expect_refused("{'spawn': {'prefab': 'crane', 'name': 'c'}}", TB_CONFLICT, "c/bob");
    expect_refused("{'spawn': {'prefab': 'crane', 'position': [0,-1e7,0]}}", TB_INVALID, "bodies[1]");
    expect_refused("{'set_prefab': {'name': 'crane'}}, {'spawn': {'prefab': 'crane'}}", TB_NOT_FOUND, "commands[1]");
    expect_refused("{'set_prefab': {'name': 'x', 'bodies': [{}]}}, {'spawn': {}}", TB_NOT_FOUND, "commands[1]");
    expect_refused("{'set_prefab': {'name': 'x'}}", TB_NOT_FOUND, "no prefab");
    assert_string_equal(current_state().hash, hash);
    assert_int_equal(current_scene().prefabs.count, 1);
    assert_int_equal(ask("{'spawn': {'prefab': 'crane'}}")->body_id, 2);
}

static void a_wrong_prefab_is_refused_before_any_spawn(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"{'bodies': [{}]}", "needs a name"},
        {"{'name': 'p'}", "no bodies"},
        {CRANE "," CRANE, "prefabs[1]"},
        {"{'name': 'p', 'bodies': [{'name': 'a'}, {'name': 'a'}]}", "same name"},
        {"{'name': 'p', 'bodies': [{'mass': -1}]}", "mass"},
        {"{'name': 'p', 'bodies': [{}], 'joints': [{'body_a': 'ground'}]}", "no body named"},
        {"{'name': 'p', 'bodies': [{}], 'joints': [{'body_a_id': 2}]}", "the id 2"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        expect_failure(try_load(TEXT("{'bodies': [" GROUND "], 'prefabs': [%s]}", cases[i][0])), TB_INVALID,
                       cases[i][1]);
    }
}

static void prefabs_are_bounded(void **state) {
    (void)state;
    load("{}");
    tb_msg_Command set = {.which_action = tb_msg_Command_set_prefab_tag};
    tb_msg_Prefab *prefab = &set.action.set_prefab;
    prefab->bodies.items = TB_NEW(&arena, tb_msg_Body, TB_MAX_PREFAB_MEMBERS);
    prefab->bodies.count = TB_MAX_PREFAB_MEMBERS;
    tb_msg_CommandBatch batch = {.commands = {&set, 1, 1}};
    tb_msg_BatchResult result;
    for (int i = 0; i <= TB_MAX_WORLD_PREFAB_MEMBERS / TB_MAX_PREFAB_MEMBERS; i++) {
        prefab->name = TEXT("p%d", i ? i - 1 : 0); // the first is set twice, and counts once
        expect_success(tb_simulation_apply(simulation, &batch, NULL, &arena, &result, &error));
    }
    expect_refused("{'set_prefab': " CRANE "}", TB_TOO_LARGE, "a world's prefabs");
    apply("{'set_prefab': {'name': 'p0'}}, {'set_prefab': " CRANE "}");
}

static void checkpoints_and_scenes_keep_prefabs_and_their_meshes(void **state) {
    (void)state;
    load("{'prefabs': [" CRANE "]}");
    apply("{'add_mesh': " WEDGE "}, {'set_prefab': {'name': 'chock', 'bodies': [{'mesh': 'wedge'}]}}");
    tb_bytes saved;
    tb_msg_Scene scene = current_scene();
    expect_success(tb_simulation_save(simulation, &arena, &saved, &error));
    tb_simulation *copies[] = {simulation, tb_simulation_create(&scene, tb_world_defaults().compute, &error),
                               tb_simulation_restore(saved, 0, tb_world_defaults().compute, &error)};
    const char *hashes[TB_COUNT(copies)];
    for (size_t i = 0; i < TB_COUNT(copies); i++) {
        simulation = copies[i];
        expect_success(simulation != NULL);
        apply("{'spawn': {'prefab': 'crane'}}, {'spawn': {'prefab': 'chock', 'position': [0,0.6,0]}}");
        step(30);
        hashes[i] = current_state().hash;
        assert_string_equal(hashes[i], hashes[0]);
        tb_simulation_destroy(simulation);
    }
    simulation = NULL;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_spawned_prefab_moves_as_it_would_at_the_origin),
        FIXTURE_TEST(a_spawn_labels_its_bodies_for_the_rest_of_its_batch),
        FIXTURE_TEST(a_batch_that_fails_spawns_and_sets_nothing),
        FIXTURE_TEST(a_wrong_prefab_is_refused_before_any_spawn),
        FIXTURE_TEST(prefabs_are_bounded),
        FIXTURE_TEST(checkpoints_and_scenes_keep_prefabs_and_their_meshes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
