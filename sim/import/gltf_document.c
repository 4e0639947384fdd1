// A glTF file's container, its JSON and the extensions that it requires.
#include "proto/json_syntax.h"
#include "sim/import/formats.h"
#include "sim/import/gltf.h"

enum {
    GLB_HEADER = 12,
    CHUNK_HEADER = 8
};

bool tb_is_glb(tb_bytes content) {
    return tb_bytes_start_with(content, "glTF");
}

bool tb_is_gltf(const char *text) {
    static const char *const keys[] = {"asset",  "accessors",      "bufferViews", "buffers",
                                       "scenes", "extensionsUsed", NULL};
    return text[0] == '{' && tb_json_has_key(text, keys);
}

static bool split_glb(tb_gltf *gltf, tb_bytes *json) {
    tb_reader *reader = gltf->reader;
    const uint8_t *file = reader->content.data;
    if (reader->content.size < GLB_HEADER + CHUNK_HEADER) {
        return tb_refuse(reader, "the GLB is cut short inside its header");
    }
    unsigned version = (unsigned)tb_little_endian(file + 4, 4);
    size_t size = tb_little_endian(file + 8, 4);
    if (version != 2) {
        return tb_fail(reader->error, TB_UNSUPPORTED, "this is GLB version %u; only version 2 is read", version);
    }
    if (size > reader->content.size) {
        return tb_refuse(reader, "the GLB is cut short: it has %zu of its %zu bytes", reader->content.size, size);
    }
    *json = (tb_bytes){0};
    for (size_t at = GLB_HEADER; at + CHUNK_HEADER <= size;) {
        tb_bytes chunk = {file + at + CHUNK_HEADER, tb_little_endian(file + at, 4)};
        if (chunk.size > size - at - CHUNK_HEADER) {
            return tb_refuse(reader, "the chunk at byte %zu runs past the end of the GLB", at);
        }
        if (!json->data && memcmp(file + at + 4, "JSON", 4) == 0) {
            *json = chunk;
        } else if (!gltf->binary_chunk.data && memcmp(file + at + 4, "BIN", 4) == 0) {
            gltf->binary_chunk = chunk;
        }
        at += CHUNK_HEADER + chunk.size;
    }
    // The padding should be spaces, but some exporters use zeros.
    while (json->size > 0 && json->data[json->size - 1] == 0) {
        json->size--;
    }
    return json->data || tb_refuse(reader, "the GLB has no JSON chunk");
}

static bool has_prefix_in(const char *name, const char *const *prefixes) {
    while (*prefixes && strncmp(name, *prefixes, strlen(*prefixes)) != 0) {
        prefixes++;
    }
    return *prefixes != NULL;
}

static bool check_required_extensions(tb_gltf *gltf) {
    static const char *const understood[] = {
        "KHR_mesh_quantization",      "EXT_meshopt_compression", "KHR_meshopt_compression",
        "KHR_draco_mesh_compression", "EXT_mesh_gpu_instancing", "KHR_physics_rigid_bodies",
        "KHR_implicit_shapes",        "KHR_collision_shapes",    NULL,
    };
    // What follows the vendor's prefix in the names of extensions that change no shape.
    static const char *const only_looks[] = {
        "_material", "_texture", "_light", "_technique",     "_animation",   "_audio", "_xmp",
        "_node_",    "_packing", "_lod",   "_interactivity", "_environment", NULL,
    };
    const cJSON *required = NULL;
    cJSON_ArrayForEach (required, tb_gltf_member(gltf->root, "extensionsRequired")) {
        const char *name = cJSON_IsString(required) ? required->valuestring : "";
        if (!has_prefix_in(name, understood) && !has_prefix_in(name + strcspn(name, "_"), only_looks)) {
            return tb_fail(gltf->reader->error, TB_UNSUPPORTED, "it requires the extension \"%s\", which is not read",
                           name);
        }
    }
    return true;
}

static bool check_version(tb_gltf *gltf) {
    const cJSON *asset = tb_gltf_member(gltf->root, "asset");
    const char *version = tb_gltf_text(asset, "version", "2.0");
    if (!asset) {
        return tb_refuse(gltf->reader, "it has no \"asset\", which every glTF file needs");
    }
    return version[0] == '2' ||
           tb_fail(gltf->reader->error, TB_UNSUPPORTED, "this is glTF %s; only version 2 is read", version);
}

static uint32_t *unset_indices(tb_arena *arena, size_t count) {
    uint32_t *indices = TB_NEW(arena, uint32_t, count);
    for (size_t i = 0; indices && i < count; i++) {
        indices[i] = TB_NONE;
    }
    return indices;
}

bool tb_gltf_open(tb_gltf *gltf) {
    tb_reader *reader = gltf->reader;
    tb_bytes json = reader->content;
    if (tb_is_glb(reader->content) && !split_glb(gltf, &json)) {
        return false;
    }
    gltf->root = tb_parse_json(json, reader->scratch, reader->error);
    if (!gltf->root || !check_version(gltf) || !check_required_extensions(gltf)) {
        return false;
    }
    const struct {
        const char *name;
        tb_gltf_table *table;
    } tables[] = {
        {"scenes", &gltf->scenes},       {"nodes", &gltf->nodes},         {"meshes", &gltf->meshes},
        {"materials", &gltf->materials}, {"accessors", &gltf->accessors}, {"bufferViews", &gltf->views},
        {"buffers", &gltf->buffers},
    };
    for (size_t i = 0; i < TB_COUNT(tables); i++) {
        if (!tb_gltf_make_table(gltf, gltf->root, tables[i].name, tables[i].table)) {
            return false;
        }
    }
    gltf->buffer_bytes = TB_NEW(reader->scratch, tb_bytes, gltf->buffers.count);
    gltf->view_bytes = TB_NEW(reader->scratch, tb_bytes, gltf->views.count);
    gltf->model_mesh_of = unset_indices(reader->scratch, gltf->meshes.count);
    gltf->model_node_of = unset_indices(reader->scratch, gltf->nodes.count);
    return (gltf->buffer_bytes && gltf->view_bytes && gltf->model_mesh_of && gltf->model_node_of) ||
           tb_fail_memory(reader->error);
}
