// How a character gets over static ground.
#include "tests/unit/scene/characters.h"

#define GRAVITY 9.81f

static void walk_at_each_speed(void) {
    static const float speeds[] = {0.05f, 2, 20};
    for (size_t i = 0; i < TB_COUNT(speeds); i++) {
        stage(0, 0, 0, GROUND);
        tb_vec3 velocity = tb_v3(0.6f * speeds[i], 0, -0.8f * speeds[i]);
        drive(velocity.x, 0, velocity.z);
        pass(2);
        assert_vec3_near(feet(), tb_scale(velocity, 2), 1e-3);
        assert_vec3_near(VEC3(body_at(0), linear_velocity), velocity, 1e-4);
        drive(0, 0, 0);
        pass(1);
        assert_vec3_near(feet(), tb_scale(velocity, 2), 1e-3);
        assert_true(body(1).sleeping);
    }
}

static void walks_at_the_driven_speed_and_then_sleeps(void **state) {
    (void)state;
    at_every_rate(walk_at_each_speed);
}

static void fall_and_jump(void) {
    stage(0, 10, 0, GROUND);
    pass(1);
    assert_near(feet().y, 10 - GRAVITY / 2, 1e-3);
    assert_near(hero().velocity.y, -GRAVITY, 1e-3);
    pass(1);
    assert_vec3_near(feet(), tb_splat(0), 1e-4);
    assert_int_equal(hero().ground, 2);
    jump(1);
    pass(0.5f);
    assert_vec3_near(feet(), tb_v3(0.5f, 2.5f - GRAVITY / 8, 0), 1e-3);
    jump(1); // in the air
    pass(0.7f);
    assert_vec3_near(feet(), tb_v3(1.2f, 0, 0), 1e-3);
    drive(0, 3, 0);
    pass(0.3f);
    assert_near(feet().y, 0.9f - GRAVITY * 0.045f, 1e-3);
    pass(0.6f);
    assert_near(feet().y, 0, 1e-4);
}

static void falls_and_jumps_on_a_parabola(void **state) {
    (void)state;
    at_every_rate(fall_and_jump);
}

// A closed box as a mesh.
static const char *box_mesh(tb_vec3 low, tb_vec3 high) {
    const char *corners = "";
    for (int i = 0; i < 8; i++) {
        corners = TEXT("%s%s%g,%g,%g", corners, i ? "," : "", i & 1 ? high.x : low.x, i & 2 ? high.y : low.y,
                       i & 4 ? high.z : low.z);
    }
    return TEXT("{'name': 'm', 'vertices': [%s], 'indices': [0,2,1, 1,2,3, 4,5,6, 5,7,6, 0,1,4, 1,5,4, 2,6,3, 3,6,7, "
                "0,4,2, 2,4,6, 1,3,5, 3,7,5]}",
                corners);
}

static const char *const of_the_mesh[] = {
    "'colliders': [{'triangle_mesh': {'mesh': 'm'}}]",
    "'mesh': 'm', 'collision': {'mode': 'hull'}",
    "'mesh': 'm', 'collision': {'mode': 'aabb'}",
    "'colliders': [{'level_set': {'mesh': 'm', 'resolution': 24}}]",
};

static void climb_or_stop(size_t kind, float step_height, float rise, float speed, float sideways) {
    const char *fields = TEXT("'character': {'step_height': %g}, 'position': [0.5, 0, 0]", step_height);
    stage_with(box_mesh(tb_v3(1, -0.5f, -1), tb_v3(3, rise, 1)), fields,
               TEXT(GROUND ", {'type': 'static', %s}", of_the_mesh[kind]));
    drive(speed, 0, sideways * speed);
    int ticks = (int)ceilf(1 / speed * tick_hz);
    step(ticks);
    float travel = (float)ticks * speed / tick_hz;
    if (rise <= step_height) {
        assert_vec3_near(feet(), tb_v3(0.5f + travel, rise, sideways * travel), 0.005);
    } else {
        assert_near(feet().x, 1 - sqrtf(0.09f - powf(tb_maxf(0.3f - rise, 0), 2)), 0.03);
        assert_near(feet().y, 0, 1e-3);
    }
}

