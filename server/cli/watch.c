// `tumble watch`: subscribes to a world with the C client and prints what arrives.
#include "clients/c/client.h"
#include "clients/c/mirror.h"
#include "proto/decimal.h"
#include "server/cli/events.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    RECONNECT_SECONDS = 2,   // long enough for a hiccup, while a script soon learns that the server has gone
    MOST_BROKEN_FRAMES = 16, // then a line is printed all the same: under heavy loss a large frame is seldom whole
};

typedef struct watcher {
    bool json;
    tb_msg_Subscribe terms;
    tb_event_kinds event_kinds;
    uint64_t ticks;    // how far to follow the stream
    uint64_t advanced; // since the first snapshot, summed over the world's histories
    uint64_t last_tick, last_epoch;
    bool started;
    bool done;
    tb_client *client;
    tb_mirror mirror;

    // For the next line of JSON, since a frame may come in parts.
    uint64_t frame, broken_frames;
    size_t frame_bytes;
    tb_msg_Snapshot untold; // its events
    tb_arena untold_arena;
} watcher;

static volatile sig_atomic_t printing, stopped;

// A line that has begun is finished first, so that no reader gets half of one.
static void on_stop_signal(int number) {
    (void)number;
    if (!printing) {
        _exit(TB_EXIT_DONE);
    }
    stopped = true;
}

