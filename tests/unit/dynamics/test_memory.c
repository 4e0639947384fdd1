// The linker sends the engine's allocations through this file, which counts them and can make one fail.
#include "tests/unit/dynamics/jumble.h"

#include "sim/dynamics/past.h"

#include <stdatomic.h>

static atomic_long allocations;
static long doomed_allocation = -1;

static bool may_allocate(void) {
    return allocations++ != doomed_allocation;
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, bugprone-macro-parentheses)
#define WRAP(name, parameters, arguments)                                                                              \
    void *__real_##name parameters;                                                                                    \
    void *__wrap_##name parameters;                                                                                    \
    void *__wrap_##name parameters {                                                                                   \
        return may_allocate() ? __real_##name arguments : NULL;                                                        \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, bugprone-macro-parentheses)

// Walls of cubes that never sleep, and a wheel that a motor turns.
static tb_world *make_walls(void) {
    tb_world *world = make_world(GRAVITY, false);
    add_floor(world);
    for (int wall = 0; wall < 8; wall++) {
        for (int row = 0; row < 8; row++) {
            for (int i = 0; i < 8 - row; i++) {
                float x = 1.05f * ((float)i + 0.5f * (float)row);
                add_body(world, body_at(TB_DYNAMIC, x, 0.5f + (float)row, 3.0f * (float)wall), block(0.5f, 0.5f, 0.5f));
            }
        }
    }
    tb_body_id wheel = add_body(world, body_at(TB_DYNAMIC, -5, 3, 0), block(0.1f, 1, 1));
    tb_joint_options axle = hinge_at(world, 0, wheel, tb_v3(-5, 3, 0));
    axle.angular_drives[0] = (tb_joint_drive){.velocity = 3, .max_force = 1e4f};
    add_joint(world, axle);
    return world;
}

static void a_settled_step_allocates_nothing(void **state) {
    (void)state;
    tb_world *world = make_walls();
    assert_true(tb_world_keep_past(world, 60, NULL));
    step(world, 120);
    long before = allocations;
    assert_true(before > 0);
    step(world, 120);
    assert_int_equal(allocations, before);
    assert_int_equal(tb_world_count(world).awake_bodies, 8 * 36 + 1);
    tb_world_destroy(world);
}

// LeakSanitizer checks that the failed world gives everything back.
static void a_step_that_runs_out_of_memory_fails_cleanly(void **state) {
    (void)state;
    int failures = 0;
    for (long skipped = 0; skipped < 400; skipped += 1 + skipped / 16) {
        tb_world *world = make_jumble(tb_world_defaults().compute, 3, 1);
        doomed_allocation = allocations + skipped;
        tb_error error = {0};
        for (int tick = 0; tick < 30 && tb_world_step(world, &error); tick++) {
        }
        if (error.code != TB_OK) {
            failures++;
            assert_int_equal(error.code, TB_UNAVAILABLE);
            assert_false(tb_world_step(world, NULL));
            assert_true(tb_body_exists(world, 2));
        }
        doomed_allocation = -1;
        tb_world_destroy(world);
    }
    assert_true(failures > 20);
}

static void a_past_that_runs_out_of_memory_is_forgotten_and_the_world_goes_on(void **state) {
    (void)state;
    tb_world *world = make_walls();
    assert_true(tb_world_keep_past(world, 60, NULL));
    step(world, 120);
    doomed_allocation = allocations;
    tb_body_set_pose(world, 2, tb_body_get_state(world, 2).pose);
    step(world, 5);
    assert_int_equal(tb_world_past_range(world, 0).oldest, 121);
    doomed_allocation = -1;
    tb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_settled_step_allocates_nothing),
        cmocka_unit_test(a_step_that_runs_out_of_memory_fails_cleanly),
        cmocka_unit_test(a_past_that_runs_out_of_memory_is_forgotten_and_the_world_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
