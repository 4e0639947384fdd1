// How vehicles drive. Most tests run for each of several models, from a toy to a lorry and from 30 to 240 Hz.
#include "tests/unit/scene/garage.h"

static const model models[] = {
    {60, 1200, 1, 2, false, 4}, {30, 1200, 1, 2, false, 4},  {240, 1200, 1, 2, false, 4}, {30, 5, 0.2f, 2, false, 4},
    {60, 2e4f, 3, 8, false, 2}, {120, 2e4f, 2, 3, false, 2}, {60, 250, 0.7f, 2, true, 4},
};

static void settles_at_its_ride_height_and_sleeps(void **state) {
    (void)state;
    for (const model *of = models; of < models + TB_COUNT(models); of++) {
        load_car(*of, TEXT("'position': [0, %g, 0], 'center_of_mass': [0, 0, %g]", of->size, 0.26f * of->size), GROUND);
        wait_for(4);
        assert_true(state_of(1).sleeping);
        assert_near(car_position().y, ride_height(), 2e-3);
        assert_near(uprightness(), 1, 1e-5);
        const tb_msg_WheelState *wheels = car_wheels();
        float load = 0;
        for (int i = 0; i < of->axles * (of->is_in_line ? 1 : 2); i++) {
            load += wheels[i].load;
            assert_int_equal(wheels[i].ground_id, 2);
            assert_near(wheels[i].lift, 0, 2e-3);
        }
        assert_near(load / (of->mass * G), 1, 0.02);
    }
}

static void bounces_at_its_frequency(void **state) {
    (void)state;
    car = SALOON;
    load("{'bodies': [{'position': [0, 0.32, 0], 'locks': {'angular': ['x', 'z']}, 'colliders': [{'sphere': {'radius':"
         " 0.1}}], 'vehicle': {'wheels': [{'frequency': 1.25, 'damping_ratio': 0}]}}, " GROUND "]}");
    wait_for(0.4f);
    assert_near(car_position().y, 0.38, 2e-3);
    wait_for(0.4f);
    assert_near(car_position().y, 0.32, 3e-3);
}

static void accelerates_by_its_torque_to_its_top_speed(void **state) {
    (void)state;
    for (const model *of = models; of < models + TB_COUNT(models); of++) {
        start_car(*of, 0, GROUND);
        drive("'throttle': 1");
        wait_for(2);
        assert_near(car_velocity().z, 2 * (of->acceleration - ROLLING_RESISTANCE * G), 0.05);
        assert_near(car_wheels()[0].spin * 0.35f * of->size, car_velocity().z, 0.05);
        wait_for(16);
        assert_vec3_near(car_velocity(), tb_v3(0, 0, 30), 0.05);
    }
    start_car(SALOON, 0, GROUND);
    drive("'throttle': -1");
    wait_for(5);
    assert_near(car_velocity().z, -12, 0.02);
}

static void stops_in_the_distance_that_friction_allows(void **state) {
    (void)state;
    for (const model *of = models; of < models + TB_COUNT(models); of++) {
        for (int is_icy = 0; is_icy < 2; is_icy++) {
            float friction = is_icy ? 0.1f : 0.6f;
            start_car(*of, 12, TEXT("{'type': 'static', 'friction': %g, 'colliders': [{'plane': {}}]}", friction));
            drive("'brake': 1");
            wait_for(is_icy ? 8 : 4);
            assert_near(car_position().z / (12 * 12 / (2 * 2 * friction * G)), 1, 0.02);
            assert_true(state_of(1).sleeping);
        }
    }
}

// The middle of the fixed axles goes round a circle of the wheelbase over the tangent of the steering.
static void turns_on_the_ackermann_radius(void **state) {
    (void)state;
    for (const model *of = models; of < models + TB_COUNT(models); of++) {
        for (int way = -1; way <= 1; way += 2) {
            start_car(*of, 0, GROUND);
            drive(TEXT("'throttle': %g, 'steering': 1", 0.06 * way));
            apply(TEXT("{'update_body': {'body': 'car', 'mass': %g}}", of->mass / 5));
            wait_for(3);
            tb_body_state now = state_of(1);
            float speed = tb_unrotate(now.pose.rotation, now.linear_velocity).z;
            assert_true(speed * (float)way > 0.5f);
            assert_near(-speed / now.angular_velocity.y / (wheelbase() / tanf(0.6f)), 1, 0.03);
        }
    }
}

