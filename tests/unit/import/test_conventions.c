// What names ask for: Unreal's collision meshes, Godot's suffixes, and levels of detail.
#include "sim/cook/asset.h"
#include "sim/scene/fields.h"
#include "sim/scene/simulation.h"
#include "tests/unit/import/support.h"

static const tb_msg_Body *body_named(const char *name) {
    for (size_t i = 0; i < scene.bodies.count; i++) {
        if (strcmp(scene.bodies.items[i].name, name) == 0) {
            return &scene.bodies.items[i];
        }
    }
    fail_msg("there is no body named \"%s\"", name);
    return NULL;
}

static const tb_msg_Mesh *mesh_named(const char *name) {
    for (size_t i = 0; name && i < scene.meshes.count; i++) {
        if (strcmp(scene.meshes.items[i].name, name) == 0) {
            return &scene.meshes.items[i];
        }
    }
    fail_msg("there is no mesh named \"%s\"", name ? name : "");
    return NULL;
}

static tb_msg_CookedCollision authored(const char *body) {
    const tb_msg_Mesh *mesh = mesh_named(body_named(body)->mesh);
    assert_true(mesh->cooked.count > 0 && mesh->cooked.items[0].authored);
    return mesh->cooked.items[0];
}

static tb_vec3 hull_point(const tb_msg_Collider *collider, size_t index) {
    const float *point = &collider->shape.convex.points.items[3 * index];
    return tb_add(TB_GET_VEC3(collider, position, tb_splat(0)), tb_v3(point[0], point[1], point[2]));
}

static tb_vec3 far_corner_of_hull(const tb_msg_Collider *collider) {
    assert_int_equal(collider->which_shape, tb_msg_Collider_convex_tag);
    tb_vec3 corner = tb_splat(-INFINITY);
    for (size_t i = 0; i < collider->shape.convex.points.count / 3; i++) {
        corner = tb_max(corner, hull_point(collider, i));
    }
    return corner;
}

static double reach_of(const char *mesh_name) {
    const tb_msg_Mesh *mesh = mesh_named(mesh_name);
    double reach = -INFINITY;
    for (size_t i = 0; i < mesh->vertices.count; i += 3) {
        reach = fmax(reach, mesh->vertices.items[i]);
    }
    return reach;
}

// A node with the tetrahedron, and a list of nodes.
#define NODE(name, more) "{\"name\": \"" name "\", \"mesh\": 0" more "}"
#define AT(x) ", \"translation\": [" #x ", 0, 0]"
#define OVER(...) ", \"children\": [" #__VA_ARGS__ "]"
#define LOAD(...) load(tetrahedron_glb(joined((const char *const[]){__VA_ARGS__, NULL})))

static const char *joined(const char *const *nodes) {
    return nodes[1] ? tb_arena_format(&arena, "%s, %s", nodes[0], joined(nodes + 1)) : nodes[0];
}

// OBJ text for the tetrahedron, moved along X, after a statement that names it.
static const char *piece(const char *statement, double x) {
    return tb_arena_format(&arena,
                           "%s\nv %.9g 0 0\nv %.9g 0 0\nv %.9g 1 0\nv %.9g 0 1\n"
                           "f -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1\n",
                           statement, x, x + 1, x, x);
}

#define TEXT(...) text(tb_arena_format(&arena, __VA_ARGS__))

static void proxies_find_their_mesh_by_name(void **state) {
    (void)state;
    LOAD(NODE("UCX_Crate", AT(1)), NODE("Crate", ), NODE("UCX_Crate_02.003", AT(2)), NODE("Crate_01", ),
         NODE("UCX_Crate_01_00", AT(3)), NODE("Crate.001", ), NODE("UCX_Crate_05.001", AT(4)),
         NODE("UCX_crate.001_00", AT(5)), NODE("set:Rock_LOD0", ), NODE("set:UCX_Rock", AT(6)), NODE("Floor", ));
    assert_int_equal(scene.bodies.count, 5);
    const struct {
        const char *body;
        size_t count;
        float reach;
    } expected[] = {{"Crate", 2, 2}, {"Crate_01", 1, 4}, {"Crate.001", 2, 5}, {"set:Rock_LOD0", 1, 7}};
    for (size_t i = 0; i < TB_COUNT(expected); i++) {
        tb_msg_CookedCollision found = authored(expected[i].body);
        assert_int_equal(found.colliders.count, expected[i].count);
        assert_near(far_corner_of_hull(found.colliders.items).x, expected[i].reach, 1e-6);
    }
    assert_int_equal(mesh_named(body_named("Floor")->mesh)->cooked.count, 0);
    assert_bounds(0, 0, 0, 1, 1, 1);
    assert_string_equal(warnings, "");
}

