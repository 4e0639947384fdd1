// A world that is saved and restored, at any tick, goes on as one that never was.
#include "tests/unit/scene/story.h"

#include "sim/scene/checkpoint.h"
#include "sim/scene/container.h"
#include "sim/scene/events.h"

enum {
    HEADER_SIZE = 24,
    STORIES = 3,
    DAMAGES = 1500,
    TICKS = 500,
    SPELL = 125, // commands come in the first ticks of each, and the rest leave time to fall asleep
    BUSY_TICKS = 45,
    LONGEST_LIFE = 80 // of the twin that is restored now and then
};

typedef struct run {
    tb_simulation *simulation;
    tb_event_log events;
} run;

// One is never restored, one at every chance, and one now and then.
static run unbroken, relay, twin;
static run *const runs[] = {&unbroken, &relay, &twin};
static uint64_t story_seed;

static int end_runs(void **state) {
    for (size_t i = 0; i < TB_COUNT(runs); i++) {
        tb_simulation_destroy(runs[i]->simulation);
        tb_event_log_clear(&runs[i]->events);
        *runs[i] = (run){0};
    }
    return tear_down(state);
}

static void adopt(run *self, tb_simulation *adopted) {
    tb_simulation_destroy(self->simulation);
    self->simulation = adopted;
    self->events.kinds = tb_event_kinds_of(&(tb_msg_Event_Kind){tb_msg_Event_Kind_ALL}, 1);
    self->events.limit = UINT64_MAX;
    tb_simulation_listen(adopted, (tb_listener){self->events.kinds, tb_event_log_add, &self->events});
}

static tb_bytes save(const tb_simulation *saved) {
    tb_bytes content = {0};
    expect_success(tb_simulation_save(saved, &arena, &content, &error));
    return content;
}

static void fail_in_story(const char *what, const char *detail) {
    fail_msg("seed %d, tick %d: %s%s", (int)story_seed, (int)tb_world_tick(tb_simulation_world(unbroken.simulation)),
             what, detail);
}

// Shows where two messages part, as JSON.
static void fail_with_difference(const tb_message_type *type, const void *actual, const void *expected) {
    tb_bytes one = {0}, other = {0};
    expect_success(tb_encode_json(type, actual, TB_JSON_SPARSE, &arena, &one, &error) &&
                   tb_encode_json(type, expected, TB_JSON_SPARSE, &arena, &other, &error));
    size_t at = 0;
    while (at < one.size && at < other.size && one.data[at] == other.data[at]) {
        at++;
    }
    at = at > 300 ? at - 300 : 0;
    fail_in_story("a restored world differs:",
                  TEXT("\n%.400s\n%.400s", (char *)tb_arena_copy(&arena, one.data + at, one.size - at),
                       (char *)tb_arena_copy(&arena, other.data + at, other.size - at)));
}

static bool are_equal(tb_bytes one, tb_bytes other) {
    return one.size == other.size && (one.size == 0 || memcmp(one.data, other.data, one.size) == 0);
}

static tb_bytes payload_of(tb_bytes content) {
    return (tb_bytes){content.data + HEADER_SIZE, content.size - HEADER_SIZE};
}

static tb_msg_Checkpoint *opened(tb_bytes content) {
    tb_msg_Checkpoint *message = TB_NEW(&arena, tb_msg_Checkpoint, 1);
    expect_success(tb_decode(&tb_type_Checkpoint, payload_of(content), &arena, message, &error));
    return message;
}

// With its hash, and the events since they were last cleared.
static tb_bytes describe(const run *self, tb_msg_State *state) {
    tb_bytes encoded = {0};
    expect_success(tb_simulation_state(self->simulation, &arena, state, &error) &&
                   tb_put_events_in_state(&self->events, &arena, state, &error) &&
                   tb_encode(&tb_type_State, state, &arena, &encoded, &error));
    return encoded;
}

static void expect_alike(const run *restored, tb_bytes checkpoint) {
    tb_bytes own = save(restored->simulation);
    if (!are_equal(own, checkpoint)) {
        fail_with_difference(&tb_type_Checkpoint, opened(own), opened(checkpoint));
    }
    tb_msg_State actual, expected;
    if (!are_equal(describe(restored, &actual), describe(&unbroken, &expected))) {
        fail_with_difference(&tb_type_State, &actual, &expected);
    }
}

static void restore(run *self, tb_bytes checkpoint, uint64_t *seed) {
    tb_compute compute = tb_world_defaults().compute;
    compute.simd = (tb_simd)(random_bits(seed) % (compute.simd + 1));
    tb_simulation *restored = tb_simulation_restore(checkpoint, 0, compute, &error);
    if (!restored) {
        fail_in_story("the checkpoint is refused: ", error.message);
    }
    adopt(self, restored);
    expect_alike(self, checkpoint);
}

// Applies the commands to every run, compares them, and then cuts.
static void play(const char *commands, uint64_t *seed) {
    tb_msg_CommandBatch batch;
    parse(&tb_type_CommandBatch, TEXT("{'commands': [%s]}", commands), &batch);
    for (size_t i = 0; i < TB_COUNT(runs); i++) {
        tb_event_log_clear(&runs[i]->events);
        (void)tb_simulation_apply(runs[i]->simulation, &batch, NULL, &arena, &(tb_msg_BatchResult){0}, &error);
    }
    tb_bytes checkpoint = save(unbroken.simulation);
    expect_alike(&relay, checkpoint);
    expect_alike(&twin, checkpoint);
    restore(&relay, checkpoint, seed);
    if (random_bits(seed) % LONGEST_LIFE == 0) {
        restore(&twin, checkpoint, seed);
    }
}

