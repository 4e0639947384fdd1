#include "tests/unit/predict/match.h"
#include "tests/unit/proto/fixture.h"

#define FIELD "{'bodies': [" HERO_AT("[0,0,0]") "," FLOOR "]}"

static int start_playing(void **state) {
    match *game = *state = open_match(FIELD, true);
    game->is_erratic = true;
    play(game, 1);
    return 0;
}

static int stop_playing(void **state) {
    close_match(*state);
    return 0;
}

// Within that many seconds inputs are on time again, and no further ahead than the way there, three frames and a
// cushion of 0.1 s.
static void assert_recovers(match *game, double seconds) {
    play(game, seconds);
    tally seen = play(game, 2);
    assert_true(seen.checks > 20);
    assert_int_equal(seen.late_inputs, 0);
    assert_int_equal(seen.corrections, 0);
    assert_true(seen.most_ahead < (game->delay + 3 * game->frame_seconds + 0.1) * 60 * game->speed + 2);
}

TEST(it_settles_a_few_ticks_beyond_the_way_to_the_server) {
    const double delays[] = {0, 0.02, 0.05, 0.3};
    const double frames[] = {1 / 144.0, 1 / 60.0, 1 / 24.0};
    for (size_t i = 0; i < TB_COUNT(delays) * TB_COUNT(frames); i++) {
        match *game = open_match(FIELD, true);
        game->delay = delays[i % TB_COUNT(delays)];
        game->frame_seconds = frames[i / TB_COUNT(delays)];
        game->is_erratic = true;
        assert_recovers(game, 2);
        play(game, 15);
        assert_true(play(game, 1).most_ahead < (game->delay + 2 * game->frame_seconds) * 60 + 4);
        assert_near(game->seen.round_trip, 2 * game->delay, 0.025);
        close_match(game);
    }
}

TEST(a_player_who_runs_from_the_first_frame_is_not_corrected) {
    const double delays[] = {0, 0.05, 0.07, 0.1, 0.15, 0.3};
    for (size_t i = 0; i < TB_COUNT(delays); i++) {
        match *game = open_match(FIELD, true);
        game->delay = delays[i];
        start_stream(game);
        wish(game, "{'drive_character': {'velocity': [7, 0, 0]}}");
        play(game, game->delay + 0.01);
        wish(game, "{'drive_character': {'jump': true}}");
        tally seen = play(game, 2);
        assert_near(seen.largest_correction, 0, 0);
        assert_int_equal(seen.jumps, 1);
        // It waits for one round trip, and its inputs then have their way to go.
        assert_true(true_position(game, HERO).x > 7 * (2 - 0.25 - 3 * game->delay));
        close_match(game);
    }
}

TEST(a_player_whose_stream_comes_only_in_bursts_still_moves) {
    match *game = open_match(FIELD, true);
    wish(game, "{'drive_character': {'velocity': [7, 0, 0]}}");
    game->frame_seconds = 0.5;
    for (int i = 0; i < 8; i++) {
        game->down.blocked_until = game->time + 0.499;
        play(game, 0.5);
    }
    assert_true(true_position(game, HERO).x > 7);
    close_match(game);
}

TEST(under_loss_and_jitter_hardly_an_input_is_late) {
    match *game = *state;
    game->loss = 0.05;
    game->jitter = 0.03;
    tally seen = play(game, 60);
    assert_true(seen.late_inputs < 3600 / 200 && seen.corrections < seen.checks / 200);
    assert_true(seen.most_ahead < 12);
}

TEST(a_jump_is_made_once_however_often_or_late_it_arrives) {
    match *game = open_match(FIELD, true);
    game->loss = 0.4;
    play(game, 1);
    for (int i = 0; i < 10; i++) {
        wish(game, "{'drive_character': {'jump': true}}");
        game->up.blocked_until = game->time + 0.03 * i;
        assert_int_equal(play(game, 2).jumps, 1);
    }
    close_match(game);
}

TEST(it_follows_a_route_that_changes) {
    match *game = *state;
    game->delay = 0.2;
    assert_recovers(game, 1.5);
    game->delay = 0.01;
    assert_recovers(game, 4);
}

TEST(it_stops_with_a_paused_world_and_goes_on_with_it) {
    match *game = *state;
    game->speed = 0;
    play(game, 0.2);
    double tick = game->seen.tick;
    play(game, 3);
    assert_true(game->seen.tick == tick);
    game->speed = 1;
    assert_recovers(game, 0.5);
}

TEST(it_follows_the_worlds_speed) {
    match *game = *state;
    const float speeds[] = {4, 0.25f, 1};
    for (size_t i = 0; i < TB_COUNT(speeds); i++) {
        game->speed = speeds[i];
        assert_recovers(game, 5);
    }
}

TEST(it_waits_out_a_stall_of_the_server_or_of_the_network) {
    match *game = *state;
    game->ticks_owed = -180;
    assert_true(play(game, 3).most_ahead < 30);
    assert_recovers(game, 2);
    game->up.blocked_until = game->down.blocked_until = game->time + 3;
    play(game, 3);
    assert_recovers(game, 1);
    game->up.blocked_until = game->time + 3;
    play(game, 3);
    assert_recovers(game, 1);
}

TEST(a_hidden_tab_comes_back_to_the_present) {
    match *game = *state;
    game->frame_seconds = INFINITY;
    play(game, 10);
    game->frame_seconds = 1 / 60.0;
    assert_recovers(game, 0.1);
}

TEST(it_starts_again_in_a_new_session_or_epoch) {
    match *game = *state;
    start_stream(game);
    assert_recovers(game, 0.5);
    replace_world(game, FIELD);
    assert_recovers(game, 0.5);
    assert_true(game->seen.tick < 180);
}

#define PLAYING(test) cmocka_unit_test_setup_teardown(test, start_playing, stop_playing)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_settles_a_few_ticks_beyond_the_way_to_the_server),
        cmocka_unit_test(a_player_who_runs_from_the_first_frame_is_not_corrected),
        cmocka_unit_test(a_player_whose_stream_comes_only_in_bursts_still_moves),
        PLAYING(under_loss_and_jitter_hardly_an_input_is_late),
        cmocka_unit_test(a_jump_is_made_once_however_often_or_late_it_arrives),
        PLAYING(it_follows_a_route_that_changes),
        PLAYING(it_stops_with_a_paused_world_and_goes_on_with_it),
        PLAYING(it_follows_the_worlds_speed),
        PLAYING(it_waits_out_a_stall_of_the_server_or_of_the_network),
        PLAYING(a_hidden_tab_comes_back_to_the_present),
        PLAYING(it_starts_again_in_a_new_session_or_epoch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
