// Runs a reader that may crash or hang in a process of its own, so that a damaged file is an error like any other.
#pragma once

#include "sim/import/model.h"

// Only the error, the units and axes, the nodes without their physics, and the meshes' triangles come back.
// A process that may not start another is in a sandbox already, and runs the reader itself.
bool tb_read_isolated(tb_reader *reader, bool (*read_model)(tb_reader *, tb_model *), tb_model *model);
