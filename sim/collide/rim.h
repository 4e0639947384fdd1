// Short cuts to the parting of a piece that hangs over the rim of the couple's triangle.
#pragma once

#include "sim/collide/couple.h"

// One edge of the triangle. The three directions are unit, and square to each other.
typedef struct tb_rim {
    tb_vec3 start, along;
    tb_vec3 outward, up; // away from the triangle: in its plane, and on b's side
    float length;
} tb_rim;

typedef enum tb_rim_finding {
    TB_RIM_UNKNOWN,
    TB_RIM_PARTED, // the parting is out of reach, or else is what the general search would find
    TB_RIM_BEFORE, // b is nearest to the edge's line before its start
    TB_RIM_BEYOND,
} tb_rim_finding;

// `lowest` is the point of b's core that is lowest along `up`, and must be outside the edge.
tb_rim_finding tb_part_at_edge(const tb_couple *couple, const tb_rim *rim, tb_vec3 lowest, tb_parting *parting);

// False unless that corner of the triangle is the nearest point to a face of b, a box or a hull.
bool tb_part_at_corner(const tb_couple *couple, int corner, tb_parting *parting);
