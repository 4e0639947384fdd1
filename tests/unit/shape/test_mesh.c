// Triangle meshes.
#include "tests/unit/check.h"

#include "sim/shape/shape.h"

#include <string.h>

enum {
    SIDE = 24,
    CORNERS = 6 * SIDE * SIDE,
};

static const tb_vec3 scales[] = {{1, 1, 1}, {2, 0.5f, 3}, {-1.3f, 0.7f, 1}, {-1, -2, -0.1f}};
static tb_vec3 soup[CORNERS];
static uint32_t indices[CORNERS];

static tb_mesh *mesh_of(const tb_vec3 *corners, size_t triangle_count) {
    for (uint32_t i = 0; i < CORNERS; i++) {
        indices[i] = i;
    }
    tb_mesh *mesh = tb_mesh_create(corners, 3 * triangle_count, indices, triangle_count, NULL);
    assert_non_null(mesh);
    return mesh;
}

static tb_mesh *make_hills(void) {
    static const int steps[6][2] = {{0, 0}, {0, 1}, {1, 1}, {0, 0}, {1, 1}, {1, 0}};
    for (int i = 0; i < CORNERS; i++) {
        int x = i / 6 % SIDE + steps[i % 6][0] - SIDE / 2;
        int z = i / 6 / SIDE + steps[i % 6][1] - SIDE / 2;
        soup[i] = tb_v3(0.7f * x, 0.3f * tb_sin(x) * tb_cos(z), 0.7f * z);
    }
    return mesh_of(soup, CORNERS / 3);
}

static bool count_upward(void *context, const tb_triangle *triangle) {
    const tb_vec3 *v = triangle->vertices;
    ((int *)context)[triangle->index] += tb_cross(tb_sub(v[1], v[0]), tb_sub(v[2], v[0])).y > 0 ? 1 : -1;
    return true;
}

static void visit_finds_the_overlapping_triangles_facing_outwards(void **state) {
    (void)state;
    uint64_t seed = 1;
    tb_mesh *mesh = make_hills();
    for (int round = 0; round < 400; round++) {
        tb_vec3 scale = scales[round % 4];
        tb_vec3 corner = tb_mul(soup[random_bits(&seed) % CORNERS], scale);
        tb_aabb box = tb_aabb_sweep((tb_aabb){corner, corner}, random_point(&seed, 3));
        int visits[CORNERS / 3] = {0};
        tb_mesh_visit(&(tb_scaled_mesh){mesh, scale}, box, count_upward, visits);
        for (int i = 0; i < CORNERS / 3; i++) {
            tb_aabb bounds = TB_AABB_EMPTY;
            for (int j = 0; j < 3; j++) {
                bounds = tb_aabb_include(bounds, tb_mul(soup[3 * i + j], scale));
            }
            assert_true(visits[i] == tb_aabb_overlaps(bounds, box) * (scale.y > 0 ? 1 : -1));
        }
    }
    tb_mesh_release(mesh);
}

// By the plane of the triangle and the side of each edge.
static float distance_to_triangle(tb_ray ray, const tb_vec3 *corners, tb_vec3 scale, tb_vec3 *normal) {
    tb_vec3 v[] = {tb_mul(corners[0], scale), tb_mul(corners[1], scale), tb_mul(corners[2], scale)};
    *normal = tb_normalize(tb_cross(tb_sub(v[1], v[0]), tb_sub(v[2], v[0])));
    float distance = tb_dot(tb_sub(v[0], ray.origin), *normal) / tb_dot(ray.direction, *normal);
    tb_vec3 point = tb_add_scaled(ray.origin, ray.direction, distance);
    for (int i = 0; i < 3; i++) {
        if (tb_dot(tb_cross(tb_sub(v[(i + 1) % 3], v[i]), tb_sub(point, v[i])), *normal) < 0) {
            return INFINITY;
        }
    }
    return distance >= 0 && distance <= ray.max_distance ? distance : INFINITY;
}

static void rays_hit_the_nearest_triangle(void **state) {
    (void)state;
    uint64_t seed = 2;
    tb_mesh *mesh = make_hills();
    for (int round = 0; round < 1000; round++) {
        tb_shape shape = {.kind = TB_MESH, .mesh = {mesh, scales[round % 4]}};
        tb_ray ray = {.origin = random_point(&seed, 2), .max_distance = 8};
        ray.direction = random_direction(&seed);
        tb_ray_hit nearest = {.distance = INFINITY};
        for (uint32_t i = 0; i < CORNERS / 3; i++) {
            tb_vec3 normal;
            float distance = distance_to_triangle(ray, &soup[3 * i], shape.mesh.scale, &normal);
            if (distance < nearest.distance) {
                nearest = (tb_ray_hit){distance, tb_scale(normal, tb_dot(normal, ray.direction) > 0 ? -1 : 1), i};
            }
        }
        tb_ray_hit hit;
        assert_int_equal(tb_shape_raycast(&shape, ray, &hit), isfinite(nearest.distance));
        if (isfinite(nearest.distance)) {
            assert_int_equal(hit.triangle, nearest.triangle);
            assert_near(hit.distance, nearest.distance, 1e-3);
            assert_vec3_near(hit.normal, nearest.normal, 1e-4);
        }
    }
    tb_mesh_release(mesh);
}

