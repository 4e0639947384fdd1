// Covers a mesh with few convex colliders that stay near it. The mesh may be open, tangled or wound any way.
#pragma once

#include "sim/cook/cooking.h"

// Gives the entry its colliders: hulls, and primitives too if its mode is `auto`. The mesh must have an area and be no
// speck. `gap` is in metres, and passes the job's allowed gap only if `max_parts` or the limit on work got in the way.
// Work is counted, not timed, so the result depends on the mesh and the request alone.
bool tb_decompose(tb_cooking *job, tb_msg_CookedCollision *entry, double *gap, tb_error *error);
