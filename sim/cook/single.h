// One convex collider for a whole mesh.
#pragma once

#include "sim/cook/cooking.h"

typedef struct tb_single {
    tb_msg_Collider collider; // in the mesh's frame
    double gap;               // in metres
} tb_single;

bool tb_single_aabb(tb_cooking *job, tb_single *result, tb_error *error);
bool tb_single_hull(tb_cooking *job, tb_single *result, tb_error *error);

// The smallest primitive of that kind that holds the mesh.
bool tb_single_primitive(tb_cooking *job, tb_shape_kind kind, tb_single *result, tb_error *error);

// The primitive that the mesh is a model of. The gap is infinite if none is within tolerance, or, for a static body,
// if it would hide something that the triangles offer. The mesh must have an area.
bool tb_single_likeness(tb_cooking *job, tb_single *result, tb_error *error);
