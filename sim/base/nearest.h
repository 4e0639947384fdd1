// Finds the known name that a misspelt one most likely meant.
#pragma once

#include <stddef.h>

// Start from `{.wanted = name}`.
typedef struct tb_nearest {
    const char *wanted;
    const char *best; // NULL until a name is offered; the first offered wins a tie
    size_t distance;
} tb_nearest;

// `known` must outlive the search.
void tb_nearest_offer(tb_nearest *nearest, const char *known);
