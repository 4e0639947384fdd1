// Queries against closed forms.
#include "tests/unit/dynamics/query_shapes.h"

static void ball_cast_a_kilometre_meets_a_pebble_where_geometry_says(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        tb_world *world = world_of(ball(0.01f).shape, (tb_transform){{0, 0, 0}, random_rotation(&seed)});
        float miss = trial == 0 ? 0.01999f : random_between(&seed, 0, 0.0199f);
        double short_by = sqrt(0.02 * 0.02 - (double)miss * miss);
        tb_hit hit = cast(world, ball(0.01f).shape, at(-1000, miss, 0), tb_axis(0));
        assert_near(hit.distance, 1000 - short_by, 1e-4);
        assert_vec3_near(hit.normal, tb_v3((float)-short_by / 0.02f, miss / 0.02f, 0), 2e-3);
        assert_vec3_near(hit.point, tb_scale(hit.normal, 0.01f), 1e-6);
        assert_int_equal(cast(world, ball(0.01f).shape, at(-1000, 0.02001f, 0), tb_axis(0)).body, 0);

        hit = shoot(world, tb_v3(-1000, miss / 2, 0), tb_axis(0));
        assert_near(hit.distance, 1000 - short_by / 2, 1e-4);
        assert_vec3_near(hit.normal, tb_v3((float)-short_by / 0.02f, miss / 0.02f, 0), 1e-3);
        tb_world_destroy(world);
    }
}

static void small_shapes_graze_flat_ground_of_any_kind_at_the_right_distance(void **state) {
    (void)state;
    uint64_t seed = 2;
    const tb_shape grounds[] = {floor_plane().shape, block(2000, 1, 2000).shape, make_terrain(TB_MESH, &seed, 0, 100),
                                make_terrain(TB_HEIGHTFIELD, &seed, 0, 100)};
    for (size_t i = 0; i < TB_COUNT(grounds); i++) {
        tb_world *world = world_of(grounds[i], at(0, grounds[i].kind == TB_BOX ? -1 : 0, 0));
        for (int trial = 0; trial < 200; trial++) {
            tb_shape shape = make_convex(&seed, 0.01f);
            tb_transform pose = {{5, 1, random_between(&seed, 5, 500)}, random_rotation(&seed)};
            tb_vec3 direction = tb_normalize(tb_v3(1, -0.001f, random_between(&seed, 0, 0.5f)));
            tb_hit hit = cast(world, shape, pose, direction);
            assert_near(hit.distance, tb_shape_bounds(&shape, pose).min.y / -direction.y, 1e-3);
            assert_vec3_near(hit.normal, UP, 1e-5);
            assert_near(hit.point.y, 0, 1e-5);

            pose.position.y -= tb_shape_bounds(&shape, pose).min.y - 1e-4f;
            assert_int_equal(cast(world, shape, pose, tb_axis(0)).body, 0);
            release(shape);
        }
        tb_world_destroy(world);
    }
}

static void box_that_lands_on_a_seam_gets_the_surfaces_normal(void **state) {
    (void)state;
    uint64_t seed = 3;
    tb_world *world = world_of(make_terrain(TB_MESH, &seed, 0, 1), at(0, 0, 0));
    for (int way = -1; way <= 1; way++) {
        tb_vec3 step = {(float)way, -1, 0};
        tb_hit hit = cast(world, block(1, 1, 1).shape, at(6, 3, 6), tb_normalize(step));
        assert_near(hit.distance, 2 * tb_length(step), 1e-6);
        assert_vec3_near(hit.normal, UP, 1e-6);
    }
    tb_world_destroy(world);
}

static void start_inside_gives_no_distance_and_the_shortest_way_out(void **state) {
    (void)state;
    uint64_t seed = 4;
    const tb_shape solids[] = {floor_plane().shape,
                               block(9, 1, 9).shape,
                               {TB_CYLINDER, .cylinder = {9, 1}},
                               make_terrain(TB_HEIGHTFIELD, &seed, 0, 1)};
    for (size_t i = 0; i < TB_COUNT(solids); i++) {
        tb_world *world = world_of(solids[i], at(0, i == 1 || i == 2 ? -1 : 0, 0));
        for (int sunk = 0; sunk < 4; sunk++) {
            tb_transform pose = at(2, -0.1f * (float)sunk, 3);
            const tb_hit hits[] = {cast(world, block(0.1f, 0.1f, 0.1f).shape, pose, tb_axis(0)),
                                   cast(world, ball(0.1f).shape, pose, UP), closest(world, pose.position)};
            for (size_t j = 0; j < TB_COUNT(hits); j++) {
                assert_true(hits[j].distance == 0);
                assert_vec3_near(hits[j].normal, UP, 1e-3);
            }
            assert_vec3_near(hits[2].point, pose.position, 1e-6);
            assert_true(overlaps(world, ball(0.01f).shape, pose));
        }
        tb_world_destroy(world);
    }
}

