// glTF meshes: the triangles of their primitives, and their colour.
#include "sim/import/assimp.h"
#include "sim/import/faces.h"
#include "sim/import/gltf.h"

#include <math.h>

enum {
    MODE_TRIANGLES = 4,
    MODE_STRIP = 5,
    MODE_FAN = 6
}; // lower modes are points and lines

enum {
    UNSIGNED_SHORT = 5123,
    UNSIGNED_INT = 5125
};

// Assimp 5.2 loses Draco's indices if it is asked for them as 32 bits, so it is asked for 16 wherever they suffice.
enum {
    MOST_SHORT_INDICES = 1 << 16
};

// Assimp decodes Draco only inside a glTF file, and would refuse or misplace much else in the user's. So it is given
// a file of our own making, with this one primitive and no other reference.
static bool wrap_draco(tb_reader *reader, tb_bytes packed, size_t attribute, size_t vertex_count, size_t index_count,
                       tb_bytes *glb) {
    int index_type = vertex_count <= MOST_SHORT_INDICES ? UNSIGNED_SHORT : UNSIGNED_INT;
    const char *json = tb_arena_format(
        reader->scratch,
        "{\"asset\":{\"version\":\"2.0\"},\"extensionsUsed\":[\"KHR_draco_mesh_compression\"],"
        "\"extensionsRequired\":[\"KHR_draco_mesh_compression\"],\"scene\":0,\"scenes\":[{\"nodes\":[0]}],"
        "\"nodes\":[{\"mesh\":0}],\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"indices\":1,"
        "\"extensions\":{\"KHR_draco_mesh_compression\":{\"bufferView\":0,\"attributes\":{\"POSITION\":%zu}}}}]}],"
        "\"accessors\":[{\"type\":\"VEC3\",\"componentType\":5126,\"count\":%zu},"
        "{\"type\":\"SCALAR\",\"componentType\":%d,\"count\":%zu}],"
        "\"bufferViews\":[{\"buffer\":0,\"byteLength\":%zu}],\"buffers\":[{\"byteLength\":%zu}]}   ",
        attribute, vertex_count, index_type, index_count, packed.size, packed.size);
    size_t json_size = json ? strlen(json) / 4 * 4 : 0;
    size_t binary_size = (packed.size + 3) / 4 * 4;
    size_t size = 28 + json_size + binary_size;
    uint8_t *file = json ? TB_NEW(reader->scratch, uint8_t, size) : NULL;
    if (!file) {
        return tb_fail_memory(reader->error);
    }
    const struct {
        size_t at, value;
    } words[] = {
        {0, 0x46546C67},
        {4, 2},
        {8, size},
        {12, json_size},
        {16, 0x4E4F534A},
        {20 + json_size, binary_size},
        {24 + json_size, 0x004E4942},
    };
    for (size_t i = 0; i < 4 * TB_COUNT(words); i++) {
        file[words[i / 4].at + i % 4] = (uint8_t)(words[i / 4].value >> 8 * (i % 4));
    }
    memcpy(file + 20, json, json_size); // NOLINT(bugprone-not-null-terminated-result): a chunk has no NUL
    memcpy(file + 28 + json_size, packed.data, packed.size);
    *glb = (tb_bytes){file, size};
    return true;
}

static bool decode_draco(tb_reader *reader, tb_bytes glb, size_t vertex_count, tb_model_mesh *mesh) {
    if (tb_assimp_add_triangles(reader, glb, "glb", mesh)) {
        return true;
    }
    if (vertex_count > MOST_SHORT_INDICES) {
        return tb_fail_at(reader->error,
                          "Draco (with over %d vertices it needs a newer Assimp than 5.2; or export without it)",
                          MOST_SHORT_INDICES);
    }
    return tb_fail_at(reader->error, "Draco");
}

static bool count_elements(tb_gltf *gltf, const cJSON *reference, size_t *count) {
    uint32_t index = 0;
    return tb_gltf_index(gltf, reference, &gltf->accessors, &index) &&
           tb_gltf_size(gltf, gltf->accessors.items[index], "count", count);
}

static bool add_draco(tb_gltf *gltf, const cJSON *draco, const cJSON *positions, const cJSON *indices,
                      tb_model_mesh *mesh) {
    tb_bytes packed;
    tb_bytes glb;
    size_t stride = 0;
    size_t attribute = 0;
    size_t vertex_count = 0;
    size_t index_count = 0;
    return tb_gltf_view(gltf, draco, &packed, &stride) &&
           tb_gltf_size(gltf, tb_gltf_member(draco, "attributes"), "POSITION", &attribute) &&
           count_elements(gltf, positions, &vertex_count) && count_elements(gltf, indices, &index_count) &&
           wrap_draco(gltf->reader, packed, attribute, vertex_count, index_count, &glb) &&
           decode_draco(gltf->reader, glb, vertex_count, mesh);
}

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
        return add_draco(gltf, draco, position_accessor, index_accessor, mesh);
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
