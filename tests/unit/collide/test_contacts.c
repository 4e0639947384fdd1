// Situations whose contacts are known in closed form: resting, sliding over seams, and passing by.
#include "tests/unit/collide/bodies.h"

static const tb_vec3 up = {0, 1, 0};
static const tb_vec3 still = {0, 0, 0};

static void check_rests(const tb_pair_contacts *contacts, int points, float separation, float tolerance) {
    assert_int_equal(contacts->count, 1);
    assert_vec3_near(contacts->manifolds[0].normal, up, 1e-4);
    assert_int_equal(contacts->manifolds[0].point_count, points);
    for (int index = 0; index < points; index++) {
        assert_near(contacts->manifolds[0].points[index].separation, separation, tolerance);
    }
}

static tb_transform lying(float y) {
    return (tb_transform){{0, y, 0}, tb_quat_from_axis_angle(tb_axis(2), TB_PI / 2)};
}

static void spheres_touch_on_the_line_of_their_centres(void **state) {
    (void)state;
    tb_pair_contacts contacts = collide(body(sphere(1)), body(sphere(0.5f)), at(0, 1.4f, 0), still);
    check_rests(&contacts, 1, -0.1f, 1e-6f);
    assert_vec3_near(contacts.manifolds[0].points[0].on_b, tb_v3(0, 0.9f, 0), 1e-6);
}

static void exactly_stacked_cubes_touch_at_their_four_corners(void **state) {
    (void)state;
    const tb_compound *cubes[] = {body(box(0.5f, 0.5f, 0.5f)), body(box_hull(0.5f, 0.5f, 0.5f))};
    for (int trial = 0; trial < 12; trial++) {
        float separation = (float)(trial % 3 - 1) * 0.002f;
        tb_pair_contacts contacts = collide(cubes[trial & 1], cubes[trial >> 1 & 1], at(0, 1 + separation, 0), still);
        check_rests(&contacts, 4, separation, 1e-6f);
        for (int index = 0; index < 4; index++) {
            assert_vec3_near(tb_abs(contacts.manifolds[0].points[index].on_b), tb_v3(0.5f, 0.5f + separation, 0.5f),
                             1e-5);
        }
    }
}

static void small_bodies_rest_exactly_on_a_kilometre_of_any_ground(void **state) {
    (void)state;
    tb_collider slabs[] = {placed(box(500, 1, 500), tb_v3(0, -1, 0)), placed(box_hull(500, 1, 500), tb_v3(0, -1, 0))};
    const tb_compound *grounds[] = {body(ground_plane()), body_of(&slabs[0], 1), body_of(&slabs[1], 1),
                                    body(grid(1, 1000, 0))};
    const tb_compound *bodies[] = {body(sphere(0.025f)), body(capsule(0.025f, 0.05f)),
                                   body(box(0.025f, 0.025f, 0.025f)), body(box_hull(0.025f, 0.025f, 0.025f))};
    const int points[] = {1, 2, 4, 4};
    uint64_t seed = 1;
    for (int trial = 0; trial < 3200; trial++) {
        float separation = random_between(&seed, -0.003f, 0.003f);
        tb_transform pose = lying(0.025f + separation);
        pose.position = tb_add(pose.position, tb_mul(random_point(&seed, 400), tb_v3(1, 0, 1)));
        pose.rotation = tb_quat_mul(tb_quat_from_axis_angle(up, random_between(&seed, 0, 6)), pose.rotation);
        tb_pair_contacts contacts = collide(grounds[trial % 4], bodies[trial / 4 % 4], pose, still);
        check_rests(&contacts, points[trial / 4 % 4], separation, 1e-4f);
    }
}

static void a_capsule_along_another_touches_at_both_ends_of_their_overlap(void **state) {
    (void)state;
    const tb_compound *rod = body(capsule(0.1f, 1));
    tb_pair_contacts contacts = collide(rod, rod, at(0.199f, 0.5f, 0), still);
    assert_int_equal(contacts.manifolds[0].point_count, 2);
    assert_vec3_near(contacts.manifolds[0].normal, tb_axis(0), 1e-5);
    assert_near(fabsf(contacts.manifolds[0].points[0].on_b.y - contacts.manifolds[0].points[1].on_b.y), 1.5, 1e-5);
}

