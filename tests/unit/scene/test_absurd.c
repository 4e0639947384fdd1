// Absurd numbers are refused or survived. The schema's own tables find the numbers, so no field is left out.
#include "sim/dynamics/check.h"

#include "tests/unit/scene/fixture.h"

#include "proto/fields.h"
#include "sim/scene/checkpoint.h"

#include <stdlib.h>

static const char *const grounds[] = {
    "{'plane': {}}",
    "{'box': {'half_extents': [5,0.5,5]}, 'position': [0,-0.5,0]}",
    "{'heightfield': {'rows': 3, 'columns': 3, 'cell_size': 3, 'heights': [0,0,0, 0,0.1,0, 0,0,1]},"
    " 'position': [-3,0,-3]}",
    "{'triangle_mesh': {'mesh': 'floor'}}",
};

static const char *const forms[] = {
    BALL,
    "'colliders': [{'box': {'half_extents': [0.5,0.5,0.5]}, 'restitution': 0.5}]",
    "'colliders': [{'capsule': {'radius': 0.3, 'half_height': 0.2}}]",
    "'colliders': [{'tapered_capsule': {'radius_top': 0.2, 'radius_bottom': 0.3, 'half_height': 0.2}}]",
    "'colliders': [{'cylinder': {'radius': 0.5, 'half_height': 0.5}, 'rolling_resistance': 0.1}]",
    "'colliders': [{'convex': {'points': [0,0.5,0, 1,-0.5,0, -1,-0.5,1, -1,-0.5,-1]}}]",
    "'colliders': [{'triangle_mesh': {'mesh': 'wedge'}, 'position': [-1,-0.5,0]}]",
    "'colliders': [{'level_set': {'mesh': 'wedge', 'resolution': 6}, 'position': [-1,-0.5,0]}]",
    "'colliders': [{'sphere': {'radius': 0.5}}, {'box': {'half_extents': [1,0.2,0.2]}, 'sensor': true}]",
    "'mesh': 'wedge', 'collision': {'mode': 'hull'}, 'locks': {'linear': ['z'], 'angular': ['x']}",
    "'infinite_mass': true",
};

static const char *const joints[] = {
    "'type': 'ball', 'cone': 1, 'twist': {'min': -1, 'max': 1}, 'spring': {'stiffness': 100}",
    "'type': 'hinge', 'axis': [0,0,1], 'limits': {'min': -1, 'max': 1}, 'motor': {'velocity': 1}",
    "'type': 'hinge', 'frame_a': {}, 'frame_b': {}, 'motor': {'stiffness': 100, 'acceleration': true}",
    "'type': 'slider', 'axis': [1,1,0], 'limits': {'max': 1}, 'motor': {'velocity': 1}, 'spring': {'stiffness': 9}",
    "'type': 'fixed', 'collide': true",
    "'type': 'distance', 'anchor_b': [0,2,0], 'limits': {'max': 2}, 'spring': {'stiffness': 100}",
    ("'type': 'generic', 'axis_limits': [{'linear': ['x','y'], 'max': 1}, {'angular': ['x','y','z'], 'max': 1},"
     " {'angular': ['y'], 'min': 0}], 'drives': [{'linear': 'z', 'damping': 9}, {'angular': 'y', 'velocity': 1}]"),
};

