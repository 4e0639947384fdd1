// Arenas, containers, errors and threads.
#include "tests/unit/check.h"

#include "sim/base/array.h"
#include "sim/base/map.h"
#include "sim/base/team.h"

#include <stdatomic.h>
#include <string.h>

static void map_agrees_with_an_array(void **state) {
    (void)state;
    enum {
        KEYS = 500
    };
    uint32_t values[KEYS];
    memset(values, 0xFF, sizeof values);
    tb_map map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 0; step < 100000; step++) {
        uint64_t slot = random_bits(&seed) % KEYS;
        assert_int_equal(tb_map_get(&map, slot << 40), values[slot]);
        values[slot] = random_bits(&seed) % 3 ? step : TB_NONE;
        if (values[slot] == TB_NONE) {
            tb_map_remove(&map, slot << 40);
        } else {
            assert_true(tb_map_set(&map, slot << 40, step));
        }
    }
    tb_map_free(&map);
}

static void arena_gives_zeroed_aligned_memory_again_after_a_reset(void **state) {
    (void)state;
    tb_arena arena = {0};
    size_t reserved[3];
    for (int round = 0; round < 3; round++) {
        for (size_t size = 1; size < 300000; size = 2 * size + 1) {
            uint8_t *bytes = TB_NEW(&arena, uint8_t, size);
            assert_true((uintptr_t)bytes % _Alignof(max_align_t) == 0 && bytes[0] == 0 && bytes[size - 1] == 0);
            memset(bytes, 0xAB, size);
            assert_int_equal((uintptr_t)TB_NEW_RAW(&arena, char, 3) % 64, 0);
        }
        reserved[round] = arena.reserved;
        tb_arena_reset(&arena);
    }
    assert_int_equal(reserved[2], reserved[1]);
    tb_arena_free(&arena);
}

static void arena_refuses_what_passes_its_limit_or_overflows(void **state) {
    (void)state;
    tb_arena arena = {.limit = 1 << 20};
    assert_null(TB_NEW(&arena, char, 2 << 20));
    assert_null(TB_NEW(&arena, uint64_t, SIZE_MAX / 4));
    assert_string_equal(tb_arena_format(&arena, "%d m", 7), "7 m");
    tb_arena_free(&arena);
}

static void count_run(void *context) {
    atomic_fetch_add((atomic_int *)context, 1);
}

static void pool_finishes_every_job_before_it_ends(void **state) {
    (void)state;
    static tb_job jobs[1000];
    atomic_int runs = 0;
    tb_pool *pool = tb_pool_create(3, NULL);
    for (size_t i = 0; i < TB_COUNT(jobs); i++) {
        jobs[i] = (tb_job){.run = count_run, .context = &runs};
        tb_pool_submit(pool, &jobs[i]);
    }
    tb_pool_destroy(pool);
    assert_int_equal(runs, TB_COUNT(jobs));
}

typedef struct tally {
    int visits[300];
    size_t by_seat[4];
} tally;

static void count_items(void *context, size_t begin, size_t end, int seat) {
    tally *counts = context;
    for (size_t i = begin; i < end; i++) {
        counts->visits[i]++;
        counts->by_seat[seat]++;
    }
}

static void team_handles_each_item_once(void **state) {
    (void)state;
    for (int workers = 0; workers < 4; workers++) {
        tb_pool *pool = tb_pool_create(workers, NULL);
        tb_team *team = tb_team_create(pool, 4);
        for (size_t round = 0; round < 3000; round++) {
            tally counts = {0};
            size_t count = round % TB_COUNT(counts.visits);
            tb_team_for(team, count, 1 + round % 7, count_items, &counts);
            for (size_t i = 0; i < TB_COUNT(counts.visits); i++) {
                assert_int_equal(counts.visits[i], i < count);
            }
            assert_int_equal(counts.by_seat[0] + counts.by_seat[1] + counts.by_seat[2] + counts.by_seat[3], count);
            if (round % 500 == 499) {
                tb_team_dismiss(team);
            }
        }
        tb_team_destroy(team);
        tb_pool_destroy(pool);
    }
}

static void error_is_one_printable_line_with_its_place_first(void **state) {
    (void)state;
    tb_error error;
    tb_error_set(&error, TB_INVALID, "a\nb\xFF");
    tb_error_prefix(&error, "bodies[%d]", 3);
    assert_string_equal(error.message, "bodies[3]: a?b?");
    tb_error_set(&error, TB_INVALID, "\xC3\xA9 \xC2\x85 \xC2\xA0 \xED\xA0\x80 \xE2\x82"); // U+0085 is a control
    assert_string_equal(error.message, "\xC3\xA9 ?? \xC2\xA0 ??? ??");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(arena_gives_zeroed_aligned_memory_again_after_a_reset),
        cmocka_unit_test(arena_refuses_what_passes_its_limit_or_overflows),
        cmocka_unit_test(pool_finishes_every_job_before_it_ends),
        cmocka_unit_test(team_handles_each_item_once),
        cmocka_unit_test(error_is_one_printable_line_with_its_place_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
