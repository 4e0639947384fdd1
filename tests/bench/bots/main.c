// tumble_bots PORT SECONDS ROUND_TRIP LOSS SEED TOKEN...
//
// A bot for each token plays examples/arena on the server with that game port, through a bad network. It prints
// `started` once all have joined, and after SECONDS its figures, as a line of JSON. It leaves when its input ends.
#include "sim/base/clock.h"
#include "tests/bench/bots/bot.h"
#include "tests/bench/bots/network.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FIRST_TOKEN = 6,
    // Bots take their frames in this many groups, spread over a tick.
    SHIFTS = 8,
};

static const double FRAME_SECONDS = 1 / 60.0;

// A correction of under a millimetre is only the rounding of the compact stream.
static const float LEAST_CORRECTION = 0.001f;

// Joining waits for replies, so each bot does it on a thread of its own while the others play.
typedef struct seat {
    bot bot;
    uint16_t port;
    const char *token;
    pthread_t thread;
    tb_error error;
    atomic_bool is_ready;
} seat;

static void *join(void *context) {
    seat *self = context;
    bot_join(&self->bot, self->port, self->token, &self->error);
    self->is_ready = true;
    return NULL;
}

// One frame for each bot that has joined. `*ready` gets their number.
static bool play_frame(seat *seats, size_t count, tally *counts, size_t *ready, tb_error *error) {
    static double due;
    due = fmax(due, tb_seconds() - FRAME_SECONDS);
    *ready = 0;
    for (size_t shift = 0; shift < SHIFTS; shift++) {
        due += FRAME_SECONDS / SHIFTS;
        usleep((useconds_t)(1e6 * fmax(due - tb_seconds(), 0)));
        for (size_t i = shift; i < count; i += SHIFTS) {
            if (!seats[i].is_ready) {
                continue;
            }
            if (!seats[i].bot.player || !bot_play(&seats[i].bot, counts, &seats[i].error)) {
                *error = seats[i].error;
                return tb_fail_at(error, "bot %zu", i + 1);
            }
            ++*ready;
        }
    }
    return true;
}

static int compare(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float correction_within(const tally *counts, double share) {
    size_t count = counts->corrections.count;
    return count ? counts->corrections.items[(size_t)ceil(share * (double)count) - 1] : 0;
}

static void report(tally *counts, traffic before, traffic after) {
    size_t corrected = 0;
    for (size_t i = 0; i < counts->corrections.count; i++) {
        corrected += counts->corrections.items[i] >= LEAST_CORRECTION;
    }
    if (counts->corrections.count > 0) {
        qsort(counts->corrections.items, counts->corrections.count, sizeof(float), compare);
    }
    printf("{\"frames\": %" PRIu64 ", \"jumps\": %" PRIu64 ", \"shots\": %" PRIu64 ", \"grabs\": %" PRIu64
           ", \"throws\": %" PRIu64 ", \"driven_frames\": %" PRIu64 ", \"late_inputs\": %" PRIu64 ", ",
           counts->frames, counts->jumps, counts->shots, counts->grabs, counts->throws, counts->driven_frames,
           counts->late_inputs);
    printf("\"checks\": %zu, \"corrected\": %zu, \"median\": %g, \"tail\": %g, \"worst\": %g, ",
           counts->corrections.count, corrected, correction_within(counts, 0.5), correction_within(counts, 0.99),
           correction_within(counts, 1));
    printf("\"bytes_up\": %" PRIu64 ", \"bytes_down\": %" PRIu64 ", \"network_seconds\": %g}\n",
           after.bytes_up - before.bytes_up, after.bytes_down - before.bytes_down,
           after.processor_seconds - before.processor_seconds);
    fflush(stdout);
}

static bool play(seat *seats, size_t count, const network *between, double seconds, tb_error *error) {
    tally counts = {0};
    size_t ready = 0;
    bool is_well = true;
    while (is_well && ready < count) {
        is_well = play_frame(seats, count, &counts, &ready, error);
    }
    puts("started");
    fflush(stdout);
    counts = (tally){.corrections = counts.corrections};
    traffic before = network_traffic(between);
    for (double end = tb_seconds() + seconds; is_well && tb_seconds() < end;) {
        is_well = play_frame(seats, count, &counts, &ready, error);
    }
    if (is_well) {
        report(&counts, before, network_traffic(between));
    }
    tb_array_free(&counts.corrections);
    return is_well;
}

int main(int argc, char **argv) {
    if (argc <= FIRST_TOKEN) {
        fputs("usage: tumble_bots PORT SECONDS ROUND_TRIP LOSS SEED TOKEN...\n", stderr);
        return 2;
    }
    size_t count = (size_t)argc - FIRST_TOKEN;
    weather forecast = {strtod(argv[3], NULL), strtod(argv[4], NULL), strtoull(argv[5], NULL, 10)};
    tb_error error;
    seat *seats = calloc(count, sizeof *seats);
    network *between = network_start((uint16_t)strtoul(argv[1], NULL, 10), count, forecast, &error);
    bool is_well = between && (seats || tb_fail_memory(&error));
    for (size_t i = 0; is_well && i < count; i++) {
        seats[i].bot.luck = forecast.seed + (i << 32);
        seats[i].port = network_port(between, i);
        seats[i].token = argv[FIRST_TOKEN + i];
        is_well = pthread_create(&seats[i].thread, NULL, join, &seats[i]) == 0 ||
                  tb_fail(&error, TB_UNAVAILABLE, "cannot start a thread");
    }
    if (!is_well || !play(seats, count, between, strtod(argv[2], NULL), &error)) {
        fprintf(stderr, "tumble_bots: %s\n", error.message);
        _exit(1); // some may still be joining
    }
    while (getchar() != EOF) {
    }
    for (size_t i = 0; i < count; i++) {
        pthread_join(seats[i].thread, NULL);
        bot_leave(&seats[i].bot);
    }
    free(seats);
    return 0;
}
