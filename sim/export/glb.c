// A GLB file is a header of three 32-bit words (magic, version, size), then chunks that each start with two (size,
// type) and are padded to whole words: the JSON, and the buffer if there is one. All is little-endian.
#include "sim/export/glb.h"

#include "proto/decimal.h"
#include "sim/import/gltf_extras.h"
#include "sim/import/gltf_physics.h"

enum {
    UNSIGNED_INT = 5125,
    FLOAT = 5126
};

static const struct {
    const char *key;
    const char *extension; // NULL for the root's own
} table_places[TB_GLB_TABLE_COUNT] = {
    [TB_GLB_SCENES] = {"scenes", NULL},
    [TB_GLB_NODES] = {"nodes", NULL},
    [TB_GLB_MESHES] = {"meshes", NULL},
    [TB_GLB_MATERIALS] = {"materials", NULL},
    [TB_GLB_ACCESSORS] = {"accessors", NULL},
    [TB_GLB_VIEWS] = {"bufferViews", NULL},
    [TB_GLB_BUFFERS] = {"buffers", NULL},
    [TB_GLB_SHAPES] = {"shapes", "KHR_implicit_shapes"},
    [TB_GLB_PHYSICS_MATERIALS] = {"physicsMaterials", TB_GLTF_PHYSICS},
    [TB_GLB_FILTERS] = {"collisionFilters", TB_GLTF_PHYSICS},
    [TB_GLB_JOINTS] = {"physicsJoints", TB_GLTF_PHYSICS},
};

static cJSON *put(tb_glb *glb, cJSON *parent, const char *key, cJSON *value) {
    if (key ? cJSON_AddItemToObjectCS(parent, key, value) : cJSON_AddItemToArray(parent, value)) {
        return value;
    }
    cJSON_Delete(value);
    glb->failed = true;
    return NULL;
}

void tb_glb_flag(tb_glb *glb, cJSON *parent, const char *key, bool flag) {
    put(glb, parent, key, cJSON_CreateBool(flag));
}

void tb_glb_whole(tb_glb *glb, cJSON *parent, const char *key, size_t number) {
    char text[TB_DECIMAL_SIZE + 1];
    text[tb_format_unsigned(number, text)] = '\0';
    put(glb, parent, key, cJSON_CreateRaw(text));
}

void tb_glb_float(tb_glb *glb, cJSON *parent, const char *key, float number) {
    char text[TB_DECIMAL_SIZE + 1];
    text[tb_format_float(number, text)] = '\0';
    put(glb, parent, key, cJSON_CreateRaw(text));
}

void tb_glb_floats(tb_glb *glb, cJSON *parent, const char *key, const float *numbers, size_t count) {
    cJSON *list = tb_glb_list(glb, parent, key);
    for (size_t i = 0; i < count; i++) {
        tb_glb_float(glb, list, NULL, numbers[i]);
    }
}

void tb_glb_vector(tb_glb *glb, cJSON *parent, const char *key, tb_vec3 vector) {
    tb_glb_floats(glb, parent, key, (const float[]){vector.x, vector.y, vector.z}, 3);
}

void tb_glb_rotation(tb_glb *glb, cJSON *parent, const char *key, tb_quat rotation) {
    float parts[] = {rotation.x, rotation.y, rotation.z, rotation.w};
    for (size_t i = 0; i < TB_COUNT(parts); i++) {
        parts[i] = tb_maxf(-1, tb_minf(parts[i], 1)); // the schema allows not even a rounding error more
    }
    tb_glb_floats(glb, parent, key, parts, TB_COUNT(parts));
}

void tb_glb_text(tb_glb *glb, cJSON *parent, const char *key, const char *text) {
    if (text) {
        put(glb, parent, key, cJSON_CreateString(text));
    }
}

cJSON *tb_glb_object(tb_glb *glb, cJSON *parent, const char *key) {
    cJSON *member = cJSON_GetObjectItemCaseSensitive(parent, key);
    return member ? member : put(glb, parent, key, cJSON_CreateObject());
}

cJSON *tb_glb_list(tb_glb *glb, cJSON *parent, const char *key) {
    cJSON *member = cJSON_GetObjectItemCaseSensitive(parent, key);
    return member ? member : put(glb, parent, key, cJSON_CreateArray());
}

cJSON *tb_glb_extension(tb_glb *glb, cJSON *owner, const char *name) {
    cJSON *used = tb_glb_list(glb, glb->root, "extensionsUsed");
    const cJSON *listed = used ? used->child : NULL;
    while (listed && strcmp(listed->valuestring, name) != 0) {
        listed = listed->next;
    }
    if (!listed) {
        tb_glb_text(glb, used, NULL, name);
    }
    return tb_glb_object(glb, tb_glb_object(glb, owner, "extensions"), name);
}

