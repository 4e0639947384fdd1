// Taylor series in double precision, after reducing the argument to where they converge quickly.
#include "sim/math/trigonometry.h"

#include <math.h>

static const double pi = 3.14159265358979323846;

static double sine(double angle) {
    double x = angle - 2 * pi * floor(angle / (2 * pi) + 0.5);
    if (fabs(x) > pi / 2) {
        x = copysign(pi, x) - x;
    }
    double sum = 1;
    for (int n = 14; n >= 2; n -= 2) {
        sum = 1 - sum * x * x / (n * (n + 1));
    }
    return x * sum;
}

float tb_sin(float angle) {
    return (float)sine(angle);
}

float tb_cos(float angle) {
    return (float)sine(pi / 2 - angle);
}

// For a ratio from 0 to 1. Halving the angle twice brings it under 0.2.
static double arctangent(double ratio) {
    ratio /= 1 + sqrt(1 + ratio * ratio);
    ratio /= 1 + sqrt(1 + ratio * ratio);
    double sum = 0;
    for (int n = 13; n >= 1; n -= 2) {
        sum = 1.0 / n - sum * ratio * ratio;
    }
    return 4 * ratio * sum;
}

float tb_atan2(float y, float x) {
    double rise = fabsf(y);
    double run = fabsf(x);
    if (rise == 0 && run == 0) {
        return 0;
    }
    double angle = rise <= run ? arctangent(rise / run) : pi / 2 - arctangent(run / rise);
    angle = x < 0 ? pi - angle : angle;
    return (float)(y < 0 ? -angle : angle);
}
