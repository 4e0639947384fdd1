// Smooth poses and the render clock, on a made-up network and clock.
#include "tests/unit/proto/fixture.h"

#include "clients/c/playback.h"

#define HZ 60.0
#define FRAME (1 / 144.0)

static tb_playback playback;
static float position[3], rotation[4];

static void apply(double time, const char *json) {
    tb_msg_ServerMessage message;
    assert_true(tb_decode_json(&tb_type_ServerMessage, with_double_quotes(json), &arena, &message, &error));
    assert_true(tb_playback_apply(&playback, &message, time, &error));
}

static void start(uint64_t tick) {
    static unsigned epoch;
    apply(0, tb_arena_format(&arena,
                             "{'stream_start': {'world': {'tick': %.0f, 'epoch': %u, 'tick_hz': 60},"
                             "'scene': {'bodies': [{'id': 1}]}}}",
                             (double)tick, ++epoch));
}

static float x_at(double tick) {
    assert_true(tb_playback_pose(&playback, 1, tick, position, rotation));
    return position[0];
}

typedef struct network {
    uint64_t first_tick;
    int ticks_apart;
    float jitter, loss; // jitter lasts for the first ten seconds
    double stall;       // seconds, from the third on
} network;

typedef struct outcome {
    double rough_share;               // of frames from the fourth second on, whose speed was 15% off
    double stormy_delay, later_delay; // seconds behind the quickest snapshot
} outcome;

// A body moves one metre each tick, so it must be drawn at the clock's own reading.
static outcome play(network way) {
    enum {
        TICKS = 1000
    };
    uint64_t seed = 7;
    double arrivals[TICKS];
    for (int tick = 0; tick < TICKS; tick++) {
        double time = tick / HZ + random_between(&seed, 0, tick < 600 ? way.jitter : 0);
        bool is_lost = tick % way.ticks_apart != 0 || random_between(&seed, 0, 1) < way.loss;
        arrivals[tick] = is_lost ? INFINITY : time > 2 ? fmax(time, 2 + way.stall) : time;
    }
    start(way.first_tick);
    outcome result = {0};
    double shown = 0;
    for (int frame = 0, newest = 0; frame < 16 * 144; frame++) {
        double now = frame * FRAME;
        for (int tick = 0; tick < TICKS; tick++) {
            if (arrivals[tick] <= now) {
                tb_msg_BodyPose pose = {.id = 1, .position_count = 3, .position = {(float)tick}};
                tb_msg_ServerMessage message = {.which_content = tb_msg_ServerMessage_snapshot_tag,
                                                .content.snapshot = {.tick = way.first_tick + tick,
                                                                     .bodies = {&pose, tick > newest},
                                                                     .partial = true}};
                assert_true(tb_playback_apply(&playback, &message, now, &error));
                newest = tick > newest ? tick : newest;
                arrivals[tick] = INFINITY;
            }
        }
        double next = tb_playback_advance(&playback, now) - (double)way.first_tick;
        assert_true(next >= shown && next <= newest);
        assert_near(x_at((double)way.first_tick + next), next, 1e-3);
        result.rough_share += now > 4 && fabs((next - shown) / (FRAME * HZ) - 1) > 0.15 ? FRAME / 12 : 0;
        *(now < 10 ? &result.stormy_delay : &result.later_delay) = now - next / HZ;
        shown = next;
    }
    assert_near(tb_playback_server_tick(&playback, 16) - (double)way.first_tick, 16 * HZ, 1);
    return result;
}

TEST(with_30_ms_of_jitter_the_clock_runs_evenly_and_its_delay_follows_the_network) {
    const uint64_t first_ticks[] = {0, 65500, (UINT64_C(1) << 32) - 300};
    for (size_t i = 0; i < TB_COUNT(first_ticks); i++) {
        outcome result = play((network){first_ticks[i], 1, .jitter = 0.03f});
        assert_near(result.rough_share, 0, 0.005);
        assert_near(result.stormy_delay, 0.03 + 1 / HZ, 0.025);
        assert_near(result.later_delay, 1 / HZ, 0.015);
    }
}

TEST(loss_and_low_rates_are_played_evenly) {
    assert_near(play((network){0, 1, .jitter = 0.03f, .loss = 0.2f}).rough_share, 0, 0.02);
    assert_near(play((network){0, 6, .jitter = 0.03f}).rough_share, 0, 0.005);
    assert_near(play((network){0, 60, .jitter = 0.03f}).rough_share, 0, 0.005);
}

TEST(after_a_stall_the_clock_returns_to_the_present) {
    outcome result = play((network){0, 1, .stall = 3});
    assert_near(result.stormy_delay, 0, 0.1);
    assert_near(result.later_delay, 1 / HZ, 0.015);
}

