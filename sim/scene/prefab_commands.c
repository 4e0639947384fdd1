// The commands that set and spawn a prefab.
#include "sim/scene/command.h"

#include "sim/dynamics/check.h"
#include "sim/scene/limits.h"
#include "sim/scene/prefab.h"

// What a spawn's check has staged.
typedef struct tb_spawning {
    size_t first_body, body_count;
    size_t first_joint, joint_count;
    uint32_t ids[]; // of the bodies
} tb_spawning;

// After the commands checked so far. NULL, with `error` set, if there is none.
static const tb_prefab *find_prefab(const tb_batch *batch, const char *name, tb_error *error) {
    const tb_prefab *prefab = tb_table_get(&batch->prefabs.latest, tb_name_key(name));
    prefab = prefab || !name ? prefab : tb_prefab_named(batch->simulation, name);
    if (prefab && prefab->message.bodies.count > 0) {
        return prefab;
    }
    tb_error_set(error, TB_NOT_FOUND, "there is no prefab named \"%s\"", name ? name : "");
    return NULL;
}

bool tb_check_set_prefab(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_Prefab *given = &command->action.set_prefab;
    tb_batch_prefabs *staging = &batch->prefabs;
    if (!tb_reserve(&staging->given, staging->given.count + 1)) {
        return tb_fail_memory(error);
    }
    tb_prefab *prefab = tb_prepare_prefab(batch->simulation, given, error);
    if (!prefab) {
        return false;
    }
    plan->record = staging->given.count;
    staging->given.items[staging->given.count++] = prefab;
    const tb_prefab *old = find_prefab(batch, given->name, given->bodies.count ? NULL : error);
    return (old || given->bodies.count) && tb_count_prefab(&staging->totals, old, prefab, error) &&
           tb_reserve_prefabs(batch->simulation, staging->given.count, error) &&
           (tb_table_set(&staging->latest, tb_name_key(given->name), prefab) || tb_fail_memory(error));
}

void tb_apply_set_prefab(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                         tb_msg_CommandResult *result) {
    (void)command, (void)result;
    tb_install_prefab(batch->simulation, batch->prefabs.given.items[plan->record]);
    batch->prefabs.given.items[plan->record] = NULL;
}

void tb_free_staged_prefabs(tb_batch *batch) {
    for (size_t i = 0; i < batch->prefabs.given.count; i++) {
        tb_free_prefab(batch->simulation, batch->prefabs.given.items[i]);
    }
    free((void *)batch->prefabs.given.items);
    tb_table_free(&batch->prefabs.latest);
}

// Replaces a member's name in the prefab with the one that it has in the world.
static bool name_member(tb_batch *batch, const tb_msg_Spawn *spawn, const char **name, tb_error *error) {
    bool is_named = spawn->name && *name;
    *name = is_named ? tb_arena_format(&batch->scratch, "%s/%s", spawn->name, *name) : NULL;
    return !is_named || *name || tb_fail_memory(error);
}

static void place_body(const tb_msg_Spawn *spawn, tb_transform pose, tb_msg_Body *body) {
    tb_transform own = TB_GET_POSE(body, TB_TRANSFORM_IDENTITY);
    (void)tb_normalize_rotation(&own.rotation, NULL);
    tb_transform placed = tb_transform_mul(pose, own);
    tb_vec3 velocity = tb_rotate(pose.rotation, TB_GET_VEC3(body, linear_velocity, tb_splat(0)));
    tb_vec3 spin = tb_rotate(pose.rotation, TB_GET_VEC3(body, angular_velocity, tb_splat(0)));
    TB_SET_POSE(body, placed);
    TB_SET_VEC3(body, linear_velocity, tb_add(velocity, TB_GET_VEC3(spawn, linear_velocity, tb_splat(0))));
    TB_SET_VEC3(body, angular_velocity, spin);
}

static bool stage_body(tb_batch *batch, const tb_msg_Spawn *spawn, tb_transform pose, tb_msg_Body body, bool is_first,
                       tb_error *error) {
    place_body(spawn, pose, &body);
    body.owner = spawn->owner ? spawn->owner : body.owner;
    if (body.color_count == 0 && spawn->color_count) {
        TB_SET_VEC3(&body, color, TB_GET_VEC3(spawn, color, tb_splat(0)));
    }
    if (is_first) {
        body.name = spawn->name;
        body.user_data = spawn->user_data ? spawn->user_data : body.user_data;
    } else if (!name_member(batch, spawn, &body.name, error)) {
        return false;
    }
    tb_msg_Command create = {.which_action = tb_msg_Command_create_body_tag, .action.create_body = body};
    return tb_check_create_body(batch, &create, &(tb_command_plan){0}, error);
}

