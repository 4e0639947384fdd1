// Convex hulls.
#include "tests/unit/check.h"

#include "sim/shape/precise.h"
#include "sim/shape/shape.h"

#include <string.h>

static tb_vec3 cloud[4000];

static tb_vec3 corner_of(const tb_hull *hull, const tb_hull_face *face, int corner) {
    return hull->vertices[face->corners[corner % face->corner_count]];
}

// Each edge is walked once in each direction.
static void assert_edges_pair_up(const tb_hull *hull) {
    static uint8_t walks[TB_HULL_MAX_VERTICES][TB_HULL_MAX_VERTICES];
    memset(walks, 0, sizeof walks);
    for (int pass = 0; pass < 2; pass++) {
        for (int index = 0; index < hull->face_count; index++) {
            tb_hull_face face = tb_hull_face_at(hull, index);
            for (int i = 0; i < face.corner_count; i++) {
                int from = face.corners[i];
                int to = face.corners[(i + 1) % face.corner_count];
                assert_int_equal(pass == 0 ? ++walks[from][to] : walks[to][from], 1);
            }
        }
    }
}

// How far a vertex may be from where exact arithmetic would put it.
static float slack_of(const tb_hull *hull) {
    float reach = tb_largest(tb_max(tb_abs(hull->bounds.min), tb_abs(hull->bounds.max)));
    return 2e-4f * hull->outer_radius + 16 * FLT_EPSILON * reach;
}

static void assert_closed_and_convex(const tb_hull *hull) {
    assert_non_null(hull);
    assert_int_equal(hull->vertex_count - hull->edge_count + hull->face_count, 2);
    assert_true(hull->volume > 0 && hull->inner_radius > 0);
    assert_edges_pair_up(hull);
    float slack = slack_of(hull);
    for (int index = 0; index < hull->face_count; index++) {
        const tb_hull_face found = tb_hull_face_at(hull, index);
        const tb_hull_face *face = &found;
        assert_near(tb_length(face->normal), 1, 1e-6);
        for (int i = 0; i < hull->vertex_count; i++) {
            assert_true(tb_dot(face->normal, hull->vertices[i]) <= face->offset);
        }
        for (int i = 0; i < face->corner_count; i++) {
            tb_vec3 corner = corner_of(hull, face, i);
            assert_near(tb_dot(face->normal, corner), face->offset, slack);
            tb_precise turn = tb_precise_area(tb_widen(corner), tb_widen(corner_of(hull, face, i + 1)),
                                              tb_widen(corner_of(hull, face, i + 2)));
            assert_true(tb_precise_dot(turn, tb_widen(face->normal)) > -1e-4 * slack * hull->outer_radius);
        }
    }
}

static void assert_encloses(const tb_hull *hull, const tb_vec3 *points, size_t count, float slack) {
    for (size_t i = 0; i < count; i++) {
        for (int face = 0; face < hull->face_count; face++) {
            assert_true(tb_dot(tb_hull_face_at(hull, face).normal, points[i]) <=
                        tb_hull_face_at(hull, face).offset + slack);
        }
    }
}

static tb_hull *valid_hull(size_t count, int max_vertices) {
    tb_hull *hull = tb_hull_create(cloud, count, max_vertices, NULL);
    assert_closed_and_convex(hull);
    assert_in_range(hull->vertex_count, 4, max_vertices);
    return hull;
}

static size_t fill_lattice(int side, tb_vec3 half, tb_transform pose) {
    int count = side * side * side;
    for (int i = 0; i < count; i++) {
        int layer = i / side / side;
        tb_vec3 unit = tb_sub(tb_scale(tb_v3(i % side, i / side % side, layer), 2.0f / (side - 1)), tb_splat(1));
        cloud[i] = tb_transform_point(pose, tb_mul(unit, half));
    }
    return (size_t)count;
}

static void turned_lattice_gives_six_quads(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 400; round++) {
        tb_transform pose = {.position = random_point(&seed, round % 2 ? 1000 : 1)};
        pose.rotation = round % 10 ? random_rotation(&seed) : TB_QUAT_IDENTITY;
        tb_hull *hull = valid_hull(fill_lattice(2 + round % 7, tb_v3(1, 0.5f, 2), pose), round % 3 ? 256 : 8);
        assert_int_equal(hull->vertex_count, 8);
        assert_int_equal(hull->face_count, 6);
        assert_near(hull->volume, 8, 0.01);
        assert_vec3_near(hull->centroid, pose.position, 1e-3);
        tb_hull_release(hull);
    }
}

static void turned_box_has_the_inertia_of_a_box(void **state) {
    (void)state;
    uint64_t seed = 2;
    tb_transform pose = {{5, -3, 2}, random_rotation(&seed)};
    tb_hull *hull = valid_hull(fill_lattice(2, tb_v3(1, 2, 3), pose), 8);
    tb_mat3 expected = tb_mat3_rotate_tensor(pose.rotation, tb_mat3_diagonal(tb_v3(16 * 13, 16 * 10, 16 * 5)));
    assert_vec3_near(hull->inertia.x, expected.x, 1e-3);
    assert_vec3_near(hull->inertia.y, expected.y, 1e-3);
    assert_vec3_near(hull->inertia.z, expected.z, 1e-3);
    assert_near(hull->inner_radius, 1, 1e-5);
    assert_near(hull->outer_radius, sqrt(14), 1e-5);
    tb_hull_release(hull);
}

