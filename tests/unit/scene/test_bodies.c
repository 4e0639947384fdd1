// What a body can be given, held to physics.
#include "tests/unit/scene/three_ways.h"

#define ON_THE_FLOOR "'position': [0,0.5,0]"

// Tilting gravity makes the floor a slope that falls along X.
static const char *slope_of(double tangent) {
    double cosine = 1 / sqrt(1 + tangent * tangent);
    return TEXT("'gravity': [%.9g,%.9g,0]", G * tangent * cosine, -G * cosine);
}

static void gravity_factor_scales_the_fall(void **state) {
    (void)state;
    plan_body("feather", "", "'gravity_factor': 0.25, " BALL);
    plan_body("balloon", "'position': [2,0,0]", "'gravity_factor': -1, " BALL);
    plan_body("cloud", "'position': [4,0,0]", "'gravity_factor': 0, " BALL);
    start("");
    step(60);
    assert_near(velocity_of("feather").y, -G / 4, 1e-3);
    assert_near(position_of("balloon").y, G / 2, 0.02);
    assert_true(is_asleep("cloud"));
    apply("{'update_body': {'body': 'cloud', 'clear': ['gravity_factor']}}");
    step(60);
    assert_near(velocity_of("cloud").y, -G, 1e-3);
}

static void locks_hold_against_pushes_contacts_and_joints(void **state) {
    (void)state;
    plan_body("disc", "", "'locks': {'linear': ['y', 'z'], 'angular': ['x', 'y']}, 'mass': 2, " BALL);
    plan_body("rock", "'position': [0.3,2,0.3]", BALL);
    plan_body("bob", "'position': [0,-2,2]", "'mass': 1, " BALL);
    plan_joint("cord", "'type': 'distance', 'body_a': 'disc', 'body_b': 'bob', 'anchor': [0,-0.5,0]", "");
    start("");
    apply("{'apply_impulse': {'body': 'disc', 'impulse': [0.2,5,5], 'angular_impulse': [1,1,1]}}");
    assert_vec3_near(velocity_of("disc"), tb_v3(0.1f, 0, 0), 1e-6);
    assert_vec3_near(spin_of("disc"), tb_v3(0, 0, 5), 1e-5);
    step(90);
    assert_true(heard.heard[TB_EVENT_HIT] > 0);
    assert_true(position_of("disc").y == 0 && position_of("disc").z == 0);
    assert_true(body_named("disc")->rotation[0] == 0 && body_named("disc")->rotation[1] == 0);
}

// The principal axes are turned a quarter about Z, so the world's X has the second moment.
static void explicit_inertia_decides_the_spin(void **state) {
    (void)state;
    plan_body("top", "", "'mass': 5, 'inertia': [2,4,5], 'inertia_rotation': [0,0,1,1], " BALL);
    plan_body("stiff", "'position': [3,0,0]", "'inertia': [2,0,2], " BALL);
    plan_body("post", "'position': [6,0,0]", "'infinite_mass': true, 'inertia': [2,2,2], " BALL);
    start("");
    apply("{'apply_impulse': {'body': 'top', 'impulse': [5,0,0], 'angular_impulse': [4,4,10]}},"
          "{'apply_impulse': {'body': 'stiff', 'angular_impulse': [4,4,4]}},"
          "{'apply_impulse': {'body': 'post', 'impulse': [1000,0,0], 'angular_impulse': [4,0,0]}}");
    assert_vec3_near(velocity_of("top"), tb_v3(1, 0, 0), 1e-6);
    assert_vec3_near(spin_of("top"), tb_v3(1, 2, 2), 1e-5);
    assert_vec3_near(spin_of("stiff"), tb_v3(2, 0, 2), 1e-3);
    step(60);
    assert_vec3_near(position_of("post"), tb_v3(6, 0, 0), 1e-6);
    assert_vec3_near(spin_of("post"), tb_v3(2, 0, 0), 1e-4);
}

