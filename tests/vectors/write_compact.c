// Prints tests/vectors/compact.json. The poses in it are those that the encoder was given, and no decoder's.
//
// The file pins the format, so it is written anew only for a new version of that.
#include "tests/unit/stream/flock.h"

#include "proto/base64.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static tb_arena memory;
static const char *separator;

static void begin_stream(const char *name, const flock *bodies) {
    printf("%s\n{\"name\": \"%s\",\n \"grid\": {\"position_step\": %.17g, \"rotation_scale\": %u, "
           "\"velocity_step\": %.17g},\n \"snapshots\": [",
           separator ? "]}," : "", name, bodies->grid.position_step, bodies->grid.rotation_scale,
           bodies->grid.velocity_step);
    separator = "";
}

static void print_head(const tb_msg_Snapshot *snapshot) {
    char *text = TB_NEW(&memory, char, 2 * snapshot->compact.size + 4);
    tb_base64_write(snapshot->compact, text);
    printf("%s\n  {\"frame\": %" PRIu64 ", \"tick\": %" PRIu64 ", \"compact\": \"%s\", ", separator, snapshot->frame,
           snapshot->tick, text);
    separator = ",";
}

static void print_parcel(const parcel *sent) {
    print_head(&sent->snapshot);
    fputs("\"bodies\": [", stdout);
    for (size_t i = 0; i < sent->count; i++) {
        const tb_grid_pose *pose = &sent->bodies[i].placed;
        const int32_t *turn = pose->rotation;
        const int32_t *speed = pose->velocity;
        printf("%s\n   {\"id\":%u,\"position\":[%" PRId64 ",%" PRId64 ",%" PRId64 "],\"largest\":%d,"
               "\"rotation\":[%d,%d,%d,%d],\"velocity\":[%d,%d,%d,%d,%d,%d],\"sleeping\":%s,\"teleports\":%d}",
               i ? "," : "", sent->bodies[i].id, pose->position[0], pose->position[1], pose->position[2], pose->largest,
               turn[0], turn[1], turn[2], turn[3], speed[0], speed[1], speed[2], speed[3], speed[4], speed[5],
               pose->sleeping ? "true" : "false", pose->teleports);
    }
    fputs("]}", stdout);
}

static void print_refused(tb_msg_Snapshot snapshot, const char *why) {
    print_head(&snapshot);
    printf("\"refused\": \"%s\"}", why);
}

// Frames that are the listed numbers of ticks apart, by a transport that loses nothing.
static void print_session(flock *bodies, const uint64_t *gaps, size_t count) {
    for (size_t i = 0; i < count; i++) {
        fly(bodies, gaps[i]);
        print_parcel(send_news(bodies, false, &memory));
    }
}

static void write_session(const char *name, flock bodies, uint64_t start) {
    static const uint64_t gaps[] = {0, 1, 1, 1, 1, 1, 1, 2, 2, 0, 1, 7, 3, 63, 64, 1, 1, 500, 1, 1};
    bodies.tick = bodies.frame = start;
    begin_stream(name, &bodies);
    print_session(&bodies, gaps, TB_COUNT(gaps));
    tb_ledger_free(&bodies.ledger);
}

static void write_late_joiner(flock bodies) {
    for (int i = 0; i < 12; i++) {
        fly(&bodies, 1);
        send_news(&bodies, false, &memory);
    }
    begin_stream("a late joiner is given whole tracks with a past", &bodies);
    print_parcel(send_opening(&bodies, &memory));
    print_session(&bodies, (uint64_t[]){1, 1, 2}, 3);
    tb_ledger_free(&bodies.ledger);
}

// In each round of four frames, the second is lost, and the third comes after the fourth and then again.
static void write_datagrams(flock bodies) {
    begin_stream("datagrams that are lost, late and doubled, with horizons", &bodies);
    print_session(&bodies, (uint64_t[]){1}, 1);
    for (int round = 0; round < 7; round++) {
        parcel *sent[4];
        for (size_t i = 0; i < TB_COUNT(sent); i++) {
            fly(&bodies, 1);
            sent[i] = send_news(&bodies, true, &memory);
        }
        print_parcel(sent[0]);
        print_parcel(sent[3]);
        for (int copy = 0; copy < (round == 2 ? 2 : 1); copy++) {
            print_parcel(sent[2]);
        }
        acknowledge(&bodies, sent[0]->snapshot.frame);
        acknowledge(&bodies, sent[round % 2 ? 2 : 3]->snapshot.frame);
    }
    tb_ledger_free(&bodies.ledger);
}

static void print_out_of_range(const flock *bodies, tb_grid_pose pose) {
    parcel *made = NULL;
    tb_entry_coder coder = begin_parcel(bodies, &memory, &made);
    tb_track track = tb_first_track(bodies->frame, bodies->tick, &pose);
    tb_write_whole(&coder, 1, &track);
    made->snapshot.compact.size = tb_finish_entries(&coder);
    print_refused(made->snapshot, "damaged");
}

static void write_refusals(flock bodies) {
    begin_stream("nothing is kept of a snapshot that is refused", &bodies);
    parcel *sent[3];
    for (size_t i = 0; i < TB_COUNT(sent); i++) {
        fly(&bodies, 1);
        sent[i] = send_news(&bodies, false, &memory);
    }
    tb_msg_Snapshot cut = sent[0]->snapshot;
    cut.compact.size -= 5;
    print_refused(cut, "damaged");
    tb_msg_Snapshot padded = sent[0]->snapshot;
    padded.compact.data = tb_arena_copy(&memory, padded.compact.data, padded.compact.size);
    padded.compact.size++;
    print_refused(padded, "damaged");
    print_refused(sent[1]->snapshot, "no_baseline");
    print_parcel(sent[0]);
    print_parcel(sent[1]);
    int32_t scale = (int32_t)bodies.grid.rotation_scale;
    print_out_of_range(&bodies, (tb_grid_pose){.position = {(INT64_C(1) << 44) + 1}, .largest = 3});
    print_out_of_range(&bodies, (tb_grid_pose){.rotation = {scale - 1, scale - 1}, .largest = 3});
    print_parcel(sent[2]);
    tb_ledger_free(&bodies.ledger);
}

int main(void) {
    fputs("{\"version\": 1, \"streams\": [", stdout);
    write_session("a session, with blows, teleports, sleep and gaps",
                  make_flock(1, 5, 20, MILLIMETRE, TENTH_OF_A_DEGREE, false), 0);
    write_session("velocities, and ticks and frames that pass 2^32", make_flock(2, 3, 20, 0.01f, 0.01f, true),
                  (UINT64_C(1) << 32) - 4);
    write_session("huge positions on the finest grid",
                  make_flock(3, 2, 2e8f, TB_FINEST_POSITION, TB_FINEST_ROTATION, true), UINT64_C(1) << 48);
    write_session("the coarsest grid", make_flock(4, 2, 500, TB_COARSEST_POSITION, TB_COARSEST_ROTATION, false), 65530);
    write_late_joiner(make_flock(5, 8, 20, MILLIMETRE, TENTH_OF_A_DEGREE, true));
    write_datagrams(make_flock(6, 5, 20, MILLIMETRE, TENTH_OF_A_DEGREE, false));
    write_refusals(make_flock(7, 3, 20, MILLIMETRE, TENTH_OF_A_DEGREE, false));
    puts("]}]}");
    tb_arena_free(&memory);
    return 0;
}
