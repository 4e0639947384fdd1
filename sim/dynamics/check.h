// Checks on the numbers that callers hand to the engine. Each names the field in its error.
#pragma once

#include "sim/base/error.h"
#include "sim/base/range.h"
#include "sim/math/transform.h"

// No body moves or spins faster than these: the step holds them to it, and faster input is refused.
#define TB_MAX_SPEED 1e4f  // m/s
#define TB_MAX_SPIN 500.0f // rad/s

// The largest mass, force, impulse, stiffness or acceleration that is taken, in SI units.
#define TB_MAX_MAGNITUDE 1e18f

// Finite, and no component beyond `limit` either way.
bool tb_check_vector(const char *field, tb_vec3 value, float limit, tb_error *error);

// A position within TB_MAX_DISTANCE, and a finite rotation that is not all zeros. The engine normalizes rotations.
bool tb_check_pose(tb_transform pose, tb_error *error);
