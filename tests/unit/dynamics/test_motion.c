// Bodies on their own, held to closed forms.
#include "tests/unit/dynamics/rig.h"

#include "sim/dynamics/check.h"

#include <string.h>

static void free_fall_follows_half_g_t_squared(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, true);
    tb_body_id body = add_body(world, body_at(TB_DYNAMIC, 0, 0, 0), ball(0.5f));
    step(world, 120);
    assert_near(velocity_of(world, body).y, -GRAVITY * 2, 1e-3);
    assert_near(position_of(world, body).y, -0.5 * GRAVITY * 4, 0.05);
    tb_world_destroy(world);
}

static void damping_decays_exponentially(void **state) {
    (void)state;
    tb_world *world = make_world(0, false);
    tb_body_options options = body_at(TB_DYNAMIC, 0, 0, 0);
    options.linear_velocity = options.angular_velocity = tb_v3(4, 0, 0);
    options.linear_damping = 0.5f;
    options.angular_damping = 2;
    tb_body_id body = add_body(world, options, ball(0.5f));
    step(world, 60);
    assert_near(velocity_of(world, body).x, 4 * exp(-0.5), 1e-3);
    assert_near(spin_of(world, body).x, 4 * exp(-2), 1e-3);
    tb_world_destroy(world);
}

static void a_force_acts_for_one_tick(void **state) {
    (void)state;
    tb_world *world = make_world(0, true);
    tb_body_id body = add_body(world, body_at(TB_DYNAMIC, 0, 0, 0), block(0.5f, 0.5f, 0.5f));
    tb_body_apply_force(world, body, tb_v3(6000, 0, 0), NULL, tb_v3(0, 1000, 0));
    step(world, 10);
    assert_vec3_near(velocity_of(world, body), tb_v3(0.1f, 0, 0), 1e-5);
    assert_vec3_near(spin_of(world, body), tb_v3(0, 0.1f, 0), 1e-5);
    tb_world_destroy(world);
}

static void an_impulse_off_centre_spins_the_body(void **state) {
    (void)state;
    tb_world *world = make_world(0, true);
    tb_body_id body = add_body(world, body_at(TB_DYNAMIC, 0, 0, 0), block(0.5f, 0.5f, 0.5f));
    tb_body_apply_impulse(world, body, tb_v3(1000, 0, 0), &(tb_vec3){0, 0.5f, 0}, tb_splat(0));
    assert_vec3_near(velocity_of(world, body), tb_v3(1, 0, 0), 1e-5);
    assert_vec3_near(spin_of(world, body), tb_v3(0, 0, -3), 1e-4);
    tb_world_destroy(world);
}

static void the_pivot_circles_the_centre_of_mass(void **state) {
    (void)state;
    tb_world *world = make_world(0, false);
    tb_collider offset = ball(0.5f);
    offset.pose.position = tb_v3(2, 0, 0);
    tb_body_options options = body_at(TB_DYNAMIC, 0, 0, 0);
    options.angular_velocity = tb_v3(0, TB_PI, 0);
    tb_body_id orbiting = add_body(world, options, offset);
    options.pose.position.y = 10;
    options.has_center_of_mass = true;
    tb_body_id pinned = add_body(world, options, offset);
    step(world, 60);
    assert_vec3_near(position_of(world, orbiting), tb_v3(4, 0, 0), 1e-3);
    assert_vec3_near(position_of(world, pinned), tb_v3(0, 10, 0), 1e-6);
    tb_world_destroy(world);
}

static tb_vec3 angular_momentum(const tb_world *world, tb_body_id body, tb_vec3 moments) {
    tb_body_state now = tb_body_get_state(world, body);
    return tb_rotate(now.pose.rotation, tb_mul(moments, tb_unrotate(now.pose.rotation, now.angular_velocity)));
}

