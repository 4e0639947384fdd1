// How a character gets over static ground.
#include "tests/unit/scene/characters.h"

#define GRAVITY 9.81f

static void walk_at_each_speed(void) {
    static const float speeds[] = {0.05f, 2, 20};
    for (size_t i = 0; i < TB_COUNT(speeds); i++) {
        stage(0, 0, 0, GROUND);
        tb_vec3 velocity = tb_v3(0.6f * speeds[i], 0, -0.8f * speeds[i]);
        drive(velocity.x, 0, velocity.z);
        pass(2);
        assert_vec3_near(feet(), tb_scale(velocity, 2), 1e-3);
        assert_vec3_near(VEC3(body_at(0), linear_velocity), velocity, 1e-4);
        drive(0, 0, 0);
        pass(1);
        assert_vec3_near(feet(), tb_scale(velocity, 2), 1e-3);
        assert_true(body(1).sleeping);
    }
}

static void walks_at_the_driven_speed_and_then_sleeps(void **state) {
    (void)state;
    at_every_rate(walk_at_each_speed);
}

static void fall_and_jump(void) {
    stage(0, 10, 0, GROUND);
    pass(1);
    assert_near(feet().y, 10 - GRAVITY / 2, 1e-3);
    assert_near(hero().velocity.y, -GRAVITY, 1e-3);
    pass(1);
    assert_vec3_near(feet(), tb_splat(0), 1e-4);
    assert_int_equal(hero().ground, 2);
    jump(1);
    pass(0.5f);
    assert_vec3_near(feet(), tb_v3(0.5f, 2.5f - GRAVITY / 8, 0), 1e-3);
    jump(1); // in the air
    pass(0.7f);
    assert_vec3_near(feet(), tb_v3(1.2f, 0, 0), 1e-3);
    drive(0, 3, 0);
    pass(0.3f);
    assert_near(feet().y, 0.9f - GRAVITY * 0.045f, 1e-3);
    pass(0.6f);
    assert_near(feet().y, 0, 1e-4);
}

static void falls_and_jumps_on_a_parabola(void **state) {
    (void)state;
    at_every_rate(fall_and_jump);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(walks_at_the_driven_speed_and_then_sleeps),
        FIXTURE_TEST(falls_and_jumps_on_a_parabola),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
