// Steps a world that has every kind of shape and joint, and prints its hash now and then. Every compiler, processor,
// instruction set and thread count must print the same lines. It needs the engine alone, so it is easy to
// cross-compile.
#include "sim/base/array.h"
#include "sim/base/hash.h"
#include "sim/dynamics/body.h"
#include "sim/dynamics/character.h"
#include "sim/dynamics/hold.h"
#include "sim/dynamics/joint.h"
#include "sim/dynamics/vehicle.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    BODY_COUNT = 160,
    TICKS = 180,
    FIELD_SIDE = 12,
};

typedef struct maker {
    tb_world *world;
    uint64_t seed;
    tb_error error;
    tb_hull *rock;
    tb_mesh *wedge, *scoop; // a solid, and a shell
    tb_level_set *blob;
    tb_heightfield *field;
} maker;

static void require(const maker *m, bool holds) {
    if (!holds) {
        fprintf(stderr, "%s\n", m->error.message);
        exit(1);
    }
}

static float draw(maker *m, float reach) {
    return reach * ((float)(tb_hash_mix(++m->seed) >> 40) / (float)(1 << 23) - 1);
}

static tb_vec3 draw_point(maker *m, float reach) {
    tb_vec3 point;
    point.x = draw(m, reach);
    point.y = draw(m, reach);
    point.z = draw(m, reach);
    return point;
}

static void make_geometry(maker *m) {
    tb_vec3 points[24];
    for (size_t i = 0; i < TB_COUNT(points); i++) {
        points[i] = tb_scale(tb_normalize(draw_point(m, 1)), 0.35f);
    }
    float heights[FIELD_SIDE * FIELD_SIDE];
    for (size_t i = 0; i < TB_COUNT(heights); i++) {
        heights[i] = draw(m, 0.15f);
    }
    const tb_vec3 corners[] = {{-0.3f, -0.2f, -0.2f}, {0.3f, -0.2f, -0.2f}, {0, -0.2f, 0.35f}, {0, 0.3f, 0}};
    const uint32_t faces[] = {0, 1, 2, 0, 3, 1, 1, 3, 2, 2, 3, 0};
    m->rock = tb_hull_create(points, TB_COUNT(points), 32, &m->error);
    m->wedge = tb_mesh_create(corners, 4, faces, 4, &m->error);
    m->scoop = tb_mesh_create(corners, 4, faces, 3, &m->error);
    m->blob = tb_level_set_create(corners, 4, faces, 4, 8, &m->error);
    m->field = tb_heightfield_create(FIELD_SIDE, FIELD_SIDE, 0.7f, heights, &m->error);
    require(m, m->rock && m->wedge && m->scoop && m->blob && m->field);
}

static tb_body_id add(maker *m, tb_body_options options, tb_shape shape, tb_material material) {
    tb_collider collider = tb_collider_defaults();
    collider.shape = shape;
    collider.material = material;
    options.colliders = tb_compound_create(&collider, 1, &m->error);
    require(m, options.colliders != NULL);
    tb_body_id body = tb_body_create(m->world, &options, &m->error);
    require(m, body != 0);
    tb_compound_release(options.colliders);
    return body;
}

#define LOCKED_PLACE                                                                                                   \
    { .axes = TB_XYZ }
#define LOCKED_TURN                                                                                                    \
    { .angular = true, .axes = TB_XYZ }

static const tb_joint_options joint_kinds[] = {
    // fixed, and bound to break
    {.limit_count = 2, .limits = {LOCKED_PLACE, LOCKED_TURN}, .break_force = 20000, .break_torque = 5000},
    // ball
    {.limit_count = 1, .limits = {LOCKED_PLACE}, .collide = true},
    // ball, with a cone and a twist limit
    {.limit_count = 3,
     .limits = {LOCKED_PLACE,
                {.angular = true, .axes = TB_Y | TB_Z, .max = 0.6f},
                {.angular = true, .axes = TB_X, .min = -0.3f, .max = 0.2f}}},
    // hinge, with a motor
    {.limit_count = 2,
     .limits = {LOCKED_PLACE, {.angular = true, .axes = TB_Y | TB_Z}},
     .angular_drives = {{.velocity = 2, .max_force = 50}}},
    // slider, with stops and a servo
    {.limit_count = 3,
     .limits = {{.axes = TB_Y | TB_Z}, LOCKED_TURN, {.axes = TB_X, .min = -0.1f, .max = 0.3f}},
     .linear_drives = {{.position = 0.2f, .stiffness = 40, .damping = 5, .max_force = 900, .acceleration = true}}},
    // distance
    {.limit_count = 1, .limits = {{.axes = TB_XYZ, .max = 0.2f}}},
    // generic: springs on a line's distance and on the whole angle, and a drive on a swing
    {.limit_count = 2,
     .limits = {{.axes = TB_X | TB_Z, .max = 0.1f, .stiffness = 3000, .damping = 50},
                {.angular = true, .axes = TB_XYZ, .max = 0.4f, .stiffness = 200, .damping = 5}},
     .angular_drives = {[1] = {.position = 0.3f, .stiffness = 100, .damping = 10, .max_force = 50}}},
};

