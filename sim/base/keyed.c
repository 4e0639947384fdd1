#include "sim/base/keyed.h"

#include <string.h>

void *tb_key_index_find(const tb_key_index *index, uint64_t key, void *items, size_t item_size) {
    uint32_t place = tb_map_get(&index->places, key);
    return place == TB_NONE ? NULL : (char *)items + place * item_size;
}

void *tb_key_index_add(tb_key_index *index, uint64_t key, void *items, size_t *count, size_t item_size) {
    uint32_t place = tb_map_get(&index->places, key);
    if (place != TB_NONE) {
        return (char *)items + place * item_size;
    }
    if (!tb_reserve(&index->keys, *count + 1) || !tb_map_set(&index->places, key, (uint32_t)*count)) {
        return NULL;
    }
    index->keys.items[index->keys.count++] = key;
    return memset((char *)items + (*count)++ * item_size, 0, item_size);
}

bool tb_key_index_remove(tb_key_index *index, uint64_t key, void *items, size_t *count, size_t item_size) {
    uint32_t place = tb_map_get(&index->places, key);
    if (place == TB_NONE) {
        return false;
    }
    index->keys.count = --*count;
    memmove((char *)items + place * item_size, (char *)items + *count * item_size, item_size);
    index->keys.items[place] = index->keys.items[*count];
    (void)tb_map_set(&index->places, index->keys.items[place], place);
    tb_map_remove(&index->places, key);
    return true;
}
