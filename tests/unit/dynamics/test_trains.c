// Islands that are large enough to be cut into bands.
#include "tests/unit/dynamics/rig.h"

#include "sim/dynamics/store.h"

// A pavement of two layers, each upper cube on four lower ones.
enum {
    SIDE = 50,
    LOWER = SIDE * SIDE,
    CUBES = LOWER + (SIDE - 1) * (SIDE - 1),
    FIRST_CUBE = 42,
};

#define PITCH 1.1f

// The free slots and the order of the awake list show the history before the pavement, which must not sway it.
static tb_world *pave(tb_compute compute, bool has_joints, bool is_shuffled) {
    tb_world_options options = tb_world_defaults();
    options.compute = compute;
    tb_world *world = tb_world_create(&options, NULL);
    add_floor(world);
    for (tb_body_id id = 2; id < FIRST_CUBE; id++) {
        add_body(world, body_at(TB_DYNAMIC, 0, 0, 0), ball(1));
    }
    for (tb_body_id id = 2; id < FIRST_CUBE; id++) {
        tb_body_remove(world, is_shuffled ? FIRST_CUBE + 1 - id : id);
    }
    for (int layer = 0; layer < 2; layer++) {
        for (int x = layer; x < 2 * SIDE - layer; x += 2) {
            for (int z = layer; z < 2 * SIDE - layer; z += 2) {
                add_body(world, body_at(TB_DYNAMIC, (float)x * PITCH / 2, (float)layer + 0.5f, (float)z * PITCH / 2),
                         with_material(block(0.5f, 0.5f, 0.5f), 0.6f, has_joints ? 0.5f : 0));
            }
        }
    }
    for (tb_body_id id = FIRST_CUBE; has_joints && id + SIDE < FIRST_CUBE + LOWER; id += 3) {
        add_joint(world, hinge_at(world, id, id + SIDE, position_of(world, id)));
    }
    return world;
}

static void a_train_stands_and_its_floor_bears_its_weight(void **state) {
    (void)state;
    tb_world *world = pave(tb_world_defaults().compute, false, false);
    step(world, 12);
    assert_int_equal(world->plan.train_count, 1);
    double load = 0;
    for (const tb_contact *c = world->contacts.all.items; c < world->contacts.all.items + world->contacts.all.count;
         c++) {
        load += c->is_static ? c->patches[0].outcome.load : 0;
    }
    assert_near(60 * load / (CUBES * 1000.0 * GRAVITY), 1, 0.01);
    for (tb_body_id id = FIRST_CUBE; id < FIRST_CUBE + CUBES; id++) {
        assert_near(position_of(world, id).y, id < FIRST_CUBE + LOWER ? 0.5 : 1.5, 0.002);
        assert_near(tb_length(velocity_of(world, id)), 0, 0.01);
    }
    tb_world_destroy(world);
}

static uint64_t hash_after_a_shake(tb_compute compute, bool has_joints, bool is_shuffled) {
    uint64_t seed = 1;
    tb_world *world = pave(compute, has_joints, is_shuffled);
    for (tb_body_id id = FIRST_CUBE; id < FIRST_CUBE + CUBES; id += 7) {
        tb_body_set_velocity(world, id, random_point(&seed, 1), random_point(&seed, 1));
    }
    step(world, 2);
    assert_int_equal(world->plan.train_count, 1);
    uint64_t hash = tb_world_hash(world);
    tb_world_destroy(world);
    return hash;
}

static void a_train_gives_the_same_bits_whatever_the_threads_lanes_or_slots(void **state) {
    (void)state;
    tb_pool *pool = tb_pool_create(4, NULL);
    for (int has_joints = 0; has_joints < 2; has_joints++) {
        uint64_t expected = hash_after_a_shake((tb_compute){NULL, 1, TB_SIMD_SSE2}, has_joints, false);
        for (int threads = 2; threads <= 5; threads += 3) {
            assert_int_equal(hash_after_a_shake((tb_compute){pool, threads, tb_simd_available()}, has_joints, true),
                             expected);
        }
    }
    tb_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_train_stands_and_its_floor_bears_its_weight),
        cmocka_unit_test(a_train_gives_the_same_bits_whatever_the_threads_lanes_or_slots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
