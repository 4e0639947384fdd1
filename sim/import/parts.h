// Puts a model's meshes together: several into one, or one under another as its level of detail.
#pragma once

#include "sim/import/model.h"

// A new mesh of all the parts' triangles, levels of detail and proxies.
bool tb_join_parts(tb_reader *reader, tb_model *model, const tb_model_parts *parts, const char *name, uint32_t *mesh);

// The same, but where only some of the parts have proxies, the triangles of the rest become one more.
bool tb_join_solid_parts(tb_reader *reader, tb_model *model, const tb_model_parts *parts, const char *name,
                         uint32_t *mesh);

// The mesh of `node` as a part of the mesh of `holder`, or of the whole file if that is TB_NONE. False if either has a
// scale of zero.
bool tb_node_as_part(const tb_model *model, const tb_affine *placements, uint32_t node, uint32_t holder,
                     tb_model_part *part);

// Makes the meshes under `coarse` the next level of detail of those under `fine`, and takes them from their nodes.
// A mesh that has that level already, from another node that shares it, keeps it.
bool tb_fold_level_of_detail(tb_reader *reader, tb_model *model, const tb_affine *placements, uint32_t fine,
                             uint32_t coarse, size_t level);
