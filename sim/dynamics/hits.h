// Keeps the first few of a query's hits, in whatever order they are found.
#pragma once

#include "sim/dynamics/query.h"

typedef struct tb_hits {
    tb_hit *items; // a heap with the last hit on top, until they are sorted
    size_t count, capacity;
    float limit; // no hit beyond this distance is wanted
} tb_hits;

void tb_offer_hit(tb_hits *hits, const tb_hit *hit);

// Puts them in order, and returns their count.
size_t tb_sort_hits(tb_hits *hits);
