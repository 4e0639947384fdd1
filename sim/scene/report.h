// What cooking made of a scene, read from the very colliders that its world was built with.
#pragma once

#include "sim/scene/simulation.h"

#include <stdio.h>

// The report may point into the simulation.
bool tb_simulation_report(const tb_simulation *simulation, tb_arena *arena, tb_msg_Report *report, tb_error *error);

// Writes each collider but planes as one OBJ object: outward triangles in world space, closed if it is convex.
// The caller checks the stream for errors.
bool tb_simulation_write_obj(const tb_simulation *simulation, FILE *stream, tb_error *error);
