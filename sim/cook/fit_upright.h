// The tightest primitives that stand along Y. fit_primitive.c turns a cloud this way and that, and asks these.
#pragma once

#include "sim/cook/primitive.h"

// Two or more points, with room to work in.
typedef struct tb_upright_cloud {
    const tb_precise *points;
    uint32_t count;
    tb_precise *scratch; // for twice as many, and one
} tb_upright_cloud;

typedef struct tb_upright {
    tb_shape shape;
    tb_precise center;
    tb_precise x_axis; // of the shape; level
    double volume;
} tb_upright;

tb_upright tb_upright_box(tb_upright_cloud cloud);
tb_upright tb_upright_cylinder(tb_upright_cloud cloud);

// What is free to choose about a capsule. Its ends then follow from the points.
typedef struct tb_capsule_choice {
    double x, z;  // of its axis
    double sine;  // of the side's lean, which makes the top narrower; 0 unless it is tapered
    double slack; // between the side and the nearest point, whatever its sign
} tb_capsule_choice;

// A good choice, for a TB_CAPSULE or a TB_TAPERED_CAPSULE.
tb_capsule_choice tb_choose_capsule(tb_shape_kind kind, tb_upright_cloud cloud);

tb_upright tb_upright_capsule(tb_shape_kind kind, tb_upright_cloud cloud, tb_capsule_choice choice);
