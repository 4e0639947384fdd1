// Friction, restitution, stacking and fast bodies, held to closed forms.
#include "tests/unit/dynamics/rig.h"

// Tilting gravity makes the floor a slope that falls along `downhill`.
static tb_world *make_slope(float angle, tb_vec3 downhill) {
    tb_world *world = make_world(GRAVITY, false);
    tb_world_set_gravity(world, tb_scale(tb_add_scaled(tb_v3(0, -cosf(angle), 0), downhill, sinf(angle)), GRAVITY));
    add_floor(world);
    return world;
}

static void box_on_slope_holds_below_friction_angle(void **state) {
    (void)state;
    tb_world *world = make_slope(atanf(0.6f) - 0.02f, tb_axis(0));
    tb_body_id box = add_body(world, body_at(TB_DYNAMIC, 0, 0.25f, 0), block(0.5f, 0.25f, 0.5f));
    step(world, 300);
    assert_vec3_near(position_of(world, box), tb_v3(0, 0.25f, 0), 0.003);
    tb_world_destroy(world);
}

static void box_slides_straight_above_friction_angle(void **state) {
    (void)state;
    float angle = atanf(0.6f) + 0.05f;
    tb_vec3 downhill = {0.8f, 0, 0.6f};
    tb_world *world = make_slope(angle, downhill);
    tb_body_id box = add_body(world, body_at(TB_DYNAMIC, 0, 0.25f, 0), block(1, 0.25f, 0.3f));
    step(world, 120);
    float speed = 2 * GRAVITY * (sinf(angle) - 0.6f * cosf(angle));
    assert_vec3_near(velocity_of(world, box), tb_scale(downhill, speed), 0.03 * speed);
    tb_world_destroy(world);
}

static void ball_rolls_down_at_five_sevenths(void **state) {
    (void)state;
    tb_world *world = make_slope(0.3f, tb_axis(0));
    tb_body_id body = add_body(world, body_at(TB_DYNAMIC, 0, 0.5f, 0), ball(0.5f));
    step(world, 120);
    float speed = 2 * GRAVITY * sinf(0.3f) * 5 / 7;
    assert_near(velocity_of(world, body).x, speed, 0.005 * speed);
    assert_near(spin_of(world, body).z, -speed / 0.5f, 0.01 * speed);
    tb_world_destroy(world);
}

static void a_skidding_ball_ends_at_five_sevenths_of_its_speed(void **state) {
    (void)state;
    tb_world *world = make_slope(0, tb_axis(0));
    tb_body_options options = body_at(TB_DYNAMIC, 0, 0.2f, 0);
    options.linear_velocity = tb_v3(7, 0, 0);
    tb_body_id body = add_body(world, options, ball(0.2f));
    step(world, 240);
    assert_vec3_near(velocity_of(world, body), tb_v3(5, 0, 0), 0.02);
    tb_world_destroy(world);
}

static void a_collision_keeps_momentum_and_parts_at_the_restitution(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 40; trial++) {
        float restitution = random_between(&seed, 0, 1);
        float speed = random_between(&seed, 0.5f, 100);
        tb_world *world = make_world(0, false);
        tb_body_options options = body_at(TB_DYNAMIC, -1 - speed * random_between(&seed, 0.1f, 0.2f), 0, 0);
        options.linear_velocity.x = speed;
        options.mass = 1;
        tb_body_id light = add_body(world, options, with_material(ball(0.5f), 0, restitution));
        options = body_at(TB_DYNAMIC, 0, 0, 0);
        options.mass = 3;
        tb_body_id heavy = add_body(world, options, with_material(ball(0.5f), 0, restitution));
        step(world, 30);
        assert_near(velocity_of(world, light).x + 3 * velocity_of(world, heavy).x, speed, 1e-4 * speed);
        assert_near(velocity_of(world, heavy).x - velocity_of(world, light).x, restitution * speed, 0.01 * speed);
        tb_world_destroy(world);
    }
}

