// tumble_crowd SCENE PORT WORLD TICKS ROUND_TRIP LOSS SEED
//
// Subscribes many clients to a paused world that was made from SCENE, resumes it, and follows it for TICKS ticks.
// Standard input has a line for each client, such as `udp audit {"encoding": "compact"}`: `tcp` or `udp`, `audit` or
// `skim`, and a Subscribe. An empty line ends them.
//
// It prints `started` and `finished` round the ticks, stays connected until its input ends, and then prints its
// figures as JSON.
#include "sim/base/clock.h"
#include "sim/base/hash.h"
#include "tests/bench/crowd/audit.h"

#include <inttypes.h>
#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    MOST_FOLLOWERS = 10000,
    EVENTS_AT_ONCE = 256,
};

static const double PATIENCE_SECONDS = 30;

typedef struct crowd {
    const char *scene, *world;
    uint16_t port;
    window window;
    follower *followers;
    size_t count;
    int poller;
} crowd;

// The lowest bit of an event's number says which of a follower's sockets it is about.
static bool watch(crowd *self, int socket, uint64_t number, tb_error *error) {
    struct epoll_event event = {.events = EPOLLIN, .data.u64 = number};
    return socket < 0 || epoll_ctl(self->poller, EPOLL_CTL_ADD, socket, &event) == 0 ||
           tb_fail(error, TB_INTERNAL, "cannot watch a socket");
}

static bool enlist(crowd *self, const char *line, tb_error *error) {
    const char *json = strchr(line, '{');
    if (!json || self->count == MOST_FOLLOWERS) {
        return tb_fail(error, TB_INVALID, json ? "there are too many" : "its line has no Subscribe");
    }
    tb_msg_Subscribe terms;
    tb_bytes text = {(const uint8_t *)json, strlen(json)};
    if (!tb_decode_json(&tb_type_Subscribe, text, &self->window.scratch, &terms, error)) {
        return false;
    }
    size_t index = self->count++;
    follower *added = &self->followers[index];
    *added = (follower){.window = &self->window,
                        .takes_datagrams = strncmp(line, "udp ", 4) == 0,
                        .is_audited = strstr(line, " audit ") != NULL};
    return follower_join(added, self->port, self->world, &terms, error) &&
           watch(self, added->session, 2 * index, error) && watch(self, added->datagrams, 2 * index + 1, error);
}

static bool gather(crowd *self, tb_error *error) {
    char line[4096];
    for (size_t number = 1; fgets(line, sizeof line, stdin) && line[0] != '\n'; number++) {
        if (!enlist(self, line, error)) {
            return tb_fail_at(error, "client %zu", number);
        }
    }
    return self->count > 0 || tb_fail(error, TB_INVALID, "no client is given");
}

// Until each has seen a later tick than the last, since a tick's changes and poses may come in either order.
static bool follow(crowd *self, tb_error *error) {
    double next_flush = INFINITY;
    for (size_t finished = 0; finished < self->count;) {
        struct epoll_event events[EVENTS_AT_ONCE];
        double wait = fmax(fmin(next_flush - tb_seconds(), PATIENCE_SECONDS), 0);
        int count = epoll_wait(self->poller, events, EVENTS_AT_ONCE, (int)ceil(1000 * wait));
        if (count == 0 && wait == PATIENCE_SECONDS) {
            return tb_fail(error, TB_UNAVAILABLE, "the server has gone quiet");
        }
        for (int i = 0; i < count; i++) {
            size_t index = events[i].data.u64 / 2;
            follower *ready = &self->followers[index];
            if (!(events[i].data.u64 % 2 ? follower_read_datagram : follower_read_session)(ready, error)) {
                return tb_fail_at(error, "client %zu", index + 1);
            }
            next_flush = fmin(next_flush, follower_flush(ready));
        }
        if (tb_seconds() >= next_flush) {
            next_flush = INFINITY;
            for (size_t i = 0; i < self->count; i++) {
                next_flush = fmin(next_flush, follower_flush(&self->followers[i]));
            }
        }
        while (finished < self->count && self->followers[finished].tick > self->window.last_tick) {
            finished++;
        }
    }
    return true;
}

static int compare_delays(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double delay_within(const window *measured, double share) {
    size_t count = measured->delays.count;
    return count ? measured->delays.items[(size_t)ceil(share * (double)count) - 1] : 0;
}

static bool report(crowd *self, tb_error *error) {
    window *measured = &self->window;
    trace exact = {0};
    bool done = trace_scene(self->scene, measured, &exact, error);
    if (measured->delays.count > 0) {
        qsort(measured->delays.items, measured->delays.count, sizeof(double), compare_delays);
    }
    printf("{\"moves\": %" PRIu64 ", \"median_delay\": %g, \"tail_delay\": %g, \"clients\": [",
           count_moves(&exact, measured), delay_within(measured, 0.5), delay_within(measured, 0.99));
    for (size_t i = 0; done && i < self->count; i++) {
        const follower *each = &self->followers[i];
        verdict found;
        done = audit(each, &exact, &found, error) || tb_fail_at(error, "client %zu", i + 1);
        printf("%s{\"received_bytes\": %" PRIu64 ", \"sent_bytes\": %" PRIu64 ", \"audited_poses\": %" PRIu64
               ", \"metres\": %.9g, \"radians\": %.9g}",
               i ? ", " : "", each->received_bytes, each->sent_bytes, found.poses, found.metres, found.radians);
    }
    puts("]}");
    tb_array_free(&exact.poses);
    return done;
}

static void announce(const char *word) {
    puts(word);
    fflush(stdout);
}

static bool run(crowd *self, uint64_t ticks, tb_error *error) {
    if (!self->followers || self->poller < 0 || sodium_init() < 0) {
        return tb_fail(error, TB_UNAVAILABLE, "cannot start");
    }
    if (!gather(self, error)) {
        return false;
    }
    self->window.last_tick = self->window.first_tick + ticks;
    if (!follower_resume(&self->followers[0], self->world, error)) {
        return false;
    }
    announce("started");
    if (!follow(self, error)) {
        return false;
    }
    announce("finished");
    while (getchar() != EOF) {
    }
    return report(self, error);
}

int main(int argc, char **argv) {
    if (argc != 8) {
        fputs("usage: tumble_crowd SCENE PORT WORLD TICKS ROUND_TRIP LOSS SEED\n", stderr);
        return 2;
    }
    crowd self = {
        .scene = argv[1],
        .port = (uint16_t)strtoul(argv[2], NULL, 10),
        .world = argv[3],
        .window = {.round_trip = strtod(argv[5], NULL),
                   .loss = strtod(argv[6], NULL),
                   .draws = tb_hash_mix(strtoull(argv[7], NULL, 10))},
        .followers = calloc(MOST_FOLLOWERS, sizeof(follower)),
        .poller = epoll_create1(0),
    };
    tb_error error;
    bool done = run(&self, strtoull(argv[4], NULL, 10), &error);
    if (!done) {
        fprintf(stderr, "tumble_crowd: %s\n", error.message);
    }
    for (size_t i = 0; i < self.count; i++) {
        follower_free(&self.followers[i]);
    }
    free(self.followers);
    close(self.poller);
    tb_array_free(&self.window.delays);
    tb_arena_free(&self.window.scratch);
    return done ? 0 : 1;
}
