// The space that a mesh encloses, though it be open, inside out, or made of parts that overlap.
#pragma once

#include "sim/cook/surface.h"
#include "sim/scene/fields.h"

// Exact for closed parts that do not overlap. A mesh that encloses next to nothing is taken as a shell of
// `sheet_thickness` metres. The mesh must have an area. The centre is moved by `origin`. False when memory runs out.
bool tb_measure_solid(const tb_surface *surface, tb_aabb bounds, tb_vec3 origin, float sheet_thickness,
                      tb_msg_Solid *solid);
