// A seeded world with some of everything in it, and seeded changes to make to it.
#pragma once

#include "tests/unit/dynamics/rig.h"

static inline tb_collider random_collider(uint64_t *seed) {
    tb_vec3 size = tb_add(random_point(seed, 0.1f), tb_splat(0.25f));
    tb_collider shapes[] = {ball(size.x), block(size.x, size.y, size.z),
                            collider_of((tb_shape){.kind = TB_CAPSULE, .capsule = {size.x / 2, size.y}})};
    tb_collider collider = shapes[random_bits(seed) % 3];
    collider.material.restitution = random_bits(seed) % 4 ? 0 : 0.7f;
    return collider;
}

static inline tb_body_id add_random_body(tb_world *world, uint64_t *seed, tb_vec3 position) {
    tb_body_options options = tb_body_defaults();
    options.pose = (tb_transform){position, random_rotation(seed)};
    options.angular_velocity = random_point(seed, 3);
    tb_collider parts[2];
    parts[0] = random_collider(seed);
    parts[1] = random_collider(seed);
    parts[1].pose.position.x = 0.2f;
    return add_compound(world, options, parts, random_bits(seed) % 4 ? 1 : 2);
}

static inline void add_random_joint(tb_world *world, uint64_t *seed, tb_body_id a, tb_body_id b) {
    tb_vec3 anchor = tb_lerp(position_of(world, a), position_of(world, b), 0.5f);
    tb_joint_options options = joint_at(world, a, b, (tb_transform){anchor, random_rotation(seed)});
    uint64_t bits = random_bits(seed);
    limit(&options, false, TB_XYZ, 0, bits & 1 ? 0 : 0.2f);
    if (bits & 2) {
        limit(&options, true, TB_Y | TB_Z, 0, bits & 4 ? 0 : 0.5f);
    }
    if (bits & 8) {
        limit(&options, true, TB_X, -0.4f, 0.4f);
    }
    options.angular_drives[0] = (tb_joint_drive){.velocity = 1, .max_force = bits & 16 ? 5 : 0};
    add_joint(world, options);
}

// A heap of `side` by `side` by 4 bodies falls on a dynamic tray, which so has more contacts than there are colours.
// Beside it are a turning platform and some loners that fall asleep.
static inline tb_world *make_jumble(tb_compute compute, int side, uint64_t seed) {
    tb_world_options options = tb_world_defaults();
    options.compute = compute;
    tb_world *world = tb_world_create(&options, NULL);
    assert_non_null(world);
    add_floor(world);
    float half = 0.4f * (float)side;
    add_body(world, body_at(TB_DYNAMIC, 0, 0.2f, 0), block(half + 1, 0.2f, half + 1));
    tb_body_options platform = body_at(TB_KINEMATIC, 0, 0.2f, half + 5);
    platform.angular_velocity.y = 1;
    add_body(world, platform, block(2, 0.2f, 2));
    for (int i = 0; i < 4 * side * side; i++) {
        int row = i / side % side;
        int layer = i / (side * side);
        tb_vec3 at = {0.8f * (float)(i % side) - half, 0.9f + 0.8f * (float)layer, 0.8f * (float)row - half};
        tb_body_id body = add_random_body(world, &seed, at);
        if (i % side > 0 && i % 3 == 0) {
            add_random_joint(world, &seed, body - 1, body);
        }
    }
    for (int i = 0; i < 12; i++) {
        add_body(world, body_at(TB_DYNAMIC, 1.5f * (float)i - 9, 0.8f, half + 5), block(0.3f, 0.3f, 0.3f));
    }
    return world;
}

// Creates, removes, pushes or moves something.
static inline void disturb_jumble(tb_world *world, uint64_t *seed) {
    tb_body_id body = 4 + (tb_body_id)(random_bits(seed) % (tb_world_next_body_id(world) - 4));
    tb_vec3 vector = random_point(seed, 2);
    uint64_t choice = random_bits(seed) % 4;
    if (choice == 0 || !tb_body_exists(world, body)) {
        add_random_body(world, seed, tb_add(vector, tb_v3(0, 5, 0)));
    } else if (choice == 1) {
        tb_body_remove(world, body);
    } else if (choice == 2) {
        tb_body_apply_impulse(world, body, tb_scale(vector, 100), NULL, tb_splat(0));
    } else {
        tb_body_set_pose(world, body, (tb_transform){tb_add(vector, tb_v3(0, 4, 0)), TB_QUAT_IDENTITY});
    }
}
