// A batch does what its commands would do one by one, or nothing if any of those would fail.
#include "tests/unit/scene/fixture.h"

enum {
    ROUNDS = 4000,
    LONGEST_BATCH = 6
};

// Each takes two names out of a few, so that commands often depend on each other.
static const char *const patterns[] = {
    ("{'create_body': {'name': '%s', 'tags': ['%s'], 'position': [0,0.7,0], " BALL "}}"),
    "{'create_body': {'name': '%s', 'user_data': '%s', 'type': 'static', 'mesh': 'wedge'}}",
    "{'remove_body': {'body': '%s'}}",
    "{'update_body': {'body': '%s', 'type': 'kinematic', 'tags': ['%s']}}",
    "{'update_body': {'body': '%s', 'type': 'dynamic', 'mass': 3, 'center_of_mass': [0,0.1,0]}}",
    "{'update_body': {'body': '%s', 'type': 'static', 'colliders': [{'plane': {}}]}}",
    "{'update_body': {'body': '%s', 'friction': 0.1, 'clear': ['colliders', 'mass']}}",
    "{'get_body': {'body': '%s'}}",
    "{'set_pose': {'body': '%s', 'position': [0.3,2,0], 'rotation': [1,2,3,4]}}",
    "{'set_velocity': {'body': '%s', 'linear_velocity': [1,0,0]}}",
    "{'apply_impulse': {'body': '%s', 'impulse': [0,9,0], 'point': [1,0,0]}}",
    "{'apply_force': {'body': '%s', 'force': [0,0,9]}}",
    "{'set_kinematic_target': {'body': '%s', 'position': [1,1,1], 'ticks': 3}}",
    "{'create_joint': {'name': '%1$s', 'type': 'hinge', 'body_a': '%1$s', 'body_b': '%2$s', 'axis': [0,0,1]}}",
    "{'create_joint': {'name': '%s', 'type': 'distance', 'body_a': '%s', 'anchor_b': [0,3,0]}}",
    "{'update_joint': {'joint': '%s', 'motor': {'velocity': 1}}}",
    "{'update_joint': {'joint': '%s', 'spring': {'stiffness': 90}, 'collide': true}}",
    "{'update_joint': {'joint': '%s', 'clear': ['spring', 'limits', 'frame_a']}}",
    "{'remove_joint': {'joint': '%s'}}",
    "{'get_joint': {'joint': '%s'}}",
    "{'raycast': {'origin': [0,9,0], 'direction': [0,-1,0], 'all': true, 'filter': {'ignore': ['%s']}}}",
    "{'pause': {}}",
    "{'resume': {}}",
    "{'step': {'ticks': 2}}",
};

static const char *as_text(const tb_message_type *type, const void *message) {
    tb_bytes text;
    expect_success(tb_encode_json(type, message, 0, &arena, &text, &error));
    return tb_arena_copy(&arena, text.data, text.size);
}

static const char *all_about_the_world(void) {
    tb_msg_Scene scene = current_scene();
    return tb_arena_format(&arena, "%s %d %s", current_state().hash, tb_simulation_is_paused(simulation),
                           as_text(&tb_type_Scene, &scene));
}

static tb_simulation *twin;

static void swap_twins(void) {
    tb_simulation *other = twin;
    twin = simulation;
    simulation = other;
}

static int tear_down_both(void **state) {
    tb_simulation_destroy(twin);
    return tear_down(state);
}

// One twin takes commands singly. The other is offered them as far as one that failed, and then all that did not.
static void compare_one_batch(uint64_t *seed) {
    static const char *const names[] = {"a", "b", "c"};
    const char *good = "";
    const char *bad = NULL;
    const char *results[LONGEST_BATCH];
    size_t count = 0;
    for (int tries = 0; tries < 20 && count < LONGEST_BATCH; tries++) {
        const char *first = PICK(seed, names);
        const char *second = PICK(seed, names);
        const char *command = tb_arena_format(&arena, PICK(seed, patterns), first, second);
        const char *longer = tb_arena_format(&arena, "%s%s%s", good, count ? ", " : "", command);
        tb_msg_BatchResult result;
        if (try_apply(command, &result)) {
            good = longer;
            results[count++] = as_text(&tb_type_CommandResult, result.results.items);
        } else {
            bad = longer;
        }
    }
    const char *after = all_about_the_world();
    swap_twins();
    const char *before = all_about_the_world();
    assert_false(bad && try_apply(bad, &(tb_msg_BatchResult){0}));
    assert_string_equal(all_about_the_world(), before);
    tb_msg_BatchResult whole = apply(good);
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(as_text(&tb_type_CommandResult, &whole.results.items[i]), results[i]);
    }
    assert_string_equal(all_about_the_world(), after);
}

static void batch_equals_its_commands_one_by_one(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        swap_twins();
        load("{'meshes': [" WEDGE "], 'bodies': [" GROUND "]}");
    }
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        compare_one_batch(&seed);
        tb_arena_reset(&arena);
    }
}

// What a step will do cannot be checked beforehand.
static void command_about_what_a_step_has_removed_is_passed_over(void **state) {
    (void)state;
    load("{'bounds': {'min': [-9,-1,-9]}, 'bodies': [{'name': 'gone'}, {'name': 'kept', 'gravity_factor': 0}]}");
    tb_msg_BatchResult result =
        apply("{'pause': {}}, {'step': {'ticks': 60}}, {'get_body': {'body': 'gone'}},"
              "{'create_joint': {'name': 'lost', 'body_a': 'gone'}}, {'create_joint': {'name': 'j', 'body_a': 'kept'}},"
              "{'update_joint': {'joint': 'lost', 'cone': 1}}, {'update_joint': {'joint': 'j', 'cone': 2}},"
              "{'update_body': {'body': 'gone', 'mass': 1}}, {'remove_body': {'body': 'gone'}}");
    assert_false(result.results.items[2].has_body || result.results.items[3].has_joint_id);
    tb_msg_Scene scene = current_scene();
    assert_int_equal(scene.joints.count, 1);
    assert_int_equal(scene.joints.items[0].id, result.results.items[4].joint_id);
    assert_near(scene.joints.items[0].cone, 2, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(batch_equals_its_commands_one_by_one, tear_down_both),
        FIXTURE_TEST(command_about_what_a_step_has_removed_is_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
