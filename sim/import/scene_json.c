// Scene JSON, and the mesh files that it names.
#include "sim/import/conventions.h"
#include "sim/import/formats.h"

static bool read_geometry(tb_reader *reader, tb_arena *arena, tb_msg_Scene *scene, size_t index) {
    const tb_format *format = tb_is_archive(reader->content) ? NULL : tb_sniff_format(reader);
    if (tb_is_archive(reader->content) || (format && !format->read_model)) {
        return tb_refuse(reader, "a mesh's file must hold geometry, not another scene or a zip");
    }
    tb_model model = TB_MODEL_EMPTY;
    return format && format->read_model(reader, &model) && tb_apply_conventions(reader, &model) &&
           tb_model_to_mesh(reader, &model, arena, scene, index);
}

static bool read_mesh_file(const tb_reader *outer, tb_arena *scratch, tb_arena *arena, tb_msg_Scene *scene,
                           size_t index) {
    tb_msg_Mesh *mesh = &scene->meshes.items[index];
    if (mesh->vertices.count > 0 || mesh->indices.count > 0) {
        return tb_refuse(outer, "a mesh takes either a file or vertices and indices, not both");
    }
    tb_reader inner = {
        .name = tb_is_data_uri(mesh->file) ? "data URI" : mesh->file,
        .scratch = scratch,
        .warnings = outer->warnings,
        .fit = outer->fit,
        .error = outer->error,
    };
    if (!tb_files_read(&outer->files, mesh->file, scratch, &inner.content, outer->error)) {
        return false;
    }
    if (!tb_files_beside(&outer->files, mesh->file, scratch, &inner.files)) {
        return tb_fail_memory(outer->error);
    }
    mesh->file = NULL;
    return read_geometry(&inner, arena, scene, index) || tb_reader_blame(&inner);
}

bool tb_read_scene_json(tb_reader *reader, tb_arena *arena, tb_msg_Scene *scene) {
    if (!tb_decode_json(&tb_type_Scene, reader->content, arena, scene, reader->error)) {
        return false;
    }
    for (size_t i = 0; i < scene->meshes.count; i++) {
        tb_arena scratch = {.limit = arena->limit};
        bool done = !scene->meshes.items[i].file || read_mesh_file(reader, &scratch, arena, scene, i);
        tb_arena_free(&scratch);
        if (!done) {
            return tb_fail_at(reader->error, "meshes[%zu].file", i);
        }
    }
    return true;
}
