// How a character gets on with other bodies, and with commands.
#include "tests/unit/scene/characters.h"

#include "sim/dynamics/query.h"
#include "sim/scene/checkpoint.h"
#include "sim/scene/events.h"

static const char *platform(const char *fields) {
    return box_with(TEXT("'name': 'platform', %s", fields), tb_v3(-4, -0.5f, -4), tb_v3(4, 0, 4));
}

static const char *crate(float x, float half, float mass) {
    return box_with(TEXT("'mass': %g", mass), tb_v3(x - half, 0, -half), tb_v3(x + half, 2 * half, half));
}

static void ride_each_platform(void) {
    static const tb_vec3 velocities[] = {{3, 0, -1}, {0, 4, 0}, {0, -4, 0}, {15, 1, 0}};
    static const char *const kinds[] = {"'type': 'kinematic'", "'mass': 1e9, 'gravity_factor': 0"};
    for (size_t i = 0; i < 2 * TB_COUNT(velocities); i++) {
        tb_vec3 v = velocities[i / 2];
        stage(0, 0, 0, platform(TEXT("%s, 'linear_velocity': [%g, %g, %g]", kinds[i % 2], v.x, v.y, v.z)));
        drive(0, 0, 1);
        pass(2);
        assert_vec3_near(feet(), tb_add_scaled(tb_v3(0, 0, 2), v, 2), 0.01);
        assert_vec3_near(hero().velocity, tb_add(v, tb_axis(2)), 0.01);
        jump(0);
        pass(1.5f);
        assert_vec3_near(feet(), tb_add_scaled(tb_v3(0, 0, 2), v, 3.5f), 0.01);
        apply("{'set_velocity': {'body': 'platform', 'linear_velocity': [0, 0, 0]}}");
        pass(1.5f);
        assert_vec3_near(feet(), tb_add_scaled(tb_v3(0, 0, 2), v, 3.5f), 0.01);
        assert_true(body(1).sleeping);
        apply("{'set_velocity': {'body': 'platform', 'linear_velocity': [1, -2, 0]}}");
        pass(1);
        assert_vec3_near(feet(), tb_add_scaled(tb_v3(1, -2, 2), v, 3.5f), 0.01);
    }
    stage(3, 0, 0, platform("'type': 'kinematic', 'angular_velocity': [0, 1, 0]"));
    pass(5);
    assert_vec3_near(feet(), tb_v3(3 * cosf(5), 0, -3 * sinf(5)), 0.01);
    assert_vec3_near(tb_rotate(hero().pose.rotation, tb_axis(0)), tb_v3(cosf(5), 0, -sinf(5)), 0.01);
    stage(0, 0, 0, platform("'type': 'kinematic'"));
    pass(1);
    apply("{'set_kinematic_target': {'body': 'platform', 'position': [1, 0.75, 0], 'ticks': 7}}");
    pass(1);
    assert_vec3_near(feet(), tb_v3(1, 1, 0), 1e-3);
}

static void rides_platforms(void **state) {
    (void)state;
    at_every_rate(ride_each_platform);
}

static void be_shoved(void) {
    stage(0, 0, 0,
          TEXT(GROUND ", %s",
               box_with("'type': 'kinematic', 'linear_velocity': [12, 0, 0]", tb_v3(-2.02f, 0, -2), tb_v3(-2, 2, 2))));
    pass(1);
    assert_vec3_near(feet(), tb_v3(10.3f, 0, 0), 1e-3);
    assert_vec3_near(hero().velocity, tb_v3(12, 0, 0), 0.01);

    // With no room left, the wall holds and the kinematic body passes.
    stage(0, 0, 0,
          TEXT(GROUND ", %s, %s", block(tb_v3(1, 0, -9), tb_v3(1.1f, 9, 9)),
               box_with("'type': 'kinematic', 'linear_velocity': [1, 0, 0]", tb_v3(-2, 0, -9), tb_v3(-1, 9, 9))));
    pass(5);
    assert_true(feet().x < 0.701f && fabsf(feet().y) < 1e-3f);
    stage(0, 0, 0,
          TEXT(GROUND ", %s",
               box_with("'type': 'kinematic', 'linear_velocity': [0, -1, 0]", tb_v3(-9, 2, -9), tb_v3(9, 2.2f, 9))));
    for (int i = 0; i < 40; i++) {
        pass(0.1f);
        assert_true(feet().y > -1e-3f);
    }
}

