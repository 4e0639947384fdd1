// A yard of every kind of body and joint, and seeded commands that keep changing it.
#pragma once

#include "tests/unit/scene/fixture.h"

enum {
    PIECES = 14, // named p0, p1 and so on; any may be missing
    LINKS = 6,   // joints named j0, j1 and so on; likewise
};

static inline const char *any_vector(uint64_t *seed, float reach, float height) {
    tb_vec3 point = random_point(seed, reach);
    return TEXT("[%.9g, %.9g, %.9g]", point.x, point.y + height, point.z);
}

static inline const char *any_pose(uint64_t *seed, float height) {
    tb_quat turn = random_rotation(seed);
    return TEXT("'position': %s, 'rotation': [%.3f, %.3f, %.3f, %.3f]", any_vector(seed, 1.5f, height), turn.x, turn.y,
                turn.z, turn.w);
}

static inline const char *any_colliders(uint64_t *seed) {
    static const char *const shapes[] = {
        "{'sphere': {'radius': 0.4}, 'rolling_resistance': 0.2}",
        "{'sphere': {'radius': 0.3}, 'restitution': 0.6, 'rolling_resistance': 0.1}",
        "{'box': {'half_extents': [0.4, 0.3, 0.5]}, 'rotation': [0.1, 0.2, 0.3, 0.7], 'static_friction': 0.9}",
        "{'box': {'half_extents': [0.6, 0.2, 0.6]}}",
        "{'capsule': {'radius': 0.2, 'half_height': 0.3}, 'position': [0.1, 0, 0]}",
        "{'tapered_capsule': {'radius_top': 0.15, 'radius_bottom': 0.3, 'half_height': 0.3}}",
        "{'cylinder': {'radius': 0.3, 'half_height': 0.3}}",
        "{'convex': {'points': [0.1,0.1,0.1, 0,0,0, 1,0,0, 0,0.7,0, 0,0,0.9]}}",
        "{'triangle_mesh': {'mesh': 'wedge'}, 'position': [-1, 0, 0]}",
        "{'level_set': {'mesh': 'wedge', 'resolution': 4}, 'position': [-1, 0, 0]}",
        "{'sphere': {'radius': 0.7}, 'sensor': true}, {'box': {'half_extents': [0.2, 0.2, 0.2]}}",
    };
    const char *first = PICK(seed, shapes);
    return random_bits(seed) % 4 ? TEXT("'colliders': [%s]", first)
                                 : TEXT("'colliders': [%s, %s]", first, PICK(seed, shapes));
}

static inline const char *any_trait(uint64_t *seed) {
    static const char *const traits[] = {
        "'mass': 30",
        "'vehicle': {'wheels': [{'position': [0, -0.3, 0.5]}, {'position': [0.4, -0.3, -0.4], 'drive_torque': 90}]}",
        "'friction': 0.1",
        "'restitution': 0.5",
        "'center_of_mass': [0, 0.1, 0]",
        "'inertia': [9, 0, 4], 'inertia_rotation': [1, 2, 3, 4]",
        "'locks': {'linear': ['z'], 'angular': ['x']}",
        "'gravity_factor': 2, 'linear_damping': 0.3",
        "'layers': 2, 'mask': 1",
        "'tags': ['a', ''], 'user_data': 'b', 'color': [1, 0, 0]",
        "'type': 'static'",
        "'type': 'kinematic'",
        "'type': 'dynamic'",
        "'type': 'dynamic', 'sensor': false",
        "'sensor': true",
    };
    return PICK(seed, traits);
}

static inline const char *any_piece(uint64_t *seed, int number) {
    const char *pose = any_pose(seed, 2.5f);
    const char *velocity = any_vector(seed, 2, 0);
    const char *shape = random_bits(seed) % 6 ? any_colliders(seed) : "'mesh': 'wedge', 'scale': [0.6, -0.7, 1.3]";
    return TEXT(
        "{'name': 'p%d', %s, 'linear_velocity': %s, 'angular_velocity': [-0.0, 1, 2], 'angular_damping': 2, %s}",
        number, pose, velocity, shape);
}

static inline const char *any_joint(uint64_t *seed, int number, int piece) {
    static const char *const kinds[] = {
        "'type': 'ball', 'cone': 0.5, 'twist': {'min': -1, 'max': 0.3}",
        "'type': 'hinge', 'limits': {'min': -4, 'max': 1}, 'motor': {'velocity': -6, 'max_force': 900}",
        "'type': 'slider', 'spring': {'stiffness': 4000, 'damping': 900}, 'collide': true",
        "'type': 'fixed'",
        "'type': 'distance', 'limits': {'max': 1}, 'collide': true",
        "'type': 'generic', 'axis_limits': [{'linear': ['x', 'z'], 'max': 0.2}, {'angular': ['y'], 'max': 1}]",
    };
    static const char *const strengths[] = {"'break_force': 4000", "'break_torque': 9000", "'break_force': 1e6"};
    const char *kind = PICK(seed, kinds);
    const char *strength = PICK(seed, strengths);
    int other = (int)(random_bits(seed) % PIECES);
    return TEXT("{'name': 'j%d', %s, %s, 'body_a': 'p%d'%s}", number, kind, strength, piece,
                other == piece || other < 3 ? "" : TEXT(", 'body_b': 'p%d'", other));
}

