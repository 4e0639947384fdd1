// A world's meshes, and the geometry that its colliders borrow. For assets.c alone.
#pragma once

#include "sim/scene/mesh_list.h"

// A hull, heightfield or level set, shared by what it was made from for as long as it has a user.
typedef struct tb_shared_shape tb_shared_shape;

// All zeros is empty.
typedef struct tb_geometry {
    tb_mesh_list meshes;
    TB_ARRAY(struct tb_mesh_triangles) triangles; // by mesh, as far as any has been needed
    tb_table hulls, heightfields, level_sets;
    size_t level_set_cells;
} tb_geometry;

// See tb_mesh_list_rewind. No collider may still borrow from what is taken back.
void tb_geometry_rewind(tb_geometry *geometry, size_t addition_count);

// Every shared shape must have been returned.
void tb_geometry_free(tb_geometry *geometry);

// Makes the engine's form of a collider, and has `message` say what the engine has and point only to what it borrows.
// Even on failure, `*shared` is to be returned.
bool tb_geometry_lend(tb_geometry *geometry, tb_msg_Collider *message, tb_arena *scratch, tb_collider *collider,
                      tb_shared_shape **shared, tb_error *error);

// NULL is allowed.
void tb_geometry_return(tb_geometry *geometry, tb_shared_shape *shared);
