// Every pair of kinds in random poses, against brute force.
#include "tests/unit/collide/bodies.h"

enum {
    TRIALS = 60 // for each pair of kinds
};

typedef struct sample {
    tb_shape shape_a, shape_b;
    tb_pair pair;
    float size;
    double separation;
    tb_vec3 normal;
} sample;

static tb_shape random_triangle(uint64_t *seed, float size) {
    tb_vec3 vertices[3];
    for (int index = 0; index < 3; index++) {
        vertices[index] = tb_scale(tb_add(tb_axis(index), random_point(seed, 0.3f)), 2 * size);
    }
    return triangles(vertices, 3, (const uint32_t[]){0, 1, 2}, 1);
}

static void measure(sample *made) {
    made->separation = true_separation(&made->shape_a, &made->shape_b, made->pair.b_in_a, &made->normal);
}

// Two shapes that are about `separation` apart, as a share of their size.
static sample make_sample(uint64_t *seed, int kind_a, int kind_b, float size, float separation) {
    sample made = {.size = size};
    made.shape_a = kind_a == TB_PLANE  ? ground_plane()
                   : kind_a == TB_MESH ? random_triangle(seed, size)
                                       : random_shape(seed, kind_a, size);
    made.shape_b = random_shape(seed, kind_b, size);
    made.pair = (tb_pair){.a = body(made.shape_a), .b = body(made.shape_b), .margin = 0.04f * size};
    made.pair.b_in_a.position = random_point(seed, 2 * size);
    made.pair.b_in_a.rotation = random_rotation(seed);
    measure(&made);
    made.pair.b_in_a.position =
        tb_add_scaled(made.pair.b_in_a.position, made.normal, separation * size - (float)made.separation);
    measure(&made);
    return made;
}

// Brute force takes much longer over these.
static bool is_curved(int kind) {
    return kind == TB_CYLINDER || kind == TB_TAPERED_CAPSULE;
}

static void for_each_sample(float low, float high, void (*check)(sample *made, uint64_t *seed)) {
    static const float sizes[] = {0.5f, 0.5f, 0.5f, 0.002f, 0.05f, 500};
    uint64_t seed = 1;
    for (int kind_a = 0; kind_a <= TB_MESH; kind_a++) {
        for (int kind_b = 0; kind_b <= TB_HULL; kind_b++) {
            for (int trial = 0; trial < (is_curved(kind_a) || is_curved(kind_b) ? TRIALS / 3 : TRIALS); trial++) {
                float separation = random_between(&seed, low, high);
                sample made = make_sample(&seed, kind_a, kind_b, sizes[trial % 6], separation);
                check(&made, &seed);
                release_bodies(NULL);
            }
        }
    }
}

static float graze(const sample *made) {
    return tb_minf(TB_SLOP, 0.25f * made->size);
}

// Pieces whose rims only clip each other have no contact. Then a small step in some direction parts them.
static bool is_graze(const sample *made) {
    uint64_t seed = 2;
    for (int trial = 0; trial < 50; trial++) {
        sample moved = *made;
        tb_vec3 step = tb_normalize(tb_cross(made->normal, random_direction(&seed)));
        moved.pair.b_in_a.position =
            tb_add_scaled(moved.pair.b_in_a.position, step, 2 * graze(made) + 0.04f * made->size);
        measure(&moved);
        if (moved.separation > made->separation + 0.01f * made->size) {
            return true;
        }
    }
    return false;
}

static void check_point_is_on(const tb_shape *shape, tb_vec3 point, float tolerance) {
    tb_shape speck = sphere(0);
    tb_vec3 normal;
    double height = true_separation(shape, &speck, (tb_transform){point, TB_QUAT_IDENTITY}, &normal);

    // A capsule's second point is a radius from its axis along the normal, so it is inside if the capsule leans.
    assert_near(shape->kind == TB_CAPSULE || shape->kind == TB_TAPERED_CAPSULE ? fmax(height, 0) : height, 0,
                tolerance);
}

