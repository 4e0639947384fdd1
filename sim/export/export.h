// A world as a glTF scene with KHR_physics_rigid_bodies and KHR_implicit_shapes, for other engines and tools.
#pragma once

#include "sim/export/glb.h"
#include "sim/scene/simulation.h"

// Adds the world as it is now to a new document. Each body is a root of the scene, at its pivot and with no scale.
// Unless `body_nodes` is NULL, it is pointed at their indices, in order of id, which last as long as the document.
bool tb_export_scene(const tb_simulation *simulation, tb_glb *glb, const uint32_t **body_nodes, tb_error *error);

// Writes that as a whole file. The caller checks the stream for errors.
bool tb_export_glb(const tb_simulation *simulation, FILE *stream, tb_error *error);
