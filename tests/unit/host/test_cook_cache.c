// The cache of cooks stays within its limit.
#include "tests/unit/check.h"

#include "server/host/cook_cache.h"

enum {
    ANSWER_SIZE = 1000
};

static tb_cook_key key_of(const char *file) {
    return tb_cook_key_of(tb_name_key("head"), tb_name_key(file));
}

static void add(tb_cook_cache *cache, const char *file, size_t size) {
    tb_cooked *cooked = tb_cooked_create(key_of(file), (tb_bytes){calloc(size, 1), size});
    tb_cook_cache_add(cache, cooked);
    tb_cooked_release(cooked);
    assert_true(cache->size <= cache->limit);
}

static tb_cooked *find(tb_cook_cache *cache, const char *file) {
    tb_cook_key key = key_of(file);
    return tb_cook_cache_find(cache, &key);
}

static bool has(tb_cook_cache *cache, const char *file) {
    tb_cooked *cooked = find(cache, file);
    bool is_there = cooked != NULL;
    tb_cooked_release(cooked);
    return is_there;
}

static void the_longest_unused_makes_room_and_lasts_for_its_holder(void **state) {
    (void)state;
    tb_cook_cache cache = {.limit = 3 * (ANSWER_SIZE + TB_COOKED_OVERHEAD)};
    add(&cache, "a", ANSWER_SIZE);
    add(&cache, "b", ANSWER_SIZE);
    tb_cooked *held = find(&cache, "b");
    add(&cache, "c", ANSWER_SIZE);
    assert_true(has(&cache, "a"));
    add(&cache, "d", ANSWER_SIZE);
    add(&cache, "larger than the cache", cache.limit);
    assert_true(has(&cache, "a") && has(&cache, "c") && has(&cache, "d"));
    assert_false(has(&cache, "b") || has(&cache, "larger than the cache"));
    assert_int_equal(held->answer.data[ANSWER_SIZE - 1], 0);
    tb_cooked_release(held);
    tb_cook_cache_free(&cache);
    assert_int_equal(cache.size, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_longest_unused_makes_room_and_lasts_for_its_holder)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