static void check_contacts(const sample *made, const tb_pair_contacts *contacts) {
    if (contacts->count == 0) {
        assert_true(is_graze(made));
        return;
    }
    assert_int_equal(contacts->count, 1);
    // At a rim the way out that is locally best will do, and it may be a little longer than the shortest.
    float tolerance = tb_maxf(1e-3f * made->size, 0.1f * graze(made));
    if (fabs(deepest(contacts) - made->separation) > tolerance) {
        assert_true(is_graze(made));
        assert_near(deepest(contacts), made->separation, graze(made));
    }
    const tb_manifold *manifold = &contacts->manifolds[0];
    for (int index = 0; index < manifold->point_count; index++) {
        tb_vec3 on_b = manifold->points[index].on_b;
        tb_vec3 on_a = tb_add_scaled(on_b, manifold->normal, -manifold->points[index].separation);
        check_point_is_on(&made->shape_a, on_a, 0.02f * made->size);
        check_point_is_on(&made->shape_b, tb_untransform_point(made->pair.b_in_a, on_b), 0.02f * made->size);
    }
}

static void check_cold(sample *made, uint64_t *seed) {
    (void)seed;
    tb_pair_contacts contacts = collide_hinted(&made->pair, &(tb_pair_hint){{0}});
    check_contacts(made, &contacts);
}

static void near_shapes_have_their_true_separation_and_points_on_both_surfaces(void **state) {
    (void)state;
    for_each_sample(-0.01f, 0.03f, check_cold);
}

static void check_deep(sample *made, uint64_t *seed) {
    (void)seed;
    if (made->separation > -graze(made)) {
        return; // thin shapes that were pushed right through each other
    }
    tb_pair_contacts contacts = collide_hinted(&made->pair, &(tb_pair_hint){{0}});
    assert_int_equal(contacts.count, 1);

    // A triangle pushes to the side where the centre is, even if the other way out is shorter.
    if (made->shape_a.kind != TB_MESH) {
        sample moved = *made;
        moved.pair.b_in_a.position =
            tb_add_scaled(made->pair.b_in_a.position, contacts.manifolds[0].normal, (float)-made->separation);
        measure(&moved);
        assert_near(moved.separation, 0, 0.012f * made->size);
        assert_near(deepest(&contacts), made->separation, 0.012f * made->size);
    }
}

static void sunk_shapes_are_pushed_out_the_shortest_way(void **state) {
    (void)state;
    for_each_sample(-0.9f, -0.05f, check_deep);
}

static void check_warm(sample *made, uint64_t *seed) {
    tb_pair_hint hint;
    for (int word = 0; word < 4; word++) {
        hint.words[word] = (uint32_t)random_bits(seed) & (random_bits(seed) & 1 ? UINT32_MAX : 0x0707FFFF);
    }
    for (int tick = 0; tick < 4; tick++) {
        tb_pair_contacts contacts = collide_hinted(&made->pair, &hint);
        check_contacts(made, &contacts);
        tb_quat turn = tb_quat_from_axis_angle(random_direction(seed), 0.003f);
        made->pair.b_in_a.rotation = tb_quat_mul(turn, made->pair.b_in_a.rotation);
        measure(made);
    }
}

static void neither_random_nor_stale_hints_mislead(void **state) {
    (void)state;
    for_each_sample(-0.006f, 0.01f, check_warm);
}

static void check_gap(sample *made, uint64_t *seed) {
    (void)seed;
    tb_pair_hint hint = {{0}};
    for (int tick = 0; tick < 2; tick++) {
        tb_pair_contacts contacts = collide_hinted(&made->pair, &hint);
        assert_true(contacts.count == 0 || made->separation < 2 * made->pair.margin);
        assert_true(contacts.count > 0 || contacts.gap <= made->separation + 1e-5 * made->size);
        assert_true(contacts.count > 0 || contacts.gap > 0);
    }
}

static void the_gap_never_passes_the_distance(void **state) {
    (void)state;
    for_each_sample(0.05f, 1, check_gap);
}

static void check_swapped(sample *made, uint64_t *seed) {
    (void)seed;
    tb_pair swapped = {
        made->pair.b, made->pair.a, tb_transform_inverse(made->pair.b_in_a), {0, 0, 0}, made->pair.margin};
    tb_pair_contacts forward = collide_hinted(&made->pair, &(tb_pair_hint){{0}});
    tb_pair_contacts backward = collide_hinted(&swapped, &(tb_pair_hint){{0}});
    assert_int_equal(forward.count, backward.count);
    if (forward.count > 0) {
        assert_near(deepest(&forward), deepest(&backward), 4e-3f * made->size);
        tb_vec3 normal = tb_rotate(made->pair.b_in_a.rotation, tb_negate(backward.manifolds[0].normal));
        assert_true(tb_distance(normal, forward.manifolds[0].normal) < 0.1f || is_graze(made));
        check_point_is_on(&made->shape_a, tb_transform_point(made->pair.b_in_a, backward.manifolds[0].points[0].on_b),
                          0.02f * made->size);
    }
}

