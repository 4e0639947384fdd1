// Mends a mesh until it has an inside: every edge is then run as often one way as the other.
#pragma once

#include "sim/base/array.h"
#include "sim/cook/surface.h"

typedef struct tb_sealed {
    TB_ARRAY(tb_vec3) vertices;
    TB_ARRAY(uint32_t) indices;
    size_t first_cap; // the triangles from here on were added to close holes
} tb_sealed;

// Joins vertices at one place, turns the triangles that disagree with their neighbours, closes holes and cracks, and
// turns parts that are inside out, unless they are hollows. If `drops_twins`, of the triangles with the same corners
// one is kept. The result is in `arena`. False when memory runs out.
bool tb_seal(const tb_surface *surface, bool drops_twins, tb_arena *arena, tb_sealed *sealed);

// The first two of those steps alone.
bool tb_weld_and_orient(const tb_surface *surface, tb_arena *arena, tb_sealed *mended);
