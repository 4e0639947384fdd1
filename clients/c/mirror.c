#include "clients/c/mirror.h"

#include "sim/base/ids.h"
#include "sim/base/map.h"

#include <inttypes.h>
#include <string.h>

// From ids to indices. An empty mirror may have none.
struct tb_mirror_places {
    tb_map bodies, joints;
};

static tb_mirror_body *find_body(const tb_mirror *mirror, uint32_t id) {
    uint32_t place = mirror->places ? tb_map_get(&mirror->places->bodies, id) : TB_NONE;
    return place == TB_NONE ? NULL : &mirror->bodies.items[place];
}

static tb_mirror_joint *find_joint(const tb_mirror *mirror, uint32_t id) {
    uint32_t place = mirror->places ? tb_map_get(&mirror->places->joints, id) : TB_NONE;
    return place == TB_NONE ? NULL : &mirror->joints.items[place];
}

const tb_mirror_body *tb_mirror_find_body(const tb_mirror *mirror, uint32_t id) {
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

// Bodies and joints both start with their ids.
static uint32_t id_of(const void *record) {
    return *(const uint32_t *)record;
}

// While a message is applied, what it adds goes last and what it removes keeps its place with the id 0. This puts the
// records back in order, so that any number of changes cost one pass, and returns how many are left.
static size_t tidy(void *records, size_t count, size_t size, tb_map *places) {
    char *bytes = records;
    size_t kept = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        if (id_of(bytes + i * size) != 0) {
            is_sorted &= kept == 0 || id_of(bytes + (kept - 1) * size) < id_of(bytes + i * size);
            memmove(bytes + kept++ * size, bytes + i * size, size);
        }
    }
    if (!is_sorted) {
        qsort(records, kept, size, tb_compare_ids);
    }
    for (size_t i = 0; (!is_sorted || kept < count) && i < kept; i++) {
        (void)tb_map_set(places, id_of(bytes + i * size), (uint32_t)i);
    }
    return kept;
}

static void tidy_all(tb_mirror *mirror) {
    mirror->bodies.count =
        tidy(mirror->bodies.items, mirror->bodies.count, sizeof(tb_mirror_body), &mirror->places->bodies);
    mirror->joints.count =
        tidy(mirror->joints.items, mirror->joints.count, sizeof(tb_mirror_joint), &mirror->places->joints);
}

static void set_vector(float vector[3], const float *given, size_t count) {
    memcpy(vector, count ? given : (float[3]){0}, 3 * sizeof *vector);
}

static void set_rotation(float rotation[4], const float *given, size_t count) {
    memcpy(rotation, count ? given : (float[4]){0, 0, 0, 1}, 4 * sizeof *rotation);
}

static bool take_place(tb_map *places, const char *what, uint32_t id, size_t place, tb_error *error) {
    if (id == 0 || tb_map_get(places, id) != TB_NONE) {
        return tb_fail(error, TB_INVALID, "the stream adds %s %" PRIu32 ", an id that is not free", what, id);
    }
    return tb_map_set(places, id, (uint32_t)place) || tb_fail_memory(error);
}

static bool fail_unknown(const char *what, uint32_t id, tb_error *error) {
    return tb_fail(error, TB_INVALID, "the stream names %s %" PRIu32 ", which is not in the world", what, id);
}

// These two borrow the definition.
static bool append_body(tb_mirror *mirror, const tb_msg_Body *definition, tb_error *error) {
    tb_mirror_body body = {.id = definition->id, .definition = definition};
    set_vector(body.position, definition->position, definition->position_count);
    set_rotation(body.rotation, definition->rotation, definition->rotation_count);
    return (tb_reserve(&mirror->bodies, mirror->bodies.count + 1) || tb_fail_memory(error)) &&
           take_place(&mirror->places->bodies, "body", body.id, mirror->bodies.count, error) &&
           tb_push(&mirror->bodies, body);
}

