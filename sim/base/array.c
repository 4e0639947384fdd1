#include "sim/base/array.h"

#include <string.h>

bool tb_array_grow(tb_arena *arena, void *items_address, size_t *capacity, size_t count, size_t total,
                   size_t item_size) {
    // An arena keeps what an array outgrows, so there it pays to grow in fewer steps.
    size_t grown = *capacity + (arena ? *capacity : *capacity / 2 + 4);
    grown = grown < total ? total : grown;
    if (grown > SIZE_MAX / 4 / item_size) {
        return false;
    }
    void *old = NULL;
    memcpy(&old, items_address, sizeof old);
    void *items = arena ? tb_arena_alloc(arena, grown, item_size) : realloc(old, grown * item_size);
    if (!items) {
        return false;
    }
    if (arena && count > 0) {
        memcpy(items, old, count * item_size);
    }
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}