static void a_table_has_one_manifold_for_each_material_of_its_legs(void **state) {
    (void)state;
    tb_collider parts[5] = {placed(box(0.5f, 0.05f, 0.5f), tb_v3(0, 1, 0))};
    for (int leg = 1; leg <= 4; leg++) {
        parts[leg] = placed(box(0.05f, 0.5f, 0.05f), tb_v3(leg & 1 ? 0.45f : -0.45f, 0.5f, leg & 2 ? 0.45f : -0.45f));
    }
    tb_pair_contacts contacts = collide(body(ground_plane()), body_of(parts, 5), at(0, 0, 0), still);
    check_rests(&contacts, 4, 0, 1e-6f);
    for (int index = 0; index < 4; index++) {
        assert_vec3_near(tb_abs(contacts.manifolds[0].points[index].on_b), tb_v3(0.5f, 0, 0.5f), 1e-5);
    }
    parts[3].material.friction = 0;
    contacts = collide(body(ground_plane()), body_of(parts, 5), at(0, 0, 0), still);
    assert_int_equal(contacts.count, 2);
}

static void compounds_touch_where_their_parts_do(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 100; trial++) {
        tb_collider parts[2][20];
        size_t counts[2] = {trial & 1 ? 20 : 3, trial & 2 ? 18 : 2};
        for (size_t index = 0; index < 40; index++) {
            tb_shape shape = random_shape(&seed, index % 3, 0.2f);
            parts[index / 20][index % 20] = placed(shape, random_point(&seed, 1));
            parts[index / 20][index % 20].pose.rotation = random_rotation(&seed);
        }
        tb_transform pose = {.position = random_point(&seed, 1.5f)};
        pose.rotation = random_rotation(&seed);
        double least = DBL_MAX;
        for (size_t index = 0; index < counts[0] * counts[1]; index++) {
            const tb_collider *a = &parts[0][index % counts[0]];
            const tb_collider *b = &parts[1][index / counts[0]];
            tb_vec3 normal;
            tb_transform relative = tb_transform_relative(a->pose, tb_transform_mul(pose, b->pose));
            least = fmin(least, true_separation(&a->shape, &b->shape, relative, &normal));
        }
        tb_pair_contacts contacts = collide(body_of(parts[0], counts[0]), body_of(parts[1], counts[1]), pose, still);
        if (least < -TB_SLOP) {
            assert_near(deepest(&contacts), least, 1e-3);
        } else if (contacts.count == 0) {
            assert_true(contacts.gap <= fmax(least, 0) + 1e-5);
        }
        release_bodies(NULL);
    }
}

static const tb_compound *tiles(tb_shape tile) {
    tb_collider parts[16];
    for (int index = 0; index < 16; index++) {
        int row = index / 4;
        parts[index] = placed(tile, tb_v3((float)(index % 4) - 1.5f, -0.5f, (float)row - 1.5f));
    }
    return body_of(parts, 16);
}

static void nothing_catches_on_the_seams_of_a_flat_floor(void **state) {
    (void)state;
    const tb_compound *floors[] = {body(grid(32, 0.125f, 0)), tiles(box(0.5f, 0.5f, 0.5f)),
                                   tiles(box_hull(0.5f, 0.5f, 0.5f))};
    const tb_compound *sliders[] = {body(sphere(0.25f)), body(capsule(0.25f, 0.2f)), body(box(0.25f, 0.25f, 0.25f)),
                                    body(box_hull(0.25f, 0.25f, 0.25f))};
    uint64_t seed = 1;
    for (int trial = 0; trial < 12000; trial++) {
        float separation = random_between(&seed, -0.002f, 0.001f);
        tb_transform pose = lying(0.25f + separation);
        pose.position = tb_add(pose.position, tb_mul(random_point(&seed, 1), tb_v3(1, 0, 1)));
        float heading = trial % 5 ? random_between(&seed, 0, 6) : 0;
        pose.rotation = tb_quat_mul(tb_quat_from_axis_angle(up, heading), pose.rotation);
        tb_vec3 travel = tb_mul(random_point(&seed, 0.1f), tb_v3(1, 0, 1));
        tb_pair_contacts contacts = collide(floors[trial % 3], sliders[trial / 3 % 4], pose, travel);
        assert_near(deepest(&contacts), separation, 3e-4);
        for (int index = 0; index < contacts.count; index++) {
            const tb_manifold *manifold = &contacts.manifolds[index];
            for (int point = 0; point < manifold->point_count; point++) {
                float room = tb_maxf(manifold->points[point].separation, 0);
                assert_near(tb_minf(room + tb_dot(manifold->normal, travel), 0), 0, 5e-4);
            }
        }
    }
}