static bool append_joint(tb_mirror *mirror, const tb_msg_Joint *definition, tb_error *error) {
    tb_mirror_joint joint = {.id = definition->id, .definition = definition};
    return (tb_reserve(&mirror->joints, mirror->joints.count + 1) || tb_fail_memory(error)) &&
           take_place(&mirror->places->joints, "joint", joint.id, mirror->joints.count, error) &&
           tb_push(&mirror->joints, joint);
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

// With no definition, these two remove.
static bool redefine_body(tb_mirror *mirror, uint32_t id, const tb_msg_Body *definition, tb_error *error) {
    tb_mirror_body *body = find_body(mirror, id);
    if (!body) {
        return fail_unknown("body", id, error);
    }
    body->definition = keep(&tb_type_Body, definition, sizeof *definition, &body->arena);
    if (!body->definition) {
        tb_map_remove(&mirror->places->bodies, id);
        body->id = 0;
    }
    return body->definition || !definition || tb_fail_memory(error);
}

static bool redefine_joint(tb_mirror *mirror, uint32_t id, const tb_msg_Joint *definition, tb_error *error) {
    tb_mirror_joint *joint = find_joint(mirror, id);
    if (!joint) {
        return fail_unknown("joint", id, error);
    }
    joint->definition = keep(&tb_type_Joint, definition, sizeof *definition, &joint->arena);
    if (!joint->definition) {
        tb_map_remove(&mirror->places->joints, id);
        joint->id = 0;
    }
    return joint->definition || !definition || tb_fail_memory(error);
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
    case tb_msg_Change_body_entered_tag:
        return append_body(mirror, body, error) && redefine_body(mirror, body->id, body, error);
    case tb_msg_Change_body_updated_tag:
        return redefine_body(mirror, change->kind.body_updated.id, &change->kind.body_updated, error);
    case tb_msg_Change_body_removed_tag:
    case tb_msg_Change_body_left_tag:
        return redefine_body(mirror, change->kind.body_removed, NULL, error);
    case tb_msg_Change_joint_created_tag:
        return append_joint(mirror, joint, error) && redefine_joint(mirror, joint->id, joint, error);
    case tb_msg_Change_joint_updated_tag:
        return redefine_joint(mirror, change->kind.joint_updated.id, &change->kind.joint_updated, error);
    case tb_msg_Change_joint_removed_tag:
        return redefine_joint(mirror, change->kind.joint_removed, NULL, error);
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
        tidy_all(mirror);
    }
    return applied;
}

static bool begin_places(tb_mirror *mirror, tb_error *error) {
    if (!mirror->places) {
        mirror->places = TB_NEW(&mirror->arena, struct tb_mirror_places, 1);
    }
    return mirror->places || tb_fail_memory(error);
}

static bool apply_snapshot(tb_mirror *mirror, const tb_msg_Snapshot *snapshot, tb_error *error) {
    if (!begin_places(mirror, error) || !apply_changes(mirror, snapshot, error)) {
        return false;
    }
    for (size_t i = 0; i < snapshot->bodies.count; i++) {
        const tb_msg_BodyPose *pose = &snapshot->bodies.items[i];
        tb_mirror_body *body = find_body(mirror, pose->id);
        if (!body) {
            return fail_unknown("body", pose->id, error);
        }
        set_vector(body->position, pose->position, pose->position_count);
        set_rotation(body->rotation, pose->rotation, pose->rotation_count);
        set_vector(body->linear_velocity, pose->linear_velocity, pose->linear_velocity_count);
        set_vector(body->angular_velocity, pose->angular_velocity, pose->angular_velocity_count);
        body->teleported = pose->teleported;
        body->sleeping = pose->sleeping;
    }
    mirror->tick = snapshot->tick > mirror->tick ? snapshot->tick : mirror->tick;
    return true;
}

static bool restart(tb_mirror *mirror, const tb_msg_StreamStart *start, tb_error *error) {
    tb_mirror_free(mirror);
    if (!begin_places(mirror, error) || !tb_copy_message(&tb_type_StreamStart, start, &mirror->arena, &mirror->start)) {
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
    tidy_all(mirror);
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
    if (mirror->places) {
        tb_map_free(&mirror->places->bodies);
        tb_map_free(&mirror->places->joints);
    }
    tb_arena_free(&mirror->arena);
    *mirror = (tb_mirror){0};
}
