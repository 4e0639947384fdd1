// Fast bodies of every convex kind and compounds of them, spinning or not, against thin walls of every sort.
#include "tests/unit/dynamics/rig.h"
#include "tests/unit/dynamics/terrain.h"

enum {
    SHOTS = 700,                // at each wall
    BULLET_KINDS = TB_HULL + 2, // the last is a compound
    SIDE = 21,                  // heights along each side of a sheet, a metre apart
};

// Each is 20 m square, and lies in the plane y = 0.
typedef enum wall {
    BOX,
    HULL,
    FLAT_MESH,
    BUMPY_MESH,
    BUMPY_HEIGHTFIELD,
} wall;

static tb_hull *hull_in(uint64_t *seed, tb_vec3 half, int extra_points) {
    tb_vec3 points[16];
    for (int index = 0; index < 8 + extra_points; index++) {
        tb_vec3 corner = {index & 1 ? 1 : -1, index & 2 ? 1 : -1, index & 4 ? 1 : -1};
        points[index] = tb_mul(half, index < 8 ? corner : tb_scale(random_direction(seed), 1.7f));
    }
    return tb_hull_create(points, 8 + (size_t)extra_points, TB_HULL_MAX_VERTICES, NULL);
}

static tb_compound *make_wall(wall kind) {
    float heights[SIDE * SIDE];
    uint64_t seed = 7;
    for (int index = 0; index < SIDE * SIDE; index++) {
        heights[index] = kind == FLAT_MESH ? 0 : random_between(&seed, -0.4f, 0.4f);
    }
    tb_heightfield *field = tb_heightfield_create(SIDE, SIDE, 1, heights, NULL);
    tb_shape terrain = {.kind = TB_HEIGHTFIELD, .heightfield = field};
    tb_mesh *mesh = mesh_of_heightfield(field);
    tb_hull *hull = hull_in(&seed, tb_v3(10, 0.005f, 10), 0);
    tb_collider collider = kind == BOX    ? block(10, 0.005f, 10)
                           : kind == HULL ? collider_of((tb_shape){.kind = TB_HULL, .hull = hull})
                           : kind == BUMPY_HEIGHTFIELD
                               ? collider_of(terrain)
                               : collider_of((tb_shape){.kind = TB_MESH, .mesh = {mesh, {1, 1, 1}}});
    collider.pose.position = kind >= FLAT_MESH ? tb_v3(-10, 0, -10) : tb_splat(0);
    tb_compound *compound = tb_compound_create(&collider, 1, NULL);
    tb_hull_release(hull);
    tb_mesh_release(mesh);
    tb_heightfield_release(field);
    return compound;
}

// Pellets, rods and plates, from 1 to 60 cm.
static tb_body_id add_bullet(tb_world *world, uint64_t *seed, int kind, tb_body_options options) {
    tb_vec3 size;
    size.x = random_between(seed, 0.005f, 0.04f);
    size.y = random_between(seed, 0.005f, random_bits(seed) % 3 ? 0.05f : 0.3f);
    size.z = random_between(seed, 0.005f, random_bits(seed) % 3 ? 0.05f : 0.2f);
    tb_hull *hull = hull_in(seed, size, 8);
    const tb_shape shapes[] = {
        {.kind = TB_SPHERE, .sphere = {size.x}},
        {.kind = TB_CAPSULE, .capsule = {size.x, size.y}},
        {.kind = TB_TAPERED_CAPSULE, .tapered_capsule = {size.x, 0.5f * size.x, size.y}},
        {.kind = TB_CYLINDER, .cylinder = {size.z, size.y}},
        {.kind = TB_BOX, .box = {size}},
        {.kind = TB_HULL, .hull = hull},
    };
    float restitution = random_bits(seed) % 4 ? 0 : 0.8f;
    tb_collider parts[TB_HULL + 1];
    for (int part = 0; part <= TB_HULL; part++) {
        parts[part] = with_material(collider_of(shapes[part]), 0.6f, restitution);
        parts[part].pose.position = kind > TB_HULL ? random_point(seed, 0.05f) : tb_splat(0);
    }
    tb_body_id body =
        kind > TB_HULL ? add_compound(world, options, parts, TB_HULL + 1) : add_body(world, options, parts[kind]);
    tb_hull_release(hull);
    return body;
}

