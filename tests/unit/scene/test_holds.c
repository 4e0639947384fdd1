// Grabbing, carrying and throwing, and what a hand may not do.
#include "tests/unit/scene/three_ways.h"

#include "sim/scene/checkpoint.h"
#include "sim/scene/holds.h"

#define CRATE "'colliders': [{'box': {'half_extents': [0.2,0.2,0.2]}}]"
#define HOLD_TEST(name) cmocka_unit_test_setup_teardown(name, by_scene, forget)

// A hand at the origin, with the default 1000 N and 3 m, and a crate on the floor beside it.
static void start_with_crate(double mass, const char *setting) {
    plan_body("floor", "", FLOOR);
    plan_body("hero", "", "'type': 'kinematic', 'owner': 'ann', 'hand': {}");
    plan_body("crate", "'position': [1,0.2,0]", TEXT("'mass': %g, " CRATE, mass));
    start(setting);
}

static void grab_to(const char *target) {
    assert_true(ask(TEXT("{'grab': {'body': 'crate', 'holder': 'hero', 'target': %s}}", target))->has_body_id);
}

static bool is_held(const char *name) {
    return body_named(name)->has_holder_id;
}

static void any_mass_at_any_rate_arrives_without_overshooting(void **state) {
    (void)state;
    const double masses[] = {1e-6, 1, 1e9};
    const int rates[] = {2, 20, 60, 500};
    for (size_t i = 0; i < TB_COUNT(masses) * TB_COUNT(rates); i++) {
        int rate = rates[i / TB_COUNT(masses)];
        start_with_crate(masses[i % TB_COUNT(masses)], TEXT("'tick_hz': %d", rate));
        apply("{'grab': {'body': 'crate', 'target': [4,3,-1]}}");
        for (int tick = 0; tick < rate + 15; tick++) {
            step(1);
            assert_true(position_of("crate").x < 4.01 && position_of("crate").y < 3.01);
        }
        assert_vec3_near(position_of("crate"), tb_v3(4, 3, -1), 2e-3);
    }
}

static void a_body_held_by_a_corner_hangs_below_it_and_sleeps(void **state) {
    (void)state;
    const int rates[] = {10, 60};
    for (size_t i = 0; i < TB_COUNT(rates); i++) {
        start_with_crate(3, TEXT("'tick_hz': %d", rates[i]));
        apply("{'set_velocity': {'body': 'crate', 'angular_velocity': [0,20,0]}},"
              "{'grab': {'body': 'crate', 'point': [9,9,9], 'target': [0,2,0]}}");
        step(10 * rates[i]);
        assert_vec3_near(position_of("crate"), tb_v3(0, 2 - 0.2f * sqrtf(3), 0), 5e-3);
        assert_true(is_asleep("crate"));
        apply("{'move_hold': {'body': 'crate', 'target': [0,3,0]}}");
        step(2 * rates[i]);
        assert_near(position_of("crate").y, 3 - 0.2f * sqrtf(3), 5e-3);
    }
}

static void a_light_link_lifts_all_that_hangs_from_it(void **state) {
    (void)state;
    plan_body("ring", "'position': [0,1,0]", "'mass': 1, " CRATE);
    plan_body("load", "", "'mass': 50, " CRATE);
    plan_joint("link", "'type': 'ball', 'body_a': 'ring', 'body_b': 'load'", "");
    start("");
    apply("{'grab': {'body': 'ring', 'target': [0,3,0]}}");
    step(180);
    assert_vec3_near(position_of("load"), tb_v3(0, 2, 0), 0.02);
    assert_int_equal(current_state().joints.count, 1);
}

static void a_hand_lifts_no_more_than_its_force_and_throwing_does_not_help(void **state) {
    (void)state;
    start_with_crate(0.95 * 1000 / G, "");
    grab_to("[1,1,0]");
    step(240);
    assert_near(position_of("crate").y, 1, 0.01);

    start_with_crate(1.05 * 1000 / G, "");
    apply("{'grab': {'body': 'crate', 'holder': 'hero', 'target': [1,2,0], 'max_force': 1e6}}");
    step(60);
    assert_near(position_of("crate").y, 0.2, 2e-3);
    for (int tick = 0; tick < 400; tick++) {
        apply("{'release': {'holder': 'hero', 'velocity': [0,15,0]}},"
              "{'grab': {'body': 'crate', 'holder': 'hero', 'target': [1,2,0]}}");
        step(1);
        assert_true(position_of("crate").y < 0.7);
    }
}