static void join(maker *m, tb_body_id a, tb_body_id b, tb_joint_options options) {
    options.body_a = a;
    options.body_b = b;
    options.frame_a = tb_transform_relative(tb_body_get_state(m->world, a).pose, tb_body_get_state(m->world, b).pose);
    options.frame_b = TB_TRANSFORM_IDENTITY;
    require(m, tb_joint_create(m->world, &options, &m->error) != 0);
}

static void populate(maker *m) {
    const tb_shape shapes[] = {
        {.kind = TB_SPHERE, .sphere = {0.3f}},
        {.kind = TB_CAPSULE, .capsule = {0.15f, 0.2f}},
        {.kind = TB_TAPERED_CAPSULE, .tapered_capsule = {0.1f, 0.2f, 0.15f}},
        {.kind = TB_CYLINDER, .cylinder = {0.25f, 0.15f}},
        {.kind = TB_BOX, .box = {{0.3f, 0.15f, 0.2f}}},
        {.kind = TB_HULL, .hull = m->rock},
        {.kind = TB_MESH, .mesh = {m->wedge, {1, -1, 1.1f}}},
        {.kind = TB_MESH, .mesh = {m->scoop, {1, 1, 1}}},
        {.kind = TB_LEVEL_SET, .level_set = {m->blob, {1, 1, 1}}},
    };
    const tb_material materials[] = {{.friction = 0.6f},
                                     {.friction = 0.2f, .static_friction = 0.5f, .restitution = 0.8f},
                                     {.friction = 0.9f, .rolling_resistance = 0.05f}};
    tb_body_options options = tb_body_defaults();
    options.type = TB_STATIC;
    add(m, options, (tb_shape){.kind = TB_PLANE, .plane = {{0, 1, 0}, -0.1f}}, materials[0]);
    add(m, options, (tb_shape){.kind = TB_HEIGHTFIELD, .heightfield = m->field}, materials[0]);
    options.pose.position = tb_v3(2, 0, 2);
    add(m, options, (tb_shape){.kind = TB_MESH, .mesh = {m->wedge, {3, 2, 3}}}, materials[0]);
    options.pose.position = tb_v3(4, 0.2f, 4);
    add(m, options, (tb_shape){.kind = TB_BOX, .box = {{1.5f, 0.1f, 1.5f}}}, materials[0]);

    options.type = TB_DYNAMIC;
    for (int i = 0; i < BODY_COUNT; i++) {
        const int cell[] = {i % 5, i / 25, i / 5 % 5};
        options.pose.position = tb_v3(1 + 0.9f * (float)cell[0], 1 + 0.9f * (float)cell[1], 1 + 0.9f * (float)cell[2]);
        options.pose.rotation = tb_quat_from_axis_angle(tb_normalize(draw_point(m, 1)), (float)i);
        options.angular_velocity = draw_point(m, 4);
        options.linear_velocity.y = i % 31 ? 0 : -150;
        options.locked_angular = i % 23 ? 0 : TB_X;
        tb_body_id body = add(m, options, shapes[(size_t)i % TB_COUNT(shapes)], materials[i / 2 % 3]);
        if (i % 5 == 1) {
            join(m, body - 1, body, joint_kinds[(size_t)i / 5 % TB_COUNT(joint_kinds)]);
        }
    }
}

