#include "sim/shape/precise.h"

tb_precise tb_offset_from_triangle(tb_precise point, tb_precise a, tb_precise b, tb_precise c) {
    const tb_precise corners[] = {a, b, c, a};
    tb_precise normal = tb_precise_area(a, b, c);
    double nearest = INFINITY;
    tb_precise shortest = {0};
    for (int i = 0; i < 3; i++) {
        tb_precise edge = tb_precise_sub(corners[i + 1], corners[i]);
        tb_precise offset = tb_precise_sub(point, corners[i]);
        if (tb_precise_dot(tb_precise_cross(edge, offset), normal) > 0) {
            continue;
        }
        double along = tb_precise_dot(offset, edge);
        double span = tb_precise_dot(edge, edge);
        if (along > 0) {
            offset = tb_precise_add_scaled(offset, edge, along < span ? -along / span : -1);
        }
        double squared = tb_precise_dot(offset, offset);
        shortest = squared < nearest ? offset : shortest;
        nearest = squared < nearest ? squared : nearest;
    }
    if (nearest < INFINITY) {
        return shortest;
    }
    double height = tb_precise_dot(tb_precise_sub(point, a), normal);
    return tb_precise_scale(normal, height / tb_precise_dot(normal, normal));
}

double tb_triangle_distance_squared(tb_precise point, tb_precise a, tb_precise b, tb_precise c) {
    tb_precise offset = tb_offset_from_triangle(point, a, b, c);
    return tb_precise_dot(offset, offset);
}
