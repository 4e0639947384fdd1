// A wire frame of a skin with few vertices, on which a cut can be tried quickly.
#pragma once

#include "sim/cook/decompose/part.h"

enum {
    TB_SKETCH_FACES = 10
};

typedef struct tb_sketch {
    TB_ARRAY(tb_vec3) vertices;
    TB_ARRAY(uint32_t) edges; // two vertices for each

    // The planes that hold the most area, of those that pass through the part.
    tb_plane faces[TB_SKETCH_FACES];
    int face_count;

    tb_mat3 frame; // the normal of the largest face, and a long edge across that
} tb_sketch;

// The sketch lives in `arena`. False when memory runs out.
bool tb_sketch_make(const tb_workshop *shop, const tb_part *part, tb_arena *arena, tb_sketch *sketch);

// The points whose hull is that of each side of a cut, in the scratch, with no reset. False when memory runs out.
bool tb_sketch_cut(tb_workshop *shop, const tb_sketch *sketch, tb_plane plane, tb_vec3 *sides[2], uint32_t counts[2]);