static void copies_share_a_mesh_and_its_proxies(void **state) {
    (void)state;
    LOAD(NODE("Crate", AT(10) OVER(1)), NODE("UCX_Crate", AT(1)), NODE("Crate", AT(20) OVER(3)),
         NODE("UCX_Crate", AT(1)), NODE("Crate.007", AT(30)));
    assert_int_equal(scene.bodies.count, 3);
    assert_int_equal(scene.meshes.count, 1);
    assert_int_equal(authored("Crate.007").colliders.count, 1);
    assert_near(far_corner_of_hull(authored("Crate.007").colliders.items).x, 2, 1e-6);
}

static void a_proxy_stays_where_it_was_modelled_under_any_transforms(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (int trial = 0; trial < 100; trial++) {
        tb_transform poses[2];
        tb_vec3 scales[2];
        const char *nodes[2];
        for (int i = 0; i < 2; i++) {
            tb_vec3 p = random_point(&seed, 3);
            tb_quat q = random_rotation(&seed);
            tb_vec3 s = random_point(&seed, 1);
            scales[i] = s = tb_add(s, tb_v3(copysignf(0.5f, s.x), copysignf(0.5f, s.y), copysignf(0.5f, s.z)));
            poses[i] = (tb_transform){p, q};
            nodes[i] = tb_arena_format(&arena,
                                       "{\"name\": \"%sa\", \"mesh\": 0, \"translation\": [%.9g, %.9g, %.9g], "
                                       "\"scale\": [%.9g, %.9g, %.9g], \"rotation\": [%.9g, %.9g, %.9g, %.9g]}",
                                       i ? "UCX_" : "", p.x, p.y, p.z, s.x, s.y, s.z, q.x, q.y, q.z, q.w);
        }
        options = (tb_msg_ImportOptions){.up = tb_msg_ImportOptions_Up_Z, .has_scale = true, .scale = 2};
        LOAD(nodes[0], nodes[1]);
        const tb_msg_Body *body = body_named("a");
        tb_quat turn = {body->rotation[0], body->rotation[1], body->rotation[2], body->rotation[3]};
        tb_vec3 sum = tb_splat(0);
        for (size_t i = 0; i < 4; i++) {
            tb_vec3 local = tb_mul(TB_GET_VEC3(body, scale, tb_splat(1)), hull_point(authored("a").colliders.items, i));
            sum = tb_add(sum, tb_add(TB_GET_VEC3(body, position, tb_splat(0)), tb_rotate(turn, local)));
        }
        tb_vec3 center = tb_add(poses[1].position, tb_rotate(poses[1].rotation, tb_scale(scales[1], 0.25f)));
        assert_vec3_near(tb_scale(sum, 0.25f), tb_scale(tb_v3(center.x, center.z, -center.y), 2), 1e-4);
    }
}

// OBJ text for a capsule of radius 1 along the direction (0.6, 0.8, 0), round (5, 0, 0).
static const char *capsule(const char *name, double half_height) {
    const char *file = tb_arena_format(&arena, "o %s\n", name);
    for (int ring = 0; ring < 10; ring++) {
        double latitude = M_PI / 8 * (ring < 5 ? ring - 4 : ring - 5);
        double along = sin(latitude) + (ring < 5 ? -half_height : half_height);
        for (int i = 0; i < 16; i++) {
            double across = cos(latitude) * cos(i * M_PI / 8);
            file = tb_arena_format(&arena, "%sv %.9f %.9f %.9f\n%s", file, 5 + 0.6 * along + 0.8 * across,
                                   0.8 * along - 0.6 * across, cos(latitude) * sin(i * M_PI / 8),
                                   ring && i ? "f -18 -17 -1 -2\n" : "");
        }
    }
    return file;
}

