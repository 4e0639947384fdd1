#include "tests/unit/scene/fixture.h"

#include "sim/scene/records.h"

#define WEIGHTLESS "{'gravity': [0,0,0], 'bodies': [{'name': 'ball', 'mass': 2, " BALL "}]}"

static tb_msg_Snapshot take_changes(void) {
    tb_msg_Snapshot snapshot;
    expect_success(tb_simulation_take_changes(simulation, &arena, &snapshot, &error));
    return snapshot;
}

static void wrong_batch_changes_nothing(void **state) {
    (void)state;
    static const struct {
        const char *command;
        tb_code code;
        const char *words;
    } cases[] = {
        {"{'remove_body': {'body': 'ground'}}", TB_NOT_FOUND, "commands[3]: there is no body named \"ground\""},
        {"{'remove_body': {'body_id': 1}}", TB_NOT_FOUND, "id 1"},
        {"{'remove_body': {'body_id': 4}}", TB_NOT_FOUND, "id 4"},
        {"{'remove_body': {}}", TB_INVALID, "body_id"},
        {"{'remove_body': {'body': 'ball', 'body_id': 3}}", TB_INVALID, "has the id 2"},
        {"{'create_body': {'name': 'new'}}", TB_CONFLICT, "already"},
        {"{'create_body': {'name': 'ball'}}", TB_CONFLICT, "already"},
        {"{'create_body': {'colliders': [{'sphere': {'radius': -1}}]}}", TB_INVALID, "commands[3]: colliders[0]"},
        {"{'set_pose': {'body': 'new', 'rotation': [0,0,0,0]}}", TB_INVALID, "rotation"},
        {"{'set_velocity': {'body_id': 3, 'linear_velocity': [1e30,0,0]}}", TB_INVALID, "linear_velocity"},
        {"{'set_kinematic_target': {'body': 'ball', 'position': [0,0,0]}}", TB_INVALID, "dynamic body"},
        {"{'apply_force': {'body': 'ball', 'force': [1e30,0,0]}}", TB_INVALID, "force"},
        {"{'set_gravity': {}}", TB_INVALID, "gravity"},
        {"{'raycast': {'direction': [0,0,0]}}", TB_INVALID, "direction"},
        {"{'step': {}}", TB_CONFLICT, "running"},
        {"{'pause': {}}, {'resume': {}}, {'step': {}}", TB_CONFLICT, "commands[5]"},
        {"{'pause': {}}, {'step': {'ticks': 600000}}, {'step': {'ticks': 600000}}", TB_TOO_LARGE, "commands[5]"},
        {"{}", TB_INVALID, "no action"},
    };
    load("{'bodies': [" GROUND ", {'name': 'ball', 'position': [0,5,0], " BALL "}]}");
    const char *hash = current_state().hash;
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        const char *commands = tb_arena_format(&arena,
                                               "{'remove_body': {'body': 'ground'}}, {'create_body': {'name': 'new'}},"
                                               "{'apply_impulse': {'body': 'ball', 'impulse': [9,0,0]}}, %s",
                                               cases[i].command);
        expect_failure(try_apply(commands, &(tb_msg_BatchResult){0}), cases[i].code, cases[i].words);
        assert_string_equal(current_state().hash, hash);
        assert_false(tb_simulation_is_paused(simulation));
        assert_int_equal(take_changes().changes.count, 0);
    }
    assert_int_equal(apply("{'create_body': {'name': 'new'}}").results.items[0].body_id, 3);
}

static void later_commands_see_earlier_ones(void **state) {
    (void)state;
    load(WEIGHTLESS);
    tb_msg_BatchResult result = apply("{'remove_body': {'body': 'ball'}}, {'create_body': {'name': 'ball'}},"
                                      "{'remove_body': {'body_id': 2}}, {'create_body': {'name': 'ball', " BALL "}},"
                                      "{'set_pose': {'body': 'ball', 'position': [0,2,0]}},"
                                      "{'raycast': {'origin': [0,9,0], 'direction': [0,-1e-30,0]}},"
                                      "{'raycast': {'origin': [0,9,0], 'direction': [0,-1,0], 'max_distance': 6}}");
    assert_int_equal(result.results.items[3].body_id, 3);
    const tb_msg_Hit *hit = &result.results.items[5].hit;
    assert_int_equal(hit->body_id, 3);
    assert_near(hit->distance, 6.5, 1e-5);
    assert_vec3_near(VEC3(hit, point), tb_v3(0, 2.5f, 0), 1e-5);
    assert_vec3_near(VEC3(hit, normal), tb_v3(0, 1, 0), 1e-5);
    assert_false(result.results.items[6].has_hit);
}