// A cube's moment is m / 6.
static void mass_density_and_centre_decide_the_answer_to_a_push(void **state) {
    (void)state;
    plan_body("water", "", CUBE);
    plan_body("cork", "'position': [3,0,0]", "'density': 250, " CUBE);
    plan_body("loaded", "'position': [6,0,0]", "'density': 250, 'mass': 6, 'center_of_mass': [0,-0.5,0], " CUBE);
    start(WEIGHTLESS);
    apply("{'apply_impulse': {'body': 'water', 'impulse': [1000,0,0]}},"
          "{'apply_impulse': {'body': 'cork', 'impulse': [1000,0,0]}},"
          "{'apply_impulse': {'body': 'loaded', 'impulse': [6,0,0], 'point': [6,0,0]}}");
    assert_near(velocity_of("water").x, 1, 1e-5);
    assert_near(velocity_of("cork").x, 4, 1e-5);
    assert_vec3_near(velocity_of("loaded"), tb_v3(1, 0, 0), 1e-5);
    assert_vec3_near(spin_of("loaded"), tb_v3(0, 0, -3), 1e-5);
}

static void damping_is_a_rate_of_decay(void **state) {
    (void)state;
    plan_body("ball", "'linear_velocity': [1,0,0], 'angular_velocity': [0,1,0]",
              "'linear_damping': 1, 'angular_damping': 2, " BALL);
    start(WEIGHTLESS);
    step(60);
    assert_near(velocity_of("ball").x, exp(-1), 1e-3);
    assert_near(spin_of("ball").y, exp(-2), 1e-3);
}

static void both_masks_must_admit_the_other(void **state) {
    (void)state;
    plan_body("floor", "", "'layers': 2, 'mask': 2147483649, " FLOOR);
    plan_body("plain", ON_THE_FLOOR, BALL);
    plan_body("high", "'position': [2,0.5,0]", "'layers': 2147483648, " BALL);
    plan_body("unwanted", "'position': [4,0.5,0]", "'layers': 4, " BALL);
    plan_body("unwilling", "'position': [6,0.5,0]", "'mask': 1, " BALL);
    start("");
    step(60);
    assert_true(is_asleep("plain") && is_asleep("high"));
    assert_near(velocity_of("unwanted").y, -G, 1e-3);
    assert_near(velocity_of("unwilling").y, -G, 1e-3);

    apply("{'update_body': {'body': 'floor', 'mask': 1}}");
    step(60);
    assert_near(position_of("plain").y, 0.5, 1e-3);
    assert_near(velocity_of("high").y, -G, 1e-3);
    apply("{'set_pose': {'body': 'unwilling', 'position': [6,0.5,0]}}, {'update_body': {'body': 'unwilling', 'mask': "
          "2}}");
    step(60);
    assert_near(position_of("unwilling").y, 0.5, 1e-3);
}

// The ball's centre is in reach of the sensor from 1 m to 4 m along its way.
static void sensor_tells_of_a_passing_body_and_leaves_it_alone(void **state) {
    (void)state;
    plan_body("gate", "", "'type': 'static', 'sensor': true, 'colliders': [{'box': {'half_extents': [1,1,1]}}]");
    plan_body("ball", "'position': [-2.5,0,0], 'linear_velocity': [6,0,0]", BALL);
    start(WEIGHTLESS);
    double first = (double)current_state().tick;
    step(60);
    assert_vec3_near(velocity_of("ball"), tb_v3(6, 0, 0), 0);
    assert_near(only_event(TB_EVENT_SENSOR_ENTER).tick, first + 10.5, 1.5);
    assert_near(only_event(TB_EVENT_SENSOR_LEAVE).tick, first + 40.5, 1.5);
    assert_int_equal(only_event(TB_EVENT_SENSOR_LEAVE).body_a, 1);
    assert_int_equal(heard.heard[TB_EVENT_CONTACT_BEGIN], 0);
}