static void holds_on_a_slope_when_braked(void **state) {
    (void)state;
    for (const model *of = models; of < models + TB_COUNT(models); of++) {
        for (int across = 0; across < 2; across++) {
            load_car(*of, TEXT("'position': [0, %g, 0]", 0.65f * of->size), GROUND);
            tb_msg_Scene scene = current_scene();
            scene.has_sleep = true;
            scene.sleep = false;
            TB_SET_VEC3(&scene, gravity, tb_scale(tb_normalize(tb_v3(0.3f * (float)across, -1, 0.4f)), G));
            expect_success(try_scene(&scene));
            drive(across ? "'brake': 1" : "'handbrake': 1");
            wait_for(4);
            tb_vec3 settled = car_position();
            wait_for(4);
            assert_vec3_near(car_position(), settled, 5e-4);
            assert_near(tb_length(car_velocity()), 0, 1e-3);
        }
    }
}

static void rolls_down_a_slope_when_it_is_not(void **state) {
    (void)state;
    model cart = SALOON;
    cart.acceleration = 0;
    start_car(cart, 0, GROUND);
    apply("{'set_gravity': {'gravity': [0, -9, 2]}}");
    wait_for(3);
    assert_near(car_velocity().z, 3 * (2 - 9 * ROLLING_RESISTANCE), 0.03);
}

static void corners_near_its_grip_without_spinning(void **state) {
    (void)state;
    for (const model *of = models; of < models + TB_COUNT(models); of++) {
        start_car(*of, 25, GROUND);
        drive("'throttle': 1, 'steering': -1");
        for (int i = 0; i < 20; i++) {
            wait_for(0.25f);
            tb_vec3 velocity = tb_unrotate(state_of(1).pose.rotation, car_velocity());
            assert_near(velocity.x / velocity.z, 0, 0.15);
            assert_near(uprightness(), 1, 0.02);
        }
        float share = state_of(1).angular_velocity.y * tb_length(car_velocity()) / (TYRE_FRICTION * G);
        assert_near(share, 0.85, 0.1);
    }
}

static void the_handbrake_swings_the_tail_out(void **state) {
    (void)state;
    start_car(SALOON, 15, GROUND);
    drive("'steering': 1, 'handbrake': 1");
    wait_for(0.9f);
    tb_vec3 velocity = tb_unrotate(state_of(1).pose.rotation, car_velocity());
    assert_true(velocity.x > 0.5f * velocity.z);
    assert_true(car_wheels()[3].spin == 0 && car_wheels()[3].skid > 3);
}

static void takes_a_kerb_at_any_speed(void **state) {
    (void)state;
    static const float speeds[] = {0, 5, 17, 29};
    for (const model *of = models; of < models + TB_COUNT(models); of++) {
        for (size_t i = 0; i < TB_COUNT(speeds); i++) {
            float height = 0.15f * of->size;
            start_car(*of, speeds[i],
                      TEXT(GROUND ", {'type': 'static', 'position': [0, 0, %g], 'colliders': [{'box':"
                                  " {'half_extents': [9, %g, 200]}}]}",
                           200 + 2.1f * of->size, height));
            drive("'throttle': 1");
            float highest = 0;
            for (int tick = 0; tick < 4 * (int)of->hz; tick++) {
                step(1);
                highest = tb_maxf(highest, car_position().y);
            }
            assert_near((highest - ride_height()) / height, 1.1, 0.2);
            assert_true(car_velocity().z > tb_minf(speeds[i] + 3.5f * of->acceleration, 29.5f));
        }
    }
}

static void jumps_from_a_ramp_and_drives_on(void **state) {
    (void)state;
    for (const model *of = models; of < models + TB_COUNT(models); of++) {
        float length = 8 * of->size;
        float speed = 18 * sqrtf(tb_minf(of->size, 2));
        start_car(*of, speed,
                  TEXT(GROUND ", {'type': 'static', 'position': [0, 0, %g], 'colliders': [{'convex': {'points':"
                              " [-9,0,0, 9,0,0, -9,0,%g, 9,0,%g, -9,%g,%g, 9,%g,%g]}}]}",
                       3 * of->size, length, length, length / 4, length, length / 4, length));
        drive("'throttle': 1");
        float highest = 0, least_upright = 1;
        for (int tick = 0; tick < 5 * (int)of->hz; tick++) {
            step(1);
            highest = tb_maxf(highest, car_position().y - ride_height());
            least_upright = tb_minf(least_upright, uprightness());
        }
        assert_near(highest / (length / 4 + speed * speed / 17 / (2 * G)), 1, 0.2);
        assert_near(least_upright, 1, 0.2);
        assert_true(car_velocity().z > 0.9f * speed);
    }
}