// The ball's inertia is 2/5 m r^2 = 0.2.
static void impulse_and_force_follow_newton(void **state) {
    (void)state;
    load(WEIGHTLESS);
    apply("{'apply_impulse': {'body': 'ball', 'impulse': [4,0,0], 'point': [0,0.5,0]}}");
    assert_vec3_near(VEC3(body_at(0), linear_velocity), tb_v3(2, 0, 0), 1e-5);
    assert_vec3_near(VEC3(body_at(0), angular_velocity), tb_v3(0, 0, -10), 1e-4);
    apply("{'set_velocity': {'body': 'ball', 'angular_velocity': [0,0,0]}},"
          "{'apply_force': {'body': 'ball', 'force': [0,120,0]}}, {'pause': {}}, {'step': {'ticks': 3}}");
    assert_vec3_near(VEC3(body_at(0), linear_velocity), tb_v3(2, 1, 0), 1e-4);
    apply("{'set_gravity': {'gravity': [0,0,6]}}, {'step': {'ticks': 10}}");
    assert_vec3_near(VEC3(body_at(0), linear_velocity), tb_v3(2, 1, 1), 1e-4);
    assert_int_equal(current_state().tick, 13);
}

static void kinematic_body_stops_at_its_target(void **state) {
    (void)state;
    load("{'bodies': [{'name': 'lift', 'type': 'kinematic', " BALL "}]}");
    apply("{'set_kinematic_target': {'body': 'lift', 'position': [0,2,0], 'ticks': 10}}");
    step(5);
    assert_vec3_near(position_at(0), tb_v3(0, 1, 0), 1e-4);
    step(20);
    assert_vec3_near(position_at(0), tb_v3(0, 2, 0), 1e-4);
}

static void pausing_leaves_the_hash_and_stopping_ends_a_step(void **state) {
    (void)state;
    load(WEIGHTLESS);
    const char *hash = current_state().hash;
    assert_int_equal(strspn(hash, "0123456789abcdef"), 16);
    apply("{'pause': {}}");
    assert_string_equal(current_state().hash, hash);

    tb_msg_CommandBatch batch;
    parse(&tb_type_CommandBatch, "{'commands': [{'step': {'ticks': 1000}}, {'create_body': {}}]}", &batch);
    atomic_bool stop = true;
    expect_failure(tb_simulation_apply(simulation, &batch, &stop, &arena, &(tb_msg_BatchResult){0}, &error),
                   TB_UNAVAILABLE, "stopped");
    assert_string_equal(current_state().hash, hash);
}

static void body_can_be_made_from_a_mesh_in_any_mode(void **state) {
    (void)state;
    load("{'meshes': [" WEDGE "]}");
    apply("{'create_body': {'mesh': 'wedge'}}, {'create_body': {'mesh': 'wedge', 'type': 'static'}},"
          "{'create_body': {'mesh': 'wedge', 'collision': {'mode': 'aabb'}}}");
    const int shapes[] = {tb_msg_Collider_convex_tag, tb_msg_Collider_triangle_mesh_tag, tb_msg_Collider_box_tag};
    tb_msg_Snapshot snapshot = take_changes();
    assert_int_equal(snapshot.changes.count, 3);
    for (size_t i = 0; i < TB_COUNT(shapes); i++) {
        assert_int_equal(snapshot.changes.items[i].kind.body_created.colliders.items[0].which_shape, shapes[i]);
    }
}

static void only_real_changes_are_reported(void **state) {
    (void)state;
    load("{'bodies': [" GROUND ", {'name': 'ball', 'position': [0,0.6,0], " BALL "}]}");
    assert_int_equal(take_changes().bodies.count, 0);
    step(300);
    tb_msg_Snapshot snapshot = take_changes();
    assert_int_equal(snapshot.bodies.count, 1);
    assert_true(snapshot.bodies.items[0].sleeping);
    assert_vec3_near(VEC3(&snapshot.bodies.items[0], position), position_at(1), 0);
    step(10);
    assert_int_equal(take_changes().bodies.count, 0);

    apply("{'set_pose': {'body': 'ground', 'position': [0,-1,0]}}");
    step(1);
    snapshot = take_changes();
    assert_int_equal(snapshot.bodies.count, 2);
    assert_int_equal(snapshot.bodies.items[0].id, 1);
    assert_false(snapshot.bodies.items[1].sleeping);
}