static void the_force_is_limited_alike_in_every_direction(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 20; trial++) {
        tb_vec3 to = random_direction(&seed);
        plan_body("crate", "", "'mass': 100, " CRATE);
        start(WEIGHTLESS);
        apply(TEXT("{'grab': {'body': 'crate', 'max_force': 200, 'target': [%g,%g,%g]}}", 50 * to.x, 50 * to.y,
                   50 * to.z));
        step(60);
        assert_vec3_near(velocity_of("crate"), tb_scale(to, 2), 0.02);
    }
}

static void a_wall_stops_what_is_held_and_the_hold_breaks_when_left_behind(void **state) {
    (void)state;
    start_with_crate(0.001, "");
    apply("{'create_body': {'type': 'static', 'position': [2,0,0],"
          "'colliders': [{'box': {'half_extents': [0.01,50,50]}}]}}");
    grab_to("[90,30,0]");
    apply("{'set_velocity': {'body': 'hero', 'linear_velocity': [4,0,0]}}");
    for (int tick = 0; tick < 120; tick++) {
        assert_true(tick > 90 || is_held("crate"));
        step(1);
        assert_true(position_of("crate").x < 1.8);
    }
    assert_int_equal(only_event(TB_EVENT_RELEASE).body_b, 2);
}

static void the_target_follows_the_holder_and_stays_within_reach(void **state) {
    (void)state;
    start_with_crate(10, "");
    grab_to("[0,40,30]");
    apply("{'set_velocity': {'body': 'hero', 'linear_velocity': [5,0,0]}}");
    step(90);
    assert_vec3_near(tb_sub(position_of("crate"), position_of("hero")), tb_v3(0, 2.4f, 1.8f), 5e-3);
    apply("{'release': {'holder': 'hero', 'velocity': [0,0,900]}}");
    assert_vec3_near(velocity_of("crate"), tb_v3(5, 0, 15), 1e-3);
}

static void a_throw_has_the_hands_force_for_three_tenths_of_a_second(void **state) {
    (void)state;
    start_with_crate(10000, "");
    grab_to("[1,1,0]");
    apply("{'release': {'holder': 'hero', 'velocity': [15,0,0]}}");
    assert_near(velocity_of("crate").x, 300.0 / 10000, 1e-6);
}

static void a_dynamic_holder_and_its_load_keep_their_momentum(void **state) {
    (void)state;
    const double masses[] = {1, 80, 4000};
    for (size_t i = 0; i < TB_COUNT(masses); i++) {
        plan_body("hero", "", "'mass': 80, 'hand': {}");
        plan_body("crate", "'position': [1,0,0]", TEXT("'mass': %g, " CRATE, masses[i]));
        start(WEIGHTLESS ", " SLEEPLESS);
        grab_to("[0,2,0]");
        step(600);
        assert_vec3_near(tb_sub(position_of("crate"), position_of("hero")), tb_v3(0, 2, 0), 0.01);
        assert_vec3_near(velocity_of("hero"), tb_splat(0), 0.01);
        apply("{'release': {'holder': 'hero', 'velocity': [0,0,3]}}");
        assert_near(80 * velocity_of("hero").z + masses[i] * velocity_of("crate").z, 0, 0.01);
    }
}

#define STRONG_HERO "'character': {}, 'hand': {'max_force': 1e4}"
#define PALLET "'mass': 20, 'colliders': [{'box': {'half_extents': [0.6,0.1,0.6]}}]"

