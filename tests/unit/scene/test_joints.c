// Every kind of joint and what it can be given, held to physics.
#include "tests/unit/scene/three_ways.h"

// Its mass is 10 kg and its moment 1 kg m^2.
#define WEIGHT "'mass': 10, " BALL
#define HINGE "'type': 'hinge', 'body_b': 'b', 'anchor': [0,0,0], 'axis': [0,0,1]"
#define UPWARD_SLIDER "'type': 'slider', 'body_b': 'b', 'axis': [0,1,0]"

// One weight, "b", on one joint, "j".
static void hang(const char *setting, const char *motion, const char *placement, const char *properties) {
    plan_body("b", motion, WEIGHT);
    plan_joint("j", placement, properties);
    start(setting);
}

static tb_msg_JointState *joint(void) {
    return &ask("{'get_joint': {'joint': 'j'}}")->joint;
}

static void push_for(int ticks, const char *push) {
    for (int i = 0; i < ticks; i++) {
        apply(TEXT("{'apply_force': {'body': 'b', %s}}", push));
        step(1);
    }
}

// A pendulum that is let go level pulls with m g (1 + 2 m l^2 / I) at the bottom.
static void hinge_reads_its_angle_and_the_pull_of_its_swing(void **state) {
    (void)state;
    hang("'tick_hz': 240", "'position': [2,0,0]", HINGE, "");
    for (int i = 0; i < 240 && position_of("b").x > 0; i++) {
        step(1);
    }
    assert_near(joint()->position, -TB_PI / 2, 0.02);
    assert_near(joint()->force[1], 10 * G * (1 + 2 * 40.0 / 41), 3);
    assert_vec3_near(VEC3(joint(), torque), tb_splat(0), 0.5); // a thousandth of the pull times the arm
}

static void hinge_limit_bears_the_weights_moment(void **state) {
    (void)state;
    hang("", "'position': [2,0,0]", HINGE, "'limits': {'min': -0.5}");
    step(120);
    assert_near(joint()->position, -0.5, 2e-3);
    assert_vec3_near(VEC3(joint(), force), tb_v3(0, 10 * G, 0), 0.5);
    assert_vec3_near(VEC3(joint(), torque), tb_v3(0, 0, 10 * G * 2 * cosf(0.5f)), 1);
    assert_true(is_asleep("b"));
    apply("{'update_joint': {'joint': 'j', 'limits': {'min': -1}}}");
    step(120);
    assert_near(joint()->position, -1, 2e-3);
}

static void hinge_counts_whole_turns_up_to_its_limit(void **state) {
    (void)state;
    hang(WEIGHTLESS, "'angular_velocity': [0,0,30]", HINGE, "'limits': {'min': -1, 'max': 20}");
    step(30);
    assert_near(joint()->position, 15, 0.01);
    step(30);
    assert_near(joint()->position, 20, 0.01);
}

static void motor_gives_its_torque_and_the_opposite_to_its_base(void **state) {
    (void)state;
    plan_body("a", "", "'mass': 40, " BALL);
    hang(WEIGHTLESS, "", HINGE ", 'body_a': 'a'", "'motor': {'velocity': 5, 'max_force': 2}");
    step(60);
    assert_near(spin_of("b").z, 2, 1e-3);
    assert_near(spin_of("a").z, -0.5, 1e-3);
    assert_near(joint()->torque[2], 2, 1e-3);
    step(120);
    assert_near(spin_of("b").z, 4, 1e-3);
    assert_near(spin_of("a").z, -1, 1e-3);
}

static void slow_motor_does_not_fall_asleep_unless_it_is_stalled(void **state) {
    (void)state;
    hang("", "", UPWARD_SLIDER, "'motor': {'velocity': 0.01, 'max_force': 500}, 'limits': {'max': 0.03}");
    step(120);
    assert_near(joint()->position, 0.02, 2e-4);
    step(180);
    assert_near(joint()->position, 0.03, 2e-4);
    assert_true(is_asleep("b"));

    hang("", "", HINGE, "'motor': {'velocity': 0.002}");
    step(300);
    assert_near(joint()->position, 0.01, 1e-4);
}

static void servo_reaches_its_position_less_the_sag(void **state) {
    (void)state;
    hang("", "", UPWARD_SLIDER, "'motor': {'position': 2, 'stiffness': 1000, 'damping': 200}");
    step(180);
    assert_near(joint()->position, 2 - 10 * G / 1000, 2e-3);
    apply("{'update_joint': {'joint': 'j', 'motor': {'position': -1, 'stiffness': 100, 'damping': 20,"
          " 'acceleration': true}}}");
    step(180);
    assert_near(joint()->position, -1 - G / 100, 2e-3);

    // This one creeps, for seconds, at less than the speed at which bodies sleep.
    hang(WEIGHTLESS, "", HINGE, "'motor': {'position': 0.1, 'stiffness': 50, 'damping': 100}");
    step(600);
    assert_near(joint()->position, 0.1 * (1 - exp(-5)), 1e-3);
}

