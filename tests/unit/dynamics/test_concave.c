// Triangle meshes and level sets on dynamic bodies.
#include "tests/unit/dynamics/rig.h"
#include "tests/unit/shape/solids.h"

#include "sim/base/array.h"
#include "sim/collide/collide.h"

static const uint32_t forms[] = {0, 16}; // a mesh, and a level set

static tb_collider concave(const soup *triangles, uint32_t resolution) {
    return collider_of(solid_of(triangles, resolution));
}

static tb_body_id add_flat_terrain(tb_world *world) {
    tb_heightfield *field = tb_heightfield_create(9, 9, 0.5f, (const float[81]){0}, NULL);
    tb_body_id body = add_body(world, body_at(TB_STATIC, -2, 0, -2),
                               collider_of((tb_shape){.kind = TB_HEIGHTFIELD, .heightfield = field}));
    tb_heightfield_release(field);
    return body;
}

static tb_body_id add_hull_cube(tb_world *world, tb_body_options options, float half) {
    tb_hull *hull = tb_hull_create(cuboid(half, half, half)->vertices, 36, 8, NULL);
    tb_body_id body = add_body(world, options, collider_of((tb_shape){.kind = TB_HULL, .hull = hull}));
    tb_hull_release(hull);
    return body;
}

enum {
    GROUND_COUNT = 10
};

// Each has a flat top at height 0.
static void add_ground(tb_world *world, int kind) {
    tb_body_options below = body_at(TB_STATIC, 0, -1, 0);
    tb_body_options level = body_at(TB_STATIC, 0, 0, 0);
    switch (kind) {
    case 0:
        add_floor(world);
        break;
    case 1:
        add_body(world, below, block(1, 1, 1));
        break;
    case 2:
        add_hull_cube(world, below, 1);
        break;
    case 3:
        add_body(world, below, collider_of((tb_shape){.kind = TB_CYLINDER, .cylinder = {2, 1}}));
        break;
    case 4:
        add_flat_terrain(world);
        break;
    case 5:
        add_body(world, level, concave(floor_sheet(2, 7), 0));
        break;
    case 6:
        add_body(world, below, concave(inside_out(cuboid(1, 1, 1)), 0));
        break;
    case 7:
        add_body(world, below, concave(cuboid(1, 1, 1), 16));
        break;
    case 8:
        add_body(world, body_at(TB_STATIC, 0, -0.5f, 0), concave(cuboid(0.5f, 0.5f, 0.5f), 0));
        break;
    default:
        add_body(world, body_at(TB_STATIC, 0, 4, 0), concave(cuboid(4, 4, 4), 0));
        break; // a room
    }
}

static void expect_rest(tb_world *world, tb_body_id body, float height, float slack, int form, int kind) {
    step(world, 180);
    tb_vec3 position = position_of(world, body);
    if (!is_asleep(world, body) || !(fabsf(position.y - height) < slack)) {
        fail_msg("form %d, kind %d: at %g %g %g, asleep %d", form, kind, position.x, position.y, position.z,
                 is_asleep(world, body));
    }
    tb_world_destroy(world);
}

static void a_cube_rests_on_every_ground(void **state) {
    (void)state;
    for (int form = 0; form < 2; form++) {
        tb_collider cube = concave(cuboid(0.5f, 0.5f, 0.5f), forms[form]);
        for (int kind = 0; kind < 3 * GROUND_COUNT; kind++) {
            tb_world *world = make_world(GRAVITY, true);
            add_ground(world, kind % GROUND_COUNT);
            int start = kind / GROUND_COUNT; // square, askew, and sunk
            tb_body_options options = body_at(TB_DYNAMIC, 0, start == 2 ? 0.42f : 0.8f, 0);
            options.pose.rotation = tb_quat_from_axis_angle(tb_normalize(tb_v3(0.1f, 1, 0.15f)), start == 1 ? 0.7f : 0);
            expect_rest(world, add_body(world, options, cube), 0.5f, 0.003f, form, kind);
        }
    }
}

