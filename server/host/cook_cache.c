#include "server/host/cook_cache.h"

#include <sodium.h>

tb_cook_key tb_cook_key_of(tb_bytes head, tb_bytes file) {
    tb_cook_key key;
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof key.bytes);
    crypto_generichash_update(&state, head.data, head.size);
    crypto_generichash_update(&state, file.data, file.size);
    crypto_generichash_final(&state, key.bytes, sizeof key.bytes);
    return key;
}

tb_cooked *tb_cooked_create(tb_cook_key key, tb_bytes answer) {
    tb_cooked *cooked = malloc(sizeof *cooked);
    if (!cooked) {
        free((void *)answer.data);
        return NULL;
    }
    // It grew by doubling, and may now be kept for long.
    const uint8_t *trimmed = answer.size ? realloc((void *)answer.data, answer.size) : NULL;
    *cooked = (tb_cooked){.key = key, .answer = {trimmed ? trimmed : answer.data, answer.size}, .references = 1};
    return cooked;
}

tb_cooked *tb_cooked_hold(tb_cooked *cooked) {
    if (cooked) {
        cooked->references++;
    }
    return cooked;
}

void tb_cooked_release(tb_cooked *cooked) {
    if (cooked && --cooked->references == 0) {
        free((void *)cooked->answer.data);
        free(cooked);
    }
}

static tb_bytes bytes_of(const tb_cook_key *key) {
    return (tb_bytes){key->bytes, sizeof key->bytes};
}

static size_t cost_of(const tb_cooked *cooked) {
    return TB_COOKED_OVERHEAD + cooked->answer.size;
}

static void unlink_entry(tb_cook_cache *cache, const tb_cooked *cooked) {
    *(cooked->older ? &cooked->older->newer : &cache->oldest) = cooked->newer;
    *(cooked->newer ? &cooked->newer->older : &cache->newest) = cooked->older;
}

static void link_as_newest(tb_cook_cache *cache, tb_cooked *cooked) {
    cooked->older = cache->newest;
    cooked->newer = NULL;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = cooked;
    cache->newest = cooked;
}

static void shrink_to(tb_cook_cache *cache, size_t size) {
    for (tb_cooked *oldest = cache->oldest, *next = NULL; oldest && cache->size > size; oldest = next) {
        next = oldest->newer;
        unlink_entry(cache, oldest);
        tb_table_remove(&cache->by_key, bytes_of(&oldest->key));
        cache->size -= cost_of(oldest);
        tb_cooked_release(oldest);
    }
}

tb_cooked *tb_cook_cache_find(tb_cook_cache *cache, const tb_cook_key *key) {
    tb_cooked *cooked = tb_table_get(&cache->by_key, bytes_of(key));
    if (cooked) {
        unlink_entry(cache, cooked);
        link_as_newest(cache, cooked);
    }
    return tb_cooked_hold(cooked);
}

void tb_cook_cache_add(tb_cook_cache *cache, tb_cooked *cooked) {
    tb_bytes key = bytes_of(&cooked->key);
    if (cost_of(cooked) <= cache->limit && !tb_table_get(&cache->by_key, key) &&
        tb_table_set(&cache->by_key, key, cooked)) {
        shrink_to(cache, cache->limit - cost_of(cooked));
        link_as_newest(cache, tb_cooked_hold(cooked));
        cache->size += cost_of(cooked);
    }
}

void tb_cook_cache_free(tb_cook_cache *cache) {
    shrink_to(cache, 0);
    tb_table_free(&cache->by_key);
}
