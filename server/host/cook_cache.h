// What importers have answered, by a hash of all that they were given. For the loop thread, but for tb_cook_key_of.
#pragma once

#include "sim/scene/table.h"

typedef struct tb_cook_key {
    uint8_t bytes[32];
} tb_cook_key;

// An importer's envelope, shared by the cache and the uploads that use it. Any thread may read `answer`.
typedef struct tb_cooked {
    tb_cook_key key;
    tb_bytes answer;
    size_t references;
    struct tb_cooked *older, *newer;
} tb_cooked;

// What an entry costs beside its answer, in bytes: with its share of the table, and malloc's own records.
enum {
    TB_COOKED_OVERHEAD = sizeof(tb_cooked) + 128
};

// Set `limit` and zero the rest. What has gone unused the longest makes room.
typedef struct tb_cook_cache {
    size_t limit, size; // bytes
    tb_table by_key;
    tb_cooked *oldest, *newest;
} tb_cook_cache;

// BLAKE2b, so that no upload can be made to pass for another.
tb_cook_key tb_cook_key_of(tb_bytes head, tb_bytes file);

// Takes `answer`, which is from malloc, even on failure. One reference, or NULL when memory runs out.
tb_cooked *tb_cooked_create(tb_cook_key key, tb_bytes answer);

// Both allow NULL.
tb_cooked *tb_cooked_hold(tb_cooked *cooked);
void tb_cooked_release(tb_cooked *cooked);

// A new reference, or NULL.
tb_cooked *tb_cook_cache_find(tb_cook_cache *cache, const tb_cook_key *key);

// Holds it, unless it is larger than the whole cache, is there already, or memory runs out.
void tb_cook_cache_add(tb_cook_cache *cache, tb_cooked *cooked);

void tb_cook_cache_free(tb_cook_cache *cache);
