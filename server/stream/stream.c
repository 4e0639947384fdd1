#include "server/stream/stream.h"

#include "server/host/log.h"
#include "server/stream/status.h"
#include "sim/base/team.h"

// A look is one edition's at one body that has moved.
enum {
    LEAST_SHARED_LOOKS = 2000, // fewer are done before a helper has woken
    LOOKS_IN_A_PLACING = 4,    // about as costly as putting one body on a grid
};

// A stream that memory runs out for starts again, but ends if that happens this often in a row.
enum {
    MOST_FAILURES = 3
};

typedef struct tb_stream {
    tb_audience audience; // first, so that the host's pointer to it is also one to the stream
    tb_hosted *world;
    TB_ARRAY(tb_subscriber *) subscribers;
    bool is_in_turn;
    bool is_stale; // the editions are of a world that has been replaced, or have failed

    // The worker's during a turn.
    tb_census census;
    TB_ARRAY(tb_edition *) editions;
    tb_team *team; // idle workers, which take some of the editions
    tb_error error;
    int failure_count; // since the last frame that was whole
} stream;

static void set_stage(tb_subscriber *subscriber, tb_subscriber_stage stage) {
    subscriber->stage = stage;
    subscriber->stream->audience.wants_frame |= stage == TB_SUBSCRIBER_JOINING;
}

// Between turns. The census misses the frames of a world that no one watches, so it goes with the last edition.
static void retire_editions(stream *self) {
    for (size_t i = 0; i < self->editions.count; i++) {
        self->editions.items[i]->readers = 0;
    }
    for (size_t i = 0; i < self->subscribers.count; i++) {
        tb_subscriber *subscriber = self->subscribers.items[i];
        subscriber->edition = self->is_stale ? NULL : subscriber->edition;
        if (subscriber->edition) {
            subscriber->edition->readers++;
        }
    }
    for (size_t i = self->editions.count; i-- > 0;) {
        if (self->editions.items[i]->readers == 0) {
            tb_edition_destroy(self->editions.items[i]);
            self->editions.items[i] = self->editions.items[--self->editions.count];
        }
    }
    if (self->editions.count == 0) {
        tb_census_free(&self->census);
    }
    self->is_stale = false;
}

// NULL when memory runs out.
static tb_edition *edition_for(stream *self, const tb_subscriber *subscriber) {
    for (size_t i = 0; !subscriber->takes_datagrams && i < self->editions.count; i++) {
        tb_edition *edition = self->editions.items[i];
        if (!edition->is_private && tb_same_terms(edition->terms, subscriber->terms)) {
            return edition;
        }
    }
    tb_edition *edition = tb_reserve(&self->editions, self->editions.count + 1)
                              ? tb_edition_create(subscriber->terms, &self->census)
                              : NULL;
    if (edition) {
        edition->is_private = subscriber->takes_datagrams;
        edition->numbering = subscriber->numbering;
        self->editions.items[self->editions.count++] = edition;
    }
    return edition;
}

// NULL unless it is a player.
static tb_msg_PlayerStatus *status_of(const tb_subscriber *subscriber) {
    return subscriber->attendee->seat ? &subscriber->attendee->seat->pilot.status : NULL;
}

static bool prepare_edition(stream *self, tb_subscriber *subscriber) {
    if (!subscriber->edition && !(subscriber->edition = edition_for(self, subscriber))) {
        return false;
    }
    tb_edition *edition = subscriber->edition;
    edition->has_joiners |= subscriber->stage == TB_SUBSCRIBER_JOINING;
    edition->status = edition->is_private ? status_of(subscriber) : NULL;
    edition->may_use_datagrams = subscriber->takes_datagrams && subscriber->stage == TB_SUBSCRIBER_LIVE &&
                                 subscriber->calls->do_datagrams_arrive(subscriber->context);
    for (size_t i = 0; i < subscriber->receipts.count && edition->receipts.count < TB_LIMIT_RECEIPTS; i++) {
        (void)tb_push(&edition->receipts, subscriber->receipts.items[i]); // one that is dropped is as one that is lost
    }
    subscriber->receipts.count = 0;
    return true;
}

