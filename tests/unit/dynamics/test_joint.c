// Joints, held to closed forms.
#include "tests/unit/dynamics/rig.h"

static tb_vec3 turn_of(const tb_world *world, tb_body_id body) {
    return tb_quat_to_rotation_vector(tb_body_get_state(world, body).pose.rotation);
}

// The time between the first and the third time that the coordinate passes `level`.
static float measure_period(tb_world *world, tb_body_id body, int axis, float level) {
    float crossings[3];
    for (int found = 0, tick = 0; found < 3; tick++) {
        assert_true(tick < 1000);
        float before = tb_component(position_of(world, body), axis) - level;
        step(world, 1);
        float after = tb_component(position_of(world, body), axis) - level;
        if ((before < 0) != (after < 0)) {
            crossings[found++] = ((float)tick + before / (before - after)) / 60;
        }
    }
    return crossings[2] - crossings[0];
}

static void a_pendulum_keeps_its_period(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, true);
    tb_body_id bob = add_body(world, body_at(TB_DYNAMIC, 0, -2 * cosf(0.1f), 2 * sinf(0.1f)), ball(0.2f));
    add_joint(world, hinge_at(world, 0, bob, tb_splat(0)));
    double length = 2 + 0.4 * 0.2 * 0.2 / 2;
    assert_near(measure_period(world, bob, 2, 0), 2 * TB_PI * sqrt(length / GRAVITY) * (1 + 0.01 / 16), 0.003);
    assert_near(tb_length(position_of(world, bob)), 2, 1e-3);
    tb_world_destroy(world);
}

static void a_hinge_stops_at_its_limit_about_any_axis(void **state) {
    (void)state;
    for (int trial = 0; trial < 6; trial++) {
        int axis = trial % 3;
        float sign = trial < 3 ? 1.0f : -1.0f;
        tb_world *world = make_world(0, false);
        tb_body_id door = add_body(world, body_at(TB_DYNAMIC, 1, 1, 1), block(0.5f, 0.2f, 0.1f));
        tb_joint_options options = joint_at(world, 0, door, TB_TRANSFORM_IDENTITY);
        limit(&options, false, TB_XYZ, 0, 0);
        limit(&options, true, 1 << (axis + 1) % 3, 0, 0);
        limit(&options, true, 1 << (axis + 2) % 3, 0, 0);
        limit(&options, true, 1 << axis, -0.5f, 4);
        add_joint(world, options);
        for (int tick = 0; tick < 240; tick++) {
            tb_body_apply_force(world, door, tb_splat(0), NULL, tb_scale(tb_axis(axis), sign * 500));
            step(world, 1);
        }
        assert_vec3_near(turn_of(world, door), tb_scale(tb_axis(axis), sign > 0 ? 4 - 2 * TB_PI : -0.5f), 0.005);
        tb_world_destroy(world);
    }
}

static void a_motor_accelerates_by_its_torque_up_to_its_speed(void **state) {
    (void)state;
    tb_world *world = make_world(0, true);
    tb_body_options arm = body_at(TB_DYNAMIC, 0, 2, 0);
    arm.mass = 10;
    tb_body_id body = add_body(world, arm, ball(0.5f));
    tb_joint_options options = hinge_at(world, 0, body, tb_splat(0));
    options.angular_drives[0] = (tb_joint_drive){.velocity = 3, .max_force = 82}; // its inertia is 41
    add_joint(world, options);
    step(world, 30);
    assert_near(spin_of(world, body).x, 1, 0.005);
    step(world, 150);
    assert_vec3_near(spin_of(world, body), tb_v3(3, 0, 0), 0.005);
    tb_world_destroy(world);
}

static void a_spring_swings_at_its_frequency_and_sags_by_hookes_law(void **state) {
    (void)state;
    for (int damped = 0; damped < 2; damped++) {
        tb_world *world = make_world(GRAVITY, false);
        tb_body_options weight = body_at(TB_DYNAMIC, 0, 0, 0);
        weight.mass = 5;
        tb_body_id body = add_body(world, weight, ball(0.5f));
        tb_joint_options options = joint_at(world, 0, body, TB_TRANSFORM_IDENTITY);
        options.linear_drives[1] = (tb_joint_drive){.stiffness = 80, .damping = damped ? 40 : 0, .max_force = FLT_MAX};
        add_joint(world, options);
        float sag = -5 * GRAVITY / 80;
        if (damped) {
            step(world, 300);
            assert_near(position_of(world, body).y, sag, 1e-3);
        } else {
            assert_near(measure_period(world, body, 1, sag), 2 * TB_PI * sqrt(5.0 / 80), 0.005);
        }
        tb_world_destroy(world);
    }
}

static void a_rope_is_slack_until_its_length(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, false);
    tb_body_id body = add_body(world, body_at(TB_DYNAMIC, 0, 0, 0), ball(0.1f));
    tb_joint_options options = joint_at(world, 0, body, TB_TRANSFORM_IDENTITY);
    limit(&options, false, TB_XYZ, 0, 2);
    add_joint(world, options);
    step(world, 30);
    assert_near(velocity_of(world, body).y, -GRAVITY / 2, 1e-3);
    step(world, 60);
    assert_vec3_near(position_of(world, body), tb_v3(0, -2, 0), 1e-3);
    tb_world_destroy(world);
}

