// Thins a patch's points out to four.
#include "sim/collide/couple.h"

enum {
    MAX_QUADS = (TB_MAX_PATCH_POINTS + 3) / 4
};

// The points in lanes. The last is repeated to fill its quad.
typedef struct field {
    int quad_count;
    tb_quad3 places[MAX_QUADS];
    tb_quad separations[MAX_QUADS], weights[MAX_QUADS], scores[MAX_QUADS];
} field;

static inline void spread_out(const tb_couple_point *points, int count, field *all) {
    all->quad_count = (count + 3) / 4;
    for (int quad = 0; quad < all->quad_count; quad++) {
        tb_quad four[4];
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            four[lane] = tb_quad_load(&points[4 * quad + lane < count ? 4 * quad + lane : count - 1]);
        }
        all->places[quad] = tb_quad3_of(four[0], four[1], four[2], four[3]);
        all->separations[quad] = (tb_quad){four[0][3], four[1][3], four[2][3], four[3][3]};
    }
}

// The first point whose value is at least `bar`, or 0.
static inline int first_reaching(const tb_quad *values, int quad_count, tb_quad bar) {
    int first = 0;
    for (int quad = quad_count - 1; quad >= 0; quad--) {
        unsigned lanes = tb_quad_bits(values[quad] >= bar);
        first = lanes ? 4 * quad + __builtin_ctz(lanes | 8) : first;
    }
    return first;
}

// A slight slope settles ties, so that a face lying flat picks the same corner every tick.
static inline int deepest_point(field *all) {
    const tb_quad3 slope = tb_quad3_splat(tb_v3(0.00083f, 0.00047f, 0.00029f));
    tb_quad most = tb_quad_splat(-FLT_MAX);
    for (int quad = 0; quad < all->quad_count; quad++) {
        all->scores[quad] = -(all->separations[quad] + tb_quad3_dot(slope, all->places[quad]));
        most = tb_quad_max(all->scores[quad], most);
    }
    return first_reaching(all->scores, all->quad_count, tb_quad_largest(most));
}

// The point that has the largest weighted score, if any scores over `least`; otherwise -1. An earlier point wins a near
// tie, for the same reason as above.
static inline int best_point(const field *all, float least) {
    tb_quad weighted[MAX_QUADS];
    tb_quad most = tb_quad_splat(0);
    for (int quad = 0; quad < all->quad_count; quad++) {
        tb_quad score = all->scores[quad];
        weighted[quad] = tb_quad_select(score > least, score * all->weights[quad], tb_quad_splat(0));
        most = tb_quad_max(weighted[quad], most);
    }
    most = tb_quad_largest(most);
    return most[0] > 0 ? first_reaching(weighted, all->quad_count, 0.998f * most) : -1;
}

// Points that bear weight now count for more than those that only may.
static inline int second_point(field *all, tb_couple_point first, tb_vec3 normal, float resolution) {
    for (int quad = 0; quad < all->quad_count; quad++) {
        tb_quad higher = tb_quad_max(all->separations[quad] - tb_maxf(first.separation, 0), tb_quad_splat(0));
        all->weights[quad] = TB_SLOP / (TB_SLOP + higher);
        tb_quad3 across =
            tb_quad3_cross(tb_quad3_sub(all->places[quad], tb_quad3_splat(first.on_b)), tb_quad3_splat(normal));
        all->scores[quad] = tb_quad3_dot(across, across);
    }
    return best_point(all, resolution * resolution);
}

// Twice the area that each point adds beyond the edge, which runs counter-clockwise round `normal`.
static inline tb_quad areas_beyond(tb_vec3 from, tb_vec3 to, tb_vec3 normal, tb_quad3 points) {
    return tb_quad3_dot(tb_quad3_splat(tb_cross(tb_sub(to, from), normal)), tb_quad3_sub(points, tb_quad3_splat(from)));
}

static inline int third_point(field *all, const tb_couple_point *kept, tb_vec3 normal, float least_area) {
    for (int quad = 0; quad < all->quad_count; quad++) {
        all->scores[quad] = tb_quad_abs(areas_beyond(kept[0].on_b, kept[1].on_b, normal, all->places[quad]));
    }
    return best_point(all, least_area);
}

static inline int fourth_point(field *all, const tb_couple_point *kept, tb_vec3 normal, float least_area) {
    tb_vec3 a = kept[0].on_b;
    tb_vec3 b = kept[1].on_b;
    tb_vec3 c = kept[2].on_b;
    tb_vec3 up = tb_scale(normal, copysignf(1, tb_dot(tb_cross(tb_sub(b, a), normal), tb_sub(a, c))));
    for (int quad = 0; quad < all->quad_count; quad++) {
        tb_quad3 points = all->places[quad];
        all->scores[quad] = tb_quad_max(areas_beyond(a, b, up, points),
                                        tb_quad_max(areas_beyond(b, c, up, points), areas_beyond(c, a, up, points)));
    }
    return best_point(all, least_area);
}

// Two points, as a capsule or an edge has, need no search.
static int reduce_two(const tb_couple_point *points, tb_vec3 normal, float resolution, tb_couple_point *kept) {
    if (tb_length_squared(tb_cross(tb_sub(points[1].on_b, points[0].on_b), normal)) > resolution * resolution) {
        kept[0] = points[0];
        kept[1] = points[1];
        return 2;
    }
    kept[0] = points[points[1].separation < points[0].separation];
    return 1;
}

static int reduce_many(const tb_couple_point *points, int count, tb_vec3 normal, float resolution,
                       tb_couple_point *kept) {
    field all;
    spread_out(points, count, &all);
    kept[0] = points[deepest_point(&all)];
    int choice = second_point(&all, kept[0], normal, resolution);
    if (choice < 0) {
        return 1;
    }
    kept[1] = points[choice];
    float least_area = resolution * tb_length(tb_cross(tb_sub(kept[1].on_b, kept[0].on_b), normal));
    choice = third_point(&all, kept, normal, least_area);
    if (choice < 0) {
        return 2;
    }
    kept[2] = points[choice];
    choice = count > 3 ? fourth_point(&all, kept, normal, least_area) : -1;
    if (choice < 0) {
        return 3;
    }
    kept[3] = points[choice];
    return 4;
}

int tb_reduce_points(tb_couple_point *points, int count, tb_vec3 normal, float resolution) {
    if (count <= 2) {
        return count == 2 ? reduce_two(points, normal, resolution, points) : count;
    }
    tb_couple_point kept[TB_MAX_POINTS] = {0};
    count = reduce_many(points, count, normal, resolution, kept);
    memcpy(points, kept, sizeof kept);
    return count;
}
