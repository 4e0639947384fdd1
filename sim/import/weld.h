// Gives all corners at one position one vertex: files split them for normals and textures.
#pragma once

#include "sim/import/model.h"

// Sets the vertices and indices of `welded`, in `arena`, to the mesh's triangles as `map` moves them.
bool tb_weld_mesh(tb_reader *reader, const tb_model_mesh *mesh, const tb_affine *map, tb_arena *arena,
                  tb_msg_Mesh *welded);
