// Cooking whole scenes.
#include "tests/unit/check.h"

#include "sim/cook/cook.h"
#include "sim/scene/collision.h"

static tb_arena arena;
static tb_msg_Scene scene;
static int warning_count;

static void count_warning(void *context, const char *message) {
    (void)context, (void)message;
    warning_count++;
}

static int clear_scene(void **state) {
    (void)state;
    tb_arena_free(&arena);
    memset(&scene, 0, sizeof scene);
    warning_count = 0;
    return 0;
}

static tb_msg_Mesh *add_mesh(void) {
    assert_true(
        tb_push_in(&arena, &scene.meshes, (tb_msg_Mesh){.name = tb_arena_format(&arena, "m%zu", scene.meshes.count)}));
    return &scene.meshes.items[scene.meshes.count - 1];
}

static void add_corner(tb_msg_Mesh *mesh, tb_vec3 point) {
    assert_true(tb_push_in(&arena, &mesh->indices, (uint32_t)mesh->indices.count));
    for (int axis = 0; axis < 3; axis++) {
        assert_true(tb_push_in(&arena, &mesh->vertices, tb_component(point, axis)));
    }
}

// The first `side_count` sides of a box, facing outwards unless `half` is negative.
static void add_box(tb_msg_Mesh *mesh, tb_vec3 center, tb_vec3 half, int side_count) {
    static const float steps[6][2] = {{-1, -1}, {1, -1}, {1, 1}, {-1, -1}, {1, 1}, {-1, 1}};
    for (int i = 0; i < 6 * side_count; i++) {
        int axis = i / 12;
        float sign = i / 6 % 2 ? 1 : -1;
        tb_vec3 unit = tb_scale(tb_add_scaled(tb_axis(axis), tb_axis((axis + 1) % 3), steps[i % 6][0]), sign);
        add_corner(mesh, tb_add(center, tb_mul(tb_add_scaled(unit, tb_axis((axis + 2) % 3), steps[i % 6][1]), half)));
    }
}

static void add_body(const tb_msg_Mesh *mesh, tb_msg_Body_Type type, tb_msg_Collision_Mode mode) {
    tb_msg_Body body = {.mesh = mesh->name, .type = type, .has_collision = true, .collision.mode = mode};
    assert_true(tb_push_in(&arena, &scene.bodies, body));
}

static void cook(tb_team *team) {
    tb_error error;
    if (!tb_cook(&scene, team, (tb_warnings){count_warning, NULL}, (tb_progress){0}, &arena, &error)) {
        fail_msg("%s", error.message);
    }
}

static const tb_msg_Collider *cook_for(const tb_msg_Mesh *mesh, tb_msg_Body_Type type, tb_msg_Collision_Mode mode) {
    add_body(mesh, type, mode);
    cook(NULL);
    return mesh->cooked.items[mesh->cooked.count - 1].colliders.items;
}

static const tb_msg_Collider *cook_static(const tb_msg_Mesh *mesh) {
    return cook_for(mesh, tb_msg_Body_Type_STATIC, tb_msg_Collision_Mode_AUTO);
}

static const tb_msg_Collider *cook_dynamic(const tb_msg_Mesh *mesh) {
    return cook_for(mesh, tb_msg_Body_Type_DYNAMIC, tb_msg_Collision_Mode_AUTO);
}

static void box_far_from_its_pivot_keeps_its_size_and_offset(void **state) {
    (void)state;
    tb_msg_Mesh *mesh = add_mesh();
    add_box(mesh, tb_splat(0), tb_v3(0.1f, 0.2f, 0.3f), 6);
    for (size_t i = 0; i < mesh->vertices.count; i++) {
        mesh->vertices.items[i] -= 5e6;
    }
    const tb_msg_Collider *collider = cook_static(mesh);
    assert_int_equal(collider->which_shape, tb_msg_Collider_box_tag);
    assert_vec3_near(TB_GET_VEC3(&collider->shape.box, half_extents, tb_splat(0)), tb_v3(0.1f, 0.2f, 0.3f), 1e-6);
    assert_vec3_near(TB_GET_VEC3(collider, position, tb_splat(0)), tb_splat(-5e6f), 0);
    assert_near(mesh->cooked.items[0].error, 0, 1e-5);
}

static void open_box_is_off_by_the_middle_of_its_opening(void **state) {
    (void)state;
    tb_msg_Mesh *mesh = add_mesh();
    add_box(mesh, tb_splat(0), tb_splat(1), 5);
    assert_int_equal(cook_static(mesh)->which_shape, tb_msg_Collider_triangle_mesh_tag);
    assert_int_equal(warning_count, 0);
    add_body(mesh, tb_msg_Body_Type_DYNAMIC, tb_msg_Collision_Mode_AUTO);
    scene.bodies.items[1].collision.has_max_parts = true;
    scene.bodies.items[1].collision.max_parts = 1;
    cook(NULL);
    assert_int_equal(mesh->cooked.items[1].colliders.count, 1);
    assert_near(mesh->cooked.items[1].error, 0.5, 0.015);
    assert_int_equal(warning_count, 1);
}

static void closed_room_is_not_filled(void **state) {
    (void)state;
    tb_msg_Mesh *inward = add_mesh();
    add_box(inward, tb_splat(0), tb_splat(-4), 6);
    assert_int_equal(cook_static(inward)->which_shape, tb_msg_Collider_triangle_mesh_tag);
    tb_msg_Mesh *furnished = add_mesh();
    add_box(furnished, tb_splat(0), tb_splat(4), 6);
    add_box(furnished, tb_splat(0), tb_splat(1), 6);
    assert_int_equal(cook_static(furnished)->which_shape, tb_msg_Collider_triangle_mesh_tag);
    assert_int_equal(cook_dynamic(furnished)->which_shape, tb_msg_Collider_box_tag);
}

