// The parts of the glTF 2.0 reader: the document and its tables, the data behind accessors, and meshes.
#pragma once

#include "sim/import/model.h"

#include <cJSON.h>

// One of the document's arrays. cJSON keeps them as lists, which are too slow to index.
typedef struct tb_gltf_table {
    const char *name;
    const cJSON **items;
    uint32_t count;
} tb_gltf_table;

typedef struct tb_gltf {
    tb_reader *reader;
    tb_model *model;
    cJSON *root;
    tb_bytes binary_chunk; // of a GLB
    tb_gltf_table scenes, nodes, meshes, materials, accessors, views, buffers;
    // Each is loaded when it is first needed, so a file that only textures use may be missing.
    tb_bytes *buffer_bytes, *view_bytes;
    uint32_t *model_mesh_of; // for each of the document's meshes; TB_NONE until it is read
    uint32_t *model_node_of; // for each of its nodes; TB_NONE if it is not in the scene
} tb_gltf;

// gltf_document.c

// Parses JSON or GLB and builds the tables. Delete `root` even if this fails.
bool tb_gltf_open(tb_gltf *gltf);

// gltf_value.c. These take a NULL object as one with no members.

const cJSON *tb_gltf_member(const cJSON *object, const char *key);
const cJSON *tb_gltf_extension(const cJSON *object, const char *name);
const char *tb_gltf_text(const cJSON *object, const char *key, const char *fallback);

bool tb_gltf_make_table(tb_gltf *gltf, const cJSON *object, const char *name, tb_gltf_table *table);

// `value` must be an index into the table.
bool tb_gltf_index(tb_gltf *gltf, const cJSON *value, const tb_gltf_table *table, uint32_t *index);

// Each of these leaves its result as it was if the member is absent, and names the member in its error.
bool tb_gltf_size(tb_gltf *gltf, const cJSON *object, const char *key, size_t *size);
bool tb_gltf_numbers(tb_gltf *gltf, const cJSON *object, const char *key, int count, double *numbers);
bool tb_gltf_object(tb_gltf *gltf, const cJSON *object, const char *key, const cJSON **member);
bool tb_gltf_list(tb_gltf *gltf, const cJSON *object, const char *key, const cJSON **first_item);
bool tb_gltf_flag(tb_gltf *gltf, const cJSON *object, const char *key, bool *flag);
bool tb_gltf_number(tb_gltf *gltf, const cJSON *object, const char *key, float *number);
bool tb_gltf_amount(tb_gltf *gltf, const cJSON *object, const char *key, float *amount); // not negative

// The index of the member's text among `choices`, which end with NULL.
bool tb_gltf_choice(tb_gltf *gltf, const cJSON *object, const char *key, const char *const *choices, int *chosen);

// The member must be there, and be an index into the table.
bool tb_gltf_reference(tb_gltf *gltf, const cJSON *object, const char *key, const tb_gltf_table *table,
                       uint32_t *index);

// gltf.c

// From a node's frame to its parent's.
bool tb_gltf_transform(tb_gltf *gltf, const cJSON *node, tb_affine *local);

// gltf_accessor.c

// The bytes of the buffer view that the `bufferView` member of `user` names, decompressed.
bool tb_gltf_view(tb_gltf *gltf, const cJSON *user, tb_bytes *bytes, size_t *stride);

typedef struct tb_gltf_values {
    double *numbers; // finite; the caller frees them, even on failure
    size_t count;    // of elements
} tb_gltf_values;

// Reads the accessor that `reference` names, whose elements must each be `width` numbers.
bool tb_gltf_read_accessor(tb_gltf *gltf, const cJSON *reference, size_t width, tb_gltf_values *values);

// gltf_mesh.c

// The model's mesh for one of the document's, with all its primitives joined.
bool tb_gltf_mesh(tb_gltf *gltf, uint32_t index, uint32_t *model_mesh);

// The base colour of the mesh's first material that states one.
tb_model_color tb_gltf_mesh_color(tb_gltf *gltf, uint32_t index);
