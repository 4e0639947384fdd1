// A simulation from a scene, and back.
#include "sim/scene/records.h"

#include "sim/scene/limits.h"

#include <inttypes.h>

static bool create_world(tb_simulation *simulation, const tb_msg_Scene *scene, tb_compute compute, tb_error *error) {
    tb_world_options options = tb_world_defaults();
    options.gravity = TB_GET_VEC3(scene, gravity, options.gravity);
    options.tick_hz = scene->has_tick_hz ? scene->tick_hz : options.tick_hz;
    options.sleep = scene->has_sleep ? scene->sleep : options.sleep;
    options.compute = compute;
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
    if (!tb_reserve_bodies(simulation, scene->bodies.count, 0, error)) {
        return false;
    }
    for (size_t i = 0; i < scene->bodies.count; i++) {
        if (!add_body(simulation, &scene->bodies.items[i], error)) {
            return tb_fail_in(error, "bodies", i, scene->bodies.items[i].name);
        }
    }
    return true;
}

static bool add_joints(tb_simulation *simulation, const tb_msg_Scene *scene, tb_error *error) {
    if (scene->joints.count > TB_MAX_JOINTS) {
        return tb_fail(error, TB_TOO_LARGE, "a world may have at most %d joints", TB_MAX_JOINTS);
    }
    for (size_t i = 0; i < scene->joints.count; i++) {
        if (!tb_add_joint(simulation, &scene->joints.items[i], error)) {
            return tb_fail_in(error, "joints", i, NULL);
        }
    }
    return true;
}

static bool build(tb_simulation *simulation, const tb_msg_Scene *scene, tb_compute compute, tb_error *error) {
    simulation->assets = tb_assets_create(scene, error);
    return simulation->assets && create_world(simulation, scene, compute, error) &&
           add_bodies(simulation, scene, error) && add_joints(simulation, scene, error) &&
           tb_simulation_take_changes(simulation, NULL, NULL, error);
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
    tb_assets_destroy(simulation->assets);
    tb_table_free(&simulation->names);
    tb_array_free(&simulation->slots);
    tb_array_free(&simulation->joints);
    tb_array_free(&simulation->removals);
    tb_array_free(&simulation->moved);
    free(simulation);
}

const tb_world *tb_simulation_world(const tb_simulation *simulation) {
    return simulation->world;
}

bool tb_simulation_is_paused(const tb_simulation *simulation) {
    return simulation->is_paused;
}

bool tb_simulation_step(tb_simulation *simulation, tb_error *error) {
    return tb_world_step(simulation->world, error);
}

bool tb_simulation_state(const tb_simulation *simulation, tb_arena *arena, tb_msg_State *state, tb_error *error) {
    const tb_world *world = simulation->world;
    *state = (tb_msg_State){.tick = tb_world_tick(world)};
    state->hash = tb_arena_format(arena, "%016" PRIx64, tb_world_hash(world));
    if (!state->hash || !tb_reserve_in(arena, &state->bodies, tb_world_count(world).bodies)) {
        return tb_fail_memory(error);
    }
    for (size_t i = 0; i < simulation->slots.count; i++) {
        const tb_body_record *record = tb_body_in_slot(simulation, i);
        if (!record) {
            continue;
        }
        tb_body_state now = tb_body_get_state(world, record->message.id);
        tb_msg_BodyState *body = &state->bodies.items[state->bodies.count++];
        *body = (tb_msg_BodyState){.id = record->message.id, .name = record->message.name, .sleeping = now.sleeping};
        TB_SET_POSE(body, now.pose);
        TB_SET_VEC3(body, linear_velocity, now.linear_velocity);
        TB_SET_VEC3(body, angular_velocity, now.angular_velocity);
    }
    return true;
}

bool tb_simulation_scene(const tb_simulation *simulation, tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    tb_world_options options = tb_world_get_options(simulation->world);
    *scene = (tb_msg_Scene){.has_tick_hz = true, .tick_hz = options.tick_hz, .has_sleep = true, .sleep = options.sleep};
    TB_SET_VEC3(scene, gravity, options.gravity);
    tb_assets_list_meshes(simulation->assets, scene);

    tb_world_counts counts = tb_world_count(simulation->world);
    if (!tb_reserve_in(arena, &scene->bodies, counts.bodies) || !tb_reserve_in(arena, &scene->joints, counts.joints)) {
        return tb_fail_memory(error);
    }
    for (size_t i = 0; i < simulation->slots.count; i++) {
        const tb_body_record *record = tb_body_in_slot(simulation, i);
        if (record) {
            tb_describe_body(simulation, record, &scene->bodies.items[scene->bodies.count++]);
        }
    }
    for (size_t i = 0; i < simulation->joints.count; i++) {
        const tb_joint_record *record = &simulation->joints.items[i];
        if (tb_joint_exists(simulation->world, record->id)) {
            tb_describe_joint(simulation, record, &scene->joints.items[scene->joints.count++]);
        }
    }
    return true;
}
