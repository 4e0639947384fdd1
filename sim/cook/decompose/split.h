// Cuts a part that fits badly in two.
#pragma once

#include "sim/cook/decompose/part.h"

// Chooses a plane, and gives the halves with their skins alone. One is empty if no plane parts it.
// The caller frees them, even after a failure, which is for memory.
bool tb_split(tb_workshop *shop, const tb_part *part, tb_part halves[2]);

// The same with a given plane.
bool tb_split_at(tb_workshop *shop, const tb_part *part, tb_plane plane, tb_part halves[2]);
