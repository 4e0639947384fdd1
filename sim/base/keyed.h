// A packed array of records that are found by a key. Removing one moves the last into its place.
#pragma once

#include "sim/base/array.h"
#include "sim/base/map.h"

typedef struct tb_key_index {
    tb_map places;
    TB_ARRAY(uint64_t) keys; // of each record
} tb_key_index;

// All zeros is empty. A record's address lasts until the next addition or removal.
#define TB_KEYED(type)                                                                                                 \
    struct {                                                                                                           \
        __typeof__(type) *items;                                                                                       \
        size_t count, capacity;                                                                                        \
        tb_key_index index;                                                                                            \
    }

// The record, or NULL.
#define tb_keyed_find(set, key)                                                                                        \
    ((__typeof__((set)->items))tb_key_index_find(&(set)->index, key, (set)->items, sizeof(__typeof__(*(set)->items))))

// The record, which is all zeros if it is new. NULL when memory runs out.
#define tb_keyed_add(set, key)                                                                                         \
    ((__typeof__((set)->items))(tb_reserve(set, (set)->count + 1)                                                      \
                                    ? tb_key_index_add(&(set)->index, key, (set)->items, &(set)->count,                \
                                                       sizeof(__typeof__(*(set)->items)))                              \
                                    : NULL))

// Returns whether there was such a record.
#define tb_keyed_remove(set, key)                                                                                      \
    tb_key_index_remove(&(set)->index, key, (set)->items, &(set)->count, sizeof(__typeof__(*(set)->items)))

#define tb_keyed_free(set) (tb_array_free(set), tb_array_free(&(set)->index.keys), tb_map_free(&(set)->index.places))

void *tb_key_index_find(const tb_key_index *index, uint64_t key, void *items, size_t item_size);
void *tb_key_index_add(tb_key_index *index, uint64_t key, void *items, size_t *count, size_t item_size);
bool tb_key_index_remove(tb_key_index *index, uint64_t key, void *items, size_t *count, size_t item_size);