static void no_ray_slips_through_an_edge_or_a_vertex(void **state) {
    (void)state;
    uint64_t seed = 3;
    tb_mesh *mesh = make_hills();
    for (int round = 0; round < 100000; round++) {
        tb_shape shape = {.kind = TB_MESH, .mesh = {mesh, scales[round % 4]}};
        size_t first = random_bits(&seed) % (CORNERS / 3) * 3;
        tb_vec3 target = tb_lerp(soup[first], soup[first + 1], round % 3 ? 0 : random_between(&seed, 0, 1));
        tb_vec3 from = tb_add(target, tb_add(tb_v3(0, 20, 0), random_point(&seed, round % 5 ? 10 : 0)));
        tb_ray ray = {tb_mul(from, shape.mesh.scale), tb_normalize(tb_mul(tb_sub(target, from), shape.mesh.scale)),
                      INFINITY};
        tb_ray_hit hit;
        assert_true(tb_largest(tb_abs(target)) > 8 || tb_shape_raycast(&shape, ray, &hit));
    }
    tb_mesh_release(mesh);
}

static bool keep_first(void *context, const tb_triangle *triangle) {
    if (triangle->index == 0) {
        *(tb_triangle *)context = *triangle;
    }
    return true;
}

// A level triangle that faces up, with neighbours across its first edge whose far vertices are `wings`.
static void assert_ridges(const tb_vec3 *wings, size_t count, tb_vec3 scale, bool front, bool back) {
    for (int winding = 0; winding < 2; winding++) {
        tb_vec3 corners[9] = {{0, 0, 0}, {0, 0, 1}, {1, 0, 0}};
        for (size_t i = 0; i < count; i++) {
            corners[3 * i + 3] = corners[winding];
            corners[3 * i + 4] = corners[1 - winding];
            corners[3 * i + 5] = wings[i];
        }
        tb_scaled_mesh shape = {mesh_of(corners, 1 + count), scale};
        tb_triangle first = {0};
        tb_mesh_visit(&shape, tb_aabb_around(tb_splat(0), tb_splat(9)), keep_first, &first);
        int shared = scale.x < 0 ? 4 : 1;
        assert_int_equal(first.front_ridges, front ? 7 : 7 - shared);
        assert_int_equal(first.back_ridges, back ? 7 : 7 - shared);
        tb_mesh_release(shape.mesh);
    }
}

static void edge_is_a_ridge_from_the_side_where_it_sticks_out(void **state) {
    (void)state;
    tb_vec3 one = tb_splat(1);
    assert_ridges(NULL, 0, one, true, true);
    assert_ridges(&(tb_vec3){-1, -0.01f, 0}, 1, one, false, false);
    assert_ridges(&(tb_vec3){-1, -0.2f, 0}, 1, one, true, false);
    assert_ridges(&(tb_vec3){-1, 0.2f, 0}, 1, one, false, true);
    assert_ridges(&(tb_vec3){1, -0.01f, 0}, 1, one, true, false);
    assert_ridges(&(tb_vec3){-1, -0.2f, 0}, 1, tb_v3(-1, 1, 1), true, false);
}

static void uneven_scale_makes_and_flattens_ridges(void **state) {
    (void)state;
    assert_ridges(&(tb_vec3){-1, -0.01f, 0}, 1, tb_v3(1, 50, 1), true, false);
    assert_ridges(&(tb_vec3){-1, -0.2f, 0}, 1, tb_v3(50, 1, 1), false, false);
}

static void wall_under_a_floor_or_a_second_side_changes_no_ridge(void **state) {
    (void)state;
    assert_ridges((tb_vec3[]){{0, -1, 0}, {-1, 0, 0}}, 2, tb_splat(1), false, false);
    assert_ridges((tb_vec3[]){{2, 0, 0}, {-1, -1, 0}}, 2, tb_splat(1), true, false);
    assert_ridges(&(tb_vec3){2, 0, 0}, 1, tb_splat(1), true, true);
}

static void bad_meshes_are_refused(void **state) {
    (void)state;
    tb_error error;
    tb_vec3 points[] = {{0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {INFINITY, 0, 0}};
    assert_null(tb_mesh_create(points, 3, (uint32_t[]){0, 1, 9}, 1, &error));
    assert_non_null(strstr(error.message, "index 9"));
    assert_null(tb_mesh_create(points, 3, (uint32_t[]){0, 1, 2}, 1, &error));
    assert_non_null(strstr(error.message, "no triangle"));
    assert_null(tb_mesh_create(points, 4, (uint32_t[]){0, 1, 3}, 1, &error));
    assert_non_null(strstr(error.message, "vertex 3"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(visit_finds_the_overlapping_triangles_facing_outwards),
        cmocka_unit_test(rays_hit_the_nearest_triangle),
        cmocka_unit_test(no_ray_slips_through_an_edge_or_a_vertex),
        cmocka_unit_test(edge_is_a_ridge_from_the_side_where_it_sticks_out),
        cmocka_unit_test(uneven_scale_makes_and_flattens_ridges),
        cmocka_unit_test(wall_under_a_floor_or_a_second_side_changes_no_ridge),
        cmocka_unit_test(bad_meshes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
