#include "tests/unit/scene/fixture.h"

#define DOWNWARD "'origin': [0,20,0], 'direction': [0,-1,0]"

// One above another, with ids 1 to 4 from the top.
static void load_tower(void) {
    load("{'bodies': ["
         "{'name': 'zone', 'type': 'static', 'position': [0,9,0], 'colliders': [{'sphere': {'radius': 1}, "
         "'sensor': true}]},"
         "{'name': 'ball', 'position': [0,6,0], " BALL "},"
         "{'name': 'lift', 'type': 'kinematic', 'position': [0,3,0], 'colliders': [{'sphere': {'radius': 0.5}, "
         "'position': [5,0,0]}, {'box': {'half_extents': [1,1,1]}, 'layers': 2}]}," GROUND "]}");
}

static tb_msg_CommandResult ask(const char *command) {
    return apply(command).results.items[0];
}

static void filters_choose_what_a_query_sees(void **state) {
    (void)state;
    static const struct {
        const char *filter;
        uint32_t body, collider;
    } cases[] = {
        {"", 2, 0},
        {"'sensors': true", 1, 0},
        {"'mask': 2", 3, 1},
        {"'mask': 0", 0, 0},
        {"'ignore': ['ball']", 3, 1},
        {"'ignore': ['lift'], 'ignore_ids': [99, 2]", 4, 0},
        {"'types': ['static']", 4, 0},
        {"'types': ['static', 'kinematic']", 3, 1},
    };
    load_tower();
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_msg_Hit hit =
            ask(tb_arena_format(&arena, "{'raycast': {" DOWNWARD ", 'filter': {%s}}}", cases[i].filter)).hit;
        assert_int_equal(hit.body_id, cases[i].body);
        assert_int_equal(hit.collider, cases[i].collider);
        assert_false(hit.has_triangle);
    }
}

static void list_is_nearest_first_and_says_when_it_is_cut_short(void **state) {
    (void)state;
    load_tower();
    tb_msg_HitList list = ask("{'raycast': {" DOWNWARD ", 'all': true, 'max_hits': 3}}").all;
    assert_int_equal(list.hits.count, 3);
    assert_false(list.truncated);
    assert_near(list.hits.items[0].distance, 13.5, 1e-6);
    assert_near(list.hits.items[1].distance, 16, 1e-6);
    assert_near(list.hits.items[2].distance, 20, 1e-6);

    list = ask("{'overlap': {'shape': {'box': {'half_extents': [9,9,9]}}, 'max_hits': 2}}").all;
    assert_int_equal(list.hits.count, 2);
    assert_true(list.truncated);
    assert_int_equal(list.hits.items[0].body_id, 2);
    assert_int_equal(list.hits.items[1].body_id, 3);
}

static void shape_has_its_own_pose_within_the_querys(void **state) {
    (void)state;
    load("{'bodies': [" GROUND "]}");
    // A quarter turn about Z takes the shape's -X to the world's -Y.
    tb_msg_Hit hit = ask("{'shape_cast': {'shape': {'convex': {'points': [-2,0,0, 0,1,0, 0,0,1, 0,-1,-1]}, "
                         "'position': [-1,0,0]}, 'position': [4,10,0], 'rotation': [0,0,1,1], 'direction': [0,-5,0]}}")
                         .hit;
    assert_near(hit.distance, 7, 1e-5);
    assert_vec3_near(VEC3(&hit, point), tb_v3(4, 0, 0), 1e-5);
}

static void bad_queries_are_refused_by_name(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'raycast': {'origin': [1e30,0,0], 'direction': [1,0,0]}}", "origin"},
        {"{'raycast': {" DOWNWARD ", 'max_distance': -1}}", "max_distance"},
        {"{'raycast': {" DOWNWARD ", 'all': true, 'max_hits': 0}}", "max_hits"},
        {"{'raycast': {" DOWNWARD ", 'max_hits': 5}}", "max_hits"},
        {"{'shape_cast': {'shape': {'sphere': {'radius': 1}}}}", "direction"},
        {"{'shape_cast': {'direction': [1,0,0]}}", "shape"},
        {"{'overlap': {'shape': {'plane': {}}}}", "shape: it must be a sphere"},
        {"{'overlap': {'shape': {'sphere': {'radius': 0}}}}", "radius"},
        {"{'overlap': {'shape': {'sphere': {'radius': 1e30}}}}", "radius"},
        {"{'overlap': {'shape': {'sphere': {'radius': 1}}, 'rotation': [0,0,0,0]}}", "rotation"},
        {"{'overlap': {'shape': {'convex': {'points': [0,0,0, 1,1,1]}}, 'position': [0,1e30,0]}}", "position"},
        {"{'closest_point': {'point': [0,0,-1e30]}}", "point"},
    };
    load_tower();
    tb_msg_BatchResult result;
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        expect_failure(try_apply(cases[i][0], &result), TB_INVALID, cases[i][1]);
    }
    expect_failure(try_apply("{'closest_point': {'filter': {'ignore': ['bal']}}}", &result), TB_NOT_FOUND,
                   "filter.ignore[0]");
}

static void batch_of_queries_can_be_stopped(void **state) {
    (void)state;
    load_tower();
    tb_msg_CommandBatch batch;
    parse(&tb_type_CommandBatch, "{'commands': [{'closest_point': {}}]}", &batch);
    atomic_bool stop = true;
    tb_msg_BatchResult result;
    expect_failure(tb_simulation_apply(simulation, &batch, &stop, &arena, &result, &error), TB_UNAVAILABLE, "stopped");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(filters_choose_what_a_query_sees),
        FIXTURE_TEST(list_is_nearest_first_and_says_when_it_is_cut_short),
        FIXTURE_TEST(shape_has_its_own_pose_within_the_querys),
        FIXTURE_TEST(bad_queries_are_refused_by_name),
        FIXTURE_TEST(batch_of_queries_can_be_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
