// Questions about where bodies are.
#pragma once

#include "sim/dynamics/body.h"

// The nearest body that the ray hits, or 0. The hit is in world space.
tb_body_id tb_world_raycast(const tb_world *world, tb_ray ray, tb_ray_hit *hit);
