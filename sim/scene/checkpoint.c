#include "sim/scene/checkpoint.h"

#include "sim/scene/characters.h"
#include "sim/scene/container.h"
#include "sim/scene/limits.h"
#include "sim/scene/prefab.h"
#include "sim/scene/records.h"
#include "sim/scene/saved_contact.h"
#include "sim/scene/vehicles.h"

static const tb_container format = {"checkpoint", {0x89, 'T', 'U', 'M', 'C', 'K', 'P', '\n'}, 1, &tb_type_Checkpoint};

bool tb_is_checkpoint(tb_bytes content) {
    return tb_container_matches(&format, content);
}

bool tb_has_import_options(const tb_msg_ImportOptions *options) {
    return options->format || options->has_mode || options->has_tolerance || options->has_max_parts || options->up ||
           options->has_scale || options->dynamic || options->ground || options->lod;
}

// Its colliders are left in `given`, to be decoded later. False when memory runs out.
static bool save_body(const tb_world *world, const tb_body_record *record, tb_arena *arena, tb_msg_SavedBody *saved,
                      tb_bytes *given) {
    tb_body_state state = tb_body_get_state(world, record->message.id);
    tb_body_carryover carryover = tb_body_carryover_of(world, record->message.id);
    *saved = (tb_msg_SavedBody){
        .has_definition = true,
        .has_pose = true,
        .sleeping = carryover.sleeping,
        .rest_time = carryover.rest_time,
        .has_bounds = record->colliders->compound->count > 0,
        .has_target = carryover.target_ticks > 0,
        .target_ticks = carryover.target_ticks,
    };
    TB_SET_POSE(&saved->pose, state.pose);
    TB_SET_VEC3(saved, linear_velocity, state.linear_velocity);
    TB_SET_VEC3(saved, angular_velocity, state.angular_velocity);
    TB_SET_VEC3(saved, force, carryover.force);
    TB_SET_VEC3(saved, torque, carryover.torque);
    TB_SET_VEC3(&saved->bounds, min, carryover.bounds.min);
    TB_SET_VEC3(&saved->bounds, max, carryover.bounds.max);
    TB_SET_POSE(&saved->target, carryover.target);
    saved->has_character = tb_is_character(&record->message);
    if (saved->has_character) {
        tb_character_state character = tb_character_get_state(world, record->message.id);
        saved->character = tb_character_state_message(record->message.id, &character);
    }

    // Where it started is history, not state.
    tb_msg_Body *body = &saved->definition;
    *body = record->message;
    body->position_count = body->rotation_count = body->linear_velocity_count = body->angular_velocity_count = 0;
    body->colliders.count = 0;
    tb_bytes colliders = record->colliders->given;
    *given = (tb_bytes){tb_arena_copy(arena, colliders.size ? colliders.data : format.magic, colliders.size),
                        colliders.size};
    return given->data && tb_save_vehicle(world, body, arena, saved) &&
           tb_copy_message(&tb_type_Body, body, arena, body);
}

// A scene's rotations are normalized as they are read, which would change a saved one's last bits.
static bool place_body(tb_world *world, const tb_body_record *record, const tb_msg_SavedBody *saved, tb_error *error) {
    tb_body_options options = tb_options_of(record);
    options.pose = TB_GET_POSE(&saved->pose, TB_TRANSFORM_IDENTITY);
    options.linear_velocity = TB_GET_VEC3(saved, linear_velocity, tb_splat(0));
    options.angular_velocity = TB_GET_VEC3(saved, angular_velocity, tb_splat(0));
    tb_body_carryover carryover = {
        .sleeping = saved->sleeping,
        .rest_time = saved->rest_time,
        .force = TB_GET_VEC3(saved, force, tb_splat(0)),
        .torque = TB_GET_VEC3(saved, torque, tb_splat(0)),
        .bounds = {TB_GET_VEC3(&saved->bounds, min, tb_splat(0)), TB_GET_VEC3(&saved->bounds, max, tb_splat(0))},
        .target_ticks = saved->target_ticks,
        .target = TB_GET_POSE(&saved->target, TB_TRANSFORM_IDENTITY),
    };
    tb_character_state character = tb_character_state_of(&saved->character);
    return tb_body_restore(world, record->message.id, &options, &carryover, error) &&
           (!options.is_character || tb_character_restore(world, record->message.id, &character, error));
}

static bool check_identity(uint32_t id, uint32_t id_before, bool is_name_taken, tb_error *error) {
    if (id <= id_before) {
        return tb_fail(error, TB_INVALID, "its id is %u, and must be above %u", id, id_before);
    }
    return !is_name_taken || tb_fail(error, TB_INVALID, "another has the same name");
}

