// The target for what a server sends to the C client: the compact decoder, and all that is fed by it.
#include "clients/c/mirror.h"
#include "clients/c/playback.h"
#include "clients/c/unpacker.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/stage.h"
#include "tests/fuzz/target.h"

typedef struct follower {
    tb_unpacker unpacker;
    tb_mirror mirror;
    tb_playback playback;
    double time;
} follower;

static bool unpack(follower *self, tb_bytes frame, tb_arena *arena, tb_client_event *event) {
    tb_error error = {0};
    tb_msg_ServerDatagram datagram;
    if (tb_decode(&tb_type_ServerMessage, frame, arena, &event->message, NULL)) {
        return tb_unpack_message(&self->unpacker, arena, event, &error) || fuzz_refused(&error);
    }
    return tb_decode(&tb_type_ServerDatagram, frame, arena, &datagram, NULL) &&
           tb_unpack_datagram(&self->unpacker, &datagram, arena, event);
}

static bool follow(follower *self, tb_bytes frame, tb_arena *arena) {
    tb_client_event event = {.time = self->time += 0.02};
    tb_error error = {0};
    if (!unpack(self, frame, arena, &event)) {
        return false;
    }
    bool is_followed = tb_mirror_apply(&self->mirror, &event.message, &error) &&
                       tb_playback_apply(&self->playback, &event.message, event.time, &error);
    double tick = tb_playback_advance(&self->playback, event.time);
    for (size_t i = 0; i < self->mirror.bodies.count; i++) {
        tb_playback_pose(&self->playback, self->mirror.bodies.items[i].id, tick, (float[3]){0}, (float[4]){0});
    }
    return is_followed || fuzz_refused(&error);
}

// ServerMessages and ServerDatagrams.
static bool run_compact(tb_bytes input, tb_arena *arena) {
    follower self = {0};
    bool is_accepted = true;
    for (tb_bytes frame; fuzz_cut_frame(&input, &frame);) {
        is_accepted &= follow(&self, frame, arena);
    }
    is_accepted &= self.unpacker.decoder.bodies.count > 0;
    tb_unpacker_free(&self.unpacker);
    tb_mirror_free(&self.mirror);
    tb_playback_free(&self.playback);
    return is_accepted;
}

// What a subscriber heard, but for its replies. The last snapshot comes as a datagram too.
static tb_bytes record_stream(tb_bytes seed, tb_arena *arena) {
    tb_bytes heard = fuzz_perform(seed, "{\"world\": \"w\", \"step_world\": {}}", arena);
    tb_bytes stream = {0};
    tb_msg_ServerDatagram datagram = {.sequence = 1, .has_snapshot = true};
    for (tb_bytes frame; fuzz_cut_frame(&heard, &frame);) {
        tb_msg_ServerMessage message;
        REQUIRE(tb_decode(&tb_type_ServerMessage, frame, arena, &message, NULL));
        bool is_snapshot = message.which_content == tb_msg_ServerMessage_snapshot_tag;
        if (is_snapshot || message.which_content == tb_msg_ServerMessage_stream_start_tag) {
            stream = fuzz_join(stream, fuzz_frame(frame, arena), arena);
        }
        if (is_snapshot && message.content.snapshot.compact.size) {
            datagram.snapshot = message.content.snapshot;
            datagram.basis = datagram.snapshot.frame;
        }
    }
    return fuzz_join(stream, fuzz_frame(fuzz_encode(&tb_type_ServerDatagram, &datagram, arena), arena), arena);
}

const fuzz_target fuzz_compact = {"compact", run_compact, FUZZ_FRAMED,
                                  .types = {&tb_type_ServerMessage, &tb_type_ServerDatagram},
                                  .from_scene = record_stream};
