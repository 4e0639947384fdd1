// Fits a mesh's cooked colliders to one body's scale.
#pragma once

#include "sim/scene/collision.h"

// Stretches a collider along its parent's axes. A primitive stays one where that is exact, and else becomes a hull,
// whose points are put in `arena`. `scale` must pass tb_check_scale.
bool tb_scale_collider(tb_msg_Collider *collider, tb_vec3 scale, tb_arena *arena, tb_error *error);
