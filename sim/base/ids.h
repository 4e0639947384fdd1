// Putting 32-bit ids in order, and finding one among them.
#pragma once

#include <stddef.h>
#include <stdint.h>

// For qsort and bsearch, on ids or on records that start with one.
int tb_compare_ids(const void *a, const void *b);

// Ids that are in order already cost one pass.
void tb_sort_ids(uint32_t *ids, size_t count);

// The index of the first record whose id, `offset` bytes into it, is at least `id`. The ids must be rising.
static inline size_t tb_place_among_records(const void *records, size_t count, size_t record_size, size_t offset,
                                            uint32_t id) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint32_t *)((const char *)records + middle * record_size + offset) < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// The same for plain ids, and for a TB_ARRAY of records that have their ids in `member`.
static inline size_t tb_place_among_ids(const uint32_t *ids, size_t count, uint32_t id) {
    return tb_place_among_records(ids, count, sizeof id, 0, id);
}

#define TB_PLACE_BY_ID(array, member, id)                                                                              \
    tb_place_among_records((array)->items, (array)->count, sizeof *(array)->items,                                     \
                           offsetof(__typeof__(*(array)->items), member), id)