static void swapping_the_bodies_mirrors_the_contact(void **state) {
    (void)state;
    for_each_sample(-0.01f, 0.005f, check_swapped);
}

// Backs B away from a touch, so that the impact is known to come half way along.
static void check_fast(sample *made, uint64_t *seed) {
    tb_vec3 heading = tb_sub(tb_scale(random_direction(seed), 0.8f), made->normal);
    made->pair.travel = tb_scale(heading, 100 * made->size);
    tb_vec3 start = tb_add_scaled(made->pair.b_in_a.position, made->pair.travel, -0.5f);
    made->pair.b_in_a.position = start;
    tb_pair_contacts contacts = collide_hinted(&made->pair, &(tb_pair_hint){{0}});
    if (contacts.count == 0) {
        for (int step = 0; step < 40; step++) {
            made->pair.b_in_a.position = tb_add_scaled(start, made->pair.travel, 0.5f + (float)step * 5e-4f);
            measure(made);
            assert_true(made->separation > -3 * graze(made));
        }
        return;
    }
    float closing = -tb_dot(contacts.manifolds[0].normal, made->pair.travel);
    assert_near(deepest(&contacts), 0.5 * closing, tb_maxf(1e-3f * closing, 0.1f * graze(made)));

    made->pair.margin = 0.02f * made->size;
    float share = tb_time_of_impact(&made->pair);
    assert_true(share >= 0.4999f);
    if (share < 1) {
        made->pair.b_in_a.position = tb_add_scaled(start, made->pair.travel, share);
        measure(made);
        assert_true(made->separation > -1.1f * made->pair.margin);
        assert_true(made->separation < (made->shape_a.kind == TB_MESH ? 0 : -0.9f * made->pair.margin));
    }
}

static void fast_shapes_get_the_contact_and_the_time_of_their_impact(void **state) {
    (void)state;
    for_each_sample(0, 0, check_fast);
}

// Quarter turns and whole steps give coincident centres, flush faces and parallel edges.
static void exactly_aligned_shapes_have_their_true_depth(void **state) {
    (void)state;
    const tb_shape shapes[] = {sphere(0.5f),          capsule(0.5f, 0.5f),
                               box(0.5f, 0.5f, 0.5f), box_hull(0.5f, 0.5f, 0.5f),
                               cylinder(0.5f, 0.5f),  tapered_capsule(0.25f, 0.5f, 0.5f)};
    const tb_compound *bodies[6];
    for (int index = 0; index < 6; index++) {
        bodies[index] = body(shapes[index]);
    }
    uint64_t seed = 3;
    for (int trial = 0; trial < 7200; trial++) {
        tb_vec3 position = random_point(&seed, trial % 5 ? 4.4f : 1);
        tb_transform pose = at(roundf(position.x) / 4, roundf(position.y) / 4, roundf(position.z) / 4);
        int axis = (int)(random_bits(&seed) % 3);
        pose.rotation = tb_quat_from_axis_angle(tb_axis(axis), (float)(random_bits(&seed) % 3) * TB_PI / 4);
        int a = trial % 6;
        int b = trial / 6 % 6;
        tb_vec3 normal;
        double separation = true_separation(&shapes[a], &shapes[b], pose, &normal);
        tb_pair_contacts contacts = collide(bodies[a], bodies[b], pose, tb_splat(0));
        if (separation < -TB_SLOP) {
            // On a curved surface EPA stops at a polytope that is a little inside it.
            float share = is_curved(shapes[a].kind) || is_curved(shapes[b].kind) ? 2e-3f : 0;
            assert_near(deepest(&contacts), separation, tb_maxf(1e-3f, -share * (float)separation));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(near_shapes_have_their_true_separation_and_points_on_both_surfaces, release_bodies),
        cmocka_unit_test_teardown(sunk_shapes_are_pushed_out_the_shortest_way, release_bodies),
        cmocka_unit_test_teardown(neither_random_nor_stale_hints_mislead, release_bodies),
        cmocka_unit_test_teardown(the_gap_never_passes_the_distance, release_bodies),
        cmocka_unit_test_teardown(swapping_the_bodies_mirrors_the_contact, release_bodies),
        cmocka_unit_test_teardown(fast_shapes_get_the_contact_and_the_time_of_their_impact, release_bodies),
        cmocka_unit_test_teardown(exactly_aligned_shapes_have_their_true_depth, release_bodies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
