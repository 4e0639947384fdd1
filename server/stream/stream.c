#include "server/stream/stream.h"

#include "server/host/log.h"

#include <string.h>

// The loop says which of a turn's messages are wanted, and the worker makes them.
typedef struct edition {
    tb_encoding encoding;
    tb_event_kinds event_kinds;
    tb_packet *changes;
} edition;

typedef struct opening {
    bool is_wanted;
    tb_packet *start, *poses;
} opening;

typedef struct tb_stream {
    tb_audience audience; // first, so that the host's pointer to it is also one to the stream
    tb_hosted *world;
    TB_ARRAY(tb_subscriber *) subscribers;
    bool is_turn_stale; // the world was replaced during the turn

    // The worker's during a turn.
    TB_ARRAY(edition) editions;
    opening openings[TB_ENCODING_COUNT];
    uint64_t tick;
    bool has_meshes;    // among the changes
    tb_event_log tally; // the frame's counts, without its events
    tb_error error;
} stream;

static void set_stage(tb_subscriber *subscriber, tb_subscriber_stage stage) {
    subscriber->stage = stage;
    subscriber->stream->audience.wants_frame |= stage == TB_SUBSCRIBER_JOINING;
}

static void order_edition(stream *self, tb_subscriber *subscriber) {
    edition wanted = {subscriber->encoding, subscriber->event_kinds, NULL};
    for (subscriber->edition = 0; subscriber->edition < self->editions.count; subscriber->edition++) {
        const edition *ordered = &self->editions.items[subscriber->edition];
        if (ordered->encoding == wanted.encoding && ordered->event_kinds == wanted.event_kinds) {
            return;
        }
    }
    if (!tb_push(&self->editions, wanted)) {
        (void)tb_fail_memory(&self->error);
    }
}

static void begin_turn(tb_audience *audience) {
    stream *self = (stream *)audience;
    self->is_turn_stale = false;
    self->error.code = TB_OK;
    self->tally = (tb_event_log){0};
    self->has_meshes = false;
    audience->event_kinds = 0;
    for (size_t i = 0; i < self->subscribers.count; i++) {
        tb_subscriber *subscriber = self->subscribers.items[i];
        audience->event_kinds |= subscriber->has_started ? subscriber->event_kinds : 0;
        self->openings[subscriber->encoding].is_wanted |= subscriber->stage == TB_SUBSCRIBER_JOINING;
        if (subscriber->stage == TB_SUBSCRIBER_LIVE) {
            order_edition(self, subscriber);
        }
    }
}

static void encode_opening(opening *made, tb_encoding encoding, const tb_frame *frame, tb_error *error) {
    tb_msg_ServerMessage start =
        TB_SERVER_MESSAGE(stream_start, .has_world = true, .world = *frame->info, .has_scene = true);
    tb_msg_ServerMessage poses = TB_SERVER_MESSAGE(snapshot, 0);
    if (tb_simulation_scene(frame->simulation, frame->arena, &start.content.stream_start.scene, error) &&
        tb_simulation_poses(frame->simulation, frame->arena, &poses.content.snapshot, error)) {
        made->start = tb_packet_encode(&start, encoding, error);
        made->poses = tb_packet_encode(&poses, encoding, error);
    }
}

static tb_packet *encode_changes(const edition *wanted, bool has_events, const tb_frame *frame, tb_error *error) {
    tb_msg_ServerMessage message = TB_SERVER_MESSAGE(snapshot, 0);
    message.content.snapshot = *frame->changes;
    tb_arena arena = {0};
    bool is_filled = !has_events || tb_put_events_in_snapshot(frame->events, wanted->event_kinds, &arena,
                                                              &message.content.snapshot, error);
    tb_packet *packet = is_filled ? tb_packet_encode(&message, wanted->encoding, error) : NULL;
    tb_arena_free(&arena);
    return packet;
}