static void a_step_higher_than_the_slop_stops_a_sliding_box(void **state) {
    (void)state;
    const tb_compound *cube = body(box(0.5f, 0.5f, 0.5f));
    assert_int_equal(collide(cube, cube, at(-1.01f, 0.997f, 0), tb_v3(0.05f, 0, 0)).count, 0);
    tb_pair_contacts contacts = collide(cube, cube, at(-1.01f, 0.99f, 0), tb_v3(0.05f, 0, 0));
    assert_int_equal(contacts.count, 1);
    assert_vec3_near(contacts.manifolds[0].normal, tb_v3(-1, 0, 0), 1e-6);
}

static void a_body_sunk_in_a_mesh_is_pushed_to_the_side_of_its_centre(void **state) {
    (void)state;
    uint64_t seed = 1;
    const tb_compound *floor = NULL;
    for (int trial = 0; trial < 400; trial++) {
        if (trial % 40 == 0) {
            release_bodies(NULL);
            floor = body(grid(32, 0.1f, 0));
        }
        tb_shape shape = random_shape(&seed, trial / 2 % (TB_HULL + 1), 0.4f);
        float side = trial & 1 ? 1 : -1;
        tb_transform pose = {.position = random_point(&seed, 0.5f)};
        pose.position.y = side * random_between(&seed, 0.01f, 0.05f);
        pose.rotation = random_rotation(&seed);
        tb_collider collider = placed(shape, tb_negate(tb_shape_mass(&shape, 1).center));
        tb_pair_contacts contacts = collide(floor, body_of(&collider, 1), pose, still);
        assert_int_equal(contacts.count, 1);
        assert_vec3_near(contacts.manifolds[0].normal, tb_scale(up, side), 1e-4);
        assert_true(deepest(&contacts) < 0);
    }
}

static void a_rod_that_pierces_a_small_sheet_is_pushed_back(void **state) {
    (void)state;
    const tb_vec3 corners[] = {{-1, 0, 0.05f}, {0.02f, 0, 1}, {0.02f, 0, -1}};
    const tb_compound *sheet = body(triangles(corners, 3, (const uint32_t[]){0, 1, 2}, 1));
    const tb_compound *rod = body(capsule(0.05f, 0.6f));
    for (int step = 0; step < 20; step++) {
        tb_transform pose = {{0.05f * (float)step, 0.02f, 0}, tb_quat_from_axis_angle(tb_axis(2), -1.2f)};
        tb_vec3 normal;
        if (true_separation(&sheet->colliders[0].shape, &rod->colliders[0].shape, pose, &normal) < -TB_SLOP) {
            assert_int_equal(collide(sheet, rod, pose, still).count, 1);
        }
    }
}

static void a_ridge_and_a_valley_both_hold_a_body_up(void **state) {
    (void)state;
    const tb_compound *ridge = body(grid(8, 0.5f, -0.5f));
    tb_pair_contacts contacts = collide(ridge, body(box(0.4f, 0.4f, 0.4f)), at(0.1f, 0.399f, 0.1f), still);
    check_rests(&contacts, 2, -0.001f, 1e-5f);
    contacts = collide(ridge, body(sphere(0.4f)), at(0, 0.399f, 0.25f), still);
    check_rests(&contacts, 1, -0.001f, 1e-5f);
    const tb_compound *crest = body(grid(8, 1, -0.02f)); // too gentle to be a ridge
    contacts = collide(crest, body(box(2, 0.4f, 0.4f)), at(0.1f, 0.399f, 0.1f), still);
    assert_vec3_near(contacts.manifolds[0].normal, up, 1e-4);
    assert_near(deepest(&contacts), -0.001, 1e-5);
    contacts = collide(crest, body(sphere(0.4f)), at(0, 0.399f, 0.25f), still);
    assert_near(deepest(&contacts), -0.001, 1e-4);
    contacts = collide(body(grid(8, 0.5f, 0.75f)), body(sphere(0.4f)), at(0, 0.5f, 0.1f), still);
    assert_int_equal(contacts.count, 2);
    assert_vec3_near(tb_add(contacts.manifolds[0].normal, contacts.manifolds[1].normal), tb_v3(0, 1.6f, 0), 1e-5);
}

