// Islands fall asleep together, and wake when anything disturbs them.
#include "tests/unit/dynamics/rig.h"

enum {
    FLOOR = 1,
    BOTTOM,
    TOP,
    APART,
};

static int make_sleeping_stack(void **state) {
    tb_world *world = *state = make_world(GRAVITY, true);
    add_body(world, body_at(TB_STATIC, 0, -1, 0), block(20, 1, 20));
    add_body(world, body_at(TB_DYNAMIC, 0, 0.5f, 0), block(0.5f, 0.5f, 0.5f));
    add_body(world, body_at(TB_DYNAMIC, 0, 1.5f, 0), block(0.5f, 0.5f, 0.5f));
    add_body(world, body_at(TB_DYNAMIC, 5, 0.5f, 0), block(0.5f, 0.5f, 0.5f));
    step(world, 60);
    assert_int_equal(tb_world_count(world).awake_bodies, 0);
    return 0;
}

static int destroy_world(void **state) {
    tb_world_destroy(*state);
    return 0;
}

static void a_push_wakes_its_island_alone(void **state) {
    tb_body_apply_impulse(*state, TOP, tb_v3(100, 0, 0), NULL, tb_splat(0));
    step(*state, 1);
    assert_false(is_asleep(*state, BOTTOM));
    assert_true(is_asleep(*state, APART));
    assert_false(is_asleep(*state, FLOOR));
}

static void removing_a_support_drops_what_rests_on_it(void **state) {
    tb_body_remove(*state, BOTTOM);
    step(*state, 120);
    assert_near(position_of(*state, TOP).y, 0.5, 0.002);
    assert_true(is_asleep(*state, TOP));
}

static void lowering_the_floor_drops_everything(void **state) {
    tb_body_set_pose(*state, FLOOR, (tb_transform){{0, -2, 0}, TB_QUAT_IDENTITY});
    step(*state, 120);
    assert_near(position_of(*state, APART).y, -0.5, 0.002);
    assert_near(position_of(*state, TOP).y, 0.5, 0.005);
}

static void a_new_static_body_pushes_a_sleeper_aside(void **state) {
    add_body(*state, body_at(TB_STATIC, 4.2f, 0.5f, 0), block(0.5f, 0.5f, 0.5f));
    step(*state, 120);
    assert_true(position_of(*state, APART).x > 5.19f);
}

static void a_ball_wakes_what_it_strikes(void **state) {
    tb_body_options options = body_at(TB_DYNAMIC, 5, 0.5f, -3);
    options.linear_velocity.z = 20;
    add_body(*state, options, ball(0.5f));
    step(*state, 30);
    assert_true(position_of(*state, APART).z > 1);
    assert_true(is_asleep(*state, TOP));
}

static void a_slow_drifter_stays_awake(void **state) {
    tb_world_set_gravity(*state, tb_splat(0));
    tb_body_options options = body_at(TB_DYNAMIC, 0, 10, 0);
    options.linear_velocity.x = 0.01f;
    tb_body_id drifter = add_body(*state, options, ball(0.5f));
    step(*state, 600);
    assert_near(position_of(*state, drifter).x, 0.1, 1e-4);
}

static void note_body(void *bits, tb_body_id body) {
    assert_false(*(unsigned *)bits >> body & 1);
    *(unsigned *)bits |= 1U << body;
}

static void only_what_changed_is_drained(void **state) {
    unsigned bits = 0;
    tb_world_drain_moved(*state, note_body, &bits);
    assert_int_equal(bits, 1 << FLOOR | 1 << BOTTOM | 1 << TOP | 1 << APART);
    tb_body_set_velocity(*state, APART, tb_v3(0, 1, 0), tb_splat(0));
    step(*state, 120);
    bits = 0;
    tb_world_drain_moved(*state, note_body, &bits);
    assert_int_equal(bits, 1 << APART);
}

#define STACK_TEST(test) cmocka_unit_test_setup_teardown(test, make_sleeping_stack, destroy_world)

int main(void) {
    const struct CMUnitTest tests[] = {
        STACK_TEST(a_push_wakes_its_island_alone),       STACK_TEST(removing_a_support_drops_what_rests_on_it),
        STACK_TEST(lowering_the_floor_drops_everything), STACK_TEST(a_new_static_body_pushes_a_sleeper_aside),
        STACK_TEST(a_ball_wakes_what_it_strikes),        STACK_TEST(a_slow_drifter_stays_awake),
        STACK_TEST(only_what_changed_is_drained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
