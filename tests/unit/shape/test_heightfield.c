// A heightfield against a mesh of the same triangles.
#include "tests/unit/check.h"

#include "sim/shape/shape.h"

#include <string.h>

enum {
    ROWS = 35,
    COLUMNS = 49,
    TRIANGLES = 2 * (ROWS - 1) * (COLUMNS - 1),
};

#define CELL 0.3f

static tb_shape field, mesh;

// Hills, with a level stretch at one end.
static int make_terrain(void **state) {
    (void)state;
    static float heights[ROWS * COLUMNS];
    static tb_vec3 vertices[ROWS * COLUMNS];
    static uint32_t indices[3 * TRIANGLES];
    uint64_t seed = 1;
    uint32_t *next = indices;
    for (uint32_t index = 0; index < ROWS * COLUMNS; index++) {
        uint32_t row = index / COLUMNS;
        uint32_t column = index % COLUMNS;
        heights[index] = column > 30 ? 0 : tb_sin(0.1f * (float)(row + column)) + random_between(&seed, -0.1f, 0.1f);
        vertices[index] = tb_v3((float)column * CELL, heights[index], (float)row * CELL);
        const uint32_t cell[6] = {index, index + COLUMNS, index + COLUMNS + 1, index, index + COLUMNS + 1, index + 1};
        for (int corner = 0; corner < 6 && row + 1 < ROWS && column + 1 < COLUMNS; corner++) {
            *next++ = cell[corner];
        }
    }
    field =
        (tb_shape){.kind = TB_HEIGHTFIELD, .heightfield = tb_heightfield_create(ROWS, COLUMNS, CELL, heights, NULL)};
    tb_mesh *triangles = tb_mesh_create(vertices, (size_t)ROWS * COLUMNS, indices, TRIANGLES, NULL);
    mesh = (tb_shape){.kind = TB_MESH, .mesh = {triangles, {1, 1, 1}}};
    return !field.heightfield || !triangles;
}

static int release_terrain(void **state) {
    (void)state;
    tb_heightfield_release(field.heightfield);
    tb_mesh_release(mesh.mesh.mesh);
    return 0;
}

static tb_vec3 random_place(uint64_t *seed) {
    return tb_add(tb_mul(random_point(seed, 1), tb_v3(9, 2.5f, 7)), tb_v3(7, 0, 5));
}

static bool add_to_sum(void *context, const tb_triangle *triangle) {
    uint64_t seed = triangle->index << 6 | triangle->front_ridges << 3 | triangle->back_ridges;
    *(uint64_t *)context += tb_hash_bytes(seed, triangle->vertices, sizeof triangle->vertices);
    return true;
}

static void a_box_finds_the_triangles_and_ridges_of_the_mesh(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int trial = 0; trial < 2000; trial++) {
        tb_vec3 center = random_place(&seed);
        tb_aabb box = tb_aabb_around(center, tb_abs(random_point(&seed, trial % 50 ? 1 : 30)));
        uint64_t sums[2] = {0, 0};
        tb_visit_triangles(&field, box, add_to_sum, &sums[0]);
        tb_visit_triangles(&mesh, box, add_to_sum, &sums[1]);
        assert_int_equal(sums[0], sums[1]);
    }
}

static void rays_hit_where_they_hit_the_mesh_unless_they_start_in_the_ground(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int trial = 0; trial < 20000; trial++) {
        tb_ray ray = {.origin = random_place(&seed), .max_distance = trial % 2 ? INFINITY : 3};
        ray.direction = trial % 5 ? random_direction(&seed) : tb_scale(tb_axis(trial % 3), trial % 4 ? -1 : 1);
        tb_ray_hit hit;
        tb_ray_hit expected;
        bool has_hit = tb_shape_raycast(&field, ray, &hit);
        if (ray.origin.y >= tb_shape_bounds(&field, TB_TRANSFORM_IDENTITY).min.y &&
            tb_shape_raycast(&mesh, (tb_ray){ray.origin, {0, 1, 0}, 10}, &expected)) {
            assert_true(has_hit && hit.distance == 0);
            continue;
        }
        assert_int_equal(has_hit, tb_shape_raycast(&mesh, ray, &expected));
        if (has_hit) {
            assert_near((hit.distance - expected.distance) * tb_dot(hit.normal, ray.direction), 0, 1e-5);
            assert_int_equal(hit.triangle, expected.triangle);
            assert_vec3_near(hit.normal, expected.normal, 1e-5);
        }
    }
}

static void no_ray_slips_through_a_vertex(void **state) {
    (void)state;
    uint64_t seed = 4;
    for (int index = 0; index < ROWS * COLUMNS; index++) {
        int row = index / COLUMNS;
        int column = index % COLUMNS;
        bool is_rim = row % (ROWS - 1) == 0 || column % (COLUMNS - 1) == 0;
        tb_vec3 vertex = {(float)column * CELL, field.heightfield->heights[index], (float)row * CELL};
        tb_vec3 back = tb_normalize(tb_add(tb_axis(1), random_point(&seed, is_rim ? 0 : 0.05f)));
        tb_ray_hit hit;
        assert_true(tb_shape_raycast(&field, (tb_ray){tb_add_scaled(vertex, back, 5), tb_negate(back), 9}, &hit));
        assert_near(hit.distance, 5, 1e-4);
    }
}

static void a_bad_grid_is_named(void **state) {
    (void)state;
    const float heights[4] = {0, 0, NAN, 0};
    tb_error error;
    assert_null(tb_heightfield_create(1, 4, 1, heights, &error));
    assert_non_null(strstr(error.message, "rows"));
    assert_null(tb_heightfield_create(2, 2, 0, heights, &error));
    assert_non_null(strstr(error.message, "cell_size"));
    assert_null(tb_heightfield_create(2, 2, 1, heights, &error));
    assert_non_null(strstr(error.message, "heights[2]"));
    assert_null(tb_heightfield_create(1U << 16, 1U << 16, 1, heights, &error));
    assert_int_equal(error.code, TB_TOO_LARGE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_finds_the_triangles_and_ridges_of_the_mesh),
        cmocka_unit_test(rays_hit_where_they_hit_the_mesh_unless_they_start_in_the_ground),
        cmocka_unit_test(no_ray_slips_through_a_vertex),
        cmocka_unit_test(a_bad_grid_is_named),
    };
    return cmocka_run_group_tests(tests, make_terrain, release_terrain);
}
