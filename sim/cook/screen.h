// Most of a level's meshes are no primitive, and a few passes over their triangles show it for much less than a hull
// costs.
#pragma once

#include "sim/cook/surface.h"

// False if the mesh is plainly concave, open or lopsided. That may be said of one that is only just within
// `allowed_gap` metres of a primitive, but not of a model of one, or of a sheet that is flat beside `thickest_sheet`.
bool tb_may_be_primitive(const tb_surface *surface, float allowed_gap, float thickest_sheet);