static void a_body_flying_past_a_corner_is_not_deflected(void **state) {
    (void)state;
    const tb_compound *obstacles[] = {body(box(1, 1, 1)), body(box_hull(1, 1, 1)), body(sphere(1)),
                                      body(grid(1, 2, 0))};
    const tb_compound *fliers[] = {body(sphere(0.1f)), body(box(0.1f, 0.1f, 0.1f)), body(capsule(0.1f, 0.1f))};
    for (int trial = 0; trial < 12; trial++) {
        tb_vec3 travel = {0, -6, 0};
        assert_int_equal(collide(obstacles[trial % 4], fliers[trial / 4], at(1.11f, 3, 0), travel).count, 0);
        assert_int_equal(collide(obstacles[trial % 4], fliers[trial / 4], at(1.05f, 3, 0), travel).count, 1);
    }
}

static void a_fast_ball_on_a_slope_is_stopped_by_the_next_one(void **state) {
    (void)state;
    const float slopes[] = {0.02f, 0.5f};
    for (int index = 0; index < 2; index++) {
        float slope = slopes[index];
        tb_vec3 far_normal = tb_normalize(tb_v3(-slope, 1, 0));
        tb_vec3 start = tb_add_scaled(tb_v3(-1, slope, 0.1f), tb_normalize(tb_v3(slope, 1, 0)), 0.025f);
        tb_pair_contacts contacts = collide(body(grid(8, 1, slope)), body(sphere(0.025f)),
                                            at(start.x, start.y, start.z), tb_v3(3, -3 * slope, 0));
        assert_int_equal(contacts.count, 2);
        const tb_manifold *ahead = &contacts.manifolds[contacts.manifolds[0].normal.x > 0];
        assert_vec3_near(ahead->normal, far_normal, 1e-5);
        assert_near(ahead->points[0].separation, tb_dot(far_normal, start) - 0.025, 1e-5);
    }
}

static void a_low_ball_may_not_dive_through_the_triangles_ahead(void **state) {
    (void)state;
    tb_pair_contacts contacts =
        collide(body(grid(8, 0.25f, 0)), body(sphere(0.025f)), at(-1.2f, 0.012f, 0.1f), tb_v3(2, -0.02f, 0));
    bool is_held = false;
    for (int index = 0; index < contacts.count; index++) {
        is_held |= contacts.manifolds[index].normal.y > 0.999f && contacts.manifolds[index].points[0].separation <= 0;
    }
    assert_true(is_held);
}

static void a_sunk_body_may_slide_but_not_pass_through(void **state) {
    (void)state;
    tb_pair pair = {body(grid(8, 0.5f, 0)), body(box(0.25f, 0.25f, 0.25f)), at(-1, 0.2f, 0.1f), {2, -0.01f, 0}, MARGIN};
    assert_near(tb_time_of_impact(&pair), 1, 0);
    pair.travel.y = -1;
    assert_near(tb_time_of_impact(&pair), 0, 0);
    pair.b_in_a.position.y = 0.73f;
    assert_near(tb_time_of_impact(&pair), 0.5, 1e-3);
}

static void a_cylinder_lies_on_a_line_and_stands_on_its_rim(void **state) {
    (void)state;
    tb_collider slabs[] = {placed(box(5, 1, 5), tb_v3(0, -1, 0)), placed(box_hull(5, 1, 5), tb_v3(0, -1, 0))};
    const tb_compound *grounds[] = {body(ground_plane()), body_of(&slabs[0], 1), body_of(&slabs[1], 1),
                                    body(grid(4, 3, 0))};
    const tb_compound *drum = body(cylinder(0.4f, 0.7f));
    for (int trial = 0; trial < 40; trial++) {
        tb_transform pose = lying(0.399f);
        pose.rotation = tb_quat_mul(pose.rotation, tb_quat_from_axis_angle(up, (float)trial));
        pose.position.z = 0.3f;
        tb_pair_contacts contacts = collide(grounds[trial % 4], drum, pose, still);
        check_rests(&contacts, 2, -0.001f, 1e-6f);
        assert_vec3_near(tb_abs(contacts.manifolds[0].points[1].on_b), tb_v3(0.7f, 0.001f, 0.3f), 1e-5);

        pose = (tb_transform){{1, 0.699f, 1}, tb_quat_from_axis_angle(up, (float)trial)};
        contacts = collide(grounds[trial % 4], drum, pose, still);
        check_rests(&contacts, 4, -0.001f, 1e-6f);
        for (int index = 0; index < 4; index++) {
            assert_near(tb_distance(contacts.manifolds[0].points[index].on_b, tb_v3(1, -0.001f, 1)), 0.4, 1e-5);
        }
    }
}

