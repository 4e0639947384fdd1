// KHR_physics_rigid_bodies and KHR_implicit_shapes, against what their specifications say.
#include "sim/math/aabb.h"
#include "sim/scene/fields.h"
#include "tests/unit/import/support.h"

// The JSON here is written with ' for ", and with @ for the opening of a node's extension, which takes }} to close.
static const char *spelled_out(const char *shorthand) {
    static const char opening[] = "\"extensions\": {\"KHR_physics_rigid_bodies\": {";
    char *json = TB_NEW(&arena, char, strlen(shorthand) * sizeof opening + 1);
    for (char *end = json; *shorthand; shorthand++) {
        end +=
            *shorthand == '@' ? sprintf(end, "%s", opening) : sprintf(end, "%c", *shorthand == '\'' ? '"' : *shorthand);
    }
    return json;
}

static tb_bytes file_of(const char *nodes, const char *shapes, const char *tables) {
    const char *root = tb_arena_format(
        &arena, "'scenes': [{'nodes': [0]}], @%s}, 'KHR_implicit_shapes': {'shapes': [%s]}}, 'asset'", tables, shapes);
    tb_bytes json = replaced(text(tetrahedron_gltf(spelled_out(nodes), NULL)), "\"asset\"", spelled_out(root));
    return glb_of((const char *)json.data, tetrahedron_buffer());
}

#define BOX "{'type': 'box'}"
#define COLLIDER "'collider': {'geometry': {'shape': 0}}"
#define QUARTER_Y "'rotation': [0, 0.70710678, 0, 0.70710678]"
#define BODY(index) (&scene.bodies.items[index])
#define VECTOR(message, field) TB_GET_VEC3(message, field, tb_splat(0))

static const tb_msg_Collider *load_shape(const char *shape, const char *scale) {
    load(file_of(tb_arena_format(&arena, "{'scale': [%s], @" COLLIDER "}}}", scale), shape, ""));
    return &BODY(0)->colliders.items[0];
}

static tb_aabb hull_bounds(const tb_msg_Body *body, const tb_msg_Collider *collider) {
    assert_int_equal(collider->which_shape, tb_msg_Collider_convex_tag);
    tb_transform pose =
        tb_transform_mul(TB_GET_POSE(body, TB_TRANSFORM_IDENTITY), TB_GET_POSE(collider, TB_TRANSFORM_IDENTITY));
    tb_aabb bounds = {tb_splat(INFINITY), tb_splat(-INFINITY)};
    for (size_t i = 0; i < collider->shape.convex.points.count; i += 3) {
        const float *p = &collider->shape.convex.points.items[i];
        tb_vec3 point = tb_add(pose.position, tb_rotate(pose.rotation, tb_v3(p[0], p[1], p[2])));
        bounds = (tb_aabb){tb_min(bounds.min, point), tb_max(bounds.max, point)};
    }
    return bounds;
}

static void shapes_have_their_defaults_and_take_the_nodes_scale(void **state) {
    (void)state;
    assert_near(load_shape("{'type': 'sphere'}", "-2, 2, 2")->shape.sphere.radius, 1, 1e-6);
    assert_vec3_near(VECTOR(&load_shape(BOX, "1, -2, 3")->shape.box, half_extents), tb_v3(0.5f, 1, 1.5f), 1e-6);
    const tb_msg_Collider *collider = load_shape("{'type': 'capsule', 'capsule': {}}", "1, 1, 1");
    assert_int_equal(collider->which_shape, tb_msg_Collider_capsule_tag);
    assert_true(collider->shape.capsule.radius == 0.25f && collider->shape.capsule.half_height == 0.25f);
    collider = load_shape("{'type': 'cylinder'}", "2, 4, 2");
    assert_int_equal(collider->which_shape, tb_msg_Collider_cylinder_tag);
    assert_true(collider->shape.cylinder.radius == 0.5f && collider->shape.cylinder.half_height == 1);
    collider = load_shape("{'type': 'sphere'}", "2, 4, 6");
    assert_vec3_near(hull_bounds(BODY(0), collider).max, tb_v3(1, 2, 3), 1e-5);
    collider = load_shape("{'type': 'cylinder', 'cylinder': {'radiusTop': 0, 'radiusBottom': 1}}", "1, 2, 1");
    assert_vec3_near(hull_bounds(BODY(0), collider).max, tb_v3(1, 0.5f, 1), 1e-5);
}