static void begin_turn(tb_audience *audience) {
    stream *self = (stream *)audience;
    retire_editions(self);
    self->is_in_turn = true;
    self->error.code = TB_OK;
    audience->event_kinds = 0;
    for (size_t i = 0; i < self->subscribers.count; i++) {
        tb_subscriber *subscriber = self->subscribers.items[i];
        audience->event_kinds |= subscriber->has_started ? subscriber->terms->event_kinds : 0;
        if (!prepare_edition(self, subscriber)) {
            (void)tb_fail_memory(&self->error);
        }
    }
}

typedef struct print_run {
    tb_edition **editions;
    const tb_turn_frame *frame;
} print_run;

static void capture_editions(void *context, size_t begin, size_t end, int seat) {
    (void)seat;
    const print_run *run = context;
    tb_arena scratch = {0};
    tb_turn_frame frame = *run->frame;
    frame.arena = &scratch;
    for (size_t i = begin; i < end; i++) {
        tb_arena_reset(&scratch);
        (void)tb_edition_capture(run->editions[i], &frame, &run->editions[i]->failure);
    }
    tb_arena_free(&scratch);
}

// Helpers need a complete census, which does not pay where most bodies rest or few editions share a precision.
static bool is_worth_sharing(const stream *self) {
    size_t looks = self->census.moved.count * self->editions.count;
    return tb_team_size(self->team) > 1 && looks >= LEAST_SHARED_LOOKS &&
           looks >= LOOKS_IN_A_PLACING * self->census.bodies.count * self->census.placings.count;
}

static void capture_settled(stream *self, const tb_turn_frame *frame) {
    bool is_counted = tb_census_update(&self->census, frame->simulation, frame->changes, frame->arena);
    bool is_shared = is_worth_sharing(self);
    if (!is_counted || (is_shared && !tb_census_complete(&self->census))) {
        (void)tb_fail_memory(&self->error);
        return;
    }
    size_t count = self->editions.count;
    tb_team_for(self->team, count, is_shared ? 1 : count, capture_editions, &(print_run){self->editions.items, frame});
    tb_team_dismiss(self->team);
    for (size_t i = 0; i < count && self->error.code == TB_OK; i++) {
        if (self->editions.items[i]->failure.code != TB_OK) {
            self->error = self->editions.items[i]->failure;
        }
    }
}

static void capture(tb_audience *audience, const tb_turn_frame *frame) {
    stream *self = (stream *)audience;
    if (frame->is_lost) {
        (void)tb_fail_memory(&self->error);
    } else if (frame->is_settled && self->error.code == TB_OK) {
        capture_settled(self, frame);
        self->failure_count = self->error.code == TB_OK ? 0 : self->failure_count;
    }
}

// For a small message that is this subscriber's alone.
static void send_own(tb_subscriber *subscriber, const tb_msg_ServerMessage *message) {
    tb_error ignored;
    tb_packet *packet = tb_packet_encode(message, subscriber->terms->encoding, &ignored);
    subscriber->calls->send(subscriber->context, packet);
    tb_packet_release(packet);
}

// A snapshot too large to copy for each player is followed by one that holds the status alone.
static void send_snapshot(tb_subscriber *subscriber, tb_packet *snapshot) {
    const tb_msg_PlayerStatus *status = status_of(subscriber);
    bool is_copied = status && snapshot->size <= TB_LIMIT_UNSENT;
    tb_packet *packet =
        is_copied ? tb_add_status(snapshot, status, subscriber->terms->encoding) : tb_packet_hold(snapshot);
    subscriber->calls->send(subscriber->context, packet);
    tb_packet_release(packet);
    if (status && !is_copied) {
        const tb_edition *edition = subscriber->edition;
        send_own(subscriber, &TB_SERVER_MESSAGE(snapshot, .tick = edition->told_tick, .partial = true,
                                                .paused = edition->was_paused, .has_player = true, .player = *status));
    }
}

// After each frame that it has been sent.
static void note_told(const tb_subscriber *subscriber) {
    tb_msg_PlayerStatus *status = status_of(subscriber);
    if (status) {
        status->has_lead = false;
    }
    tb_attendee_note_snapshot(subscriber->attendee, subscriber->edition->told_tick, subscriber->edition->was_paused);
}

