// A glTF file's container, its JSON and the extensions that it requires.
#include "proto/json_syntax.h"
#include "sim/import/formats.h"
#include "sim/import/gltf.h"

#include <math.h>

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

const cJSON *tb_gltf_member(const cJSON *object, const char *key) {
    const cJSON *member = cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(member) ? NULL : member;
}

const cJSON *tb_gltf_extension(const cJSON *object, const char *name) {
    return tb_gltf_member(tb_gltf_member(object, "extensions"), name);
}

const char *tb_gltf_text(const cJSON *object, const char *key, const char *fallback) {
    const char *text = cJSON_GetStringValue(tb_gltf_member(object, key));
    return text ? text : fallback;
}

bool tb_gltf_make_table(tb_gltf *gltf, const cJSON *object, const char *name, tb_gltf_table *table) {
    const cJSON *array = tb_gltf_member(object, name);
    if (array && !cJSON_IsArray(array)) {
        return tb_refuse(gltf->reader, "%s must be an array", name);
    }
    *table = (tb_gltf_table){name, TB_NEW(gltf->reader->scratch, const cJSON *, (size_t)cJSON_GetArraySize(array)), 0};
    if (!table->items) {
        return tb_fail_memory(gltf->reader->error);
    }
    for (const cJSON *item = array ? array->child : NULL; item; item = item->next) {
        if (!cJSON_IsObject(item)) {
            return tb_refuse(gltf->reader, "%s[%u] must be an object", name, table->count);
        }
        table->items[table->count++] = item;
    }
    return true;
}

static bool is_size(const cJSON *value) {
    double number = cJSON_GetNumberValue(value);
    return number >= 0 && number <= UINT32_MAX && number == floor(number);
}

bool tb_gltf_index(tb_gltf *gltf, const cJSON *value, const tb_gltf_table *table, uint32_t *index) {
    if (!cJSON_IsNumber(value)) {
        return tb_refuse(gltf->reader, "an index into %s is missing or is not a number", table->name);
    }
    if (!is_size(value) || value->valuedouble >= table->count) {
        return tb_refuse(gltf->reader, "index %.17g is out of range: there are %u %s", value->valuedouble, table->count,
                         table->name);
    }
    *index = (uint32_t)value->valuedouble;
    return true;
}

bool tb_gltf_size(tb_gltf *gltf, const cJSON *object, const char *key, size_t *size) {
    const cJSON *value = tb_gltf_member(object, key);
    if (value && !is_size(value)) {
        return tb_refuse(gltf->reader, "%s must be a whole number from 0 to %u", key, UINT32_MAX);
    }
    *size = value ? (size_t)value->valuedouble : *size;
    return true;
}

bool tb_gltf_numbers(tb_gltf *gltf, const cJSON *object, const char *key, int count, double *numbers) {
    const cJSON *array = tb_gltf_member(object, key);
    if (!array) {
        return true;
    }
    bool valid = cJSON_IsArray(array) && cJSON_GetArraySize(array) == count;
    for (const cJSON *item = array->child; valid && item; item = item->next) {
        *numbers = cJSON_GetNumberValue(item);
        valid = isfinite(*numbers++);
    }
    return valid || tb_refuse(gltf->reader, "%s must be %d finite numbers", key, count);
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