static void boxes_spheres_and_capsules_become_those_primitives(void **state) {
    (void)state;
    const char *box = "o UBX_a_01\nv 0 0 0\nv 3 4 0\nv -8 6 0\nv -5 10 0\nv 0 0 2\nv 3 4 2\nv -8 6 2\nv -5 10 2\n"
                      "f -8 -6 -5 -7\nf -4 -3 -1 -2\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -4 -2 -6\nf -7 -5 -1 -3\n";
    tb_import_source source = {.content =
                                   TEXT("%s%s%s%s", piece("o a", 0), box, capsule("USP_a", 0), capsule("UCP_a", 2))};
    options = (tb_msg_ImportOptions){.dynamic = true, .has_tolerance = true, .tolerance = 0.1f};
    assert_true(tb_cook_file(&source, &options, NULL, (tb_warnings){0}, (tb_progress){0}, &arena, &scene, &error));
    assert_int_equal(scene.meshes.items[0].cooked.count, 1);
    assert_int_equal(authored("a").colliders.count, 3);
    const tb_msg_Collider *made = authored("a").colliders.items;
    tb_vec3 half = TB_GET_VEC3(&made[0].shape.box, half_extents, tb_splat(0));
    assert_int_equal(made[0].which_shape, tb_msg_Collider_box_tag);
    assert_near(8 * half.x * half.y * half.z, 100, 1e-2);
    assert_vec3_near(TB_GET_VEC3(&made[0], position, half), tb_v3(-2.5f, 5, 1), 1e-4);
    assert_int_equal(made[1].which_shape, tb_msg_Collider_sphere_tag);
    assert_near(made[1].shape.sphere.radius, 1, 1e-3);
    assert_int_equal(made[2].which_shape, tb_msg_Collider_capsule_tag);
    assert_near(made[2].shape.capsule.radius, 1, 1e-2);
    assert_near(made[2].shape.capsule.half_height, 2, 1e-2);
    assert_vec3_near(TB_GET_VEC3(&made[2], position, half), tb_v3(5, 0, 0), 1e-2);
}

static void an_asset_keeps_the_primitives_that_were_named(void **state) {
    (void)state;
    tb_import_source source = {.content = TEXT("%s%s", piece("o a", 0), capsule("USP_a", 0))};
    assert_true(tb_cook_asset(&source, &options, NULL, (tb_warnings){0}, (tb_progress){0}, &arena, &scene, &error));
    const tb_msg_CookedCollision *cooked = scene.meshes.items[0].cooked.items;
    assert_int_equal(cooked->colliders.count, 1);
    assert_int_equal(cooked->colliders.items->which_shape, tb_msg_Collider_sphere_tag);
    assert_near(cooked->colliders.items->shape.sphere.radius, 1, 1e-3);
    assert_vec3_near(TB_GET_VEC3(cooked->colliders.items, position, tb_splat(0)), tb_v3(5, 0, 0), 1e-3);
}

static void each_solid_in_a_closed_proxy_is_a_collider(void **state) {
    (void)state;
    const char *file = tb_arena_format(&arena, "%s%s%s", piece("o a", 0), piece("o UCX_a", 2), piece("", 4));
    load(text(file));
    assert_int_equal(authored("a").colliders.count, 2);
    load(replaced(text(file), "UCX_a\n", "UCX_a\nv 9 0 0\nv 9 1 0\nv 9 0 1\nf -1 -2 -3\n"));
    assert_int_equal(authored("a").colliders.count, 1);
}

static void a_proxy_may_name_a_group_or_nothing(void **state) {
    (void)state;
    LOAD("{\"name\": \"Table\"" AT(5) OVER(1, 2) "}", NODE("top", ), NODE("leg", AT(1)), NODE("UCX_Table", AT(8)));
    assert_int_equal(scene.bodies.count, 1);
    assert_near(far_corner_of_hull(authored("Table").colliders.items).x, 4, 1e-6);
    assert_bounds(5, 0, 0, 7, 1, 1);

    LOAD(NODE("only", ), NODE("UCX_misspelt", ));
    assert_int_equal(authored("only").colliders.count, 1);

    LOAD(NODE("a", ), NODE("b", ), NODE("UCX_c_00", ), NODE("UCX_c_01", AT(1)));
    assert_contains(warnings, "\"UCX_c_00\" names no mesh");
    assert_int_equal(body_named("UCX_c_00")->colliders.count, 2);
    assert_null(body_named("UCX_c_00")->mesh);
}

