#include "clients/c/unpacker.h"

static bool restart(tb_unpacker *unpacker, const tb_msg_StreamStart *start, tb_error *error) {
    tb_unpacker_free(unpacker);
    if (!start->has_grid) {
        return true;
    }
    if (!tb_check_grid(&start->grid, error)) {
        return false;
    }
    unpacker->is_compact = true;
    unpacker->decoder.grid = start->grid;
    for (size_t i = 0; i < start->scene.bodies.count; i++) {
        if (!tb_keyed_add(&unpacker->bodies, start->scene.bodies.items[i].id)) {
            return tb_fail_memory(error);
        }
    }
    return true;
}

// Passes a track on if its body is held and has had no later one. False when memory runs out.
static bool pass_on(tb_unpacker *unpacker, uint32_t id, const tb_track *track, tb_arena *arena,
                    tb_msg_Snapshot *snapshot) {
    tb_unpacked_body *body = tb_keyed_find(&unpacker->bodies, id);
    if (!body) {
        // A pose from after the session's last frame may be waiting for its body. Any other has outlived it.
        tb_decoder_forget(&unpacker->decoder, id, unpacker->session_frame);
        return true;
    }
    if (!track || track->frame <= body->frame) {
        return true;
    }
    tb_msg_BodyPose pose = {.id = id, .teleported = body->has_pose && body->teleports != track->pose.teleports};
    tb_grid_read(&unpacker->decoder.grid, &track->pose, &pose);
    *body = (tb_unpacked_body){track->frame, true, track->pose.teleports};
    return tb_push_in(arena, &snapshot->bodies, pose);
}

static bool unpack_poses(tb_unpacker *unpacker, tb_arena *arena, tb_msg_Snapshot *snapshot, tb_error *error) {
    const tb_decoded_list *entries = &unpacker->entries;
    if (!tb_decode_compact(&unpacker->decoder, snapshot, &unpacker->entries, error)) {
        return false;
    }
    bool done = tb_reserve_in(arena, &snapshot->bodies, snapshot->bodies.count + entries->count);
    for (size_t i = 0; done && i < entries->count; i++) {
        done = pass_on(unpacker, entries->items[i].id, &entries->items[i].track, arena, snapshot);
    }
    return done || tb_fail_memory(error);
}

static bool is_arrival(const tb_msg_Change *change) {
    return change->which_kind == tb_msg_Change_body_created_tag || change->which_kind == tb_msg_Change_body_entered_tag;
}

// A body may leave and come back within one frame, whose pose for it is then from its return.
static bool follow_changes(tb_unpacker *unpacker, const tb_msg_Snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->changes.count; i++) {
        const tb_msg_Change *change = &snapshot->changes.items[i];
        if (is_arrival(change)) {
            tb_unpacked_body *body = tb_keyed_add(&unpacker->bodies, change->kind.body_created.id);
            if (!body) {
                return false;
            }
            body->frame = snapshot->frame - 1;
        } else if (change->which_kind == tb_msg_Change_body_removed_tag ||
                   change->which_kind == tb_msg_Change_body_left_tag) {
            tb_keyed_remove(&unpacker->bodies, change->kind.body_removed);
            tb_decoder_forget(&unpacker->decoder, change->kind.body_removed, snapshot->frame - 1);
        }
    }
    return true;
}

static bool find_waiting_poses(tb_unpacker *unpacker, tb_arena *arena, tb_msg_Snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->changes.count; i++) {
        const tb_msg_Change *change = &snapshot->changes.items[i];
        uint32_t id = is_arrival(change) ? change->kind.body_created.id : 0;
        if (id != 0 && !pass_on(unpacker, id, tb_decoder_newest(&unpacker->decoder, id), arena, snapshot)) {
            return false;
        }
    }
    return true;
}

static void note_frame(tb_unpacker *unpacker, uint64_t frame) {
    if (frame > unpacker->newest_frame) {
        unpacker->newest_frame = frame;
        unpacker->parts_held = unpacker->part_count = 0;
    }
}

static bool has_all_parts(const tb_unpacker *unpacker) {
    return unpacker->part_count > 0 && unpacker->parts_held == unpacker->part_count;
}

static bool unpack_snapshot(tb_unpacker *unpacker, tb_arena *arena, tb_client_event *event, tb_error *error) {
    tb_msg_Snapshot *snapshot = &event->message.content.snapshot;
    bool has_poses = snapshot->compact.size > 0;
    unpacker->session_frame = snapshot->frame;
    unpacker->basis = has_poses ? snapshot->frame : unpacker->basis;
    note_frame(unpacker, snapshot->frame);

    // One that is partial and has no poses leaves them to datagrams.
    if (snapshot->frame == unpacker->newest_frame && (has_poses || !snapshot->partial)) {
        unpacker->parts_held = unpacker->part_count = 1;
    }
    event->ends_frame = has_all_parts(unpacker);
    return (follow_changes(unpacker, snapshot) || tb_fail_memory(error)) &&
           unpack_poses(unpacker, arena, snapshot, error) &&
           (find_waiting_poses(unpacker, arena, snapshot) || tb_fail_memory(error));
}

bool tb_unpack_message(tb_unpacker *unpacker, tb_arena *arena, tb_client_event *event, tb_error *error) {
    const tb_msg_ServerMessage *message = &event->message;
    event->ends_frame = message->which_content == tb_msg_ServerMessage_snapshot_tag;
    if (message->which_content == tb_msg_ServerMessage_stream_start_tag) {
        return restart(unpacker, &message->content.stream_start, error);
    }
    bool is_compact = event->ends_frame && unpacker->is_compact && message->content.snapshot.frame != 0;
    return !is_compact || unpack_snapshot(unpacker, arena, event, error);
}

bool tb_unpack_datagram(tb_unpacker *unpacker, const tb_msg_ServerDatagram *datagram, tb_arena *arena,
                        tb_client_event *event) {
    const tb_msg_Snapshot *part = &datagram->snapshot;
    event->message = (tb_msg_ServerMessage){
        .which_content = tb_msg_ServerMessage_snapshot_tag,
        .content.snapshot = {.tick = part->tick,
                             .frame = part->frame,
                             .compact = part->compact,
                             .partial = true,
                             .has_player = part->has_player,
                             .player = part->player,
                             .has_speed = part->has_speed,
                             .speed = part->speed},
    };
    if (unpacker->basis == 0 || datagram->basis != unpacker->basis ||
        !unpack_poses(unpacker, arena, &event->message.content.snapshot, NULL)) {
        return false;
    }
    note_frame(unpacker, part->frame);
    if (part->frame == unpacker->newest_frame) {
        unpacker->parts_held++;
        unpacker->part_count = datagram->more ? unpacker->part_count : datagram->part + UINT64_C(1);
    }
    event->ends_frame = part->frame == unpacker->newest_frame && has_all_parts(unpacker);
    return true;
}

void tb_unpacker_free(tb_unpacker *unpacker) {
    tb_decoder_free(&unpacker->decoder);
    tb_array_free(&unpacker->entries);
    tb_keyed_free(&unpacker->bodies);
    *unpacker = (tb_unpacker){0};
}
