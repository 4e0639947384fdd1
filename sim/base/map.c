// Linear probing, at most two thirds full, with removal by shifting back (Knuth, volume 3, algorithm 6.4 R).
#include "sim/base/map.h"

#include "sim/base/hash.h"

#include <stdlib.h>
#include <string.h>

typedef struct __attribute__((packed, aligned(4))) tb_map_entry {
    uint64_t key;
    uint32_t value; // TB_NONE in an empty entry
} entry;

// Where the key is, or the empty entry where it belongs.
static size_t find(const tb_map *map, uint64_t key) {
    size_t mask = map->capacity - 1;
    size_t at = tb_hash_mix(key) & mask;
    while (map->entries[at].value != TB_NONE && map->entries[at].key != key) {
        at = (at + 1) & mask;
    }
    return at;
}

uint32_t tb_map_get(const tb_map *map, uint64_t key) {
    return map->count ? map->entries[find(map, key)].value : TB_NONE;
}

bool tb_map_reserve(tb_map *map, size_t total) {
    if (total + total / 2 < map->capacity) {
        return true;
    }
    tb_map grown = {.count = map->count, .capacity = 16};
    while (grown.capacity <= total + total / 2) {
        grown.capacity *= 2;
    }
    grown.entries = malloc(grown.capacity * sizeof(entry));
    if (!grown.entries) {
        return false;
    }
    memset(grown.entries, 0xFF, grown.capacity * sizeof(entry));
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].value != TB_NONE) {
            grown.entries[find(&grown, map->entries[i].key)] = map->entries[i];
        }
    }
    free(map->entries);
    *map = grown;
    return true;
}

bool tb_map_set(tb_map *map, uint64_t key, uint32_t value) {
    if (tb_map_get(map, key) == TB_NONE) {
        if (!tb_map_reserve(map, map->count + 1)) {
            return false;
        }
        map->count++;
    }
    map->entries[find(map, key)] = (entry){key, value};
    return true;
}

void tb_map_remove(tb_map *map, uint64_t key) {
    if (tb_map_get(map, key) == TB_NONE) {
        return;
    }
    size_t mask = map->capacity - 1;
    size_t hole = find(map, key);
    for (size_t at = (hole + 1) & mask; map->entries[at].value != TB_NONE; at = (at + 1) & mask) {
        size_t home = tb_hash_mix(map->entries[at].key) & mask;
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = TB_NONE;
    map->count--;
}

void tb_map_free(tb_map *map) {
    free(map->entries);
    *map = (tb_map){0};
}
