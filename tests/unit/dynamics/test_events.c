// What the world reports, and in what order.
#include "tests/unit/dynamics/jumble.h"

#include "sim/dynamics/event.h"

#define ALL_KINDS UINT32_MAX

// Checks that exactly these kinds have happened, in this order, and returns the events.
#define EXPECT(world, ...)                                                                                             \
    expect(world, (tb_event_kind[]){__VA_ARGS__}, sizeof((tb_event_kind[]){__VA_ARGS__}) / sizeof(tb_event_kind))

static const tb_event *expect(tb_world *world, const tb_event_kind *kinds, size_t expected_count) {
    size_t count = 0;
    const tb_event *events = tb_world_events(world, &count);
    assert_int_equal(count, expected_count);
    for (size_t i = 0; i < count && i < expected_count; i++) {
        assert_int_equal(events[i].kind, kinds[i]);
    }
    return events;
}

static void a_dropped_box_hits_with_its_momentum_and_then_sleeps(void **state) {
    (void)state;
    tb_world *world = make_world(GRAVITY, true);
    tb_world_watch(world, ALL_KINDS);
    tb_body_id box = add_body(world, body_at(TB_DYNAMIC, 0, 2.5f, 0), block(0.5f, 0.5f, 0.5f));
    tb_body_id floor = add_floor(world);
    step(world, 120);
    tb_body_remove(world, floor);
    const tb_event *hit =
        1 + EXPECT(world, TB_EVENT_CONTACT_BEGIN, TB_EVENT_HIT, TB_EVENT_SLEEP, TB_EVENT_CONTACT_END, TB_EVENT_WAKE);
    double speed = sqrt(2.0 * GRAVITY * 2);
    assert_int_equal(hit->body_a, box);
    assert_near((double)hit->tick, 60 * speed / GRAVITY, 1);
    assert_near(hit->speed, speed, GRAVITY / 60);
    assert_near(hit->impulse, 1000 * speed, 1000 * GRAVITY / 30);
    assert_near(hit->point.y, 0, 1e-3);
    assert_vec3_near(hit->normal, tb_v3(0, -1, 0), 1e-5);
    tb_world_destroy(world);
}

static void a_thin_sensor_notices_anything_that_passes_at_any_speed(void **state) {
    (void)state;
    for (int trial = 0; trial < 8; trial++) {
        tb_world *world = make_world(0, true);
        tb_world_watch(world, ALL_KINDS);
        tb_body_options options = body_at(trial % 2 ? TB_KINEMATIC : TB_DYNAMIC, -2, 0, 0);
        options.linear_velocity.x = 3 + 70 * (float)trial;
        tb_body_id body = add_body(world, options, ball(0.1f));
        tb_collider gate = block(0.01f, 1, 1);
        gate.is_sensor = true;
        tb_body_id sensor = add_body(world, body_at(TB_STATIC, 0, 0, 0), gate);
        step(world, 60);
        const tb_event *events = EXPECT(world, TB_EVENT_SENSOR_ENTER, TB_EVENT_SENSOR_LEAVE);
        assert_int_equal(events[0].body_a, sensor);
        assert_int_equal(events[0].body_b, body);
        assert_vec3_near(velocity_of(world, body), options.linear_velocity, 0);
        tb_world_destroy(world);
    }
}

static void a_joint_breaks_only_above_its_threshold(void **state) {
    (void)state;
    tb_world *world = make_world(10, true);
    tb_body_options weight = body_at(TB_DYNAMIC, 0, -1, 0);
    weight.mass = 10;
    tb_joint_options options = hinge_at(world, 0, add_body(world, weight, ball(0.1f)), tb_splat(0));
    options.break_force = 110;
    tb_joint_id joint = add_joint(world, options);
    step(world, 120);
    assert_true(tb_joint_exists(world, joint));
    options.break_force = 90;
    tb_joint_update(world, joint, &options);
    step(world, 1);
    assert_false(tb_joint_exists(world, joint));
    assert_int_equal(EXPECT(world, TB_EVENT_JOINT_BROKEN)->joint, joint);
    tb_world_destroy(world);
}

static void a_body_that_leaves_the_bounds_is_removed(void **state) {
    (void)state;
    tb_world_options options = tb_world_defaults();
    options.bounds.min.y = -GRAVITY / 2;
    tb_world *world = tb_world_create(&options, NULL);
    tb_body_id body = add_body(world, body_at(TB_DYNAMIC, 0, 0, 0), ball(0.5f));
    step(world, 90);
    assert_false(tb_body_exists(world, body));
    assert_int_equal(EXPECT(world, TB_EVENT_OUT_OF_BOUNDS)->tick, 60);
    tb_world_destroy(world);
}

static void events_are_the_same_on_any_threads_and_change_no_hash(void **state) {
    (void)state;
    tb_pool *pool = tb_pool_create(2, NULL);
    tb_world *worlds[3];
    const tb_event *events[3];
    size_t counts[3];
    for (int i = 0; i < 3; i++) {
        uint64_t seed = 5;
        worlds[i] = make_jumble((tb_compute){pool, 1 + i, TB_SIMD_AVX512}, 6, 9);
        tb_world_watch(worlds[i], i == 1 ? 0 : ALL_KINDS);
        for (int tick = 0; tick < 100; tick++) {
            disturb_jumble(worlds[i], &seed);
            step(worlds[i], 1);
        }
        events[i] = tb_world_events(worlds[i], &counts[i]);
        assert_int_equal(tb_world_hash(worlds[i]), tb_world_hash(worlds[0]));
    }
    assert_true(counts[0] > 500);
    assert_int_equal(counts[2], counts[0]);
    assert_memory_equal(events[2], events[0], counts[0] * sizeof(tb_event));
    for (int i = 0; i < 3; i++) {
        tb_world_destroy(worlds[i]);
    }
    tb_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dropped_box_hits_with_its_momentum_and_then_sleeps),
        cmocka_unit_test(a_thin_sensor_notices_anything_that_passes_at_any_speed),
        cmocka_unit_test(a_joint_breaks_only_above_its_threshold),
        cmocka_unit_test(a_body_that_leaves_the_bounds_is_removed),
        cmocka_unit_test(events_are_the_same_on_any_threads_and_change_no_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