static void handle_signals(void) {
    // A second signal ends us even if nobody reads that last line.
    struct sigaction stop = {.sa_handler = on_stop_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

static void print_numbers(const char *key, const float *numbers, size_t count) {
    printf(", \"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        char text[TB_DECIMAL_SIZE];
        fwrite(text, 1, tb_format_float(numbers[i], text), stdout);
        fputs(i + 1 < count ? ", " : "]", stdout);
    }
}

static bool print_json_events(const tb_msg_Snapshot *snapshot, tb_error *error) {
    tb_arena arena = {0};
    bool is_encoded = true;
    fputs(", \"events\": [", stdout);
    for (size_t i = 0; is_encoded && i < snapshot->events.count; i++) {
        tb_bytes text;
        tb_arena_reset(&arena);
        is_encoded = tb_encode_json(&tb_type_Event, &snapshot->events.items[i], TB_JSON_FULL, &arena, &text, error);
        printf("%s%s", i > 0 ? ", " : "", is_encoded ? (const char *)text.data : "null");
    }
    putchar(']');
    if (snapshot->events_dropped) {
        printf(", \"events_dropped\": %" PRIu64, snapshot->events_dropped);
    }
    tb_arena_free(&arena);
    return is_encoded;
}

static bool print_json(watcher *self, tb_error *error) {
    const tb_mirror *mirror = &self->mirror;
    printf("{\"tick\": %" PRIu64 ", \"bytes\": %zu, \"bodies\": [", mirror->tick, self->frame_bytes);
    for (size_t i = 0; i < mirror->bodies.count; i++) {
        const tb_mirror_body *body = &mirror->bodies.items[i];
        printf("%s{\"id\": %" PRIu32, i > 0 ? ", " : "", body->id);
        print_numbers("position", body->position, TB_COUNT(body->position));
        print_numbers("rotation", body->rotation, TB_COUNT(body->rotation));
        if (self->terms.velocities) {
            print_numbers("linear_velocity", body->linear_velocity, TB_COUNT(body->linear_velocity));
            print_numbers("angular_velocity", body->angular_velocity, TB_COUNT(body->angular_velocity));
        }
        putchar('}');
    }
    putchar(']');
    bool is_printed = !self->event_kinds || print_json_events(&self->untold, error);
    puts("}");
    self->untold = (tb_msg_Snapshot){0};
    tb_arena_reset(&self->untold_arena);
    return is_printed;
}

// A row for each body that the snapshot tells of, so a world at rest prints nothing.
static void print_rows(const tb_mirror *mirror, const tb_msg_Snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->changes.count; i++) {
        const tb_msg_Change *change = &snapshot->changes.items[i];
        bool has_left = change->which_kind == tb_msg_Change_body_left_tag;
        if (has_left || change->which_kind == tb_msg_Change_body_removed_tag) {
            printf("%8" PRIu64 " %6" PRIu32 " %70s\n", snapshot->tick, change->kind.body_removed,
                   has_left ? "left" : "removed");
        }
    }
    for (size_t i = 0; i < snapshot->bodies.count; i++) {
        const tb_mirror_body *body = tb_mirror_find(mirror, snapshot->bodies.items[i].id);
        const float *position = body->position;
        const float *rotation = body->rotation;
        const char *state = body->sleeping ? "asleep" : "awake";
        char name[128];
        snprintf(name, sizeof name, "%s", body->description->name ? body->description->name : "");
        tb_make_printable(name);
        printf("%8" PRIu64 " %6" PRIu32 " %10.3f %10.3f %10.3f  %6.3f %6.3f %6.3f %6.3f  %-7s %s\n", snapshot->tick,
               body->id, position[0], position[1], position[2], rotation[0], rotation[1], rotation[2], rotation[3],
               body->description->type == tb_msg_Body_Type_STATIC ? "static" : state, name);
    }
    tb_print_events(snapshot->events.items, snapshot->events.count, snapshot->events_dropped);
}

static bool print_snapshot(watcher *self, const tb_client_event *event, tb_error *error) {
    printing = true;
    bool is_printed = true;
    if (self->json) {
        is_printed = print_json(self, error);
    } else {
        if (!self->started) {
            printf("%8s %6s %10s %10s %10s  %-27s  %-7s %s\n", "tick", "id", "x", "y", "z", " rotation", "state",
                   "name");
        }
        print_rows(&self->mirror, &event->message.content.snapshot);
    }
    bool written = fflush(stdout) == 0 && !ferror(stdout);
    printing = false;
    if (!written && errno != EPIPE) {
        return tb_fail(error, TB_INTERNAL, "standard output: %s", strerror(errno));
    }
    clearerr(stdout);
    self->done = !written || stopped;
    return is_printed;
}

static void count_ticks(watcher *self) {
    const tb_mirror *mirror = &self->mirror;
    if (self->started && mirror->epoch == self->last_epoch && mirror->tick > self->last_tick) {
        self->advanced += mirror->tick - self->last_tick;
    }
    self->started = true;
    self->last_tick = mirror->tick;
    self->last_epoch = mirror->epoch;
    self->done = self->done || self->advanced >= self->ticks;
}

static bool keep_events(watcher *self, const tb_msg_Snapshot *snapshot, tb_error *error) {
    self->untold.events_dropped += snapshot->events_dropped;
    for (size_t i = 0; i < snapshot->events.count; i++) {
        tb_msg_Event copy;
        if (!tb_copy_message(&tb_type_Event, &snapshot->events.items[i], &self->untold_arena, &copy) ||
            !tb_push_in(&self->untold_arena, &self->untold.events, copy)) {
            return tb_fail_memory(error);
        }
    }
    return true;
}

// Returns whether a line is due.
static bool count_bytes(watcher *self, const tb_client_event *event) {
    const tb_msg_Snapshot *snapshot = &event->message.content.snapshot;
    if (snapshot->frame > self->frame) {
        self->frame = snapshot->frame;
        self->frame_bytes = 0;
        self->broken_frames++;
    }
    self->frame_bytes += snapshot->frame == self->frame || event->ends_frame ? event->size : 0;
    return event->ends_frame || self->broken_frames > MOST_BROKEN_FRAMES;
}

static bool take_snapshot(watcher *self, const tb_client_event *event, tb_error *error) {
    bool is_due = count_bytes(self, event);
    if ((self->json && !keep_events(self, &event->message.content.snapshot, error)) ||
        ((is_due || !self->json) && !print_snapshot(self, event, error))) {
        return false;
    }
    if (is_due) {
        self->frame_bytes = self->broken_frames = 0;
        count_ticks(self);
    }
    return true;
}

static bool take_event(watcher *self, const tb_client_event *event, tb_error *error) {
    if (event->message.which_content == tb_msg_ServerMessage_stream_end_tag) {
        const char *reason = event->message.content.stream_end.reason;
        return tb_fail(error, TB_UNAVAILABLE, "the stream ended: %s", reason ? reason : "no reason was given");
    }
    if (event->message.which_content == tb_msg_ServerMessage_stream_start_tag) {
        self->frame = self->frame_bytes = 0;
        return tb_mirror_apply(&self->mirror, &event->message, error);
    }
    return tb_mirror_apply(&self->mirror, &event->message, error) && take_snapshot(self, event, error);
}

// Also watches our output, since a paused world gives no write that would find the pipe closed.
static bool wait_for_server(watcher *self, tb_error *error) {
    struct pollfd waits[1 + TB_CLIENT_SOCKETS] = {{.fd = STDOUT_FILENO}};
    double seconds = fmin(tb_client_waits(self->client, waits + 1), 60);
    if (poll(waits, TB_COUNT(waits), (int)ceil(1000 * seconds)) < 0 && errno != EINTR) {
        return tb_fail(error, TB_INTERNAL, "cannot wait for the server: %s", strerror(errno));
    }
    self->done = (waits[0].revents & (POLLERR | POLLHUP)) != 0;
    return true;
}

static bool follow(watcher *self, tb_error *error) {
    bool going = true;
    while (going && !self->done) {
        tb_client_event event;
        tb_poll_status status = tb_client_poll(self->client, 0, &event, error);
        going = status == TB_POLL_EVENT ? take_event(self, &event, error)
                                        : status == TB_POLL_IDLE && wait_for_server(self, error);
    }
    return going;
}

static bool subscribe(watcher *self, const char *world, tb_error *error) {
    tb_msg_Event_Kind kinds[_tb_msg_Event_Kind_MAX];
    tb_msg_Subscribe options = self->terms;
    options.events.items = kinds;
    for (tb_msg_Event_Kind kind = tb_msg_Event_Kind_ALL + 1; kind <= _tb_msg_Event_Kind_MAX; kind++) {
        if (self->event_kinds & tb_event_kinds_of(&kind, 1)) {
            kinds[options.events.count++] = kind;
        }
    }
    return tb_client_subscribe(self->client, world, &options, error);
}

// For the flags that are fields of Subscribe, and hold no pointer.
static bool set_term(const tb_flag *flag, const char *text, tb_error *error) {
    tb_arena scratch = {0};
    bool is_set = tb_set_field(&tb_type_Subscribe, flag->target, flag->name, text, &scratch, error);
    tb_arena_free(&scratch);
    return is_set || tb_fail_without_place(error);
}

static bool read_encoding(const char *name, const tb_address *address, tb_msg_Subscribe *terms, tb_error *error) {
    if (name && strcmp(name, "plain") != 0 && strcmp(name, "compact") != 0) {
        return tb_fail(error, TB_INVALID, "--encoding: expected plain or compact, not \"%s\"", name);
    }
    bool is_compact = name ? strcmp(name, "compact") == 0 : address->has_udp;
    terms->encoding = is_compact ? tb_msg_Subscribe_Encoding_COMPACT : tb_msg_Subscribe_Encoding_PLAIN;
    if (address->has_udp && !is_compact) {
        fputs("tumble: warning: only compact poses go by UDP, so these plain ones go by TCP\n", stderr);
    }
    return true;
}

static bool read_interest(const char *json, tb_arena *arena, tb_msg_Subscribe *terms, tb_error *error) {
    terms->has_interest = json != NULL;
    return !json ||
           tb_decode_json(&tb_type_Interest, (tb_bytes){(const uint8_t *)json, strlen(json)}, arena, &terms->interest,
                          error) ||
           tb_fail_at(error, "--interest");
}

static bool read_address(const char *url, tb_address *address, tb_error *error) {
    return tb_address_parse(url, address, error) &&
           (address->world[0] != '\0' ||
            tb_fail(error, TB_INVALID, "%s: the world is missing; expected tcp://HOST:PORT/WORLD", url));
}

static int watch(watcher *self, const char *url, const tb_address *address, const tb_client_options *options) {
    tb_error error;
    handle_signals();
    self->client = tb_client_connect(address, options, &error);
    bool is_done = self->client && subscribe(self, address->world, &error) && follow(self, &error);
    tb_mirror_free(&self->mirror);
    tb_arena_free(&self->untold_arena);
    tb_client_close(self->client);
    return is_done || tb_fail_at(&error, "%s", url) ? TB_EXIT_DONE : tb_exit_failed(&error);
}

int tb_watch_main(int argc, char **argv) {
    watcher self = {.ticks = UINT64_MAX};
    const char *encoding = NULL;
    const char *interest = NULL;
    uint64_t reconnect = RECONNECT_SECONDS;
    tb_client_options options = tb_client_defaults();
    options.token = getenv("TUMBLE_TOKEN");
#define TERM_FLAG(flag, value, about)                                                                                  \
    { .name = (flag), .value_name = (value), .help = (about), .set = set_term, .target = &self.terms }
    const tb_flag flags[] = {
        TB_TEXT_FLAG("encoding", "NAME", &encoding, "plain or compact (default: plain, or compact for udp://)"),
        TB_NUMBER_FLAG("ticks", &self.ticks, 0, UINT64_MAX, "stop this many ticks after the first snapshot"),
        TB_SWITCH_FLAG("json", &self.json, "print a line of JSON for each snapshot, with every body"),
        TB_EVENTS_FLAG(&self.event_kinds),
        TB_SWITCH_FLAG("velocities", &self.terms.velocities, "add velocities to the JSON"),
        TERM_FLAG("rate", "HZ", "snapshots a second (default: one for each tick)"),
        TERM_FLAG("budget", "BYTES", "bytes a second (default: no limit)"),
        TERM_FLAG("position-precision", "METRES", "of compact poses (default: 0.001)"),
        TERM_FLAG("rotation-precision", "RADIANS", "of compact poses (default: 0.1 degree)"),
        TB_TEXT_FLAG("interest", "JSON", &interest,
                     "only some bodies, such as {\"around_body_id\": 7, \"radius\": 50}"),
        TB_NUMBER_FLAG("reconnect", &reconnect, 0, UINT32_MAX,
                       "seconds to try for after a lost connection (default: 2)"),
        TB_TEXT_FLAG("token", "TOKEN", &options.token, "the server's token (default: TUMBLE_TOKEN)"),
    };
    const tb_syntax syntax = {
        .operands = "tcp://HOST:PORT/WORLD",
        .min_operands = 1,
        .max_operands = 1,
        .about = "Subscribes to a world on a server's game port, and prints its bodies as they move. With udp://, "
                 "poses come by UDP.",
        .flags = flags,
        .flag_count = TB_COUNT(flags),
    };
    tb_operands operands;
    int exit_code = TB_EXIT_DONE;
    if (!tb_parse_arguments(&syntax, argc, argv, &operands, &exit_code)) {
        return exit_code;
    }
    options.reconnect = (double)reconnect;
    tb_error error;
    tb_address address;
    tb_arena arena = {0};
    if (read_address(operands.items[0], &address, &error) && read_interest(interest, &arena, &self.terms, &error) &&
        read_encoding(encoding, &address, &self.terms, &error)) {
        exit_code = watch(&self, operands.items[0], &address, &options);
    } else {
        exit_code = error.code == TB_UNSUPPORTED ? tb_exit_failed(&error) : tb_exit_usage("watch", &error);
    }
    tb_arena_free(&arena);
    return exit_code;
}