// A car and a motorcycle drop on to the heap, and drive off it.
static void add_vehicles(maker *m) {
    for (size_t count = 2; count <= 4; count += 2) {
        tb_wheel_options wheels[4];
        for (size_t i = 0; i < count; i++) {
            wheels[i] = tb_wheel_defaults(0.3f);
            wheels[i].position = tb_v3(i < 2 ? 0.1f * (float)(count - 2) : -0.4f, -0.2f, i % 2 ? -0.7f : 0.7f);
            wheels[i].max_steering = i % 2 ? 0 : 0.5f;
            wheels[i].drive_torque = wheels[i].handbrake_torque = 200;
        }
        tb_vehicle *vehicle = tb_vehicle_create(&(tb_vehicle_options){wheels, count, 10, true}, &m->error);
        require(m, vehicle != NULL);
        tb_body_options options = tb_body_defaults();
        options.pose.position = tb_v3((float)count, 8, 2);
        tb_body_id body = add(m, options, (tb_shape){.kind = TB_BOX, .box = {{0.4f, 0.15f, 0.8f}}}, (tb_material){0});
        tb_body_set_vehicle(m->world, body, vehicle);
        tb_vehicle_drive(m->world, body, (tb_vehicle_controls){1, 0.6f, .handbrake = count == 4 ? 0.2f : 0});
    }
}

// Characters walk into the heap from each side.
static void add_characters(maker *m) {
    tb_body_options options = tb_body_defaults();
    options.is_character = true;
    options.character = tb_character_defaults();
    options.mass = 80;
    tb_collider capsule = tb_collider_defaults();
    capsule.shape = (tb_shape){.kind = TB_CAPSULE, .capsule = {0.3f, 0.6f}};
    capsule.pose.position.y = 0.9f;
    options.colliders = tb_compound_create(&capsule, 1, &m->error);
    require(m, options.colliders != NULL);
    for (int i = 0; i < 6; i++) {
        tb_vec3 way = {tb_cos((float)i), 0, tb_sin((float)i)};
        options.pose.position = tb_add_scaled(tb_v3(3, 0, 3), way, -4);
        tb_body_id body = tb_body_create(m->world, &options, &m->error);
        require(m, body != 0);
        tb_character_drive(m->world, body, &(tb_character_input){tb_scale(way, 3), i % 2, true, (float)i});
    }
    tb_compound_release(options.colliders);
}

// The world drags a jointed body out of the heap, and one body holds another.
static void grab(maker *m) {
    const tb_hold_options holds[] = {
        {.body = 21, .point = {0.1f, 0.1f, 0}, .target = {3, 4, 3}, .max_force = 1e4f, .max_speed = 5, .reach = 100},
        {.body = 13,
         .holder = 14,
         .target = {0, 1, 0},
         .max_force = 500,
         .max_speed = 5,
         .reach = 3,
         .timeout_ticks = 99},
    };
    require(m, tb_world_reserve_holds(m->world, TB_COUNT(holds), 0, &m->error));
    for (size_t i = 0; i < TB_COUNT(holds); i++) {
        tb_hold_create(m->world, &holds[i]);
    }
}

int main(int argc, char **argv) {
    maker m = {0};
    tb_world_options options = tb_world_defaults();
    require(&m, tb_simd_capped(getenv("TUMBLE_SIMD"), &options.compute.simd, &m.error));
    options.compute.thread_count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    options.compute.pool = tb_pool_create(options.compute.thread_count - 1, &m.error);
    m.world = tb_world_create(&options, &m.error);
    require(&m, options.compute.pool && m.world);
    make_geometry(&m);
    populate(&m);
    grab(&m);
    add_vehicles(&m);
    add_characters(&m);
    for (int tick = 0; tick <= TICKS; tick++) {
        if (tick % 30 == 0) {
            printf("tick %3d: %016" PRIx64 ", %zu manifolds\n", tick, tb_world_hash(m.world),
                   tb_world_count(m.world).manifolds);
        }
        require(&m, tb_world_step(m.world, &m.error));
    }
    tb_world_destroy(m.world);
    tb_pool_destroy(options.compute.pool);
    tb_hull_release(m.rock);
    tb_mesh_release(m.wedge);
    tb_mesh_release(m.scoop);
    tb_level_set_release(m.blob);
    tb_heightfield_release(m.field);
    return 0;
}
