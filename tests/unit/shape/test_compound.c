// A body's colliders together.
#include "tests/unit/check.h"

#include "sim/shape/compound.h"

#include <string.h>

enum {
    MANY = 200
};

static tb_collider box_at(tb_vec3 position, tb_vec3 half_extents) {
    tb_collider collider = tb_collider_defaults();
    collider.shape = (tb_shape){.kind = TB_BOX, .box = {half_extents}};
    collider.pose.position = position;
    return collider;
}

static void two_parts_weigh_as_the_whole(void **state) {
    (void)state;
    uint64_t seed = 1;
    tb_transform pose = {{3, 4, 5}, random_rotation(&seed)};
    tb_collider parts[] = {box_at(tb_v3(-1.5f, 0, 0), tb_v3(0.5f, 1, 3)), box_at(tb_v3(0.5f, 0, 0), tb_v3(1.5f, 1, 3))};
    parts[0].pose = tb_transform_mul(pose, parts[0].pose);
    parts[1].pose = tb_transform_mul(pose, parts[1].pose);
    tb_compound *compound = tb_compound_create(parts, 2, NULL);
    tb_mat3 inertia = tb_mat3_rotate_tensor(pose.rotation, tb_mat3_diagonal(tb_scale(tb_v3(10, 13, 5), 16000)));
    assert_near(compound->mass.mass, 48000, 0.01);
    assert_vec3_near(compound->mass.center, pose.position, 1e-5);
    assert_vec3_near(compound->mass.inertia.x, inertia.x, 1);
    assert_vec3_near(compound->mass.inertia.y, inertia.y, 1);
    assert_vec3_near(compound->mass.inertia.z, inertia.z, 1);
    assert_near(tb_compound_reach(compound, pose.position), sqrt(14), 1e-5);
    assert_near(compound->inner_radius, 0.5, 0);
    assert_true(compound->can_be_dynamic && compound->is_polyhedral);
    tb_compound_release(compound);
}

static void plane_cannot_be_dynamic(void **state) {
    (void)state;
    tb_collider ground = tb_collider_defaults();
    ground.shape = (tb_shape){.kind = TB_PLANE, .plane = {{0, 1, 0}, 0}};
    tb_compound *compound = tb_compound_create(&ground, 1, NULL);
    assert_false(compound->can_be_dynamic);
    tb_compound_release(compound);
}

static void compound_keeps_its_hull_alive(void **state) {
    (void)state;
    tb_collider collider = tb_collider_defaults();
    tb_vec3 points[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    collider.shape = (tb_shape){.kind = TB_HULL, .hull = tb_hull_create(points, 4, 4, NULL)};
    tb_compound *compound = tb_compound_create(&collider, 1, NULL);
    tb_hull_release(collider.shape.hull);
    tb_ray_hit hit;
    assert_true(tb_shape_raycast(&compound->colliders[0].shape, (tb_ray){{0.25f, 2, 0.25f}, {0, -1, 0}, 9}, &hit));
    assert_near(hit.distance, 1.5, 1e-6);
    assert_vec3_near(hit.normal, tb_normalize(tb_splat(1)), 1e-6);
    assert_vec3_near(compound->mass.center, tb_splat(0.25f), 1e-6);
    assert_vec3_near(tb_compound_bounds(compound, (tb_transform){{0, 0, 0}, {0, 1, 0, 0}}).min, tb_v3(-1, 0, -1), 1e-6);
    tb_compound_release(compound);
}

static bool count_visit(void *context, uint32_t index) {
    ((int *)context)[index]++;
    return true;
}

typedef struct ray_search {
    const tb_compound *compound;
    tb_ray ray; // shortened to the nearest hit
    uint32_t nearest;
} ray_search;

static float try_collider(void *context, uint32_t index) {
    ray_search *search = context;
    const tb_collider *collider = &search->compound->colliders[index];
    tb_ray local = {tb_untransform_point(collider->pose, search->ray.origin),
                    tb_unrotate(collider->pose.rotation, search->ray.direction), search->ray.max_distance};
    tb_ray_hit hit;
    if (tb_shape_raycast(&collider->shape, local, &hit) &&
        (hit.distance < local.max_distance || index < search->nearest)) {
        search->nearest = index;
        search->ray.max_distance = hit.distance;
    }
    return search->ray.max_distance;
}

static void searches_of_many_colliders_match_trying_each(void **state) {
    (void)state;
    uint64_t seed = 2;
    static tb_collider parts[MANY];
    for (int i = 0; i < MANY; i++) {
        parts[i] = box_at(random_point(&seed, 10), tb_v3(0.3f, 0.5f, 1));
        parts[i].pose.rotation = random_rotation(&seed);
    }
    tb_compound *compound = tb_compound_create(parts, MANY, NULL);
    for (int round = 0; round < 1000; round++) {
        tb_ray ray = {.origin = random_point(&seed, 10), .max_distance = 15};
        ray.direction = random_direction(&seed);
        tb_aabb box = tb_aabb_around(ray.origin, tb_splat(2));
        int visits[MANY] = {0};
        tb_compound_visit(compound, box, count_visit, visits);
        ray_search each = {compound, ray, TB_NONE};
        for (uint32_t i = 0; i < MANY; i++) {
            assert_int_equal(visits[i], tb_aabb_overlaps(box, compound->collider_bounds[i]));
            try_collider(&each, i);
        }
        ray_search swept = {compound, ray, TB_NONE};
        tb_compound_sweep(compound, ray, tb_splat(0), try_collider, &swept);
        assert_true(swept.ray.max_distance == each.ray.max_distance && swept.nearest == each.nearest);
    }
    tb_compound_release(compound);
}

static void hash_follows_the_content(void **state) {
    (void)state;
    tb_collider parts[] = {box_at(tb_splat(0), tb_splat(1)), box_at(tb_splat(0), tb_splat(1)),
                           box_at(tb_splat(0), tb_splat(1))};
    parts[2].material.friction = 0.1f;
    uint64_t hashes[3];
    for (int i = 0; i < 3; i++) {
        tb_compound *compound = tb_compound_create(&parts[i], 1, NULL);
        hashes[i] = compound->hash;
        tb_compound_release(compound);
    }
    assert_true(hashes[0] == hashes[1] && hashes[0] != hashes[2]);
}

static void bad_collider_is_named(void **state) {
    (void)state;
    tb_error error;
    tb_collider parts[] = {box_at(tb_splat(0), tb_splat(1)), box_at(tb_splat(0), tb_splat(1))};
    parts[1].density = -1;
    assert_null(tb_compound_create(parts, 2, &error));
    assert_non_null(strstr(error.message, "colliders[1]: density"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_parts_weigh_as_the_whole),  cmocka_unit_test(plane_cannot_be_dynamic),
        cmocka_unit_test(compound_keeps_its_hull_alive), cmocka_unit_test(searches_of_many_colliders_match_trying_each),
        cmocka_unit_test(hash_follows_the_content),      cmocka_unit_test(bad_collider_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
