// The ways of generating collision for one mesh.
#pragma once

#include "sim/cook/progress.h"
#include "sim/scene/collision.h"

// Fills in the colliders and error of the mesh's cooked entries from `first` on, which hold only their requests.
// Likewise its level sets from `first_grid` on. What they point to is in `arena`. `misses[n]` is set if entry `first +
// n` aims at a tolerance and is not within it.
bool tb_cook_mesh(tb_msg_Mesh *mesh, size_t first, size_t first_grid, bool *misses, tb_progress progress,
                  tb_arena *arena, tb_error *error);