static const char *const commands[] = {
    "{'apply_impulse': {'body': 'a', 'impulse': [100,0,0]}}",
    "{'apply_force': {'body': 'b', 'force': [0,100,0]}}",
    "{'set_velocity': {'body': 'b'}}, {'set_velocity': {'body': 'paddle'}}",
    "{'set_pose': {'body': 'a'}}, {'set_pose': {'body': 'ground'}}",
    "{'set_kinematic_target': {'body': 'paddle', 'position': [0,0.5,0], 'ticks': 3}}",
    "{'set_gravity': {'gravity': [1,-9,0]}}, {'set_bounds': {}}",
    "{'update_body': {'body': 'a'}}, {'get_body': {'body': 'a'}}",
    "{'update_body': {'body': 'paddle', 'type': 'dynamic'}}",
    "{'update_joint': {'joint': 'j', 'frame_a': {}}}, {'get_joint': {'joint': 'j'}}",
    ("{'create_body': {'position': [0,1,0], " BALL "}}"),
    "{'create_joint': {'type': 'hinge', 'body_a': 'paddle', 'body_b': 'a', 'axis': [1,0,0], 'motor': {}}}",
    "{'raycast': {'origin': [0,9,0], 'direction': [0,-1,0], 'all': true, 'complex': true}}",
    "{'shape_cast': {'shape': {'box': {'half_extents': [1,1,1]}}, 'position': [0,9,0], 'direction': [0,-1,0]}}",
    "{'shape_cast': {'shape': {'cylinder': {'radius': 1, 'half_height': 1}}, 'direction': [1,-1,0], 'all': true}}",
    "{'overlap': {'shape': {'capsule': {'radius': 1, 'half_height': 1}}}}",
    "{'closest_point': {'point': [0,9,0], 'all': true}}",
};

// The edges of every accepted range, and what lies beyond them.
static const double absurd_numbers[] = {0,   1e-44, 1e-30, 1e-20, 1e-12, 1e-9, 1e-5, 1e-3, 1,    499,
                                        1e4, 1e6,   9e6,   1e7,   1e9,   1e12, 1e15, 1e18, 1e30, FLT_MAX};
static const uint32_t absurd_counts[] = {0, 1, 2, 1U << 16, 1U << 31, UINT32_MAX};

typedef struct number_field {
    const tb_field *field;
    void *message;
} number_field;

typedef TB_ARRAY(number_field) number_fields;

// Lists the numeric fields, given or not, of a message and of those within it.
static void find_numbers(const tb_message_type *type, void *message, number_fields *found) {
    for (const tb_field *field = type->fields; field < type->fields + type->field_count; field++) {
        tb_values values = tb_field_values(field, message);
        bool is_number =
            field->kind == TB_FIELD_FLOAT || field->kind == TB_FIELD_DOUBLE || field->kind == TB_FIELD_UINT32;
        if (is_number && (values.count || field->form != TB_FORM_LIST)) {
            assert_true(tb_push_in(&arena, found, ((number_field){field, message})));
        }
        for (size_t i = 0; field->kind == TB_FIELD_MESSAGE && i < values.count; i++) {
            find_numbers(field->message, (void *)(values.first + i * field->value_size), found);
        }
    }
}

// Replaces one of a field's numbers, or multiplies them all.
static void spoil(number_field target, uint64_t *seed) {
    const tb_field *field = target.field;
    if (!tb_field_values(field, target.message).count) {
        tb_field_add(field, target.message, field->form == TB_FORM_VECTOR ? field->length : 1, &arena);
    }
    tb_values values = tb_field_values(field, target.message);
    size_t chosen = random_bits(seed) % values.count;
    if (field->kind == TB_FIELD_UINT32) {
        ((uint32_t *)values.first)[chosen] = PICK(seed, absurd_counts);
        return;
    }
    double absurd = PICK(seed, absurd_numbers);
    absurd *= random_bits(seed) % 4 ? 1 : -1;
    bool is_all = random_bits(seed) % 2;
    for (size_t i = is_all ? 0 : chosen; i < (is_all ? values.count : chosen + 1); i++) {
        void *value = (void *)(values.first + i * field->value_size);
        double old = field->kind == TB_FIELD_FLOAT ? *(float *)value : *(double *)value;
        double number = is_all && field->form == TB_FORM_LIST ? old * absurd : absurd;
        (void)tb_store_real(field, number, value, NULL, NULL);
    }
}

static void *spoiled_copy(const tb_message_type *type, const void *message, uint64_t *seed) {
    void *copy = tb_arena_alloc(&arena, 1, type->size);
    assert_true(tb_copy_message(type, message, &arena, copy));
    number_fields found = {0};
    find_numbers(type, copy, &found);
    if (found.count > 0) {
        spoil(found.items[random_bits(seed) % found.count], seed);
    }
    return copy;
}