static void a_mirror_stands_a_tapered_capsule_on_its_head(void **state) {
    (void)state;
    const tb_msg_Collider *collider = load_shape("{'type': 'capsule', 'capsule': {'radiusTop': 0.5}}", "1, -1, 1");
    assert_int_equal(collider->which_shape, tb_msg_Collider_tapered_capsule_tag);
    const tb_msg_TaperedCapsule *capsule = &collider->shape.tapered_capsule;
    tb_vec3 top = tb_rotate(TB_GET_QUAT(collider, rotation, TB_QUAT_IDENTITY), tb_v3(0, 1, 0));
    assert_near(top.y * (capsule->radius_top - capsule->radius_bottom), -0.25, 1e-6);
}

static void a_plane_with_edges_or_two_sides_is_a_thin_box(void **state) {
    (void)state;
    assert_vec3_near(VECTOR(&load_shape("{'type': 'plane'}", "1, -1, 1")->shape.plane, normal), tb_v3(0, -1, 0), 1e-6);
    const tb_msg_Collider *slab = load_shape("{'type': 'plane', 'plane': {'sizeX': 2, 'sizeZ': 6}}", "1, 1, 1");
    assert_true(slab->shape.box.half_extents[0] == 1 && slab->shape.box.half_extents[2] == 3);
    assert_near(slab->position[1] + slab->shape.box.half_extents[1], 0, 1e-7);
    const tb_msg_Collider *sheet = load_shape("{'type': 'plane', 'plane': {'doubleSided': true}}", "1, 1, 1");
    assert_true(sheet->position[1] == 0 && sheet->shape.box.half_extents[1] < 0.001);
}

static void a_motion_is_read_in_its_nodes_own_space(void **state) {
    (void)state;
    load(file_of("{" QUARTER_Y ", 'scale': [2, 2, 2], @'motion': {'mass': 3, 'centerOfMass': [1, 0, 0],"
                 " 'linearVelocity': [0, 0, 1], 'angularVelocity': [1, 0, 0], 'inertiaDiagonal': [1, 0, 2],"
                 " 'gravityFactor': -0.5}}}}",
                 "", ""));
    assert_true(BODY(0)->type == tb_msg_Body_Type_DYNAMIC && BODY(0)->mass == 3 && BODY(0)->gravity_factor == -0.5f);
    assert_vec3_near(VECTOR(BODY(0), linear_velocity), tb_v3(1, 0, 0), 1e-6);
    assert_vec3_near(VECTOR(BODY(0), angular_velocity), tb_v3(0, 0, -1), 1e-6);
    assert_vec3_near(VECTOR(BODY(0), center_of_mass), tb_v3(2, 0, 0), 1e-6);
    assert_vec3_near(VECTOR(BODY(0), inertia), tb_v3(1, 0, 2), 0);
    load(file_of(
        "{'scale': [-1, 1, 1], @'motion': {'mass': 0, 'linearVelocity': [1, 1, 0], 'angularVelocity': [1, 1, 0]}}}}",
        "", ""));
    assert_true(BODY(0)->infinite_mass && !BODY(0)->has_mass);
    assert_vec3_near(VECTOR(BODY(0), linear_velocity), tb_v3(-1, 1, 0), 1e-6);
    assert_vec3_near(VECTOR(BODY(0), angular_velocity), tb_v3(1, -1, 0), 1e-6);
}

static void a_motion_carries_its_descendants_down_to_the_next(void **state) {
    (void)state;
    load(file_of("{'name': 'cart', 'translation': [0, 5, 0], 'children': [1, 2, 3], @'motion': {}}}},"
                 "{'mesh': 0, 'translation': [2, 0, 0], @" COLLIDER "}}}, {'mesh': 0, 'translation': [-2, 0, 0]},"
                 "{'name': 'rider', 'translation': [0, 1, 0], @'motion': {'isKinematic': true}, " COLLIDER "}}}",
                 BOX, ""));
    assert_int_equal(scene.bodies.count, 2);
    assert_string_equal(BODY(0)->name, "cart");
    assert_int_equal(BODY(0)->colliders.count, 1);
    assert_vec3_near(VECTOR(&BODY(0)->colliders.items[0], position), tb_v3(2, 0, 0), 0);
    assert_bounds(-2, 5, 0, 3, 6, 1);
    assert_int_equal(BODY(1)->type, tb_msg_Body_Type_KINEMATIC);
    assert_vec3_near(VECTOR(BODY(1), position), tb_v3(0, 6, 0), 0);
}

