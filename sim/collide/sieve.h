// A quick first look at triangles, four at a time. Most that a piece's bounds take in are nowhere near the piece.
#pragma once

#include "sim/collide/couple.h"

// A bit for each of 1 to 64 triangles that may be in reach of the couple's `b`, whose `a` is not read. No other is
// within the margin, or is met during the travel.
uint64_t tb_sieve_triangles(const tb_couple *couple, const tb_triangle *triangles, int count);