static void a_dropped_body_rises_to_restitution_squared(void **state) {
    (void)state;
    tb_collider shapes[] = {ball(0.5f), block(0.5f, 0.5f, 0.5f)};
    for (int trial = 0; trial < 20; trial++) {
        float height = 2 + 0.11f * (float)trial;
        tb_world *world = make_world(GRAVITY, false);
        add_body(world, body_at(TB_STATIC, 0, 0, 0), with_material(floor_plane(), 0.6f, 1));
        tb_body_id body =
            add_body(world, body_at(TB_DYNAMIC, 0, 0.5f + height, 0), with_material(shapes[trial % 2], 0.6f, 0.6f));
        while (velocity_of(world, body).y < 0.1f) {
            step(world, 1);
        }
        while (velocity_of(world, body).y > 0) {
            step(world, 1);
        }
        assert_near(position_of(world, body).y - 0.5f, 0.64f * height, 0.02 * height);
        assert_vec3_near(spin_of(world, body), tb_splat(0), 0.1);
        tb_world_destroy(world);
    }
}

static void a_tower_of_twenty_stands(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, false);
    add_floor(world);
    tb_body_id top = 0;
    for (int i = 0; i < 20; i++) {
        top = add_body(world, body_at(TB_DYNAMIC, 0, 0.5f + (float)i, 0), block(0.5f, 0.5f, 0.5f));
    }
    for (int tick = 0; tick < 600; tick++) {
        step(world, 1);
        assert_near(hypotf(position_of(world, top).x, position_of(world, top).z), 0, 0.015);
    }
    assert_near(position_of(world, top).y, 19.5, 0.05);
    tb_world_destroy(world);
}

static void a_moving_platform_carries_a_box(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, true);
    tb_body_id platform = add_body(world, body_at(TB_KINEMATIC, 0, -0.5f, 0), block(5, 0.5f, 5));
    tb_body_id box = add_body(world, body_at(TB_DYNAMIC, 0, 0.5f, 0), block(0.5f, 0.5f, 0.5f));
    step(world, 90);
    assert_true(is_asleep(world, box));
    tb_body_set_velocity(world, platform, tb_v3(0.01f, 0.02f, 0), tb_splat(0));
    step(world, 600);
    assert_vec3_near(position_of(world, box), tb_v3(0.1f, 0.7f, 0), 0.003);
    tb_world_destroy(world);
}

static void bullets_stop_at_a_thin_wall_of_any_type(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (tb_body_type type = TB_DYNAMIC; type <= TB_KINEMATIC; type++) {
        tb_world *world = make_world(0, false);
        tb_body_id wall = add_body(world, body_at(type, 0, 0, 0), block(0.025f, 15, 15));
        for (int i = 0; i < 25; i++) {
            tb_body_options options = body_at(TB_DYNAMIC, -random_between(&seed, 6, 11), (float)(i % 5), (float)i / 5);
            options.pose.rotation = random_rotation(&seed);
            options.linear_velocity.x = 300;
            add_body(world, options, i % 2 ? ball(0.025f) : block(0.025f, 0.025f, 0.025f));
        }
        step(world, 20);
        for (tb_body_id bullet = wall + 1; bullet <= wall + 25; bullet++) {
            assert_true(tb_untransform_point(tb_body_get_state(world, wall).pose, position_of(world, bullet)).x < 0);
        }
        tb_world_destroy(world);
    }
}

static void a_struck_body_does_not_pass_through_the_wall_behind_it(void **state) {
    (void)state;
    tb_world *world = make_world(0, false);
    add_body(world, body_at(TB_STATIC, 1, 0, 0), block(0.02f, 5, 5));
    tb_body_id struck = add_body(world, body_at(TB_DYNAMIC, 0, 0, 0), ball(0.1f));
    tb_body_options options = body_at(TB_DYNAMIC, -0.3f, 0, 0);
    options.linear_velocity.x = 400;
    add_body(world, options, ball(0.1f));
    step(world, 10);
    assert_true(position_of(world, struck).x < 1);
    tb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(box_on_slope_holds_below_friction_angle),
        cmocka_unit_test(box_slides_straight_above_friction_angle),
        cmocka_unit_test(ball_rolls_down_at_five_sevenths),
        cmocka_unit_test(a_skidding_ball_ends_at_five_sevenths_of_its_speed),
        cmocka_unit_test(a_collision_keeps_momentum_and_parts_at_the_restitution),
        cmocka_unit_test(a_dropped_body_rises_to_restitution_squared),
        cmocka_unit_test(a_tower_of_twenty_stands),
        cmocka_unit_test(a_moving_platform_carries_a_box),
        cmocka_unit_test(bullets_stop_at_a_thin_wall_of_any_type),
        cmocka_unit_test(a_struck_body_does_not_pass_through_the_wall_behind_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