static void is_shoved_by_kinematic_bodies_but_not_through_walls(void **state) {
    (void)state;
    at_every_rate(be_shoved);
}

static void push_each_crate(void) {
    static const float light[][2] = {{0.5f, 20}, {0.15f, 1}, {0.25f, 0.01f}};
    for (size_t i = 0; i < TB_COUNT(light); i++) {
        stage(0, 0, 0, TEXT(GROUND ", %s", crate(1, light[i][0], light[i][1])));
        drive(2, 0, 0);
        for (int tick = 0; tick < 3 * (int)tick_hz; tick++) {
            step(1);
            assert_true(tb_length(body(3).linear_velocity) < 2.3f + 6 / tick_hz);
        }
        assert_near(feet().x, 6, 0.1 + 10 / tick_hz);
        assert_near(body(3).pose.position.x - feet().x, 0.3f + light[i][0], 0.2);
    }
    stage(0, 0, 0, TEXT(GROUND ", %s", crate(1, 0.5f, 200)));
    drive(8, 0, 0);
    pass(3);
    assert_vec3_near(body(3).pose.position, tb_v3(1, 0.5f, 0), 0.005);
    assert_vec3_near(feet(), tb_v3(0.2f, 0, 0), 0.005);
}

static void pushes_light_bodies_but_not_heavy_ones(void **state) {
    (void)state;
    at_every_rate(push_each_crate);
}

static void weighs_on_what_it_stands_on(void **state) {
    (void)state;
    stage(0, 0, 0, platform("'mass': 20, 'locks': {'angular': ['x', 'y', 'z']}"));
    for (int tick = 0; tick < 60; tick++) {
        apply("{'apply_force': {'body': 'platform', 'force': [0, 981, 0]}}");
        step(1);
    }
    assert_near(feet().y, 0, 0.05);
    pass(1);
    assert_near(feet().y, -9.81 / 2, 0.1);

    static const float masses[] = {0.01f, 0.5f, 10, 1000};
    for (size_t i = 0; i < TB_COUNT(masses); i++) {
        stage(0.1f, 1.5f, 0, TEXT(GROUND ", %s", crate(0, 0.5f, masses[i])));
        pass(4);
        assert_vec3_near(feet(), tb_v3(0.1f, 1, 0), 0.05);
        assert_true(body(1).sleeping && body(3).sleeping);
        apply("{'remove_body': {'body_id': 3}}");
        pass(1);
        assert_near(feet().y, 0, 1e-4);
    }
}

static void keeps_its_place_on_a_ramp_that_turns(void **state) {
    (void)state;
    stage(2, 1, 0,
          "{'type': 'kinematic', 'center_of_mass': [0,0,0], 'angular_velocity': [0,1,0],"
          "'colliders': [{'box': {'half_extents': [4,0.1,4]}, 'rotation': [0,0,0.15,0.99]}]}");
    pass(1);
    tb_vec3 before = tb_unrotate(body(2).pose.rotation, feet());
    pass(10);
    assert_vec3_near(tb_unrotate(body(2).pose.rotation, feet()), before, 0.01);
}

// It can get no higher than it started, and no faster than a fall from there.
static void land_on_each_ball(void) {
    static const float balls[][3] = {{0.45f, 0.11f, 0.03f}, {2, 0.2f, 0.1f}, {20, 0.3f, 0.2f}, {300, 0.6f, 0.3f}};
    for (size_t i = 0; i < TB_COUNT(balls); i++) {
        float start = 2 * balls[i][1] + 0.2f;
        stage(balls[i][2], start, 0,
              TEXT(GROUND ", {'mass': %g, 'position': [0,%g,0], 'colliders': [{'sphere': {'radius': %g}}]}",
                   balls[i][0], balls[i][1], balls[i][1]));
        for (int tick = 0; tick < 3 * (int)tick_hz; tick++) {
            step(1);
            assert_true(feet().y <= start);
            assert_true(hypotf(hero().velocity.x, hero().velocity.z) < sqrtf(2 * 9.81f * start));
        }
    }
}

