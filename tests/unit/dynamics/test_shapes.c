// Every convex kind in motion: rolling, resting, sliding over seams and arriving fast.
#include "tests/unit/dynamics/rig.h"
#include "tests/unit/dynamics/terrain.h"

enum {
    CONVEX_KINDS = TB_HULL + 1,
    SIDE = 41, // heights along each side of a terrain, a metre apart
};

// Level ground, whose top is at y = 0 round the origin.
typedef enum ground {
    PLANE,
    SLAB,
    MESH,
    HEIGHTFIELD,
    TILED_COMPOUND,
    SEPARATE_TILES,
    GROUND_COUNT,
} ground;

static tb_hull *prism; // six-sided, and 0.25 m from its centre to either end

static tb_collider drum(float radius, float half_height) {
    return collider_of((tb_shape){.kind = TB_CYLINDER, .cylinder = {radius, half_height}});
}

// Upright, each reaches 0.25 m below its pivot.
static tb_collider convex(int kind) {
    const tb_collider all[CONVEX_KINDS] = {
        [TB_SPHERE] = ball(0.25f),
        [TB_CAPSULE] = collider_of((tb_shape){.kind = TB_CAPSULE, .capsule = {0.15f, 0.1f}}),
        [TB_TAPERED_CAPSULE] =
            collider_of((tb_shape){.kind = TB_TAPERED_CAPSULE, .tapered_capsule = {0.1f, 0.15f, 0.1f}}),
        [TB_CYLINDER] = drum(0.2f, 0.25f),
        [TB_BOX] = block(0.2f, 0.25f, 0.3f),
        [TB_HULL] = collider_of((tb_shape){.kind = TB_HULL, .hull = prism}),
    };
    return all[kind];
}

static int make_prism(void **state) {
    (void)state;
    tb_vec3 points[12];
    for (int index = 0; index < 12; index++) {
        float angle = (float)(index % 6) * TB_PI / 3;
        points[index] = tb_v3(0.3f * tb_cos(angle), index < 6 ? 0.25f : -0.25f, 0.3f * tb_sin(angle));
    }
    prism = tb_hull_create(points, 12, TB_HULL_MAX_VERTICES, NULL);
    return prism == NULL;
}

static int release_prism(void **state) {
    (void)state;
    tb_hull_release(prism);
    return 0;
}

static void add_terrain(tb_world *world, ground type, float bumps, float friction) {
    static float heights[SIDE * SIDE];
    uint64_t seed = 7;
    for (int index = 0; index < SIDE * SIDE; index++) {
        heights[index] = random_between(&seed, -bumps, bumps);
    }
    tb_heightfield *field = tb_heightfield_create(SIDE, SIDE, 1, heights, NULL);
    tb_shape shape = {.kind = TB_HEIGHTFIELD, .heightfield = field};
    tb_mesh *mesh = mesh_of_heightfield(field);
    shape = type == MESH ? (tb_shape){.kind = TB_MESH, .mesh = {mesh, {1, 1, 1}}} : shape;
    add_body(world, body_at(TB_STATIC, -20, 0, -20), with_material(collider_of(shape), friction, 0));
    tb_mesh_release(mesh);
    tb_heightfield_release(field);
}

// Two rows of cubes along X.
static void add_tiles(tb_world *world, ground type, float friction) {
    tb_collider tiles[80];
    for (int index = 0; index < 80; index++) {
        tiles[index] = with_material(block(0.5f, 0.5f, 0.5f), friction, 0);
        tb_vec3 place = {(float)(index % 40) - 19.5f, -0.5f, index < 40 ? -0.5f : 0.5f};
        if (type == SEPARATE_TILES) {
            add_body(world, body_at(TB_STATIC, place.x, place.y, place.z), tiles[index]);
        }
        tiles[index].pose.position = place;
    }
    if (type == TILED_COMPOUND) {
        add_compound(world, body_at(TB_STATIC, 0, 0, 0), tiles, 80);
    }
}

