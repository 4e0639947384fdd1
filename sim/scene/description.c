// A simulation as it is now, as a State or as a Scene.
#include "sim/scene/records.h"

#include "sim/scene/prefab.h"

#include <inttypes.h>

bool tb_simulation_state(const tb_simulation *simulation, tb_arena *arena, tb_msg_State *state, tb_error *error) {
    const tb_world *world = simulation->world;
    *state = (tb_msg_State){.tick = tb_world_tick(world)};
    state->hash = tb_arena_format(arena, "%016" PRIx64, tb_world_hash(world));
    if (!state->hash || !tb_reserve_in(arena, &state->bodies, tb_world_count(world).bodies) ||
        !tb_reserve_in(arena, &state->joints, tb_world_count(world).joints)) {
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
    for (size_t i = 0; i < simulation->joints.count; i++) {
        const tb_joint_record *record = tb_joint_at(simulation, i);
        if (record) {
            state->joints.items[state->joints.count++] = tb_joint_state_of(simulation, record);
        }
    }
    return true;
}

tb_msg_Scene tb_describe_setting(const tb_simulation *simulation) {
    tb_world_options options = tb_world_get_options(simulation->world);
    tb_msg_Scene scene = {.has_tick_hz = true, .tick_hz = options.tick_hz, .has_sleep = true, .sleep = options.sleep};
    TB_SET_VEC3(&scene, gravity, options.gravity);
    scene.has_bounds = !tb_aabb_contains(options.bounds, tb_world_defaults().bounds);
    TB_SET_VEC3(&scene.bounds, min, options.bounds.min);
    TB_SET_VEC3(&scene.bounds, max, options.bounds.max);
    tb_assets_list_meshes(simulation->assets, &scene);
    return scene;
}

static bool add_to_scene(const tb_simulation *simulation, const tb_body_record *record, bool as_given, tb_arena *arena,
                         tb_msg_Scene *scene, tb_error *error) {
    tb_msg_Body *body = &scene->bodies.items[scene->bodies.count++];
    tb_describe_body(simulation, record, body);
    if (!as_given) {
        tb_state_cooked_mass(record, body);
        return true;
    }
    tb_msg_Body given;
    if (!tb_define_body(record, arena, &given, error)) {
        return false;
    }
    body->colliders = given.colliders;
    return true;
}

static bool describe_scene(const tb_simulation *simulation, bool as_given, tb_arena *arena, tb_msg_Scene *scene,
                           tb_error *error) {
    *scene = tb_describe_setting(simulation);
    tb_world_counts counts = tb_world_count(simulation->world);
    if (!tb_reserve_in(arena, &scene->bodies, counts.bodies) || !tb_reserve_in(arena, &scene->joints, counts.joints) ||
        !tb_list_prefabs(simulation, false, arena, scene)) {
        return tb_fail_memory(error);
    }
    for (size_t i = 0; i < simulation->slots.count; i++) {
        const tb_body_record *record = tb_body_in_slot(simulation, i);
        if (record && !add_to_scene(simulation, record, as_given, arena, scene, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < simulation->joints.count; i++) {
        const tb_joint_record *record = tb_joint_at(simulation, i);
        if (record) {
            tb_describe_joint(simulation, record, &scene->joints.items[scene->joints.count++]);
        }
    }
    return true;
}

bool tb_simulation_scene(const tb_simulation *simulation, tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    return describe_scene(simulation, false, arena, scene, error);
}

bool tb_simulation_given_scene(const tb_simulation *simulation, tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    return describe_scene(simulation, true, arena, scene, error);
}