static void try_each_step(void) {
    static const float cases[][2] = {{0.35f, 0.05f}, {0.35f, 0.2f}, {0.35f, 0.35f}, {0.35f, 0.38f}, {0.35f, 1},
                                     {0.1f, 0.09f},  {0.1f, 0.13f}, {0, 0.06f},     {0.7f, 0.68f},  {0.7f, 0.75f}};
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        // A level set is slow to make, so it is tried at one rate.
        for (size_t kind = 0; kind < TB_COUNT(of_the_mesh) - (tick_hz != 60); kind++) {
            climb_or_stop(kind, cases[i][0], cases[i][1], 0.3f, 0);
            climb_or_stop(kind, cases[i][0], cases[i][1], 6, 0.4f);
        }
    }
}

static void climbs_steps_up_to_its_step_height(void **state) {
    (void)state;
    at_every_rate(try_each_step);
}

static void take_stairs(float rise, float run, float speed) {
    const char *stairs = GROUND;
    for (int i = 0; i < 8; i++) {
        stairs = TEXT("%s, %s", stairs, block(tb_v3(1 + run * (float)i, 0, -1), tb_v3(9, rise * (float)(i + 1), 1)));
    }
    stage(0, 0, 0, stairs);
    for (int way = 1; way >= -1; way -= 2) {
        drive((float)way * speed, 0, 0);
        for (int tick = 0; tick < (int)(6 / speed * tick_hz); tick++) {
            step(1);
            assert_int_not_equal(hero().ground, 0);
        }
        assert_vec3_near(feet(), way > 0 ? tb_v3(6, 8 * rise, 0) : tb_splat(0), 2e-3);
    }
}

static void take_each_stair(void) {
    take_stairs(0.18f, 0.28f, 1);
    take_stairs(0.18f, 0.28f, 6);
    take_stairs(0.3f, 0.3f, 3);
    take_stairs(0.33f, 0.5f, 2);
}

static void keeps_its_feet_on_stairs_both_ways(void **state) {
    (void)state;
    at_every_rate(take_each_stair);
}

// Ground that is level up to x = 0 and then rises at an angle, of some kind.
static void stage_ramp(int kind, float angle, float x) {
    float rise = tanf(angle);
    const char *heights = "", *vertices = "", *indices = "";
    for (int i = 0; i < 3 * 25; i++) {
        int column = i % 25, row = i / 25;
        float along = 0.5f * (float)column - 2;
        heights = TEXT("%s%s%g", heights, i ? "," : "", rise * tb_maxf(along, 0));
        vertices =
            TEXT("%s%s%g,%g,%g", vertices, i ? "," : "", along, rise * tb_maxf(along, 0), 0.5f * (float)row - 0.5f);
        if (column < 24 && row < 2) {
            indices = TEXT("%s%s%d,%d,%d,%d,%d,%d", indices, i ? "," : "", i, i + 25, i + 1, i + 1, i + 25, i + 26);
        }
    }
    const char *grounds[] = {
        TEXT(GROUND ", %s", incline(angle, tb_axis(0))),
        TEXT("{'type': 'static', 'position': [-2, 0, -0.5], 'colliders': [{'heightfield': {'rows': 3, 'columns': 25, "
             "'cell_size': 0.5, 'heights': [%s]}}]}",
             heights),
        "{'type': 'static', 'colliders': [{'triangle_mesh': {'mesh': 'm'}}]}",
        TEXT(GROUND ", {'type': 'static', 'colliders': [{'convex': {'points': [0,0,-1, 0,0,1, 10,0,-1, 10,0,1, "
                    "10,%g,-1, 10,%g,1]}}]}",
             10 * rise, 10 * rise),
    };
    stage_with(TEXT("{'name': 'm', 'vertices': [%s], 'indices': [%s]}", vertices, indices),
               hero_at(x, x > 0 ? x * rise + 0.3f / cosf(angle) : 0, 0), grounds[kind]);
}

