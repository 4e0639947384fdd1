// `tumble watch`: subscribes to a world with the C client and prints what arrives.
#include "clients/c/client.h"
#include "clients/c/mirror.h"
#include "proto/decimal.h"
#include "server/cli/events.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct watcher {
    bool json;
    tb_event_kinds event_kinds;
    uint64_t ticks;    // how far to follow the stream
    uint64_t advanced; // since the first snapshot, summed over the world's histories
    uint64_t last_tick, last_epoch;
    bool started;
    bool done;
    tb_client *client;
    tb_mirror mirror;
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

static bool print_json(const watcher *self, const tb_client_event *event, tb_error *error) {
    const tb_mirror *mirror = &self->mirror;
    printf("{\"tick\": %" PRIu64 ", \"bytes\": %zu, \"bodies\": [", mirror->tick, event->size);
    for (size_t i = 0; i < mirror->bodies.count; i++) {
        const tb_mirror_body *body = &mirror->bodies.items[i];
        printf("%s{\"id\": %" PRIu32, i > 0 ? ", " : "", body->id);
        print_numbers("position", body->position, TB_COUNT(body->position));
        print_numbers("rotation", body->rotation, TB_COUNT(body->rotation));
        putchar('}');
    }
    putchar(']');
    bool is_printed = !self->event_kinds || print_json_events(&event->message.content.snapshot, error);
    puts("}");
    return is_printed;
}

// A row for each body that the snapshot tells of, so a world at rest prints nothing.
static void print_rows(const tb_mirror *mirror, const tb_msg_Snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->changes.count; i++) {
        const tb_msg_Change *change = &snapshot->changes.items[i];
        if (change->which_kind == tb_msg_Change_body_removed_tag) {
            printf("%8" PRIu64 " %6" PRIu32 " %70s\n", mirror->tick, change->kind.body_removed, "removed");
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
        printf("%8" PRIu64 " %6" PRIu32 " %10.3f %10.3f %10.3f  %6.3f %6.3f %6.3f %6.3f  %-7s %s\n", mirror->tick,
               body->id, position[0], position[1], position[2], rotation[0], rotation[1], rotation[2], rotation[3],
               body->description->type == tb_msg_Body_Type_STATIC ? "static" : state, name);
    }
    tb_print_events(snapshot->events.items, snapshot->events.count, snapshot->events_dropped);
}

static bool print_snapshot(watcher *self, const tb_client_event *event, tb_error *error) {
    printing = true;
    bool is_printed = true;
    if (self->json) {
        is_printed = print_json(self, event, error);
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

static bool take_event(watcher *self, const tb_client_event *event, tb_error *error) {
    if (event->message.which_content == tb_msg_ServerMessage_stream_end_tag) {
        const char *reason = event->message.content.stream_end.reason;
        return tb_fail(error, TB_UNAVAILABLE, "the stream ended: %s", reason ? reason : "no reason was given");
    }
    if (!tb_mirror_apply(&self->mirror, &event->message, error)) {
        return false;
    }
    if (event->message.which_content == tb_msg_ServerMessage_snapshot_tag) {
        if (!print_snapshot(self, event, error)) {
            return false;
        }
        count_ticks(self);
    }
    return true;
}

// Also watches our output, since a paused world gives no write that would find the pipe closed.
static bool wait_for_server(watcher *self, tb_error *error) {
    struct pollfd waits[] = {{.fd = tb_client_descriptor(self->client), .events = POLLIN}, {.fd = STDOUT_FILENO}};
    if (poll(waits, TB_COUNT(waits), -1) < 0 && errno != EINTR) {
        return tb_fail(error, TB_INTERNAL, "cannot wait for the server: %s", strerror(errno));
    }
    self->done = (waits[1].revents & (POLLERR | POLLHUP)) != 0;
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
    tb_msg_Event_Kind kinds[TB_EVENT_KIND_COUNT];
    tb_msg_Subscribe options = {.events.items = kinds};
    for (tb_msg_Event_Kind kind = tb_msg_Event_Kind_ALL + 1; kind <= _tb_msg_Event_Kind_MAX; kind++) {
        if (self->event_kinds & tb_event_kinds_of(&kind, 1)) {
            kinds[options.events.count++] = kind;
        }
    }
    return tb_client_subscribe(self->client, world, &options, error);
}

static bool check_request(const char *url, const char *encoding, tb_address *address, tb_error *error) {
    if (strcmp(encoding, "plain") != 0 && strcmp(encoding, "compact") != 0) {
        return tb_fail(error, TB_INVALID, "--encoding: expected plain or compact, not \"%s\"", encoding);
    }
    if (!tb_address_parse(url, address, error)) {
        return false;
    }
    if (address->world[0] == '\0') {
        return tb_fail(error, TB_INVALID, "%s: the world is missing; expected tcp://HOST:PORT/WORLD", url);
    }
    return strcmp(encoding, "plain") == 0 ||
           tb_fail(error, TB_UNSUPPORTED, "--encoding: this version does not support compact; use plain");
}

int tb_watch_main(int argc, char **argv) {
    watcher self = {.ticks = UINT64_MAX};
    const char *encoding = "plain";
    tb_client_options options = tb_client_defaults();
    options.token = getenv("TUMBLE_TOKEN");
    const tb_flag flags[] = {
        TB_TEXT_FLAG("encoding", "NAME", &encoding, "how snapshots travel: plain"),
        TB_NUMBER_FLAG("ticks", &self.ticks, 0, UINT64_MAX, "stop this many ticks after the first snapshot"),
        TB_SWITCH_FLAG("json", &self.json, "print a line of JSON for each snapshot, with every body"),
        TB_EVENTS_FLAG(&self.event_kinds),
        TB_TEXT_FLAG("token", "TOKEN", &options.token, "the server's token (default: TUMBLE_TOKEN)"),
    };
    const tb_syntax syntax = {
        .operands = "tcp://HOST:PORT/WORLD",
        .min_operands = 1,
        .max_operands = 1,
        .about = "Subscribes to a world on a server's game port, and prints its bodies as they move.",
        .flags = flags,
        .flag_count = TB_COUNT(flags),
    };
    tb_operands operands;
    int exit_code = TB_EXIT_DONE;
    if (!tb_parse_arguments(&syntax, argc, argv, &operands, &exit_code)) {
        return exit_code;
    }
    tb_error error;
    tb_address address;
    if (!check_request(operands.items[0], encoding, &address, &error)) {
        return error.code == TB_UNSUPPORTED ? tb_exit_failed(&error) : tb_exit_usage("watch", &error);
    }
    handle_signals();
    self.client = tb_client_connect(&address, &options, &error);
    if (!self.client || !subscribe(&self, address.world, &error) || !follow(&self, &error)) {
        tb_error_prefix(&error, "%s", operands.items[0]);
        exit_code = tb_exit_failed(&error);
    }
    tb_mirror_free(&self.mirror);
    tb_client_close(self.client);
    return exit_code;
}