static const char *random_transform(uint64_t *seed) {
    tb_vec3 p = random_point(seed, 3);
    tb_quat q = random_rotation(seed);
    tb_vec3 s = random_point(seed, 1);
    return tb_arena_format(&arena, "'translation': [%g, %g, %g], 'rotation': [%g, %g, %g, %g], 'scale': [%g, %g, %g]",
                           p.x, p.y, p.z, q.x, q.y, q.z, q.w, s.x + copysign(0.5, s.x), s.y + copysign(0.5, s.y),
                           s.z + copysign(0.5, s.z));
}

static void a_hull_lies_on_its_mesh_under_any_transforms(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 100; round++) {
        const char *outer = random_transform(&seed);
        const char *middle = random_transform(&seed);
        const char *inner = random_transform(&seed);
        load(file_of(tb_arena_format(&arena,
                                     "{%s, 'children': [1]}, {%s, 'children': [2], @'motion': {}}}},"
                                     "{%s, 'mesh': 0, @'collider': {'geometry': {'%s, 'convexHull': true}}}}}",
                                     outer, middle, inner, round % 2 ? "node': 2" : "mesh': 0"),
                     "", ""));
        tb_aabb hull = hull_bounds(BODY(0), &BODY(0)->colliders.items[0]);
        measures mesh = measure();
        assert_true(mesh.volume > 0);
        assert_vec3_near(hull.min, tb_v3((float)mesh.min[0], (float)mesh.min[1], (float)mesh.min[2]), 1e-3);
        assert_vec3_near(hull.max, tb_v3((float)mesh.max[0], (float)mesh.max[1], (float)mesh.max[2]), 1e-3);
    }
}

static void node_geometry_takes_in_children_and_may_be_outside_the_scene(void **state) {
    (void)state;
    load(file_of("{'scale': [2, 2, 2], @'collider': {'geometry': {'node': 1}}}}},"
                 "{'mesh': 0, 'children': [2]}, {'mesh': 0, 'translation': [5, 0, 0]}",
                 "", ""));
    const tb_msg_TriangleMesh *triangles = &BODY(0)->colliders.items[0].shape.triangle_mesh;
    assert_true(scene.bodies.count == 1 && scene.meshes.count == 1 && scene.meshes.items[0].indices.count == 24);
    assert_string_equal(triangles->mesh, scene.meshes.items[0].name);
    assert_vec3_near(VECTOR(triangles, scale), tb_splat(2), 0);
}

static void a_node_without_a_collider_gets_none_unless_a_mode_is_given(void **state) {
    (void)state;
    tb_bytes file = file_of("{'mesh': 0, 'children': [1]}, {@" COLLIDER "}}}", BOX, "");
    load(file);
    assert_int_equal(BODY(0)->collision.mode, tb_msg_Collision_Mode_NONE);
    options = (tb_msg_ImportOptions){.has_mode = true, .mode = tb_msg_Collision_Mode_HULL};
    load(file);
    assert_int_equal(BODY(0)->collision.mode, tb_msg_Collision_Mode_HULL);
}

static void a_compound_trigger_is_one_body_of_sensors(void **state) {
    (void)state;
    load(file_of("{'name': 'zone', 'children': [1, 2, 3], @'trigger': {'nodes': [1, 2]}}}},"
                 "{@'trigger': {'geometry': {'shape': 0}}}}}, {@'trigger': {'geometry': {'shape': 0}}}}},"
                 "{'name': 'apart', @'trigger': {'geometry': {'shape': 0}}}}}",
                 BOX, ""));
    assert_true(scene.bodies.count == 2 && BODY(0)->colliders.count == 2 && BODY(0)->colliders.items[1].sensor);
    assert_string_equal(BODY(1)->name, "apart");
}

