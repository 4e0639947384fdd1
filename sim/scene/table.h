// A hash table from names, or any other bytes, to pointers.
#pragma once

#include "sim/base/array.h"

#include <string.h>

// All zeros is an empty table. It borrows its keys. It cannot be walked, so its order cannot leak into a result.
typedef struct tb_table {
    struct tb_table_entry *entries;
    size_t count, capacity;
} tb_table;

// NULL is the empty name.
static inline tb_bytes tb_name_key(const char *name) {
    return (tb_bytes){(const uint8_t *)(name ? name : ""), name ? strlen(name) : 0};
}

// The key's value, or NULL.
void *tb_table_get(const tb_table *table, tb_bytes key);

// Adds or replaces; `value` must not be NULL. False when memory runs out.
bool tb_table_set(tb_table *table, tb_bytes key, void *value);

// Makes room for `total` keys, so that setting cannot fail while there are fewer.
bool tb_table_reserve(tb_table *table, size_t total);

// A zeroed struct of `size` bytes from the heap, entered under a copy of `*key` that follows it and that `*key` then
// points to. NULL when memory runs out.
void *tb_table_add_owned(tb_table *table, size_t size, tb_bytes *key);

void tb_table_remove(tb_table *table, tb_bytes key);
void tb_table_free(tb_table *table);
