#include "sim/base/ids.h"

#include <stdlib.h>

int tb_compare_ids(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

void tb_sort_ids(uint32_t *ids, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (ids[i - 1] > ids[i]) {
            qsort(ids, count, sizeof *ids, tb_compare_ids);
            return;
        }
    }
}
