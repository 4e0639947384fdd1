// Level sets, and the solids that meshes enclose.
#include "tests/unit/shape/solids.h"

static float distance_to(tb_shape shape, float x, float y, float z) {
    tb_vec3 normal;
    return tb_level_set_distance(&shape.level_set, tb_v3(x, y, z), &normal);
}

static void a_scaled_box_has_a_boxs_mass_however_it_is_wound(void **state) {
    (void)state;
    for (int round = 0; round < 4; round++) {
        soup *triangles = add_cuboid(empty_soup(), tb_v3(1, 2, 3), tb_splat(0.5f), 2);
        tb_shape shape = solid_of(round & 1 ? inside_out(triangles) : triangles, round & 2 ? 16 : 0);
        *(round & 2 ? &shape.level_set.scale : &shape.mesh.scale) = tb_v3(1, -2, 3);
        tb_mass mass = tb_shape_mass(&shape, 10);
        float slack = round & 2 ? 0.02f : 1e-5f;
        assert_near(mass.mass, 60, 60 * slack);
        assert_near(tb_distance(mass.center, tb_v3(1, -4, 9)), 0, slack);
        assert_near(mass.inertia.x.x, 65, 130 * slack);
        assert_near(mass.inertia.z.z, 25, 50 * slack);
        assert_near(mass.inertia.x.y, 0, 25 * slack);
    }
}

static void a_ring_has_a_toruss_mass(void **state) {
    (void)state;
    for (uint32_t resolution = 0; resolution <= 64; resolution += 64) {
        tb_shape shape = solid_of(ring(1, 0.3f, 40, 64), resolution);
        tb_mass mass = tb_shape_mass(&shape, 1);
        assert_near(mass.mass / (2 * TB_PI * TB_PI * 0.09f), 1, 0.02);
        assert_near(mass.inertia.y.y / mass.mass, 1 + 0.75 * 0.09, 0.01);
        assert_near(mass.inertia.x.x / mass.mass, 0.5 + 0.625 * 0.09, 0.01);
    }
}

static void a_rings_hole_stays_open_at_every_resolution(void **state) {
    (void)state;
    for (uint32_t resolution = 8; resolution <= 24; resolution++) {
        tb_shape shape = solid_of(ring(0.8f, 0.3f, 12, 24), resolution);
        tb_ray_hit hit;
        assert_false(tb_shape_raycast(&shape, (tb_ray){{0, 2, 0}, {0, -1, 0}, 9}, &hit));
    }
}

static void open_and_flat_meshes_weigh_as_shells(void **state) {
    (void)state;
    tb_shape sheet = solid_of(floor_sheet(1, 3), 0);
    tb_mass mass = tb_shape_mass(&sheet, 1);
    assert_near(mass.mass, 4 * 0.02, 1e-6);
    assert_near(mass.inertia.y.y / mass.mass, 8.0 / 12, 1e-5);
    tb_shape half_sphere = solid_of(bowl(1), 0);
    mass = tb_shape_mass(&half_sphere, 1);
    assert_near(mass.center.y, -0.5, 0.01);
    assert_near(mass.inertia.y.y / mass.mass, 2.0 / 3, 0.02);
}

static void distances_and_rays_match_a_sphere(void **state) {
    (void)state;
    tb_shape shape = solid_of(globe(1, 32), 32);
    shape.level_set.scale = tb_v3(2, -2, 2);
    for (int i = 0; i < 2000; i++) {
        tb_vec3 direction = tb_normalize(tb_v3(tb_sin((float)i), tb_sin(1.7f * (float)i + 1), tb_cos(2.3f * (float)i)));
        float radius = 1 + 0.002f * (float)i;
        tb_vec3 point = tb_scale(direction, radius);
        tb_vec3 normal;
        assert_near(tb_level_set_distance(&shape.level_set, point, &normal), radius - 2, radius < 2.2f ? 0.02 : 0.4);
        assert_true(tb_dot(normal, direction) > (radius < 2.2f ? 0.98f : 0.8f));
        assert_true(tb_level_set_clearance(&shape.level_set, point) < radius - 1.99f);
        tb_ray_hit hit;
        assert_true(tb_shape_raycast(&shape, (tb_ray){point, tb_negate(direction), 9}, &hit));
        assert_near(hit.distance, tb_maxf(radius - 2, 0), 0.02);
    }
}