static void creations_and_removals_come_in_order(void **state) {
    (void)state;
    load(WEIGHTLESS);
    apply("{'create_body': {'name': 'brief', " BALL "}}, {'remove_body': {'body': 'ball'}},"
          "{'create_body': {'name': 'ball'}}, {'remove_body': {'body': 'brief'}}");
    tb_msg_Snapshot snapshot = take_changes();
    const int expected[] = {2, -1, 3, -2};
    assert_int_equal(snapshot.changes.count, TB_COUNT(expected));
    for (size_t i = 0; i < TB_COUNT(expected); i++) {
        const tb_msg_Change *change = &snapshot.changes.items[i];
        bool is_creation = change->which_kind == tb_msg_Change_body_created_tag;
        assert_int_equal(is_creation ? (int)change->kind.body_created.id : -(int)change->kind.body_removed,
                         expected[i]);
    }
    assert_string_equal(snapshot.changes.items[0].kind.body_created.name, "brief");
}

enum {
    MOST_IDS = 1024
};

typedef struct follower {
    bool knows[MOST_IDS];
    tb_vec3 positions[MOST_IDS];
    size_t count;
} follower;

static void follow(follower *copy, tb_msg_Snapshot snapshot) {
    for (size_t i = 0; i < snapshot.changes.count; i++) {
        const tb_msg_Change *change = &snapshot.changes.items[i];
        bool is_creation = change->which_kind == tb_msg_Change_body_created_tag;
        uint32_t id = is_creation ? change->kind.body_created.id : change->kind.body_removed;
        assert_true(copy->knows[id] != is_creation);
        copy->knows[id] = is_creation;
        copy->count = is_creation ? copy->count + 1 : copy->count - 1;
        copy->positions[id] = is_creation ? VEC3(&change->kind.body_created, position) : tb_splat(0);
    }
    for (size_t i = 0; i < snapshot.bodies.count; i++) {
        const tb_msg_BodyPose *pose = &snapshot.bodies.items[i];
        assert_true(copy->knows[pose->id] && (i == 0 || pose[-1].id < pose->id));
        copy->positions[pose->id] = VEC3(pose, position);
    }
}

static void following_the_changes_gives_the_state(void **state) {
    (void)state;
    load("{}");
    apply("{'create_body': " GROUND "}");
    follower copy = {0};
    uint64_t seed = 3;
    for (int round = 1; round < MOST_IDS - 1; round++) {
        int which = (int)(random_bits(&seed) % 24);
        const char *command = random_bits(&seed) % 2
                                  ? "{'create_body': {'name': '%1$d', 'position': [%1$d,0.6,0], " BALL "}}"
                                  : "{'remove_body': {'body': '%1$d'}}";
        try_apply(tb_arena_format(&arena, command, which), &(tb_msg_BatchResult){0});
        step((int)(random_bits(&seed) % 3));
        if (random_bits(&seed) % 16 == 0) {
            follow(&copy, take_changes());
            tb_msg_State now = current_state();
            assert_int_equal(copy.count, now.bodies.count);
            for (size_t i = 0; i < now.bodies.count; i++) {
                assert_vec3_near(copy.positions[now.bodies.items[i].id], VEC3(&now.bodies.items[i], position), 0);
            }
        }
    }
}

static void memory_stays_bounded_when_nobody_takes_changes(void **state) {
    (void)state;
    load(WEIGHTLESS);
    tb_msg_CommandBatch batch;
    parse(&tb_type_CommandBatch,
          "{'commands': [{'create_body': {'name': 'x', " BALL "}}, {'remove_body': {'body': 'x'}}]}", &batch);
    tb_arena results = {0};
    for (int i = 0; i < 100000; i++) {
        batch.commands.items[0].action.create_body.colliders.items[0].shape.sphere.radius = 1 + 1e-5f * (float)i;
        expect_success(tb_simulation_apply(simulation, &batch, NULL, &results, &(tb_msg_BatchResult){0}, &error));
        tb_arena_reset(&results);
    }
    tb_arena_free(&results);
    assert_true(simulation->slots.count + simulation->removals.count < 20000);
    assert_int_equal(take_changes().changes.count % 2, 0);
    assert_int_equal(simulation->slots.count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(wrong_batch_changes_nothing),
        FIXTURE_TEST(later_commands_see_earlier_ones),
        FIXTURE_TEST(impulse_and_force_follow_newton),
        FIXTURE_TEST(kinematic_body_stops_at_its_target),
        FIXTURE_TEST(pausing_leaves_the_hash_and_stopping_ends_a_step),
        FIXTURE_TEST(body_can_be_made_from_a_mesh_in_any_mode),
        FIXTURE_TEST(only_real_changes_are_reported),
        FIXTURE_TEST(creations_and_removals_come_in_order),
        FIXTURE_TEST(following_the_changes_gives_the_state),
        FIXTURE_TEST(memory_stays_bounded_when_nobody_takes_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
