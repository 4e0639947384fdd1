// Moves bodies to where the solver has put them, unless a fast one would pass through a static one on the way.
#pragma once

#include "sim/dynamics/store.h"

// Also counts their rest, clears their forces and refits their bounds. False when memory runs out.
bool tb_move_bodies(tb_world *world);

// Removes the bodies that tb_move_bodies found to be out of bounds. False when memory runs out.
bool tb_remove_strays(tb_world *world);
