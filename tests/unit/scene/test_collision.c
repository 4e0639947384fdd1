#include "tests/unit/scene/fixture.h"

#include "sim/scene/assets.h"
#include "sim/scene/cooked_file.h"
#include "sim/scene/outline.h"
#include "sim/scene/scale.h"

static void table_agrees_with_a_plain_array(void **state) {
    (void)state;
    enum {
        NAMES = 300
    };
    char *names[NAMES];
    void *expected[NAMES] = {0};
    for (int i = 0; i < NAMES; i++) {
        names[i] = tb_arena_format(&arena, "body %d", i);
    }
    tb_table table = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        size_t changed = random_bits(&seed) % NAMES;
        expected[changed] = random_bits(&seed) % 2 ? names[round % NAMES] : NULL;
        if (expected[changed]) {
            assert_true(tb_table_set(&table, tb_name_key(names[changed]), expected[changed]));
        } else {
            tb_table_remove(&table, tb_name_key(names[changed]));
        }
        size_t asked = random_bits(&seed) % NAMES;
        assert_ptr_equal(tb_table_get(&table, tb_name_key(names[asked])), expected[asked]);
    }
    tb_table_free(&table);
}

static const tb_msg_CookedCollision *cooked_for(const tb_msg_Mesh *mesh, const char *body_json) {
    tb_msg_Body body;
    parse(&tb_type_Body, body_json, &body);
    tb_msg_CookedCollision request = tb_collision_request(&body);
    return tb_find_cooked(mesh, &request);
}

static void cooked_entry_is_matched_by_what_makes_a_difference(void **state) {
    (void)state;
    tb_msg_Mesh mesh;
    parse(&tb_type_Mesh, "{'cooked': [{}, {'for_static': true}, {'options': {'mode': 'hull'}}]}", &mesh);
    assert_ptr_equal(cooked_for(&mesh, "{}"), &mesh.cooked.items[0]);
    assert_ptr_equal(cooked_for(&mesh, "{'type': 'kinematic', 'collision': {'tolerance': 0.02}}"), mesh.cooked.items);
    assert_ptr_equal(cooked_for(&mesh, "{'type': 'static'}"), &mesh.cooked.items[1]);
    assert_ptr_equal(cooked_for(&mesh, "{'type': 'static', 'collision': {'mode': 'hull'}}"), &mesh.cooked.items[2]);
    assert_null(cooked_for(&mesh, "{'collision': {'tolerance': 0.1}}"));
    assert_null(cooked_for(&mesh, "{'collision': {'max_parts': 2}}"));
}

static tb_msg_Collider box_around(const char *mesh_json) {
    tb_msg_Mesh mesh;
    parse(&tb_type_Mesh, mesh_json, &mesh);
    tb_centered_mesh centered;
    tb_msg_Collider box = {0};
    expect_success(tb_check_mesh(&mesh, &error) && tb_center_mesh(&mesh, &arena, &centered, &error) &&
                   tb_plain_collider(&mesh, &centered, &(tb_msg_Collision){.mode = tb_msg_Collision_Mode_AABB}, &arena,
                                     &box, &error));
    return box;
}

static void far_mesh_keeps_its_size(void **state) {
    (void)state;
    tb_msg_Collider box = box_around("{'vertices': [2600000.01,-3,-3, 2600000.11,-2,-1]}");
    assert_vec3_near(VEC3(&box.shape.box, half_extents), tb_v3(0.05f, 0.5f, 1), 1e-6);
    assert_vec3_near(VEC3(&box, position), tb_v3(2600000.06f, -2.5f, -2), 0.125);
}

static void unused_vertex_is_left_out_and_flat_mesh_is_thin(void **state) {
    (void)state;
    tb_msg_Collider box = box_around("{'vertices': [9,9,9, 0,0,0, 0,0,0.1, 0.1,0,0], 'indices': [1,2,3]}");
    assert_vec3_near(VEC3(&box, position), tb_v3(0.05f, 0, 0.05f), 1e-6);
    assert_true(box.shape.box.half_extents[1] >= TB_MIN_SIZE && 2 * box.shape.box.half_extents[1] <= 0.02 * 0.1);
}