static void flat_meshes_get_thin_solids(void **state) {
    (void)state;
    tb_msg_Mesh *square = add_mesh();
    add_box(square, tb_splat(0), tb_splat(1), 1);
    const tb_msg_Collider *collider = cook_dynamic(square);
    assert_int_equal(collider->which_shape, tb_msg_Collider_box_tag);
    assert_true(collider->shape.box.half_extents[0] > 0 && collider->shape.box.half_extents[0] <= 0.02f);

    tb_msg_Mesh *triangle = add_mesh();
    for (int axis = 0; axis < 3; axis++) {
        add_corner(triangle, tb_axis(axis));
    }
    assert_int_equal(cook_dynamic(triangle)->shape.convex.points.count, 3 * 6);
    assert_near(triangle->cooked.items[0].error, 0, 0.01);
}

static void simplified_hull_stands_on_all_four_feet(void **state) {
    (void)state;
    uint64_t seed = 1;
    tb_msg_Mesh *mesh = add_mesh();
    for (int foot = 0; foot < 4; foot++) {
        add_box(mesh, tb_v3(foot & 1 ? 0.2f : -0.2f, 0.125f, foot & 2 ? 0.2f : -0.2f), tb_v3(0.02f, 0.125f, 0.02f), 6);
    }
    for (int i = 0; i < 9000; i++) {
        add_corner(mesh, tb_add(tb_v3(0, 1.05f, 0), random_direction(&seed)));
    }
    const tb_msg_Convex *hull = &cook_for(mesh, tb_msg_Body_Type_DYNAMIC, tb_msg_Collision_Mode_HULL)->shape.convex;
    assert_in_range(hull->points.count / 3, 24, 32);
    unsigned feet = 0;
    for (const float *point = hull->points.items; point < hull->points.items + hull->points.count; point += 3) {
        feet |= (unsigned)(point[1] == 0) << ((point[0] > 0) + 2 * (point[2] > 0));
    }
    assert_int_equal(feet, 15);
}

static void each_request_is_cooked_once(void **state) {
    (void)state;
    tb_msg_Mesh *mesh = add_mesh();
    add_box(mesh, tb_splat(0), tb_splat(1), 6);
    add_body(mesh, tb_msg_Body_Type_DYNAMIC, tb_msg_Collision_Mode_NONE);
    cook(NULL);
    assert_int_equal(mesh->cooked.count, 0);
    add_body(mesh, tb_msg_Body_Type_KINEMATIC, tb_msg_Collision_Mode_AUTO);
    const tb_msg_Collider *first = cook_dynamic(mesh);
    assert_ptr_equal(cook_dynamic(mesh), first);
    assert_int_equal(mesh->cooked.count, 1);
}

static void unused_meshes_cook_to_the_same_bytes_on_any_team(void **state) {
    (void)state;
    tb_pool *pool = tb_pool_create(3, NULL);
    tb_team *team = tb_team_create(pool, 4);
    tb_bytes bytes[2];
    for (int run = 0; run < 2; run++) {
        uint64_t seed = 2;
        memset(&scene, 0, sizeof scene);
        for (int i = 0; i < 12; i++) {
            tb_msg_Mesh *mesh = add_mesh();
            for (int corner = 0; corner < 3 * (i / 4) + 3; corner++) {
                add_corner(mesh, tb_mul(random_direction(&seed), tb_v3(1, i % 4 / 3.0f, 2)));
            }
        }
        cook(run ? team : NULL);
        assert_int_equal(scene.meshes.items[11].cooked.count, 1);
        assert_true(tb_encode(&tb_type_Scene, &scene, &arena, &bytes[run], NULL));
    }
    assert_int_equal(bytes[0].size, bytes[1].size);
    assert_memory_equal(bytes[0].data, bytes[1].data, bytes[0].size);
    tb_team_destroy(team);
    tb_pool_destroy(pool);
}

static void failure_names_the_mesh_and_leaves_the_scene_alone(void **state) {
    (void)state;
    tb_msg_Mesh *mesh = add_mesh();
    for (int i = 0; i < 3; i++) {
        add_corner(mesh, tb_splat(1));
    }
    assert_int_equal(cook_static(mesh)->which_shape, tb_msg_Collider_box_tag);
    add_body(mesh, tb_msg_Body_Type_STATIC, tb_msg_Collision_Mode_MESH);
    tb_error error;
    assert_false(tb_cook(&scene, NULL, (tb_warnings){0}, (tb_progress){0}, &arena, &error));
    assert_non_null(strstr(error.message, "m0"));
    assert_int_equal(mesh->cooked.count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(box_far_from_its_pivot_keeps_its_size_and_offset, clear_scene),
        cmocka_unit_test_teardown(open_box_is_off_by_the_middle_of_its_opening, clear_scene),
        cmocka_unit_test_teardown(closed_room_is_not_filled, clear_scene),
        cmocka_unit_test_teardown(flat_meshes_get_thin_solids, clear_scene),
        cmocka_unit_test_teardown(simplified_hull_stands_on_all_four_feet, clear_scene),
        cmocka_unit_test_teardown(each_request_is_cooked_once, clear_scene),
        cmocka_unit_test_teardown(unused_meshes_cook_to_the_same_bytes_on_any_team, clear_scene),
        cmocka_unit_test_teardown(failure_names_the_mesh_and_leaves_the_scene_alone, clear_scene),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
