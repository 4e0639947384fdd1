// Scenes and commands for tests, written as JSON with ' for ".
#pragma once

#include "tests/unit/check.h"

#include "sim/scene/fields.h"
#include "sim/scene/simulation.h"

#define BALL "'colliders': [{'sphere': {'radius': 0.5}}]"
#define GROUND "{'name': 'ground', 'type': 'static', 'colliders': [{'plane': {}}]}"

// A corner of the unit cube, moved 1 m along X.
#define WEDGE "{'name': 'wedge', 'vertices': [1,0,0, 2,0,0, 1,1,0, 1,0,1], 'indices': [0,2,1, 0,1,3, 0,3,2, 1,2,3]}"

#define FIXTURE_TEST(name) cmocka_unit_test_teardown(name, tear_down)
#define PICK(seed, list) ((list)[random_bits(seed) % TB_COUNT(list)])
#define TEXT(...) tb_arena_format(&arena, __VA_ARGS__)
#define VEC3(message, field) TB_GET_VEC3(message, field, tb_splat(NAN))

static tb_arena arena;
static tb_error error;
static tb_simulation *simulation;

static inline int tear_down(void **state) {
    (void)state;
    tb_simulation_destroy(simulation);
    simulation = NULL;
    tb_arena_free(&arena);
    return 0;
}

static inline void expect_success(bool succeeded) {
    if (!succeeded) {
        fail_msg("%s", error.message);
    }
}

static inline void expect_failure(bool succeeded, tb_code code, const char *words) {
    if (succeeded || error.code != code || !strstr(error.message, words)) {
        fail_msg("wanted %s with \"%s\", got %s", tb_code_name(code), words, succeeded ? "success" : error.message);
    }
}

static inline void parse(const tb_message_type *type, const char *json, void *message) {
    char *text = tb_arena_copy(&arena, json, strlen(json));
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    expect_success(tb_decode_json(type, (tb_bytes){(uint8_t *)text, strlen(text)}, &arena, message, &error));
}

static inline bool try_scene(const tb_msg_Scene *scene) {
    tb_simulation *created = tb_simulation_create(scene, tb_world_defaults().compute, &error);
    tb_simulation_destroy(simulation);
    simulation = created;
    return created != NULL;
}

static inline bool try_load(const char *json) {
    tb_msg_Scene scene;
    parse(&tb_type_Scene, json, &scene);
    return try_scene(&scene);
}

static inline void load(const char *json) {
    expect_success(try_load(json));
}

static inline bool try_apply(const char *commands, tb_msg_BatchResult *result) {
    tb_msg_CommandBatch batch;
    parse(&tb_type_CommandBatch, tb_arena_format(&arena, "{'commands': [%s]}", commands), &batch);
    return tb_simulation_apply(simulation, &batch, NULL, &arena, result, &error);
}

static inline tb_msg_BatchResult apply(const char *commands) {
    tb_msg_BatchResult result;
    expect_success(try_apply(commands, &result));
    return result;
}

static inline void expect_refused(const char *commands, tb_code code, const char *words) {
    tb_msg_BatchResult result;
    expect_failure(try_apply(commands, &result), code, words);
}

static inline void step(int ticks) {
    for (int i = 0; i < ticks; i++) {
        expect_success(tb_simulation_step(simulation, &error));
    }
}

static inline tb_msg_State current_state(void) {
    tb_msg_State state;
    expect_success(tb_simulation_state(simulation, &arena, &state, &error));
    return state;
}

static inline tb_msg_BodyState *body_at(size_t index) {
    tb_msg_State state = current_state();
    assert_true(index < state.bodies.count);
    return &state.bodies.items[index];
}

static inline tb_vec3 position_at(size_t index) {
    const tb_msg_BodyState *body = body_at(index);
    return VEC3(body, position);
}

static inline tb_msg_Scene current_scene(void) {
    tb_msg_Scene scene;
    expect_success(tb_simulation_scene(simulation, &arena, &scene, &error));
    return scene;
}