static void sensor_of_any_type_notices_whatever_can_move(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"static", "dynamic"},    {"static", "kinematic"},    {"kinematic", "dynamic"},
        {"dynamic", "kinematic"}, {"kinematic", "kinematic"}, {"dynamic", "dynamic"},
    };
    static const char *const partings[] = {
        "{'set_pose': {'body': 'zone', 'position': [9,0,0]}}",
        "{'set_pose': {'body': 'guest', 'position': [9,0,0]}}",
        "{'update_body': {'body': 'zone', 'mask': 0}}",
        "{'remove_body': {'body': 'guest'}}",
    };
    for (size_t i = 0; i < TB_COUNT(pairs) * TB_COUNT(partings); i++) {
        const char *const *types = pairs[i / TB_COUNT(partings)];
        plan_body("guest", "", TEXT("'type': '%s', " BALL, types[1]));
        plan_body("zone", "'position': [9,0,0]", TEXT("'type': '%s', 'sensor': true, " CUBE, types[0]));
        start(WEIGHTLESS);
        step(40);
        apply("{'set_pose': {'body': 'zone', 'position': [0.2,0,0]}}");
        step(40);
        assert_int_equal(only_event(TB_EVENT_SENSOR_ENTER).body_b, 1);
        assert_true(is_asleep("guest"));
        apply("{'update_body': {'body': 'guest', 'color': [1,0,0]}}");
        step(40);
        assert_int_equal(heard.heard[TB_EVENT_SENSOR_LEAVE], 0);
        apply(partings[i % TB_COUNT(partings)]);
        step(2);
        assert_int_equal(only_event(TB_EVENT_SENSOR_LEAVE).body_a, 2);
    }
}

static void static_friction_holds_until_a_push_starts_the_slide(void **state) {
    (void)state;
    plan_body("floor", "", "'friction': 0.2, 'static_friction': 0.6, " FLOOR);
    plan_body("crate", ON_THE_FLOOR, "'friction': 0.2, 'static_friction': 0.6, " CUBE);
    start(slope_of(0.5));
    step(60);
    assert_near(position_of("crate").x, 0, 2e-3);
    apply("{'set_velocity': {'body': 'crate', 'linear_velocity': [1,0,0]}}");
    step(60);
    assert_near(velocity_of("crate").x, 1 + G * (0.5 - 0.2) / sqrt(1.25), 0.03);
}

static void combine_modes_give_the_pairs_friction_and_bounce(void **state) {
    (void)state;
    static const struct {
        const char *of_floor, *of_body;
        double value; // from the floor's 0.8 and the body's 0.4
    } cases[] = {
        {NULL, NULL, 0.6},
        {"minimum", NULL, 0.4},
        {NULL, "maximum", 0.8},
        {NULL, "multiply", 0.32},
        {"maximum", "average", 0.6},
        {"minimum", "maximum", 0.4},
        {"multiply", "maximum", 0.8},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        const char *modes[] = {cases[i].of_floor, cases[i].of_body};
        for (int side = 0; side < 2; side++) {
            const char *mode = modes[side];
            modes[side] = mode ? TEXT("'friction_combine': '%s', 'restitution_combine': '%s'", mode, mode) : "";
        }
        plan_body("floor", "", joined(modes[0], "'friction': 0.8, 'restitution': 0.8, " FLOOR));
        plan_body("tile", "'position': [0,0.1,0], 'linear_velocity': [6,0,0]",
                  joined(modes[1], "'friction': 0.4, 'colliders': [{'box': {'half_extents': [1,0.1,1]}}]"));
        plan_body("ball", "'position': [0,0.6,5], 'linear_velocity': [0,-5,0]",
                  joined(modes[1], "'restitution': 0.4, 'gravity_factor': 0, " BALL));
        start("");
        step(30);
        assert_near(velocity_of("tile").x, 6 - cases[i].value * G / 2, 0.03);
        assert_near(velocity_of("ball").y, 5 * cases[i].value, 0.02);
    }
}

// A torque of c m g r slows a rolling ball by 5/7 c g.
static void rolling_resistance_slows_a_ball_to_a_stop(void **state) {
    (void)state;
    plan_body("floor", "", "'rolling_resistance': 0.1, " FLOOR);
    plan_body("ball", ON_THE_FLOOR ", 'linear_velocity': [2,0,0], 'angular_velocity': [0,0,-4]",
              "'rolling_resistance': 0.1, " BALL);
    start("");
    double slowing = 5.0 / 7 * 0.1 * G;
    step(60);
    assert_near(velocity_of("ball").x, 2 - slowing, 0.02);
    step(200);
    assert_true(is_asleep("ball"));
    assert_near(position_of("ball").x, 2 * 2 / (2 * slowing), 0.06);
}