static void tessellated_cylinder_has_two_caps_and_a_quad_for_each_side(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int sides = 3; sides <= 128; sides++) {
        tb_quat turn = random_rotation(&seed);
        for (int i = 0; i < 10 * sides; i++) {
            int ring = i / sides;
            float angle = 2 * TB_PI * (i % sides) / sides;
            float radius = ring < 5 ? 1 : 0.5f;
            cloud[i] = tb_rotate(turn, tb_v3(radius * tb_cos(angle), 0.5f * (ring % 5), radius * tb_sin(angle)));
        }
        tb_hull *hull = valid_hull(10 * (size_t)sides, 256);
        assert_int_equal(hull->vertex_count, 2 * sides);
        assert_int_equal(hull->face_count, sides + 2);
        tb_hull_release(hull);
    }
}

static void any_cloud_gives_a_solid_that_encloses_it(void **state) {
    (void)state;
    static const float spans[] = {1, 1, 0.1f, 1e-3f, 1e-4f, 2e-5f, 1e-6f, 0};
    uint64_t seed = 4;
    for (int round = 0; round < 4000; round++) {
        size_t count = 3 + random_bits(&seed) % 120;
        float size = round % 5 ? 1 : round % 2 ? 0.05f : 3000;
        tb_vec3 half = tb_scale(tb_v3(1, spans[round % 8], spans[round / 8 % 8]), size);
        tb_transform pose = {.position = random_point(&seed, round % 7 ? 0 : 2000 * size / 3)};
        pose.rotation = round % 11 ? random_rotation(&seed) : TB_QUAT_IDENTITY;
        for (size_t i = 0; i < count; i++) {
            tb_vec3 point = round % 3 ? random_point(&seed, 1) : random_direction(&seed);
            if (round % 3 == 1) { // many duplicates, and many points in a plane
                point = tb_v3(roundf(2 * point.x) / 2, roundf(2 * point.y) / 2, roundf(2 * point.z) / 2);
            }
            point.x = i < 2 ? 2.0f * i - 1 : point.x;
            cloud[i] = tb_transform_point(pose, tb_mul(point, half));
        }
        tb_hull *hull = valid_hull(count, 256);
        assert_encloses(hull, cloud, count, 0.02f * size + slack_of(hull));
        if (half.y >= 0.1f * size && half.z >= 0.1f * size) {
            assert_encloses(hull, cloud, count, 2 * slack_of(hull));
        }
        tb_hull_release(hull);
        tb_hull_release(valid_hull(count, 4 + round % 20));
    }
}

static void flat_square_becomes_a_thin_box(void **state) {
    (void)state;
    tb_hull *hull = valid_hull(fill_lattice(4, tb_v3(1, 0, 1), TB_TRANSFORM_IDENTITY), 256);
    assert_int_equal(hull->face_count, 6);
    assert_vec3_near(hull->bounds.max, tb_v3(1, 0, 1), 0.005);
    assert_vec3_near(hull->centroid, tb_splat(0), 1e-6);
    tb_hull_release(hull);
}

static void million_points_on_a_ball_keep_its_volume(void **state) {
    (void)state;
    enum {
        COUNT = 1000000
    };
    uint64_t seed = 5;
    tb_vec3 *points = test_malloc(COUNT * sizeof *points);
    for (int i = 0; i < COUNT; i++) {
        points[i] = random_direction(&seed);
    }
    tb_hull *hull = tb_hull_create(points, COUNT, 256, NULL);
    assert_closed_and_convex(hull);
    assert_near(hull->volume, 4 * TB_PI / 3, 0.04 * 4 * TB_PI / 3);
    tb_hull_release(hull);
    test_free(points);
}

static void bad_points_are_refused(void **state) {
    (void)state;
    tb_error error;
    tb_vec3 points[] = {{1, 2, 3}, {1, 2, 3}, {0, NAN, 0}};
    assert_null(tb_hull_create(points, 0, 8, &error));
    assert_null(tb_hull_create(points, 2, 8, &error));
    assert_non_null(strstr(error.message, "one place"));
    assert_null(tb_hull_create(points, 3, 8, &error));
    assert_non_null(strstr(error.message, "point 2"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(turned_lattice_gives_six_quads),
        cmocka_unit_test(turned_box_has_the_inertia_of_a_box),
        cmocka_unit_test(tessellated_cylinder_has_two_caps_and_a_quad_for_each_side),
        cmocka_unit_test(any_cloud_gives_a_solid_that_encloses_it),
        cmocka_unit_test(flat_square_becomes_a_thin_box),
        cmocka_unit_test(million_points_on_a_ball_keep_its_volume),
        cmocka_unit_test(bad_points_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