static void walk_each_slope(void) {
    for (int i = 0; i < 8; i++) {
        float angle = i % 2 ? 0.78f : 0.3f;
        stage_ramp(i / 2, angle, -1);
        drive(3, 0, 0);
        pass(2);
        tb_vec3 expected = {5, 5 * tanf(angle) + 0.3f / cosf(angle) - 0.3f, 0};
        assert_vec3_near(feet(), expected, 2e-3);
        drive(0, 0, 0);
        pass(1);
        assert_vec3_near(feet(), expected, 2e-3);
        assert_true(body(1).sleeping);
        drive(-12, 0, 0);
        for (int tick = 0; tick < (int)tick_hz / 2; tick++) {
            step(1);
            assert_int_not_equal(hero().ground, 0);
        }
        assert_vec3_near(feet(), tb_v3(-1, 0, 0), 2e-3);
    }
}

static void walks_and_stands_on_gentle_slopes(void **state) {
    (void)state;
    at_every_rate(walk_each_slope);
}

static void try_each_steep_slope(void) {
    for (int i = 0; i < 8; i++) {
        float angle = i % 2 ? 0.83f : 1.3f;
        stage_ramp(i / 2, angle, 2);
        pass(0.6f);
        assert_int_equal(hero().ground, 0);
        drive(5, 0, 0);
        pass(2);
        assert_vec3_near(feet(), tb_v3(-0.3f * tanf(angle / 2), 0, 0), 0.01);
        assert_vec3_near(hero().velocity, tb_splat(0), 0.01);
        for (int tick = 0; tick < 3 * (int)tick_hz; tick++) {
            jump(8);
            step(1);
            assert_true(feet().y < 25 / (2 * GRAVITY) + 0.02f);
        }
    }
}

static void slides_off_steep_slopes_and_cannot_climb_them(void **state) {
    (void)state;
    at_every_rate(try_each_steep_slope);
}

static void crosses_round_ground(void **state) {
    (void)state;
    static const char *const shapes[] = {
        "'sphere': {'radius': 5}",
        "'capsule': {'radius': 5, 'half_height': 1}",
        "'cylinder': {'radius': 5, 'half_height': 1}",
        "'tapered_capsule': {'radius_top': 5, 'radius_bottom': 5, 'half_height': 1}",
    };
    for (size_t i = 0; i < TB_COUNT(shapes); i++) {
        stage(0, 5, 0, TEXT("{'type': 'static', 'rotation': [1, 0, 0, 1], 'colliders': [{%s}]}", shapes[i]));
        drive(3, 0, 0);
        pass(1);
        assert_vec3_near(feet(), tb_v3(3, sqrtf(5.3f * 5.3f - 9) - 0.3f, 0), 2e-3);
        pass(1);
        assert_int_equal(hero().ground, 0);
    }
}

static void steps_over_logs_and_thin_boards(void **state) {
    (void)state;
    static const char *const shapes[] = {
        "'cylinder': {'radius': 0.15, 'half_height': 2}, 'rotation': [1, 0, 0, 1], 'position': [0, 0.15, 0]",
        "'sphere': {'radius': 0.3}",
        "'box': {'half_extents': [0.001, 0.2, 2]}",
        "'convex': {'points': [-0.1,0,-1, -0.1,0,1, 0.1,0,-1, 0.1,0,1, 0,0.25,-1, 0,0.25,1]}",
    };
    for (size_t i = 0; i < TB_COUNT(shapes); i++) {
        stage(-1, 0, 0, TEXT(GROUND ", {'type': 'static', 'colliders': [{%s}]}", shapes[i]));
        drive(1, 0, 0);
        pass(2);
        assert_vec3_near(feet(), tb_v3(1, 0, 0), 0.05);
    }
}

