// Builds a glTF 2.0 document and its buffer, and writes them as one GLB file.
//
// Running out of memory is remembered and reported by tb_glb_write, so no other call needs checking. Until then a
// value may be NULL, which every function takes.
#pragma once

#include "proto/codec.h"
#include "sim/math/transform.h"
#include "sim/scene/table.h"

#include <cJSON.h>
#include <stdio.h>

// The arrays whose entries are named by index.
typedef enum tb_glb_table {
    TB_GLB_SCENES,
    TB_GLB_NODES,
    TB_GLB_MESHES,
    TB_GLB_MATERIALS,
    TB_GLB_ACCESSORS,
    TB_GLB_VIEWS,
    TB_GLB_BUFFERS,
    TB_GLB_SHAPES,
    TB_GLB_PHYSICS_MATERIALS,
    TB_GLB_FILTERS,
    TB_GLB_JOINTS,
    TB_GLB_TABLE_COUNT,
} tb_glb_table;

typedef struct tb_glb {
    cJSON *root;
    struct {
        cJSON *entries; // each already printed, which takes a tenth of the memory
        uint32_t count;
        tb_table shared; // an entry's index, by its text
    } tables[TB_GLB_TABLE_COUNT];
    TB_ARRAY(uint8_t) buffer;
    size_t promised; // bytes that follow the buffer's, and that the caller writes
    tb_arena arena;
    bool failed;
} tb_glb;

void tb_glb_init(tb_glb *glb);
void tb_glb_free(tb_glb *glb);

// Call it once. The caller checks the stream for errors.
bool tb_glb_write(tb_glb *glb, FILE *stream, tb_error *error);

// These two take a new object, and give its index. Sharing gives that of an equal one that was shared before.
uint32_t tb_glb_append(tb_glb *glb, tb_glb_table table, cJSON *entry);
uint32_t tb_glb_share(tb_glb *glb, tb_glb_table table, cJSON *entry);

// What the data behind an accessor is for, as a buffer view's `target`.
typedef enum tb_glb_target {
    TB_GLB_NO_TARGET = 0, // such as an animation's keys
    TB_GLB_VERTICES = 34962,
    TB_GLB_INDICES = 34963,
} tb_glb_target;

// These two copy at least one element to the buffer, and give its accessor. `width` is from 1 to 4 numbers.
uint32_t tb_glb_add_floats(tb_glb *glb, const float *numbers, size_t count, size_t width, tb_glb_target target);
uint32_t tb_glb_add_indices(tb_glb *glb, const uint32_t *indices, size_t count);

// An accessor for floats that are too many to hold. The caller writes them straight after tb_glb_write, in the order of
// these calls, which follow all that copy. `span` is the least and the most of scalars, or NULL.
uint32_t tb_glb_promise_floats(tb_glb *glb, size_t count, size_t width, const float span[2]);

// Each of these sets a member of an object, or adds to an array if `key` is NULL. The key must outlive the parent.
void tb_glb_flag(tb_glb *glb, cJSON *parent, const char *key, bool flag);
void tb_glb_whole(tb_glb *glb, cJSON *parent, const char *key, size_t number);
void tb_glb_float(tb_glb *glb, cJSON *parent, const char *key, float number);
void tb_glb_floats(tb_glb *glb, cJSON *parent, const char *key, const float *numbers, size_t count);
void tb_glb_vector(tb_glb *glb, cJSON *parent, const char *key, tb_vec3 vector);
void tb_glb_rotation(tb_glb *glb, cJSON *parent, const char *key, tb_quat rotation);
void tb_glb_text(tb_glb *glb, cJSON *parent, const char *key, const char *text); // nothing for NULL

// These give the member, and make it if it is not there yet.
cJSON *tb_glb_object(tb_glb *glb, cJSON *parent, const char *key);
cJSON *tb_glb_list(tb_glb *glb, cJSON *parent, const char *key);
cJSON *tb_glb_extension(tb_glb *glb, cJSON *owner, const char *name); // also lists it as used

// Puts the message in the owner's `extras` as Scene JSON, unless all of it has its default.
void tb_glb_extras(tb_glb *glb, cJSON *owner, const tb_message_type *type, const void *message);

// A new object for TB_GLB_NODES. `name` may be NULL.
cJSON *tb_glb_node(tb_glb *glb, const char *name, tb_transform pose, tb_vec3 scale);