void tb_glb_extras(tb_glb *glb, cJSON *owner, const tb_message_type *type, const void *message) {
    tb_arena scratch = {0};
    tb_bytes text;
    if (!tb_encode_json(type, message, TB_JSON_SPARSE, &scratch, &text, NULL)) {
        glb->failed = true;
    } else if (text.size > strlen("{}")) {
        put(glb, tb_glb_object(glb, owner, "extras"), TB_GLTF_EXTRAS, cJSON_CreateRaw((const char *)text.data));
    }
    tb_arena_free(&scratch);
}

cJSON *tb_glb_node(tb_glb *glb, const char *name, tb_transform pose, tb_vec3 scale) {
    cJSON *node = cJSON_CreateObject();
    tb_glb_text(glb, node, "name", name);
    if (!tb_is_zero(pose.position)) {
        tb_glb_vector(glb, node, "translation", pose.position);
    }
    if (!tb_is_zero(tb_quat_vector(pose.rotation))) {
        tb_glb_rotation(glb, node, "rotation", pose.rotation);
    }
    if (!tb_is_zero(tb_sub(scale, tb_splat(1)))) {
        tb_glb_vector(glb, node, "scale", scale);
    }
    return node;
}

static uint32_t add_entry(tb_glb *glb, tb_glb_table table, cJSON *entry, bool is_shared) {
    char *text = cJSON_PrintUnformatted(entry);
    cJSON_Delete(entry);
    tb_table *shared = &glb->tables[table].shared;
    const uint32_t *known = is_shared ? tb_table_get(shared, tb_name_key(text)) : NULL;
    const cJSON *added = known ? NULL : put(glb, glb->tables[table].entries, NULL, cJSON_CreateRaw(text));
    cJSON_free(text);
    if (!added) {
        return known ? *known : 0;
    }
    uint32_t index = glb->tables[table].count++;
    if (is_shared) {
        uint32_t *kept = tb_arena_copy(&glb->arena, &index, sizeof index);
        glb->failed |= !kept || !tb_table_set(shared, tb_name_key(added->valuestring), kept);
    }
    return index;
}

uint32_t tb_glb_append(tb_glb *glb, tb_glb_table table, cJSON *entry) {
    return add_entry(glb, table, entry, false);
}

uint32_t tb_glb_share(tb_glb *glb, tb_glb_table table, cJSON *entry) {
    return add_entry(glb, table, entry, true);
}

// Both kinds of component are a word long, so every view stays aligned. NULL `words` are only promised.
static cJSON *start_accessor(tb_glb *glb, const void *words, size_t count, size_t width, tb_glb_target target) {
    static const char *const types[] = {NULL, "SCALAR", "VEC2", "VEC3", "VEC4"};
    size_t size = count * width * sizeof(uint32_t);
    cJSON *view = cJSON_CreateObject();
    tb_glb_whole(glb, view, "buffer", 0);
    tb_glb_whole(glb, view, "byteOffset", glb->buffer.count + glb->promised);
    tb_glb_whole(glb, view, "byteLength", size);
    if (target != TB_GLB_NO_TARGET) {
        tb_glb_whole(glb, view, "target", target);
    }
    if (!words) {
        glb->promised += size;
    } else if (tb_reserve(&glb->buffer, glb->buffer.count + size)) {
        memcpy(glb->buffer.items + glb->buffer.count, words, size);
        glb->buffer.count += size;
    } else {
        glb->failed = true;
    }
    cJSON *accessor = cJSON_CreateObject();
    tb_glb_whole(glb, accessor, "bufferView", tb_glb_append(glb, TB_GLB_VIEWS, view));
    tb_glb_whole(glb, accessor, "count", count);
    tb_glb_text(glb, accessor, "type", types[width]);
    return accessor;
}