static void meet_walls(void) {
    const char *wall = GROUND;
    for (int i = 0; i < 8; i++) {
        wall = TEXT("%s, %s", wall,
                    block(tb_v3(1, 0.3f * (float)(i % 2), (float)(i - i % 2) - 1),
                          tb_v3(1.01f, i % 2 ? 3 : 0.3f, (float)(i - i % 2) + 1)));
    }
    stage(0, 0, 0, TEXT("%s, %s", wall, block(tb_v3(-5, 0, 5), tb_v3(5, 3, 6))));
    drive(20, 0, 2);
    pass(2);
    assert_vec3_near(feet(), tb_v3(0.7f, 0, 4), 1e-3);
    assert_vec3_near(hero().velocity, tb_v3(0, 0, 2), 1e-2);
    pass(1);
    assert_vec3_near(feet(), tb_v3(0.7f, 0, 4.7f), 1e-3);

    // Two walls that close at 0.2 rad, and a ceiling that comes down at 0.1.
    stage(-5, 0, 0.1f,
          GROUND ", {'type': 'static', 'colliders': [{'plane': {'normal': [-0.0998334, 0, 0.9950042]}}, "
                 "{'plane': {'normal': [-0.0998334, 0, -0.9950042]}}]}");
    drive(5, 0, 0);
    pass(1);
    assert_vec3_near(feet(), tb_v3(-0.3f / sinf(0.1f), 0, 0), 2e-3);
    assert_vec3_near(hero().velocity, tb_splat(0), 1e-2);
    stage(-30, 0, 0, TEXT(GROUND ", %s", incline(TB_PI - 0.1f, tb_axis(0))));
    drive(20, 0, 1);
    pass(1);
    assert_vec3_near(feet(), tb_v3(-(0.3f + 1.5f * cosf(0.1f)) / sinf(0.1f), 0, 1), 2e-3);
}

static void slides_along_walls_and_rests_in_corners(void **state) {
    (void)state;
    at_every_rate(meet_walls);
}

static void keeps_its_feet_along_a_wall_of_small_triangles(void **state) {
    (void)state;
    stage_with(box_mesh(tb_v3(1, -1, -1), tb_v3(2, 3, 3)), hero_at(0, 0, 0),
               TEXT("{'type': 'static', %s}, " GROUND, of_the_mesh[3]));
    drive(3, 0, 1);
    for (int tick = 0; tick < 120; tick++) {
        step(1);
        assert_int_equal(hero().ground, 3);
    }
    assert_vec3_near(feet(), tb_v3(0.7f, 0, 2), 1e-3);
}

static void cannot_walk_up_a_steep_pole_or_edge(void **state) {
    (void)state;
    static const char *const shapes[] = {"'cylinder': {'radius': 0.05, 'half_height': 9}",
                                         "'box': {'half_extents': [0.02, 9, 0.02]}"};
    for (size_t i = 0; i < TB_COUNT(shapes); i++) {
        stage(-1, 0, 0,
              TEXT(GROUND ", {'type': 'static', 'rotation': [0, 0, -0.3, 1], 'colliders': [{%s}]}", shapes[i]));
        for (int tick = 0; tick < 300; tick++) {
            drive(2, 0, (tick % 2 ? 0.6f : -0.6f) - 60 * feet().z);
            step(1);
            assert_near(feet().y, 0, 1e-3);
        }
    }
}

static void climbs_a_step_far_from_the_origin(void **state) {
    (void)state;
    stage(5000, 0, 0,
          TEXT(GROUND ", %s, %s", block(tb_v3(5001, 0, -9), tb_v3(5009, 0.3f, 9)),
               block(tb_v3(5003, 0, -9), tb_v3(5009, 0.7f, 9))));
    drive(2, 0, 0);
    pass(2);
    assert_vec3_near(feet(), tb_v3(5002.7f, 0.3f, 0), 0.01);
}

static void a_ceiling_ends_a_jump_and_bars_a_step(void **state) {
    (void)state;
    stage(0, 0, 0,
          TEXT(GROUND ", %s, %s", block(tb_v3(-5, 2, -5), tb_v3(5, 3, 5)), block(tb_v3(1, 0, -5), tb_v3(5, 0.3f, 5))));
    jump(0);
    pass(0.3f);
    assert_vec3_near(feet(), tb_splat(0), 1e-4);
    drive(2, 0, 0);
    pass(2);
    assert_true(feet().x < 0.8f && feet().y < 0.201f);
    drive(-2, 0, 0);
    pass(1);
    assert_true(feet().x < -1);
}

