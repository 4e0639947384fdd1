// A quick first look at triangles, four at a time. Most that a piece's bounds take in are nowhere near the piece.
#pragma once

#include "sim/collide/couple.h"

// A bit for each triangle that may be in reach of the couple's `b`, whose `a` is not read. No other is within the
// margin, or is met during the travel.
unsigned tb_sieve_triangles(const tb_couple *couple, const tb_triangle *const triangles[4]);