static void gains_no_energy_from_a_ball_that_rolls_under_it(void **state) {
    (void)state;
    at_every_rate(land_on_each_ball);
}

static void shares_the_momentum_of_what_hits_it(void **state) {
    (void)state;
    static const float blows[][2] = {{0.05f, 200}, {20, 10}, {1500, 20}};
    for (size_t i = 0; i < TB_COUNT(blows); i++) {
        float mass = blows[i][0], speed = blows[i][1];
        stage(0, 0, 0,
              TEXT(GROUND
                   ", {'position': [-3, 0.9, 0], 'mass': %g, 'gravity_factor': 0, 'linear_velocity': [%g, 0, 0], " BALL
                   "}",
                   mass, speed));
        float fastest = 0;
        for (int tick = 0; tick < 60; tick++) {
            step(1);
            fastest = tb_maxf(fastest, hero().momentum.x);
            assert_true(feet().x - body(3).pose.position.x > 0.75f);
        }
        float shared = mass * speed / (mass + 80);
        assert_near(fastest, shared, 0.2f + 0.1f * shared);
    }
}

static void bears_a_load_on_its_head(void **state) {
    (void)state;
    stage(0, 0, 0,
          TEXT(GROUND ", %s",
               box_with("'mass': 300, 'locks': {'angular': ['x', 'z']}", tb_v3(-1, 3, -1), tb_v3(1, 4, 1))));
    pass(3);
    assert_vec3_near(feet(), tb_splat(0), 1e-3);
    assert_near(body(3).pose.position.y, 2.3, 0.02);
    drive(3, 0, 0);
    pass(2);
    assert_near(feet().x, 6, 0.3);
    assert_near(body(3).pose.position.y, 0.5, 0.01);
}

static void blocks_other_characters_and_parts_from_them(void **state) {
    (void)state;
    stage(0, 0, 0, GROUND ", {'character': {}, 'position': [2, 0, 0]}");
    drive(3, 0, 0);
    pass(2);
    assert_vec3_near(feet(), tb_v3(1.4f, 0, 0), 1e-3);
    assert_vec3_near(body(3).pose.position, tb_v3(2, 0, 0), 1e-3);
    stage(0, 0, 0, GROUND ", {'character': {}}, {'character': {}}, {'character': {}}");
    pass(2);
    for (tb_body_id id = 3; id <= 5; id++) {
        assert_true(tb_distance(feet(), body(id).pose.position) > 0.599f);
        assert_near(body(id).pose.position.y, 0, 1e-4);
    }
}

static void passes_what_its_mask_leaves_out_and_is_seen_by_rays(void **state) {
    (void)state;
    stage_with("", "'character': {}, 'mask': 1",
               TEXT(GROUND ", %s, %s", box_with("'type': 'static', 'layers': 2", tb_v3(1, 0, -1), tb_v3(2, 2, 1)),
                    box_with("'type': 'static', 'sensor': true", tb_v3(3, 0, -1), tb_v3(4, 2, 1))));
    drive(5, 0, 0);
    pass(1);
    tb_msg_BatchResult result =
        apply("{'raycast': {'origin': [5, 9, 0], 'direction': [0, -1, 0], 'max_distance': 20}}");
    assert_int_equal(result.results.items[0].hit.body_id, 1);
    assert_near(result.results.items[0].hit.distance, 7.2, 1e-3);
}