static void expect_finite(const tb_message_type *type, void *message) {
    number_fields found = {0};
    find_numbers(type, message, &found);
    for (size_t i = 0; i < found.count; i++) {
        const tb_field *field = found.items[i].field;
        tb_values values = tb_field_values(field, found.items[i].message);
        for (size_t k = 0; field->kind == TB_FIELD_FLOAT && k < values.count; k++) {
            if (!isfinite(((const float *)values.first)[k])) {
                fail_msg("%s is not finite", field->name);
            }
        }
    }
}

static void expect_sound_state(void) {
    tb_msg_State now = current_state();
    expect_finite(&tb_type_State, &now);
    for (const tb_msg_BodyState *body = now.bodies.items; body < now.bodies.items + now.bodies.count; body++) {
        tb_quat rotation = TB_GET_QUAT(body, rotation, TB_QUAT_IDENTITY);
        assert_near(tb_quat_dot(rotation, rotation), 1, 1e-4);
        assert_true(tb_largest(tb_abs(VEC3(body, linear_velocity))) <= TB_MAX_SPEED);
        assert_true(tb_largest(tb_abs(VEC3(body, angular_velocity))) <= TB_MAX_SPIN);
    }
}

static void expect_refusal(void) {
    if (error.code != TB_INVALID && error.code != TB_TOO_LARGE && error.code != TB_NOT_FOUND) {
        fail_msg("%s: %s", tb_code_name(error.code), error.message);
    }
}

// Two jointed bodies, one on the other, and a third that a paddle pushes into them.
static tb_msg_Scene *ordinary_scene(uint64_t *seed) {
    const char *picks[] = {PICK(seed, grounds), NULL, NULL, NULL, NULL, NULL};
    for (int i = 1; i <= 3; i++) {
        picks[i] = PICK(seed, forms);
    }
    picks[4] = PICK(seed, joints);
    picks[5] = random_bits(seed) % 4 ? ", 'body_b': 'b'" : "";
    tb_msg_Scene *scene = TB_NEW(&arena, tb_msg_Scene, 1);
    parse(&tb_type_Scene,
          tb_arena_format(&arena,
                          "{'meshes': [" WEDGE ", {'name': 'floor', 'vertices': [-9,0,-9, 0,0,9, 9,0,-9],"
                          " 'indices': [0,1,2]}], 'bodies': [{'name': 'ground', 'type': 'static', 'colliders': [%s]},"
                          " {'name': 'a', 'position': [0,0.5,0], %s}, {'name': 'b', 'position': [0,1.5,0], %s},"
                          " {'position': [0.9,0.5,0], %s}, {'name': 'paddle', 'type': 'kinematic',"
                          " 'position': [1.8,0.5,0], 'linear_velocity': [-1,0,0], " BALL "}],"
                          " 'joints': [{'name': 'j', 'body_a': 'a', %s%s}]}",
                          picks[0], picks[1], picks[2], picks[3], picks[4], picks[5]),
          scene);
    return scene;
}

// Each number that is accepted stays, so that they pile up.
static void load_absurd_scene(uint64_t *seed) {
    tb_msg_Scene *scene = ordinary_scene(seed);
    for (uint64_t tries = random_bits(seed) % 48; tries > 0; tries--) {
        tb_msg_Scene *spoiled = spoiled_copy(&tb_type_Scene, scene, seed);
        if (try_scene(spoiled)) {
            scene = spoiled;
        } else {
            expect_refusal();
        }
    }
    expect_success(try_scene(scene));
}

