// glTF, and through it how any hierarchy of nodes becomes bodies.
#include "tests/unit/import/draco_grid.h"
#include "tests/unit/import/support.h"

#include <meshoptimizer.h>

static tb_bytes changed(const char *old, const char *new) {
    tb_bytes json = replaced(text(tetrahedron_gltf("{\"mesh\": 0}", NULL)), old, new);
    return glb_of((const char *)json.data, tetrahedron_buffer());
}

static void instances_share_a_mesh_and_keep_their_pivots(void **state) {
    (void)state;
    load(tetrahedron_glb(
        "{\"mesh\": 0, \"translation\": [5, 0, 0], \"children\": [1]}, {\"mesh\": 0, \"scale\": [-2, 1, 1]}"));
    assert_int_equal(scene.meshes.count, 1);
    const tb_msg_Body *mirrored = &scene.bodies.items[1];
    assert_int_equal(mirrored->type, tb_msg_Body_Type_STATIC);
    assert_near(mirrored->position[0], 5, 0);
    assert_near(mirrored->scale[0], -2, 0);
    assert_near(mirrored->rotation[3], 1, 0);
    assert_near(mirrored->color[1], 0.5, 1e-5);
    assert_bounds(3, 0, 0, 6, 1, 1);
}

static void any_hierarchy_puts_vertices_where_its_transforms_do(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int trial = 0; trial < 300; trial++) {
        tb_vec3 corners[4] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
        const char *nodes = "";
        double volume = 1.0 / 6;
        for (int level = 0; level <= trial % 3; level++) {
            tb_vec3 p = random_point(&seed, 2);
            tb_quat q = random_rotation(&seed);
            tb_vec3 s = random_point(&seed, 1);
            s = tb_add(s, tb_v3(copysignf(0.3f, s.x), copysignf(0.3f, s.y), copysignf(0.3f, s.z)));
            volume *= fabsf(s.x * s.y * s.z);
            const char *holds = level ? tb_arena_format(&arena, "\"children\": [%d]", level - 1) : "\"mesh\": 0";
            nodes = tb_arena_format(&arena,
                                    "%s%s{%s, \"translation\": [%.9g, %.9g, %.9g], \"scale\": [%.9g, %.9g, %.9g],"
                                    "\"rotation\": [%.9g, %.9g, %.9g, %.9g]}",
                                    nodes, level ? "," : "", holds, p.x, p.y, p.z, s.x, s.y, s.z, q.x, q.y, q.z, q.w);
            for (int i = 0; i < 4; i++) {
                corners[i] = tb_add(p, tb_rotate(q, tb_mul(s, corners[i])));
            }
        }
        load(tetrahedron_glb(nodes));
        tb_vec3 low = tb_min(tb_min(corners[0], corners[1]), tb_min(corners[2], corners[3]));
        tb_vec3 high = tb_max(tb_max(corners[0], corners[1]), tb_max(corners[2], corners[3]));
        assert_bounds(low.x, low.y, low.z, high.x, high.y, high.z);
        assert_near(measure().volume, volume, 1e-5);
        assert_near(scene.bodies.items[0].position[1], corners[0].y, 1e-5);
    }
}

static void a_node_scaled_to_zero_is_left_out_with_a_warning(void **state) {
    (void)state;
    load(tetrahedron_glb("{\"mesh\": 0}, {\"name\": \"hidden\", \"mesh\": 0, \"scale\": [1, 0, 1]}"));
    assert_int_equal(scene.bodies.count, 1);
    assert_contains(warnings, "\"hidden\" is left out: its scale is zero");
}

static void gpu_instances_are_bodies(void **state) {
    (void)state;
    load(tetrahedron_glb(
        "{\"mesh\": 0, \"extensions\": {\"EXT_mesh_gpu_instancing\": {\"attributes\": {\"TRANSLATION\": 0}}}}"));
    assert_int_equal(scene.bodies.count, 4);
    assert_bounds(0, 0, 0, 2, 2, 2);
}

static void quantized_interleaved_sparse_strips_and_fans_are_decoded(void **state) {
    (void)state;
    // A square's corners in strip order, each followed by padding; then one sparse index and its value.
    static const int16_t data[] = {0, 0, 0, 7, 32767, 0, 0, 7, 0, -32768, 0, 7, 9, 9, 9, 7, 3, 32767, -32767, 0};
    const char *json =
        "{\"asset\": {}, \"meshes\": [{\"primitives\": [{\"mode\": 5, \"attributes\": {\"POSITION\": 0}}]}],"
        "\"accessors\": [{\"bufferView\": 0, \"componentType\": 5122, \"normalized\": true, \"count\": 4, \"type\": "
        "\"VEC3\","
        "\"sparse\": {\"count\": 1, \"indices\": {\"bufferView\": 1, \"componentType\": 5123},"
        "\"values\": {\"bufferView\": 1, \"byteOffset\": 2}}}], \"buffers\": [{\"byteLength\": 40}],"
        "\"bufferViews\": [{\"buffer\": 0, \"byteLength\": 32, \"byteStride\": 8},"
        "{\"buffer\": 0, \"byteOffset\": 32, \"byteLength\": 8}]}";
    tb_bytes binary = {(const uint8_t *)data, sizeof data};
    load(glb_of(json, binary));
    assert_bounds(0, -1, 0, 1, 0, 0);
    assert_memory_equal(scene.meshes.items[0].indices.items, ((uint32_t[]){0, 1, 2, 2, 1, 3}), 24);
    load(glb_of((const char *)replaced(text(json), "\"mode\": 5", "\"mode\": 6").data, binary));
    assert_memory_equal(scene.meshes.items[0].indices.items, ((uint32_t[]){0, 1, 2, 0, 2, 3}), 24);
}