static void a_material_states_only_the_combine_modes_that_it_has(void **state) {
    (void)state;
    load(file_of("{@'collider': {'geometry': {'shape': 0}, 'physicsMaterial': 0}}}}", BOX,
                 "'physicsMaterials': [{'dynamicFriction': 0.25, 'restitution': 0.5, 'frictionCombine': 'multiply'}]"));
    const tb_msg_Collider *collider = &BODY(0)->colliders.items[0];
    assert_true(collider->friction == 0.25f && collider->static_friction == 0.6f && collider->restitution == 0.5f);
    assert_true(collider->friction_combine == tb_msg_Collider_Combine_MULTIPLY && !collider->has_restitution_combine);
}

static const char *system_list(uint32_t systems) {
    const char *list = "";
    for (int i = 0; i < 8; i++) {
        list = systems >> i & 1 ? tb_arena_format(&arena, "%s%s's%d'", list, *list ? ", " : "", i) : list;
    }
    return list;
}

static void layers_and_masks_agree_with_any_filters(void **state) {
    (void)state;
    enum {
        COUNT = 40
    };
    uint32_t member_of[COUNT];
    uint32_t meets[COUNT];
    uint64_t seed = 7;
    const char *nodes = "";
    const char *filters = "";
    for (int i = 0; i < COUNT; i++) {
        uint64_t bits = random_bits(&seed);
        member_of[i] = 1U << (bits & 7) | 1U << (bits >> 3 & 7);
        meets[i] = bits >> 8 & 0xFF;
        filters = tb_arena_format(&arena, "%s%s{'collisionSystems': [%s], '%sollideWithSystems': [%s]}", filters,
                                  i ? "," : "", system_list(member_of[i]), i % 2 ? "notC" : "c",
                                  system_list(i % 2 ? ~meets[i] : meets[i]));
        const char *child = i + 1 < COUNT ? tb_arena_format(&arena, "%d", i + 1) : "";
        nodes = tb_arena_format(
            &arena, "%s%s{'children': [%s], @'collider': {'geometry': {'shape': 0}, 'collisionFilter': %d}}}}", nodes,
            i ? "," : "", child, i);
    }
    load(file_of(nodes, BOX, tb_arena_format(&arena, "'collisionFilters': [%s]", filters)));
    for (int a = 0; a < COUNT; a++) {
        for (int b = 0; b < COUNT; b++) {
            bool accepted = BODY(a)->colliders.items[0].layers & BODY(b)->colliders.items[0].mask;
            assert_int_equal(accepted, (member_of[a] & meets[b]) != 0);
        }
    }
}

static tb_bytes jointed(const char *root_members, const char *description) {
    const char *nodes = tb_arena_format(
        &arena,
        "{'children': [1, 2], %s}, {'translation': [0, 1, 0], @'joint': {'connectedNode': 3, 'joint': 0}}}},"
        "{'children': [3], 'scale': [2, 2, 2], @'motion': {}}}}, {'translation': [0, 0.5, 0]}",
        root_members);
    return file_of(nodes, BOX, tb_arena_format(&arena, "'physicsJoints': [%s]", description));
}

#define SLIDER                                                                                                         \
    "{'limits': [{'linearAxes': [0], 'min': 1, 'stiffness': 5}, {'angularAxes': [1, 2], 'max': 0}], 'drives': ["       \
    "{'type': 'angular', 'mode': 'force', 'axis': 1, 'velocityTarget': 3, 'damping': 2, 'maxForce': 9},"               \
    "{'type': 'linear', 'mode': 'force', 'axis': 0, 'velocityTarget': 3}]}"

static void a_joint_takes_its_frames_from_its_two_nodes(void **state) {
    (void)state;
    load(jointed("'translation': [7, 0, 0]", SLIDER));
    const tb_msg_Joint *joint = &scene.joints.items[0];
    assert_true(joint->body_a_id == 0 && joint->body_b_id == BODY(0)->id && !joint->collide);
    assert_vec3_near(VECTOR(&joint->frame_a, position), tb_v3(7, 1, 0), 0);
    assert_vec3_near(VECTOR(&joint->frame_b, position), tb_v3(0, 1, 0), 0);
    const tb_msg_AxisLimit *limits = joint->axis_limits.items;
    assert_true(limits[0].min == 1 && !limits[0].has_max && limits[0].stiffness == 5 && limits[1].angular.count == 2);
    assert_int_equal(joint->drives.count, 1); // the one with no stiffness and no damping does nothing
    assert_true(joint->drives.items[0].velocity == 3 && joint->drives.items[0].max_force == 9);

    load(jointed("'translation': [7, 0, 0], " QUARTER_Y ", @" COLLIDER "}}", SLIDER));
    assert_true(scene.joints.items[0].body_a_id == BODY(0)->id && scene.joints.items[0].body_b_id == BODY(1)->id);
    assert_vec3_near(VECTOR(&scene.joints.items[0].frame_a, position), tb_v3(0, 1, 0), 1e-6);
}