static void a_character_carries_a_body_as_it_walks(void **state) {
    (void)state;
    plan_body("floor", "", FLOOR);
    plan_body("hero", "", STRONG_HERO);
    plan_body("crate", "'position': [1,0.2,0]", "'mass': 10, " CRATE);
    start("");
    grab_to("[1,1,0]");
    expect_refused("{'grab': {'body': 'hero'}}", TB_INVALID, "character");
    apply("{'drive_character': {'body': 'hero', 'velocity': [6,0,0]}}");
    step(60);
    assert_near(position_of("hero").x, 6, 0.01);
    assert_vec3_near(tb_sub(position_of("crate"), position_of("hero")), tb_v3(1, 1, 0), 0.01);

    // Pulling it into itself moves the character nowhere.
    apply("{'drive_character': {'body': 'hero'}}, {'move_hold': {'holder': 'hero', 'target': [-2,1,0]}}");
    step(120);
    assert_near(position_of("hero").x, 6, 0.15);
}

static void a_character_cannot_fly_on_what_it_holds(void **state) {
    (void)state;
    for (int trial = 0; trial < 8; trial++) {
        bool has_pallet = trial % 2;
        bool jumps = trial / 2 % 2;
        const char *throw = trial / 4 ? "'velocity': [0,15,0]," : "";
        plan_body("floor", "", FLOOR);
        plan_body("crate", "'position': [0,0.1,0]", PALLET);
        plan_body("pallet", has_pallet ? "'position': [0,0.3,0]" : "'position': [9,0.1,0]", PALLET);
        plan_body("hero", "'position': [0,0.4,0]", STRONG_HERO);
        start("");
        step(30);
        for (int tick = 0; tick < 300; tick++) {
            apply(TEXT(
                "{'release': {'holder': 'hero'}}, {'grab': {'body': 'crate', 'holder': 'hero', 'target': [0,1,0]}},"
                "{'drive_character': {'body': 'hero', 'jump': %s}}",
                jumps ? "true" : "false"));
            step(tick % 3 * 5);
            apply(TEXT("{'release': {%s 'holder': 'hero'}}", throw));
            assert_true(position_of("hero").y < (jumps ? 2.5 : 1)); // a jump is 1.3 m high
        }
    }
}

static void a_teleported_holder_drops_its_load_where_it_was(void **state) {
    (void)state;
    start_with_crate(1, "");
    grab_to("[1,1,0]");
    step(60);
    apply("{'set_pose': {'body': 'hero', 'position': [50,0,0]}}");
    step(1);
    assert_false(is_held("crate"));
    assert_near(velocity_of("crate").x, 0, 0.01);
}

static void what_a_hand_may_not_grab_is_refused(void **state) {
    (void)state;
    start_with_crate(1, "");
    apply("{'create_body': {'name': 'far', 'position': [9,1,0], " CRATE "}},"
          "{'create_body': {'name': 'picky', 'hand': {'mask': 2}}}");
    expect_refused("{'grab': {'body': 'far', 'holder': 'hero', 'point': [1,1,0]}}", TB_CONFLICT, "reach");
    assert_false(apply("{'release': {'holder': 'hero'}}, {'grab': {'body': 'far', 'holder': 'hero'}}")
                     .results.items[1]
                     .has_body_id);
    expect_refused("{'grab': {'body': 'crate', 'holder': 'picky'}}", TB_INVALID, "layer");
    expect_refused("{'grab': {'body': 'picky', 'holder': 'picky'}}", TB_INVALID, "itself");
    expect_refused("{'grab': {'body': 'crate', 'holder': 'far'}}", TB_INVALID, "no hand");
    expect_refused("{'grab': {'body': 'floor'}}", TB_INVALID, "dynamic");
    expect_refused("{'grab': {'body': 'crate', 'timeout': -1}}", TB_INVALID, "timeout");
    expect_refused("{'update_body': {'body': 'hero', 'hand': {'reach': -1}}}", TB_INVALID, "hand: reach");
    expect_refused("{'grab': {'body': 'crate'}}, {'grab': {'body': 'crate', 'holder': 'hero'}}", TB_CONFLICT,
                   "earlier");
    assert_int_equal(heard.heard[TB_EVENT_GRAB], 0);

    grab_to("[1,1,0]");
    expect_refused("{'grab': {'body': 'crate'}}", TB_CONFLICT, "already held");
    expect_refused("{'grab': {'body': 'picky', 'holder': 'hero'}}", TB_CONFLICT, "already holds");
    assert_false(ask("{'release': {'body': 'crate', 'holder': 'picky'}}")->has_body_id);
    assert_int_equal(body_named("crate")->holder_id, 2);
}

