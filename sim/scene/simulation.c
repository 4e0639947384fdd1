// A simulation: building it from a scene, its settings, and its step.
#include "sim/scene/records.h"

#include "sim/dynamics/check.h"
#include "sim/dynamics/past.h"
#include "sim/scene/limits.h"

#include "sim/scene/prefab.h"

tb_aabb tb_bounds_of(const tb_msg_Aabb *given) {
    tb_aabb widest = tb_world_defaults().bounds;
    return (tb_aabb){TB_GET_VEC3(given, min, widest.min), TB_GET_VEC3(given, max, widest.max)};
}

static bool create_world(tb_simulation *simulation, const tb_msg_Scene *scene, tb_compute compute, tb_error *error) {
    tb_world_options options = tb_world_defaults();
    options.gravity = TB_GET_VEC3(scene, gravity, options.gravity);
    options.tick_hz = TB_GET(scene, tick_hz, options.tick_hz);
    options.sleep = TB_GET(scene, sleep, options.sleep);
    options.compute = compute;
    options.bounds = scene->has_bounds ? tb_bounds_of(&scene->bounds) : options.bounds;
    simulation->world = tb_world_create(&options, error);
    return simulation->world != NULL;
}

static bool add_body(tb_simulation *simulation, const tb_msg_Body *body, tb_error *error) {
    const tb_body_record *namesake = tb_table_get(&simulation->names, tb_name_key(body->name));
    if (namesake) {
        return tb_fail(error, TB_INVALID, "bodies[%zu] has the same name",
                       tb_find_slot(simulation, namesake->message.id));
    }
    tb_body_record *record = tb_prepare_body(simulation, body, error);
    if (record) {
        tb_add_prepared_body(simulation, record);
    }
    return record != NULL;
}

static bool add_bodies(tb_simulation *simulation, const tb_msg_Scene *scene, tb_error *error) {
    if (!tb_reserve_bodies(simulation, scene->bodies.count, 0, 0, error)) {
        return false;
    }
    for (size_t i = 0; i < scene->bodies.count; i++) {
        if (!add_body(simulation, &scene->bodies.items[i], error)) {
            return tb_fail_in(error, "bodies", i, scene->bodies.items[i].name);
        }
    }
    return true;
}

// A scene's joints know a body by the id that it states, or else by the one that it gets.
static bool index_stated_ids(const tb_msg_Scene *scene, tb_map *ids) {
    for (uint32_t i = 0; scene->joints.count && i < scene->bodies.count; i++) {
        uint32_t stated = scene->bodies.items[i].id;
        if ((stated || tb_map_get(ids, i + 1) == TB_NONE) && !tb_map_set(ids, stated ? stated : i + 1, i + 1)) {
            return false;
        }
    }
    return true;
}

// Leaves `*id` 0 for the world. A name comes before an id, since it survives the editing of a scene.
static bool find_end(const tb_simulation *simulation, const tb_map *ids, const char *field, const char *name,
                     tb_body_id *id, tb_error *error) {
    if (name) {
        const tb_body_record *record = tb_table_get(&simulation->names, tb_name_key(name));
        *id = record ? record->message.id : 0;
        return record || tb_fail(error, TB_INVALID, "%s: there is no body named \"%s\"", field, name);
    }
    tb_body_id stated = *id;
    *id = stated ? tb_map_get(ids, stated) : 0;
    return *id != TB_NONE || tb_fail(error, TB_INVALID, "%s_id: there is no body with the id %u", field, stated);
}

static bool add_joint(tb_simulation *simulation, const tb_map *ids, tb_msg_Joint joint, tb_error *error) {
    const tb_joint_record *namesake = tb_joint_named(simulation, joint.name);
    if (namesake) {
        return tb_fail(error, TB_INVALID, "joints[%u] has the same name", namesake->message.id - 1);
    }
    // One at a time, since the engine sets aside the most that a joint can need.
    if (!find_end(simulation, ids, "body_a", joint.body_a, &joint.body_a_id, error) ||
        !find_end(simulation, ids, "body_b", joint.body_b, &joint.body_b_id, error) ||
        !tb_reserve_joints(simulation, 1, 0, error)) {
        return false;
    }
    tb_joint_record *record = tb_prepare_joint(&joint, error);
    if (record) {
        tb_add_prepared_joint(simulation, record);
    }
    return record != NULL;
}

static bool add_joints(tb_simulation *simulation, const tb_msg_Scene *scene, tb_error *error) {
    tb_map ids = {0};
    bool is_added = index_stated_ids(scene, &ids) || tb_fail_memory(error);
    for (size_t i = 0; is_added && i < scene->joints.count; i++) {
        const tb_msg_Joint *joint = &scene->joints.items[i];
        is_added = add_joint(simulation, &ids, *joint, error) || tb_fail_in(error, "joints", i, joint->name);
    }
    tb_map_free(&ids);
    return is_added;
}