static void add_ground(tb_world *world, ground type, float friction) {
    if (type == PLANE) {
        add_body(world, body_at(TB_STATIC, 0, 0, 0), with_material(floor_plane(), friction, 0));
    } else if (type == SLAB) {
        add_body(world, body_at(TB_STATIC, 0, -1, 0), with_material(block(20, 1, 20), friction, 0));
    } else if (type == MESH || type == HEIGHTFIELD) {
        add_terrain(world, type, 0, friction);
    } else {
        add_tiles(world, type, friction);
    }
}

// With its axis along Z.
static tb_body_options lying_at(float x, float y, float z) {
    tb_body_options options = body_at(TB_DYNAMIC, x, y, z);
    options.pose.rotation = tb_quat_from_axis_angle(tb_axis(0), TB_PI / 2);
    return options;
}

static float lowest_point(const tb_world *world, tb_body_id body, tb_collider collider) {
    return tb_shape_bounds(&collider.shape, tb_body_get_state(world, body).pose).min.y;
}

static void a_cylinder_rolls_straight_down_a_slope_at_two_thirds(void **state) {
    (void)state;
    for (ground type = PLANE; type < GROUND_COUNT; type++) {
        tb_world_options options = tb_world_defaults();
        options.gravity = tb_v3(GRAVITY * tb_sin(0.2f), -GRAVITY * tb_cos(0.2f), 0);
        tb_world *world = tb_world_create(&options, NULL);
        add_ground(world, type, 0.6f);
        tb_body_id body = add_body(world, lying_at(-10.3f, 0.4f, 0.2f), drum(0.4f, 0.5f));
        float bump = 0;
        for (int tick = 0; tick < 180; tick++) {
            step(world, 1);
            bump = tb_maxf(bump, fabsf(position_of(world, body).y - 0.4f));
        }
        float speed = 2.0f / 3 * options.gravity.x * 3;
        assert_near(velocity_of(world, body).x, speed, 0.005 * speed);
        assert_near(spin_of(world, body).z * -0.4f, speed, 0.005 * speed);
        assert_near(bump, 0, 0.002);
        assert_near(position_of(world, body).z, 0.2, 0.01);
        tb_world_destroy(world);
    }
}

static void a_cylinder_rolls_on_over_level_ground(void **state) {
    (void)state;
    for (ground type = PLANE; type < GROUND_COUNT; type++) {
        tb_world *world = make_world(GRAVITY, true);
        add_ground(world, type, 0.6f);
        tb_body_options options = lying_at(-10.3f, 0.4f, 0.2f);
        options.linear_velocity.x = 2;
        options.angular_velocity.z = -5;
        tb_body_id body = add_body(world, options, drum(0.4f, 0.5f));
        step(world, 600);
        assert_vec3_near(velocity_of(world, body), tb_v3(2, 0, 0), 0.02);
        tb_world_destroy(world);
    }
}

// The ground bends down by two degrees at each seam, which is too little to be a ridge.
static void a_cylinder_rolls_straight_over_a_gentle_crest(void **state) {
    (void)state;
    float heights[2 * 9];
    for (int index = 0; index < 2 * 9; index++) {
        heights[index] = -0.0175f * (float)((index % 9 - 4) * (index % 9 - 4));
    }
    tb_heightfield *field = tb_heightfield_create(2, 9, 1, heights, NULL);
    tb_world *world = make_world(GRAVITY, false);
    add_body(world, body_at(TB_STATIC, -4, 0, -0.5f),
             collider_of((tb_shape){.kind = TB_HEIGHTFIELD, .heightfield = field}));
    tb_body_options options = lying_at(-0.1f, 0.3982f, 0);
    options.linear_velocity.x = 0.3f;
    options.angular_velocity.z = -0.75f;
    tb_body_id body = add_body(world, options, drum(0.4f, 0.3f));
    for (int tick = 0; tick < 180; tick++) {
        step(world, 1);
        assert_near(spin_of(world, body).x, 0, 0.01);
        assert_near(position_of(world, body).z, 0, 0.001);
    }
    float drop = options.pose.position.y - position_of(world, body).y;
    assert_near(0.75 * tb_length_squared(velocity_of(world, body)), 0.75 * 0.09 + GRAVITY * drop, 0.01);
    tb_world_destroy(world);
    tb_heightfield_release(field);
}

