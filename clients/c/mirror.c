#include "clients/c/mirror.h"

#include <inttypes.h>
#include <string.h>

// While a snapshot is applied, a removed body keeps its place but has no description, so that any number of removals
// cost one pass.
static tb_mirror_body *find(const tb_mirror *mirror, uint32_t id) {
    size_t low = 0;
    size_t high = mirror->bodies.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        tb_mirror_body *body = &mirror->bodies.items[middle];
        if (body->id == id) {
            return body->description ? body : NULL;
        }
        if (body->id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return NULL;
}

const tb_mirror_body *tb_mirror_find(const tb_mirror *mirror, uint32_t id) {
    return find(mirror, id);
}

static void drop_removed(tb_mirror *mirror) {
    size_t kept = 0;
    for (size_t i = 0; i < mirror->bodies.count; i++) {
        if (mirror->bodies.items[i].description) {
            mirror->bodies.items[kept++] = mirror->bodies.items[i];
        }
    }
    mirror->bodies.count = kept;
}

static void set_pose(tb_mirror_body *body, const float *position, const float *rotation) {
    memcpy(body->position, position ? position : (float[3]){0}, sizeof body->position);
    memcpy(body->rotation, rotation ? rotation : (float[4]){0, 0, 0, 1}, sizeof body->rotation);
}

static bool append(tb_mirror *mirror, const tb_msg_Body *description, tb_arena arena, tb_error *error) {
    if (mirror->bodies.count > 0 && mirror->bodies.items[mirror->bodies.count - 1].id >= description->id) {
        return tb_fail(error, TB_INVALID, "the stream adds body %" PRIu32 " out of order", description->id);
    }
    tb_mirror_body body = {.id = description->id, .description = description, .arena = arena};
    set_pose(&body, description->position_count ? description->position : NULL,
             description->rotation_count ? description->rotation : NULL);
    return tb_push(&mirror->bodies, body) || tb_fail_memory(error);
}

static bool create_body(tb_mirror *mirror, const tb_msg_Body *created, tb_error *error) {
    tb_arena arena = {0};
    tb_msg_Body *copy = TB_NEW(&arena, tb_msg_Body, 1);
    bool copied = copy && tb_copy_message(&tb_type_Body, created, &arena, copy);
    bool added = copied ? append(mirror, copy, arena, error) : tb_fail_memory(error);
    if (!added) {
        tb_arena_free(&arena);
    }
    return added;
}

static bool fail_unknown_body(uint32_t id, tb_error *error) {
    return tb_fail(error, TB_INVALID, "the stream names body %" PRIu32 ", which is not in the world", id);
}

static bool remove_body(tb_mirror *mirror, uint32_t id, tb_error *error) {
    tb_mirror_body *body = find(mirror, id);
    if (!body) {
        return fail_unknown_body(id, error);
    }
    body->description = NULL;
    tb_arena_free(&body->arena);
    return true;
}

static bool apply_changes(tb_mirror *mirror, const tb_msg_Snapshot *snapshot, tb_error *error) {
    bool applied = true;
    for (size_t i = 0; applied && i < snapshot->changes.count; i++) {
        const tb_msg_Change *change = &snapshot->changes.items[i];
        if (change->which_kind == tb_msg_Change_body_created_tag) {
            applied = create_body(mirror, &change->kind.body_created, error);
        } else if (change->which_kind == tb_msg_Change_body_removed_tag) {
            applied = remove_body(mirror, change->kind.body_removed, error);
        }
    }
    if (snapshot->changes.count > 0) {
        drop_removed(mirror);
    }
    return applied;
}

static bool apply_snapshot(tb_mirror *mirror, const tb_msg_Snapshot *snapshot, tb_error *error) {
    if (!apply_changes(mirror, snapshot, error)) {
        return false;
    }
    for (size_t i = 0; i < snapshot->bodies.count; i++) {
        const tb_msg_BodyPose *pose = &snapshot->bodies.items[i];
        tb_mirror_body *body = find(mirror, pose->id);
        if (!body) {
            return fail_unknown_body(pose->id, error);
        }
        set_pose(body, pose->position_count ? pose->position : NULL, pose->rotation_count ? pose->rotation : NULL);
        body->sleeping = pose->sleeping;
    }
    mirror->tick = snapshot->tick;
    return true;
}

static bool restart(tb_mirror *mirror, const tb_msg_StreamStart *start, tb_error *error) {
    tb_mirror_free(mirror);
    if (!tb_copy_message(&tb_type_StreamStart, start, &mirror->arena, &mirror->start)) {
        tb_mirror_free(mirror);
        return tb_fail_memory(error);
    }
    mirror->tick = start->world.tick;
    mirror->epoch = start->world.epoch;
    for (size_t i = 0; i < start->scene.bodies.count; i++) {
        if (!append(mirror, &mirror->start.scene.bodies.items[i], (tb_arena){0}, error)) {
            return false;
        }
    }
    return true;
}

bool tb_mirror_apply(tb_mirror *mirror, const tb_msg_ServerMessage *message, tb_error *error) {
    switch (message->which_content) {
    case tb_msg_ServerMessage_stream_start_tag:
        return restart(mirror, &message->content.stream_start, error);
    case tb_msg_ServerMessage_snapshot_tag:
        return apply_snapshot(mirror, &message->content.snapshot, error);
    default:
        return true;
    }
}

void tb_mirror_free(tb_mirror *mirror) {
    for (size_t i = 0; i < mirror->bodies.count; i++) {
        tb_arena_free(&mirror->bodies.items[i].arena);
    }
    tb_array_free(&mirror->bodies);
    tb_arena_free(&mirror->arena);
    *mirror = (tb_mirror){0};
}
