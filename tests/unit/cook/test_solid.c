#include "tests/unit/check.h"

#include "sim/cook/solid.h"
#include "sim/scene/outline.h"
#include "sim/scene/scale.h"

static tb_arena arena;
static TB_ARRAY(tb_vec3) corners; // three for each triangle
static uint64_t seed = 1;

static int clear_mesh(void **state) {
    (void)state;
    tb_arena_free(&arena);
    memset(&corners, 0, sizeof corners);
    return 0;
}

static tb_shape box_of(tb_vec3 size) {
    return (tb_shape){TB_BOX, .box = {tb_scale(size, 0.5f)}};
}

// A mirroring scale turns it inside out.
static void add_shape(tb_shape shape, tb_vec3 center, float scale) {
    tb_outline outline;
    assert_true(tb_shape_outline(&shape, 32, &arena, &outline));
    for (size_t i = 0; i < outline.indices.count; i++) {
        tb_vec3 corner = tb_add_scaled(center, outline.vertices.items[outline.indices.items[i]], scale);
        assert_true(tb_push_in(&arena, &corners, corner));
    }
}

static void turn_over(size_t triangle) {
    tb_vec3 first = corners.items[3 * triangle];
    corners.items[3 * triangle] = corners.items[3 * triangle + 1];
    corners.items[3 * triangle + 1] = first;
}

// Weighs the mesh in some pose, at a density of 1, and gives the result in the mesh's own frame.
static tb_mass weigh(tb_transform pose) {
    tb_vec3 *vertices = TB_NEW(&arena, tb_vec3, corners.count);
    uint32_t *indices = TB_NEW(&arena, uint32_t, corners.count);
    tb_aabb bounds = TB_AABB_EMPTY;
    for (uint32_t i = 0; i < corners.count; i++) {
        vertices[i] = tb_transform_point(pose, corners.items[i]);
        indices[i] = i;
        bounds = tb_aabb_include(bounds, vertices[i]);
    }
    tb_surface surface = {
        .vertices = vertices, .vertex_count = corners.count, .indices = indices, .triangle_count = corners.count / 3};
    tb_msg_Solid solid;
    assert_true(tb_measure_solid(&surface, bounds, tb_splat(0), 0.01f, &solid));
    tb_mass mass = tb_scale_solid(&solid, tb_splat(1), 1);
    return (tb_mass){mass.mass, tb_untransform_point(pose, mass.center),
                     tb_mat3_rotate_tensor(tb_quat_inverse(pose.rotation), mass.inertia)};
}

static void assert_weighs(tb_mass expected, float share) {
    for (int round = 0; round < 4; round++) {
        tb_transform pose = TB_TRANSFORM_IDENTITY;
        pose.position = round ? random_point(&seed, 2) : pose.position;
        pose.rotation = round ? random_rotation(&seed) : pose.rotation;
        tb_mass mass = weigh(pose);
        float slack = share * (expected.inertia.x.x + expected.inertia.y.y + expected.inertia.z.z);
        assert_near(mass.mass / expected.mass, 1, share);
        assert_vec3_near(mass.center, expected.center, share);
        assert_vec3_near(mass.inertia.x, expected.inertia.x, slack);
        assert_vec3_near(mass.inertia.y, expected.inertia.y, slack);
        assert_vec3_near(mass.inertia.z, expected.inertia.z, slack);
    }
}

static tb_mass box_mass(tb_vec3 size) {
    float mass = size.x * size.y * size.z;
    tb_vec3 squares = tb_scale(tb_mul(size, size), mass / 12);
    return (tb_mass){.mass = mass,
                     .inertia =
                         tb_mat3_diagonal(tb_v3(squares.y + squares.z, squares.x + squares.z, squares.x + squares.y))};
}

static const tb_vec3 brick = {1, 2, 3};

static void box_is_exact_however_its_faces_are_wound(void **state) {
    (void)state;
    add_shape(box_of(brick), tb_splat(0), 1);
    for (size_t triangle = 0; triangle < 12; triangle++) {
        assert_weighs(box_mass(brick), 1e-5f);
        turn_over(5 * triangle % 12);
    }
    assert_weighs(box_mass(brick), 1e-5f);
}

static void box_is_exact_with_faces_missing(void **state) {
    (void)state;
    add_shape(box_of(brick), tb_splat(0), 1);
    for (int missing = 1; missing <= 4; missing++) {
        corners.count -= 3;
        assert_weighs(box_mass(brick), missing == 3 ? 1e-3f : 1e-5f);
    }
}

