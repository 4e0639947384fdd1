// Rotations, matrices and our own trigonometry.
#include "tests/unit/check.h"

#include "sim/math/matrix.h"

static void trigonometry_matches_the_c_library(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 200000; round++) {
        tb_vec3 v = random_point(&seed, round % 2 ? 4 : 1e6f);
        assert_near(tb_sin(v.x), sin((double)v.x), FLT_EPSILON);
        assert_near(tb_cos(v.x), cos((double)v.x), FLT_EPSILON);
        assert_near(tb_atan2(v.y, v.z), atan2((double)v.y, (double)v.z), 2 * FLT_EPSILON);
    }
    assert_near(tb_atan2(0, 0), 0, 0);
    assert_near(tb_atan2(-1, 0), -M_PI / 2, FLT_EPSILON);
}

static void quarter_turn_about_z_takes_x_to_y(void **state) {
    (void)state;
    tb_quat turn = tb_quat_from_axis_angle(tb_axis(2), TB_PI / 2);
    assert_vec3_near(tb_rotate(turn, tb_axis(0)), tb_axis(1), 1e-6);
    assert_vec3_near(tb_quat_to_rotation_vector(turn), tb_v3(0, 0, TB_PI / 2), 1e-6);
}

static void every_form_of_a_rotation_agrees(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 10000; round++) {
        tb_quat a = random_rotation(&seed);
        tb_quat b = random_rotation(&seed);
        tb_vec3 v = random_direction(&seed);
        tb_mat3 product = tb_mat3_mul(tb_mat3_from_quat(a), tb_mat3_from_quat(b));
        tb_vec3 turned = tb_rotate(a, tb_rotate(b, v));
        assert_vec3_near(tb_rotate(tb_quat_mul(a, b), v), turned, 1e-5);
        assert_vec3_near(tb_mat3_apply(product, v), turned, 1e-5);
        assert_vec3_near(tb_rotate(tb_quat_from_mat3(product), v), turned, 1e-5);
        assert_vec3_near(tb_rotate(tb_quat_between(v, turned), v), turned, 1e-3);
        assert_vec3_near(tb_rotate(tb_quat_between(v, tb_negate(v)), v), tb_negate(v), 1e-5);
    }
}

static void eigenvalues_and_axes_rebuild_the_tensor(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int round = 0; round < 10000; round++) {
        tb_vec3 moments = round % 4 ? tb_abs(random_point(&seed, 1)) : tb_v3(1, 1, 0.5f);
        tb_mat3 tensor = tb_mat3_rotate_tensor(random_rotation(&seed), tb_mat3_diagonal(moments));
        tb_quat axes;
        tb_vec3 values = tb_mat3_eigenvalues(tensor, &axes);
        tb_mat3 rebuilt = tb_mat3_rotate_tensor(axes, tb_mat3_diagonal(values));
        assert_near(tb_largest(values), tb_largest(moments), 1e-5);
        assert_vec3_near(rebuilt.x, tensor.x, 1e-5);
        assert_vec3_near(rebuilt.y, tensor.y, 1e-5);
        assert_vec3_near(rebuilt.z, tensor.z, 1e-5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trigonometry_matches_the_c_library),
        cmocka_unit_test(quarter_turn_about_z_takes_x_to_y),
        cmocka_unit_test(every_form_of_a_rotation_agrees),
        cmocka_unit_test(eigenvalues_and_axes_rebuild_the_tensor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
