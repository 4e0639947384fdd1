#include "clients/c/mirror.h"

#include <inttypes.h>
#include <string.h>

// Bodies and joints both start with their ids.
static int compare_ids(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

#define SEARCH(array, id)                                                                                              \
    ((array).count ? bsearch(&(id), (array).items, (array).count, sizeof *(array).items, compare_ids) : NULL)

// While a snapshot is applied, what it removes keeps its place but has no description, so that any number of removals
// cost one pass.
static tb_mirror_body *find_body(const tb_mirror *mirror, uint32_t id) {
    tb_mirror_body *body = SEARCH(mirror->bodies, id);
    return body && body->description ? body : NULL;
}

static tb_mirror_joint *find_joint(const tb_mirror *mirror, uint32_t id) {
    tb_mirror_joint *joint = SEARCH(mirror->joints, id);
    return joint && joint->description ? joint : NULL;
}

const tb_mirror_body *tb_mirror_find(const tb_mirror *mirror, uint32_t id) {
    return find_body(mirror, id);
}

const tb_mirror_joint *tb_mirror_find_joint(const tb_mirror *mirror, uint32_t id) {
    return find_joint(mirror, id);
}

const tb_msg_Mesh *tb_mirror_find_mesh(const tb_mirror *mirror, const char *name) {
    for (size_t i = 0; name && i < mirror->start.scene.meshes.count; i++) {
        const tb_msg_Mesh *mesh = &mirror->start.scene.meshes.items[i];
        if (mesh->name && strcmp(mesh->name, name) == 0) {
            return mesh;
        }
    }
    return NULL;
}

static void drop_removed(tb_mirror *mirror) {
    size_t bodies = 0;
    for (size_t i = 0; i < mirror->bodies.count; i++) {
        mirror->bodies.items[bodies] = mirror->bodies.items[i];
        bodies += mirror->bodies.items[i].description != NULL;
    }
    mirror->bodies.count = bodies;
    size_t joints = 0;
    for (size_t i = 0; i < mirror->joints.count; i++) {
        mirror->joints.items[joints] = mirror->joints.items[i];
        joints += mirror->joints.items[i].description != NULL;
    }
    mirror->joints.count = joints;
}

static void set_pose(tb_mirror_body *body, const float *position, const float *rotation) {
    memcpy(body->position, position ? position : (float[3]){0}, sizeof body->position);
    memcpy(body->rotation, rotation ? rotation : (float[4]){0, 0, 0, 1}, sizeof body->rotation);
}

static void place_as_described(tb_mirror_body *body, const tb_msg_Body *description) {
    set_pose(body, description->position_count ? description->position : NULL,
             description->rotation_count ? description->rotation : NULL);
}

static bool fail_out_of_order(const char *what, uint32_t id, tb_error *error) {
    return tb_fail(error, TB_INVALID, "the stream adds %s %" PRIu32 " out of order", what, id);
}

static bool fail_unknown(const char *what, uint32_t id, tb_error *error) {
    return tb_fail(error, TB_INVALID, "the stream names %s %" PRIu32 ", which is not in the world", what, id);
}

// These two borrow the description.
static bool append_body(tb_mirror *mirror, const tb_msg_Body *description, tb_error *error) {
    if (mirror->bodies.count > 0 && mirror->bodies.items[mirror->bodies.count - 1].id >= description->id) {
        return fail_out_of_order("body", description->id, error);
    }
    tb_mirror_body body = {.id = description->id, .description = description};
    place_as_described(&body, description);
    return tb_push(&mirror->bodies, body) || tb_fail_memory(error);
}

static bool append_joint(tb_mirror *mirror, const tb_msg_Joint *description, tb_error *error) {
    if (mirror->joints.count > 0 && mirror->joints.items[mirror->joints.count - 1].id >= description->id) {
        return fail_out_of_order("joint", description->id, error);
    }
    return tb_push(&mirror->joints, (tb_mirror_joint){.id = description->id, .description = description}) ||
           tb_fail_memory(error);
}

// Empties `arena`, and copies `message` into it unless that is NULL. NULL too when memory runs out.
static void *keep(const tb_message_type *type, const void *message, size_t size, tb_arena *arena) {
    tb_arena_free(arena);
    void *copy = message ? tb_arena_alloc(arena, 1, size) : NULL;
    if (copy && tb_copy_message(type, message, arena, copy)) {
        return copy;
    }
    tb_arena_free(arena);
    return NULL;
}

// With no description, these two remove.
static bool redescribe_body(tb_mirror *mirror, uint32_t id, const tb_msg_Body *description, tb_error *error) {
    tb_mirror_body *body = find_body(mirror, id);
    if (!body) {
        return fail_unknown("body", id, error);
    }
    if (description) {
        place_as_described(body, description);
    }
    body->description = keep(&tb_type_Body, description, sizeof *description, &body->arena);
    return body->description || !description || tb_fail_memory(error);
}

static bool redescribe_joint(tb_mirror *mirror, uint32_t id, const tb_msg_Joint *description, tb_error *error) {
    tb_mirror_joint *joint = find_joint(mirror, id);
    if (!joint) {
        return fail_unknown("joint", id, error);
    }
    joint->description = keep(&tb_type_Joint, description, sizeof *description, &joint->arena);
    return joint->description || !description || tb_fail_memory(error);
}

static bool add_mesh(tb_mirror *mirror, const tb_msg_Mesh *mesh, tb_error *error) {
    tb_msg_Mesh copy;
    return (tb_copy_message(&tb_type_Mesh, mesh, &mirror->arena, &copy) &&
            tb_push_in(&mirror->arena, &mirror->start.scene.meshes, copy)) ||
           tb_fail_memory(error);
}

static bool apply_change(tb_mirror *mirror, const tb_msg_Change *change, tb_error *error) {
    const tb_msg_Body *body = &change->kind.body_created;
    const tb_msg_Joint *joint = &change->kind.joint_created;
    switch (change->which_kind) {
    case tb_msg_Change_body_created_tag:
        return append_body(mirror, body, error) && redescribe_body(mirror, body->id, body, error);
    case tb_msg_Change_body_updated_tag:
        return redescribe_body(mirror, change->kind.body_updated.id, &change->kind.body_updated, error);
    case tb_msg_Change_body_removed_tag:
        return redescribe_body(mirror, change->kind.body_removed, NULL, error);
    case tb_msg_Change_joint_created_tag:
        return append_joint(mirror, joint, error) && redescribe_joint(mirror, joint->id, joint, error);
    case tb_msg_Change_joint_updated_tag:
        return redescribe_joint(mirror, change->kind.joint_updated.id, &change->kind.joint_updated, error);
    case tb_msg_Change_joint_removed_tag:
        return redescribe_joint(mirror, change->kind.joint_removed, NULL, error);
    case tb_msg_Change_mesh_added_tag:
        return add_mesh(mirror, &change->kind.mesh_added, error);
    default:
        return true;
    }
}

static bool apply_changes(tb_mirror *mirror, const tb_msg_Snapshot *snapshot, tb_error *error) {
    bool applied = true;
    for (size_t i = 0; applied && i < snapshot->changes.count; i++) {
        applied = apply_change(mirror, &snapshot->changes.items[i], error);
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
        tb_mirror_body *body = find_body(mirror, pose->id);
        if (!body) {
            return fail_unknown("body", pose->id, error);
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
        if (!append_body(mirror, &mirror->start.scene.bodies.items[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < start->scene.joints.count; i++) {
        if (!append_joint(mirror, &mirror->start.scene.joints.items[i], error)) {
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
    for (size_t i = 0; i < mirror->joints.count; i++) {
        tb_arena_free(&mirror->joints.items[i].arena);
    }
    tb_array_free(&mirror->bodies);
    tb_array_free(&mirror->joints);
    tb_arena_free(&mirror->arena);
    *mirror = (tb_mirror){0};
}