static bool restore_body(tb_simulation *simulation, const tb_msg_SavedBody *saved, tb_body_id id_before,
                         tb_error *error) {
    const tb_msg_Body *body = &saved->definition;
    if (!check_identity(body->id, id_before, tb_table_get(&simulation->names, tb_name_key(body->name)), error)) {
        return false;
    }
    tb_body_record *record = tb_prepare_body(simulation, body, error);
    if (!record || !place_body(simulation->world, record, saved, error) ||
        !tb_restore_vehicle(simulation->world, record, &saved->vehicle, error)) {
        tb_free_body(simulation, record);
        return false;
    }
    tb_enter_body(simulation, record);
    return true;
}

static bool save_joint(const tb_world *world, const tb_joint_record *record, tb_arena *arena,
                       tb_msg_SavedJoint *saved) {
    tb_joint_carryover carryover = tb_joint_carryover_of(world, record->message.id);
    *saved = (tb_msg_SavedJoint){
        .has_definition = true,
        .color = carryover.color,
        .twist = carryover.twist,
        .impulses = {tb_arena_copy(arena, carryover.impulses, carryover.impulse_count * sizeof(float)),
                     carryover.impulse_count},
    };
    TB_SET_VEC3(saved, force, carryover.force);
    TB_SET_VEC3(saved, torque, carryover.torque);
    return saved->impulses.items && tb_copy_message(&tb_type_Joint, &record->message, arena, &saved->definition);
}

static bool restore_joint(tb_simulation *simulation, const tb_msg_SavedJoint *saved, tb_joint_id id_before,
                          tb_error *error) {
    const tb_msg_Joint *joint = &saved->definition;
    if (!check_identity(joint->id, id_before, tb_joint_named(simulation, joint->name), error)) {
        return false;
    }
    if (saved->impulses.count > TB_MAX_JOINT_ROWS) {
        return tb_fail(error, TB_INVALID, "it has more than %d impulses", TB_MAX_JOINT_ROWS);
    }
    tb_joint_carryover carryover = {
        .color = saved->color,
        .twist = saved->twist,
        .force = TB_GET_VEC3(saved, force, tb_splat(0)),
        .torque = TB_GET_VEC3(saved, torque, tb_splat(0)),
        .impulse_count = saved->impulses.count,
    };
    for (size_t i = 0; i < saved->impulses.count; i++) {
        carryover.impulses[i] = saved->impulses.items[i];
    }
    tb_joint_record *record = tb_prepare_joint(joint, error);
    if (!record) {
        return false;
    }
    // This changes only a joint from a damaged file.
    tb_place_joint(&record->message, TB_TRANSFORM_IDENTITY, TB_TRANSFORM_IDENTITY);
    tb_joint_options options = tb_joint_options_of(&record->message);
    if (!tb_joint_restore(simulation->world, joint->id, &options, &carryover, error)) {
        tb_free_joint(record);
        return false;
    }
    tb_enter_joint(simulation, record);
    return true;
}

static bool capture_members(const tb_simulation *simulation, tb_capture *capture) {
    const tb_world *world = simulation->world;
    tb_world_counts counts = tb_world_count(world);
    tb_arena *arena = &capture->arena;
    tb_msg_Checkpoint *saved = &capture->checkpoint;
    capture->contacts = tb_contact_carryovers(world, arena, &capture->contact_count);
    capture->colliders = TB_NEW(arena, tb_bytes, counts.bodies);
    bool is_saved = capture->contacts && capture->colliders && tb_reserve_in(arena, &saved->bodies, counts.bodies) &&
                    tb_reserve_in(arena, &saved->joints, counts.joints);
    for (size_t i = 0; is_saved && i < simulation->slots.count; i++) {
        const tb_body_record *record = tb_body_in_slot(simulation, i);
        if (record) {
            size_t index = saved->bodies.count++;
            is_saved = save_body(world, record, arena, &saved->bodies.items[index], &capture->colliders[index]);
        }
    }
    for (size_t i = 0; is_saved && i < simulation->joints.count; i++) {
        const tb_joint_record *record = tb_joint_at(simulation, i);
        is_saved = !record || save_joint(world, record, arena, &saved->joints.items[saved->joints.count++]);
    }
    return is_saved && tb_save_holds(world, arena, saved);
}

static bool restore_members(tb_simulation *simulation, const tb_msg_Checkpoint *saved, tb_error *error) {
    for (size_t i = 0; i < saved->bodies.count; i++) {
        const tb_msg_SavedBody *body = &saved->bodies.items[i];
        if (!restore_body(simulation, body, i ? body[-1].definition.id : 0, error)) {
            return tb_fail_in(error, "bodies", i, body->definition.name);
        }
    }
    for (size_t i = 0; i < saved->joints.count; i++) {
        const tb_msg_SavedJoint *joint = &saved->joints.items[i];
        if (!tb_reserve_joints(simulation, 1, 0, error) ||
            !restore_joint(simulation, joint, i ? joint[-1].definition.id : 0, error)) {
            return tb_fail_in(error, "joints", i, joint->definition.name);
        }
    }
    for (size_t i = 0; i < saved->contacts.count; i++) {
        if (!tb_restore_contact(simulation->world, &saved->contacts.items[i], error)) {
            return tb_fail_in(error, "contacts", i, NULL);
        }
    }
    return true;
}

