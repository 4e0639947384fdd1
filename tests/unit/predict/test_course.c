#include "tests/unit/predict/match.h"
#include "tests/unit/proto/fixture.h"

#define SCENE(bodies) "{'bodies': [" HERO_AT("[0,0,0]") "," FLOOR "," bodies "]}"
#define STATIC(position, collider)                                                                                     \
    "{'type': 'static', 'position': " position ", 'rotation': [0.03,0.4,0.07,0.9], 'colliders': [{" collider           \
    ", 'position': [0.1,0.03,0], 'rotation': [0.05,0.3,0.02,0.7]}]},"
#define WALK(velocity) "{'drive_character': {'velocity': " velocity "}}"

// clang-format off
static const char EVERY_SHAPE[] =
    "{'meshes': [{'name': 'tent', 'vertices': [-2,0,-1.5, 2,0,-1.5, 0,0,2, 0.1,0.9,0],"
    " 'indices': [0,1,2, 0,3,1, 1,3,2, 2,3,0]}], 'bodies': [" HERO_AT("[0,1,0]") ","
    STATIC("[3,-0.5,0]", "'sphere': {'radius': 1.1}")
    STATIC("[-3,0,0]", "'box': {'half_extents': [1,0.25,1.3]}")
    STATIC("[0,0,3]", "'capsule': {'radius': 0.4, 'half_height': 1}")
    STATIC("[0,0,-3]", "'cylinder': {'radius': 1.2, 'half_height': 0.3}")
    STATIC("[3,0,3]", "'tapered_capsule': {'radius_top': 0.2, 'radius_bottom': 0.7, 'half_height': 0.5}")
    STATIC("[-3,0,3]", "'convex': {'points': [-1,0,-1, 1.3,0,-1, 0,0.1,0, 1,0,1, -1,0,1.2, 0.2,0.6,0, -0.3,0.5,0.1]}")
    STATIC("[3,0,-3]", "'triangle_mesh': {'mesh': 'tent', 'scale': [1,0.8,1.1]}")
    STATIC("[-3,0,-3]", "'level_set': {'mesh': 'tent', 'resolution': 12}")
    STATIC("[-1,0,1]", "'heightfield': {'rows': 2, 'columns': 3, 'cell_size': 1, 'heights': [0,0.3,0,0,0.4,0]}")
    STATIC("[1,0,-1]", "'sphere': {'radius': 1}, 'sensor': true")
    STATIC("[1,0,1]", "'sphere': {'radius': 1}, 'mask': 2")
    "{'type': 'static', 'colliders': [{'plane': {'normal': [0.013,0.7,0.02], 'offset': 0.01}}]}]}";
// clang-format on

TEST(among_still_bodies_of_every_shape_nothing_is_corrected_or_replayed) {
    for (int is_compact = 0; is_compact < 2; is_compact++) {
        match *game = open_match(EVERY_SHAPE, is_compact);
        play(game, 1);
        game->is_erratic = true;
        tally seen = play(game, 60);
        assert_true(seen.checks > 2000 && seen.jumps > 5);
        assert_int_equal(seen.late_inputs, 0);
        assert_int_equal(seen.corrections, 0);
        assert_int_equal(seen.replayed_ticks, 0);
        close_match(game);
    }
}

// The server does not move one that sleeps, and the client does not know that it does.
TEST(coming_to_rest_anywhere_is_not_corrected_either) {
    match *game = open_match(EVERY_SHAPE, true);
    play(game, 1);
    for (int i = 0; i < 30; i++) {
        game->is_erratic = true;
        play(game, 0.7);
        game->is_erratic = false;
        wish(game, WALK("[0,0,0]"));
        assert_int_equal(play(game, 2).corrections, 0);
    }
    close_match(game);
}

TEST(the_character_answers_at_once_and_is_drawn_evenly_between_ticks) {
    match *game = open_match(SCENE(FLOOR), true);
    game->frame_seconds = 0.004;
    play(game, 4);
    wish(game, WALK("[3,0,0]"));
    play(game, 0.04);
    assert_true(drawn_position(game).x > 0.05f && true_position(game, HERO).x == 0);
    assert_true(play(game, 1).longest_stride < 3 * 0.005 * 1.1);
    close_match(game);
}

