// The primitive shapes.
#include "tests/unit/check.h"

#include "sim/shape/taper.h"

#include <string.h>

static const tb_shape solids[] = {
    {.kind = TB_SPHERE, .sphere = {0.8f}},
    {.kind = TB_CAPSULE, .capsule = {0.4f, 0.6f}},
    {.kind = TB_BOX, .box = {{0.5f, 1, 0.75f}}},
    {.kind = TB_CYLINDER, .cylinder = {0.9f, 0.5f}},
    {.kind = TB_TAPERED_CAPSULE, .tapered_capsule = {0.2f, 0.6f, 0.4f}},
    {.kind = TB_TAPERED_CAPSULE, .tapered_capsule = {0.5f, 0.05f, 0.5f}},
    {.kind = TB_TAPERED_CAPSULE, .tapered_capsule = {0.8f, 0.3f, 0.2f}},
    {.kind = TB_PLANE, .plane = {{0.6f, 0.8f, 0}, -0.5f}},
};

enum {
    SOLID_COUNT = sizeof solids / sizeof *solids,
    PLANE = SOLID_COUNT - 1,
};

// The least level of the balls from one end to the other. It is convex in the share, so thirds can be thrown away.
static float taper_level(tb_tapered_capsule capsule, tb_vec3 point) {
    double shares[2] = {0, 1};
    double levels[2];
    for (int round = 0; round < 32; round++) {
        double thirds[2] = {(2 * shares[0] + shares[1]) / 3, (shares[0] + 2 * shares[1]) / 3};
        for (int side = 0; side < 2; side++) {
            double rise = point.y - capsule.half_height * (2 * thirds[side] - 1);
            levels[side] = sqrt(point.x * point.x + point.z * point.z + rise * rise) - capsule.radius_bottom -
                           (capsule.radius_top - capsule.radius_bottom) * thirds[side];
        }
        shares[levels[0] < levels[1]] = thirds[levels[0] < levels[1]];
    }
    return (float)levels[0];
}

// Negative inside, and never more than the distance outside.
static float level_at(const tb_shape *shape, tb_vec3 point) {
    switch (shape->kind) {
    case TB_SPHERE:
        return tb_length(point) - shape->sphere.radius;
    case TB_CAPSULE:
        point.y = tb_maxf(fabsf(point.y) - shape->capsule.half_height, 0);
        return tb_length(point) - shape->capsule.radius;
    case TB_TAPERED_CAPSULE:
        return taper_level(shape->tapered_capsule, point);
    case TB_CYLINDER:
        return tb_maxf(hypotf(point.x, point.z) - shape->cylinder.radius, fabsf(point.y) - shape->cylinder.half_height);
    case TB_BOX:
        return tb_largest(tb_sub(tb_abs(point), shape->box.half_extents));
    default:
        return tb_dot(shape->plane.normal, point) - shape->plane.offset;
    }
}

static void mass_and_inertia_match_a_sum_over_cells(void **state) {
    (void)state;
    enum {
        SIDE = 120
    };
    const double cell = 2.0 / SIDE;
    for (int kind = 0; kind < PLANE; kind++) {
        double mass = 0;
        double moment = 0;
        double about_x = 0;
        double about_y = 0;
        for (int i = 0; i < SIDE * SIDE * SIDE / 4; i++) { // a quarter, since all are symmetric in x and z
            int layer = i / SIDE / (SIDE / 2);
            tb_vec3 p = tb_add_scaled(tb_splat(cell / 2 - 1), tb_v3(i / SIDE % (SIDE / 2), i % SIDE, layer), cell);
            double part = level_at(&solids[kind], p) < 0 ? 4 * 500 * cell * cell * cell : 0;
            mass += part;
            moment += part * p.y;
            about_x += part * (p.y * p.y + p.z * p.z);
            about_y += part * (p.x * p.x + p.z * p.z);
        }
        tb_mass actual = tb_shape_mass(&solids[kind], 500);
        assert_near(actual.mass, mass, 0.005 * mass);
        assert_near(actual.center.y, moment / mass, 0.002);
        assert_near(actual.inertia.x.x, about_x - moment * moment / mass, 0.005 * about_x);
        assert_near(actual.inertia.y.y, about_y, 0.005 * about_y);
    }
    assert_near(tb_shape_mass(&solids[PLANE], 500).mass, 0, 0);
}

