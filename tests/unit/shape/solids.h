// Triangles for concave shapes in tests. Each maker returns the same storage, which the next one overwrites.
#pragma once

#include "tests/unit/check.h"

#include "sim/shape/shape.h"

typedef struct soup {
    tb_vec3 vertices[3 << 14];
    uint32_t indices[3 << 14];
    size_t count; // of triangles
} soup;

static inline soup *empty_soup(void) {
    static soup storage;
    storage.count = 0;
    return &storage;
}

static inline void add_quad(soup *into, tb_vec3 a, tb_vec3 b, tb_vec3 c, tb_vec3 d) {
    const tb_vec3 corners[] = {a, b, c, a, c, d};
    for (size_t i = 0, at = 3 * into->count; i < 6; i++, at++) {
        into->vertices[at] = corners[i];
        into->indices[at] = (uint32_t)at;
    }
    into->count += 2;
}

// A square of `cuts` by `cuts` quads that faces along cross(u, v).
static inline soup *add_sheet(soup *into, tb_vec3 center, tb_vec3 u, tb_vec3 v, int cuts) {
    for (int i = 0; i < cuts * cuts; i++) {
        tb_vec3 corners[4];
        for (int n = 0; n < 4; n++) {
            int column = i % cuts + (n == 1 || n == 2);
            int row = i / cuts + n / 2;
            corners[n] = tb_add(center, tb_add(tb_scale(u, (float)(2 * column - cuts) / (float)cuts),
                                               tb_scale(v, (float)(2 * row - cuts) / (float)cuts)));
        }
        add_quad(into, corners[0], corners[1], corners[2], corners[3]);
    }
    return into;
}

static inline soup *add_cuboid(soup *into, tb_vec3 center, tb_vec3 half, int cuts) {
    for (int axis = 0; axis < 3; axis++) {
        tb_vec3 u = tb_mul(tb_axis((axis + 1) % 3), half);
        tb_vec3 v = tb_mul(tb_axis((axis + 2) % 3), half);
        add_sheet(into, tb_add(center, tb_mul(tb_axis(axis), half)), u, v, cuts);
        add_sheet(into, tb_sub(center, tb_mul(tb_axis(axis), half)), v, u, cuts);
    }
    return into;
}

static inline soup *cuboid(float x, float y, float z) {
    return add_cuboid(empty_soup(), tb_splat(0), tb_v3(x, y, z), 1);
}

static inline soup *floor_sheet(float half, int cuts) {
    return add_sheet(empty_soup(), tb_splat(0), tb_v3(0, 0, half), tb_v3(half, 0, 0), cuts);
}

// Turns an arc about Y. The arc's centre is `offset` from the axis, and its angles rise from level.
static inline soup *add_turned(soup *into, float offset, float radius, float from, float to, int steps, int turns) {
    for (int i = 0; i < steps * turns; i++) {
        tb_vec3 corners[4];
        for (int n = 0; n < 4; n++) {
            int step = i % steps + (n == 1 || n == 2);
            float rise = from + (to - from) * (float)(to - from > 6 ? step % steps : step) / (float)steps;
            float angle = 2 * TB_PI * (float)((i / steps + n / 2) % turns) / (float)turns;
            float out = offset + (fabsf(tb_cos(rise)) < 1e-6f ? 0 : radius * tb_cos(rise));
            corners[n] = tb_v3(out * tb_cos(angle), radius * tb_sin(rise), out * tb_sin(angle));
        }
        add_quad(into, corners[0], corners[1], corners[2], corners[3]);
    }
    return into;
}

static inline soup *globe(float radius, int steps) {
    return add_turned(empty_soup(), 0, radius, -TB_PI / 2, TB_PI / 2, steps, 2 * steps);
}

static inline soup *ring(float radius, float tube, int steps, int turns) {
    return add_turned(empty_soup(), radius, tube, 0, 2 * TB_PI, steps, turns);
}

// The lower half of a sphere, with no thickness.
static inline soup *bowl(float radius) {
    return add_turned(empty_soup(), 0, radius, -TB_PI / 2, 0, 8, 24);
}

static inline soup *inside_out(soup *triangles) {
    for (size_t i = 0; i < triangles->count; i++) {
        triangles->indices[3 * i + 1]++;
        triangles->indices[3 * i + 2]--;
    }
    return triangles;
}

static tb_shape solids[512];
static size_t solid_count;

// A triangle mesh if `resolution` is 0, and otherwise a level set. It lasts until release_solids.
static inline tb_shape solid_of(const soup *triangles, uint32_t resolution) {
    tb_error error = {0};
    size_t count = triangles->count;
    tb_shape shape = {.kind = resolution ? TB_LEVEL_SET : TB_MESH};
    if (resolution) {
        shape.level_set = (tb_scaled_level_set){
            tb_level_set_create(triangles->vertices, 3 * count, triangles->indices, count, resolution, &error),
            {1, 1, 1}};
    } else {
        shape.mesh = (tb_scaled_mesh){tb_mesh_create(triangles->vertices, 3 * count, triangles->indices, count, &error),
                                      {1, 1, 1}};
    }
    assert_string_equal(error.message, "");
    assert_true(solid_count < sizeof solids / sizeof *solids);
    return solids[solid_count++] = shape;
}

static inline int release_solids(void **state) {
    (void)state;
    while (solid_count > 0) {
        tb_shape shape = solids[--solid_count];
        shape.kind == TB_MESH ? tb_mesh_release(shape.mesh.mesh) : tb_level_set_release(shape.level_set.set);
    }
    return 0;
}
