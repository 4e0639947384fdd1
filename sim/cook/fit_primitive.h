// Fits the sphere, box, capsule, tapered capsule or cylinder of least volume round a point cloud, in any orientation.
#pragma once

#include "sim/cook/primitive.h"
#include "sim/shape/polytope.h"

typedef enum tb_fit_effort {
    TB_FIT_QUICK,    // tries the axes that the hull suggests, which finds the primitive that a cloud is, if it is one
    TB_FIT_THOROUGH, // tries more and then searches round the best, in some thirty times as long
} tb_fit_effort;

// Round a hull's vertices, so that one hull serves for every kind. False when memory runs out.
bool tb_fit_primitive_to_hull(tb_shape_kind kind, const tb_polytope *hull, tb_fit_effort effort, tb_arena *scratch,
                              tb_primitive *fit);

// Grows a primitive until it holds every point, as far as floats can tell. A hull of many points leaves some out.
void tb_primitive_enclose(tb_primitive *primitive, const tb_vec3 *points, size_t count);

// Both of those, from the points alone. Flat clouds and failures are as in tb_polytope_build.
bool tb_fit_primitive(tb_shape_kind kind, const tb_vec3 *points, size_t count, float thickest_sheet,
                      tb_fit_effort effort, tb_arena *scratch, tb_primitive *fit, tb_error *error);
