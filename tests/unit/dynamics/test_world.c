// Properties of whole worlds: determinism, the broad phase and rays.
#include "sim/dynamics/query.h"
#include "tests/unit/dynamics/jumble.h"

#include "sim/dynamics/broad_phase.h"
#include "sim/dynamics/contact.h"

static uint64_t play(tb_compute compute) {
    uint64_t seed = 7;
    tb_world *world = make_jumble(compute, 12, 5);
    for (int tick = 0; tick < 90; tick++) {
        disturb_jumble(world, &seed);
        step(world, 1);
    }
    uint64_t hash = tb_world_hash(world);
    tb_world_destroy(world);
    return hash;
}

static void every_thread_count_and_instruction_set_gives_one_hash(void **state) {
    (void)state;
    tb_pool *pool = tb_pool_create(3, NULL);
    uint64_t expected = play((tb_compute){.simd = TB_SIMD_SCALAR});
    for (tb_simd simd = TB_SIMD_SCALAR; simd <= TB_SIMD_AVX512; simd++) {
        assert_int_equal(play((tb_compute){pool, 4 - (int)simd, simd}), expected);
    }
    tb_pool_destroy(pool);
}

static void the_hash_sees_a_change_of_one_bit(void **state) {
    (void)state;
    tb_world *world = make_jumble((tb_compute){0}, 2, 1);
    step(world, 40);
    uint64_t before = tb_world_hash(world);
    tb_vec3 velocity = velocity_of(world, 5);
    velocity.x = nextafterf(velocity.x, INFINITY);
    tb_body_set_velocity(world, 5, velocity, spin_of(world, 5));
    assert_int_not_equal(tb_world_hash(world), before);
    tb_world_destroy(world);
}

static void check_pairs(const tb_world *world) {
    const tb_bodies *bodies = &world->bodies;
    for (uint32_t a = 0; a < bodies->slot_count; a++) {
        for (uint32_t b = 0; bodies->records[a].colliders && b < a; b++) {
            if (bodies->records[b].colliders && tb_should_collide(world, a, b) &&
                tb_aabb_overlaps(tb_compound_bounds(bodies->records[a].colliders, tb_pose_of(world, a)),
                                 tb_compound_bounds(bodies->records[b].colliders, tb_pose_of(world, b)))) {
                assert_int_not_equal(tb_map_get(&world->contacts.by_key, tb_pair_key(world, a, b)), TB_NONE);
            }
        }
    }
}

static void the_broad_phase_misses_no_pair_that_brute_force_finds(void **state) {
    (void)state;
    uint64_t seed = 11;
    tb_world *world = make_jumble((tb_compute){.simd = TB_SIMD_AVX512}, 4, 3);
    for (int tick = 0; tick < 150; tick++) {
        disturb_jumble(world, &seed);
        assert_true(tb_find_pairs(world));
        check_pairs(world);
        step(world, 1);
    }
    tb_world_destroy(world);
}

static float nearest_by_brute_force(const tb_world *world, tb_ray ray) {
    float nearest = INFINITY;
    for (uint32_t slot = 0; slot < world->bodies.slot_count; slot++) {
        const tb_compound *compound = world->bodies.records[slot].colliders;
        for (uint32_t i = 0; compound && i < compound->count; i++) {
            tb_transform pose = tb_transform_mul(tb_pose_of(world, slot), compound->colliders[i].pose);
            tb_ray local = {tb_untransform_point(pose, ray.origin), tb_unrotate(pose.rotation, ray.direction), 100};
            tb_ray_hit hit;
            nearest =
                tb_shape_raycast(&compound->colliders[i].shape, local, &hit) ? fminf(nearest, hit.distance) : nearest;
        }
    }
    return nearest;
}

static void rays_hit_what_brute_force_hits(void **state) {
    (void)state;
    uint64_t seed = 13;
    tb_world *world = make_jumble((tb_compute){.simd = TB_SIMD_AVX512}, 5, 2);
    for (int trial = 0; trial < 1000; trial++) {
        step(world, trial % 20 == 0);
        tb_ray ray = {.origin = tb_add(random_point(&seed, 3), tb_v3(0, 3.5f, 0)), .max_distance = 100};
        ray.direction = random_direction(&seed);
        tb_query_filter filter = tb_query_defaults();
        tb_hit hit;
        float distance = tb_world_raycast(world, ray, &filter, &hit, 1) ? hit.distance : 100;
        assert_near(distance, fminf(nearest_by_brute_force(world, ray), 100), 1e-4);
    }
    tb_world_destroy(world);
}

static void bodies_spawned_in_one_spot_stay_finite(void **state) {
    (void)state;
    uint64_t seed = 17;
    tb_world *world = make_world(GRAVITY, true);
    add_floor(world);
    for (int i = 0; i < 100; i++) {
        tb_body_options options = body_at(TB_DYNAMIC, 0, 1, 0);
        options.mass = i % 2 ? 1 : 1e6f;
        add_body(world, options, random_collider(&seed));
    }
    step(world, 60);
    for (tb_body_id body = 2; body <= 101; body++) {
        assert_true(tb_length(position_of(world, body)) < 100);
    }
    tb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_count_and_instruction_set_gives_one_hash),
        cmocka_unit_test(the_hash_sees_a_change_of_one_bit),
        cmocka_unit_test(the_broad_phase_misses_no_pair_that_brute_force_finds),
        cmocka_unit_test(rays_hit_what_brute_force_hits),
        cmocka_unit_test(bodies_spawned_in_one_spot_stay_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
