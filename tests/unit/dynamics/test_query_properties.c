// Queries against brute force, and against rays, with which they share no geometry.
#include "tests/unit/dynamics/query_shapes.h"

#include "sim/collide/probe.h"
#include "sim/dynamics/store.h"

enum {
    MOST_HITS = 1024
};

static tb_transform moved(tb_transform pose, tb_vec3 direction, float distance) {
    return (tb_transform){tb_add_scaled(pose.position, direction, distance), pose.rotation};
}

static void closest_point_is_on_the_surface_and_no_ray_finds_a_nearer_one(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 200 * TB_SHAPE_KIND_COUNT; trial++) {
        tb_shape shape = make_shape(trial % TB_SHAPE_KIND_COUNT, &seed, 1);
        tb_world *world = world_of(shape, random_pose(&seed, 1));
        tb_vec3 point = random_point(&seed, 3);
        tb_hit hit = closest(world, point);
        assert_vec3_near(tb_add_scaled(hit.point, hit.normal, hit.distance), point, 1e-4);
        assert_int_equal(hit.distance == 0, shoot(world, point, UP).distance == 0);
        for (int ray = 0; ray < 50; ray++) {
            tb_vec3 direction = tb_normalize(tb_sub(random_point(&seed, 0.02f * (float)ray), hit.normal));
            assert_true(shoot(world, point, direction).distance >= hit.distance - 1e-4f);
        }
        float nearest = INFINITY;
        for (int ray = 0; ray < 2000 && nearest > 0.01f; ray++) {
            tb_vec3 start = tb_add(hit.point, random_point(&seed, 1e-3f));
            nearest = shoot(world, start, random_direction(&seed)).distance;
        }
        assert_true(nearest <= 0.01f);
        tb_world_destroy(world);
    }
}

// No point of the shape gets anywhere sooner than the whole does, and the two bodies meet at the hit.
static void check_cast(const tb_world *world, tb_shape shape, tb_transform pose, tb_vec3 direction, uint64_t *seed) {
    tb_hit hit = cast(world, shape, pose, direction);
    assert_int_equal(hit.distance == 0, overlaps(world, shape, pose));
    tb_convex convex;
    tb_convex_from_shape(&shape, &convex);
    for (int ray = 0; ray < 30; ray++) {
        tb_vec3 outward = random_direction(seed);
        tb_vec3 start = tb_add_scaled(tb_convex_farthest(&convex, outward), outward, convex.radius);
        start = tb_transform_point(pose, tb_lerp(start, convex.center, 1e-3f));
        tb_hit sooner = shoot(world, start, direction);
        bool is_in_side_of_terrain = sooner.distance == 0 && sooner.triangle != TB_NONE;
        assert_true(is_in_side_of_terrain || sooner.distance >= hit.distance * (1 - 1e-5f) - 1e-4f);
    }
    if (hit.body && hit.distance > 0 && hit.distance < 50) {
        assert_true(tb_dot(hit.normal, direction) < 1e-3f);
        assert_near(tb_length(hit.normal), 1, 1e-5);
        assert_near(closest(world, hit.point).distance, 0, 1e-4);
        tb_probe point = {.position = tb_widen(hit.point), .rotation = TB_QUAT_IDENTITY};
        point = tb_probe_seen_from(&point, moved(pose, direction, hit.distance));
        tb_probe_hit on_shape;
        assert_true(tb_probe_nearest(&point, &shape, FAR, &on_shape));
        assert_near(on_shape.gap.distance, 0, 1e-4);
        tb_transform short_of = moved(pose, direction, hit.distance * random_between(seed, 0, 0.99f));
        // A heightfield's sides and underside stop nothing, so a cast may come to be buried in it.
        bool is_buried = closest(world, tb_transform_point(short_of, convex.center)).distance == 0;
        assert_true(hit.distance < 0.01f || (is_buried && hit.triangle != TB_NONE) ||
                    !overlaps(world, shape, short_of));
    }
}

static void cast_stops_at_first_touch_for_every_pair_of_kinds(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int trial = 0; trial < 100 * TB_SHAPE_KIND_COUNT; trial++) {
        tb_shape target = make_shape(trial % TB_SHAPE_KIND_COUNT, &seed, 1);
        tb_world *world = world_of(target, random_pose(&seed, 0.5f));
        for (int round = 0; round < 10; round++) {
            tb_shape shape = make_convex(&seed, round % 2 ? 0.7f : 0.05f);
            tb_transform pose = random_pose(&seed, 3);
            check_cast(world, shape, pose, tb_normalize(tb_sub(random_point(&seed, 1), pose.position)), &seed);
            release(shape);
        }
        tb_world_destroy(world);
    }
}

typedef struct every_triangle {
    tb_convex_pair pieces;
    tb_precise direction;
    double travel, gap;
} every_triangle;

