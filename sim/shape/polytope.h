// From a cloud of points to a convex solid of polygons: the steps between the quickhull and a tb_hull.
#pragma once

#include "sim/shape/quickhull.h"

enum {
    TB_POLYTOPE_MAX_VERTICES = 1024 // how many points of a large cloud are weighed as vertices
};

// In metres. Anything thicker would make what rests on a wide sheet seem to hover.
#define TB_THICKEST_SHEET 0.01f

typedef struct tb_polygon {
    tb_precise normal; // outward, unit
    double area;       // in square metres
    uint32_t first_corner, corner_count;
} tb_polygon;

typedef struct tb_polytope {
    tb_quickhull surface; // its points are the vertices, and nothing else
    tb_polygon *polygons;
    uint32_t polygon_count;
    uint32_t *corners; // each polygon's vertices, counter-clockwise from outside
    uint32_t corner_count;
} tb_polytope;

// As tb_hull_create, with the result in `arena`, and with a limit of up to TB_POLYTOPE_MAX_VERTICES.
// A flat cloud is made no thicker than `thickest_sheet` metres, as far as floats can tell its sides apart.
bool tb_polytope_build(const tb_vec3 *points, size_t count, uint32_t max_vertices, float thickest_sheet,
                       tb_arena *arena, tb_polytope *polytope, tb_error *error);
