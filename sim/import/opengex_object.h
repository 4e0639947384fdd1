// What an OpenGEX GeometryObject holds: its mesh and its collision extension.
#pragma once

#include "sim/import/model.h"
#include "sim/import/openddl.h"

// The level with the lowest `lod`, with the others, which go into `model`, as its levels of detail.
// `mesh` is left empty if the object has no faces.
bool tb_opengex_read_mesh(tb_reader *reader, const tb_ddl *object, tb_model *model, tb_model_mesh *mesh);

// `physics` is left NULL if the object has no collision that we know.
bool tb_opengex_read_collision(tb_reader *reader, const tb_ddl *object, const tb_msg_Body **physics);

// The structure's data, which must be exactly `count` numbers. NULL is an error.
const double *tb_opengex_numbers(tb_reader *reader, const tb_ddl *structure, size_t count);
