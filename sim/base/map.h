// A hash table from 64-bit keys to 32-bit values, usually indices into an array.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TB_NONE UINT32_MAX

// All zeros is an empty map. It cannot be walked, so its order cannot leak into a result.
typedef struct tb_map {
    struct tb_map_entry *entries;
    size_t count;
    size_t capacity;
} tb_map;

// The key's value, or TB_NONE.
uint32_t tb_map_get(const tb_map *map, uint64_t key);

// Adds or replaces; `value` must not be TB_NONE. False when memory runs out, which replacing never does.
bool tb_map_set(tb_map *map, uint64_t key, uint32_t value);

// Makes room for `total` keys, so that adding up to that many cannot fail.
bool tb_map_reserve(tb_map *map, size_t total);

void tb_map_remove(tb_map *map, uint64_t key);
void tb_map_free(tb_map *map);
