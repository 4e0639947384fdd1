// A shape of every kind, and queries for the nearest hit alone.
#pragma once

#include "tests/unit/dynamics/rig.h"

#include "sim/base/array.h"
#include "sim/dynamics/query.h"
#include "sim/shape/kind.h"

#define FAR 1e4f
#define UP tb_v3(0, 1, 0)
#define DOWN tb_v3(0, -1, 0)

// Cells from the origin, at random heights within `roughness`, as a heightfield or a mesh.
static inline tb_shape make_terrain(tb_shape_kind kind, uint64_t *seed, float roughness, float cell) {
    enum {
        SIDE = 13
    };
    float heights[SIDE * SIDE];
    tb_vec3 vertices[SIDE * SIDE];
    uint32_t indices[6 * SIDE * SIDE];
    size_t count = 0;
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        uint32_t row = i / SIDE;
        heights[i] = random_between(seed, -roughness, roughness);
        vertices[i] = tb_v3((float)(i % SIDE) * cell, heights[i], (float)row * cell);
        const uint32_t corners[] = {i, i + SIDE, i + SIDE + 1, i, i + SIDE + 1, i + 1};
        for (int corner = 0; corner < 6 && i % SIDE < SIDE - 1 && row < SIDE - 1; corner++) {
            indices[count++] = corners[corner];
        }
    }
    if (kind == TB_HEIGHTFIELD) {
        return (tb_shape){kind, .heightfield = tb_heightfield_create(SIDE, SIDE, cell, heights, NULL)};
    }
    return (tb_shape){kind,
                      .mesh = {tb_mesh_create(vertices, TB_COUNT(vertices), indices, count / 3, NULL), {1, 1, 1}}};
}

// A bent bar: two spikes that share a base.
static inline tb_shape make_level_set(uint64_t *seed, float size) {
    const tb_vec3 vertices[] = {{0, -0.6f, 0.5f}, {0, -0.6f, -0.5f}, {0, 0.2f, 0}, {1, 1, 0}, {-1, 1, 0}};
    const uint32_t indices[] = {0, 1, 3, 1, 2, 3, 2, 0, 3, 1, 0, 4, 2, 1, 4, 0, 2, 4};
    tb_vec3 scale = tb_add(tb_splat(size), random_point(seed, 0.2f * size));
    return (tb_shape){TB_LEVEL_SET, .level_set = {tb_level_set_create(vertices, 5, indices, 6, 12, NULL), scale}};
}

// About `size` in radius. The caller releases it.
static inline tb_shape make_shape(tb_shape_kind kind, uint64_t *seed, float size) {
    tb_vec3 sizes = tb_add(tb_splat(0.7f * size), random_point(seed, 0.3f * size));
    tb_vec3 points[20];
    for (size_t i = 0; i < TB_COUNT(points); i++) {
        points[i] = random_point(seed, size);
    }
    switch (kind) {
    case TB_SPHERE:
        return (tb_shape){kind, .sphere = {sizes.x}};
    case TB_CAPSULE:
        return (tb_shape){kind, .capsule = {sizes.x / 2, sizes.y}};
    case TB_TAPERED_CAPSULE:
        return (tb_shape){kind, .tapered_capsule = {sizes.x / 4, sizes.z / 2, sizes.y}};
    case TB_CYLINDER:
        return (tb_shape){kind, .cylinder = {sizes.x, sizes.y}};
    case TB_BOX:
        return (tb_shape){kind, .box = {sizes}};
    case TB_HULL:
        return (tb_shape){kind, .hull = tb_hull_create(points, TB_COUNT(points), TB_HULL_MAX_VERTICES, NULL)};
    case TB_PLANE:
        return (tb_shape){kind, .plane = {random_direction(seed), -size}};
    case TB_LEVEL_SET:
        return make_level_set(seed, size);
    default:
        return make_terrain(kind, seed, 0.2f * size, 0.2f * size);
    }
}

static inline tb_shape make_convex(uint64_t *seed, float size) {
    static const tb_shape_kind kinds[] = {TB_SPHERE, TB_CAPSULE, TB_TAPERED_CAPSULE, TB_CYLINDER, TB_BOX, TB_HULL};
    tb_shape_kind kind = kinds[random_bits(seed) % TB_COUNT(kinds)];
    return make_shape(kind, seed, size);
}

static inline void release(tb_shape shape) {
    if (tb_kind_of(&shape)->release) {
        tb_kind_of(&shape)->release(&shape);
    }
}

// A world of one static body, which takes the shape over.
static inline tb_world *world_of(tb_shape shape, tb_transform pose) {
    tb_world *world = make_world(0, true);
    tb_body_options options = body_at(TB_STATIC, 0, 0, 0);
    options.pose = pose;
    add_body(world, options, collider_of(shape));
    release(shape);
    return world;
}

// A miss is infinitely far.
static inline tb_hit shoot(const tb_world *world, tb_vec3 origin, tb_vec3 direction) {
    tb_query_filter filter = tb_query_defaults();
    tb_hit hit = {.distance = INFINITY};
    tb_world_raycast(world, (tb_ray){origin, direction, FAR}, &filter, &hit, 1);
    return hit;
}

static inline tb_hit cast(const tb_world *world, tb_shape shape, tb_transform pose, tb_vec3 direction) {
    tb_query_filter filter = tb_query_defaults();
    tb_hit hit = {.distance = INFINITY};
    tb_world_shape_cast(world, &shape, pose.rotation, (tb_ray){pose.position, direction, FAR}, &filter, &hit, 1);
    return hit;
}

static inline tb_hit closest(const tb_world *world, tb_vec3 point) {
    tb_query_filter filter = tb_query_defaults();
    tb_hit hit = {.distance = INFINITY};
    tb_world_closest_point(world, point, FAR, &filter, &hit, 1);
    return hit;
}

static inline bool overlaps(const tb_world *world, tb_shape shape, tb_transform pose) {
    tb_query_filter filter = tb_query_defaults();
    tb_hit hit;
    return tb_world_overlap(world, &shape, pose, &filter, &hit, 1);
}

static inline tb_transform at(float x, float y, float z) {
    return (tb_transform){{x, y, z}, TB_QUAT_IDENTITY};
}

static inline tb_transform random_pose(uint64_t *seed, float reach) {
    tb_vec3 position = random_point(seed, reach);
    return (tb_transform){position, random_rotation(seed)};
}