static void meshopt_views_are_decompressed(void **state) {
    (void)state;
    uint8_t binary[512] = {0};
    memcpy(binary, tetrahedron_buffer().data, 72);
    size_t size = meshopt_encodeVertexBuffer(binary + 72, sizeof binary - 72, binary, 4, 12);
    memset(binary, 0, 48);
    const char *view = tb_arena_format(
        &arena,
        "\"byteLength\": 48, \"extensions\": {\"EXT_meshopt_compression\": {\"buffer\": 0,"
        "\"byteOffset\": 72, \"byteLength\": %zu, \"byteStride\": 12, \"count\": 4, \"mode\": \"ATTRIBUTES\"}}",
        size);
    tb_bytes json = replaced(text(tetrahedron_gltf("{\"mesh\": 0}", NULL)), "\"byteLength\": 48", view);
    load(glb_of((const char *)json.data, (tb_bytes){binary, sizeof binary}));
    assert_near(measure().volume, 1.0 / 6, 1e-9);
    binary[72] = 0;
    assert_refused(glb_of((const char *)json.data, (tb_bytes){binary, sizeof binary}), "meshopt data is damaged");
}

// Only a part of the data is given if `share` is below 1.
static tb_bytes draco_glb(uint32_t side, int attribute, double share) {
    size_t size = 0;
    uint8_t *packed = encode_draco_grid(side, &size);
    size = (size_t)(share * (double)size);
    const char *json = tb_arena_format(
        &arena,
        "{\"asset\": {}, \"meshes\": [{\"primitives\": [{\"attributes\": {\"POSITION\": 0}, \"extensions\": "
        "{\"KHR_draco_mesh_compression\": {\"bufferView\": 0, \"attributes\": {\"POSITION\": %d}}}}]}],"
        "\"accessors\": [{\"componentType\": 5126, \"count\": %u, \"type\": \"VEC3\"}],"
        "\"bufferViews\": [{\"buffer\": 0, \"byteLength\": %zu}], \"buffers\": [{\"byteLength\": %zu}]}",
        attribute, (side + 1) * (side + 1), size, size);
    tb_bytes file = glb_of(json, (tb_bytes){packed, size});
    free(packed);
    return file;
}

static void draco_meshes_need_not_fit_short_indices(void **state) {
    (void)state;
    load(draco_glb(260, 7, 1));
    assert_int_equal(scene.meshes.items[0].vertices.count, 3 * 68121);
    assert_bounds(0, 0, 0, 260, 260, 0);
    assert_near(measure().area, 260 * 260, 1e-3);
}

static void damaged_draco_data_is_refused(void **state) {
    (void)state;
    assert_refused(draco_glb(4, 0, 1), "lacks the attribute");
    for (int tenths = 0; tenths < 10; tenths++) {
        assert_refused(draco_glb(4, 7, tenths / 10.0), "primitives[0]: its Draco data is damaged");
    }
}

static void only_unknown_extensions_that_may_change_shape_are_refused(void **state) {
    (void)state;
    load(changed("\"nodes\"", "\"extensionsRequired\": [\"KHR_lights_punctual\", \"EXT_texture_webp\"], \"nodes\""));
    assert_refused(changed("\"nodes\"", "\"extensionsRequired\": [\"ACME_voxels\"], \"nodes\""), "ACME_voxels");
}

static void every_index_and_range_is_checked(void **state) {
    (void)state;
    assert_refused(tetrahedron_glb("{\"mesh\": 1}"), "nodes[0]: index 1 is out of range: there are 1 meshes");
    assert_refused(tetrahedron_glb("{\"mesh\": 0, \"children\": [1]}, {\"children\": [0]}"), "cycle");
    assert_refused(tetrahedron_glb("{\"children\": [1]}, {\"mesh\": 0, \"children\": [1]}"), "cycle");
    assert_refused(tetrahedron_glb("{\"mesh\": 0, \"scale\": [1, null, 1]}"), "scale must be 3 finite numbers");
    assert_refused(changed("\"count\": 4", "\"count\": 3"), "index 3 is out of range: there are 3 vertices");
    assert_refused(changed("\"count\": 4", "\"count\": 4000000000"), "accessors[0]: its 4000000000 elements run past");
    assert_refused(changed("\"byteOffset\": 48", "\"byteOffset\": 52"), "bufferViews[1]: its range");
    assert_refused(changed("\"byteLength\": 72", "\"byteLength\": 76"), "buffers[0]: it is cut short");
    assert_refused(changed("2.0", "1.0"), "only version 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        import_test(instances_share_a_mesh_and_keep_their_pivots),
        import_test(any_hierarchy_puts_vertices_where_its_transforms_do),
        import_test(a_node_scaled_to_zero_is_left_out_with_a_warning),
        import_test(gpu_instances_are_bodies),
        import_test(quantized_interleaved_sparse_strips_and_fans_are_decoded),
        import_test(meshopt_views_are_decompressed),
        import_test(draco_meshes_need_not_fit_short_indices),
        import_test(damaged_draco_data_is_refused),
        import_test(only_unknown_extensions_that_may_change_shape_are_refused),
        import_test(every_index_and_range_is_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