static void stands_walks_and_jumps_in_a_crevice(void **state) {
    (void)state;
    stage(0.2f, 2, 0, TEXT("%s, %s", incline(1.1f, tb_axis(0)), incline(1.1f, tb_v3(-1, 0, 0))));
    pass(2);
    float height = 0.3f / cosf(1.1f) - 0.3f;
    assert_vec3_near(feet(), tb_v3(0, height, 0), 1e-3);
    assert_true(body(1).sleeping);
    drive(1, 0, 2);
    pass(1);
    assert_vec3_near(feet(), tb_v3(0, height, 2), 0.01);
    jump(0);
    pass(0.5f);
    assert_true(feet().y > height + 1.2f);
}

static void falls_from_a_brink(void **state) {
    (void)state;
    stage(0, 0, 0, block(tb_v3(-1, -1, -1), tb_v3(1, 0, 1)));
    drive(4, 0, 0);
    pass(1.25f);
    assert_near(feet().x, 5, 0.05);
    assert_near(sqrtf(-2 * feet().y / GRAVITY), 1, 0.3 / 4); // the time since its foot left the edge
}

static void rises_out_of_ground_that_it_starts_in(void **state) {
    (void)state;
    for (int i = 0; i < 16; i++) {
        float depth = i < 8 ? 0.05f : 0.5f;
        if (i % 2) {
            stage_ramp(i / 2 % 4, 0.3f, -1);
            apply(TEXT("{'set_pose': {'body': 'hero', 'position': [-1, %g, 0]}}", -depth));
        } else {
            stage_with(box_mesh(tb_v3(-3, -2, -2), tb_v3(1, 0, 2)), hero_at(-1, -depth, 0),
                       TEXT("{'type': 'static', %s}", of_the_mesh[i / 2 % 4]));
        }
        step(1);
        assert_vec3_near(feet(), tb_v3(-1, 0, 0), 2e-3);
        assert_vec3_near(hero().velocity, tb_splat(0), 1e-3);
    }
}

static void walks_out_of_a_place_that_is_too_tight(void **state) {
    (void)state;
    stage(0, 0, 0, TEXT(GROUND ", %s", block(tb_v3(-1, 1.6f, -1), tb_v3(1, 5, 1))));
    drive(2, 0, 0);
    pass(1);
    assert_true(feet().x > 1.99f && fabsf(feet().y) < 1e-4f);
}

static void stoops_under_a_low_ceiling_and_is_stopped_by_the_wall_of_the_same_body(void **state) {
    (void)state;
    const char *vents[] = {
        "'colliders': [{'box': {'half_extents': [9,0.2,9]}, 'position': [0,1.4,0]},"
        "{'box': {'half_extents': [0.1,1,9]}, 'position': [2.1,1,0]}]",
        of_the_mesh[0],
    };
    for (size_t i = 0; i < TB_COUNT(vents); i++) {
        stage_with(box_mesh(tb_v3(-9, 0, -9), tb_v3(2, 1.2f, 9)), hero_at(0, 0, 0),
                   TEXT(GROUND ", {'type': 'static', %s}", vents[i]));
        drive(2, 0, 1);
        pass(2);
        assert_vec3_near(feet(), tb_v3(1.7f, 0, 2), 1e-3);
    }

    // Neither a roof that is quicker left upwards nor a crate in the way takes it off the floor.
    stage(0, 0, 0,
          TEXT(GROUND ", %s, %s", block(tb_v3(-9, 0.8f, -9), tb_v3(9, 0.85f, 9)),
               box_with("'mass': 500", tb_v3(1, 0, -1), tb_v3(2, 0.6f, 1))));
    drive(2, 0, 0);
    pass(2);
    assert_vec3_near(feet(), tb_v3(0.7f, 0, 0), 0.01);
}

