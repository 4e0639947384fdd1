// Each test that uses this runs three times: with its bodies and joints in a scene, created by commands on a world that
// is under way, and created plain and then given their properties by updates.
#pragma once

#include "tests/unit/scene/fixture.h"

#include "sim/scene/events.h"

#define G 9.81
#define WEIGHTLESS "'gravity': [0,0,0]"
#define SLEEPLESS "'sleep': false"
#define CUBE "'colliders': [{'box': {'half_extents': [0.5,0.5,0.5]}}]"
#define FLOOR "'type': 'static', 'colliders': [{'plane': {}}]"

#define THREE_WAYS(name)                                                                                               \
    {#name "/scene", name, by_scene, forget, NULL}, {#name "/create", name, by_creation, forget, NULL}, {              \
#name "/update", name, by_update, forget, NULL                                                                 \
    }

static enum {
    BY_SCENE,
    BY_CREATION,
    BY_UPDATE
} way;
static const char *planned_bodies, *planned_joints;
static tb_event_log heard;

static inline int by_scene(void **state) {
    (void)state;
    way = BY_SCENE;
    return 0;
}

static inline int by_creation(void **state) {
    (void)state;
    way = BY_CREATION;
    return 0;
}

static inline int by_update(void **state) {
    (void)state;
    way = BY_UPDATE;
    return 0;
}

static inline int forget(void **state) {
    planned_bodies = planned_joints = NULL;
    tb_event_log_clear(&heard);
    return tear_down(state);
}

static inline const char *joined(const char *first, const char *second) {
    bool has_both = first && *first && second && *second;
    return TEXT("%s%s%s", first ? first : "", has_both ? ", " : "", second ? second : "");
}

// `fixed` holds the fields that no update can change.
static inline const char *spelled(const char *kind, const char *name, const char *fixed, const char *properties) {
    const char *plain = joined(TEXT("'name': '%s'", name), fixed);
    if (way == BY_UPDATE) {
        return TEXT("{'create_%s': {%s}}, {'update_%s': {%s}}", kind, plain, kind,
                    joined(TEXT("'%s': '%s'", kind, name), properties));
    }
    const char *whole = joined(plain, properties);
    return way == BY_SCENE ? TEXT("{%s}", whole) : TEXT("{'create_%s': {%s}}", kind, whole);
}

static inline void plan_body(const char *name, const char *motion, const char *properties) {
    planned_bodies = joined(planned_bodies, spelled("body", name, motion, properties));
}

static inline void plan_joint(const char *name, const char *placement, const char *properties) {
    planned_joints = joined(planned_joints, spelled("joint", name, placement, properties));
}

// Makes a world of what has been planned, and listens to all its events.
static inline void start(const char *setting) {
    if (way == BY_SCENE) {
        load(TEXT("{%s}", joined(setting, TEXT("'bodies': [%s], 'joints': [%s]", planned_bodies,
                                               joined(planned_joints, NULL)))));
    } else {
        load(TEXT("{%s}", setting));
        step(2);
        apply(joined(planned_bodies, planned_joints));
    }
    planned_bodies = planned_joints = NULL;
    tb_event_log_clear(&heard);
    heard = (tb_event_log){.kinds = (1U << TB_EVENT_KIND_COUNT) - 1, .limit = 1000};
    tb_simulation_listen(simulation, (tb_listener){.kinds = heard.kinds, .hear = tb_event_log_add, .context = &heard});
}

static inline tb_msg_CommandResult *ask(const char *command) {
    return &apply(command).results.items[0];
}

static inline tb_msg_Body *body_named(const char *name) {
    return &ask(TEXT("{'get_body': {'body': '%s'}}", name))->body;
}

static inline bool is_asleep(const char *name) {
    return ask(TEXT("{'get_body': {'body': '%s'}}", name))->sleeping;
}

static inline tb_vec3 position_of(const char *name) {
    const tb_msg_Body *body = body_named(name);
    return VEC3(body, position);
}

static inline tb_vec3 velocity_of(const char *name) {
    const tb_msg_Body *body = body_named(name);
    return VEC3(body, linear_velocity);
}

static inline tb_vec3 spin_of(const char *name) {
    const tb_msg_Body *body = body_named(name);
    return VEC3(body, angular_velocity);
}

// The only event of a kind so far.
static inline tb_event only_event(tb_event_kind kind) {
    assert_int_equal(heard.heard[kind], 1);
    size_t index = 0;
    while (heard.kept.items[index].kind != kind) {
        index++;
    }
    return heard.kept.items[index];
}