static bool try_triangle(void *context, const tb_triangle *triangle) {
    every_triangle *all = context;
    tb_convex convex;
    assert_true(tb_convex_from_triangle(triangle, &convex));
    tb_convex_pair pieces = all->pieces;
    pieces.a = &convex;
    tb_gap contact;
    if (tb_close_gap(&pieces, all->direction, FAR, &contact)) {
        all->travel = fmin(all->travel, fmax(contact.distance, 0));
    }
    const tb_vec3 *corners = triangle->vertices;
    all->gap = fmin(all->gap, sqrt(tb_triangle_distance_squared(pieces.position, tb_widen(corners[0]),
                                                                tb_widen(corners[1]), tb_widen(corners[2]))));
    return true;
}

static void searches_of_a_mesh_miss_no_triangle(void **state) {
    (void)state;
    uint64_t seed = 3;
    tb_shape mesh = make_terrain(TB_MESH, &seed, 1, 1);
    mesh.mesh.scale = tb_v3(-2, 1, 0.5f);
    tb_world *world = world_of(mesh, at(0, 0, 0));
    for (int trial = 0; trial < 600; trial++) {
        tb_shape shape = make_convex(&seed, trial % 2 ? 1 : 0.01f);
        tb_transform pose = random_pose(&seed, trial % 3 ? 10 : 1000);
        tb_vec3 direction = tb_normalize(tb_sub(tb_add(random_point(&seed, 3), tb_v3(-12, 0, 3)), pose.position));
        tb_convex convex;
        tb_convex_from_shape(&shape, &convex);
        every_triangle all = {
            {NULL, &convex, tb_mat3_from_quat(pose.rotation), tb_widen(pose.position)}, tb_widen(direction), FAR, FAR};
        tb_visit_triangles(&mesh, tb_aabb_around(tb_splat(0), tb_splat(FAR)), try_triangle, &all);
        assert_true(tb_minf(cast(world, shape, pose, direction).distance, FAR) == (float)all.travel);
        assert_near(closest(world, pose.position).distance, all.gap, 1e-6 * (1 + all.gap));
        assert_int_equal(overlaps(world, shape, pose), all.travel == 0);
        release(shape);
    }
    tb_world_destroy(world);
}

// At these heights the step from one float to the next is wider than the whole terrain.
static void closest_point_is_found_on_fine_terrain_far_from_its_origin(void **state) {
    (void)state;
    float heights[13 * 13];
    for (int trial = 0; trial < 4; trial++) {
        float level = 1e6f + 0.0625f * (float)trial;
        for (size_t i = 0; i < TB_COUNT(heights); i++) {
            heights[i] = level;
        }
        tb_shape terrain = {TB_HEIGHTFIELD, .heightfield = tb_heightfield_create(13, 13, 0.004f, heights, NULL)};
        tb_world *world = world_of(terrain, at(0, 0, 0));
        assert_near(closest(world, tb_v3(0.02f, level + 2, 0.02f)).distance, 2, 1e-4);
        assert_near(closest(world, tb_v3(0.02f, level - 2, 0.02f)).distance, 2, 1e-4);
        tb_world_destroy(world);
    }
}

// Bodies of one to twelve colliders of every kind, on various layers.
static tb_world *make_clutter(uint64_t *seed) {
    tb_world *world = make_world(0, true);
    for (int body = 0; body < 60; body++) {
        tb_collider colliders[12];
        size_t count = body % 5 ? 1 + (size_t)body % 3 : TB_COUNT(colliders);
        bool is_static = body % 2 == 0;
        for (size_t i = 0; i < count; i++) {
            tb_shape_kind kind = random_bits(seed) % TB_SHAPE_KIND_COUNT;
            bool is_allowed = is_static && (kind != TB_PLANE || body < 10);
            colliders[i] = collider_of(is_allowed ? make_shape(kind, seed, 1) : make_convex(seed, 1));
            colliders[i].pose = random_pose(seed, 2);
            colliders[i].filter.layers = 1U << random_bits(seed) % 3;
            colliders[i].is_sensor = i % 4 == 1 && !is_static;
        }
        tb_body_options options = body_at(is_static ? TB_STATIC : TB_KINEMATIC, 0, 0, 0);
        options.pose = random_pose(seed, 8);
        options.linear_velocity = is_static ? tb_splat(0) : random_point(seed, 3);
        add_compound(world, options, colliders, count);
        for (size_t i = 0; i < count; i++) {
            release(colliders[i].shape);
        }
    }
    return world;
}

typedef struct question {
    tb_probe_test *test; // NULL for a ray
    tb_shape shape;
    tb_quat rotation;
    tb_ray path;
    tb_query_filter filter;
} question;

