// The exact distance between two convex pieces, and how far one can travel before it closes.
//
// The narrow phase only needs these to within a share of a piece's size, a tick's travel away. A query may send a
// pebble a kilometre, so here the position is kept in doubles, and apart from the pieces' own coordinates.
#pragma once

#include "sim/collide/convex.h"
#include "sim/shape/precise.h"

// Surfaces this near count as touching, in metres.
#define TB_TOUCH 1e-6

// All in the frame of `a`, which may be a plane.
typedef struct tb_convex_pair {
    const tb_convex *a, *b;
    tb_mat3 turn; // of b
    tb_precise position;
} tb_convex_pair;

typedef struct tb_gap {
    double distance;   // below 0 by the depth of an overlap
    tb_precise normal; // unit, from a to b
    tb_precise on_a;
} tb_gap;

tb_gap tb_gap_between(const tb_convex_pair *pieces);

// Whether that distance is at most TB_TOUCH, without the cost of finding a depth.
bool tb_pieces_touch(const tb_convex_pair *pieces);

// The first contact as b moves along a unit direction, with the travel as its distance. Pieces that touch from the
// start give their present gap, or 0 if that is more. False if there is none; `limit` only spares work beyond it.
bool tb_close_gap(const tb_convex_pair *pieces, tb_precise direction, float limit, tb_gap *contact);
