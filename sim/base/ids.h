// Putting 32-bit ids in order.
#pragma once

#include <stddef.h>
#include <stdint.h>

// For qsort and bsearch, on ids or on records that start with one.
int tb_compare_ids(const void *a, const void *b);

// Ids that are in order already cost one pass.
void tb_sort_ids(uint32_t *ids, size_t count);