static void every_format_with_names_has_proxies(void **state) {
    (void)state;
    const char *solid = (const char *)replaced(text(tetrahedron_stl), "my part", "part").data;
    const tb_bytes files[] = {
        TEXT("%s%s", piece("o part", 0), piece("o UCX_part", 0)),
        TEXT("g default\n%s%s", piece("g part", 0), piece("g group1 UCX_part_01", 0)),
        TEXT("%s%s%s", piece("o part\ng top", 0), piece("g legs", 0), piece("g UCX_part", 0)),
        TEXT("%s\n%s", solid, (const char *)replaced(text(solid), "part", "UCX_part").data),
        tetrahedron_opengex("GeometryNode $part {ObjectRef {ref {$shape}}}"
                            "GeometryNode {Name {string {\"UCX_part\"}} ObjectRef {ref {$shape}}}",
                            ""),
        replaced(tetrahedron_collada(), "</node>",
                 "</node><node id='c' name='UCX_part'><instance_geometry url='#g'/></node>"),
        replaced(tetrahedron_fbx(), "}\nConnections: {\n",
                 "Model: 3, \"Model::UCX_part_00\", \"Mesh\" {\n}\n}\nConnections: {\nC: \"OO\",3,0\nC: \"OO\",1,3\n"),
    };
    for (size_t i = 0; i < TB_COUNT(files); i++) {
        load(files[i]);
        assert_int_equal(scene.bodies.count, 1);
        assert_int_equal(authored("part").colliders.count, 1);
        assert_near(far_corner_of_hull(authored("part").colliders.items).x, 1, 1e-6);
    }
}

static void ground_lies_under_a_proxy_that_reaches_lower(void **state) {
    (void)state;
    options.ground = true;
    LOAD(NODE("a", ", \"scale\": [2, 2, 2]"), NODE("UCX_a", ", \"translation\": [0, -3, 0]"));
    assert_near(body_named("ground")->colliders.items[0].shape.plane.offset, -3, 1e-6);
}

static void godot_suffixes_choose_the_type_and_the_collision(void **state) {
    (void)state;
    options.dynamic = true;
    LOAD(NODE("a-col", ), NODE("b_ConvCol.001", ), NODE("c-colonly", ", \"scale\": [3, 1, 1]"),
         NODE("d$convcolonly2", AT(7) ", \"scale\": [3, 1, 1]"), NODE("protocol", ), NODE("e-noimp", OVER(6)),
         NODE("under", ), NODE("c", ));
    assert_int_equal(scene.bodies.count, 6);
    for (size_t i = 0; i < scene.bodies.count; i++) {
        assert_int_equal(scene.bodies.items[i].type, i == 4 ? tb_msg_Body_Type_DYNAMIC : tb_msg_Body_Type_STATIC);
        assert_int_equal(scene.bodies.items[i].mesh == NULL, i == 2 || i == 3);
    }
    assert_int_equal(body_named("a-col")->collision.mode, tb_msg_Collision_Mode_MESH);
    assert_int_equal(body_named("b_ConvCol.001")->collision.mode, tb_msg_Collision_Mode_HULL);
    assert_int_equal(body_named("c")->collision.mode, tb_msg_Collision_Mode_NONE);
    assert_near(reach_of(body_named("c-colonly")->colliders.items[0].shape.triangle_mesh.mesh), 3, 1e-9);
    assert_near(far_corner_of_hull(body_named("d$convcolonly2")->colliders.items).x, 3, 1e-6);
}

