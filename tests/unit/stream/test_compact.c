// The compact codec: its precision, its round trips under loss, and the published vectors.
#include "tests/unit/proto/fixture.h"
#include "tests/unit/stream/flock.h"

#include "proto/base64.h"
#include "proto/compact/decoder.h"

#include <cjson/cJSON.h>
#include <stdio.h>

static tb_decoded_list entries;

static double angle_between(const float a[4], const float b[4]) {
    double dot = 0, a_square = 0, b_square = 0;
    for (int i = 0; i < 4; i++) {
        dot += (double)a[i] * b[i];
        a_square += (double)a[i] * a[i];
        b_square += (double)b[i] * b[i];
    }
    return 2 * acos(fmin(fabs(dot) / sqrt(a_square * b_square), 1));
}

static void assert_within_precision(const flock *bodies, const flier *body) {
    tb_msg_BodyPose truth = pose_of(body);
    tb_msg_BodyPose read = {0};
    tb_grid_read(&bodies->grid, &body->placed, &read);
    for (int axis = 0; axis < 3; axis++) {
        assert_near(read.position[axis], truth.position[axis], bodies->metres);
        if (bodies->grid.velocity_step > 0) {
            assert_near(read.linear_velocity[axis], truth.linear_velocity[axis], 6 * bodies->metres);
            assert_near(read.angular_velocity[axis], truth.angular_velocity[axis], 6 * bodies->metres);
        }
    }
    assert_near(angle_between(read.rotation, truth.rotation), 0, bodies->radians);
}

static void assert_same_pose(const tb_grid_pose *a, const tb_grid_pose *b) {
    assert_memory_equal(a->position, b->position, sizeof a->position);
    assert_memory_equal(a->rotation, b->rotation, sizeof a->rotation);
    assert_memory_equal(a->velocity, b->velocity, sizeof a->velocity);
    assert_true(a->largest == b->largest && a->sleeping == b->sleeping && a->teleports == b->teleports);
}

static void assert_decodes(tb_decoder *decoder, const parcel *sent) {
    assert_true(tb_decode_compact(decoder, &sent->snapshot, &entries, &error));
    assert_int_equal(entries.count, sent->count);
    for (size_t i = 0; i < sent->count; i++) {
        assert_int_equal(entries.items[i].id, sent->bodies[i].id);
        assert_same_pose(&entries.items[i].track.pose, &sent->bodies[i].placed);
    }
}

static void assert_holds_all(const tb_decoder *decoder, const flock *bodies) {
    for (size_t i = 0; i < bodies->count; i++) {
        assert_same_pose(&tb_decoder_newest(decoder, bodies->bodies[i].id)->pose, &bodies->bodies[i].placed);
    }
}

// Every other one has the default precision.
static flock random_flock(uint64_t seed, size_t count) {
    bool is_default = seed % 2;
    float reach = powf(10, random_between(&seed, -1, 7));
    float metres = is_default ? MILLIMETRE : powf(10, random_between(&seed, -4.99f, 1));
    float radians = is_default ? TENTH_OF_A_DEGREE : powf(10, random_between(&seed, -3.99f, -1.01f));
    flock made = make_flock(seed, count, reach, metres, radians, random_bits(&seed) % 2);
    made.tick = (UINT64_C(1) << random_bits(&seed) % 40) - 1;
    assert_true(tb_check_grid(&made.grid, &error));
    return made;
}

TEST(decoded_poses_are_within_the_precision_at_any_distance) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        flock bodies = random_flock(seed, 20);
        tb_decoder decoder = {.grid = bodies.grid};
        for (int frame = 0; frame < 30; frame++) {
            fly(&bodies, random_bits(&bodies.seed) % (seed % 5 ? 3 : 90));
            assert_decodes(&decoder, send_news(&bodies, false, &arena));
            assert_holds_all(&decoder, &bodies);
            for (size_t i = 0; i < bodies.count; i++) {
                assert_within_precision(&bodies, &bodies.bodies[i]);
            }
            tb_arena_reset(&arena);
        }
        tb_decoder_free(&decoder);
        tb_ledger_free(&bodies.ledger);
    }
}