static void every_kind_rests_on_a_dynamic_cube(void **state) {
    (void)state;
    for (int form = 0; form < 2; form++) {
        const tb_collider riders[] = {
            ball(0.2f),
            collider_of((tb_shape){.kind = TB_CAPSULE, .capsule = {0.2f, 0.2f}}),
            collider_of((tb_shape){.kind = TB_TAPERED_CAPSULE, .tapered_capsule = {0.2f, 0.2f, 0.1f}}),
            collider_of((tb_shape){.kind = TB_CYLINDER, .cylinder = {0.3f, 0.2f}}),
            block(0.8f, 0.8f, 0.2f),
            block(0.02f, 0.02f, 0.02f),
            concave(cuboid(0.1f, 0.9f, 0.2f), 0),
            concave(cuboid(0.2f, 0.2f, 0.2f), 8),
        };
        tb_collider cube = concave(cuboid(0.5f, 0.5f, 0.5f), forms[form]);
        for (int kind = 0; kind < (int)TB_COUNT(riders); kind++) {
            tb_world *world = make_world(GRAVITY, true);
            add_floor(world);
            add_body(world, body_at(TB_DYNAMIC, 0, 0.5f, 0), cube);
            tb_body_options options = body_at(TB_DYNAMIC, 0.02f, 1.25f, 0.03f);
            options.pose.rotation = tb_quat_from_axis_angle(tb_axis(0), kind == 3 ? 0 : TB_PI / 2);
            expect_rest(world, add_body(world, options, riders[kind]), kind == 5 ? 1.02f : 1.2f, 0.005f, form, kind);
        }
    }
}

static void a_ball_rests_inside_a_dynamic_bowl(void **state) {
    (void)state;
    for (int form = 0; form < 2; form++) {
        soup *tray = add_turned(empty_soup(), 0, 1, -TB_PI / 2, 0, 8, 24);
        tb_collider dish = concave(tray, 2 * forms[form]);
        for (int kind = 0; kind < 2; kind++) {
            tb_world *world = make_world(GRAVITY, true);
            add_ground(world, kind ? 5 : 0);
            tb_body_options options = body_at(TB_DYNAMIC, 0, 1.1f, 0);
            options.angular_damping = options.linear_damping = 2;
            add_body(world, options, dish);
            options.pose.position = tb_v3(0.3f, 0.8f, 0);
            tb_body_id body = add_body(world, options, kind ? concave(globe(0.2f, 8), 0) : ball(0.2f));
            step(world, 420);
            expect_rest(world, body, form ? 0.29f : 0.2f, 0.03f, form, kind);
        }
    }
}

static void linked_rings_hang_without_parting(void **state) {
    (void)state;
    for (int kind = 0; kind < 4; kind++) {
        tb_world *world = make_world(GRAVITY, true);
        tb_body_id body = 0;
        for (int link = 0; link < 3; link++) {
            tb_body_options options =
                body_at(link ? TB_DYNAMIC : TB_STATIC, 0.02f * (float)link, -0.7f * (float)link, 0);
            options.pose.rotation = tb_quat_from_axis_angle(tb_axis(link % 2 ? 0 : 2), TB_PI / 2);
            options.linear_damping = options.angular_damping = 1;
            body = add_body(world, options, concave(ring(0.5f, 0.1f, 12, 32), 2 * forms[kind >> link % 2 & 1]));
        }
        step(world, 240);
        expect_rest(world, body, -1.6f, 0.03f, 0, kind);
    }
}

// The wall rises 0.1 m and leans out by 0.015. It is 0.003 thick along the radius, so one cup stands 0.02 above
// another.
static void small_cups_nest(void **state) {
    (void)state;
    const float profile[][2] = {{0, 0}, {0.03f, 0}, {0.045f, 0.1f}, {0.042f, 0.1f}, {0.0276f, 0.004f}, {0, 0.004f}};
    soup *cup = empty_soup();
    for (int i = 0; i < 5 * 24; i++) {
        tb_vec3 corners[4];
        for (int n = 0; n < 4; n++) {
            const float *point = profile[i % 5 + (n == 1 || n == 2)];
            float angle = TB_PI / 12 * (float)((i / 5 + n / 2) % 24);
            corners[n] = tb_v3(point[0] * tb_cos(angle), point[1], point[0] * tb_sin(angle));
        }
        add_quad(cup, corners[0], corners[1], corners[2], corners[3]);
    }
    tb_collider collider = concave(cup, 0);
    tb_world *world = make_world(GRAVITY, true);
    add_floor(world);
    add_body(world, body_at(TB_DYNAMIC, 0, 0.01f, 0), collider);
    expect_rest(world, add_body(world, body_at(TB_DYNAMIC, 0.002f, 0.12f, 0), collider), 0.02f, 0.001f, 0, 0);
}