// An end on a body goes with the body, and one on the world is moved here.
static void place_end(tb_transform pose, const tb_spawning *spawning, tb_body_id *id, tb_msg_Frame *frame) {
    if (*id) {
        *id = spawning->ids[*id - 1];
    } else {
        tb_transform placed = tb_transform_mul(pose, TB_GET_POSE(frame, TB_TRANSFORM_IDENTITY));
        TB_SET_POSE(frame, placed);
    }
}

static bool stage_joint(tb_batch *batch, const tb_msg_Spawn *spawn, tb_transform pose, const tb_spawning *spawning,
                        const tb_joint_record *record, tb_error *error) {
    tb_msg_Command create = {.which_action = tb_msg_Command_create_joint_tag, .action.create_joint = record->message};
    tb_msg_Joint *joint = &create.action.create_joint;
    place_end(pose, spawning, &joint->body_a_id, &joint->frame_a);
    place_end(pose, spawning, &joint->body_b_id, &joint->frame_b);
    return name_member(batch, spawn, &joint->name, error) &&
           tb_check_create_joint(batch, &create, &(tb_command_plan){0}, error);
}

static bool stage_members(tb_batch *batch, const tb_msg_Spawn *spawn, tb_transform pose, const tb_prefab *prefab,
                          tb_spawning *spawning, tb_error *error) {
    tb_arena_reset(&batch->scratch);
    for (size_t i = 0; i < spawning->body_count; i++) {
        const tb_msg_Body *body = &prefab->message.bodies.items[i];
        spawning->ids[i] = batch->bodies.first_id + batch->bodies.created_count;
        if (!stage_body(batch, spawn, pose, *body, i == 0, error)) {
            return tb_fail_in(error, "bodies", i, body->name);
        }
    }
    for (size_t i = 0; i < spawning->joint_count; i++) {
        if (!stage_joint(batch, spawn, pose, spawning, prefab->joints[i], error)) {
            return tb_fail_in(error, "joints", i, prefab->joints[i]->message.name);
        }
    }
    return true;
}

bool tb_check_spawn(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_Spawn *spawn = &command->action.spawn;
    const tb_prefab *prefab = find_prefab(batch, spawn->prefab, error);
    tb_transform pose = TB_GET_POSE(spawn, TB_TRANSFORM_IDENTITY);
    if (!prefab || !tb_normalize_rotation(&pose.rotation, error) || !tb_check_pose(pose, error)) {
        return false;
    }
    tb_spawning counts = {batch->bodies.records.count, prefab->message.bodies.count, batch->joints.records.count,
                          prefab->message.joints.count};
    batch->prefabs.spawned.members += counts.body_count + counts.joint_count;
    batch->prefabs.spawned.bytes += prefab->size + counts.body_count * tb_name_key(spawn->name).size;
    if (batch->prefabs.spawned.members > TB_MAX_BATCH_COMMANDS ||
        batch->prefabs.spawned.bytes > TB_MAX_BATCH_SPAWNED_BYTES) {
        return tb_fail(error, TB_TOO_LARGE, "a batch may spawn at most %d bodies and joints, from %d MiB of prefabs",
                       TB_MAX_BATCH_COMMANDS, TB_MAX_BATCH_SPAWNED_BYTES >> 20);
    }
    tb_spawning *spawning =
        (tb_spawning *)TB_NEW(batch->arena, char, sizeof counts + counts.body_count * sizeof(uint32_t));
    if (!spawning) {
        return tb_fail_memory(error);
    }
    *spawning = counts;
    plan->spawning = spawning;
    return stage_members(batch, spawn, pose, prefab, spawning, error) ||
           tb_fail_at(error, "prefab \"%.100s\"", spawn->prefab);
}

void tb_apply_spawn(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                    tb_msg_CommandResult *result) {
    tb_spawning *spawning = plan->spawning;
    for (size_t i = 0; i < spawning->body_count; i++) {
        tb_apply_create_body(batch, command, &(tb_command_plan){.record = spawning->first_body + i}, result);
    }
    for (size_t i = 0; i < spawning->joint_count; i++) {
        tb_apply_create_joint(batch, command, &(tb_command_plan){.record = spawning->first_joint + i}, result);
    }
    *result = (tb_msg_CommandResult){.has_body_id = true,
                                     .body_id = spawning->ids[0],
                                     .body_ids = {spawning->ids, spawning->body_count, spawning->body_count}};
}