static void labels_come_back_as_they_were_given(void **state) {
    (void)state;
    plan_body("crate", "", "'color': [1,0.5,0], 'tags': ['loot', '', 'é<b>'], 'user_data': 'a\\n\\u00e9', " CUBE);
    start("");
    apply("{'update_body': {'body': 'crate', 'mass': 3}}");
    const tb_msg_Body *copies[] = {body_named("crate"), current_scene().bodies.items};
    for (size_t i = 0; i < TB_COUNT(copies); i++) {
        assert_vec3_near(VEC3(copies[i], color), tb_v3(1, 0.5f, 0), 0);
        assert_int_equal(copies[i]->tags.count, 3);
        assert_string_equal(copies[i]->tags.items[2], "é<b>");
        assert_string_equal(copies[i]->user_data, "a\né");
    }
    apply("{'update_body': {'body': 'crate', 'clear': ['tags', 'color', 'userData']}}");
    const tb_msg_Body *bare = body_named("crate");
    assert_true(bare->tags.count == 0 && bare->color_count == 0 && !bare->user_data && bare->mass == 3);
}

static void whatever_takes_a_support_away_drops_the_stack(void **state) {
    (void)state;
    static const char *const types[] = {"'type': 'static'", "'type': 'kinematic'", "'locks': {'linear': ['y']}"};
    static const char *const changes[] = {
        "{'remove_body': {'body': 'shelf'}}",
        "{'set_pose': {'body': 'shelf', 'position': [50,0,0]}}",
        "{'update_body': {'body': 'shelf', 'sensor': true}}",
        "{'update_body': {'body': 'shelf', 'layers': 0}}",
        "{'update_body': {'body': 'shelf', 'clear': ['colliders']}}",
        "{'update_body': {'body': 'shelf', 'clear': ['type', 'locks']}}",
        ("{'update_body': {'body': 'shelf', 'type': 'kinematic'}},"
         "{'set_kinematic_target': {'body': 'shelf', 'position': [0,-9,0], 'ticks': 9}}"),
    };
    for (size_t i = 0; i < TB_COUNT(types) * TB_COUNT(changes); i++) {
        plan_body("shelf", "", joined(types[i % TB_COUNT(types)], CUBE));
        plan_body("lower", "'position': [0,1,0]", "'mass': 1, " CUBE);
        plan_body("upper", "'position': [0,2,0]", "'mass': 1, " CUBE);
        start("");
        step(60);
        assert_true(is_asleep("upper"));
        apply(changes[i / TB_COUNT(types)]);
        step(30);
        assert_near(velocity_of("upper").y, -G / 2, 0.2);
    }
}

static void body_that_leaves_the_bounds_goes_with_its_joints_and_its_name(void **state) {
    (void)state;
    plan_body("stone", "", BALL);
    plan_body("buoy", "'position': [5,0,0]", "'gravity_factor': 0, " BALL);
    plan_joint("tie", "'type': 'generic', 'body_a': 'buoy', 'body_b': 'stone'", "");
    start("'bounds': {'min': [-9,-4.905,-9]}");
    double first = (double)current_state().tick;
    step(100);
    assert_near(only_event(TB_EVENT_OUT_OF_BOUNDS).tick, first + 60, 1);
    assert_int_equal(current_state().bodies.count, 1);
    assert_int_equal(current_state().joints.count, 0);
    assert_true(is_asleep("buoy"));

    apply("{'create_body': {'name': 'stone'}}, {'set_bounds': {'max': [4,9,9]}}");
    step(1);
    assert_int_equal(current_state().bodies.count, 1);
    assert_string_equal(body_at(0)->name, "stone");
    assert_near(current_scene().bounds.max[0], 4, 0);
}