static inline const char *yard(uint64_t *seed) {
    static const char *const rates[] = {"60", "60", "25"};
    const char *pieces = "";
    for (int i = 0; i < PIECES; i++) {
        pieces = TEXT("%s, %s", pieces, any_piece(seed, i));
    }
    return TEXT("{'tick_hz': %s, 'bounds': {'min': [-12, -12, -12], 'max': [12, 12, 12]}, 'meshes': [" WEDGE "],"
                " 'joints': [{'type': 'hinge', 'body_a': 'wheel', 'axis': [1, 2, 3], 'name': 'j0'}], 'bodies': [" GROUND
                ", {'type': 'static', 'position': [-3, 0, -3], 'colliders': [{'heightfield': {'rows': 3, 'columns': 3,"
                "   'cell_size': 1.5, 'heights': [0.3, 0.1, 0.2, 0, 0.3, 0.1, 0.2, 0, 0.1]}}]},"
                " {'type': 'static', 'mesh': 'wedge', 'scale': [1, 0.5, 2]},"
                " {'name': 'paddle', 'type': 'kinematic', 'hand': {'reach': 5}, 'position': [3, 0.5, 0], " BALL "},"
                " {'name': 'gate', 'type': 'static', 'sensor': true, 'position': [0, 0.5, 0], " BALL "},"
                " {'name': 'ghost', 'gravity_factor': 0}, {'name': 'wheel', 'hand': {'reach': 20}, 'position': [-9, 3, "
                "0], " BALL "}%s]}",
                PICK(seed, rates), pieces);
}

// It may name what is not there, and is then refused.
static inline const char *any_command(uint64_t *seed) {
    int piece = (int)(random_bits(seed) % PIECES);
    int link = (int)(random_bits(seed) % LINKS);
    const char *vector = any_vector(seed, 3, 0);
    const char *pose = any_pose(seed, 1);
    const char *trait = any_trait(seed);
    const char *creation = TEXT("{'create_body': %s}", any_piece(seed, piece));
    const char *joining = TEXT("{'create_joint': %s}", any_joint(seed, link, piece));
    const char *commands[] = {
        TEXT("{'add_mesh': {'name': 'm%d', 'vertices': [0,0,0, 1,0,0, 0,1,0, 0,0,0.%d], 'indices': [0,2,1, 0,1,3, "
             "0,3,2, 1,2,3]}},"
             "{'update_body': {'body': 'p%d', 'mesh': 'm%d', 'clear': ['colliders']}}",
             link, link + 3, piece, link),
        TEXT("{'add_mesh': {'name': 'm%d', 'cooked': [{'for_static': %s, " BALL "}]}}", link,
             piece % 2 ? "true" : "false"),
        creation,
        creation,
        TEXT("{'remove_body': {'body': 'p%d'}}", piece),
        TEXT("{'remove_body': {'body': 'p%d'}}, %s", piece, creation),
        joining,
        joining,
        joining,
        TEXT("{'remove_joint': {'joint': 'j%d'}}", link),
        TEXT("{'update_joint': {'joint': 'j%d', 'collide': %s}}", link, piece % 2 ? "true" : "false"),
        TEXT("{'update_joint': {'joint': 'j%d', 'motor': {'velocity': %d}}}", link, piece % 2 * 9),
        TEXT("{'update_body': {'body': 'p%d', %s}}", piece, trait),
        TEXT("{'update_body': {'body': 'p%d', 'clear': ['type', 'locks', 'sensor'], %s}}", piece, trait),
        TEXT("{'update_body': {'body': 'p%d', %s}}", piece, any_colliders(seed)),
        TEXT("{'apply_force': {'body': 'p%d', 'force': [900, 2000, 0], 'point': %s}}", piece, vector),
        TEXT("{'apply_impulse': {'body': 'p%d', 'impulse': [0, 300, 0], 'point': %s}}", piece, vector),
        TEXT("{'drive_vehicle': {'body': 'p%d', 'throttle': %d, 'steering': 0.%d}}", piece, link % 2, link),
        TEXT("{'apply_radial_impulse': {'point': %s, 'radius': 3, 'impulse': 400}}", vector),
        TEXT("{'set_velocity': {'body': 'p%d', 'linear_velocity': [%d, -40, 0]}}", piece, 20 * link),
        TEXT("{'set_pose': {'body': 'p%d', %s}}", piece, pose),
        TEXT("{'set_pose': {'body': 'gate', %s}}", pose),
        TEXT("{'set_kinematic_target': {'body': 'paddle', 'ticks': %d, %s}}", 1 + 9 * link, pose),
        TEXT("{'set_kinematic_target': {'body': 'p%d', 'ticks': 20, %s}}", piece, pose),
        TEXT("{'grab': {'body': 'p%d', 'point': %s, 'target': [0, 2, 0], 'timeout': 0.%d}}", piece, vector, link),
        TEXT("{'grab': {'body': 'p%d', 'holder': '%s', 'target': %s}}", piece, link % 2 ? "paddle" : "wheel", vector),
        TEXT("{'release': {'holder': '%s', 'velocity': %s}}", link % 2 ? "paddle" : "wheel", vector),
        TEXT("{'set_prefab': {'name': 'f', 'bodies': [{'mesh': 'wedge', %s}]}}", trait),
        TEXT("{'spawn': {'prefab': 'f', 'name': 'p%d', 'owner': 'o%d', %s}}", piece, link, pose),
        TEXT("{'set_gravity': {'gravity': [0, %d, -0.0]}}", -8 - link),
    };
    return PICK(seed, commands);
}
