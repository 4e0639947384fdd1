#include "server/stream/stream.h"

#include "server/host/log.h"

// One turn's messages in one encoding. The loop says which are wanted, and the worker makes them.
typedef struct edition {
    bool wants_changes, wants_start;
    tb_packet *changes, *start, *poses;
} edition;

typedef struct tb_stream {
    tb_audience audience; // first, so that the host's pointer to it is also one to the stream
    tb_hosted *world;
    TB_ARRAY(tb_subscriber *) subscribers;
    bool is_turn_stale; // the world was replaced during the turn

    // The worker's during a turn.
    edition editions[TB_ENCODING_COUNT];
    tb_error error;
} stream;

static void set_stage(tb_subscriber *subscriber, tb_subscriber_stage stage) {
    subscriber->stage = stage;
    subscriber->stream->audience.wants_frame |= stage == TB_SUBSCRIBER_JOINING;
}

static void begin_turn(tb_audience *audience) {
    stream *self = (stream *)audience;
    self->is_turn_stale = false;
    self->error.code = TB_OK;
    for (size_t i = 0; i < self->subscribers.count; i++) {
        const tb_subscriber *subscriber = self->subscribers.items[i];
        self->editions[subscriber->encoding].wants_changes |= subscriber->stage == TB_SUBSCRIBER_LIVE;
        self->editions[subscriber->encoding].wants_start |= subscriber->stage == TB_SUBSCRIBER_JOINING;
    }
}

static void encode_start(edition *made, tb_encoding encoding, const tb_frame *frame, tb_error *error) {
    tb_msg_ServerMessage start =
        TB_SERVER_MESSAGE(stream_start, .has_world = true, .world = *frame->info, .has_scene = true);
    tb_msg_ServerMessage poses = TB_SERVER_MESSAGE(snapshot, 0);
    if (tb_simulation_scene(frame->simulation, frame->arena, &start.content.stream_start.scene, error) &&
        tb_simulation_poses(frame->simulation, frame->arena, &poses.content.snapshot, error)) {
        made->start = tb_packet_encode(&start, encoding, error);
        made->poses = tb_packet_encode(&poses, encoding, error);
    }
}

static void capture(tb_audience *audience, const tb_frame *frame) {
    stream *self = (stream *)audience;
    if (frame->is_lost) {
        (void)tb_fail_memory(&self->error);
        return;
    }
    for (tb_encoding encoding = 0; encoding < TB_ENCODING_COUNT; encoding++) {
        edition *made = &self->editions[encoding];
        if (made->wants_changes && frame->changes) {
            tb_msg_ServerMessage message = TB_SERVER_MESSAGE(snapshot, 0);
            message.content.snapshot = *frame->changes;
            made->changes = tb_packet_encode(&message, encoding, &self->error);
        }
        if (made->wants_start && frame->is_settled) {
            encode_start(made, encoding, frame, &self->error);
        }
    }
}

static void deliver(tb_subscriber *subscriber, const edition *made) {
    bool starts = subscriber->stage == TB_SUBSCRIBER_JOINING && made->start;
    bool continues = subscriber->stage == TB_SUBSCRIBER_LIVE && made->changes;
    if (!starts && !continues) {
        return;
    }
    if (subscriber->calls->unsent_bytes(subscriber->context) > TB_LIMIT_UNSENT + subscriber->start_bytes) {
        subscriber->stream->world->facilities->metrics.stream_skips++;
        set_stage(subscriber, TB_SUBSCRIBER_BEHIND);
    } else if (starts) {
        subscriber->calls->send(subscriber->context, made->start);
        subscriber->calls->send(subscriber->context, made->poses);
        subscriber->start_bytes = made->start->size + made->poses->size;
        set_stage(subscriber, TB_SUBSCRIBER_LIVE);
    } else {
        subscriber->calls->send(subscriber->context, made->changes);
    }
}

static void dismiss(tb_audience *audience, const char *reason) {
    stream *self = (stream *)audience;
    while (self->subscribers.count) {
        tb_subscriber *subscriber = self->subscribers.items[self->subscribers.count - 1];
        tb_unsubscribe(subscriber);
        tb_error ignored;
        tb_packet *end =
            tb_packet_encode(&TB_SERVER_MESSAGE(stream_end, .reason = reason), subscriber->encoding, &ignored);
        subscriber->calls->send(subscriber->context, end);
        tb_packet_release(end);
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
            deliver(subscriber, &self->editions[subscriber->encoding]);
        }
        audience->wants_frame |= subscriber->stage == TB_SUBSCRIBER_JOINING;
    }
    for (edition *made = self->editions; made < self->editions + TB_ENCODING_COUNT; made++) {
        tb_packet_release(made->changes);
        tb_packet_release(made->start);
        tb_packet_release(made->poses);
        *made = (edition){0};
    }
}

static void restart(tb_audience *audience) {
    stream *self = (stream *)audience;
    self->is_turn_stale = true;
    for (size_t i = 0; i < self->subscribers.count; i++) {
        if (self->subscribers.items[i]->stage == TB_SUBSCRIBER_LIVE) {
            set_stage(self->subscribers.items[i], TB_SUBSCRIBER_JOINING);
        }
    }
}

static void destroy(tb_audience *audience) {
    stream *self = (stream *)audience;
    tb_array_free(&self->subscribers);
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

bool tb_subscribe(tb_subscriber *subscriber, tb_hosted *world, tb_error *error) {
    stream *self = stream_of(world);
    if (!self || !tb_reserve(&self->subscribers, self->subscribers.count + 1)) {
        return tb_fail_memory(error);
    }
    tb_unsubscribe(subscriber);
    subscriber->stream = self;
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