static void signs_survive_holes_overlaps_and_stray_windings(void **state) {
    (void)state;
    soup *holed = add_cuboid(empty_soup(), tb_splat(0), tb_splat(1), 4);
    holed->count -= 2;
    tb_shape shape = solid_of(holed, 24);
    assert_near(distance_to(shape, 0, 0, 0), -1, 0.05);
    assert_near(tb_shape_mass(&shape, 1).mass, 8, 0.2);

    for (int shift = 1; shift <= 2; shift++) { // overlapping, and then sharing a face
        shape = solid_of(add_cuboid(cuboid(1, 1, 1), tb_v3((float)shift, 0, 0), tb_splat(1), 1), 24);
        assert_true(distance_to(shape, 0.6f, 0, 0) < 0 && distance_to(shape, 1, 0.1f, 0.2f) <= 0);
        assert_near(tb_shape_mass(&shape, 1).mass, 8 + 4 * shift, 0.2);
    }

    soup *mixed = globe(1, 12);
    mixed->count /= 2;
    inside_out(mixed)->count *= 2;
    assert_near(distance_to(solid_of(mixed, 24), 0.5f, 0, 0), -0.5, 0.03);
}

static void a_sealed_hollow_stays_empty(void **state) {
    (void)state;
    tb_shape shape = solid_of(add_cuboid(inside_out(cuboid(0.6f, 0.6f, 0.6f)), tb_splat(0), tb_splat(1), 1), 20);
    assert_near(distance_to(shape, 0.3f, 0, 0), 0.3, 0.01);
    assert_near(distance_to(shape, 0.9f, 0, 0), -0.1, 0.01);
}

static void walls_thinner_than_a_cell_remain(void **state) {
    (void)state;
    tb_shape shape = solid_of(bowl(1), 20);
    assert_true(distance_to(shape, 0, -0.5f, 0) > 0.3f);
    for (int i = 0; i < 500; i++) {
        tb_vec3 direction = tb_normalize(tb_v3(tb_sin((float)i), -0.1f - 0.004f * (float)i, tb_cos((float)i)));
        tb_ray_hit hit;
        assert_true(tb_shape_raycast(&shape, (tb_ray){{0, 0, 0}, direction, 9}, &hit));
        assert_near(hit.distance, 0.93, 0.05);
    }
    assert_true(distance_to(solid_of(floor_sheet(1, 1), 16), 0.3f, 0, 0.2f) < 0);
}

static void a_stored_grid_gives_the_same_shape_and_a_bad_one_is_refused(void **state) {
    (void)state;
    tb_shape shape = solid_of(ring(1, 0.3f, 8, 16), 12);
    tb_distance_grid grid = *tb_level_set_grid(shape.level_set.set);
    size_t count = (size_t)grid.counts[0] * grid.counts[1] * grid.counts[2];
    tb_shape copy = shape;
    copy.level_set.set = tb_level_set_from_grid(&grid, count, NULL);
    tb_mass masses[] = {tb_shape_mass(&shape, 1), tb_shape_mass(&copy, 1)};
    assert_memory_equal(&masses[0], &masses[1], sizeof *masses);
    tb_level_set_release(copy.level_set.set);

    tb_error error;
    assert_null(tb_level_set_from_grid(&grid, count - 1, &error));
    float values[27] = {0};
    grid = (tb_distance_grid){{3, 3, 3}, {0, 0, 0}, {1, 1, 1}, values};
    assert_null(tb_level_set_from_grid(&grid, 27, &error));
    values[13] = NAN;
    assert_null(tb_level_set_from_grid(&grid, 27, &error));
    values[13] = values[0] = -1;
    assert_null(tb_level_set_from_grid(&grid, 27, &error));
    const soup *box = cuboid(1, 1, 1);
    assert_null(tb_level_set_create(box->vertices, 36, box->indices, 12, 257, &error));
    assert_string_equal(error.message, "resolution is 257, but must be from 4 to 256");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scaled_box_has_a_boxs_mass_however_it_is_wound),
        cmocka_unit_test(a_ring_has_a_toruss_mass),
        cmocka_unit_test(a_rings_hole_stays_open_at_every_resolution),
        cmocka_unit_test(open_and_flat_meshes_weigh_as_shells),
        cmocka_unit_test(distances_and_rays_match_a_sphere),
        cmocka_unit_test(signs_survive_holes_overlaps_and_stray_windings),
        cmocka_unit_test(a_sealed_hollow_stays_empty),
        cmocka_unit_test(walls_thinner_than_a_cell_remain),
        cmocka_unit_test(a_stored_grid_gives_the_same_shape_and_a_bad_one_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, release_solids);
}