static void send_opening(tb_subscriber *subscriber) {
    const tb_edition *edition = subscriber->edition;
    subscriber->calls->send(subscriber->context, edition->mail.start);
    send_snapshot(subscriber, edition->mail.poses);
    if (subscriber->missed_events) {
        send_own(subscriber, &TB_SERVER_MESSAGE(snapshot, .tick = edition->told_tick, .has_events_dropped = true,
                                                .events_dropped = subscriber->missed_events));
    }
    subscriber->start_bytes = edition->mail.start->size + edition->mail.poses->size;
    subscriber->missed_events = 0;
    subscriber->has_started = true;
    set_stage(subscriber, TB_SUBSCRIBER_LIVE);
    note_told(subscriber);
}

static void send_news(tb_subscriber *subscriber) {
    const tb_mail *mail = &subscriber->edition->mail;
    if (mail->snapshot) {
        send_snapshot(subscriber, mail->snapshot);
        subscriber->start_bytes += mail->has_meshes ? mail->snapshot->size : 0;
    }
    for (size_t i = 0; i < mail->datagrams.count; i++) {
        subscriber->calls->send_datagram(subscriber->context, mail->datagrams.items[i]);
    }
    note_told(subscriber);
}

static void deliver(stream *self, tb_subscriber *subscriber) {
    const tb_mail *mail = &subscriber->edition->mail;
    bool has_mail = subscriber->stage == TB_SUBSCRIBER_LIVE ? mail->snapshot || mail->datagrams.count > 0
                                                            : subscriber->stage == TB_SUBSCRIBER_JOINING && mail->start;
    if (has_mail && subscriber->calls->unsent_bytes(subscriber->context) > TB_LIMIT_UNSENT + subscriber->start_bytes) {
        self->world->facilities->metrics.stream_skips++;
        set_stage(subscriber, TB_SUBSCRIBER_BEHIND);
    }
    if (subscriber->has_started && subscriber->stage != TB_SUBSCRIBER_LIVE) {
        subscriber->missed_events += mail->event_count;
    }
    if (has_mail && subscriber->stage == TB_SUBSCRIBER_LIVE) {
        send_news(subscriber);
    } else if (has_mail && subscriber->stage == TB_SUBSCRIBER_JOINING) {
        send_opening(subscriber);
    }
    subscriber->numbering = subscriber->takes_datagrams ? subscriber->edition->numbering : subscriber->numbering;
}

void tb_end_subscription(tb_subscriber *subscriber, const tb_msg_StreamEnd *end) {
    if (subscriber->stream) {
        tb_msg_ServerMessage message = TB_SERVER_MESSAGE(stream_end, 0);
        message.content.stream_end = *end;
        send_own(subscriber, &message);
    }
    tb_unsubscribe(subscriber);
}

static void dismiss(tb_audience *audience, const tb_msg_StreamEnd *end) {
    stream *self = (stream *)audience;
    while (self->subscribers.count) {
        tb_subscriber *subscriber = self->subscribers.items[self->subscribers.count - 1];
        tb_end_subscription(subscriber, end);
        subscriber->calls->on_end(subscriber->context);
    }
}

static void restart(tb_audience *audience) {
    stream *self = (stream *)audience;
    self->is_stale = true;
    for (size_t i = 0; i < self->subscribers.count; i++) {
        tb_subscriber *subscriber = self->subscribers.items[i];
        subscriber->has_started = false;
        if (subscriber->stage == TB_SUBSCRIBER_LIVE) {
            set_stage(subscriber, TB_SUBSCRIBER_JOINING);
        }
    }
}

static void recover(stream *self) {
    if (++self->failure_count < MOST_FAILURES) {
        tb_log(TB_LOG_WARNING, "the stream of world \"%s\" starts again: %s", self->world->name, self->error.message);
        restart(&self->audience);
        return;
    }
    tb_log(TB_LOG_ERROR, "the stream of world \"%s\" has ended: %s", self->world->name, self->error.message);
    self->failure_count = 0;
    dismiss(&self->audience, &(tb_msg_StreamEnd){.reason = self->error.message});
}