static void a_hold_ends_with_either_body_and_subscribers_are_told(void **state) {
    (void)state;
    const char *const endings[] = {
        "{'remove_body': {'body': 'hero'}}",
        "{'update_body': {'body': 'hero', 'type': 'static'}}",
        "{'update_body': {'body': 'hero', 'clear': ['hand']}}",
        "{'update_body': {'body': 'crate', 'type': 'kinematic'}}",
        "{'release': {'holder': 'hero'}}",
    };
    for (size_t i = 0; i < TB_COUNT(endings); i++) {
        start_with_crate(1, "");
        tb_msg_Snapshot snapshot;
        expect_success(tb_simulation_take_changes(simulation, NULL, NULL, &error));
        grab_to("[1,1,0]");
        expect_success(tb_simulation_take_changes(simulation, &arena, &snapshot, &error));
        assert_int_equal(snapshot.changes.items[0].kind.body_updated.holder_id, 2);
        assert_int_equal(only_event(TB_EVENT_GRAB).body_a, 3);
        apply("{'update_body': {'body': 'crate', 'mass': 2}}");
        step(60);
        assert_near(position_of("crate").y, 1, 1e-3);
        apply(endings[i]);
        assert_int_equal(only_event(TB_EVENT_RELEASE).body_a, 3);
        assert_false(is_held("crate"));
        step(1);
    }
}

static void a_departing_players_holds_can_be_released(void **state) {
    (void)state;
    start_with_crate(1, "");
    grab_to("[1,1,0]");
    tb_msg_CommandBatch batch = {0};
    tb_msg_BatchResult result;
    assert_true(tb_list_releases(simulation, "bob", &arena, &batch) && batch.commands.count == 0);
    assert_true(tb_list_releases(simulation, "ann", &arena, &batch));
    expect_success(tb_simulation_apply(simulation, &batch, NULL, &arena, &result, &error));
    assert_false(is_held("crate"));
}

static void a_hold_that_is_not_moved_times_out_even_asleep(void **state) {
    (void)state;
    start_with_crate(1, "");
    apply("{'grab': {'body': 'crate', 'target': [1,1,0], 'timeout': 3}}");
    step(100);
    apply("{'move_hold': {'body': 'crate', 'target': [1,1,0]}}");
    step(180);
    assert_true(is_held("crate") && is_asleep("crate"));
    step(60);
    assert_near(position_of("crate").y, 0.2, 0.01);
}

static void reload(void) {
    const char *hash = current_state().hash;
    tb_bytes saved;
    expect_success(tb_simulation_save(simulation, &arena, &saved, &error));
    tb_simulation_destroy(simulation);
    simulation = tb_simulation_restore(saved, 0, tb_world_defaults().compute, &error);
    expect_success(simulation != NULL);
    assert_string_equal(current_state().hash, hash);
}

static const char *random_command(uint64_t *seed) {
    const char *const bodies[] = {"crate", "link", "mule"};
    const char *const holders[] = {"", "'holder': 'hero',", "'holder': 'mule',"};
    const char *ends = TEXT("%s 'body': '%s'", PICK(seed, holders), PICK(seed, bodies));
    tb_vec3 v = random_point(seed, 2);
    const char *vector = TEXT("[%g,%g,%g]", v.x, v.y + 1, v.z);
    const char *const commands[] = {
        TEXT("{'grab': {%s, 'point': %s, 'timeout': 2}}", ends, vector),
        TEXT("{'move_hold': {%s, 'target': %s}}", ends, vector),
        TEXT("{'release': {%s, 'velocity': %s}}", ends, vector),
        TEXT("{'update_body': {'body': 'link', 'center_of_mass': [%g,0,0]}}", v.x / 20),
    };
    return PICK(seed, commands);
}

