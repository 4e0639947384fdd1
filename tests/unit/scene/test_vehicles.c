// Vehicles among other bodies: their ground, their sleep, their commands and their checkpoints.
#include "tests/unit/scene/garage.h"

#include "sim/scene/checkpoint.h"

#define DECK "'name': 'deck', 'position': [0, -0.5, 0], 'colliders': [{'box': {'half_extents': [20, 0.5, 20]}}]"
#define ICE_BELOW_DECK                                                                                                 \
    "{'type': 'static', 'friction': 0, 'friction_combine': 'minimum', 'colliders': [{'plane': {'offset': -1}}]}"

static void drives_on_every_kind_of_ground(void **state) {
    (void)state;
    static const char *const grounds[] = {
        "{'box': {'half_extents': [9, 1, 50]}, 'position': [0, -1, 0]}",
        "{'cylinder': {'radius': 50, 'half_height': 1}, 'position': [0, -1, 0]}",
        "{'convex': {'points': [-50,0,-9, 50,0,-9, 0,0,90, 0,-5,0]}}",
        "{'sphere': {'radius': 2e4}, 'position': [0, -2e4, 0]}",
        "{'triangle_mesh': {'mesh': 'road'}}",
        "{'triangle_mesh': {'mesh': 'road'}, 'position': [-8, 0, 0]}", // its wall is within the wheels' balls
        "{'heightfield': {'rows': 3, 'columns': 2, 'cell_size': 10, 'heights': [0,0,0,0,0,0]}, 'position': [-5,0,-5]}",
    };
    for (size_t i = 0; i < TB_COUNT(grounds); i++) {
        start_car(SALOON, 0, TEXT("{'type': 'static', 'colliders': [%s]}", grounds[i]));
        drive("'throttle': 1");
        wait_for(2);
        assert_vec3_near(car_position(), tb_v3(0, 0.65f, 2 * (4 - ROLLING_RESISTANCE * G)), 0.06);
        assert_near(car_position().y, 0.65, 0.01);
    }
}

// The wedge's flat side is turned up. A level set follows it only to within a share of a cell.
static void drives_on_a_level_set(void **state) {
    (void)state;
    start_car(SALOON, 0,
              "{'type': 'static', 'position': [-50, 0, -10], 'colliders': [{'level_set': {'mesh': 'wedge',"
              " 'resolution': 16, 'scale': [40, -4, 40]}}]}");
    drive("'throttle': 1");
    wait_for(2);
    assert_vec3_near(car_position(), tb_v3(0, 0.65f, 2 * (4 - ROLLING_RESISTANCE * G)), 0.1);
}

static void wheels_honour_layers_and_sensors(void **state) {
    (void)state;
    static const char *const decks[] = {"'layers': 2", "'mask': 2", "'sensor': true"};
    for (size_t i = 0; i < TB_COUNT(decks); i++) {
        load_car(SALOON, "'position': [0, 0.65, 0], 'mask': 1",
                 TEXT("{'type': 'static', 'colliders': [{'box': {'half_extents': [9, 0.1, 9]}, %s},"
                      " {'plane': {'offset': -0.1}}]}",
                      decks[i]));
        wait_for(3);
        assert_near(car_position().y, 0.55, 2e-3);
    }
}

static void pushes_its_ground_back(void **state) {
    (void)state;
    start_car(SALOON, 0, "{" DECK ", 'mass': 2400}, " ICE_BELOW_DECK);
    drive("'throttle': 1");
    wait_for(1.5f);
    assert_near(car_velocity().z, 1.5f * (4 - ROLLING_RESISTANCE * G), 0.05);
    assert_near(state_of(2).linear_velocity.z, -car_velocity().z / 2, 0.01);
}

static void its_weight_rests_on_its_ground(void **state) {
    (void)state;
    start_car(SALOON, 0, "{" DECK ", 'mass': 100}");
    apply("{'create_joint': {'name': 'post', 'type': 'fixed', 'body_a': 'deck'}}");
    wait_for(3);
    const tb_msg_JointState *post = &apply("{'get_joint': {'joint': 'post'}}").results.items[0].joint;
    assert_near(fabsf(post->force[1]) / (1300 * G), 1, 0.01);
    assert_true(state_of(1).sleeping && state_of(2).sleeping);
}

static void rides_a_platform_however_slow(void **state) {
    (void)state;
    static const float speeds[] = {0.01f, 2};
    for (size_t i = 0; i < TB_COUNT(speeds); i++) {
        start_car(SALOON, 0, "{" DECK ", 'type': 'kinematic'}");
        drive("'brake': 1");
        wait_for(1);
        assert_true(state_of(1).sleeping);
        apply(TEXT("{'set_velocity': {'body': 'deck', 'linear_velocity': [%g, %g, 0], 'angular_velocity': [0, %g, 0]}}",
                   speeds[i], speeds[i], speeds[i] / 4));
        wait_for(3);
        tb_transform before = tb_transform_relative(state_of(2).pose, state_of(1).pose);
        wait_for(3);
        tb_transform after = tb_transform_relative(state_of(2).pose, state_of(1).pose);
        assert_vec3_near(after.position, before.position, 3e-3);
        assert_near(after.position.y, 0.5 + 0.65, 3e-3);
        assert_near(after.rotation.y, before.rotation.y, 1e-3);
    }
}