static void apply_absurd_commands(uint64_t *seed) {
    tb_msg_CommandBatch ordinary;
    parse(&tb_type_CommandBatch, tb_arena_format(&arena, "{'commands': [%s]}", PICK(seed, commands)), &ordinary);
    const tb_msg_CommandBatch *batch = &ordinary;
    for (int tries = 0; tries < 4; tries++) {
        const tb_msg_CommandBatch *spoiled = spoiled_copy(&tb_type_CommandBatch, batch, seed);
        uint64_t hash = tb_world_hash(tb_simulation_world(simulation));
        tb_msg_BatchResult result;
        if (tb_simulation_apply(simulation, spoiled, NULL, &arena, &result, &error)) {
            batch = spoiled;
            expect_finite(&tb_type_BatchResult, &result);
        } else {
            expect_refusal();
            assert_int_equal(tb_world_hash(tb_simulation_world(simulation)), hash);
        }
    }
}

static void live_through(uint64_t seed) {
    load_absurd_scene(&seed);
    for (int round = 0; round < 4; round++) {
        step(3);
        expect_sound_state();
        apply_absurd_commands(&seed);
        expect_sound_state();
    }
    step(3);
    expect_sound_state();
    tb_msg_Scene scene = current_scene();
    expect_success(try_scene(&scene));
    tear_down(NULL);
}

static uint64_t current_seed;

// TUMBLE_SEEDS asks for a longer search.
static void any_number_is_refused_or_survived(void **state) {
    (void)state;
    const char *asked = getenv("TUMBLE_SEEDS");
    uint64_t count = asked ? strtoull(asked, NULL, 10) : 400;
    for (current_seed = 0; current_seed < count; current_seed++) {
        live_through(current_seed);
    }
    current_seed = UINT64_MAX;
}

static int name_the_seed(void **state) {
    if (current_seed != UINT64_MAX) {
        print_error("with the seed %llu\n", (unsigned long long)current_seed);
    }
    return tear_down(state);
}

static void no_size_and_absurd_speed_are_refused_by_name(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"'colliders': [{'sphere': {}}]", "radius"},
        {"'colliders': [{'box': {'half_extents': [1,0,1]}}]", "half_extents"},
        {"'colliders': [{'capsule': {'half_height': 1}}]", "radius"},
        {"'colliders': [{'tapered_capsule': {'half_height': 1}}]", "radius"},
        {"'colliders': [{'cylinder': {'radius': 1}}]", "half_height"},
        {"'type': 'static', 'colliders': [{'heightfield': {'rows': 2, 'columns': 2, 'heights': [0,0,0,0]}}]",
         "cell_size"},
        {"'mesh': 'wedge', 'scale': [1,0,1]", "scale"},
        {"'mass': 0", "mass"},
        {"'linear_velocity': [1e30,0,0]", "linear_velocity"},
        {"'angular_velocity': [0,-1e30,0]", "angular_velocity"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        const char *scene = tb_arena_format(&arena, "{'meshes': [" WEDGE "], 'bodies': [{%s}]}", cases[i][0]);
        expect_failure(try_load(scene), TB_INVALID, cases[i][1]);
    }
}

// No iterative solver holds such a load up. It must still stay above the floor, and gain no energy.
static void mass_ratio_of_a_million_throws_nothing(void **state) {
    (void)state;
    for (size_t i = 0; i < TB_COUNT(forms) - 1; i++) {
        load(tb_arena_format(&arena,
                             "{'meshes': [" WEDGE "], 'bodies': [" GROUND ", {'position': [0,0.5,0], 'mass': 1, %s},"
                             " {'position': [0,1.5,0], 'mass': 1e6, 'colliders': [{'box': {'half_extents': "
                             "[1,0.5,1]}}]}]}",
                             forms[i]));
        step(120);
        expect_sound_state();
        assert_true(position_at(2).y > 0.45f && position_at(2).y < 1.8f);
    }
}