static void slider_runs_down_its_axis_to_the_limit(void **state) {
    (void)state;
    hang("", "'angular_velocity': [1,2,3]", "'type': 'slider', 'body_b': 'b', 'axis': [4,-3,0]",
         "'limits': {'max': 4}");
    step(60);
    assert_vec3_near(velocity_of("b"), tb_scale(tb_v3(0.8f, -0.6f, 0), 0.6f * G), 0.01);
    assert_vec3_near(spin_of("b"), tb_splat(0), 1e-3);
    assert_near(tb_length(VEC3(joint(), force)), 10 * G * 0.8, 0.1);
    step(60);
    assert_near(joint()->position, 4, 2e-3);
}

// Each has an angular frequency of 2 pi, so that half a second takes it from rest to twice the way to its balance.
static void spring_swings_at_its_frequency(void **state) {
    (void)state;
    static const struct {
        const char *placement, *properties;
        double balance, start;
    } cases[] = {
        {HINGE, "'spring': {'stiffness': 39.478, 'rest': 0.5}", 0.5, 0},
        {HINGE, "'spring': {'stiffness': 39.478, 'rest': 0.5}, 'motor': {'max_force': 1e-6}", 0.5, 0},
        {UPWARD_SLIDER, "'spring': {'stiffness': 394.78}", -10 * G / 394.78, 0},
        {"'type': 'distance', 'anchor': [0,2,0], 'body_b': 'b'", "'spring': {'stiffness': 394.78}", 2 + 10 * G / 394.78,
         2},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        hang("", "", cases[i].placement, cases[i].properties);
        step(15);
        assert_near(joint()->position, cases[i].balance, 0.01);
        step(15);
        assert_near(joint()->position, 2 * cases[i].balance - cases[i].start, 0.02);
    }
}

static void soft_limit_gives_by_hookes_law(void **state) {
    (void)state;
    hang("", "", UPWARD_SLIDER, "'limits': {'min': -1, 'stiffness': 1000, 'damping': 150}");
    step(20);
    assert_near(velocity_of("b").y, -G / 3, 1e-3);
    step(160);
    assert_near(joint()->position, -1 - 10 * G / 1000, 2e-3);
}

static void ball_is_held_in_its_cone_and_its_twist(void **state) {
    (void)state;
    hang("", "'position': [1,0,0]", "'body_b': 'b', 'anchor': [0,0,0], 'axis': [1,0,0]",
         "'cone': 0.5, 'twist': {'min': -0.2, 'max': 0.3}");
    apply("{'update_body': {'body': 'b', 'linear_damping': 3, 'angular_damping': 3}}");
    push_for(240, "'torque': [3,0,0]");
    assert_near(joint()->position, 0.5, 3e-3);
    assert_near(joint()->angles[0], 0.3, 3e-3);
    assert_vec3_near(position_of("b"), tb_v3(cosf(0.5f), -sinf(0.5f), 0), 0.02);
    push_for(240, "'torque': [-3,0,0], 'force': [0,98.1,100]");
    assert_near(joint()->angles[0], -0.2, 3e-3);
    assert_vec3_near(position_of("b"), tb_v3(cosf(0.5f), 0, sinf(0.5f)), 0.02);
}

static void ball_spring_and_motor_act_across_and_about_its_axis(void **state) {
    (void)state;
    hang(WEIGHTLESS, "", "'body_b': 'b', 'axis': [0,1,0]", "'spring': {'stiffness': 100, 'damping': 20}");
    push_for(120, "'torque': [6,0,8]");
    assert_near(joint()->position, 0.1, 1e-3);
    hang(WEIGHTLESS, "", "'body_b': 'b', 'axis': [0,1,0]", "'motor': {'velocity': 2}");
    step(10);
    assert_vec3_near(spin_of("b"), tb_v3(0, 2, 0), 1e-3);
}

// Two weights 2 m apart have a moment of 22 about their middle.
static void fixed_joint_makes_two_bodies_one(void **state) {
    (void)state;
    plan_body("a", "'position': [-1,0,0], 'rotation': [1,2,3,4]", WEIGHT);
    hang(WEIGHTLESS, "'position': [1,0,0]", "'type': 'fixed', 'body_a': 'a', 'body_b': 'b'", "");
    apply("{'apply_impulse': {'body': 'b', 'impulse': [0,22,0]}}");
    step(60);
    assert_vec3_near(spin_of("a"), tb_v3(0, 0, 1), 0.01);
    assert_vec3_near(tb_add(velocity_of("a"), velocity_of("b")), tb_v3(0, 2.2f, 0), 1e-3);
    assert_near(tb_distance(position_of("a"), position_of("b")), 2, 1e-3);
}