static size_t ask(const tb_world *world, const question *asked, tb_hit *hits, size_t capacity) {
    tb_ray path = asked->path;
    if (asked->test == tb_probe_cast) {
        return tb_world_shape_cast(world, &asked->shape, asked->rotation, path, &asked->filter, hits, capacity);
    }
    if (asked->test == tb_probe_overlap) {
        tb_transform pose = {path.origin, asked->rotation};
        return tb_world_overlap(world, &asked->shape, pose, &asked->filter, hits, capacity);
    }
    return asked->test ? tb_world_closest_point(world, path.origin, path.max_distance, &asked->filter, hits, capacity)
                       : tb_world_raycast(world, path, &asked->filter, hits, capacity);
}

static float distance_to(const question *asked, tb_transform pose, const tb_collider *collider) {
    tb_probe probe = {asked->test == tb_probe_nearest ? NULL : &asked->shape, tb_widen(asked->path.origin),
                      asked->rotation, tb_widen(asked->path.direction)};
    probe = tb_probe_seen_from(&probe, pose);
    probe = tb_probe_seen_from(&probe, collider->pose);
    tb_probe_hit hit;
    if (asked->test) {
        return asked->test(&probe, &collider->shape, FAR, &hit) ? tb_maxf((float)hit.gap.distance, 0) : INFINITY;
    }
    tb_ray ray = {tb_narrow(probe.position), tb_narrow(probe.direction), FAR};
    tb_ray_hit found;
    return tb_shape_raycast(&collider->shape, ray, &found) ? found.distance : INFINITY;
}

static void check_each_collider(const tb_world *world, const question *asked, const tb_hit *hits, size_t count) {
    const tb_query_filter *filter = &asked->filter;
    for (uint32_t slot = 0; slot < world->bodies.slot_count; slot++) {
        const tb_body *body = &world->bodies.records[slot];
        for (uint32_t index = 0; body->colliders && index < body->colliders->count; index++) {
            const tb_collider *collider = &body->colliders->colliders[index];
            bool is_seen = (filter->types >> body->type & 1) && body->id != filter->ignored[0] &&
                           body->id != filter->ignored[1] && (collider->filter.layers & filter->mask) &&
                           (filter->sensors || !collider->is_sensor);
            float expected = is_seen ? distance_to(asked, tb_pose_of(world, slot), collider) : INFINITY;
            float found = FAR;
            for (size_t i = 0; i < count; i++) {
                found = hits[i].body == body->id && hits[i].collider == index ? fminf(found, hits[i].distance) : found;
            }
            assert_near(found, expected <= asked->path.max_distance ? expected : FAR, asked->test ? 0 : 1e-3);
        }
    }
}

static void every_query_finds_what_brute_force_finds_and_changes_nothing(void **state) {
    (void)state;
    tb_probe_test *const tests[] = {NULL, tb_probe_cast, tb_probe_overlap, tb_probe_nearest};
    static tb_hit hits[MOST_HITS];
    uint64_t seed = 4;
    tb_world *world = make_clutter(&seed);
    for (int trial = 0; trial < 1000; trial++) {
        step(world, trial % 20 == 0);
        uint64_t hash = tb_world_hash(world);
        const tb_body_id ignored[] = {1 + trial % 7, 10 + trial % 43};
        question asked = {.test = tests[trial % 4], .shape = make_convex(&seed, 1), .filter = tb_query_defaults()};
        asked.rotation = random_rotation(&seed);
        asked.path.origin = random_point(&seed, 10);
        asked.path.direction = random_direction(&seed);
        asked.path.max_distance = random_between(&seed, 0, 20);
        asked.filter = (tb_query_filter){1 + random_bits(&seed) % 7, .ignored = ignored, .ignored_count = 2};
        asked.filter.types = trial % 3 ? 7 : 1 << TB_KINEMATIC;
        asked.filter.sensors = trial % 5 < 2;

        size_t count = ask(world, &asked, hits, MOST_HITS);
        check_each_collider(world, &asked, hits, count);
        for (size_t i = 1; i < count; i++) {
            assert_true(hits[i - 1].distance < hits[i].distance ||
                        (hits[i - 1].distance == hits[i].distance && hits[i - 1].body <= hits[i].body));
        }
        for (size_t capacity = 1; capacity <= 3 && capacity <= count; capacity++) {
            tb_hit first[3];
            assert_int_equal(ask(world, &asked, first, capacity), capacity);
            assert_memory_equal(first, hits, capacity * sizeof *hits);
        }
        assert_int_equal(tb_world_hash(world), hash);
        release(asked.shape);
    }
    tb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closest_point_is_on_the_surface_and_no_ray_finds_a_nearer_one),
        cmocka_unit_test(cast_stops_at_first_touch_for_every_pair_of_kinds),
        cmocka_unit_test(searches_of_a_mesh_miss_no_triangle),
        cmocka_unit_test(closest_point_is_found_on_fine_terrain_far_from_its_origin),
        cmocka_unit_test(every_query_finds_what_brute_force_finds_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
