// Fits a mesh's cooked colliders to one body's scale.
#pragma once

#include "sim/scene/collision.h"

// Stretches a collider along its parent's axes. A primitive stays one where that is exact, and else becomes a hull,
// whose points are put in `arena`. `scale` must pass tb_check_scale.
bool tb_scale_collider(tb_msg_Collider *collider, tb_vec3 scale, tb_arena *arena, tb_error *error);

// Whether it keeps every shape's form, though perhaps in a mirror.
bool tb_is_even_scale(tb_vec3 scale);

// Whether a round primitive that is turned by `rotation` would stay one. Any other shape counts as staying.
bool tb_stays_round(tb_shape_kind kind, tb_quat rotation, tb_vec3 scale);

// The most by which a scale can multiply a gap, as a share of the longest side of a mesh with bounds of that size.
float tb_gap_growth(tb_vec3 size, tb_vec3 scale);

// The mass of a stretched solid. It is all zeros if floats cannot hold it.
tb_mass tb_scale_solid(const tb_msg_Solid *solid, tb_vec3 scale, float density);