static void lands_on_its_wheels_from_a_height(void **state) {
    (void)state;
    for (const model *of = models; of < models + TB_COUNT(models); of++) {
        load_car(*of, "'position': [0, 12, 0], 'linear_velocity': [0, 0, 10]", GROUND);
        float lowest = 12;
        for (int tick = 0; tick < 2 * (int)of->hz; tick++) {
            step(1);
            lowest = tb_minf(lowest, car_position().y);
        }
        assert_near(lowest / of->size, 0.65 - 0.175, 0.06);
        assert_true(car_velocity().z > 9);
    }
}

static void gets_back_on_its_wheels_unless_told_not_to(void **state) {
    (void)state;
    for (int speed = 10; speed <= 30; speed += 4) {
        start_car(SALOON, (float)speed,
                  GROUND ", {'type': 'static', 'position': [0, 0, 3], 'colliders': [{'convex': {'points':"
                         " [0,0,0, 9,0,0, 0,0,6, 9,0,6, 0,2.5,6, 9,2.5,6]}}]}"); // under its left wheels alone
        drive(TEXT("'throttle': %g", speed / 30.0));
        wait_for(6);
        assert_near(uprightness(), 1, 0.01);
    }
    for (int rights = 0; rights < 2; rights++) {
        load_car(SALOON, "'position': [0, 0.3, 0], 'rotation': [0, 0, 1, 0]", GROUND);
        apply(TEXT("{'update_body': {'body': 'car', 'vehicle': {'self_righting': %s, 'wheels': [%s]}}}",
                   rights ? "true" : "false", wheels_of(SALOON)));
        wait_for(1);
        assert_true(state_of(1).sleeping);
        drive("'throttle': 0.1");
        wait_for(3);
        assert_near(uprightness(), rights ? 1 : -1, 0.01);
    }
}

static void stays_on_its_wheels_however_it_is_driven(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (const model *of = models; of < models + TB_COUNT(models); of++) {
        const char *heights = "0";
        for (int i = 1; i < 24 * 24; i++) {
            heights = TEXT("%s,%.2f", heights, random_between(&seed, -0.5f, 0) * of->size);
        }
        start_car(*of, 0,
                  TEXT("{'type': 'static', 'position': [%g, 0, %g], 'colliders': [{'heightfield': {'rows': 24,"
                       " 'columns': 24, 'cell_size': %g, 'heights': [%s]}}]}, {'type': 'static', 'colliders':"
                       " [{'plane': {'offset': %g}}]}",
                       -70 * of->size, -70 * of->size, 6 * of->size, heights, -0.4f * of->size));
        for (int i = 0; i < 40; i++) {
            uint64_t bits = random_bits(&seed);
            drive(TEXT("'throttle': %g, 'steering': %d, 'brake': %d, 'handbrake': %d", tb_minf(sqrtf(of->size), 1),
                       (int)(bits % 3) - 1, bits % 11 == 0, bits % 7 == 0));
            wait_for(0.7f);
            assert_near(uprightness(), 1, 0.3);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(settles_at_its_ride_height_and_sleeps),
        FIXTURE_TEST(bounces_at_its_frequency),
        FIXTURE_TEST(accelerates_by_its_torque_to_its_top_speed),
        FIXTURE_TEST(stops_in_the_distance_that_friction_allows),
        FIXTURE_TEST(turns_on_the_ackermann_radius),
        FIXTURE_TEST(holds_on_a_slope_when_braked),
        FIXTURE_TEST(rolls_down_a_slope_when_it_is_not),
        FIXTURE_TEST(corners_near_its_grip_without_spinning),
        FIXTURE_TEST(the_handbrake_swings_the_tail_out),
        FIXTURE_TEST(takes_a_kerb_at_any_speed),
        FIXTURE_TEST(jumps_from_a_ramp_and_drives_on),
        FIXTURE_TEST(lands_on_its_wheels_from_a_height),
        FIXTURE_TEST(gets_back_on_its_wheels_unless_told_not_to),
        FIXTURE_TEST(stays_on_its_wheels_however_it_is_driven),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
