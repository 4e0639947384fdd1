// A world's meshes. The list only grows, and what it says of a mesh never changes, so a body that is made again from
// its definition gets the same colliders. Additions can be taken back, for a batch that fails.
#pragma once

#include "sim/scene/collision.h"

// All zeros is empty. An addition may move the meshes, but not what they point to.
typedef struct tb_mesh_list {
    tb_msg_Scene scene; // the meshes alone
    tb_table names;
    tb_arena arena; // holds those that were loaded
    TB_ARRAY(struct tb_mesh_addition) additions;
    size_t added_bytes;
} tb_mesh_list;

// Checks and copies the scene's meshes into an empty list.
bool tb_mesh_list_load(tb_mesh_list *list, const tb_msg_Scene *scene, tb_error *error);

// Checks and copies what is new in `mesh`, as the add_mesh command describes.
bool tb_mesh_list_add(tb_mesh_list *list, const tb_msg_Mesh *mesh, tb_error *error);

// Takes back additions until `additions.count` is `count`.
void tb_mesh_list_rewind(tb_mesh_list *list, size_t count);

void tb_mesh_list_free(tb_mesh_list *list);

static inline size_t tb_place_of_mesh(const tb_mesh_list *list, const tb_msg_Mesh *mesh) {
    return (size_t)(mesh - list->scene.meshes.items);
}