static void cylinders_stack_on_their_caps(void **state) {
    (void)state;
    for (ground type = PLANE; type < GROUND_COUNT; type++) {
        tb_world *world = make_world(GRAVITY, true);
        add_ground(world, type, 0.6f);
        tb_body_id top = 0;
        for (int level = 0; level < 10; level++) {
            tb_body_options options = body_at(TB_DYNAMIC, level % 2 ? 0.05f : 0, 0.5f + (float)level, 0.1f);
            options.pose.rotation = tb_quat_from_axis_angle(tb_axis(1), (float)level);
            top = add_body(world, options, drum(0.5f, 0.5f));
        }
        step(world, 600);
        assert_true(is_asleep(world, top));
        assert_vec3_near(position_of(world, top), tb_v3(0.05f, 9.5f, 0.1f), 0.05);
        tb_world_destroy(world);
    }
}

static void tossed_coins_settle_flat(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 3 * GROUND_COUNT; trial++) {
        tb_world *world = make_world(GRAVITY, true);
        add_ground(world, trial % GROUND_COUNT, 0.6f);
        float radius = (const float[]){0.5f, 0.15f, 0.03f}[trial / GROUND_COUNT];
        tb_body_options options = body_at(TB_DYNAMIC, 0.1f, 0.1f + radius, 0.05f);
        options.pose.rotation = tb_quat_from_axis_angle(random_direction(&seed), 0.8f);
        tb_body_id coin = add_body(world, options, drum(radius, radius / 20));
        step(world, 600);
        assert_true(is_asleep(world, coin));
        assert_near(position_of(world, coin).y, radius / 20, 0.001);
        tb_world_destroy(world);
    }
}

static void every_kind_rests_on_every_kind(void **state) {
    (void)state;
    for (int lower = 0; lower < CONVEX_KINDS; lower++) {
        for (int upper = 0; upper < CONVEX_KINDS; upper++) {
            tb_world *world = make_world(GRAVITY, true);
            tb_body_options upside_down = body_at(TB_STATIC, 0, -0.25f, 0);
            upside_down.pose.rotation = (tb_quat){1, 0, 0, 0};
            add_body(world, upside_down, convex(lower));
            tb_body_id body = add_body(world, body_at(TB_DYNAMIC, 0, 0.5f, 0), convex(upper));
            step(world, 90);
            assert_true(is_asleep(world, body));
            assert_vec3_near(position_of(world, body), tb_v3(0, 0.25f, 0), 0.003);
            tb_world_destroy(world);
        }
    }
}

static void every_kind_tumbles_onto_every_ground_and_stays_on_top(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int trial = 0; trial < CONVEX_KINDS * GROUND_COUNT; trial++) {
        tb_world *world = make_world(GRAVITY, true);
        add_ground(world, trial % GROUND_COUNT, 0.6f);
        tb_body_options options = body_at(TB_DYNAMIC, 0.1f, 0.6f, 0.05f);
        options.pose.rotation = random_rotation(&seed);
        options.angular_damping = 3; // or round things would roll for ever
        tb_collider collider = convex(trial / GROUND_COUNT);
        tb_body_id body = add_body(world, options, collider);
        step(world, 600);
        assert_true(is_asleep(world, body));
        assert_near(lowest_point(world, body, collider), 0, 0.002);
        tb_world_destroy(world);
    }
}

static float speed_kept(ground type, tb_collider collider, tb_quat rotation, float speed) {
    tb_world *world = make_world(GRAVITY, false);
    add_ground(world, type, 0);
    float height = -tb_shape_bounds(&collider.shape, (tb_transform){{0, 0, 0}, rotation}).min.y;
    tb_body_options options = body_at(TB_DYNAMIC, -10.4f, height, -0.3f);
    options.pose.rotation = rotation;
    options.linear_velocity = tb_v3(speed, 0, 0.03f * speed);
    tb_body_id body = add_body(world, options, with_material(collider, 0, 0));
    step(world, (int)(20 * 60 / speed));
    float kept = velocity_of(world, body).x / speed;
    tb_world_destroy(world);
    return kept;
}

