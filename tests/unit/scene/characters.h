// Scenes with a character, which is the first body.
#pragma once

#include "tests/unit/scene/fixture.h"

#include "sim/scene/characters.h"

static float tick_hz = 60;

// `rest` is the other bodies; `hero` is more of the character's fields.
static inline void stage_with(const char *meshes, const char *hero, const char *rest) {
    load(TEXT("{'tick_hz': %g, 'meshes': [%s], 'bodies': [{'name': 'hero', %s}, %s]}", tick_hz, meshes, hero, rest));
}

static inline const char *hero_at(float x, float y, float z) {
    return TEXT("'character': {}, 'position': [%g, %g, %g]", x, y, z);
}

static inline void stage(float x, float y, float z, const char *rest) {
    stage_with("", hero_at(x, y, z), rest);
}

// A box between two corners. `fields` says what kind of body it is.
static inline const char *box_with(const char *fields, tb_vec3 low, tb_vec3 high) {
    tb_vec3 center = tb_lerp(low, high, 0.5f);
    tb_vec3 half = tb_sub(high, center);
    return TEXT("{%s, 'position': [%g, %g, %g], 'colliders': [{'box': {'half_extents': [%g, %g, %g]}}]}", fields,
                center.x, center.y, center.z, half.x, half.y, half.z);
}

static inline const char *block(tb_vec3 low, tb_vec3 high) {
    return box_with("'type': 'static'", low, high);
}

// A plane through the origin that rises along `way` at that angle.
static inline const char *incline(float angle, tb_vec3 way) {
    return TEXT("{'type': 'static', 'colliders': [{'plane': {'normal': [%g, %g, %g]}}]}", -way.x * sinf(angle),
                cosf(angle), -way.z * sinf(angle));
}

static inline void drive(float x, float y, float z) {
    apply(TEXT("{'drive_character': {'body': 'hero', 'velocity': [%g, %g, %g]}}", x, y, z));
}

static inline void jump(float x) {
    apply(TEXT("{'drive_character': {'body': 'hero', 'velocity': [%g, 0, 0], 'jump': true}}", x));
}

static inline void pass(float seconds) {
    step((int)lroundf(seconds * tick_hz));
}

static inline tb_character_state hero(void) {
    return tb_character_get_state(tb_simulation_world(simulation), 1);
}

static inline tb_vec3 feet(void) {
    return hero().pose.position;
}

static inline tb_body_state body(tb_body_id id) {
    return tb_body_get_state(tb_simulation_world(simulation), id);
}

// Runs the test at each of some tick rates, and ends at the usual one.
static inline void at_every_rate(void (*test)(void)) {
    static const float rates[] = {10, 30, 240, 60};
    for (size_t i = 0; i < TB_COUNT(rates); i++) {
        tick_hz = rates[i];
        test();
    }
}
