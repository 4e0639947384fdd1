// Queries about the past, against what the world answered at the time.
#include "tests/unit/dynamics/jumble.h"

#include "sim/base/array.h"
#include "sim/dynamics/past.h"
#include "sim/dynamics/query.h"

#include <string.h>

enum {
    KEPT = 24,
    TICKS = 150,
    QUESTIONS = 16,
    MOST_HITS = 6,
};

typedef struct answers {
    size_t counts[QUESTIONS];
    tb_hit hits[QUESTIONS][MOST_HITS];
} answers;

static tb_recollection recollection;

static tb_query_filter filter_at(const tb_world *world, double tick) {
    assert_true(tb_world_recall(world, tick, &recollection));
    tb_query_filter filter = tb_query_defaults();
    filter.past = &recollection;
    return filter;
}

// The questions follow from the seed. Returns how many hits there were.
static size_t ask(const tb_world *world, uint64_t seed, tb_query_filter filter, answers *found) {
    memset(found, 0, sizeof *found);
    size_t total = 0;
    for (int i = 0; i < QUESTIONS; i++) {
        tb_vec3 target = tb_add(random_point(&seed, 2), tb_v3(0, 1, i % 3 ? 0 : 6));
        tb_vec3 way = random_direction(&seed);
        tb_ray ray = {tb_add_scaled(target, way, -1), way, 20};
        tb_shape shape = random_collider(&seed).shape;
        tb_quat rotation = random_rotation(&seed);
        size_t most = random_bits(&seed) % 2 ? MOST_HITS : 1;
        filter.types = random_bits(&seed) % 4 ? tb_query_defaults().types : 1 << TB_DYNAMIC;
        filter.complex = random_bits(&seed) % 2;
        tb_hit *hits = found->hits[i];
        size_t count = i % 4 == 0   ? tb_world_raycast(world, ray, &filter, hits, most)
                       : i % 4 == 1 ? tb_world_shape_cast(world, &shape, rotation, ray, &filter, hits, most)
                       : i % 4 == 2
                           ? tb_world_overlap(world, &shape, (tb_transform){target, rotation}, &filter, hits, most)
                           : tb_world_closest_point(world, target, 3, &filter, hits, most);
        total += found->counts[i] = count;
    }
    return total;
}

// Gives a body another type, other colliders and complex ones.
static void transform_a_body(tb_world *world, uint64_t *seed) {
    tb_body_id body = 4 + (tb_body_id)(random_bits(seed) % (tb_world_next_body_id(world) - 4));
    if (!tb_body_exists(world, body)) {
        return;
    }
    tb_collider colliders[2];
    colliders[0] = random_collider(seed);
    colliders[1] = ball(0.6f);
    tb_body_options options = tb_body_defaults();
    options.type = (const tb_body_type[]){TB_DYNAMIC, TB_STATIC, TB_KINEMATIC}[random_bits(seed) % 3];
    options.pose = tb_body_get_state(world, body).pose;
    options.colliders = tb_compound_create(&colliders[0], 1, NULL);
    options.complex = tb_compound_create(&colliders[1], 1, NULL);
    tb_body_update(world, body, &options);
    tb_body_set_target(world, body, (tb_transform){random_point(seed, 3), TB_QUAT_IDENTITY}, 20);
    tb_compound_release(options.colliders);
    tb_compound_release(options.complex);
}

static void meddle(tb_world *world, uint64_t *seed) {
    for (uint64_t left = random_bits(seed) % 4; left > 0; left--) {
        (random_bits(seed) % 4 ? disturb_jumble : transform_a_body)(world, seed);
    }
    if (tb_world_tick(world) % 50 == 49) {
        tb_body_set_pose(world, 1, (tb_transform){{0, random_between(seed, -0.1f, 0), 0}, TB_QUAT_IDENTITY});
    }
}

