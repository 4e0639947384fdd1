// Triangle meshes and level sets on dynamic bodies.
#include "tests/unit/dynamics/rig.h"
#include "tests/unit/shape/solids.h"

#include "sim/base/array.h"
#include "sim/collide/collide.h"

static const uint32_t forms[] = {0, 16}; // a mesh, and a level set

static tb_collider concave(const soup *triangles, uint32_t resolution) {
    return collider_of(solid_of(triangles, resolution));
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
        cmocka_unit_test(every_kind_rests_on_a_dynamic_cube),
        cmocka_unit_test(linked_rings_hang_without_parting),
        cmocka_unit_test(sweeps_sensors_and_gaps_agree_with_two_spheres),
    };
    return cmocka_run_group_tests(tests, NULL, release_solids);
}
