// Who owns a body, and the labels that a game gives it.
#include "tests/unit/scene/three_ways.h"

#include "sim/scene/checkpoint.h"
#include "sim/scene/limits.h"
#include "sim/scene/owners.h"

static const char *owned_by(const char *owner) {
    size_t count = 0;
    const tb_body_id *ids = tb_simulation_owned(simulation, owner, &count);
    const char *list = "";
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(tb_simulation_owner(simulation, ids[i]), owner);
        list = joined(list, TEXT("%u", ids[i]));
    }
    return list;
}

static void a_players_bodies_follow_every_change(void **state) {
    (void)state;
    plan_body("a", "", "'owner': 'ann'");
    plan_body("b", "", "'owner': 'bob'");
    plan_body("c", "'linear_velocity': [100,0,0]", "'owner': 'ann'");
    start(WEIGHTLESS ", 'bounds': {'max': [10,10,10]}");
    assert_string_equal(owned_by("ann"), "1, 3");
    assert_int_equal(tb_simulation_find_body(simulation, "b", 0), 2);
    assert_null(tb_simulation_owner(simulation, tb_simulation_find_body(simulation, NULL, 9)));

    tb_msg_BatchResult result;
    expect_failure(try_apply("{'create_body': {'owner': 'ann'}}, {'remove_body': {'body': 'x'}}", &result),
                   TB_NOT_FOUND, "x");
    apply("{'update_body': {'body': 'b', 'owner': 'ann'}}");
    assert_string_equal(owned_by("ann"), "1, 2, 3");
    assert_string_equal(owned_by("bob"), "");

    tb_bytes saved;
    expect_success(tb_simulation_save(simulation, &arena, &saved, &error));
    tb_simulation_destroy(simulation);
    simulation = tb_simulation_restore(saved, 0, tb_world_defaults().compute, &error);
    step(10);
    assert_string_equal(owned_by("ann"), "1, 2");
    apply("{'update_body': {'body': 'b', 'clear': ['owner']}}, {'remove_body': {'body': 'a'}}");
    assert_string_equal(owned_by("ann"), "");
    assert_null(body_named("b")->owner);
}

static void an_owners_name_is_bounded(void **state) {
    (void)state;
    expect_failure(try_load(TEXT("{'bodies': [{'owner': '%0*d'}]}", TB_MAX_NAME_LENGTH + 1, 0)), TB_TOO_LARGE, "owner");
}

static void new_labels_are_streamed_and_leave_the_physics_alone(void **state) {
    (void)state;
    load("{'bodies': [" GROUND ", {'name': 'box', 'position': [0,0.5,0], " CUBE "}]}");
    step(60);
    tb_msg_Snapshot snapshot;
    expect_success(tb_simulation_take_changes(simulation, &arena, &snapshot, &error));
    const char *hash = current_state().hash;
    apply("{'update_body': {'body': 'box', 'user_data': '7', 'tags': ['t'], 'color': [1,0,0], 'owner': 'ann'}},"
          "{'update_body': {'body': 'ground', 'clear': ['tags']}}");
    assert_true(is_asleep("box"));
    assert_string_equal(current_state().hash, hash);

    apply("{'create_body': {'user_data': '8', 'owner': 'bob'}}");
    expect_success(tb_simulation_take_changes(simulation, &arena, &snapshot, &error));
    assert_string_equal(snapshot.changes.items[0].kind.body_created.user_data, "8");
    assert_string_equal(snapshot.changes.items[0].kind.body_created.owner, "bob");
    assert_string_equal(snapshot.changes.items[1].kind.body_updated.user_data, "7");
    assert_string_equal(snapshot.changes.items[1].kind.body_updated.owner, "ann");

    apply("{'update_body': {'body': 'box', 'user_data': '9', 'mass': 2}}");
    assert_false(is_asleep("box"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        THREE_WAYS(a_players_bodies_follow_every_change),
        FIXTURE_TEST(an_owners_name_is_bounded),
        FIXTURE_TEST(new_labels_are_streamed_and_leave_the_physics_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