TEST(the_clock_follows_the_speed_of_the_world) {
    const float speeds[] = {0.05f, 8, 0.5f, 1};
    start(0);
    tb_msg_ServerMessage message = {.which_content = tb_msg_ServerMessage_snapshot_tag};
    tb_msg_Snapshot *snapshot = &message.content.snapshot;
    double sent = 0;
    double shown = 0;
    for (int frame = 0; frame < 4 * 6 * 144; frame++) {
        double now = frame * FRAME;
        float speed = speeds[frame / (6 * 144)];
        while (sent + 1 / (HZ * speed) <= now) {
            sent += 1 / (HZ * speed);
            *snapshot = (tb_msg_Snapshot){.tick = snapshot->tick + 1, .has_speed = speed != 1, .speed = speed};
            assert_true(tb_playback_apply(&playback, &message, sent, &error));
        }
        double next = tb_playback_advance(&playback, now);
        if (frame % (6 * 144) > 3 * 144) {
            assert_near((next - shown) / (FRAME * HZ * speed), 1, 0.11);
        }
        shown = next;
    }
}

TEST(nothing_is_drawn_between_the_ends_of_a_teleport) {
    start(0);
    apply(0, "{'snapshot': {'tick': 4, 'bodies': [{'id': 1, 'position': [4, 0, 0]}]}}");
    apply(0, "{'snapshot': {'tick': 8, 'bodies': [{'id': 1, 'position': [100, 0, 0], 'teleported': true}]}}");
    apply(0, "{'snapshot': {'tick': 8, 'bodies': [{'id': 1, 'position': [101, 0, 0]}]}}");
    apply(0, "{'snapshot': {'tick': 12, 'bodies': [{'id': 1, 'position': [105, 0, 0]}]}}");
    assert_true(x_at(-5) == 0 && x_at(3) == 3 && x_at(7.99) == 4 && x_at(8) == 101 && x_at(9) == 102);
    assert_true(x_at(99) == 105);
}

TEST(a_body_that_is_left_out_was_still_unless_the_snapshot_is_partial) {
    start(0);
    apply(0, "{'snapshot': {'tick': 10}}");
    apply(0, "{'snapshot': {'tick': 12, 'bodies': [{'id': 1, 'position': [2, 0, 0]}]}}");
    apply(0, "{'snapshot': {'tick': 18, 'partial': true}}");
    apply(0, "{'snapshot': {'tick': 20, 'bodies': [{'id': 1, 'position': [10, 0, 0], 'sleeping': true}]}}");
    apply(0, "{'snapshot': {'tick': 28, 'partial': true}}");
    apply(0, "{'snapshot': {'tick': 30, 'partial': true, 'bodies': [{'id': 1, 'position': [12, 0, 0]}]}}");
    assert_true(x_at(10) == 0 && x_at(11) == 1 && x_at(16) == 6 && x_at(28) == 10 && x_at(29) == 11);
}

TEST(a_turn_is_steady_and_goes_the_short_way) {
    start(0);
    apply(0, "{'snapshot': {'tick': 4, 'bodies': [{'id': 1, 'rotation': [0, -0.8660254, 0, -0.5]}]}}");
    x_at(1);
    assert_near(2 * atan2f(rotation[1], rotation[3]), TB_PI / 6, 1e-5);
}

TEST(a_paused_world_is_shown_at_its_tick_and_a_new_epoch_starts_afresh) {
    start(0);
    apply(5, "{'snapshot': {'tick': 600, 'paused': true, 'bodies': [{'id': 1, 'position': [7, 0, 0]}]}}");
    tb_playback_advance(&playback, 5);
    assert_true(tb_playback_advance(&playback, 5.11) == 600 && tb_playback_server_tick(&playback, 60) == 600);
    apply(60, "{'snapshot': {'tick': 600, 'paused': true, 'bodies': [{'id': 1, 'position': [9, 0, 0]}]}}");
    assert_true(x_at(tb_playback_advance(&playback, 60)) == 9);
    start(3);
    assert_true(tb_playback_advance(&playback, 61) == 3 && x_at(3) == 0);
}

TEST(a_body_is_there_from_its_coming_until_its_going) {
    start(0);
    apply(0, "{'snapshot': {'tick': 5, 'changes': [{'body_entered': {'id': 2}}]}}");
    apply(0, "{'snapshot': {'tick': 9, 'changes': [{'body_left': 2}]}}");
    for (int tick = 0; tick < 12; tick++) {
        assert_int_equal(tb_playback_pose(&playback, 2, tick, position, rotation), tick >= 5 && tick < 9);
    }
    apply(0, "{'snapshot': {'tick': 100}}");
    apply(0, "{'snapshot': {'tick': 101}}");
    assert_int_equal(playback.bodies.count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_30_ms_of_jitter_the_clock_runs_evenly_and_its_delay_follows_the_network),
        cmocka_unit_test(loss_and_low_rates_are_played_evenly),
        cmocka_unit_test(after_a_stall_the_clock_returns_to_the_present),
        cmocka_unit_test(the_clock_follows_the_speed_of_the_world),
        cmocka_unit_test(nothing_is_drawn_between_the_ends_of_a_teleport),
        cmocka_unit_test(a_body_that_is_left_out_was_still_unless_the_snapshot_is_partial),
        cmocka_unit_test(a_turn_is_steady_and_goes_the_short_way),
        cmocka_unit_test(a_paused_world_is_shown_at_its_tick_and_a_new_epoch_starts_afresh),
        cmocka_unit_test(a_body_is_there_from_its_coming_until_its_going),
    };
    int failures = cmocka_run_group_tests(tests, NULL, free_arena);
    tb_playback_free(&playback);
    return failures;
}
