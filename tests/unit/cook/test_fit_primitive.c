#include "tests/unit/check.h"

#include "sim/cook/fit_primitive.h"
#include "sim/scene/outline.h"

static const tb_shape_kind kinds[] = {TB_SPHERE, TB_BOX, TB_CAPSULE, TB_TAPERED_CAPSULE, TB_CYLINDER};
static tb_arena arena;

static int free_arena(void **state) {
    (void)state;
    tb_arena_free(&arena);
    return 0;
}

// Checks that the fit is a valid shape that holds every point, and returns its volume.
static float fitted_volume(tb_shape_kind kind, const tb_vec3 *points, size_t count, tb_fit_effort effort) {
    tb_primitive fit;
    tb_error error;
    if (!tb_fit_primitive(kind, points, count, 0.01f, effort, &arena, &fit, &error) ||
        !tb_shape_check(&fit.shape, &error)) {
        fail_msg("%s", error.message);
    }
    assert_int_equal(fit.shape.kind, kind);
    for (size_t i = 0; i < count; i++) {
        assert_true(tb_primitive_distance(&fit, points[i]) < 2e-5f);
    }
    return tb_shape_mass(&fit.shape, 1).mass;
}

static tb_shape random_shape(tb_shape_kind kind, uint64_t *seed) {
    float sizes[3];
    for (int i = 0; i < 3; i++) {
        sizes[i] = expf(random_between(seed, -3, 1));
    }
    switch (kind) {
    case TB_BOX:
        return (tb_shape){kind, .box = {{sizes[0], sizes[1], sizes[2]}}};
    case TB_CAPSULE:
        return (tb_shape){kind, .capsule = {sizes[0], sizes[1]}};
    case TB_TAPERED_CAPSULE:
        return (tb_shape){kind, .tapered_capsule = {sizes[0], sizes[1], sizes[2] + fabsf(sizes[0] - sizes[1]) * 0.6f}};
    case TB_CYLINDER:
        return (tb_shape){kind, .cylinder = {sizes[0], sizes[1]}};
    default:
        return (tb_shape){kind, .sphere = {sizes[0]}};
    }
}

static void points_on_a_turned_primitive_give_one_no_larger(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 300; round++) {
        tb_shape shape = random_shape(kinds[round % 5], &seed);
        tb_transform pose = {.position = random_point(&seed, 3)};
        pose.rotation = random_rotation(&seed);
        tb_outline outline;
        assert_true(tb_shape_outline(&shape, 8 + 4 * (round % 4), &arena, &outline));
        for (size_t i = 0; i < outline.vertices.count; i++) {
            outline.vertices.items[i] = tb_transform_point(pose, outline.vertices.items[i]);
        }
        float volume = fitted_volume(shape.kind, outline.vertices.items, outline.vertices.count, TB_FIT_QUICK);
        assert_near(volume / tb_shape_mass(&shape, 1).mass, 0.98, 0.03);
        tb_arena_reset(&arena);
    }
}

// Its smallest box touches no face of it, and is half the size of any that does.
static void tetrahedron_gets_the_cube_whose_corners_it_has(void **state) {
    (void)state;
    uint64_t seed = 2;
    tb_quat turn = random_rotation(&seed);
    tb_vec3 corners[] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
    for (int i = 0; i < 4; i++) {
        corners[i] = tb_rotate(turn, corners[i]);
    }
    assert_near(fitted_volume(TB_BOX, corners, 4, TB_FIT_THOROUGH), 8, 1e-3);
    assert_near(fitted_volume(TB_SPHERE, corners, 4, TB_FIT_THOROUGH), 4 * TB_PI * sqrt(3), 1e-3);
}

static void upright_box_keeps_its_exact_size_and_no_turn(void **state) {
    (void)state;
    tb_vec3 corners[8];
    for (int i = 0; i < 8; i++) {
        corners[i] = tb_v3(i & 1 ? 2 : 1, i & 2 ? 3 : 0, i & 4 ? 0.25f : 0);
    }
    tb_primitive fit;
    assert_true(tb_fit_primitive(TB_BOX, corners, 8, 0.01f, TB_FIT_THOROUGH, &arena, &fit, NULL));
    assert_vec3_near(fit.shape.box.half_extents, tb_v3(0.5f, 1.5f, 0.125f), 0);
    assert_vec3_near(fit.pose.position, tb_v3(1.5f, 1.5f, 0.125f), 0);
    assert_vec3_near(tb_quat_vector(fit.pose.rotation), tb_splat(0), 0);
}

static void thorough_fit_hardly_depends_on_how_a_cloud_is_turned(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int round = 0; round < 50; round++) {
        tb_vec3 points[2][40];
        tb_quat turn = random_rotation(&seed);
        size_t count = 5 + random_bits(&seed) % 36;
        for (size_t i = 0; i < count; i++) {
            points[0][i] = tb_mul(random_point(&seed, 1), tb_v3(1, 0.6f, 2));
            points[1][i] = tb_rotate(turn, points[0][i]);
        }
        tb_shape_kind kind = kinds[round % 5];
        float volume = fitted_volume(kind, points[0], count, TB_FIT_THOROUGH);
        assert_near(fitted_volume(kind, points[1], count, TB_FIT_THOROUGH) / volume, 1, 0.02);
        assert_true(volume <= 1.0001f * fitted_volume(kind, points[0], count, TB_FIT_QUICK));
    }
}

static void lines_and_sheets_get_thin_solids(void **state) {
    (void)state;
    const tb_vec3 square[] = {{0, 0, 0}, {0.6f, 0.8f, 0}, {0, 0, 1}, {0.6f, 0.8f, 1}};
    for (size_t i = 0; i < TB_COUNT(kinds); i++) {
        assert_true(fitted_volume(kinds[i], square, 2, TB_FIT_THOROUGH) < (kinds[i] == TB_SPHERE ? 0.53 : 1e-4));
        assert_true(fitted_volume(kinds[i], square, 4, TB_FIT_THOROUGH) < (kinds[i] == TB_BOX ? 0.01 : 1.5));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(points_on_a_turned_primitive_give_one_no_larger),
        cmocka_unit_test(tetrahedron_gets_the_cube_whose_corners_it_has),
        cmocka_unit_test(upright_box_keeps_its_exact_size_and_no_turn),
        cmocka_unit_test(thorough_fit_hardly_depends_on_how_a_cloud_is_turned),
        cmocka_unit_test(lines_and_sheets_get_thin_solids),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