static void a_rigid_node_is_dynamic_and_carries_its_descendants(void **state) {
    (void)state;
    LOAD(NODE("cart-rigid", AT(10) OVER(1, 2, 3)), NODE("flag", AT(1)), NODE("hull-convcolonly", AT(2)),
         NODE("load-rigid", AT(3)), NODE("wall", ));
    assert_int_equal(scene.bodies.count, 3);
    assert_int_equal(body_named("cart-rigid")->type, tb_msg_Body_Type_DYNAMIC);
    assert_int_equal(body_named("load-rigid")->type, tb_msg_Body_Type_DYNAMIC);
    assert_int_equal(body_named("wall")->type, tb_msg_Body_Type_STATIC);
    assert_near(reach_of(body_named("cart-rigid")->mesh), 2, 1e-9);
    assert_int_equal(authored("cart-rigid").colliders.count, 1);
    assert_near(far_corner_of_hull(authored("cart-rigid").colliders.items).x, 3, 1e-6);
}

static void assert_levels(const char *body, size_t count, const double *reaches) {
    const tb_msg_Mesh *mesh = mesh_named(body_named(body)->mesh);
    assert_int_equal(mesh->lods.count, count);
    for (size_t i = 0; i < count; i++) {
        assert_near(reach_of(mesh->lods.items[i]), reaches[i], 1e-6);
    }
}

static void named_levels_of_detail_are_one_body(void **state) {
    (void)state;
    options.lod = 2;
    load(TEXT("%s%s%s%s", piece("o a_LOD2", 2), piece("o a_LOD0", 0), piece("o a_lod1", 1), piece("o b_LOD1", 0)));
    assert_int_equal(scene.bodies.count, 2);
    assert_levels("a_LOD0", 2, (const double[]){2, 3});
    assert_int_equal(body_named("a_LOD0")->collision.lod, 2);
}

#define LEVELS(...) ", \"extensions\": {\"MSFT_lod\": {\"ids\": [" #__VA_ARGS__ "]}}"

static void gltf_levels_of_detail_take_their_nodes_place(void **state) {
    (void)state;
    LOAD("{\"scale\": [4, 4, 4]" OVER(1) "}", NODE("a", AT(1) LEVELS(3, 2, 4)), NODE("low", AT(3)), NODE("mid", AT(2)),
         "{}");
    assert_int_equal(scene.bodies.count, 1);
    assert_levels("a", 2, (const double[]){2, 3});

    LOAD("{\"name\": \"group\"" OVER(1) LEVELS(2) "}", NODE("a", ), "{\"name\": \"far\"" OVER(3) "}", NODE("b", AT(5)));
    assert_int_equal(scene.bodies.count, 1);
    assert_levels("a", 1, (const double[]){6});
    assert_refused(tetrahedron_glb("{\"children\": [1]}, " NODE("a", LEVELS(9))), "index 9 is out of range");
    assert_refused(tetrahedron_glb(NODE("a", LEVELS(0))), "cycle");
}

static void opengex_levels_of_detail_are_sorted_and_take_the_files_unit(void **state) {
    (void)state;
    const char *levels = "Mesh (lod = 5) {VertexArray (attrib = \"position\") {f[3] {{9,0,0}, {0,9,0}, {0,0,9}}}}"
                         "Mesh (lod = 1) {VertexArray (attrib = \"position\") {f[3] {{4,0,0}, {0,4,0}, {0,0,4}}}}";
    load(tetrahedron_opengex("Metric (key = \"distance\") {f {2}} GeometryNode $a {ObjectRef {ref {$shape}}}", levels));
    assert_levels("a", 2, (const double[]){8, 18});
}

static void a_mesh_file_brings_its_proxies_and_levels(void **state) {
    (void)state;
    const char *json =
        "{\"meshes\": [{\"name\": \"m\", \"file\": \"m.obj\"}], \"bodies\": [{\"name\": \"a\", \"mesh\": \"m\"}]}";
    tb_bytes file = TEXT("%s%s%s%s", piece("o a", 0), piece("o a_LOD1", 4), piece("o UCX_a", 6), piece("o bare", 1));
    load(zip_of((zip_member[]){{"scene.json", text(json)}, {"m.obj", file}, {0}}));
    assert_bounds(0, 0, 0, 2, 1, 1);
    assert_levels("a", 1, (const double[]){5});
    assert_int_equal(authored("a").colliders.count, 2);
    assert_near(far_corner_of_hull(authored("a").colliders.items).x, 7, 1e-6);
    assert_near(reach_of(authored("a").colliders.items[1].shape.triangle_mesh.mesh), 2, 1e-9);

    load(zip_of((zip_member[]){{"scene.json", text(json)}, {"m.obj", text(piece("o level-colonly", 3))}, {0}}));
    assert_bounds(3, 0, 0, 4, 1, 1);
}

