// Short ways to set up a world in a test.
#pragma once

#include "tests/unit/check.h"

#include "sim/dynamics/body.h"
#include "sim/dynamics/joint.h"

#define GRAVITY 9.81f

static inline tb_world *make_world(float gravity, bool sleep) {
    tb_world_options options = tb_world_defaults();
    options.gravity = tb_v3(0, -gravity, 0);
    options.sleep = sleep;
    tb_world *world = tb_world_create(&options, NULL);
    assert_non_null(world);
    return world;
}

static inline tb_collider collider_of(tb_shape shape) {
    tb_collider collider = tb_collider_defaults();
    collider.shape = shape;
    return collider;
}

static inline tb_collider ball(float radius) {
    return collider_of((tb_shape){.kind = TB_SPHERE, .sphere = {radius}});
}

static inline tb_collider block(float x, float y, float z) {
    return collider_of((tb_shape){.kind = TB_BOX, .box = {{x, y, z}}});
}

static inline tb_collider floor_plane(void) {
    return collider_of((tb_shape){.kind = TB_PLANE, .plane = {{0, 1, 0}, 0}});
}

static inline tb_collider with_material(tb_collider collider, float friction, float restitution) {
    collider.material.friction = friction;
    collider.material.restitution = restitution;
    return collider;
}

static inline tb_body_options body_at(tb_body_type type, float x, float y, float z) {
    tb_body_options options = tb_body_defaults();
    options.type = type;
    options.pose.position = tb_v3(x, y, z);
    return options;
}

static inline tb_body_id add_compound(tb_world *world, tb_body_options options, const tb_collider *colliders,
                                      size_t count) {
    tb_error error = {0};
    options.colliders = tb_compound_create(colliders, count, &error);
    assert_string_equal(error.message, "");
    tb_body_id body = tb_body_create(world, &options, &error);
    assert_string_equal(error.message, "");
    tb_compound_release(options.colliders);
    return body;
}

static inline tb_body_id add_body(tb_world *world, tb_body_options options, tb_collider collider) {
    return add_compound(world, options, &collider, 1);
}

static inline tb_body_id add_floor(tb_world *world) {
    return add_body(world, body_at(TB_STATIC, 0, 0, 0), floor_plane());
}

static inline void step(tb_world *world, int ticks) {
    for (int i = 0; i < ticks; i++) {
        assert_true(tb_world_step(world, NULL));
    }
}

static inline tb_vec3 position_of(const tb_world *world, tb_body_id body) {
    return tb_body_get_state(world, body).pose.position;
}

static inline tb_vec3 velocity_of(const tb_world *world, tb_body_id body) {
    return tb_body_get_state(world, body).linear_velocity;
}

static inline tb_vec3 spin_of(const tb_world *world, tb_body_id body) {
    return tb_body_get_state(world, body).angular_velocity;
}

static inline bool is_asleep(const tb_world *world, tb_body_id body) {
    return tb_body_get_state(world, body).sleeping;
}

// A joint with every axis free, whose frames meet at `frame` in world space.
static inline tb_joint_options joint_at(const tb_world *world, tb_body_id a, tb_body_id b, tb_transform frame) {
    tb_joint_options options = tb_joint_defaults();
    options.body_a = a;
    options.body_b = b;
    options.frame_a = a ? tb_transform_relative(tb_body_get_state(world, a).pose, frame) : frame;
    options.frame_b = b ? tb_transform_relative(tb_body_get_state(world, b).pose, frame) : frame;
    return options;
}

static inline void limit(tb_joint_options *options, bool angular, uint8_t axes, float min, float max) {
    options->limits[options->limit_count++] =
        (tb_joint_limit){.angular = angular, .axes = axes, .min = min, .max = max};
}

// About world X.
static inline tb_joint_options hinge_at(const tb_world *world, tb_body_id a, tb_body_id b, tb_vec3 anchor) {
    tb_joint_options options = joint_at(world, a, b, (tb_transform){anchor, TB_QUAT_IDENTITY});
    limit(&options, false, TB_XYZ, 0, 0);
    limit(&options, true, TB_Y | TB_Z, 0, 0);
    return options;
}

static inline tb_joint_id add_joint(tb_world *world, tb_joint_options options) {
    tb_error error = {0};
    tb_joint_id joint = tb_joint_create(world, &options, &error);
    assert_string_equal(error.message, "");
    return joint;
}
