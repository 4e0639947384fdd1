// The holds of a player's bodies.
#pragma once

#include "sim/scene/simulation.h"

// Appends to `batch`, in `arena`, a release for each body that one of the player's bodies holds. False when memory runs
// out.
bool tb_list_releases(const tb_simulation *simulation, const char *owner, tb_arena *arena, tb_msg_CommandBatch *batch);
