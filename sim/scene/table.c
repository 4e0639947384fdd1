// Linear probing, at most half full.
#include "sim/scene/table.h"

#include "sim/base/hash.h"

typedef struct tb_table_entry {
    tb_bytes key;
    uint64_t hash;
    void *value; // NULL in an empty entry
} entry;

// Keys come from users. The seed varies from run to run, so that names cannot be picked beforehand to share a place.
static uint64_t hash_of(tb_bytes key) {
    static const char somewhere = 0;
    return tb_hash_mix(tb_hash_bytes((uintptr_t)&somewhere, key.data, key.size));
}

// Where the key is, or the empty entry where it belongs.
static entry *find(const tb_table *table, tb_bytes key, uint64_t hash) {
    for (size_t at = hash;; at++) {
        entry *found = &table->entries[at & (table->capacity - 1)];
        if (!found->value ||
            (found->hash == hash && found->key.size == key.size && memcmp(found->key.data, key.data, key.size) == 0)) {
            return found;
        }
    }
}

void *tb_table_get(const tb_table *table, tb_bytes key) {
    return table->count ? find(table, key, hash_of(key))->value : NULL;
}

bool tb_table_reserve(tb_table *table, size_t total) {
    size_t capacity = table->capacity;
    while (capacity < 2 * total) {
        capacity = capacity ? 2 * capacity : 8;
    }
    if (capacity == table->capacity) {
        return true;
    }
    tb_table grown = {calloc(capacity, sizeof(entry)), table->count, capacity};
    if (!grown.entries) {
        return false;
    }
    for (size_t i = 0; i < table->capacity; i++) {
        const entry *old = &table->entries[i];
        if (old->value) {
            *find(&grown, old->key, old->hash) = *old;
        }
    }
    free(table->entries);
    *table = grown;
    return true;
}

bool tb_table_set(tb_table *table, tb_bytes key, void *value) {
    if (!tb_table_reserve(table, table->count + 1)) {
        return false;
    }
    uint64_t hash = hash_of(key);
    entry *place = find(table, key, hash);
    table->count += !place->value;
    *place = (entry){key, hash, value};
    return true;
}

void tb_table_remove(tb_table *table, tb_bytes key) {
    entry *removed = table->count ? find(table, key, hash_of(key)) : NULL;
    if (!removed || !removed->value) {
        return;
    }
    removed->value = NULL;
    table->count--;

    // The entries after it may have probed past it, so they are placed again.
    size_t mask = table->capacity - 1;
    for (size_t at = (size_t)(removed - table->entries) + 1; table->entries[at & mask].value; at++) {
        entry moved = table->entries[at & mask];
        table->entries[at & mask].value = NULL;
        *find(table, moved.key, moved.hash) = moved;
    }
}

void tb_table_free(tb_table *table) {
    free(table->entries);
    *table = (tb_table){0};
}

void *tb_table_add_owned(tb_table *table, size_t size, tb_bytes *key) {
    uint8_t *owner = calloc(1, size + key->size);
    if (!owner) {
        return NULL;
    }
    key->data = memcpy(owner + size, key->size ? key->data : (const uint8_t *)"", key->size);
    if (!tb_table_set(table, *key, owner)) {
        free(owner);
        return NULL;
    }
    return owner;
}