// The grid is coarsest where all four components are alike.
TEST(the_worst_rotations_are_within_the_precision) {
    const float precisions[] = {TB_FINEST_ROTATION, TENTH_OF_A_DEGREE, 0.02f, TB_COARSEST_ROTATION};
    for (size_t i = 0; i < TB_COUNT(precisions); i++) {
        flock bodies = make_flock(i, 0, 0, MILLIMETRE, precisions[i], false);
        for (int draw = 0; draw < 20000; draw++) {
            tb_vec3 off = random_point(&bodies.seed, 2 * precisions[i]);
            tb_quat turn = {0.5f + off.x, draw % 2 ? 0.5f + off.y : off.y - 0.5f, 0.5f + off.z, -0.5f};
            flier body = {.pose.rotation = tb_quat_normalize(turn)};
            tb_msg_BodyPose pose = pose_of(&body);
            tb_grid_place(&bodies.grid, bodies.metres, bodies.radians, &pose, &body.placed);
            assert_within_precision(&bodies, &body);
        }
    }
}

TEST(one_who_joins_late_reads_the_bytes_that_the_others_get) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        flock bodies = random_flock(seed, 12);
        for (uint64_t frame = 0; frame <= seed; frame++) {
            fly(&bodies, 1 + seed % 7);
            send_news(&bodies, false, &arena);
        }
        tb_decoder decoder = {.grid = bodies.grid};
        assert_decodes(&decoder, send_opening(&bodies, &arena));
        for (int frame = 0; frame < 20; frame++) {
            fly(&bodies, 1 + seed % 7);
            assert_decodes(&decoder, send_news(&bodies, false, &arena));
        }
        tb_decoder_free(&decoder);
        tb_ledger_free(&bodies.ledger);
        tb_arena_reset(&arena);
    }
}

// A datagram that decodes at all must decode rightly, however late it is. Receipts take `lag` frames.
// Only one that has been overtaken may find its baseline gone.
static void run_lossy_link(uint64_t seed, uint64_t lag, uint64_t shuffle) {
    enum {
        MOVING = 200,
        FRAMES = 600
    };
    flock bodies = random_flock(seed, 6);
    tb_decoder decoder = {.grid = bodies.grid};
    const parcel *sent[FRAMES];
    uint64_t arrival[FRAMES];
    uint64_t newest = 0;
    for (uint64_t now = 0; now < FRAMES; now++) {
        if (now < MOVING) {
            fly(&bodies, 1);
        }
        sent[now] = send_news(&bodies, true, &arena);
        arrival[now] = random_bits(&seed) % 5 == 0 ? UINT32_MAX : now + random_bits(&seed) % shuffle;
        for (uint64_t i = 0; i <= now; i++) {
            if (arrival[i] == now && tb_decode_compact(&decoder, &sent[i]->snapshot, &entries, &error)) {
                assert_decodes(&decoder, sent[i]);
                newest = i > newest ? i : newest;
            } else if (arrival[i] == now) {
                assert_int_equal(error.code, TB_NOT_FOUND);
                assert_true(i < newest);
                arrival[i] = UINT32_MAX;
            }
            if (arrival[i] + lag == now && random_bits(&seed) % 5 != 0) {
                acknowledge(&bodies, sent[i]->snapshot.frame);
            }
        }
    }
    assert_holds_all(&decoder, &bodies);
    assert_true(shuffle > 8 || sent[FRAMES - 1]->count == 0);
    tb_decoder_free(&decoder);
    tb_ledger_free(&bodies.ledger);
    tb_arena_reset(&arena);
}

TEST(loss_and_reordering_spoil_no_datagram_and_final_poses_arrive) {
    const uint64_t lags[] = {0, 1, 6, 30, 61, 62, 63, 70};
    const uint64_t shuffles[] = {1, 3, 8, 40};
    for (uint64_t seed = 0; seed < 2 * TB_COUNT(lags) * TB_COUNT(shuffles); seed++) {
        run_lossy_link(seed, lags[seed / 2 % TB_COUNT(lags)], shuffles[seed / 2 / TB_COUNT(lags)]);
    }
}