static void scaled_and_mirrored_cubes_meet_edge_on_edge(void **state) {
    (void)state;
    for (int kind = 0; kind < 4; kind++) {
        tb_collider lower = concave(cuboid(0.5f, 0.5f, 0.5f), forms[kind % 2]);
        tb_collider upper = concave(cuboid(0.5f, 0.5f, 0.5f), forms[kind / 2]);
        *(kind / 2 ? &upper.shape.level_set.scale : &upper.shape.mesh.scale) = tb_v3(-0.5f, 0.5f, 2);
        tb_world *world = make_world(GRAVITY, true);
        tb_body_options options = body_at(TB_STATIC, 0, 0, 0);
        options.pose.rotation = tb_quat_from_axis_angle(tb_axis(0), TB_PI / 4);
        add_body(world, options, lower);
        options = body_at(TB_DYNAMIC, 0.1f, 2, 0.2f);
        options.pose.rotation = tb_quat_from_axis_angle(tb_axis(2), TB_PI / 4);
        options.locked_angular = TB_XYZ;
        expect_rest(world, add_body(world, options, upper), 0.75f * sqrtf(2), 0.002f, 0, kind);
    }
}

// The same cubes as boxes say how deep they are in each other.
static void coarse_cubes_that_tumble_on_each_other_do_not_tangle(void **state) {
    (void)state;
    tb_collider cube = concave(cuboid(0.5f, 0.5f, 0.5f), 0);
    tb_collider twin = block(0.5f, 0.5f, 0.5f);
    tb_compound *box = tb_compound_create(&twin, 1, NULL);
    for (int round = 0; round < 30; round++) {
        tb_world *world = make_world(GRAVITY, true);
        add_floor(world);
        tb_body_id bodies[4];
        for (int i = 0; i < 4; i++) {
            float draw = (float)(4 * round + i);
            tb_vec3 way = tb_normalize(tb_v3(tb_sin(draw), tb_cos(1.7f * draw), tb_cos(draw)));
            tb_body_options options = body_at(TB_DYNAMIC, 0.15f * way.x, 1.5f + 1.8f * (float)i, 0.15f * way.y);
            options.pose.rotation = tb_quat_from_axis_angle(way, draw);
            bodies[i] = add_body(world, options, cube);
        }
        step(world, 300);
        for (int i = 0; i < 16; i++) {
            tb_transform pose = tb_transform_relative(tb_body_get_state(world, bodies[i / 4]).pose,
                                                      tb_body_get_state(world, bodies[i % 4]).pose);
            tb_pair_contacts found;
            tb_collide(&(tb_pair){.a = box, .b = box, .b_in_a = pose}, &(tb_pair_hint){0}, &found);
            assert_true(i / 4 == i % 4 || found.count == 0 || found.manifolds[0].points[0].separation > -2 * TB_SLOP);
        }
        tb_world_destroy(world);
    }
    tb_compound_release(box);
}

static void a_cube_slides_over_seams_and_tiles(void **state) {
    (void)state;
    for (int kind = 0; kind < 6; kind++) {
        tb_world *world = make_world(GRAVITY, false);
        tb_collider ground =
            kind % 3 ? concave(cuboid(0.5f, 0.5f, 0.5f), forms[kind % 3 - 1]) : concave(floor_sheet(9, 40), 0);
        for (int tile = 0; tile < (kind % 3 ? 8 : 1); tile++) {
            add_body(world, body_at(TB_STATIC, (float)tile, kind % 3 ? -0.5f : 0, 0), with_material(ground, 0, 0));
        }
        tb_body_options options = body_at(TB_DYNAMIC, 0, 0.3f, 0);
        options.pose.rotation = tb_quat_from_axis_angle(tb_axis(1), 0.2f * (float)(kind % 2));
        options.linear_velocity = tb_v3(3, 0, 0.03f);
        tb_body_id body =
            add_body(world, options, with_material(concave(cuboid(0.3f, 0.3f, 0.3f), forms[kind / 3]), 0, 0));
        step(world, 120);
        assert_near(velocity_of(world, body).x, 3, 0.02);
        assert_near(position_of(world, body).y, 0.3, 0.003);
        assert_near(tb_length(spin_of(world, body)), 0, 0.05);
        tb_world_destroy(world);
    }
}

