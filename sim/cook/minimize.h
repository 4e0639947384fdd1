// Local searches for the least value of a function that may have kinks.
#pragma once

enum {
    TB_MINIMIZE_MAX_DIMENSIONS = 6
};

typedef struct tb_cost {
    double (*at)(void *context, const double *place);
    void *context;
} tb_cost;

// The best place from `low` to `high` for a cost of one number. Each step narrows the range to 62%.
double tb_minimize_between(tb_cost cost, double low, double high, int steps);

// Moves `place` downhill, first by about `stride`, and never to a higher cost.
void tb_minimize_from(tb_cost cost, double *place, int dimensions, double stride, int steps);
