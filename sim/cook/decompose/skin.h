// The share of a model's surface that one part stands for, as convex polygons that planes can cut.
#pragma once

#include "sim/base/array.h"
#include "sim/shape/precise.h"
#include "sim/shape/shape.h"

// All zeros is empty.
typedef struct tb_skin {
    TB_ARRAY(tb_vec3) corners; // of each polygon in turn, counter-clockwise from outside
    TB_ARRAY(uint32_t) sizes;
    TB_ARRAY(tb_vec3) core; // places deep in the solid, which the part should also fill
} tb_skin;

// Those that return a bool return false when memory runs out.

bool tb_skin_add(tb_skin *skin, const tb_vec3 *corners, uint32_t count);
bool tb_skin_append(tb_skin *skin, const tb_skin *more);
void tb_skin_free(tb_skin *skin);

// Adds what is below the plane to halves[0], and the rest to halves[1]. A corner within `blur` of the plane is in it,
// and a polygon in the plane goes with the solid behind it.
bool tb_skin_cut(const tb_skin *skin, tb_plane plane, float blur, tb_skin halves[2]);

// The corners with most repeats left out, and then the core, in `arena`; or NULL.
tb_vec3 *tb_skin_points(const tb_skin *skin, tb_arena *arena, uint32_t *count);

// Along the normal, and twice as long as the area.
tb_precise tb_polygon_area(const tb_vec3 *corners, uint32_t count);

static inline float tb_plane_height(tb_plane plane, tb_vec3 point) {
    return tb_dot(plane.normal, point) - plane.offset;
}

// Where an edge crosses a plane, given the heights of its ends. It is the same bits from either end.
static inline tb_vec3 tb_edge_crossing(tb_vec3 a, float a_height, tb_vec3 b, float b_height) {
    return a_height < b_height ? tb_lerp(a, b, a_height / (a_height - b_height))
                               : tb_lerp(b, a, b_height / (b_height - a_height));
}