static void a_tapered_capsule_is_centred_on_its_mass(void **state) {
    (void)state;
    for (int index = 0; index < SOLID_COUNT; index++) {
        if (solids[index].kind == TB_TAPERED_CAPSULE) {
            tb_taper taper = tb_taper_of(solids[index].tapered_capsule);
            assert_near(tb_taper_centroid(&taper), tb_shape_mass(&solids[index], 1).center.y, 1e-6);
        }
    }
}

static void ball_has_two_fifths_of_its_mass_at_its_radius(void **state) {
    (void)state;
    tb_mass mass = tb_shape_mass(&(tb_shape){.kind = TB_SPHERE, .sphere = {2}}, 3);
    assert_near(mass.mass, 32 * M_PI, 1e-4);
    assert_near(mass.inertia.z.z, 0.4 * 32 * M_PI * 4, 1e-4);
}

static void rays_stop_where_they_first_meet_the_surface(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 16000; round++) {
        const tb_shape *shape = &solids[round % SOLID_COUNT];
        tb_ray ray = {.origin = random_point(&seed, 1.6f), .max_distance = 2};
        ray.direction = round % 5 ? random_direction(&seed) : tb_axis(round % 3);
        tb_ray_hit hit = {.distance = ray.max_distance};
        bool has_hit = tb_shape_raycast(shape, ray, &hit);
        if (level_at(shape, ray.origin) < 0) {
            assert_true(has_hit && hit.distance == 0);
            continue;
        }
        for (int step = 0; step <= 25; step++) {
            assert_true(level_at(shape, tb_add_scaled(ray.origin, ray.direction, hit.distance * step / 25)) > -1e-5f);
        }
        if (has_hit) {
            tb_vec3 point = tb_add_scaled(ray.origin, ray.direction, hit.distance);
            assert_near(level_at(shape, point), 0, 1e-5);
            assert_near(level_at(shape, tb_add(point, hit.normal)), 1, 1e-4);
        }
    }
}

static void distant_ray_hits_a_small_ball(void **state) {
    (void)state;
    tb_ray_hit hit;
    assert_true(tb_shape_raycast(&solids[0], (tb_ray){{1e5f, 0.48f, 0}, {-1, 0, 0}, INFINITY}, &hit));
    assert_vec3_near(hit.normal, tb_v3(0.8f, 0.6f, 0), 1e-4);
    assert_false(tb_shape_raycast(&solids[0], (tb_ray){{1e5f, 0.81f, 0}, {-1, 0, 0}, INFINITY}, &hit));
}

static void bounds_hold_every_point_inside(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 40000; round++) {
        tb_transform pose = {.position = random_point(&seed, 10)};
        pose.rotation = random_rotation(&seed);
        tb_vec3 local = random_point(&seed, round % SOLID_COUNT == PLANE ? 1e6f : 1);
        tb_vec3 point = tb_transform_point(pose, local);
        assert_true(level_at(&solids[round % SOLID_COUNT], local) > -1e-4f ||
                    tb_aabb_contains(tb_shape_bounds(&solids[round % SOLID_COUNT], pose), (tb_aabb){point, point}));
    }
}

static void level_plane_is_bounded_above(void **state) {
    (void)state;
    tb_shape ground = {.kind = TB_PLANE, .plane = {{0, 1, 0}, 2}};
    assert_near(tb_shape_bounds(&ground, (tb_transform){{7, 1, 7}, TB_QUAT_IDENTITY}).max.y, 3, 0);
}

static void bad_size_is_named(void **state) {
    (void)state;
    tb_error error;
    assert_false(tb_shape_check(&(tb_shape){.kind = TB_BOX, .box = {{1, NAN, 1}}}, &error));
    assert_non_null(strstr(error.message, "box: half_extents[1]"));
    assert_false(tb_shape_check(&(tb_shape){.kind = TB_CAPSULE, .capsule = {1, -1}}, &error));
    assert_non_null(strstr(error.message, "half_height"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mass_and_inertia_match_a_sum_over_cells),
        cmocka_unit_test(a_tapered_capsule_is_centred_on_its_mass),
        cmocka_unit_test(ball_has_two_fifths_of_its_mass_at_its_radius),
        cmocka_unit_test(rays_stop_where_they_first_meet_the_surface),
        cmocka_unit_test(distant_ray_hits_a_small_ball),
        cmocka_unit_test(bounds_hold_every_point_inside),
        cmocka_unit_test(level_plane_is_bounded_above),
        cmocka_unit_test(bad_size_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