static void count_events(uint64_t heard[TB_EVENT_KIND_COUNT]) {
    for (tb_event_kind kind = 0; kind < TB_EVENT_KIND_COUNT; kind++) {
        heard[kind] += unbroken.events.heard[kind];
    }
}

static void tell_story(uint64_t seed, uint64_t heard[TB_EVENT_KIND_COUNT]) {
    story_seed = seed;
    const char *scene = yard(&seed);
    for (size_t i = 0; i < TB_COUNT(runs); i++) {
        load(scene);
        adopt(runs[i], simulation);
        simulation = NULL;
    }
    play("{'pause': {}}", &seed);
    for (int tick = 0; tick < TICKS; tick++) {
        while (tick % SPELL < BUSY_TICKS && random_bits(&seed) % 2) {
            play(any_command(&seed), &seed);
            count_events(heard);
        }
        play("{'step': {}}", &seed);
        count_events(heard);
        tb_arena_reset(&arena);
    }
}

static void a_world_restored_at_any_tick_keeps_the_unbroken_ones_checkpoints_and_events(void **state) {
    (void)state;
    uint64_t heard[TB_EVENT_KIND_COUNT] = {0};
    for (uint64_t seed = 1; seed <= STORIES; seed++) {
        tell_story(seed, heard);
    }
    for (tb_event_kind kind = 0; kind < TB_EVENT_KIND_COUNT; kind++) {
        assert_true(heard[kind] > 0);
    }
}

// Overwrites a byte, or what may be a float with a hard one, and mends the checksum. False if it no longer decodes.
static bool damage(tb_bytes checkpoint, uint64_t *seed, tb_bytes *damaged) {
    static const float numbers[] = {0, -1, 1e-38f, 3, 1e5f, -1e12f, 1e29f, -1e29f, 3e38f};
    uint8_t *bytes = tb_arena_copy(&arena, checkpoint.data, checkpoint.size);
    uint8_t *at = bytes + HEADER_SIZE + random_bits(seed) % (checkpoint.size - HEADER_SIZE - sizeof(float));
    if (random_bits(seed) % 2) {
        memcpy(at, &PICK(seed, numbers), sizeof(float));
    } else {
        *at = (uint8_t)random_bits(seed);
    }
    tb_bytes unmended = {bytes, checkpoint.size};
    assert_true(are_equal(unmended, checkpoint) ||
                !tb_simulation_restore(unmended, 0, tb_world_defaults().compute, &error));

    tb_container format = {.version = bytes[sizeof format.magic], .type = &tb_type_Checkpoint};
    memcpy(format.magic, bytes, sizeof format.magic);
    tb_msg_Checkpoint message;
    return tb_decode(format.type, payload_of(unmended), &arena, &message, &error) &&
           tb_container_seal(&format, &message, &arena, damaged, &error);
}

static void expect_survival(uint64_t *seed) {
    step(3);
    (void)try_apply(any_command(seed), &(tb_msg_BatchResult){0});
    step(3);
    tb_msg_State state = current_state();
    for (const tb_msg_BodyState *body = state.bodies.items; body < state.bodies.items + state.bodies.count; body++) {
        assert_true(isfinite(tb_precise_length(VEC3(body, position)) + tb_precise_length(VEC3(body, linear_velocity)) +
                             tb_precise_length(VEC3(body, angular_velocity)) + body->rotation[3]));
    }
}

static void a_damaged_checkpoint_is_refused_or_survived_even_with_a_mended_checksum(void **state) {
    (void)state;
    uint64_t seed = 1;
    load(yard(&seed));
    for (int tick = 0; tick < 2 * BUSY_TICKS; tick++) {
        (void)try_apply(any_command(&seed), &(tb_msg_BatchResult){0});
        step(1);
    }
    tb_bytes checkpoint = {0}, damaged = {0};
    tb_arena kept = {0};
    expect_success(tb_simulation_save(simulation, &kept, &checkpoint, &error));
    int refused = 0, survived = 0;
    for (int i = 0; i < DAMAGES; i++) {
        tb_arena_reset(&arena);
        if (!damage(checkpoint, &seed, &damaged)) {
            continue;
        }
        tb_simulation_destroy(simulation);
        simulation = tb_simulation_restore(damaged, 0, tb_world_defaults().compute, &error);
        if (simulation) {
            expect_survival(&seed);
            survived++;
        } else {
            assert_true(error.code == TB_INVALID || error.code == TB_TOO_LARGE);
            refused++;
        }
    }
    tb_arena_free(&kept);
    assert_true(refused > DAMAGES / 50 && survived > DAMAGES / 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_world_restored_at_any_tick_keeps_the_unbroken_ones_checkpoints_and_events,
                                  end_runs),
        FIXTURE_TEST(a_damaged_checkpoint_is_refused_or_survived_even_with_a_mended_checksum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