// How far the shape reaches along a direction of any length.
static float reach_of(const tb_msg_Collider *collider, tb_vec3 direction) {
    tb_transform pose = TB_GET_POSE(collider, TB_TRANSFORM_IDENTITY);
    tb_vec3 local = tb_unrotate(pose.rotation, direction);
    float reach = -FLT_MAX;
    if (collider->which_shape == tb_msg_Collider_box_tag) {
        reach = tb_dot(tb_abs(local), VEC3(&collider->shape.box, half_extents));
    } else if (collider->which_shape == tb_msg_Collider_sphere_tag) {
        reach = collider->shape.sphere.radius * tb_length(local);
    } else if (collider->which_shape == tb_msg_Collider_capsule_tag) {
        reach =
            collider->shape.capsule.radius * tb_length(local) + collider->shape.capsule.half_height * fabsf(local.y);
    } else {
        for (size_t i = 0; i < collider->shape.convex.points.count; i += 3) {
            const float *point = &collider->shape.convex.points.items[i];
            reach = tb_maxf(reach, tb_dot(local, tb_v3(point[0], point[1], point[2])));
        }
    }
    return reach + tb_dot(pose.position, direction);
}

// A shape scaled by S reaches along d as far as the original does along S d.
static void scaled_collider_is_the_image_of_the_original(void **state) {
    (void)state;
    const char *shapes[] = {"{'box': {'half_extents': [1, 0.5, 0.25]}}",
                            "{'convex': {'points': [0,0,0, 1,0,0, 0,2,0, 0,0,1]}}", "{'sphere': {'radius': 1}}",
                            "{'capsule': {'radius': 1, 'half_height': 2}}"};
    uint64_t seed = 2;
    for (int round = 0; round < 1600; round++) {
        bool is_round = round % 4 >= 2;
        bool is_even = round / 4 % 2;
        bool is_turned = round / 8 % 2;
        tb_msg_Collider original;
        parse(&tb_type_Collider, shapes[round % 4], &original);
        TB_SET_VEC3(&original, position, random_point(&seed, 2));
        TB_SET_QUAT(&original, rotation, is_turned ? random_rotation(&seed) : TB_QUAT_IDENTITY);
        tb_vec3 signs = random_point(&seed, 1);
        tb_vec3 size = is_even ? tb_splat(1.5f) : tb_add(tb_splat(2), random_point(&seed, 1.5f));
        tb_vec3 scale = tb_v3(copysignf(size.x, signs.x), copysignf(size.y, signs.y), copysignf(size.z, signs.z));

        tb_msg_Collider scaled = original;
        expect_success(tb_scale_collider(&scaled, scale, &arena, &error));
        bool stays = is_even || (!is_turned && !is_round);
        assert_int_equal(scaled.which_shape, stays ? original.which_shape : tb_msg_Collider_convex_tag);
        for (int i = 0; i < 10; i++) {
            tb_vec3 direction = random_direction(&seed);
            tb_vec3 pulled_back = tb_mul(direction, scale);
            double tolerance = is_round && !stays ? 0.025 * tb_length(pulled_back) : 1e-4;
            assert_near(reach_of(&scaled, direction), reach_of(&original, pulled_back), tolerance);
        }
    }
}

static void outline_encloses_the_volume_of_its_shape(void **state) {
    (void)state;
    const tb_shape shapes[] = {{.kind = TB_BOX, .box = {{1, 2, 3}}},
                               {.kind = TB_SPHERE, .sphere = {1}},
                               {.kind = TB_CAPSULE, .capsule = {1, 2}}};
    const double volumes[] = {48, 4 * TB_PI / 3, 4 * TB_PI / 3 + 4 * TB_PI};
    for (size_t i = 0; i < TB_COUNT(shapes); i++) {
        tb_outline outline;
        assert_true(tb_shape_outline(&shapes[i], 48, &arena, &outline));
        double volume = 0;
        for (size_t at = 0; at < outline.indices.count; at += 3) {
            const uint32_t *corners = &outline.indices.items[at];
            const tb_vec3 *points = outline.vertices.items;
            volume += tb_dot(points[corners[0]], tb_cross(points[corners[1]], points[corners[2]])) / 6;
        }
        assert_near(volume, volumes[i], 0.01 * volumes[i]);
    }
}