static void a_tumbling_plate_flips_and_keeps_its_momentum_and_energy(void **state) {
    (void)state;
    tb_world *world = make_world(0, false);
    tb_body_options options = body_at(TB_DYNAMIC, 0, 0, 0);
    options.mass = 3;
    options.angular_velocity = tb_v3(0.1f, 0.1f, 8); // about the middle axis, which is unstable
    tb_body_id plate = add_body(world, options, block(1, 0.1f, 0.5f));
    tb_vec3 moments = {0.26f, 1.25f, 1.01f};
    tb_vec3 momentum = angular_momentum(world, plate, moments);
    float energy = tb_dot(momentum, options.angular_velocity);
    float lowest = 1;
    for (int tick = 0; tick < 600; tick++) {
        step(world, 1);
        tb_vec3 now = angular_momentum(world, plate, moments);
        assert_vec3_near(now, momentum, 0.002 * tb_length(momentum));
        assert_near(tb_dot(now, spin_of(world, plate)), energy, 0.002 * energy);
        lowest = tb_minf(lowest, tb_rotate(tb_body_get_state(world, plate).pose.rotation, tb_axis(2)).z);
    }
    assert_true(lowest < -0.9f);
    tb_world_destroy(world);
}

static void a_kinematic_body_reaches_its_target_and_stops(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, true);
    tb_body_id body = add_body(world, body_at(TB_KINEMATIC, 0, 0, 0), block(1, 1, 1));
    tb_transform target = {{3, 0, 0}, tb_quat_from_axis_angle(tb_axis(1), 1)};
    tb_body_set_target(world, body, target, 30);
    step(world, 15);
    assert_vec3_near(position_of(world, body), tb_v3(1.5f, 0, 0), 1e-4);
    assert_vec3_near(spin_of(world, body), tb_v3(0, 2, 0), 1e-3);
    step(world, 45);
    assert_vec3_near(position_of(world, body), target.position, 0);
    assert_vec3_near(velocity_of(world, body), tb_splat(0), 0);
    tb_world_destroy(world);
}

static void absurd_pushes_are_held_to_the_top_speed(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, true);
    add_floor(world);
    tb_body_id speck = add_body(world, body_at(TB_DYNAMIC, 0, 1, 0), block(1e-4f, 2e-4f, 1e-5f));
    tb_body_apply_impulse(world, speck, tb_splat(-1e18f), &(tb_vec3){1e7f, 0, 0}, tb_splat(1e18f));
    tb_body_apply_force(world, speck, tb_splat(1e18f), &(tb_vec3){1e7f, 0, 0}, tb_splat(1e18f));
    step(world, 30);
    assert_true(tb_is_finite(position_of(world, speck)));
    assert_true(tb_length(velocity_of(world, speck)) <= TB_MAX_SPEED * 1.001f);
    assert_true(tb_length(spin_of(world, speck)) <= TB_MAX_SPIN * 1.001f);
    tb_world_destroy(world);
}

static void wrong_options_are_refused_by_name(void **state) {
    (void)state;
    tb_error error;
    tb_body_options options = tb_body_defaults();
    options.linear_velocity.x = 1e30f;
    assert_false(tb_body_check(&options, &error));
    assert_non_null(strstr(error.message, "linear_velocity"));
    options = tb_body_defaults();
    options.pose.position.y = NAN;
    assert_false(tb_body_check(&options, &error));
    assert_non_null(strstr(error.message, "position"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(free_fall_follows_half_g_t_squared),
        cmocka_unit_test(damping_decays_exponentially),
        cmocka_unit_test(a_force_acts_for_one_tick),
        cmocka_unit_test(an_impulse_off_centre_spins_the_body),
        cmocka_unit_test(the_pivot_circles_the_centre_of_mass),
        cmocka_unit_test(a_tumbling_plate_flips_and_keeps_its_momentum_and_energy),
        cmocka_unit_test(a_kinematic_body_reaches_its_target_and_stops),
        cmocka_unit_test(absurd_pushes_are_held_to_the_top_speed),
        cmocka_unit_test(wrong_options_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