static void every_kept_tick_answers_as_it_did_and_the_world_is_none_the_wiser(void **state) {
    (void)state;
    static answers then[TICKS];
    answers now;
    size_t hits = 0;
    for (uint64_t round = 1; round <= 3; round++) {
        tb_world *world = make_jumble(tb_world_defaults().compute, 3, round);
        tb_world *plain = make_jumble(tb_world_defaults().compute, 3, round);
        tb_world_set_bounds(world, (tb_aabb){tb_splat(-8), tb_splat(8)});
        tb_world_set_bounds(plain, tb_world_get_options(world).bounds);
        assert_true(tb_world_keep_past(world, KEPT, NULL));
        uint64_t seed = round;
        uint64_t same_seed = round;
        for (uint64_t tick = 0; tick < TICKS; tick++) {
            hits += ask(world, tick, tb_query_defaults(), &then[tick]);
            uint64_t oldest = tick > KEPT ? tick - KEPT : 0;
            assert_int_equal(tb_world_past_range(world, 0).oldest, oldest);
            (void)filter_at(world, (double)tick); // which the changes must outdate
            meddle(world, &seed);
            meddle(plain, &same_seed);
            const uint64_t asked[] = {tick, oldest, oldest + tb_hash_mix(tick) % (tick - oldest + 1)};
            for (size_t i = 0; i < TB_COUNT(asked); i++) {
                ask(world, asked[i], filter_at(world, (double)asked[i]), &now);
                assert_memory_equal(&now, &then[asked[i]], sizeof now);
            }
            step(world, 1);
            step(plain, 1);
        }
        assert_int_equal(tb_world_hash(world), tb_world_hash(plain));
        tb_recollection_free(&recollection);
        tb_world_destroy(world);
        tb_world_destroy(plain);
    }
    assert_true(hits > (size_t)3 * TICKS * QUESTIONS / 2);
}

// How far along +X from the origin the first body was; -1 if there was none.
static float distance_at(const tb_world *world, double tick, tb_vec3 *normal) {
    tb_query_filter filter = filter_at(world, tick);
    tb_hit hit = {.distance = -1};
    tb_world_raycast(world, (tb_ray){{0, 0, 0}, {1, 0, 0}, 1000}, &filter, &hit, 1);
    *normal = hit.normal;
    return hit.distance;
}

static void between_ticks_a_body_moves_evenly_but_waits_to_be_teleported_or_removed(void **state) {
    (void)state;
    tb_world *world = make_world(0, true);
    assert_true(tb_world_keep_past(world, KEPT, NULL));
    tb_body_options options = body_at(TB_DYNAMIC, 10.5f, 0, 0);
    options.linear_velocity.x = 120;
    tb_body_id body = add_body(world, options, ball(0.5f));
    step(world, 4);
    tb_body_set_pose(world, body, (tb_transform){{100.5f, 0, 0}, TB_QUAT_IDENTITY});
    step(world, 3);
    tb_body_remove(world, body);
    add_body(world, body_at(TB_STATIC, 200.5f, 0, 0), ball(0.5f));
    step(world, 2);
    const double expected[][2] = {{0.9, -1},  {1, 12},     {1.25, 12.5}, {3.9, 17.8}, {4.9, 18},
                                  {5.5, 103}, {7.99, 106}, {8, 200},     {8.5, 200}};
    for (size_t i = 0; i < TB_COUNT(expected); i++) {
        tb_vec3 normal;
        assert_near(distance_at(world, expected[i][0], &normal), expected[i][1], 1e-3);
    }
    tb_recollection_free(&recollection);
    tb_world_destroy(world);
}

static void between_ticks_a_body_turns_at_a_steady_rate(void **state) {
    (void)state;
    tb_world *world = make_world(0, true);
    tb_body_id wall = add_body(world, body_at(TB_KINEMATIC, 5, 0, 0), block(0.1f, 2, 2));
    assert_true(tb_world_keep_past(world, KEPT, NULL));
    tb_body_set_target(world, wall, (tb_transform){{5, 0, 0}, {0, 0, -sinf(0.6f), -cosf(0.6f)}}, 1);
    step(world, 5);
    for (int tenths = 0; tenths <= 20; tenths++) {
        float angle = 0.12f * (float)(tenths < 10 ? tenths : 10);
        tb_vec3 normal;
        assert_near(distance_at(world, tenths / 10.0, &normal), 5 - 0.1f / cosf(angle), 1e-4);
        assert_vec3_near(normal, tb_v3(-cosf(angle), -sinf(angle), 0), 1e-5);
    }
    tb_recollection_free(&recollection);
    tb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kept_tick_answers_as_it_did_and_the_world_is_none_the_wiser),
        cmocka_unit_test(between_ticks_a_body_moves_evenly_but_waits_to_be_teleported_or_removed),
        cmocka_unit_test(between_ticks_a_body_turns_at_a_steady_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