static void equal_colliders_and_hulls_are_shared(void **state) {
    (void)state;
    tb_msg_Scene scene;
    parse(&tb_type_Scene,
          "{'meshes': [" WEDGE "], 'bodies': ["
          "{'colliders': [{'convex': {'points': [0,0,0, 1,0,0, 0,1,0, 0,0,1]}}]},"
          "{'colliders': [{'convex': {'points': [0,0,0, 1,0,0, 0,1,0, 0,0,1]}}], 'position': [5,0,0]},"
          "{'colliders': [{'convex': {'points': [0,0,0, 1,0,0, 0,1,0, 0,0,1]}, 'friction': 0}]},"
          "{'mesh': 'wedge', 'type': 'static'}, {'mesh': 'wedge', 'type': 'static', 'scale': [-1,2,3]}]}",
          &scene);
    tb_assets *assets = tb_assets_create(&scene, &error);
    const tb_collider_set *sets[5];
    for (size_t i = 0; i < TB_COUNT(sets); i++) {
        sets[i] = tb_assets_acquire(assets, &scene.bodies.items[i], &error);
        expect_success(sets[i] != NULL);
    }
    assert_ptr_equal(sets[0], sets[1]);
    assert_ptr_not_equal(sets[0], sets[2]);
    assert_ptr_equal(sets[0]->compound->colliders[0].shape.hull, sets[2]->compound->colliders[0].shape.hull);
    assert_ptr_equal(sets[3]->compound->colliders[0].shape.mesh.mesh, sets[4]->compound->colliders[0].shape.mesh.mesh);
    assert_vec3_near(sets[4]->compound->bounds.min, tb_v3(-2, 0, 0), 1e-5);
    assert_vec3_near(sets[4]->compound->bounds.max, tb_v3(-1, 2, 3), 1e-5);
    for (size_t i = 0; i < TB_COUNT(sets); i++) {
        tb_assets_release(assets, sets[i]);
    }
    tb_assets_destroy(assets);
}

static void cooked_file_reads_back_and_any_damage_is_refused(void **state) {
    (void)state;
    tb_msg_Scene scene;
    parse(&tb_type_Scene, "{'meshes': [" WEDGE "], 'bodies': [" GROUND "]}", &scene);
    tb_bytes file;
    expect_success(tb_encode_cooked_file(&scene, &arena, &file, &error));
    expect_success(tb_decode_cooked_file(file, &arena, &scene, &error));
    assert_string_equal(scene.bodies.items[0].name, "ground");
    assert_int_equal(scene.meshes.items[0].indices.count, 12);

    for (size_t i = 0; i < file.size; i++) {
        uint8_t *damaged = tb_arena_copy(&arena, file.data, file.size);
        damaged[i] ^= 0x10;
        assert_false(tb_decode_cooked_file((tb_bytes){damaged, file.size}, &arena, &scene, &error));
        assert_int_equal(error.code, i >= 8 && i < 12 ? TB_UNSUPPORTED : TB_INVALID);
        assert_false(tb_decode_cooked_file((tb_bytes){file.data, i}, &arena, &scene, &error));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(table_agrees_with_a_plain_array),
        FIXTURE_TEST(cooked_entry_is_matched_by_what_makes_a_difference),
        FIXTURE_TEST(far_mesh_keeps_its_size),
        FIXTURE_TEST(unused_vertex_is_left_out_and_flat_mesh_is_thin),
        FIXTURE_TEST(scaled_collider_is_the_image_of_the_original),
        FIXTURE_TEST(outline_encloses_the_volume_of_its_shape),
        FIXTURE_TEST(equal_colliders_and_hulls_are_shared),
        FIXTURE_TEST(cooked_file_reads_back_and_any_damage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