static void gives_events_as_it_lands_passes_and_bumps(void **state) {
    (void)state;
    stage(0, 1, 0,
          TEXT(GROUND ", %s, %s", box_with("'type': 'static', 'sensor': true", tb_v3(4, 0, -1), tb_v3(4.1f, 2, 1)),
               block(tb_v3(8, 0, -1), tb_v3(9, 2, 1))));
    tb_event_log log = {.kinds = ~(1U << TB_EVENT_SLEEP | 1U << TB_EVENT_WAKE), .limit = 99};
    tb_simulation_listen(simulation, (tb_listener){log.kinds, tb_event_log_add, &log});
    drive(5, 0, 0);
    pass(3);
    static const uint32_t expected[][3] = {
        {TB_EVENT_CONTACT_BEGIN, 1, 2}, {TB_EVENT_HIT, 1, 2}, {TB_EVENT_SENSOR_ENTER, 3, 1},
        {TB_EVENT_SENSOR_LEAVE, 3, 1},  {TB_EVENT_HIT, 1, 4}, {TB_EVENT_CONTACT_BEGIN, 1, 4},
    };
    assert_int_equal(log.kept.count, TB_COUNT(expected));
    for (size_t i = 0; i < TB_COUNT(expected); i++) {
        const tb_event *event = &log.kept.items[i];
        assert_memory_equal(((uint32_t[]){event->kind, event->body_a, event->body_b}), expected[i], sizeof expected[i]);
    }
    assert_near(log.kept.items[1].speed, sqrtf(2 * 9.81f), 0.2);
    assert_near(log.kept.items[4].speed, 5, 1e-3);
    tb_event_log_clear(&log);
}

static void answers_to_impulses_velocities_and_poses(void **state) {
    (void)state;
    stage(0, 0, 0, GROUND);
    pass(1);
    apply("{'apply_impulse': {'body': 'hero', 'impulse': [400, 0, 0], 'point': [0, 2, 1]}}");
    pass(1);
    assert_vec3_near(feet(), tb_v3(25.0f / (2 * 10), 0, 0), 0.01);
    apply("{'set_pose': {'body': 'hero', 'position': [0, 0.2, 0], 'rotation': [0.1, 1, 0, 1]}}, "
          "{'set_velocity': {'body': 'hero', 'linear_velocity': [0, 9.81, 2]}}");
    pass(1);
    assert_vec3_near(feet(), tb_v3(0, 0.2f + 9.81f / 2, 2), 1e-3);
    assert_vec3_near(tb_rotate(hero().pose.rotation, tb_axis(2)), tb_axis(0), 1e-6);
    apply("{'drive_character': {'body': 'hero', 'heading': 3.1415927}}");
    assert_vec3_near(tb_rotate(body(1).pose.rotation, tb_axis(2)), tb_v3(0, 0, -1), 1e-6);
}

static void an_update_makes_changes_and_unmakes_a_character(void **state) {
    (void)state;
    stage_with("", "'position': [0, 0.5, 0], " BALL, TEXT(GROUND ", %s", block(tb_v3(2, 1.2f, -1), tb_v3(3, 3, 1))));
    tb_msg_BatchResult result;
    expect_failure(try_apply("{'drive_character': {'body': 'hero'}}", &result), TB_INVALID, "is no character");
    apply("{'update_body': {'body': 'hero', 'character': {}}}, {'drive_character': {'body': 'hero', 'velocity': [2, 0, "
          "0]}}");
    pass(2);
    assert_vec3_near(feet(), tb_v3(1.7f, 0, 0), 1e-3);
    apply("{'update_body': {'body': 'hero', 'character': {'height': 1}}}");
    pass(1);
    assert_vec3_near(feet(), tb_v3(3.7f, 0, 0), 1e-3);
    apply("{'update_body': {'body': 'hero', 'clear': ['character']}}");
    tb_msg_CharacterState message;
    assert_false(tb_simulation_character(simulation, 1, &message));
    pass(3);
    assert_true(body(1).pose.position.y > 0.2f); // it has toppled
}

static void refuses_what_no_character_can_be(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"'character': {'radius': 0}", "character: radius"},
        {"'character': {'radius': 1, 'height': 1}", "twice the radius"},
        {"'character': {'step_height': -1}", "step_height"},
        {"'character': {'max_slope': 45}", "max_slope"},
        {"'character': {'max_speed': -1}", "max_speed"},
        {"'character': {}, 'type': 'static'", "static"},
        {"'character': {}, 'locks': {'linear': ['z']}", "locks"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        expect_failure(try_load(TEXT("{'bodies': [{%s}]}", cases[i][0])), TB_INVALID, cases[i][1]);
    }
}

