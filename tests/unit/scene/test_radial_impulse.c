// What a radial impulse reaches, and how hard.
#include "tests/unit/scene/three_ways.h"

static void falls_off_with_the_distance_to_the_nearest_surface(void **state) {
    (void)state;
    plan_body("near", "'position': [1.5, 0, 0]", BALL ", 'mass': 2");
    plan_body("far", "'position': [0, 0, -3.5]", CUBE ", 'mass': 5");
    plan_body("outside", "'position': [3.5, 3.5, 0]", BALL);
    plan_body("centred", "'position': [0, 0, 0]", BALL ", 'mass': 4");
    start(WEIGHTLESS);
    step(40);
    apply("{'apply_radial_impulse': {'point': [0, 0, 0], 'radius': 4, 'impulse': 40}}");
    assert_vec3_near(velocity_of("near"), tb_v3(40 * 0.75f / 2, 0, 0), 1e-4);
    assert_vec3_near(velocity_of("far"), tb_v3(0, 0, -40 * 0.25f / 5), 1e-4);
    assert_vec3_near(velocity_of("centred"), tb_v3(0, 40 / 4.0f, 0), 1e-4);
    assert_true(is_asleep("outside") && !is_asleep("far"));
}

static void can_pull_whatever_the_mass_and_only_on_some_layers(void **state) {
    (void)state;
    plan_body("heavy", "'position': [2.5, 0, 0]", BALL ", 'mass': 1e6, 'layers': 3");
    plan_body("other", "'position': [-2.5, 0, 0]", BALL);
    plan_body("sensor", "'position': [0, 2.5, 0]", BALL ", 'layers': 2, 'sensor': true");
    plan_body("kinematic", "'position': [0, -2.5, 0]", BALL ", 'layers': 2, 'type': 'kinematic'");
    start(WEIGHTLESS);
    apply("{'apply_radial_impulse': {'point': [0, 0, 0], 'radius': 4, 'impulse': -6, 'per_mass': true, 'mask': 2}}");
    assert_vec3_near(velocity_of("heavy"), tb_v3(-3, 0, 0), 1e-4);
    assert_true(tb_is_zero(velocity_of("other")) && tb_is_zero(velocity_of("sensor")));
    assert_true(tb_is_zero(velocity_of("kinematic")));
}

// From level with its centre, so that it is thrown straight out.
static void knocks_a_character_back(void **state) {
    (void)state;
    load("{'bodies': [{'name': 'hero', 'position': [1.3, 50, 0], 'mass': 80, 'character': {}}]}");
    apply("{'apply_radial_impulse': {'point': [0, 50.9, 0], 'radius': 4, 'impulse': 640}}");
    step(6);
    assert_near(position_of("hero").x, 1.3 + 0.1 * 640 * 0.75 / 80, 0.03);
}

static void mistakes_are_named_and_no_size_overflows(void **state) {
    (void)state;
    static const char *const mistakes[][2] = {
        {"'radius': 1, 'impulse': 1", "point is missing"},
        {"'point': [0, 0, 0], 'impulse': 1", "radius is 0"},
        {"'point': [0, 1e9, 0], 'radius': 1", "point is [0, 1e+09, 0]"},
        {"'point': [0, 0, 0], 'radius': 1, 'impulse': 1e30", "impulse is 1e+30"},
    };
    load("{'bodies': [{'name': 'mote', 'mass': 1e-12, " BALL "}]}");
    for (size_t i = 0; i < TB_COUNT(mistakes); i++) {
        const char *command = TEXT("{'apply_radial_impulse': {%s}}", mistakes[i][0]);
        expect_failure(try_apply(command, &(tb_msg_BatchResult){0}), TB_INVALID, mistakes[i][1]);
    }
    apply("{'apply_radial_impulse': {'point': [-1, 0, 0], 'radius': 1e7, 'impulse': 1e18}}");
    assert_vec3_near(velocity_of("mote"), tb_v3(1e4f, 0, 0), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        THREE_WAYS(falls_off_with_the_distance_to_the_nearest_surface),
        THREE_WAYS(can_pull_whatever_the_mass_and_only_on_some_layers),
        FIXTURE_TEST(knocks_a_character_back),
        FIXTURE_TEST(mistakes_are_named_and_no_size_overflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