static void distance_joint_is_a_rod_or_a_rope(void **state) {
    (void)state;
    hang("", "", "'type': 'distance', 'anchor': [0,-2,0], 'body_b': 'b'", "");
    step(20);
    assert_near(joint()->position, 2, 1e-3);
    assert_vec3_near(VEC3(joint(), force), tb_v3(0, 10 * G, 0), 0.1);
    apply("{'update_joint': {'joint': 'j', 'limits': {'max': 3}}}");
    step(30);
    assert_near(velocity_of("b").y, -G / 2, 0.01);
    step(90);
    assert_near(position_of("b").y, -5, 2e-3);
}

static void generic_joint_holds_and_drives_each_axis(void **state) {
    (void)state;
    hang(
        "", "", "'type': 'generic', 'body_b': 'b'",
        "'axis_limits': [{'linear': ['x', 'y'], 'max': 1}, {'angular': ['x', 'z'], 'max': 0}],"
        "'drives': [{'linear': 'z', 'velocity': 1}, {'angular': 'y', 'position': 2, 'stiffness': 100, 'damping': 20}]");
    step(120);
    assert_vec3_near(VEC3(joint(), offset), tb_v3(0, -1, 2), 3e-3);
    assert_vec3_near(VEC3(joint(), angles), tb_v3(0, 2, 0), 3e-3);
}

static void joint_breaks_above_either_threshold_and_frees_its_name(void **state) {
    (void)state;
    static const char *const thresholds[][2] = {
        {"'break_force': 105", "'force': [0,-10,0]"},
        {"'break_torque': 210", "'torque': [0,0,-20]"},
    };
    for (size_t i = 0; i < TB_COUNT(thresholds); i++) {
        hang("", "'position': [2,0,0]", "'type': 'fixed', 'body_b': 'b', 'anchor': [0,0,0]", thresholds[i][0]);
        step(60);
        assert_near(joint()->torque[2], 10 * G * 2, 0.5);
        push_for(5, thresholds[i][1]);
        assert_int_equal(only_event(TB_EVENT_JOINT_BROKEN).joint, 1);
        expect_failure(try_apply("{'get_joint': {'joint': 'j'}}", &(tb_msg_BatchResult){0}), TB_NOT_FOUND, "\"j\"");
        step(30);
        assert_true(velocity_of("b").y < -G / 2);
        assert_int_equal(ask("{'create_joint': {'name': 'j', 'body_a': 'b'}}")->joint_id, 2);
    }
}

static void jointed_bodies_collide_only_on_request(void **state) {
    (void)state;
    for (int collide = 0; collide < 2; collide++) {
        plan_body("a", "'position': [0,-1,0]", "'type': 'static', " CUBE);
        hang("", "", UPWARD_SLIDER ", 'body_a': 'a'", collide ? "'collide': true" : "");
        step(60);
        assert_near(velocity_of("b").y, collide ? 0 : -G, 1e-3);
    }
    apply("{'update_joint': {'joint': 'j', 'collide': false}}");
    step(60);
    assert_near(velocity_of("b").y, -G, 1e-3);
}

static void sleeper_follows_what_it_hangs_from_and_falls_without_it(void **state) {
    (void)state;
    static const char *const releases[] = {"{'remove_joint': {'joint': 'j'}}", "{'remove_body': {'body': 'a'}}"};
    for (size_t i = 0; i < TB_COUNT(releases); i++) {
        plan_body("a", "'position': [0,2,0]", "'type': 'kinematic'");
        hang("", "", "'body_a': 'a', 'body_b': 'b'", "");
        step(60);
        assert_true(is_asleep("b"));
        apply("{'set_kinematic_target': {'body': 'a', 'position': [0,2.02,0], 'ticks': 120}}");
        step(180);
        assert_near(position_of("b").y, 0.02, 1e-3);
        assert_true(is_asleep("b"));
        apply(releases[i]);
        step(60);
        assert_near(velocity_of("b").y, -G, 1e-3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        THREE_WAYS(hinge_reads_its_angle_and_the_pull_of_its_swing),
        THREE_WAYS(hinge_limit_bears_the_weights_moment),
        THREE_WAYS(hinge_counts_whole_turns_up_to_its_limit),
        THREE_WAYS(motor_gives_its_torque_and_the_opposite_to_its_base),
        THREE_WAYS(slow_motor_does_not_fall_asleep_unless_it_is_stalled),
        THREE_WAYS(servo_reaches_its_position_less_the_sag),
        THREE_WAYS(slider_runs_down_its_axis_to_the_limit),
        THREE_WAYS(spring_swings_at_its_frequency),
        THREE_WAYS(soft_limit_gives_by_hookes_law),
        THREE_WAYS(ball_is_held_in_its_cone_and_its_twist),
        THREE_WAYS(ball_spring_and_motor_act_across_and_about_its_axis),
        THREE_WAYS(fixed_joint_makes_two_bodies_one),
        THREE_WAYS(distance_joint_is_a_rod_or_a_rope),
        THREE_WAYS(generic_joint_holds_and_drives_each_axis),
        THREE_WAYS(joint_breaks_above_either_threshold_and_frees_its_name),
        THREE_WAYS(jointed_bodies_collide_only_on_request),
        THREE_WAYS(sleeper_follows_what_it_hangs_from_and_falls_without_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