static void survives_absurd_numbers(void **state) {
    (void)state;
    static const char *const heroes[] = {
        "'character': {'radius': 0.01, 'height': 1000, 'step_height': 1000, 'max_slope': 1.571}, 'mass': 1e-9",
        "'character': {'radius': 100, 'max_slope': 0, 'push_force': 1e18}, 'gravity_factor': 1e6",
        "'character': {'height': 0.02}, 'infinite_mass': true",
    };
    static const char *const commands[] = {
        "{'drive_character': {'body': 'hero', 'velocity': [1e4, 1e4, -1e4], 'heading': 1e6}}",
        "{'apply_impulse': {'body': 'hero', 'impulse': [1e18, -1e18, 0]}}",
        "{'apply_force': {'body': 'hero', 'force': [-1e18, 1e18, 0]}}",
        "{'set_gravity': {'gravity': [1e18, -1e18, 1e18]}}",
        "{'set_velocity': {'body': 'platform', 'linear_velocity': [1e4, 1, 0], 'angular_velocity': [9, 500, 0]}}",
    };
    for (size_t i = 0; i < TB_COUNT(heroes) * TB_COUNT(commands); i++) {
        stage_with("", heroes[i % 3], TEXT("%s, %s", platform("'type': 'kinematic'"), crate(1, 0.5f, 1)));
        step(1);
        apply(commands[i / 3]);
        step(5);
        tb_character_state now = hero();
        assert_true(tb_is_finite(now.pose.position) && tb_is_finite(now.velocity) && tb_is_finite(now.momentum));
        assert_near(tb_quat_dot(now.pose.rotation, now.pose.rotation), 1, 1e-5);
    }
}

static void limits_a_players_drive(void **state) {
    (void)state;
    tb_msg_DriveCharacter given;
    parse(&tb_type_DriveCharacter, "{'velocity': [3e30, 99, -4e30]}", &given);
    tb_limit_drive(&(tb_msg_Character){0}, &given);
    assert_vec3_near(VEC3(&given, velocity), tb_v3(6, 5, -8), 1e-5);
}

// Boxes, balls and bars at random in a walled yard.
static void stage_yard(uint64_t *seed, const char *kinds[3]) {
    static const char *const shapes[] = {"'box': {'half_extents': [0.7, 0.2, 0.4]}", "'sphere': {'radius': 0.35}",
                                         "'cylinder': {'radius': 0.25, 'half_height': 0.8}"};
    const char *rest =
        GROUND ", {'type': 'static', 'colliders': [{'plane': {'normal': [1, 0, 0], 'offset': -3}}, "
               "{'plane': {'normal': [-1, 0, 0], 'offset': -3}}, {'plane': {'normal': [0, 0, 1], 'offset': -3}}, "
               "{'plane': {'normal': [0, 0, -1], 'offset': -3}}]}";
    for (int i = 0; i < 18; i++) {
        tb_vec3 at = random_point(seed, 2.5f);
        tb_quat turn = random_rotation(seed);
        rest = TEXT("%s, {%s, 'position': [%g, %g, %g], 'rotation': [%g, %g, %g, %g], 'colliders': [{%s}]}", rest,
                    kinds[i % 3], at.x, 0.6f * fabsf(at.y), at.z, turn.x, turn.y, turn.z, turn.w, PICK(seed, shapes));
    }
    stage(0, 3, 0, rest);
}

static void wander(uint64_t *seed) {
    tb_vec3 way = random_point(seed, 6);
    drive(way.x, way.y > 3 ? way.y : 0, way.z);
}