// Six stairs from x = 1, as a sheet. Each nose is a quarter of a circle.
static const char *stairs_with_noses(float rise, float run, float nose) {
    const char *corners = "";
    const char *indices = "";
    int count = 0;
    for (int point = 0; point <= 36; point++, count += 2) {
        int stair = point / 6;
        float angle = 0.3927f * (float)(point % 6 - 1);
        bool is_foot = point % 6 == 0;
        float x = point == 36 ? 9 : 1 + run * (float)stair + (is_foot ? 0 : nose * (1 - cosf(angle)));
        float y = rise * (float)stair + (is_foot ? 0 : rise - nose * (1 - sinf(angle)));
        corners = TEXT("%s%s%g,%g,-1, %g,%g,1", corners, point ? "," : "", x, y, x, y);
        if (point > 0) {
            indices = TEXT("%s%s%d,%d,%d, %d,%d,%d", indices, point > 1 ? "," : "", count - 2, count - 1, count,
                           count - 1, count + 1, count);
        }
    }
    return TEXT("{'name': 'm', 'vertices': [%s], 'indices': [%s]}", corners, indices);
}

static void climb_each_rounded_stair(void) {
    static const float cases[][4] = {{0.18f, 0.28f, 0.03f, 1}, {0.2f, 0.25f, 0.03f, 5}, {0.3f, 0.3f, 0.1f, 2}};
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        stage_with(stairs_with_noses(cases[i][0], cases[i][1], cases[i][2]), hero_at(0, 0, 0),
                   TEXT(GROUND ", {'type': 'static', %s}", of_the_mesh[0]));
        drive(cases[i][3], 0, 0);
        pass(4 / cases[i][3]);
        assert_vec3_near(feet(), tb_v3(4, 6 * cases[i][0], 0), 0.01);
    }
}

static void climbs_stairs_with_rounded_noses(void **state) {
    (void)state;
    at_every_rate(climb_each_rounded_stair);

    // So steep a flight is a cliff with ledges.
    stage_with(stairs_with_noses(0.3f, 0.12f, 0.05f), hero_at(0, 0, 0),
               TEXT(GROUND ", {'type': 'static', %s}", of_the_mesh[0]));
    drive(2, 0, 0);
    pass(3);
    assert_true(feet().y < 0.35f);
}

static void never_passes_through_a_sheet(void **state) {
    (void)state;
    stage_with(box_mesh(tb_v3(-9, 0, -9), tb_v3(9, 30, 9)),
               "'character': {}, 'position': [0, 20, 0], 'linear_velocity': [0, -900, 0]",
               TEXT("{'type': 'static', %s}", of_the_mesh[0]));
    drive(5000, 0, 3000);
    pass(0.5f);
    assert_vec3_near(feet(), tb_v3(8.7f, 0, 8.7f), 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(walks_at_the_driven_speed_and_then_sleeps),
        FIXTURE_TEST(falls_and_jumps_on_a_parabola),
        FIXTURE_TEST(climbs_steps_up_to_its_step_height),
        FIXTURE_TEST(keeps_its_feet_on_stairs_both_ways),
        FIXTURE_TEST(walks_and_stands_on_gentle_slopes),
        FIXTURE_TEST(slides_off_steep_slopes_and_cannot_climb_them),
        FIXTURE_TEST(crosses_round_ground),
        FIXTURE_TEST(steps_over_logs_and_thin_boards),
        FIXTURE_TEST(slides_along_walls_and_rests_in_corners),
        FIXTURE_TEST(keeps_its_feet_along_a_wall_of_small_triangles),
        FIXTURE_TEST(cannot_walk_up_a_steep_pole_or_edge),
        FIXTURE_TEST(climbs_a_step_far_from_the_origin),
        FIXTURE_TEST(a_ceiling_ends_a_jump_and_bars_a_step),
        FIXTURE_TEST(stands_walks_and_jumps_in_a_crevice),
        FIXTURE_TEST(falls_from_a_brink),
        FIXTURE_TEST(rises_out_of_ground_that_it_starts_in),
        FIXTURE_TEST(walks_out_of_a_place_that_is_too_tight),
        FIXTURE_TEST(stoops_under_a_low_ceiling_and_is_stopped_by_the_wall_of_the_same_body),
        FIXTURE_TEST(climbs_stairs_with_rounded_noses),
        FIXTURE_TEST(never_passes_through_a_sheet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
