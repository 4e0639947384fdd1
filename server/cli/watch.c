// `tumble watch`: subscribes to a world with the C client and prints what arrives.
#include "clients/c/client.h"
#include "server/cli/events.h"
#include "server/cli/setup.h"
#include "server/cli/watch_output.h"

#include <errno.h>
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
    bool started, has_heading, done;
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

static bool print_snapshot(watcher *self, const tb_client_event *event, tb_error *error) {
    printing = true;
    bool is_printed = true;
    if (self->json) {
        is_printed = tb_print_watch_line(&self->mirror, self->frame_bytes, self->terms.velocities,
                                         self->event_kinds ? &self->untold : NULL, error);
        self->untold = (tb_msg_Snapshot){0};
        tb_arena_reset(&self->untold_arena);
    } else {
        if (!self->has_heading) {
            tb_print_watch_heading();
        }
        self->has_heading = true;
        tb_print_watch_rows(&self->mirror, &event->message.content.snapshot);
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
    const tb_msg_ServerMessage *message = &event->message;
    if (message->which_content == tb_msg_ServerMessage_stream_end_tag) {
        const char *reason = message->content.stream_end.reason;
        return tb_fail(error, TB_UNAVAILABLE, "the stream ended: %s", reason ? reason : "no reason was given");
    }
    if (message->which_content == tb_msg_ServerMessage_stream_start_tag) {
        self->frame = self->frame_bytes = 0;
    }
    return tb_mirror_apply(&self->mirror, message, error) &&
           (message->which_content != tb_msg_ServerMessage_snapshot_tag || take_snapshot(self, event, error));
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
        tb_print_warning(NULL, "only compact poses go by UDP, so these plain ones go by TCP");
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

static int start(watcher *self, const char *url, const char *encoding, const char *interest,
                 const tb_client_options *options) {
    tb_error error;
    tb_address address;
    tb_arena arena = {0};
    bool is_read = read_address(url, &address, &error) && read_interest(interest, &arena, &self->terms, &error) &&
                   read_encoding(encoding, &address, &self->terms, &error);
    int exit_code = is_read                        ? watch(self, url, &address, options)
                    : error.code == TB_UNSUPPORTED ? tb_exit_failed(&error)
                                                   : tb_exit_usage("watch", &error);
    tb_arena_free(&arena);
    return exit_code;
}

int tb_watch_main(int argc, char **argv) {
    watcher self = {.ticks = UINT64_MAX};
    const char *encoding = NULL;
    const char *interest = NULL;
    uint64_t reconnect = RECONNECT_SECONDS;
    tb_client_options options = tb_client_defaults();
    options.token = getenv("TUMBLE_TOKEN");
    const tb_flag flags[] = {
        TB_TEXT_FLAG("encoding", "NAME", &encoding, "plain or compact (default: plain, or compact for udp://)"),
        TB_NUMBER_FLAG("ticks", &self.ticks, 0, UINT64_MAX, "stop this many ticks after the first snapshot"),
        TB_SWITCH_FLAG("json", &self.json, "print a line of JSON for each snapshot, with every body"),
        TB_EVENTS_FLAG(&self.event_kinds),
        TB_SWITCH_FLAG("velocities", &self.terms.velocities, "add velocities to the JSON"),
        TB_FLAG("rate", "HZ", set_term, &self.terms, "snapshots a second (default: one for each tick)"),
        TB_FLAG("budget", "BYTES", set_term, &self.terms, "bytes a second (default: no limit)"),
        TB_FLAG("position-precision", "METRES", set_term, &self.terms, "of compact poses (default: 0.001)"),
        TB_FLAG("rotation-precision", "RADIANS", set_term, &self.terms, "of compact poses (default: 0.1 degree)"),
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
    return start(&self, operands.items[0], encoding, interest, &options);
}