// The links stretch or give way, but the load is never faster than its fall has made it.
static void overloaded_chain_does_not_throw_its_load(void **state) {
    (void)state;
    static const double loads[] = {1e3, 1e4, 1e6};
    for (size_t i = 0; i < TB_COUNT(loads); i++) {
        load(tb_arena_format(&arena,
                             "{'bodies': [{'name': 'link', 'position': [1,0,0], 'mass': 1, " BALL "},"
                             " {'name': 'load', 'position': [2,0,0], 'mass': %g, " BALL "}],"
                             " 'joints': [{'body_b': 'link', 'anchor': [0.5,0,0]},"
                             " {'body_a': 'link', 'body_b': 'load', 'anchor': [1.5,0,0]}]}",
                             loads[i]));
        for (int tick = 0; tick < 600; tick += 10) {
            step(10);
            expect_sound_state();
            const tb_msg_BodyState *weight = body_at(1);
            assert_true(0.5f * tb_length_squared(VEC3(weight, linear_velocity)) <
                        1 - 9.81f * 1.01f * weight->position[1]);
        }
    }
}

static void spawn(int count, const char *body) {
    for (int i = 0; i < count; i++) {
        apply(tb_arena_format(&arena, "{'create_body': {%s}}", body));
    }
}

static void thousand_bodies_in_one_spot_come_apart(void **state) {
    (void)state;
    load("{'bodies': [" GROUND "]}");
    spawn(1000, "'position': [0,0.5,0], " BALL);
    step(4);
    assert_true(tb_world_count(tb_simulation_world(simulation)).manifolds < 20000);
    step(4);
    expect_sound_state();
    tb_msg_State now = current_state();
    assert_int_equal(now.bodies.count, 1001);
    float highest = 0;
    for (size_t i = 1; i < now.bodies.count; i++) {
        assert_true(now.bodies.items[i].position[1] > 0);
        highest = tb_maxf(highest, now.bodies.items[i].position[1]);
    }
    assert_true(highest > 1 && highest < 10);
}

// Each long plank's box overlaps every other's, so that they count as a crowd, though none is in another.
static void crowd_that_is_only_close_gets_all_its_contacts(void **state) {
    (void)state;
    load("{'gravity': [0,0,0]}");
    for (int i = 0; i < 100; i++) {
        spawn(1, tb_arena_format(&arena,
                                 "'position': [%g,0,%g], 'rotation': [0,0.38268343,0,0.92387953],"
                                 " 'colliders': [{'box': {'half_extents': [10,0.5,0.05]}}]",
                                 i * 0.1 * sqrt(0.5), i * 0.1 * sqrt(0.5)));
    }
    step(2);
    assert_int_equal(tb_world_count(tb_simulation_world(simulation)).manifolds, 99);
}

static void crowd_carries_on_alike_from_a_checkpoint(void **state) {
    (void)state;
    const char *hashes[2];
    for (int is_restored = 0; is_restored < 2; is_restored++) {
        load("{'bodies': [" GROUND "]}");
        spawn(150, "'position': [0,0.5,0], " BALL);
        apply("{'remove_body': {'body_id': 2}}, {'remove_body': {'body_id': 3}}");
        spawn(20, "'position': [0.3,0.7,0], " BALL);
        for (int round = 0; round < 8; round++) {
            step(3);
            tb_bytes saved;
            expect_success(tb_simulation_save(simulation, &arena, &saved, &error));
            if (is_restored) {
                tb_simulation_destroy(simulation);
                simulation = tb_simulation_restore(saved, SIZE_MAX, tb_world_defaults().compute, &error);
                expect_success(simulation != NULL);
            }
        }
        hashes[is_restored] = current_state().hash;
    }
    assert_string_equal(hashes[0], hashes[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(any_number_is_refused_or_survived, name_the_seed),
        FIXTURE_TEST(no_size_and_absurd_speed_are_refused_by_name),
        FIXTURE_TEST(mass_ratio_of_a_million_throws_nothing),
        FIXTURE_TEST(overloaded_chain_does_not_throw_its_load),
        FIXTURE_TEST(thousand_bodies_in_one_spot_come_apart),
        FIXTURE_TEST(crowd_that_is_only_close_gets_all_its_contacts),
        FIXTURE_TEST(crowd_carries_on_alike_from_a_checkpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