static bool passes_through(tb_compound *colliders, tb_body_type type, uint64_t *seed, int shot) {
    tb_world *world = make_world(0, false);
    tb_body_options options = body_at(type, 0, 0, 0);
    options.colliders = colliders;
    options.linear_velocity.y = type == TB_STATIC ? 0 : (float)(shot % 5) * 10;
    tb_body_id target = tb_body_create(world, &options, NULL);

    options = body_at(TB_DYNAMIC, 0, 0, 0);
    options.pose.position = tb_add(random_point(seed, 1.5f), tb_v3(0, 2.6f, 0));
    options.pose.rotation = random_rotation(seed);
    tb_vec3 heading = tb_normalize(tb_sub(random_direction(seed), tb_v3(0, 1.2f, 0)));
    options.linear_velocity = tb_scale(heading, random_between(seed, 5, shot % 11 < 5 ? 50 : 400));
    tb_vec3 axis = random_direction(seed);
    options.angular_velocity =
        tb_scale(axis, random_between(seed, 0, (const float[]){0, 30, 400}[shot / BULLET_KINDS % 3]));
    tb_body_id bullet = add_bullet(world, seed, shot % BULLET_KINDS, options);
    bool has_passed = false;
    for (int tick = 0; tick < 20 && !has_passed; tick++) {
        step(world, 1);
        tb_vec3 place = tb_untransform_point(tb_body_get_state(world, target).pose, position_of(world, bullet));
        if (tb_maxf(fabsf(place.x), fabsf(place.z)) > 9) {
            break;
        }
        has_passed = place.y < -0.45f;
    }
    tb_world_destroy(world);
    return has_passed;
}

static void check_wall(wall kind, tb_body_type type) {
    tb_compound *colliders = make_wall(kind);
    for (int shot = 0; shot < SHOTS; shot++) {
        uint64_t seed = (uint64_t)shot * 7919 + kind;
        if (passes_through(colliders, type, &seed, shot)) {
            fail_msg("shot %d passed through wall %d", shot, kind);
        }
    }
    tb_compound_release(colliders);
}

static void nothing_passes_through_a_static_wall(void **state) {
    (void)state;
    for (wall kind = BOX; kind <= BUMPY_HEIGHTFIELD; kind++) {
        check_wall(kind, TB_STATIC);
    }
}

static void nothing_passes_through_an_oncoming_kinematic_wall(void **state) {
    (void)state;
    for (wall kind = BOX; kind <= BUMPY_HEIGHTFIELD; kind++) {
        check_wall(kind, TB_KINEMATIC);
    }
}

static void nothing_passes_through_a_dynamic_wall(void **state) {
    (void)state;
    check_wall(BOX, TB_DYNAMIC);
    check_wall(HULL, TB_DYNAMIC);
}

// It meets the pellet at 30 to 60 m/s.
static void a_swinging_bat_drives_a_pellet_before_it(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (int shot = 0; shot < 20 * BULLET_KINDS; shot++) {
        tb_world *world = make_world(0, false);
        tb_body_options options = body_at(TB_KINEMATIC, 0, 0, 0);
        options.angular_velocity.z = 10;
        tb_body_id bat = add_body(world, options, block(10, 0.005f, 10));
        options = body_at(TB_DYNAMIC, random_between(&seed, 3, 6), 0, 0);
        options.pose.position.y = random_between(&seed, 0.7f, 2);
        options.pose.rotation = random_rotation(&seed);
        tb_body_id pellet = add_bullet(world, &seed, shot % BULLET_KINDS, options);
        for (int tick = 0; tick < 8; tick++) {
            step(world, 1);
            tb_vec3 place = tb_untransform_point(tb_body_get_state(world, bat).pose, position_of(world, pellet));
            if (tb_maxf(fabsf(place.x), fabsf(place.z)) > 9) {
                break;
            }
            assert_true(place.y > -0.45f);
        }
        tb_world_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_passes_through_a_static_wall),
        cmocka_unit_test(nothing_passes_through_an_oncoming_kinematic_wall),
        cmocka_unit_test(nothing_passes_through_a_dynamic_wall),
        cmocka_unit_test(a_swinging_bat_drives_a_pellet_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