static void a_cone_and_a_twist_limit_hold_under_any_torque(void **state) {
    (void)state;
    uint64_t seed = 3;
    tb_world *world = make_world(0, false);
    tb_body_id limb = add_body(world, body_at(TB_DYNAMIC, 0.5f, 0, 0), block(0.5f, 0.1f, 0.1f));
    tb_joint_options options = joint_at(world, 0, limb, TB_TRANSFORM_IDENTITY);
    limit(&options, false, TB_XYZ, 0, 0);
    limit(&options, true, TB_Y | TB_Z, 0, 0.8f);
    limit(&options, true, TB_X, -0.3f, 0.3f);
    add_joint(world, options);
    float widest = 0;
    tb_vec3 torque = {0};
    for (int tick = 0; tick < 1200; tick++) {
        torque = tick % 60 ? torque : tb_scale(random_direction(&seed), 60);
        tb_body_apply_force(world, limb, tb_splat(0), NULL, torque);
        step(world, 1);
        tb_quat q = tb_body_get_state(world, limb).pose.rotation;
        widest = tb_maxf(widest, acosf(tb_minf(tb_rotate(q, tb_axis(0)).x, 1)));
        assert_near(2 * atanf(q.x / q.w), 0, 0.31);
    }
    assert_near(widest, 0.8, 0.01);
    tb_world_destroy(world);
}

static void a_fixed_joint_holds_a_long_beam_level(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, true);
    tb_body_id beam = add_body(world, body_at(TB_DYNAMIC, 3, 0, 0), ball(0.1f));
    tb_joint_options options = joint_at(world, beam, 0, TB_TRANSFORM_IDENTITY);
    limit(&options, false, TB_XYZ, 0, 0);
    limit(&options, true, TB_XYZ, 0, 0);
    tb_joint_id joint = add_joint(world, options);
    step(world, 120);
    assert_vec3_near(position_of(world, beam), tb_v3(3, 0, 0), 1e-3);
    assert_true(is_asleep(world, beam));
    tb_joint_remove(world, joint);
    step(world, 60);
    assert_near(velocity_of(world, beam).y, -GRAVITY, 1e-3);
    tb_world_destroy(world);
}

static void a_small_body_beside_its_slider_rests_at_the_limit(void **state) {
    (void)state;
    for (int trial = 0; trial < 6; trial++) {
        int lengths = 1 + trial / 2;
        float arm = 0.2f * (float)lengths;
        tb_world *world = make_world(GRAVITY, false);
        tb_body_id cube = add_body(world, body_at(TB_DYNAMIC, 0, 0, arm), block(0.1f, 0.1f, 0.1f));
        tb_joint_options options = joint_at(world, trial % 2 ? cube : 0, trial % 2 ? 0 : cube, TB_TRANSFORM_IDENTITY);
        limit(&options, false, TB_X | TB_Z, 0, 0);
        limit(&options, true, TB_XYZ, 0, 0);
        limit(&options, false, TB_Y, -0.5f, 0.5f);
        add_joint(world, options);
        step(world, 120);
        assert_near(tb_distance(position_of(world, cube), tb_v3(0, -0.5f, arm)), 0, 1e-3);
        assert_near(tb_length(turn_of(world, cube)), 0, 1e-3);
        tb_world_destroy(world);
    }
}

static void jointed_bodies_collide_only_once_the_joint_is_gone(void **state) {
    (void)state;
    tb_world *world = make_world(0, true);
    tb_body_id a = add_body(world, body_at(TB_DYNAMIC, 0, 0, 0), ball(0.5f));
    tb_body_id b = add_body(world, body_at(TB_DYNAMIC, 0.5f, 0, 0), ball(0.5f));
    tb_joint_id joint = add_joint(world, joint_at(world, a, b, TB_TRANSFORM_IDENTITY));
    step(world, 60);
    assert_near(tb_distance(position_of(world, a), position_of(world, b)), 0.5, 1e-6);
    tb_joint_remove(world, joint);
    step(world, 60);
    assert_true(tb_distance(position_of(world, a), position_of(world, b)) > 0.99f);
    tb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pendulum_keeps_its_period),
        cmocka_unit_test(a_hinge_stops_at_its_limit_about_any_axis),
        cmocka_unit_test(a_motor_accelerates_by_its_torque_up_to_its_speed),
        cmocka_unit_test(a_spring_swings_at_its_frequency_and_sags_by_hookes_law),
        cmocka_unit_test(a_rope_is_slack_until_its_length),
        cmocka_unit_test(a_cone_and_a_twist_limit_hold_under_any_torque),
        cmocka_unit_test(a_fixed_joint_holds_a_long_beam_level),
        cmocka_unit_test(a_small_body_beside_its_slider_rests_at_the_limit),
        cmocka_unit_test(jointed_bodies_collide_only_once_the_joint_is_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
