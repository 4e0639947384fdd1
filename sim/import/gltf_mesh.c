// glTF meshes: the triangles of their primitives, and their colour.
#include "sim/import/draco.h"
#include "sim/import/faces.h"
#include "sim/import/gltf.h"

#include <math.h>

// Lower modes are points and lines.
enum {
    MODE_TRIANGLES = 4,
    MODE_STRIP = 5,
    MODE_FAN = 6
};

// Without `indices`, the vertices are used in order.
static bool add_faces(tb_reader *reader, tb_topology topology, tb_gltf_values positions, tb_gltf_values indices,
                      tb_model_mesh *mesh) {
    size_t first = mesh->vertices.count / 3;
    size_t count = indices.numbers ? indices.count : positions.count;
    uint32_t *corners = TB_NEW_RAW(reader->scratch, uint32_t, count);
    if (!corners || first + positions.count >= TB_NONE ||
        !tb_reserve_in(reader->scratch, &mesh->vertices, 3 * (first + positions.count)) ||
        !tb_reserve_in(reader->scratch, &mesh->indices, mesh->indices.count + count)) {
        return tb_fail_memory(reader->error);
    }
    for (size_t i = 0; i < 3 * positions.count; i++) {
        mesh->vertices.items[mesh->vertices.count++] = positions.numbers[i];
    }
    for (size_t i = 0; i < count; i++) {
        double index = indices.numbers ? indices.numbers[i] : (double)i;
        if (index < 0 || index >= (double)positions.count || index != floor(index)) {
            return tb_refuse(reader, "index %.17g is out of range: there are %zu vertices", index, positions.count);
        }
        corners[i] = (uint32_t)(first + (size_t)index);
    }
    return tb_add_faces(reader, mesh, topology, corners, count);
}

// The decoder gives triangles even where the primitive's mode is a strip.
static bool add_draco(tb_gltf *gltf, const cJSON *draco, const cJSON *position_accessor, tb_model_mesh *mesh) {
    tb_bytes packed;
    size_t stride = 0;
    size_t attribute = 0;
    uint32_t accessor = 0;
    if (!tb_gltf_view(gltf, draco, &packed, &stride) ||
        !tb_gltf_size(gltf, tb_gltf_member(draco, "attributes"), "POSITION", &attribute) ||
        !tb_gltf_index(gltf, position_accessor, &gltf->accessors, &accessor)) {
        return false;
    }
    bool normalized = cJSON_IsTrue(tb_gltf_member(gltf->accessors.items[accessor], "normalized"));
    tb_draco_mesh decoded;
    tb_decode_draco(packed.data, packed.size, (uint32_t)attribute, normalized, &decoded);
    bool done = decoded.lacks_memory ? tb_fail_memory(gltf->reader->error)
                : *decoded.failure
                    ? tb_refuse(gltf->reader, "its Draco data is damaged: %s", decoded.failure)
                    : add_faces(gltf->reader, TB_TRIANGLES, (tb_gltf_values){decoded.positions, decoded.vertex_count},
                                (tb_gltf_values){decoded.indices, decoded.index_count}, mesh);
    free(decoded.positions);
    free(decoded.indices);
    return done;
}

static bool add_primitive(tb_gltf *gltf, const cJSON *primitive, tb_model_mesh *mesh) {
    const cJSON *position_accessor = tb_gltf_member(tb_gltf_member(primitive, "attributes"), "POSITION");
    const cJSON *index_accessor = tb_gltf_member(primitive, "indices");
    size_t mode = MODE_TRIANGLES;
    if (!tb_gltf_size(gltf, primitive, "mode", &mode)) {
        return false;
    }
    if (mode > MODE_FAN) {
        return tb_refuse(gltf->reader, "unknown mode %zu", mode);
    }
    if (mode < MODE_TRIANGLES || !position_accessor) {
        return true;
    }
    const cJSON *draco = tb_gltf_extension(primitive, "KHR_draco_mesh_compression");
    if (draco) {
        return add_draco(gltf, draco, position_accessor, mesh);
    }
    tb_topology topology = mode == MODE_FAN ? TB_TRIANGLE_FAN : mode == MODE_STRIP ? TB_TRIANGLE_STRIP : TB_TRIANGLES;
    tb_gltf_values positions = {0};
    tb_gltf_values indices = {0};
    bool done = tb_gltf_read_accessor(gltf, position_accessor, 3, &positions) &&
                (!index_accessor || tb_gltf_read_accessor(gltf, index_accessor, 1, &indices)) &&
                add_faces(gltf->reader, topology, positions, indices, mesh);
    free(positions.numbers);
    free(indices.numbers);
    return done;
}

bool tb_gltf_mesh(tb_gltf *gltf, uint32_t index, uint32_t *model_mesh) {
    *model_mesh = gltf->model_mesh_of[index];
    if (*model_mesh != TB_NONE) {
        return true;
    }
    const cJSON *source = gltf->meshes.items[index];
    tb_model_mesh mesh = {0};
    tb_gltf_table primitives;
    if (!tb_reader_keep(gltf->reader, tb_gltf_text(source, "name", ""), &mesh.name) ||
        !tb_gltf_make_table(gltf, source, "primitives", &primitives)) {
        return tb_fail_at(gltf->reader->error, "meshes[%u]", index);
    }
    for (uint32_t i = 0; i < primitives.count; i++) {
        if (!add_primitive(gltf, primitives.items[i], &mesh)) {
            return tb_fail_at(gltf->reader->error, "meshes[%u].primitives[%u]", index, i);
        }
    }
    bool done = tb_model_add_mesh(gltf->reader, gltf->model, &mesh, model_mesh);
    gltf->model_mesh_of[index] = *model_mesh;
    return done;
}

tb_model_color tb_gltf_mesh_color(tb_gltf *gltf, uint32_t index) {
    const cJSON *primitive = NULL;
    cJSON_ArrayForEach (primitive, tb_gltf_member(gltf->meshes.items[index], "primitives")) {
        const cJSON *reference = tb_gltf_member(primitive, "material");
        uint32_t material = 0;
        // A broken material is no reason to refuse the geometry.
        if (reference && tb_gltf_index(gltf, reference, &gltf->materials, &material)) {
            const cJSON *surface = tb_gltf_member(gltf->materials.items[material], "pbrMetallicRoughness");
            double rgba[4] = {0};
            if (tb_gltf_member(surface, "baseColorFactor") &&
                tb_gltf_numbers(gltf, surface, "baseColorFactor", 4, rgba)) {
                return tb_color_from_linear(rgba);
            }
        }
    }
    return (tb_model_color){0};
}