static void box_of_loose_faces_is_whole(void **state) {
    (void)state;
    add_shape(box_of(brick), tb_splat(0), 1);
    for (size_t i = 0; i < corners.count; i++) {
        corners.items[i] = tb_add(corners.items[i], random_point(&seed, 0.001f));
    }
    assert_weighs(box_mass(brick), 0.005f);
}

static void faces_listed_twice_count_once(void **state) {
    (void)state;
    for (int other_way = 0; other_way < 2; other_way++) {
        corners.count = 0;
        add_shape(box_of(brick), tb_splat(0), 1);
        add_shape(box_of(brick), tb_splat(0), 1);
        for (size_t i = 0; other_way && i < 12; i++) {
            turn_over(i);
        }
        assert_weighs(box_mass(brick), 1e-3f);
    }
}

static void overlaps_count_once(void **state) {
    (void)state;
    for (int mirrored = 0; mirrored < 2; mirrored++) {
        corners.count = 0;
        add_shape(box_of(tb_v3(1, 2, 2)), tb_v3(0, 0, -0.5f), 1);
        add_shape(box_of(tb_v3(1, 2, 1.5f)), tb_v3(0, 0, 0.75f), mirrored ? -1 : 1);
        add_shape((tb_shape){TB_SPHERE, .sphere = {0.45f}}, tb_v3(0, 0.3f, 0), 1);
        assert_weighs(box_mass(brick), 1e-3f);
    }
}

static void touching_cubes_add_up(void **state) {
    (void)state;
    for (int i = 0; i < 6; i++) {
        add_shape(box_of(tb_splat(1)), tb_v3(0, (float)(i % 2) - 0.5f, (float)(i % 3) - 1), 1);
    }
    assert_weighs(box_mass(brick), 1e-4f);
}

static void sealed_hollow_is_empty(void **state) {
    (void)state;
    tb_mass expected = box_mass(brick);
    expected.mass *= 1 - 1.0f / 8;
    expected.inertia = tb_mat3_scale(expected.inertia, 1 - 1.0f / 32);
    for (int sign = -1; sign <= 1; sign += 2) {
        corners.count = 0;
        add_shape(box_of(brick), tb_splat(0), (float)sign);
        add_shape(box_of(brick), tb_splat(0), -0.5f * (float)sign);
        assert_weighs(expected, 1e-5f);
    }
}

static void flat_mesh_is_a_sheet(void **state) {
    (void)state;
    add_shape(box_of(tb_v3(0, 2, 3)), tb_splat(0), 1);
    corners.count = 12;
    assert_weighs(box_mass(tb_v3(0.01f, 2, 3)), 1e-4f);
    corners.count = 6;
    assert_weighs(box_mass(tb_v3(0.01f, 2, 3)), 1e-4f);
}

static void tangles_have_a_mass_that_a_body_can_have(void **state) {
    (void)state;
    for (int round = 0; round < 40; round++) {
        corners.count = 0;
        for (int i = 0; i < 3 + 3 * round; i++) {
            tb_vec3 point = i > 3 && random_bits(&seed) % 2 ? corners.items[i - 4] : random_point(&seed, 1);
            assert_true(tb_push_in(&arena, &corners, point));
        }
        tb_mass mass = weigh(TB_TRANSFORM_IDENTITY);
        tb_quat axes;
        assert_true(mass.mass > 0 && mass.mass < 8 && tb_largest(tb_abs(mass.center)) < 1);
        assert_true(tb_smallest(tb_mat3_eigenvalues(mass.inertia, &axes)) > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(box_is_exact_however_its_faces_are_wound, clear_mesh),
        cmocka_unit_test_teardown(box_is_exact_with_faces_missing, clear_mesh),
        cmocka_unit_test_teardown(box_of_loose_faces_is_whole, clear_mesh),
        cmocka_unit_test_teardown(faces_listed_twice_count_once, clear_mesh),
        cmocka_unit_test_teardown(overlaps_count_once, clear_mesh),
        cmocka_unit_test_teardown(touching_cubes_add_up, clear_mesh),
        cmocka_unit_test_teardown(sealed_hollow_is_empty, clear_mesh),
        cmocka_unit_test_teardown(flat_mesh_is_a_sheet, clear_mesh),
        cmocka_unit_test_teardown(tangles_have_a_mass_that_a_body_can_have, clear_mesh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
