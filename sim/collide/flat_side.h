// A mesh or a level set that is over the middle of a convex shape's face, as on a floor or a table, meets only that
// face's plane. That is far quicker than meeting it triangle by triangle, and right at any depth.
#pragma once

#include "sim/collide/concave.h"

// `a` is the surface and `b` the convex shape. False if the surface may come to a rim; otherwise `plane` is in b's
// frame.
bool tb_find_flat_side(const tb_concave_pair *pair, tb_plane *plane);
