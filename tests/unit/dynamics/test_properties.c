// What a body or its colliders can be given: locks, a gravity factor, filters and the finer points of friction.
#include "tests/unit/dynamics/rig.h"

static void gravity_is_scaled_by_the_factor(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, true);
    tb_body_options options = body_at(TB_DYNAMIC, 0, 0, 0);
    options.gravity_factor = -0.5f;
    tb_body_id balloon = add_body(world, options, ball(0.5f));
    step(world, 60);
    assert_near(velocity_of(world, balloon).y, GRAVITY / 2, 1e-3);
    tb_world_destroy(world);
}

static void bodies_locked_to_a_plane_never_leave_it(void **state) {
    (void)state;
    uint64_t seed = 1;
    tb_world *world = make_world(GRAVITY, false);
    add_floor(world);
    for (int i = 0; i < 12; i++) {
        tb_body_options options =
            body_at(TB_DYNAMIC, random_between(&seed, -1, 1), 1 + 1.5f * (float)i, 0.05f * (float)i);
        options.pose.rotation = random_rotation(&seed);
        options.linear_velocity = options.angular_velocity = random_point(&seed, 1);
        options.locked_linear = TB_Z;
        options.locked_angular = TB_X | TB_Y;
        add_body(world, options, block(0.5f, 0.3f, 0.4f));
    }
    step(world, 120);
    for (tb_body_id body = 2; body <= 13; body++) {
        assert_true(position_of(world, body).z == 0.05f * (float)(body - 2));
        assert_true(spin_of(world, body).x == 0 && spin_of(world, body).y == 0);
        assert_true(position_of(world, body).y > 0.29f && tb_length(velocity_of(world, body)) < 25);
    }
    tb_world_destroy(world);
}

static void a_ball_that_cannot_turn_slides_like_a_box(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, true);
    add_floor(world);
    tb_body_options options = body_at(TB_DYNAMIC, 0, 0.5f, 0);
    options.linear_velocity.x = 6;
    options.locked_angular = TB_XYZ;
    tb_body_id body = add_body(world, options, ball(0.5f));
    step(world, 120);
    assert_near(position_of(world, body).x, 36 / (2 * 0.6 * GRAVITY), 0.05);
    tb_world_destroy(world);
}

static void static_friction_holds_what_sliding_friction_cannot_stop(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, false);
    tb_world_set_gravity(world, tb_v3(5, -10, 0));
    tb_collider floor = with_material(floor_plane(), 0.3f, 0);
    tb_collider box = with_material(block(0.5f, 0.2f, 0.5f), 0.3f, 0);
    floor.material.static_friction = box.material.static_friction = 0.7f;
    add_body(world, body_at(TB_STATIC, 0, 0, 0), floor);
    tb_body_id body = add_body(world, body_at(TB_DYNAMIC, 0, 0.2f, 0), box);
    step(world, 120);
    assert_near(position_of(world, body).x, 0, 0.003);
    tb_body_set_velocity(world, body, tb_v3(1, 0, 0), tb_splat(0));
    step(world, 60);
    assert_near(velocity_of(world, body).x, 1 + (5 - 0.3 * 10), 0.03);
    tb_world_destroy(world);
}

