// A world as a glTF scene with KHR_physics_rigid_bodies and KHR_implicit_shapes, for other engines and tools.
#pragma once

#include "sim/scene/simulation.h"

#include <stdio.h>

// Writes the world as it is now. Each body is a root of the scene, at its pivot and with no scale. The caller checks
// the stream for errors.
bool tb_export_glb(const tb_simulation *simulation, FILE *stream, tb_error *error);