// Editions that have no events in this frame are the same but for their encoding.
static void encode_editions(stream *self, const tb_frame *frame) {
    tb_packet *eventless[TB_ENCODING_COUNT] = {0};
    for (size_t i = 0; i < self->editions.count; i++) {
        edition *made = &self->editions.items[i];
        if (tb_event_log_count(frame->events, made->event_kinds)) {
            made->changes = encode_changes(made, true, frame, &self->error);
        } else if (eventless[made->encoding]) {
            made->changes = tb_packet_hold(eventless[made->encoding]);
        } else {
            made->changes = eventless[made->encoding] = encode_changes(made, false, frame, &self->error);
        }
    }
}

static void capture(tb_audience *audience, const tb_frame *frame) {
    stream *self = (stream *)audience;
    if (frame->is_lost) {
        (void)tb_fail_memory(&self->error);
        return;
    }
    self->tick = frame->info->tick;
    if (frame->changes) {
        memcpy(self->tally.heard, frame->events->heard, sizeof self->tally.heard);
        self->has_meshes = frame->changes->changes.count &&
                           frame->changes->changes.items[0].which_kind == tb_msg_Change_mesh_added_tag;
        encode_editions(self, frame);
    }
    for (tb_encoding encoding = 0; encoding < TB_ENCODING_COUNT; encoding++) {
        if (self->openings[encoding].is_wanted && frame->is_settled) {
            encode_opening(&self->openings[encoding], encoding, frame, &self->error);
        }
    }
}

// For a small message that is this subscriber's alone.
static void send_own(tb_subscriber *subscriber, const tb_msg_ServerMessage *message) {
    tb_error ignored;
    tb_packet *packet = tb_packet_encode(message, subscriber->encoding, &ignored);
    subscriber->calls->send(subscriber->context, packet);
    tb_packet_release(packet);
}

static void send_opening(tb_subscriber *subscriber, const opening *made) {
    subscriber->calls->send(subscriber->context, made->start);
    subscriber->calls->send(subscriber->context, made->poses);
    if (subscriber->missed_events) {
        send_own(subscriber, &TB_SERVER_MESSAGE(snapshot, .tick = subscriber->stream->tick, .has_events_dropped = true,
                                                .events_dropped = subscriber->missed_events));
    }
    subscriber->start_bytes = made->start->size + made->poses->size;
    subscriber->missed_events = 0;
    subscriber->has_started = true;
    set_stage(subscriber, TB_SUBSCRIBER_LIVE);
}

static void deliver(stream *self, tb_subscriber *subscriber) {
    const opening *made = &self->openings[subscriber->encoding];
    tb_packet *changes =
        subscriber->stage == TB_SUBSCRIBER_LIVE ? self->editions.items[subscriber->edition].changes : NULL;
    bool has_mail = changes || (subscriber->stage == TB_SUBSCRIBER_JOINING && made->start);
    if (has_mail && subscriber->calls->unsent_bytes(subscriber->context) > TB_LIMIT_UNSENT + subscriber->start_bytes) {
        self->world->facilities->metrics.stream_skips++;
        set_stage(subscriber, TB_SUBSCRIBER_BEHIND);
    }
    if (subscriber->has_started && subscriber->stage != TB_SUBSCRIBER_LIVE) {
        subscriber->missed_events += tb_event_log_count(&self->tally, subscriber->event_kinds);
    }
    if (has_mail && subscriber->stage == TB_SUBSCRIBER_LIVE) {
        subscriber->calls->send(subscriber->context, changes);
        subscriber->start_bytes += self->has_meshes ? changes->size : 0;
    } else if (has_mail && subscriber->stage == TB_SUBSCRIBER_JOINING) {
        send_opening(subscriber, made);
    }
}