static void every_kind_slides_over_seams_without_catching(void **state) {
    (void)state;
    for (ground type = MESH; type < GROUND_COUNT; type++) {
        for (int trial = 0; trial < 4 * CONVEX_KINDS; trial++) {
            // Upright, then lying across the way, at a slant and along it.
            int kind = trial / 4;
            float lean = kind == TB_TAPERED_CAPSULE ? TB_PI / 2 + 0.25268f : TB_PI / 2;
            tb_quat rotation = tb_quat_mul(tb_quat_from_axis_angle(tb_axis(1), (float)(trial % 4 - 1) * TB_PI / 4),
                                           tb_quat_from_axis_angle(tb_axis(0), trial % 4 ? lean : 0));
            bool would_topple = trial % 4 == 0 && (kind == TB_CAPSULE || kind == TB_TAPERED_CAPSULE);
            for (int pace = 0; pace < 4 && !would_topple; pace++) {
                float kept = speed_kept(type, convex(kind), rotation, (const float[]){1.1f, 3.1f, 5, 17}[pace]);
                assert_near(kept, 1, 0.0015);
            }
        }
    }
}

static void a_body_just_under_a_heightfield_comes_up(void **state) {
    (void)state;
    for (int kind = 0; kind < CONVEX_KINDS; kind++) {
        tb_world *world = make_world(GRAVITY, true);
        add_ground(world, HEIGHTFIELD, 0.6f);
        tb_body_id body = add_body(world, body_at(TB_DYNAMIC, 0.3f, -0.5f, 0.1f), convex(kind));
        step(world, 120);
        assert_near(lowest_point(world, body, convex(kind)), 0, 0.003);
        tb_world_destroy(world);
    }
}

static void bullets_do_not_pass_through_bumpy_ground(void **state) {
    (void)state;
    uint64_t seed = 3;
    tb_world *world = make_world(GRAVITY, false);
    add_terrain(world, MESH, 0.4f, 0.6f);
    const tb_collider bullets[] = {
        ball(0.03f), block(0.03f, 0.02f, 0.05f), drum(0.02f, 0.05f),
        collider_of((tb_shape){.kind = TB_CAPSULE, .capsule = {0.02f, 0.05f}}),
        collider_of((tb_shape){.kind = TB_TAPERED_CAPSULE, .tapered_capsule = {0.01f, 0.03f, 0.05f}})};
    for (int shot = 0; shot < 4000; shot++) {
        tb_body_options options = body_at(TB_DYNAMIC, 0, 0, 0);
        options.pose.position = tb_add(random_point(&seed, 4), tb_v3(0, 5, 0));
        options.pose.rotation = random_rotation(&seed);
        options.linear_velocity = tb_scale(tb_normalize(tb_sub(random_direction(&seed), tb_v3(0, 1.2f, 0))), 200);
        tb_body_id body = add_body(world, options, bullets[shot % 5]);
        for (int tick = 0; tick < 20; tick++) {
            step(world, 1);
            tb_vec3 place = position_of(world, body);
            if (tb_maxf(fabsf(place.x), fabsf(place.z)) > 19) {
                break;
            }
            assert_true(place.y > -0.45f);
        }
        tb_body_remove(world, body);
    }
    tb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cylinder_rolls_straight_down_a_slope_at_two_thirds),
        cmocka_unit_test(a_cylinder_rolls_on_over_level_ground),
        cmocka_unit_test(a_cylinder_rolls_straight_over_a_gentle_crest),
        cmocka_unit_test(cylinders_stack_on_their_caps),
        cmocka_unit_test(tossed_coins_settle_flat),
        cmocka_unit_test(every_kind_rests_on_every_kind),
        cmocka_unit_test(every_kind_tumbles_onto_every_ground_and_stays_on_top),
        cmocka_unit_test(every_kind_slides_over_seams_without_catching),
        cmocka_unit_test(a_body_just_under_a_heightfield_comes_up),
        cmocka_unit_test(bullets_do_not_pass_through_bumpy_ground),
    };
    return cmocka_run_group_tests(tests, make_prism, release_prism);
}