static void wakes_when_it_is_driven_or_its_ground_changes(void **state) {
    (void)state;
    static const struct {
        const char *type, *command;
    } changes[] = {
        {"static", "{'drive_vehicle': {'body': 'car', 'throttle': 0.2}}"},
        {"static", "{'remove_body': {'body': 'deck'}}"},
        {"static", "{'set_pose': {'body': 'deck', 'position': [0, -0.7, 0]}}"},
        {"static", "{'update_body': {'body': 'deck', 'sensor': true}}"},
        {"static", "{'create_body': {'type': 'static', 'colliders': [{'plane': {'offset': 0.15}}]}}"},
        {"static", "{'update_body': {'body': 'car', 'clear': ['vehicle']}}"},
        {"kinematic", "{'set_kinematic_target': {'body': 'deck', 'position': [0, -0.8, 0], 'ticks': 30}}"},
        {"dynamic", "{'set_velocity': {'body': 'deck', 'linear_velocity': [2, 0, 0]}}"},
    };
    for (size_t i = 0; i < TB_COUNT(changes); i++) {
        start_car(SALOON, 0, TEXT("{" DECK ", 'mass': 5000, 'type': '%s'}, " ICE_BELOW_DECK, changes[i].type));
        wait_for(2);
        drive("'throttle': 0");
        assert_true(state_of(1).sleeping);
        apply(changes[i].command);
        wait_for(1);
        assert_true(tb_distance(car_position(), tb_v3(0, 0.65f, 0)) > 0.1f);
    }
}

static void drives_through_debris_without_firing_it(void **state) {
    (void)state;
    static const float masses[] = {0.05f, 1, 3, 10, 50};
    for (size_t i = 0; i < 2 * TB_COUNT(masses); i++) {
        start_car(SALOON, i % 2 ? 10 : 0,
                  TEXT("{'position': [0.8, 0.06, 2.5], 'mass': %g, 'colliders': [{'box': {'half_extents':"
                       " [0.2, 0.06, 0.2]}}]}, " GROUND,
                       masses[i / 2]));
        drive("'throttle': 1");
        for (int tick = 0; tick < 120; tick++) {
            step(1);
            assert_near(tb_length(state_of(2).linear_velocity), 0, 2 * car_velocity().z + 1);
            assert_near(uprightness(), 1, 0.02);
        }
        assert_true(car_position().z > 6);
    }
}

static void carries_a_character_and_can_become_one(void **state) {
    (void)state;
    start_car(SALOON, 0, "{'position': [0, 1, 0], 'mass': 80, 'character': {}}, " GROUND);
    wait_for(2);
    assert_near(car_position().y, 0.65 - 0.6 * 0.175 * 80 / 1200, 2e-3); // its springs sag by 0.6 of their travel
    drive("'throttle': 0.3");
    wait_for(4);
    assert_true(car_position().z > 6);
    assert_vec3_near(state_of(2).pose.position, tb_add(car_position(), tb_v3(0, 0.3f, 0)), 0.15);

    apply("{'remove_body': {'body_id': 2}},"
          "{'update_body': {'body': 'car', 'character': {}, 'clear': ['colliders']}}");
    wait_for(2);
    assert_near(car_position().y, 0, 0.03);
    assert_null(car_wheels());
}

static void an_update_keeps_its_controls(void **state) {
    (void)state;
    start_car(SALOON, 0, GROUND);
    drive("'throttle': 1");
    apply(TEXT("{'update_body': {'body': 'car', 'vehicle': {'top_speed': 3, 'wheels': [%s]}}},"
               "{'update_body': {'body': 'car', 'color': [1, 0, 0], 'clear': ['character']}}",
               wheels_of(SALOON)));
    wait_for(2);
    assert_near(car_velocity().z, 3, 0.01);
    apply("{'update_body': {'body': 'car', 'type': 'static'}}");
    wait_for(1);
    apply("{'update_body': {'body': 'car', 'type': 'dynamic'}}");
    wait_for(2);
    assert_near(car_velocity().z, 3, 0.01);
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const struct {
        const char *command, *words;
    } mistakes[] = {
        {"{'drive_vehicle': {'body': 'ground'}}", "is not a vehicle"},
        {"{'drive_vehicle': {'body': 'car', 'throttle': 1.5}}", "throttle is 1.5"},
        {"{'drive_vehicle': {'body': 'car', 'brake': -1}}", "brake is -1"},
        {"{'update_body': {'body': 'car', 'vehicle': {}}}", "vehicle: it has 0 wheels"},
        {"{'update_body': {'body': 'car', 'vehicle': {'wheels': [{}, {'radius': 0}]}}}", "wheels[1]: radius is 0"},
        {"{'update_body': {'body': 'car', 'vehicle': {'wheels': [{'travel': -1}]}}}", "wheels[0]: travel is -1"},
        {"{'update_body': {'body': 'car', 'clear': ['colliders']}}", "needs colliders"},
        {"{'update_body': {'body': 'car', 'clear': ['vehicle']}}, {'drive_vehicle': {'body': 'car'}}", "not a vehicle"},
    };
    start_car(SALOON, 0, GROUND);
    uint64_t hash = tb_world_hash(tb_simulation_world(simulation));
    for (size_t i = 0; i < TB_COUNT(mistakes); i++) {
        tb_msg_BatchResult result;
        expect_failure(try_apply(mistakes[i].command, &result), TB_INVALID, mistakes[i].words);
    }
    assert_int_equal(tb_world_hash(tb_simulation_world(simulation)), hash);
    drive("'handbrake': 1");
    assert_int_not_equal(tb_world_hash(tb_simulation_world(simulation)), hash);
}