static void combine_modes_rank_as_in_gltf(void **state) {
    (void)state;
    const struct {
        tb_combine floor, box;
        float friction;
    } cases[] = {
        {TB_COMBINE_UNSET, TB_COMBINE_UNSET, 0.5f},      {TB_COMBINE_MAXIMUM, TB_COMBINE_UNSET, 0.8f},
        {TB_COMBINE_MAXIMUM, TB_COMBINE_MINIMUM, 0.2f},  {TB_COMBINE_UNSET, TB_COMBINE_MULTIPLY, 0.16f},
        {TB_COMBINE_AVERAGE, TB_COMBINE_MULTIPLY, 0.5f},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        tb_world *world = make_world(10, false);
        tb_collider floor = with_material(floor_plane(), 0.2f, 0);
        tb_collider box = with_material(block(0.5f, 0.1f, 0.5f), 0.8f, 0);
        floor.material.friction_combine = cases[i].floor;
        box.material.friction_combine = cases[i].box;
        add_body(world, body_at(TB_STATIC, 0, 0, 0), floor);
        tb_body_options options = body_at(TB_DYNAMIC, 0, 0.1f, 0);
        options.linear_velocity.x = 10;
        tb_body_id body = add_body(world, options, box);
        step(world, 60);
        assert_near(velocity_of(world, body).x, 10 - 10 * cases[i].friction, 0.05);
        tb_world_destroy(world);
    }
}

static void rolling_resistance_slows_a_ball_and_stops_it(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, true);
    add_floor(world);
    tb_collider soft = ball(0.25f);
    soft.material.rolling_resistance = 0.1f;
    tb_body_options options = body_at(TB_DYNAMIC, 0, 0.25f, 0);
    options.linear_velocity.x = 2;
    options.angular_velocity = tb_v3(0, 3, -8);
    tb_body_id body = add_body(world, options, soft);
    step(world, 60);
    assert_near(velocity_of(world, body).x, 2 - 0.1 * GRAVITY * 5 / 7, 0.01);
    step(world, 240);
    assert_true(is_asleep(world, body));
    tb_world_destroy(world);
}

static void a_body_falls_through_a_layer_that_it_masks_out(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, true);
    tb_collider shelf = block(2, 0.1f, 2);
    shelf.filter.layers = 2;
    add_floor(world);
    add_body(world, body_at(TB_STATIC, 0, 2, 0), shelf);
    tb_collider ghost = ball(0.25f);
    ghost.filter.mask = ~2U;
    tb_body_id through = add_body(world, body_at(TB_DYNAMIC, -1, 3, 0), ghost);
    tb_body_id caught = add_body(world, body_at(TB_DYNAMIC, 1, 3, 0), ball(0.25f));
    step(world, 120);
    assert_near(position_of(world, through).y, 0.25, 0.002);
    assert_near(position_of(world, caught).y, 2.35, 0.002);
    tb_world_destroy(world);
}

static void a_static_body_made_dynamic_swings_on_its_joint(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, false);
    tb_collider bob = ball(0.2f);
    bob.pose.position.z = 1;
    tb_body_options options = body_at(TB_STATIC, 0, 0, 0);
    tb_body_id body = add_body(world, options, bob);
    tb_joint_id hinge = add_joint(world, hinge_at(world, 0, body, tb_splat(0)));
    step(world, 10);
    options.type = TB_DYNAMIC;
    options.mass = 2;
    options.linear_damping = 4;
    options.colliders = tb_compound_create(&bob, 1, NULL);
    tb_body_update(world, body, &options);
    tb_compound_release(options.colliders);
    step(world, 600);
    assert_vec3_near(position_of(world, body), tb_splat(0), 1e-3);
    assert_near(tb_joint_get_state(world, hinge).angles.x, TB_PI / 2, 0.01);
    assert_vec3_near(tb_joint_get_state(world, hinge).force, tb_v3(0, 2 * GRAVITY, 0), 0.05);
    tb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gravity_is_scaled_by_the_factor),
        cmocka_unit_test(bodies_locked_to_a_plane_never_leave_it),
        cmocka_unit_test(a_ball_that_cannot_turn_slides_like_a_box),
        cmocka_unit_test(static_friction_holds_what_sliding_friction_cannot_stop),
        cmocka_unit_test(combine_modes_rank_as_in_gltf),
        cmocka_unit_test(rolling_resistance_slows_a_ball_and_stops_it),
        cmocka_unit_test(a_body_falls_through_a_layer_that_it_masks_out),
        cmocka_unit_test(a_static_body_made_dynamic_swings_on_its_joint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