static const char *hash_after_a_story(bool is_interrupted) {
    plan_body("link", "'position': [1,0.7,0]", "'mass': 5, " CRATE);
    plan_body("mule", "'position': [-1,0.2,0]", "'mass': 60, 'hand': {}, " CRATE);
    plan_joint("pin", "'type': 'ball', 'body_a': 'crate', 'body_b': 'link'", "");
    start_with_crate(20, "");
    uint64_t seed = 5;
    int taken = 0;
    for (int turn = 0; turn < 400; turn++) {
        tb_msg_BatchResult result;
        taken += try_apply(random_command(&seed), &result) && result.results.items[0].has_body_id;
        step(turn % 20 ? 3 : 70);
        if (is_interrupted) {
            reload();
        }
    }
    assert_true(taken > 50);
    return current_state().hash;
}

static void restoring_changes_no_later_hash(void **state) {
    (void)state;
    assert_string_equal(hash_after_a_story(true), hash_after_a_story(false));
}

static void absurd_holds_leave_a_world_that_can_be_restored(void **state) {
    (void)state;
    const double masses[] = {1e-11, 1, 1e17};
    const double sizes[] = {0, 1e-30, 1, 1e4};
    const double forces[] = {0, 1e-38, 1, 1e18};
    const int rates[] = {1, 60, 10000};
    uint64_t seed = 3;
    for (int trial = 0; trial < 300; trial++) {
        plan_body("hero", "", TEXT("'mass': %g, 'hand': {'reach': 1e7, 'max_force': 1e18}", PICK(&seed, masses)));
        plan_body("crate", "'position': [1,0,0]", TEXT("'mass': %g, " CRATE, PICK(&seed, masses)));
        double gravity = PICK(&seed, sizes);
        start(TEXT("'gravity': [0,%g,0], 'tick_hz': %d", -gravity, PICK(&seed, rates)));
        const char *ends = trial % 3 ? "'body': 'crate', 'holder': 'hero'" : "'body': 'crate'";
        double size = PICK(&seed, sizes);
        const char *grab = TEXT("{'grab': {%s, 'point': [0,1e7,1], 'target': [%g,0,0], 'max_force': %g}}", ends, size,
                                PICK(&seed, forces));
        apply(TEXT("{'pause': {}}, %s, {'step': {'ticks': 5}}, {'release': {%s, 'velocity': [%g,0,0]}}, %s,"
                   "{'step': {'ticks': 3}}",
                   grab, ends, PICK(&seed, sizes), grab));
        reload();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOLD_TEST(any_mass_at_any_rate_arrives_without_overshooting),
        HOLD_TEST(a_body_held_by_a_corner_hangs_below_it_and_sleeps),
        HOLD_TEST(a_light_link_lifts_all_that_hangs_from_it),
        HOLD_TEST(a_hand_lifts_no_more_than_its_force_and_throwing_does_not_help),
        HOLD_TEST(the_force_is_limited_alike_in_every_direction),
        HOLD_TEST(a_wall_stops_what_is_held_and_the_hold_breaks_when_left_behind),
        THREE_WAYS(the_target_follows_the_holder_and_stays_within_reach),
        HOLD_TEST(a_throw_has_the_hands_force_for_three_tenths_of_a_second),
        HOLD_TEST(a_dynamic_holder_and_its_load_keep_their_momentum),
        HOLD_TEST(a_character_carries_a_body_as_it_walks),
        HOLD_TEST(a_character_cannot_fly_on_what_it_holds),
        HOLD_TEST(a_teleported_holder_drops_its_load_where_it_was),
        HOLD_TEST(what_a_hand_may_not_grab_is_refused),
        HOLD_TEST(a_hold_ends_with_either_body_and_subscribers_are_told),
        HOLD_TEST(a_departing_players_holds_can_be_released),
        HOLD_TEST(a_hold_that_is_not_moved_times_out_even_asleep),
        HOLD_TEST(absurd_holds_leave_a_world_that_can_be_restored),
        HOLD_TEST(restoring_changes_no_later_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
