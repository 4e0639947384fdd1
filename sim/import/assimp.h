// Assimp, kept from the file system: it sees the bytes that it is given and nothing else.
#pragma once

#include "sim/import/model.h"

// Appends the faces of every mesh in a file, whatever its nodes say.
bool tb_assimp_add_triangles(tb_reader *reader, tb_bytes content, const char *extension, tb_model_mesh *mesh);