TEST(a_body_that_moves_far_away_costs_no_replay) {
    match *game = open_match(
        SCENE("{'position': [0,1,9], 'linear_velocity': [1,0,0], 'colliders': [{'sphere': {'radius': 1}}]}"), true);
    play(game, 1);
    wish(game, WALK("[1,0,0]"));
    assert_int_equal(play(game, 2).replayed_ticks, 0);
    close_match(game);
}

TEST(a_rider_is_corrected_little_and_drawn_where_its_platform_is) {
    for (int is_compact = 0; is_compact < 2; is_compact++) {
        match *game =
            open_match("{'bodies': [" HERO_AT(
                           "[0,0,0]") ", {'type': 'kinematic', 'linear_velocity':"
                                      " [3,0.7,0], 'angular_velocity': [0,0.4,0], 'colliders': [{'position': [0,-1,0],"
                                      " 'box': {'half_extents': [4,1,4]}}]}]}",
                       is_compact);
        play(game, 2);
        wish(game, WALK("[0,0,0.5]"));
        tally seen = play(game, 3);
        assert_true(seen.checks > 100 && seen.largest_correction < (is_compact ? 0.01f : 0.001f));
        assert_int_equal(game->seen.ground_id, 2);
        assert_near(drawn_position(game).y, 0.7 * game->seen.at_tick / 60, 0.02);
        close_match(game);
    }
}

// The client pushes nothing, so it is wrong by as far as the crate gets in a round trip, but not all at once.
TEST(pushing_a_crate_is_corrected_by_centimetres) {
    match *game = open_match(
        SCENE("{'position': [2,0.5,0], 'mass': 20, 'colliders': [{'box': {'half_extents': [0.5,0.5,0.5]}}]}"), true);
    play(game, 1);
    wish(game, WALK("[2,0,0]"));
    tally seen = play(game, 4);
    assert_true(true_position(game, 3).x > 6);
    assert_true(seen.largest_correction < 0.15f && seen.summed_correction / (float)seen.checks < 0.01f);
    assert_true(seen.longest_stride < 2 * 2 / 60.0f);
    close_match(game);
}

TEST(brushing_past_another_character_is_corrected_by_centimetres) {
    match *game = open_match(SCENE(HERO_AT("[6,0,0.2]")), true);
    play(game, 1);
    rule(game, "{'drive_character': {'body_id': 3, 'velocity': [-2,0,0]}}");
    wish(game, WALK("[2,0,0]"));
    tally seen = play(game, 4);
    assert_true(true_position(game, HERO).x > 5 && true_position(game, HERO).z < -0.05f);
    assert_true(seen.largest_correction < 0.1f && seen.summed_correction / (float)seen.checks < 0.01f);
    close_match(game);
}

TEST(walls_that_come_and_go_are_met_before_the_server_has_reached_them) {
    match *game = open_match(SCENE(FLOOR), true);
    play(game, 1);
    wish(game, WALK("[2,0,0]"));
    rule(game, "{'create_body': {'type': 'static', 'position': [2,0,0], 'colliders': [{'box':"
               " {'half_extents': [0.5,3,3]}}]}}");
    assert_int_equal(play(game, 2).corrections, 0);
    assert_near(drawn_position(game).x, 1.2, 0.01);
    rule(game, "{'remove_body': {'body_id': 4}}");
    assert_int_equal(play(game, 1).corrections, 1);
    assert_true(drawn_position(game).x > 3);
    close_match(game);
}

TEST(it_passes_through_a_body_for_as_long_as_a_joint_lets_it) {
    match *game = open_match(SCENE("{'type': 'static', 'colliders': [{'box': {'half_extents': [0.5,3,3]}}]}"), true);
    rule(game, "{'set_pose': {'body_id': 1, 'position': [-2,0,0]}}");
    rule(game, "{'create_joint': {'type': 'generic', 'body_a_id': 1, 'body_b_id': 3}}");
    play(game, 1);
    rule(game, "{'update_body': {'body_id': 3, 'friction': 0.1}}");
    wish(game, WALK("[2,0,0]"));
    assert_int_equal(play(game, 2).corrections, 0);
    rule(game, "{'remove_joint': {'joint_id': 1}}");
    wish(game, WALK("[-2,0,0]"));
    assert_int_equal(play(game, 2).corrections, 0);
    assert_near(drawn_position(game).x, 0.8, 0.01);
    close_match(game);
}

