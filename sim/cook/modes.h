// The ways of generating collision for one mesh.
#pragma once

#include "sim/cook/cooking.h"

// What is known of the bodies that will use a cooked entry.
typedef struct tb_order {
    tb_scales scales;
    bool moves;  // one of them is not static
    bool misses; // set by cooking, if the entry aims at a tolerance and is not within it
} tb_order;

// A mesh's last cooked entries and level sets, which as yet hold only their requests.
typedef struct tb_orders {
    TB_ARRAY(tb_order) entries;
    size_t grid_count;
} tb_orders;

// Fills them in. What they point to is in `arena`. Of the scene's other `meshes` it reads only the triangles.
bool tb_cook_mesh(tb_msg_Mesh *mesh, const tb_table *meshes, tb_orders *orders, tb_progress progress, tb_arena *arena,
                  tb_error *error);
