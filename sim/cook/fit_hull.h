// Fits a hull of few vertices to a point cloud, so that it still rests as the cloud would.
#pragma once

#include "sim/scene/fields.h"
#include "sim/shape/polytope.h"

enum {
    TB_COOKED_HULL_VERTICES = 32, // the cost of a contact grows with the square of this
    TB_BOX_SIDES = 6,
};

// Of a bounding box's sides, the odd ones face along their axes and the even ones against them.
static inline tb_vec3 tb_side_normal(int side) {
    return tb_scale(tb_axis(side / 2), side % 2 ? 1 : -1);
}

// The vertices are points of the cloud. The hull has the cloud's bounds, and its largest faces keep their planes.
// Otherwise as tb_polytope_build.
bool tb_fit_hull(const tb_vec3 *points, size_t count, float thickest_sheet, tb_arena *arena, tb_polytope *hull,
                 tb_error *error);

// Copies out the vertices of a hull, and returns how many there are. `is_listed` is false for each of its points.
uint32_t tb_list_hull_vertices(const tb_quickhull *hull, bool *is_listed, tb_vec3 *vertices);

// The collider of a hull, moved by `origin`, with its points in `arena`. False when memory runs out.
bool tb_hull_collider(const tb_polytope *hull, tb_vec3 origin, tb_arena *arena, tb_msg_Collider *collider);