TEST(what_it_carries_is_not_in_its_way) {
    match *game =
        open_match(SCENE("{'position': [1,1,0], 'mass': 2, 'colliders': [{'sphere': {'radius': 0.3}}]}"), true);
    rule(game, "{'update_body': {'body_id': 1, 'hand': {}}}");
    rule(game, "{'grab': {'body_id': 3, 'holder_id': 1}}");
    play(game, 1);
    wish(game, WALK("[4,0,0]"));
    assert_int_equal(play(game, 1).corrections, 0);
    assert_true(true_position(game, 3).x > 4);
    close_match(game);
}

TEST(it_falls_by_the_gravity_of_the_moment) {
    match *game = open_match(SCENE(FLOOR), true);
    game->is_erratic = true;
    play(game, 1);
    rule(game, "{'set_gravity': {'gravity': [0,-3,0]}}");
    play(game, 0.1);
    tally seen = play(game, 10);
    assert_true(seen.jumps > 0 && seen.corrections == 0);
    close_match(game);
}

TEST(a_blow_is_smoothed_and_a_teleport_is_not) {
    match *game = open_match(SCENE(FLOOR), true);
    play(game, 1);
    rule(game, "{'apply_impulse': {'body_id': 1, 'impulse': [400,0,0]}}");
    tally seen = play(game, 2);
    assert_true(seen.largest_correction > 0.2f && seen.longest_stride < seen.largest_correction / 2);
    assert_true(tb_distance(drawn_position(game), true_position(game, HERO)) < 1e-4f);

    tb_vec3 before = drawn_position(game);
    rule(game, "{'set_pose': {'body_id': 1, 'position': [0,0,1]}}");
    seen = play(game, 1);
    assert_int_equal(seen.corrections, 0);
    assert_near(seen.longest_stride, tb_distance(before, tb_v3(0, 0, 1)), 1e-3);
    close_match(game);
}

TEST(malformed_commands_fail_at_once_and_spoil_no_input) {
    match *game = open_match(SCENE(FLOOR), true);
    const struct {
        tb_msg_Command command;
        const char *complaint;
    } cases[] = {
        {{tb_msg_Command_drive_character_tag, {.drive_character = {.velocity_count = 3, .velocity = {NAN}}}},
         "velocity"},
        {{tb_msg_Command_drive_character_tag, {.drive_character = {.has_heading = true, .heading = 1e30f}}}, "heading"},
        {{tb_msg_Command_drive_vehicle_tag, {.drive_vehicle = {.body_id = 2, .throttle = INFINITY}}}, "throttle"},
        {{tb_msg_Command_grab_tag, {.grab = {.body = "crate"}}}, "by id"},
        {{.which_action = tb_msg_Command_pause_tag}, "takes only"},
    };
    wish(game, WALK("[1,0,0]"));
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        assert_false(tb_predictor_command(game->predictor, &cases[i].command, &error));
        assert_error_has(cases[i].complaint);
    }
    play(game, 1);
    assert_near(game->seen.velocity[0], 1, 1e-3);
    close_match(game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(among_still_bodies_of_every_shape_nothing_is_corrected_or_replayed),
        cmocka_unit_test(coming_to_rest_anywhere_is_not_corrected_either),
        cmocka_unit_test(the_character_answers_at_once_and_is_drawn_evenly_between_ticks),
        cmocka_unit_test(a_body_that_moves_far_away_costs_no_replay),
        cmocka_unit_test(a_rider_is_corrected_little_and_drawn_where_its_platform_is),
        cmocka_unit_test(pushing_a_crate_is_corrected_by_centimetres),
        cmocka_unit_test(brushing_past_another_character_is_corrected_by_centimetres),
        cmocka_unit_test(walls_that_come_and_go_are_met_before_the_server_has_reached_them),
        cmocka_unit_test(it_passes_through_a_body_for_as_long_as_a_joint_lets_it),
        cmocka_unit_test(what_it_carries_is_not_in_its_way),
        cmocka_unit_test(it_falls_by_the_gravity_of_the_moment),
        cmocka_unit_test(a_blow_is_smoothed_and_a_teleport_is_not),
        cmocka_unit_test(malformed_commands_fail_at_once_and_spoil_no_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