static void shapes_with_one_centre_still_have_a_normal(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (int trial = 0; trial < 400; trial++) {
        tb_world *world = world_of(make_shape(trial % TB_SHAPE_KIND_COUNT, &seed, 1), at(0, 0, 0));
        tb_shape shape = make_convex(&seed, trial % 3 ? 1 : 1e-4f);
        const tb_hit hits[] = {cast(world, shape, at(0, 0, 0), UP), closest(world, tb_splat(0))};
        for (size_t i = 0; i < TB_COUNT(hits); i++) {
            assert_true(!hits[i].body || (tb_is_finite(hits[i].point) && fabsf(tb_length(hits[i].normal) - 1) < 1e-4f));
        }
        release(shape);
        tb_world_destroy(world);
    }
}

static void closest_points_of_a_box_and_a_cylinder_are_at_corner_and_rim(void **state) {
    (void)state;
    tb_world *world = world_of(block(1, 2, 3).shape, at(10, 0, 0));
    tb_hit hit = closest(world, tb_v3(13, 5, 9));
    assert_near(hit.distance, 7, 1e-6);
    assert_vec3_near(hit.point, tb_v3(11, 2, 3), 1e-6);
    assert_vec3_near(hit.normal, tb_scale(tb_v3(2, 3, 6), 1.0f / 7), 1e-6);
    tb_world_destroy(world);

    world = world_of((tb_shape){TB_CYLINDER, .cylinder = {2, 1}}, at(0, 0, 0));
    hit = closest(world, tb_v3(3, 5, 4));
    assert_near(hit.distance, 5, 1e-5);
    assert_vec3_near(hit.point, tb_v3(1.2f, 1, 1.6f), 2e-3);
    tb_world_destroy(world);
}

static void ray_lists_each_crossing_of_a_mesh(void **state) {
    (void)state;
    tb_vec3 vertices[30];
    uint32_t indices[30];
    for (uint32_t i = 0; i < 30; i++) {
        uint32_t floor = i / 3;
        vertices[i] = tb_v3(i % 3 == 1 ? 9 : -1, -(float)floor, i % 3 == 2 ? 9 : -1);
        indices[i] = i;
    }
    tb_shape floors = {TB_MESH, .mesh = {tb_mesh_create(vertices, 30, indices, 10, NULL), {1, 1, 1}}};
    tb_world *world = world_of(floors, at(0, 0, 0));
    tb_query_filter filter = tb_query_defaults();
    tb_hit hits[16];
    assert_int_equal(tb_world_raycast(world, (tb_ray){{0, 500, 0}, DOWN, 507}, &filter, hits, 16), 8);
    for (uint32_t i = 0; i < 8; i++) {
        assert_int_equal(hits[i].triangle, i);
        assert_near(hits[i].distance, 500 + i, 1e-4);
    }
    tb_world_destroy(world);
}

static void complex_query_sees_the_complex_colliders_where_there_are_any(void **state) {
    (void)state;
    uint64_t seed = 6;
    tb_world *world = make_world(0, true);
    tb_collider mesh = collider_of(make_terrain(TB_MESH, &seed, 0, 1));
    tb_body_options options = body_at(TB_STATIC, 0, 0, 0);
    options.complex = tb_compound_create(&mesh, 1, NULL);
    tb_body_id detailed = add_body(world, options, block(1, 1, 1));
    tb_body_id plain = add_body(world, body_at(TB_STATIC, 0, -5, 0), block(20, 1, 20));
    tb_compound_release(options.complex);
    release(mesh.shape);

    assert_near(shoot(world, tb_v3(0.25f, 9, 0.75f), DOWN).distance, 8, 1e-6);
    assert_int_equal(shoot(world, tb_v3(11.5f, 9, 11), DOWN).body, plain);
    tb_query_filter filter = tb_query_defaults();
    filter.complex = true;
    tb_hit hits[3];
    assert_int_equal(tb_world_raycast(world, (tb_ray){{11.25f, 9, 0.75f}, DOWN, FAR}, &filter, hits, 3), 2);
    assert_int_equal(hits[0].body, detailed);
    assert_int_equal(hits[0].triangle, 22);
    assert_int_equal(hits[1].body, plain);
    tb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ball_cast_a_kilometre_meets_a_pebble_where_geometry_says),
        cmocka_unit_test(small_shapes_graze_flat_ground_of_any_kind_at_the_right_distance),
        cmocka_unit_test(box_that_lands_on_a_seam_gets_the_surfaces_normal),
        cmocka_unit_test(start_inside_gives_no_distance_and_the_shortest_way_out),
        cmocka_unit_test(shapes_with_one_centre_still_have_a_normal),
        cmocka_unit_test(closest_points_of_a_box_and_a_cylinder_are_at_corner_and_rim),
        cmocka_unit_test(ray_lists_each_crossing_of_a_mesh),
        cmocka_unit_test(complex_query_sees_the_complex_colliders_where_there_are_any),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