static void the_mover_alone_predicts_it_and_it_never_sinks_in(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 30; round++) {
        uint64_t seed = round;
        stage_yard(&seed, (const char *[]){"'type': 'static'", "'type': 'static'", "'type': 'static'"});
        tb_body_options options = tb_simulation_body_options(simulation, 1);
        tb_mover mover = tb_mover_of(1, &options);
        const tb_world *world = tb_simulation_world(simulation);
        int hanging = 0;
        for (int tick = 0; tick < 600; tick++) {
            if (tick % 30 == 0) {
                wander(&seed);
            }
            tb_msg_CharacterState message;
            assert_true(tb_simulation_character(simulation, 1, &message));
            tb_character_state predicted = tb_character_state_of(&message);
            tb_vec3 from = predicted.pose.position;
            tb_mover_step(world, &mover, &predicted, NULL);
            step(1);
            tb_character_state real = hero();
            assert_memory_equal(&predicted, &real, sizeof real);
            tb_query_filter others = tb_query_defaults();
            others.types = 1 << TB_STATIC;
            tb_shape slim = {.kind = TB_CAPSULE, .capsule = {0.298f, 0.6f}};
            tb_hit hit;
            tb_transform center = {tb_add(real.pose.position, tb_v3(0, 0.9f, 0)), TB_QUAT_IDENTITY};
            assert_int_equal(tb_world_overlap(world, &slim, center, &others, &hit, 1), 0);
            hanging = real.ground == 0 && tb_distance(real.pose.position, from) < 1e-3f ? hanging + 1 : 0;
            assert_true(hanging < 20);
        }
    }
}

static void wades_through_clutter_without_launching_it(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 6; round++) {
        uint64_t seed = round;
        stage_yard(&seed, (const char *[]){"'mass': 0.1", "'mass': 5", "'mass': 100"});
        apply("{'set_pose': {'body': 'hero', 'position': [0, 5, 0]}}");
        for (int tick = 0; tick < 900; tick++) {
            if (tick % 30 == 0) {
                wander(&seed);
            }
            step(1);
            for (tb_body_id id = 4; id < 22 && tick > 180; id++) {
                assert_true(tb_length(body(id).linear_velocity) < 2 * 6 * sqrtf(2)); // as off a bat at its top speed
            }
            assert_true(feet().y > -1e-3f && tb_maxf(fabsf(feet().x), fabsf(feet().z)) < 2.701f);
        }
    }
}

static void a_restored_world_goes_on_alike(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 6; round++) {
        uint64_t hashes[2];
        for (int is_restored = 0; is_restored < 2; is_restored++) {
            uint64_t seed = round;
            stage_yard(&seed, (const char *[]){"'density': 100", "'type': 'kinematic', 'angular_velocity': [0, 1, 0]",
                                               "'character': {}"});
            for (int i = 0; i < 12; i++) {
                wander(&seed);
                if (is_restored) {
                    tb_bytes saved;
                    expect_success(tb_simulation_save(simulation, &arena, &saved, &error));
                    tb_simulation_destroy(simulation);
                    simulation = tb_simulation_restore(saved, SIZE_MAX, tb_world_defaults().compute, &error);
                    expect_success(simulation);
                }
                step(20);
                assert_true(feet().y > -1e-3f && tb_maxf(fabsf(feet().x), fabsf(feet().z)) < 2.701f);
            }
            hashes[is_restored] = tb_world_hash(tb_simulation_world(simulation));
        }
        assert_int_equal(hashes[0], hashes[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(rides_platforms),
        FIXTURE_TEST(is_shoved_by_kinematic_bodies_but_not_through_walls),
        FIXTURE_TEST(pushes_light_bodies_but_not_heavy_ones),
        FIXTURE_TEST(weighs_on_what_it_stands_on),
        FIXTURE_TEST(keeps_its_place_on_a_ramp_that_turns),
        FIXTURE_TEST(gains_no_energy_from_a_ball_that_rolls_under_it),
        FIXTURE_TEST(shares_the_momentum_of_what_hits_it),
        FIXTURE_TEST(bears_a_load_on_its_head),
        FIXTURE_TEST(blocks_other_characters_and_parts_from_them),
        FIXTURE_TEST(passes_what_its_mask_leaves_out_and_is_seen_by_rays),
        FIXTURE_TEST(gives_events_as_it_lands_passes_and_bumps),
        FIXTURE_TEST(answers_to_impulses_velocities_and_poses),
        FIXTURE_TEST(an_update_makes_changes_and_unmakes_a_character),
        FIXTURE_TEST(refuses_what_no_character_can_be),
        FIXTURE_TEST(survives_absurd_numbers),
        FIXTURE_TEST(limits_a_players_drive),
        FIXTURE_TEST(the_mover_alone_predicts_it_and_it_never_sinks_in),
        FIXTURE_TEST(wades_through_clutter_without_launching_it),
        FIXTURE_TEST(a_restored_world_goes_on_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