TEST(a_damaged_run_is_refused_or_gives_a_sound_pose) {
    size_t refused = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        flock bodies = random_flock(seed, 8);
        tb_decoder decoder = {.grid = bodies.grid};
        for (int frame = 0; frame < 12; frame++) {
            fly(&bodies, 1);
            tb_msg_Snapshot snapshot = send_news(&bodies, false, &arena)->snapshot;
            uint8_t *bytes = tb_arena_copy(&arena, snapshot.compact.data, snapshot.compact.size);
            bytes[random_bits(&bodies.seed) % snapshot.compact.size] = (uint8_t)random_bits(&bodies.seed);
            tb_msg_Snapshot damaged = snapshot;
            damaged.compact = (tb_bytes){bytes, snapshot.compact.size - (frame % 4 == 3)};
            refused += !tb_decode_compact(&decoder, &damaged, &entries, &error);
            for (size_t i = 0; i < entries.count; i++) {
                tb_msg_BodyPose read = {0};
                tb_grid_read(&bodies.grid, &entries.items[i].track.pose, &read);
                const float *turn = read.rotation;
                assert_near(turn[0] * turn[0] + turn[1] * turn[1] + turn[2] * turn[2] + turn[3] * turn[3], 1, 1e-5);
            }
            (void)tb_decode_compact(&decoder, &snapshot, &entries, &error);
        }
        tb_decoder_free(&decoder);
        tb_ledger_free(&bodies.ledger);
        tb_arena_reset(&arena);
    }
    assert_true(refused > 300 * 12 / 2);
}

static const cJSON *member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static int64_t whole(const cJSON *object, const char *key, int index) {
    const cJSON *value = member(object, key);
    return (int64_t)cJSON_GetNumberValue(cJSON_IsArray(value) ? cJSON_GetArrayItem(value, index) : value);
}

static void check_vector(tb_decoder *decoder, const cJSON *vector) {
    parcel sent = {.snapshot = {.frame = whole(vector, "frame", 0), .tick = whole(vector, "tick", 0)}};
    const char *text = member(vector, "compact")->valuestring;
    uint8_t *run = TB_NEW(&arena, uint8_t, strlen(text));
    assert_true(tb_base64_read(text, run, &sent.snapshot.compact.size));
    sent.snapshot.compact.data = run;
    if (member(vector, "refused")) {
        assert_false(tb_decode_compact(decoder, &sent.snapshot, &entries, &error));
        assert_string_equal(error.code == TB_INVALID ? "damaged" : "no_baseline",
                            member(vector, "refused")->valuestring);
        return;
    }
    for (const cJSON *body = member(vector, "bodies")->child; body; body = body->next) {
        sent.bodies[sent.count].id = (uint32_t)whole(body, "id", 0);
        tb_grid_pose *pose = &sent.bodies[sent.count++].placed;
        *pose = (tb_grid_pose){.largest = (uint8_t)whole(body, "largest", 0),
                               .sleeping = cJSON_IsTrue(member(body, "sleeping")),
                               .teleports = (uint8_t)whole(body, "teleports", 0)};
        for (int i = 0; i < 12; i++) {
            pose->position[i % 3] = whole(body, "position", i % 3);
            pose->rotation[i % 4] = (int32_t)whole(body, "rotation", i % 4);
            pose->velocity[i % 6] = (int32_t)whole(body, "velocity", i % 6);
        }
    }
    assert_decodes(decoder, &sent);
}

TEST(the_published_vectors_decode) {
    static char text[1 << 18];
    FILE *file = fopen(COMPACT_VECTORS, "rb");
    assert_non_null(file);
    cJSON *vectors = cJSON_ParseWithLength(text, fread(text, 1, sizeof text, file));
    fclose(file);
    assert_true(cJSON_GetArraySize(member(vectors, "streams")) > 0);
    for (const cJSON *stream = member(vectors, "streams")->child; stream; stream = stream->next) {
        const cJSON *grid = member(stream, "grid");
        tb_decoder decoder = {.grid = {.position_step = (float)member(grid, "position_step")->valuedouble,
                                       .rotation_scale = (uint32_t)whole(grid, "rotation_scale", 0),
                                       .velocity_step = (float)member(grid, "velocity_step")->valuedouble}};
        for (const cJSON *vector = member(stream, "snapshots")->child; vector; vector = vector->next) {
            check_vector(&decoder, vector);
        }
        tb_decoder_free(&decoder);
    }
    cJSON_Delete(vectors);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decoded_poses_are_within_the_precision_at_any_distance),
        cmocka_unit_test(the_worst_rotations_are_within_the_precision),
        cmocka_unit_test(one_who_joins_late_reads_the_bytes_that_the_others_get),
        cmocka_unit_test(loss_and_reordering_spoil_no_datagram_and_final_poses_arrive),
        cmocka_unit_test(a_damaged_run_is_refused_or_gives_a_sound_pose),
        cmocka_unit_test(the_published_vectors_decode),
    };
    int failures = cmocka_run_group_tests(tests, NULL, free_arena);
    tb_array_free(&entries);
    return failures;
}