static const char *random_node(uint64_t *seed, const int *parents, int index, int count) {
    static const char *const names[] = {"a",       "b",      "a.001",  "UCX_a",     "UBX_b_01",      "USP_",
                                        "a-col",   "a_LOD0", "a_LOD1", "a-colonly", "b-convcolonly", "a-rigid",
                                        "a-noimp", ""};
    const char *children = "";
    for (int i = index + 1; i < count; i++) {
        children =
            parents[i] != index ? children : tb_arena_format(&arena, "%s%s%d", children, *children ? "," : "", i);
    }
    uint64_t bits = random_bits(seed);
    const char *levels = bits % 8 ? "" : tb_arena_format(&arena, "%d", (int)(random_bits(seed) % (uint64_t)count));
    return tb_arena_format(&arena,
                           "{\"name\": \"%s\", \"children\": [%s], \"scale\": [%d, 1, 1], %s"
                           "\"extensions\": {\"MSFT_lod\": {\"ids\": [%s]}}}",
                           names[(bits >> 8) % TB_COUNT(names)], children, (int)(bits >> 16 & 7) - 2,
                           bits >> 24 & 3 ? "\"mesh\": 0," : "", levels);
}

static void any_tree_of_names_gives_a_scene_that_runs_or_an_error(void **state) {
    (void)state;
    const char *json = "{\"meshes\": [{\"name\": \"m\", \"file\": \"m.glb\"}], \"bodies\": [{\"mesh\": \"m\"}]}";
    uint64_t seed = 9;
    int loaded_count = 0;
    for (int trial = 0; trial < 400; trial++) {
        int parents[7];
        const char *nodes[8] = {0};
        for (int i = 0; i < 7; i++) {
            parents[i] = (int)(random_bits(&seed) % (uint64_t)(i + 3));
        }
        for (int i = 0; i < 7; i++) {
            nodes[i] = random_node(&seed, parents, i, 7);
        }
        tb_import_source source = {.content = tetrahedron_glb(joined(nodes))};
        if (trial % 2) {
            source.content = zip_of((zip_member[]){{"scene.json", text(json)}, {"m.glb", source.content}, {0}});
        }
        options = (tb_msg_ImportOptions){.ground = true, .lod = 1, .has_tolerance = true, .tolerance = 1};
        if (tb_cook_file(&source, &options, NULL, (tb_warnings){0}, (tb_progress){0}, &arena, &scene, &error)) {
            tb_simulation *simulation = tb_simulation_create(&scene, (tb_compute){.thread_count = 1}, &error);
            if (!simulation) {
                fail_msg("%s: %s", joined(nodes), error.message);
            }
            tb_simulation_destroy(simulation);
            loaded_count++;
        } else if (!strstr(error.message, "no faces") && !strstr(error.message, "cycle")) {
            assert_contains(error.message, "MSFT_lod");
        }
    }
    assert_true(loaded_count > 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        import_test(proxies_find_their_mesh_by_name),
        import_test(copies_share_a_mesh_and_its_proxies),
        import_test(a_proxy_stays_where_it_was_modelled_under_any_transforms),
        import_test(boxes_spheres_and_capsules_become_those_primitives),
        import_test(an_asset_keeps_the_primitives_that_were_named),
        import_test(each_solid_in_a_closed_proxy_is_a_collider),
        import_test(a_proxy_may_name_a_group_or_nothing),
        import_test(every_format_with_names_has_proxies),
        import_test(ground_lies_under_a_proxy_that_reaches_lower),
        import_test(godot_suffixes_choose_the_type_and_the_collision),
        import_test(a_rigid_node_is_dynamic_and_carries_its_descendants),
        import_test(named_levels_of_detail_are_one_body),
        import_test(gltf_levels_of_detail_take_their_nodes_place),
        import_test(opengex_levels_of_detail_are_sorted_and_take_the_files_unit),
        import_test(a_mesh_file_brings_its_proxies_and_levels),
        import_test(any_tree_of_names_gives_a_scene_that_runs_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
