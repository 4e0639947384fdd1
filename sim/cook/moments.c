#include "sim/cook/moments.h"

static void add_second(tb_moments *sum, tb_precise p, double weight) {
    sum->squares = tb_precise_add_scaled(sum->squares, (tb_precise){p.x * p.x, p.y * p.y, p.z * p.z}, weight);
    sum->products = tb_precise_add_scaled(sum->products, (tb_precise){p.y * p.z, p.z * p.x, p.x * p.y}, weight);
}

void tb_moments_add_point(tb_moments *sum, tb_precise point, double volume) {
    sum->volume += volume;
    sum->first = tb_precise_add_scaled(sum->first, point, volume);
    add_second(sum, point, volume);
}

// The middles of the edges give the first and second moments exactly.
void tb_moments_add_triangle(tb_moments *sum, const tb_precise corners[3], double thickness) {
    double volume = thickness * tb_precise_norm(tb_precise_area(corners[0], corners[1], corners[2])) / 2;
    for (int i = 0; i < 3; i++) {
        tb_moments_add_point(sum, tb_precise_scale(tb_precise_add(corners[i], corners[(i + 1) % 3]), 0.5), volume / 3);
    }
}

void tb_moments_add_cone(tb_moments *sum, tb_precise a, tb_precise b, tb_precise c, double weight) {
    double volume = weight * tb_precise_dot(a, tb_precise_area(a, b, c)) / 6;
    tb_precise total = tb_precise_add(tb_precise_add(a, b), c);
    sum->volume += volume;
    sum->first = tb_precise_add_scaled(sum->first, total, volume / 4);
    add_second(sum, a, volume / 20);
    add_second(sum, b, volume / 20);
    add_second(sum, c, volume / 20);
    add_second(sum, total, volume / 20);
}

tb_mat3 tb_moments_spread(const tb_moments *sum) {
    tb_moments central = *sum;
    add_second(&central, tb_precise_scale(sum->first, 1 / sum->volume), -sum->volume);
    tb_vec3 along = tb_narrow(tb_precise_scale(central.squares, 1 / sum->volume));
    tb_vec3 across = tb_narrow(tb_precise_scale(central.products, 1 / sum->volume));
    return (tb_mat3){{along.x, across.z, across.y}, {across.z, along.y, across.x}, {across.y, across.x, along.z}};
}
