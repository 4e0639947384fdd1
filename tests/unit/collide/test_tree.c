// The broad phase's tree.
#include "tests/unit/check.h"

#include "sim/collide/tree_node.h"

#include <string.h>

enum {
    ITEMS = 1000
};

// A tree beside a plain list of what should be in it.
typedef struct mirror {
    tb_tree tree;
    tb_aabb boxes[ITEMS];
    bool is_in[ITEMS];
    int visits[ITEMS];
    float limit; // what a cast is told at each visit
} mirror;

typedef tb_aabb box_maker(uint64_t *seed, uint32_t item);

static bool count_overlap(void *context, uint32_t item) {
    ((mirror *)context)->visits[item]++;
    return true;
}

static float count_touch(void *context, uint32_t item) {
    count_overlap(context, item);
    return ((mirror *)context)->limit;
}

static bool stop_at_once(void *context, uint32_t item) {
    (void)item;
    ++*(int *)context;
    return false;
}

static bool ray_touches(tb_ray ray, tb_aabb box, double margin) {
    double enter = 0;
    double leave = ray.max_distance;
    for (int axis = 0; axis < 3; axis++) {
        double origin = tb_component(ray.origin, axis);
        double low = (tb_component(box.min, axis) - margin - origin) / tb_component(ray.direction, axis);
        double high = (tb_component(box.max, axis) + margin - origin) / tb_component(ray.direction, axis);
        enter = fmax(enter, fmin(low, high));
        leave = fmin(leave, fmax(low, high));
    }
    return enter <= leave;
}

static void assert_searches_match(mirror *both, uint64_t *seed) {
    tb_aabb box = tb_aabb_around(random_point(seed, 10), tb_splat(4));
    memset(both->visits, 0, sizeof both->visits);
    tb_tree_query(&both->tree, box, count_overlap, both);
    for (int i = 0; i < ITEMS; i++) {
        assert_int_equal(both->visits[i], both->is_in[i] && tb_aabb_overlaps(box, both->boxes[i]));
    }
    tb_ray ray = {tb_aabb_center(box), .max_distance = both->limit = 12};
    ray.direction = random_bits(seed) % 4 ? random_direction(seed) : tb_axis(0);
    memset(both->visits, 0, sizeof both->visits);
    tb_tree_cast(&both->tree, ray, tb_splat(0.5f), count_touch, both);
    for (int i = 0; i < ITEMS; i++) {
        assert_true(both->visits[i] >= (both->is_in[i] && ray_touches(ray, both->boxes[i], 0.5)));
        assert_true(both->visits[i] <= (both->is_in[i] && ray_touches(ray, both->boxes[i], 0.501)));
    }
}

static void churn(box_maker *make_box) {
    static mirror both;
    memset(&both, 0, sizeof both);
    tb_arena scratch = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 60000; step++) {
        uint32_t item = (uint32_t)(random_bits(&seed) % (step < ITEMS ? step + 1 : ITEMS));
        bool is_draining = step / 10000 % 3 == 1;
        both.boxes[item] = make_box(&seed, item);
        assert_true(tb_tree_reserve(&both.tree, item + 1));
        if (both.is_in[item] && (is_draining || step % 4 == 0)) {
            tb_tree_remove(&both.tree, item);
            both.is_in[item] = false;
        } else if (both.is_in[item]) {
            tb_tree_move(&both.tree, item, both.boxes[item]);
        } else if (!is_draining) {
            tb_tree_insert(&both.tree, item, both.boxes[item]);
            both.is_in[item] = true;
        }
        if (step > 5000 && step % 17 == 0) {
            assert_true(tb_tree_optimize(&both.tree, &scratch));
            tb_arena_reset(&scratch);
        }
        if (step % 100 == 0) {
            assert_searches_match(&both, &seed);
        }
        assert_true(both.tree.used_nodes <= both.tree.item_limit);
    }
    tb_tree_free(&both.tree);
    tb_arena_free(&scratch);
}

static tb_aabb scattered_box(uint64_t *seed, uint32_t item) {
    tb_vec3 center = random_point(seed, 15);
    return item % 200 ? tb_aabb_around(center, tb_abs(random_point(seed, 1)))
                      : (tb_aabb){tb_splat(-2e7f), {2e7f, center.y, 2e7f}};
}

static tb_aabb equal_box(uint64_t *seed, uint32_t item) {
    (void)seed, (void)item;
    return tb_aabb_around(tb_splat(1), tb_splat(2));
}

static tb_aabb ever_nearer_point(uint64_t *seed, uint32_t item) {
    (void)seed;
    return tb_aabb_around(tb_scale(tb_axis((int)item % 3), ldexpf(1, 23 - (int)item / 7)), tb_splat(0));
}

static void searches_match_a_list_of_scattered_boxes_and_planes(void **state) {
    (void)state;
    churn(scattered_box);
}

static void searches_match_a_list_of_degenerate_boxes(void **state) {
    (void)state;
    churn(equal_box);
    churn(ever_nearer_point);
}

static void cast_prunes_what_is_farther_but_visits_ties(void **state) {
    (void)state;
    static mirror both = {.limit = 1};
    assert_true(tb_tree_reserve(&both.tree, 100));
    for (uint32_t i = 0; i < 100; i++) {
        tb_tree_insert(&both.tree, i, (tb_aabb){{i < 50 ? 1 : 3, -1, -1}, {4, 0, 0}});
    }
    tb_arena scratch = {0};
    assert_true(tb_tree_optimize(&both.tree, &scratch));
    tb_tree_cast(&both.tree, (tb_ray){{0, 0, 0}, {1, 0, 0}, INFINITY}, tb_splat(0), count_touch, &both);
    for (int i = 0; i < 100; i++) {
        assert_int_equal(both.visits[i], i < 50);
    }
    int count = 0;
    tb_tree_query(&both.tree, tb_aabb_around(tb_splat(0), tb_splat(INFINITY)), stop_at_once, &count);
    assert_int_equal(count, 1);
    tb_tree_free(&both.tree);
    tb_arena_free(&scratch);
}

static void sorted_insertions_leave_a_shallow_tree(void **state) {
    (void)state;
    enum {
        MANY = 100000
    };
    tb_tree tree = {0};
    assert_true(tb_tree_reserve(&tree, MANY));
    for (uint32_t i = 0; i < MANY; i++) {
        tb_tree_insert(&tree, i, tb_aabb_around(tb_v3(i, 0, 0), tb_splat(0.5f)));
        int depth = 0;
        for (uint32_t node = tree.seats[i] / 4; node; node = tree.nodes[node].seat / 4) {
            depth++;
        }
        assert_in_range(depth, 0, 30);
    }
    tb_tree_free(&tree);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_match_a_list_of_scattered_boxes_and_planes),
        cmocka_unit_test(searches_match_a_list_of_degenerate_boxes),
        cmocka_unit_test(cast_prunes_what_is_farther_but_visits_ties),
        cmocka_unit_test(sorted_insertions_leave_a_shallow_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