static void fast_ones_do_not_tunnel(void **state) {
    (void)state;
    const tb_collider shots[] = {concave(cuboid(0.1f, 0.1f, 0.1f), 0), concave(globe(0.1f, 8), 0),
                                 concave(globe(0.1f, 8), 8), concave(bowl(0.1f), 0)};
    const tb_collider walls[] = {concave(floor_sheet(50, 5), 0), concave(cuboid(50, 0.01f, 50), 0),
                                 block(50, 0.01f, 50), concave(cuboid(50, 0.01f, 50), 32), floor_plane()};
    for (size_t i = 0; i < 4 * TB_COUNT(walls); i++) {
        tb_world *world = make_world(0, false);
        add_body(world, body_at(TB_STATIC, 0, 0, 0), walls[i / 4]);
        tb_body_options options = body_at(TB_DYNAMIC, 0.3f, 7, 0.1f);
        options.pose.rotation = tb_quat_from_axis_angle(tb_normalize(tb_v3(1, 2, 3)), (float)i);
        options.linear_velocity = tb_v3(5, -150, 0);
        tb_body_id body = add_body(world, options, shots[i % 4]);
        step(world, 20);
        if (!(position_of(world, body).y > -0.01f)) {
            fail_msg("shot %zu passed wall %zu", i % 4, i / 4);
        }
        tb_world_destroy(world);
    }
}

static void sweeps_sensors_and_gaps_agree_with_two_spheres(void **state) {
    (void)state;
    for (int kind = 0; kind < 4; kind++) {
        tb_collider first = concave(globe(1, 16), 2 * forms[kind % 2]);
        tb_collider second = concave(globe(0.5f, 12), forms[kind / 2]);
        tb_compound *a = tb_compound_create(&first, 1, NULL);
        tb_compound *b = tb_compound_create(&second, 1, NULL);
        first.is_sensor = true;
        tb_compound *sensor = tb_compound_create(&first, 1, NULL);
        for (int i = 0; i < 30; i++) {
            tb_vec3 way = tb_normalize(tb_v3(tb_sin((float)i), tb_cos(1.7f * (float)i), tb_cos((float)i)));
            tb_pair pair = {a, b, {tb_scale(way, 2), tb_quat_from_axis_angle(way, 1)}, tb_negate(way), 0.01f};
            assert_near(tb_time_of_impact(&pair), 0.52, 0.02);
            pair.travel = tb_splat(0);
            tb_pair_contacts found;
            tb_collide(&pair, &(tb_pair_hint){0}, &found);
            assert_true(found.count == 0 && found.gap < 0.5f);
            pair.a = sensor;
            float distance = 0.61f + 0.04f * (float)i;
            pair.b_in_a.position = tb_scale(way, distance);
            assert_int_equal(tb_sense(&pair), distance < 1.47f || (distance < 1.5f && tb_sense(&pair)));
        }
        tb_compound_release(a);
        tb_compound_release(b);
        tb_compound_release(sensor);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cube_rests_on_every_ground),
        cmocka_unit_test(every_kind_rests_on_a_dynamic_cube),
        cmocka_unit_test(a_ball_rests_inside_a_dynamic_bowl),
        cmocka_unit_test(linked_rings_hang_without_parting),
        cmocka_unit_test(small_cups_nest),
        cmocka_unit_test(scaled_and_mirrored_cubes_meet_edge_on_edge),
        cmocka_unit_test(coarse_cubes_that_tumble_on_each_other_do_not_tangle),
        cmocka_unit_test(a_cube_slides_over_seams_and_tiles),
        cmocka_unit_test(fast_ones_do_not_tunnel),
        cmocka_unit_test(sweeps_sensors_and_gaps_agree_with_two_spheres),
    };
    return cmocka_run_group_tests(tests, NULL, release_solids);
}