uint32_t tb_glb_add_floats(tb_glb *glb, const float *numbers, size_t count, size_t width, tb_glb_target target) {
    float least[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
    float most[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (size_t element = 0; element < count; element++) {
        for (size_t i = 0; i < width; i++) {
            least[i] = tb_minf(least[i], numbers[element * width + i]);
            most[i] = tb_maxf(most[i], numbers[element * width + i]);
        }
    }
    cJSON *accessor = start_accessor(glb, numbers, count, width, target);
    tb_glb_whole(glb, accessor, "componentType", FLOAT);
    tb_glb_floats(glb, accessor, "min", least, width);
    tb_glb_floats(glb, accessor, "max", most, width);
    return tb_glb_append(glb, TB_GLB_ACCESSORS, accessor);
}

uint32_t tb_glb_promise_floats(tb_glb *glb, size_t count, size_t width, const float span[2]) {
    cJSON *accessor = start_accessor(glb, NULL, count, width, TB_GLB_NO_TARGET);
    tb_glb_whole(glb, accessor, "componentType", FLOAT);
    if (span) {
        tb_glb_floats(glb, accessor, "min", &span[0], 1);
        tb_glb_floats(glb, accessor, "max", &span[1], 1);
    }
    return tb_glb_append(glb, TB_GLB_ACCESSORS, accessor);
}

uint32_t tb_glb_add_indices(tb_glb *glb, const uint32_t *indices, size_t count) {
    cJSON *accessor = start_accessor(glb, indices, count, 1, TB_GLB_INDICES);
    tb_glb_whole(glb, accessor, "componentType", UNSIGNED_INT);
    return tb_glb_append(glb, TB_GLB_ACCESSORS, accessor);
}

void tb_glb_init(tb_glb *glb) {
    *glb = (tb_glb){.root = cJSON_CreateObject()};
    cJSON *asset = tb_glb_object(glb, glb->root, "asset");
    tb_glb_text(glb, asset, "version", "2.0");
    tb_glb_text(glb, asset, "generator", "Tumble");
    for (int i = 0; i < TB_GLB_TABLE_COUNT; i++) {
        glb->tables[i].entries = cJSON_CreateArray();
    }
}

void tb_glb_free(tb_glb *glb) {
    for (int i = 0; i < TB_GLB_TABLE_COUNT; i++) {
        cJSON_Delete(glb->tables[i].entries);
        tb_table_free(&glb->tables[i].shared);
    }
    cJSON_Delete(glb->root);
    tb_array_free(&glb->buffer);
    tb_arena_free(&glb->arena);
}

// The specification allows neither an empty table nor an empty buffer.
static char *print_document(tb_glb *glb) {
    if (glb->buffer.count + glb->promised > 0) {
        cJSON *buffer = cJSON_CreateObject();
        tb_glb_whole(glb, buffer, "byteLength", glb->buffer.count + glb->promised);
        tb_glb_append(glb, TB_GLB_BUFFERS, buffer);
    }
    for (int i = 0; i < TB_GLB_TABLE_COUNT; i++) {
        if (glb->tables[i].count > 0) {
            const char *extension = table_places[i].extension;
            cJSON *owner = extension ? tb_glb_extension(glb, glb->root, extension) : glb->root;
            put(glb, owner, table_places[i].key, glb->tables[i].entries);
            glb->tables[i].entries = NULL;
        }
    }
    return glb->failed ? NULL : cJSON_PrintUnformatted(glb->root);
}

static void write_word(FILE *stream, size_t word) {
    for (int shift = 0; shift < 32; shift += 8) {
        fputc((uint8_t)(word >> shift), stream);
    }
}

static size_t padded(size_t size) {
    return (size + 3) / 4 * 4;
}

static size_t chunk_size(size_t size) {
    return size > 0 ? 8 + padded(size) : 0;
}

static void write_chunk(FILE *stream, const char type[4], tb_bytes content, size_t promised) {
    if (content.size + promised > 0) {
        write_word(stream, padded(content.size) + promised);
        fwrite(type, 1, 4, stream);
    }
    if (content.size > 0) {
        fwrite(content.data, 1, content.size, stream);
        fwrite("   ", 1, padded(content.size) - content.size, stream);
    }
}

bool tb_glb_write(tb_glb *glb, FILE *stream, tb_error *error) {
    char *text = print_document(glb);
    if (!text) {
        return tb_fail_memory(error);
    }
    tb_bytes json = tb_name_key(text);
    tb_bytes binary = {glb->buffer.items, glb->buffer.count};
    size_t size = 12 + chunk_size(json.size) + chunk_size(binary.size + glb->promised);
    bool fits = size <= UINT32_MAX;
    if (fits) {
        fputs("glTF", stream);
        write_word(stream, 2);
        write_word(stream, size);
        write_chunk(stream, "JSON", json, 0);
        write_chunk(stream, "BIN", binary, glb->promised);
    }
    cJSON_free(text);
    return fits || tb_fail(error, TB_TOO_LARGE, "it would take %zu bytes, and a GLB file holds under 4 GiB", size);
}
