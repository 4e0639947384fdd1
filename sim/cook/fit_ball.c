// Keeps the few points that decide the ball, and takes in the farthest other until none is outside (Gärtner, "Fast and
// Robust Smallest Enclosing Balls", 1999).
#include "sim/cook/fit_ball.h"

enum {
    MOST_PIVOTS = 64 // about ten are usual
};

#define INSIDE_FACTOR (1 + 1e-9) // on a squared radius

typedef struct support {
    tb_precise points[4];
    int count;
    tb_precise center;
    double squared; // radius
} support;

static double squared_distance(tb_precise a, tb_precise b) {
    tb_precise offset = tb_precise_sub(a, b);
    return tb_precise_dot(offset, offset);
}

// The centre of the smallest ball that has every point on its surface. False if they are too flat to have one.
static bool circumscribe(support *ball) {
    tb_precise directions[3];
    ball->center = ball->points[0];
    for (int i = 1; i < ball->count; i++) {
        tb_precise edge = tb_precise_sub(ball->points[i], ball->points[0]);
        tb_precise way = edge;
        for (int earlier = 0; earlier < i - 1; earlier++) {
            way = tb_precise_add_scaled(way, directions[earlier], -tb_precise_dot(way, directions[earlier]));
        }
        double height = tb_precise_norm(way);
        if (!(height * height > 1e-18 * tb_precise_dot(edge, edge))) {
            return false;
        }
        directions[i - 1] = tb_precise_scale(way, 1 / height);
        double excess =
            squared_distance(ball->points[i], ball->center) - squared_distance(ball->points[0], ball->center);
        ball->center = tb_precise_add_scaled(ball->center, directions[i - 1], excess / (2 * height));
    }
    return true;
}

// The smallest ball round the old support and a point outside it, which must be on its surface.
static support pivot(const support *old, tb_precise point) {
    support best = {.squared = INFINITY};
    for (unsigned chosen = 1; chosen < 1U << old->count && chosen < 15; chosen++) {
        support ball = {.points = {point}, .count = 1};
        for (int i = 0; i < old->count; i++) {
            if (chosen >> i & 1) {
                ball.points[ball.count++] = old->points[i];
            }
        }
        if (!circumscribe(&ball)) {
            continue;
        }
        ball.squared = squared_distance(point, ball.center);
        for (int i = 0; i < old->count; i++) {
            double squared = squared_distance(old->points[i], ball.center);
            ball.squared = squared > ball.squared ? squared : ball.squared;
        }
        best = ball.squared < best.squared ? ball : best;
    }
    return best;
}

tb_ball tb_fit_ball(const tb_precise *points, size_t count) {
    support ball = {.points = {points[0]}, .count = 1, .center = points[0]};
    for (int round = 0;; round++) {
        size_t farthest = 0;
        double most = 0;
        for (size_t i = 0; i < count; i++) {
            double squared = squared_distance(points[i], ball.center);
            if (squared > most) {
                most = squared;
                farthest = i;
            }
        }
        if (most <= INSIDE_FACTOR * ball.squared || round == MOST_PIVOTS) {
            return (tb_ball){ball.center, sqrt(most)};
        }
        ball = pivot(&ball, points[farthest]);
    }
}
