// Turns the faces that files hold into a mesh's triangles. The corners must be indices of the mesh's vertices.
#pragma once

#include "sim/import/model.h"

typedef enum tb_topology {
    TB_TRIANGLES,
    TB_TRIANGLE_STRIP,
    TB_TRIANGLE_FAN,
    TB_QUADS,
} tb_topology;

bool tb_add_faces(tb_reader *reader, tb_model_mesh *mesh, tb_topology topology, const uint32_t *corners, size_t count);

// One face, which may be concave, or reach round a hole through a doubled edge.
bool tb_add_polygon(tb_reader *reader, tb_model_mesh *mesh, const uint32_t *corners, size_t count);