bool tb_keep_past(tb_simulation *simulation, tb_error *error) {
    float ticks = ceilf(TB_PAST_SECONDS * tb_world_get_options(simulation->world).tick_hz);
    return tb_world_keep_past(simulation->world, (uint32_t)ticks, error);
}

void tb_simulation_keep_no_past(tb_simulation *simulation) {
    (void)tb_world_keep_past(simulation->world, 0, NULL);
}

static bool build(tb_simulation *simulation, const tb_msg_Scene *scene, tb_compute compute, tb_error *error) {
    simulation->speed = 1;
    simulation->assets = tb_assets_create(scene, error);
    return simulation->assets && create_world(simulation, scene, compute, error) &&
           add_bodies(simulation, scene, error) && add_joints(simulation, scene, error) &&
           tb_load_prefabs(simulation, scene, error) && tb_simulation_take_changes(simulation, NULL, NULL, error) &&
           tb_keep_past(simulation, error);
}

tb_simulation *tb_simulation_create(const tb_msg_Scene *scene, tb_compute compute, tb_error *error) {
    tb_simulation *simulation = calloc(1, sizeof *simulation);
    if (simulation ? build(simulation, scene, compute, error) : tb_fail_memory(error)) {
        return simulation;
    }
    tb_simulation_destroy(simulation);
    return NULL;
}

void tb_simulation_destroy(tb_simulation *simulation) {
    if (!simulation) {
        return;
    }
    if (simulation->world) {
        tb_world_destroy(simulation->world);
    }
    for (size_t i = 0; i < simulation->slots.count; i++) {
        tb_free_body(simulation, simulation->slots.items[i].record);
    }
    for (size_t i = 0; i < simulation->joints.count; i++) {
        tb_free_joint(simulation->joints.items[i]);
    }
    tb_free_prefabs(simulation);
    tb_assets_destroy(simulation->assets);
    tb_table_free(&simulation->names);
    tb_table_free(&simulation->estates);
    tb_array_free(&simulation->slots);
    tb_table_free(&simulation->joint_names);
    free((void *)simulation->joints.items);
    tb_array_free(&simulation->removals);
    tb_array_free(&simulation->moved);
    tb_array_free(&simulation->updated_bodies);
    tb_array_free(&simulation->updated_joints);
    free(simulation);
}

const tb_world *tb_simulation_world(const tb_simulation *simulation) {
    return simulation->world;
}

const tb_msg_Mesh *tb_simulation_mesh(const tb_simulation *simulation, const char *name) {
    return tb_assets_find_mesh(simulation->assets, name, NULL);
}

tb_profile tb_simulation_take_profile(tb_simulation *simulation) {
    return tb_world_take_profile(simulation->world);
}

bool tb_describe_profile(const tb_profile *profile, tb_arena *arena, tb_msg_StepProfile *message) {
    *message = (tb_msg_StepProfile){0};
    bool has_memory = true;
    for (tb_phase phase = 0; has_memory && phase < TB_PHASE_COUNT; phase++) {
        has_memory =
            tb_push_in(arena, &message->stages, (tb_msg_StageTime){tb_phase_name(phase), profile->seconds[phase]});
    }
    return has_memory;
}

bool tb_simulation_is_paused(const tb_simulation *simulation) {
    return simulation->is_paused;
}

void tb_simulation_set_paused(tb_simulation *simulation, bool is_paused) {
    simulation->is_paused = is_paused;
}

bool tb_check_speed(float speed, tb_error *error) {
    return tb_check_range("speed", speed, TB_SLOWEST_WORLD, TB_FASTEST_WORLD, error);
}

float tb_simulation_speed(const tb_simulation *simulation) {
    return simulation->speed;
}

void tb_simulation_set_speed(tb_simulation *simulation, float speed) {
    simulation->speed = speed;
}

void tb_simulation_set_witness(tb_simulation *simulation, tb_witness witness) {
    simulation->witness = witness;
}

bool tb_simulation_step(tb_simulation *simulation, tb_error *error) {
    if (tb_world_tick(simulation->world) >= TB_LAST_TICK) {
        return tb_fail(error, TB_TOO_LARGE, "the world is at its last tick, 2^53");
    }
    bool has_stepped = tb_world_step(simulation->world, error);
    tb_drain_events(simulation);
    if (has_stepped && simulation->witness.on_tick) {
        simulation->witness.on_tick(simulation->witness.context);
    }
    return has_stepped;
}