// The wedge's slanted face, its fourth, is x + y + z = 2 before it is scaled. Its box reaches to y = 1.
static void query_sees_simple_or_complex_collision(void **state) {
    (void)state;
    plan_body("wedge", "'position': [0,0,5]", "'mesh': 'wedge', 'scale': [-2,2,2], 'collision': {'mode': 'aabb'}");
    start("'meshes': [" WEDGE "]");
    static const char *const queries[] = {
        "{'raycast': {'origin': [-2.5,9,5.5], 'direction': [0,-1,0], 'complex': %s}}",
        "{'shape_cast': {'shape': {'sphere': {'radius': 0.001}}, 'position': [-2.5,9,5.5], 'direction': [0,-1,0],"
        " 'complex': %s}}",
    };
    for (size_t i = 0; i < TB_COUNT(queries); i++) {
        tb_msg_Hit simple = ask(TEXT(queries[i], "false"))->hit;
        tb_msg_Hit complex = ask(TEXT(queries[i], "true"))->hit;
        assert_near(simple.distance, 7, 0.002);
        assert_near(complex.distance, 8, 0.002);
        assert_vec3_near(VEC3(&complex, normal), tb_normalize(tb_v3(-1, 1, 1)), 1e-3);
        assert_true(!simple.has_triangle && complex.has_triangle && complex.triangle == 3);
    }
    tb_msg_Hit nearest = ask("{'closest_point': {'point': [-3.5,1.5,6.5], 'complex': true}}")->hit;
    assert_near(nearest.distance, 2.5 / sqrt(3), 1e-5);
    assert_int_equal(nearest.triangle, 3);
    const char *overlap =
        "{'overlap': {'shape': {'sphere': {'radius': 0.1}}, 'position': [-3.5,1.5,6.5], 'complex': %s}}";
    assert_int_equal(ask(TEXT(overlap, "false"))->all.hits.count, 1);
    assert_int_equal(ask(TEXT(overlap, "true"))->all.hits.count, 0);
}

static void hit_carries_the_momentum_that_was_lost(void **state) {
    (void)state;
    plan_body("floor", "", FLOOR);
    plan_body("ball", "'position': [1,1.05,2], 'linear_velocity': [0,-4,0]", "'mass': 3, 'restitution': 1, " BALL);
    start(WEIGHTLESS);
    step(30);
    tb_event hit = only_event(TB_EVENT_HIT);
    assert_near(velocity_of("ball").y, 2, 1e-3);
    assert_near(hit.speed, 4, 1e-3);
    assert_near(hit.impulse, 3 * (4 + 2), 0.02);
    assert_vec3_near(hit.normal, tb_v3(0, 1, 0), 1e-5);
    assert_vec3_near(hit.point, tb_v3(1, 0, 2), 0.04);
    assert_true(only_event(TB_EVENT_CONTACT_BEGIN).tick < only_event(TB_EVENT_CONTACT_END).tick);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        THREE_WAYS(gravity_factor_scales_the_fall),
        THREE_WAYS(locks_hold_against_pushes_contacts_and_joints),
        THREE_WAYS(explicit_inertia_decides_the_spin),
        THREE_WAYS(mass_density_and_centre_decide_the_answer_to_a_push),
        THREE_WAYS(damping_is_a_rate_of_decay),
        THREE_WAYS(both_masks_must_admit_the_other),
        THREE_WAYS(sensor_tells_of_a_passing_body_and_leaves_it_alone),
        THREE_WAYS(sensor_of_any_type_notices_whatever_can_move),
        THREE_WAYS(static_friction_holds_until_a_push_starts_the_slide),
        THREE_WAYS(combine_modes_give_the_pairs_friction_and_bounce),
        THREE_WAYS(rolling_resistance_slows_a_ball_to_a_stop),
        THREE_WAYS(labels_come_back_as_they_were_given),
        THREE_WAYS(whatever_takes_a_support_away_drops_the_stack),
        THREE_WAYS(body_that_leaves_the_bounds_goes_with_its_joints_and_its_name),
        THREE_WAYS(query_sees_simple_or_complex_collision),
        THREE_WAYS(hit_carries_the_momentum_that_was_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