static void dismiss(tb_audience *audience, const char *reason) {
    stream *self = (stream *)audience;
    while (self->subscribers.count) {
        tb_subscriber *subscriber = self->subscribers.items[self->subscribers.count - 1];
        tb_unsubscribe(subscriber);
        send_own(subscriber, &TB_SERVER_MESSAGE(stream_end, .reason = reason));
        subscriber->calls->on_end(subscriber->context);
    }
}

static void end_turn(tb_audience *audience) {
    stream *self = (stream *)audience;
    if (self->error.code != TB_OK && !self->is_turn_stale) {
        tb_log(TB_LOG_ERROR, "the stream of world \"%s\" has ended: %s", self->world->name, self->error.message);
        dismiss(audience, self->error.message);
    }
    audience->wants_frame = false;
    for (size_t i = 0; i < self->subscribers.count; i++) {
        tb_subscriber *subscriber = self->subscribers.items[i];
        if (!self->is_turn_stale) {
            deliver(self, subscriber);
        }
        audience->wants_frame |= subscriber->stage == TB_SUBSCRIBER_JOINING;
    }
    while (self->editions.count) {
        tb_packet_release(self->editions.items[--self->editions.count].changes);
    }
    for (opening *made = self->openings; made < self->openings + TB_ENCODING_COUNT; made++) {
        tb_packet_release(made->start);
        tb_packet_release(made->poses);
        *made = (opening){0};
    }
}

static void restart(tb_audience *audience) {
    stream *self = (stream *)audience;
    self->is_turn_stale = true;
    for (size_t i = 0; i < self->subscribers.count; i++) {
        tb_subscriber *subscriber = self->subscribers.items[i];
        subscriber->has_started = false;
        if (subscriber->stage == TB_SUBSCRIBER_LIVE) {
            set_stage(subscriber, TB_SUBSCRIBER_JOINING);
        }
    }
}

static void destroy(tb_audience *audience) {
    stream *self = (stream *)audience;
    tb_array_free(&self->subscribers);
    tb_array_free(&self->editions);
    free(self);
}

static stream *stream_of(tb_hosted *world) {
    static const tb_audience_calls calls = {begin_turn, capture, end_turn, restart, dismiss, destroy};
    if (!world->audience) {
        stream *created = calloc(1, sizeof *created);
        if (!created) {
            return NULL;
        }
        created->audience.calls = &calls;
        created->world = world;
        world->audience = &created->audience;
    }
    return (stream *)world->audience;
}

bool tb_subscribe(tb_subscriber *subscriber, tb_hosted *world, tb_event_kinds event_kinds, tb_error *error) {
    stream *self = stream_of(world);
    if (!self || !tb_reserve(&self->subscribers, self->subscribers.count + 1)) {
        return tb_fail_memory(error);
    }
    tb_unsubscribe(subscriber);
    subscriber->stream = self;
    subscriber->event_kinds = event_kinds;
    subscriber->has_started = false;
    subscriber->missed_events = 0;
    subscriber->place = self->subscribers.count++;
    self->subscribers.items[subscriber->place] = subscriber;
    self->audience.is_present = true;
    world->facilities->metrics.subscribers++;
    set_stage(subscriber, TB_SUBSCRIBER_JOINING);
    tb_hosted_wake(world);
    return true;
}

void tb_unsubscribe(tb_subscriber *subscriber) {
    stream *self = subscriber->stream;
    if (!self) {
        return;
    }
    tb_subscriber *last = self->subscribers.items[--self->subscribers.count];
    self->subscribers.items[subscriber->place] = last;
    last->place = subscriber->place;
    subscriber->stream = NULL;
    self->world->facilities->metrics.subscribers--;
    self->audience.is_present = self->subscribers.count > 0;
    self->audience.wants_frame &= self->audience.is_present;
}

void tb_subscriber_drained(tb_subscriber *subscriber) {
    if (subscriber->stream && subscriber->stage == TB_SUBSCRIBER_BEHIND) {
        set_stage(subscriber, TB_SUBSCRIBER_JOINING);
        tb_hosted_wake(subscriber->stream->world);
    }
}