static void end_turn(tb_audience *audience) {
    stream *self = (stream *)audience;
    if (self->error.code != TB_OK && !self->is_stale) {
        recover(self);
    }
    audience->wants_frame = false;
    for (size_t i = 0; i < self->subscribers.count; i++) {
        tb_subscriber *subscriber = self->subscribers.items[i];
        if (!self->is_stale && subscriber->edition) {
            deliver(self, subscriber);
        }
        audience->wants_frame |= subscriber->stage == TB_SUBSCRIBER_JOINING;

        // Hundreds of writes take milliseconds, which other worlds' ticks should not wait for.
        tb_schedule_ring(&self->world->facilities->schedule);
    }
    for (size_t i = 0; i < self->editions.count; i++) {
        tb_edition_clear_mail(self->editions.items[i]);
        self->editions.items[i]->has_joiners = false;
    }
    self->is_in_turn = false;
    if (self->subscribers.count == 0) {
        retire_editions(self);
    }
}

static void destroy(tb_audience *audience) {
    stream *self = (stream *)audience;
    retire_editions(self);
    tb_array_free(&self->subscribers);
    tb_array_free(&self->editions);
    tb_team_destroy(self->team);
    free(self);
}

static stream *stream_of(tb_hosted *world) {
    static const tb_audience_calls calls = {begin_turn, capture, end_turn, restart, dismiss, destroy};
    if (!world->audience) {
        tb_compute compute = world->facilities->compute;
        stream *created = calloc(1, sizeof *created);
        if (!created || !(created->team = tb_team_create(compute.pool, compute.thread_count))) {
            free(created);
            return NULL;
        }
        created->audience.calls = &calls;
        created->world = world;
        world->audience = &created->audience;
    }
    return (stream *)world->audience;
}

static void leave_stream(tb_subscriber *subscriber) {
    stream *self = subscriber->stream;
    if (!self) {
        return;
    }
    tb_subscriber *last = self->subscribers.items[--self->subscribers.count];
    self->subscribers.items[subscriber->place] = last;
    last->place = subscriber->place;
    free(subscriber->terms);
    tb_array_free(&subscriber->receipts);
    *subscriber = (tb_subscriber){.calls = subscriber->calls,
                                  .context = subscriber->context,
                                  .attendee = subscriber->attendee,
                                  .numbering = subscriber->numbering};
    self->world->facilities->metrics.subscribers--;
    self->audience.is_present = self->subscribers.count > 0;
    self->audience.wants_frame &= self->audience.is_present;
    if (!self->audience.is_present && !self->is_in_turn) {
        retire_editions(self);
    }
}

bool tb_subscribe(tb_subscriber *subscriber, tb_hosted *world, const tb_terms *terms, bool has_datagrams,
                  tb_error *error) {
    stream *self = stream_of(world);
    tb_terms *copy = self && tb_reserve(&self->subscribers, self->subscribers.count + 1) ? tb_copy_terms(terms) : NULL;
    if (!copy) {
        return tb_fail_memory(error);
    }
    if (!tb_roster_admit(&world->roster, subscriber->attendee, terms->event_kinds, terms->hold, error)) {
        free(copy);
        return false;
    }
    leave_stream(subscriber);
    subscriber->stream = self;
    subscriber->terms = copy;
    subscriber->takes_datagrams = has_datagrams && terms->is_compact && terms->hold == 0;
    subscriber->place = self->subscribers.count++;
    self->subscribers.items[subscriber->place] = subscriber;
    self->audience.is_present = true;
    world->facilities->metrics.subscribers++;
    set_stage(subscriber, TB_SUBSCRIBER_JOINING);
    tb_hosted_wake(world);
    return true;
}

void tb_unsubscribe(tb_subscriber *subscriber) {
    leave_stream(subscriber);
    tb_roster_leave(subscriber->attendee);
}

void tb_subscriber_drained(tb_subscriber *subscriber) {
    if (subscriber->stream && subscriber->stage == TB_SUBSCRIBER_BEHIND) {
        set_stage(subscriber, TB_SUBSCRIBER_JOINING);
        tb_hosted_wake(subscriber->stream->world);
    }
}

void tb_subscriber_take_receipt(tb_subscriber *subscriber, tb_msg_Receipt receipt) {
    if (subscriber->takes_datagrams && subscriber->receipts.count < TB_LIMIT_RECEIPTS) {
        (void)tb_push(&subscriber->receipts, receipt);
    }
}