static void absurd_vehicles_stay_finite(void **state) {
    (void)state;
    static const char *const bodies[] = {"'mass': 1e-9",
                                         "'mass': 1e18",
                                         "'infinite_mass': true",
                                         "'gravity_factor': 1e6",
                                         "'center_of_mass': [1e6, 0, 1e6]",
                                         "'locks': {'linear': ['x', 'y', 'z'], 'angular': ['x', 'y', 'z']}",
                                         "'linear_velocity': [0, -9000, 0], 'angular_velocity': [400, 0, 1]"};
    static const char *const wheels[] = {"'radius': 0.001",
                                         "'radius': 100",
                                         "'frequency': 100, 'damping_ratio': 100",
                                         "'grip': 0",
                                         "'grip': 100, 'max_steering': -1.5",
                                         "'position': [1e4, 0, 0]"};
    for (size_t i = 0; i < TB_COUNT(bodies) * TB_COUNT(wheels); i++) {
        load(TEXT("{'bodies': [{'name': 'car', 'position': [0, 0.5, 0], " BALL ", %s, 'vehicle': {'wheels':"
                  " [{'drive_torque': 1e18, %s}, {'position': [0, -0.2, 1]}]}}, " GROUND "]}",
                  bodies[i % TB_COUNT(bodies)], wheels[i / TB_COUNT(bodies)]));
        drive("'throttle': 1, 'steering': 1");
        step(20);
        tb_bytes saved;
        expect_success(tb_simulation_save(simulation, &arena, &saved, &error));
        tb_simulation *restored = tb_simulation_restore(saved, 0, tb_world_defaults().compute, &error);
        expect_success(restored != NULL);
        tb_simulation_destroy(restored);
    }
}

// A toy rides on the car's roof and a second car shares its raft, so waking and solving pass between vehicles.
static uint64_t run_convoy(int restore_every) {
    model toy = {60, 40, 0.3f, 2, false, 1};
    start_car(SALOON, 0,
              TEXT("{" DECK ", 'mass': 3000}, " ICE_BELOW_DECK ", %s, %s",
                   vehicle_named("toy", toy, "'position': [0, 1.2, 0]"),
                   vehicle_named("van", SALOON, "'position': [4, 0.7, 0]")));
    for (int tick = 0; tick < 400; tick++) {
        if (tick == 200) {
            assert_int_equal(tb_world_count(tb_simulation_world(simulation)).awake_bodies, 0);
            apply("{'drive_vehicle': {'body': 'van', 'throttle': 0.5, 'steering': 0.7}}");
        }
        if (restore_every && tick % restore_every == 0) {
            tb_bytes saved;
            expect_success(tb_simulation_save(simulation, &arena, &saved, &error));
            tb_simulation_destroy(simulation);
            simulation = tb_simulation_restore(saved, 0, tb_world_defaults().compute, &error);
            expect_success(simulation != NULL);
        }
        step(1);
        assert_true(tick != 200 || tb_world_count(tb_simulation_world(simulation)).awake_bodies == 4);
    }
    return tb_world_hash(tb_simulation_world(simulation));
}

static void goes_on_from_a_checkpoint_as_it_would_have(void **state) {
    (void)state;
    uint64_t unbroken = run_convoy(0);
    assert_int_equal(run_convoy(1), unbroken);
    assert_int_equal(run_convoy(67), unbroken);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(drives_on_every_kind_of_ground),
        FIXTURE_TEST(drives_on_a_level_set),
        FIXTURE_TEST(wheels_honour_layers_and_sensors),
        FIXTURE_TEST(pushes_its_ground_back),
        FIXTURE_TEST(its_weight_rests_on_its_ground),
        FIXTURE_TEST(rides_a_platform_however_slow),
        FIXTURE_TEST(wakes_when_it_is_driven_or_its_ground_changes),
        FIXTURE_TEST(drives_through_debris_without_firing_it),
        FIXTURE_TEST(carries_a_character_and_can_become_one),
        FIXTURE_TEST(an_update_keeps_its_controls),
        FIXTURE_TEST(mistakes_are_named),
        FIXTURE_TEST(absurd_vehicles_stay_finite),
        FIXTURE_TEST(goes_on_from_a_checkpoint_as_it_would_have),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