static void a_mirrored_joint_moves_as_its_mirror_image(void **state) {
    (void)state;
    load(jointed("'scale': [-1, 1, 1]", SLIDER));
    const tb_msg_Joint *joint = &scene.joints.items[0];
    assert_true(!joint->axis_limits.items[0].has_min && joint->axis_limits.items[0].max == -1);
    assert_near(joint->drives.items[0].velocity, -3, 0);
}

static void the_scale_and_up_options_reach_the_joints(void **state) {
    (void)state;
    options = (tb_msg_ImportOptions){.has_scale = true, .scale = 2, .up = tb_msg_ImportOptions_Up_Z};
    load(jointed("'translation': [7, 0, 0]", SLIDER));
    const tb_msg_Joint *joint = &scene.joints.items[0];
    assert_vec3_near(VECTOR(&joint->frame_a, position), tb_v3(14, 0, -2), 1e-5);
    assert_vec3_near(VECTOR(&joint->frame_b, position), tb_v3(0, 2, 0), 1e-5);
    assert_near(joint->axis_limits.items[0].min, 2, 0);
}

static void bad_indices_and_values_are_refused_with_their_path(void **state) {
    (void)state;
    const char *const cases[][4] = {
        {"{@" COLLIDER "}}}", "", "",
         "nodes[0].extensions.KHR_physics_rigid_bodies.collider: geometry: shape: index 0"},
        {"{@" COLLIDER "}}}", "{'type': 'sphere', 'sphere': {'radius': 0}}", "", "shapes[0]: sphere: radius must be"},
        {"{@" COLLIDER "}}}", "{'type': 'torus'}", "", "shapes[0]: type is \"torus\""},
        {"{@'collider': {}}}}", "", "", "exactly one of shape, mesh and node"},
        {"{@'collider': {'geometry': {'node': 0}}}}}", "", "", "holds no faces"},
        {"{@'collider': {'geometry': {'node': 1}}}}}, {'children': [1]}", "", "", "nodes[1]: it is in a cycle"},
        {"{@'motion': {'mass': -1}}}}", "", "", ".motion: mass is -1"},
        {"{@'motion': 3}}}", "", "", "motion must be an object"},
        {"{@'trigger': {'nodes': [0]}}}}", "", "", ".trigger.nodes: nodes[0] must be a descendant"},
        {"{@'joint': {'connectedNode': 4}}}}", "", "", ".joint: connectedNode: index 4"},
        {"{@}}}", "", "'collisionFilters': [{'collisionSystems': [1]}]", "collisionFilters[0]: collisionSystems"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        assert_refused(file_of(cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
    }
    assert_refused(jointed("'name': 'a'", "{'limits': [{'linearAxes': [3]}]}"),
                   "physicsJoints[0]: limits[0]: linearAxes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        import_test(shapes_have_their_defaults_and_take_the_nodes_scale),
        import_test(a_mirror_stands_a_tapered_capsule_on_its_head),
        import_test(a_plane_with_edges_or_two_sides_is_a_thin_box),
        import_test(a_motion_is_read_in_its_nodes_own_space),
        import_test(a_motion_carries_its_descendants_down_to_the_next),
        import_test(a_hull_lies_on_its_mesh_under_any_transforms),
        import_test(node_geometry_takes_in_children_and_may_be_outside_the_scene),
        import_test(a_node_without_a_collider_gets_none_unless_a_mode_is_given),
        import_test(a_compound_trigger_is_one_body_of_sensors),
        import_test(a_material_states_only_the_combine_modes_that_it_has),
        import_test(layers_and_masks_agree_with_any_filters),
        import_test(a_joint_takes_its_frames_from_its_two_nodes),
        import_test(a_mirrored_joint_moves_as_its_mirror_image),
        import_test(the_scale_and_up_options_reach_the_joints),
        import_test(bad_indices_and_values_are_refused_with_their_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
