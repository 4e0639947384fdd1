// A mesh or a level set against a plane or another surface. Each contact is offered as a couple of a plane and a point,
// so whatever visits couples needs to know nothing of these shapes.
#pragma once

#include "sim/collide/couples.h"

typedef struct tb_concave_pair {
    const tb_shape *a, *b; // if one is a plane, it is `b`
    tb_transform pose;     // of b; this and the travel are in a's frame
    tb_vec3 travel;
    float margin;
    tb_couple_visitor *visit;
    void *context;
    const tb_couple_source *source;
} tb_concave_pair;

// Returns a distance that the shapes are at least apart.
float tb_visit_concave(const tb_concave_pair *pair);
