// From two compounds to the couples of convex pieces whose bounds come near each other.
#pragma once

#include "sim/collide/couple.h"

// Where a couple comes from.
typedef struct tb_couple_source {
    uint32_t collider_a, collider_b;
    bool is_swapped;   // the couple's `a` belongs to body B
    bool is_plain;     // the couple's frame and order are the bodies' own
    tb_transform pose; // of the couple's frame, in body A's
} tb_couple_source;

// Returns a distance that the two pieces are at least apart.
typedef float tb_couple_visitor(void *context, const tb_couple *couple, const tb_couple_source *source);

// Visits at least the couples of solid colliders, whose filters agree, that come within the margin during the travel,
// in an order that depends on the pair alone. Returns a distance that the bodies are at least apart. `hint` may be
// NULL.
float tb_visit_couples(const tb_pair *pair, tb_pair_hint *hint, tb_couple_visitor *visit, void *context);

// The same for the sensors of A and the solid colliders of B.
void tb_visit_sensed_couples(const tb_pair *pair, tb_couple_visitor *visit, void *context);