// A later addition may move the meshes, but not what they point to.
static bool detach_meshes(tb_msg_Scene *scene, tb_arena *arena) {
    size_t count = scene->meshes.count;
    scene->meshes.items = count ? tb_arena_copy(arena, scene->meshes.items, count * sizeof(tb_msg_Mesh)) : NULL;
    scene->meshes.capacity = count;
    return scene->meshes.items || count == 0;
}

bool tb_simulation_capture(const tb_simulation *simulation, tb_capture *capture, tb_error *error) {
    tb_counters counters = tb_world_counters(simulation->world);
    capture->checkpoint = (tb_msg_Checkpoint){
        .has_scene = true,
        .scene = tb_describe_setting(simulation),
        .tick = counters.tick,
        .paused = simulation->is_paused,
        .has_speed = simulation->speed != 1,
        .speed = simulation->speed,
        .next_body_id = counters.next_body_id,
        .next_joint_id = counters.next_joint_id,
    };
    return (detach_meshes(&capture->checkpoint.scene, &capture->arena) &&
            tb_list_prefabs(simulation, true, &capture->arena, &capture->checkpoint.scene) &&
            capture_members(simulation, capture)) ||
           tb_fail_memory(error);
}

bool tb_capture_finish(tb_capture *capture, tb_error *error) {
    tb_msg_Checkpoint *saved = &capture->checkpoint;
    for (size_t i = 0; i < saved->bodies.count; i++) {
        tb_msg_Body given;
        if (!tb_decode(&tb_type_Body, capture->colliders[i], &capture->arena, &given, error)) {
            return false;
        }
        saved->bodies.items[i].definition.colliders = given.colliders;
    }
    tb_sort_contact_carryovers(capture->contacts, capture->contact_count);
    bool is_saved = tb_reserve_in(&capture->arena, &saved->contacts, capture->contact_count);
    for (size_t i = 0; is_saved && i < capture->contact_count; i++) {
        is_saved =
            tb_save_contact(&capture->contacts[i], &capture->arena, &saved->contacts.items[saved->contacts.count++]);
    }
    return is_saved || tb_fail_memory(error);
}

bool tb_simulation_save(const tb_simulation *simulation, tb_arena *arena, tb_bytes *content, tb_error *error) {
    tb_capture capture = {0};
    bool is_saved = tb_simulation_capture(simulation, &capture, error) && tb_capture_finish(&capture, error) &&
                    tb_container_seal(&format, &capture.checkpoint, arena, content, error);
    tb_arena_free(&capture.arena);
    return is_saved;
}

static bool resume(tb_simulation *simulation, const tb_msg_Checkpoint *saved, tb_error *error) {
    if (saved->scene.bodies.count || saved->scene.joints.count) {
        return tb_fail(error, TB_INVALID, "scene: a checkpoint keeps its bodies and joints apart from its scene");
    }
    if (saved->tick > TB_LAST_TICK) {
        return tb_fail(error, TB_INVALID, "tick is past 2^53");
    }
    simulation->is_paused = saved->paused;
    simulation->speed = TB_GET(saved, speed, 1);
    tb_simulation_keep_no_past(simulation);
    tb_counters counters = {saved->tick, saved->next_body_id, saved->next_joint_id};
    return tb_check_speed(simulation->speed, error) &&
           tb_reserve_bodies(simulation, saved->bodies.count, 0, 0, error) &&
           tb_world_resume(simulation->world, counters, error) && restore_members(simulation, saved, error) &&
           tb_restore_holds(simulation, saved, error) && tb_simulation_take_changes(simulation, NULL, NULL, error) &&
           tb_keep_past(simulation, error);
}

tb_simulation *tb_simulation_resume(const tb_msg_Checkpoint *saved, tb_compute compute, tb_error *error) {
    tb_simulation *simulation = tb_simulation_create(&saved->scene, compute, error);
    if (simulation && !resume(simulation, saved, error)) {
        tb_simulation_destroy(simulation);
        return NULL;
    }
    return simulation;
}

tb_simulation *tb_simulation_restore(tb_bytes content, size_t memory_limit, tb_compute compute, tb_error *error) {
    tb_arena arena = {.limit = memory_limit};
    tb_msg_Checkpoint saved;
    tb_simulation *simulation = tb_container_open(&format, content, &arena, &saved, error)
                                    ? tb_simulation_resume(&saved, compute, error)
                                    : NULL;
    tb_arena_free(&arena);
    return simulation;
}