static void colliders_meet_only_if_both_filters_agree(void **state) {
    (void)state;
    for (int trial = 0; trial < 4; trial++) {
        tb_collider one = placed(box(1, 1, 1), still);
        tb_collider other = placed(sphere(1), still);
        one.filter = (tb_filter){1, trial & 1 ? 2 : 1};
        other.filter = (tb_filter){2, trial & 2 ? 1 : 2};
        tb_pair pair = {body_of(&one, 1), body_of(&other, 1), at(0, 3, 0), {0, -2, 0}, MARGIN};
        assert_int_equal(collide_hinted(&pair, &(tb_pair_hint){{0}}).count, trial == 3);
        assert_int_equal(tb_time_of_impact(&pair) < 1, trial == 3);
        one.is_sensor = true;
        pair.a = body_of(&one, 1);
        assert_int_equal(tb_sense(&pair), trial == 3);
    }
}

static void a_thin_sensor_notices_a_fast_body_and_does_not_stop_it(void **state) {
    (void)state;
    const tb_shape shapes[] = {box(1, 0.001f, 1),
                               box_hull(1, 0.001f, 1),
                               cylinder(1, 0.001f),
                               grid(2, 1, 0),
                               sphere(0.01f),
                               capsule(0.01f, 0.01f),
                               tapered_capsule(0.01f, 0.02f, 0.01f),
                               ground_plane()};
    const tb_compound *bullet = body(cylinder(0.02f, 0.02f));
    for (size_t index = 0; index < sizeof shapes / sizeof *shapes; index++) {
        tb_collider sensor = placed(shapes[index], still);
        sensor.is_sensor = true;
        tb_pair pair = {body_of(&sensor, 1), bullet, at(0, 5, 0), {0, -10, 0}, MARGIN};
        assert_true(tb_sense(&pair));
        assert_int_equal(collide_hinted(&pair, &(tb_pair_hint){{0}}).count, 0);
        assert_near(tb_time_of_impact(&pair), 1, 0);
        pair.travel.y = -4.9f;
        assert_false(tb_sense(&pair));
        assert_false(tb_sense(&(tb_pair){bullet, pair.a, at(0, 0, 0), still, MARGIN}));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(spheres_touch_on_the_line_of_their_centres, release_bodies),
        cmocka_unit_test_teardown(exactly_stacked_cubes_touch_at_their_four_corners, release_bodies),
        cmocka_unit_test_teardown(small_bodies_rest_exactly_on_a_kilometre_of_any_ground, release_bodies),
        cmocka_unit_test_teardown(a_capsule_along_another_touches_at_both_ends_of_their_overlap, release_bodies),
        cmocka_unit_test_teardown(a_cylinder_lies_on_a_line_and_stands_on_its_rim, release_bodies),
        cmocka_unit_test_teardown(colliders_meet_only_if_both_filters_agree, release_bodies),
        cmocka_unit_test_teardown(a_thin_sensor_notices_a_fast_body_and_does_not_stop_it, release_bodies),
        cmocka_unit_test_teardown(a_table_has_one_manifold_for_each_material_of_its_legs, release_bodies),
        cmocka_unit_test_teardown(compounds_touch_where_their_parts_do, release_bodies),
        cmocka_unit_test_teardown(nothing_catches_on_the_seams_of_a_flat_floor, release_bodies),
        cmocka_unit_test_teardown(a_step_higher_than_the_slop_stops_a_sliding_box, release_bodies),
        cmocka_unit_test_teardown(a_body_sunk_in_a_mesh_is_pushed_to_the_side_of_its_centre, release_bodies),
        cmocka_unit_test_teardown(a_rod_that_pierces_a_small_sheet_is_pushed_back, release_bodies),
        cmocka_unit_test_teardown(a_ridge_and_a_valley_both_hold_a_body_up, release_bodies),
        cmocka_unit_test_teardown(a_body_flying_past_a_corner_is_not_deflected, release_bodies),
        cmocka_unit_test_teardown(a_fast_ball_on_a_slope_is_stopped_by_the_next_one, release_bodies),
        cmocka_unit_test_teardown(a_low_ball_may_not_dive_through_the_triangles_ahead, release_bodies),
        cmocka_unit_test_teardown(a_sunk_body_may_slide_but_not_pass_through, release_bodies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
