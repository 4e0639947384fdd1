// The formats that we read, and how to tell them apart.
#pragma once

#include "sim/import/model.h"

// A format is read either into a model or, if it is one of our own, straight into a scene.
typedef struct tb_format {
    const char *name; // its file extension
    bool (*matches_bytes)(tb_bytes content);
    bool (*matches_text)(const char *text); // given UTF-8 from the first character that is not a space
    bool (*read_model)(tb_reader *reader, tb_model *model);
    bool (*read_scene)(tb_reader *reader, tb_arena *arena, tb_msg_Scene *scene);
} tb_format;

// By extension, in any case, with or without its dot. NULL is an error that lists the known ones.
const tb_format *tb_format_named(const char *name, tb_error *error);

// The reader's format: by its content if that is clear, or else by its name. NULL is an error.
const tb_format *tb_sniff_format(tb_reader *reader);

// The entry of a zip that is the scene, of the `wanted` format unless that is NULL. NULL is an error.
const tb_archive_entry *tb_find_main_entry(tb_reader *reader, tb_archive *archive, const tb_format *wanted);

// Whether some JSON, even if it is cut short, has one of these keys at its top. The list ends with NULL.
bool tb_json_has_key(const char *text, const char *const *keys);

bool tb_read_scene_json(tb_reader *reader, tb_arena *arena, tb_msg_Scene *scene);

bool tb_is_obj(const char *text);
bool tb_read_obj(tb_reader *reader, tb_model *model);

bool tb_is_opengex(const char *text);
bool tb_read_opengex(tb_reader *reader, tb_model *model);

bool tb_is_glb(tb_bytes content);
bool tb_is_gltf(const char *text);
bool tb_read_gltf(tb_reader *reader, tb_model *model);

bool tb_is_binary_fbx(tb_bytes content);
bool tb_is_text_fbx(const char *text);
bool tb_read_fbx(tb_reader *reader, tb_model *model);

bool tb_is_collada(const char *text);
bool tb_read_collada(tb_reader *reader, tb_model *model);

bool tb_is_binary_ply(tb_bytes content);
bool tb_is_ply(const char *text);
bool tb_read_ply(tb_reader *reader, tb_model *model);

bool tb_is_binary_stl(tb_bytes content);
bool tb_is_text_stl(const char *text);
bool tb_read_stl(tb_reader *reader, tb_model *model);
