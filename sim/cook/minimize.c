#include "sim/cook/minimize.h"

#include <string.h>

#define GOLDEN_SHARE 0.3819660112501051

double tb_minimize_between(tb_cost cost, double low, double high, int steps) {
    double best = low + GOLDEN_SHARE * (high - low);
    double least = cost.at(cost.context, &best);
    double near = low;
    double far = high;
    for (int step = 0; step < steps; step++) {
        double trial = best + GOLDEN_SHARE * (far - best);
        double value = cost.at(cost.context, &trial);
        if (value < least) {
            near = best;
            best = trial;
            least = value;
        } else {
            far = near;
            near = trial;
        }
    }
    return best;
}

typedef struct probe {
    double place[TB_MINIMIZE_MAX_DIMENSIONS];
    double value;
} probe;

// Nelder and Mead, "A Simplex Method for Function Minimization" (1965).
typedef struct simplex {
    tb_cost cost;
    int dimensions;
    probe corners[TB_MINIMIZE_MAX_DIMENSIONS + 1]; // best first
} simplex;

static probe probe_between(const simplex *search, const probe *from, const probe *to, double share) {
    probe result = {0};
    for (int i = 0; i < search->dimensions; i++) {
        result.place[i] = from->place[i] + share * (to->place[i] - from->place[i]);
    }
    result.value = search->cost.at(search->cost.context, result.place);
    return result;
}

// Replaces the corner at `index`, and keeps those up to it in order.
static void put(simplex *search, int index, probe corner) {
    for (; index > 0 && corner.value < search->corners[index - 1].value; index--) {
        search->corners[index] = search->corners[index - 1];
    }
    search->corners[index] = corner;
}

static void crawl(simplex *search) {
    int last = search->dimensions;
    const probe *worst = &search->corners[last];
    probe middle = {0};
    for (int corner = 0; corner < last; corner++) {
        for (int i = 0; i < search->dimensions; i++) {
            middle.place[i] += search->corners[corner].place[i] / last;
        }
    }
    probe next = probe_between(search, &middle, worst, -1);
    if (next.value < search->corners[0].value) {
        probe farther = probe_between(search, &middle, worst, -2);
        next = farther.value < next.value ? farther : next;
    } else if (!(next.value < search->corners[last - 1].value)) {
        next = probe_between(search, &middle, worst, next.value < worst->value ? -0.5 : 0.5);
    }
    if (next.value < worst->value) {
        put(search, last, next);
        return;
    }
    probe best = search->corners[0];
    for (int corner = 1; corner <= last; corner++) {
        put(search, corner, probe_between(search, &best, &search->corners[corner], 0.5));
    }
}

void tb_minimize_from(tb_cost cost, double *place, int dimensions, double stride, int steps) {
    simplex search = {.cost = cost, .dimensions = dimensions};
    size_t size = (size_t)dimensions * sizeof *place;
    for (int corner = 0; corner <= dimensions; corner++) {
        probe start = {0};
        memcpy(start.place, place, size);
        if (corner > 0) {
            start.place[corner - 1] += stride;
        }
        start.value = cost.at(cost.context, start.place);
        put(&search, corner, start);
    }
    for (int step = 0; step < steps; step++) {
        crawl(&search);
    }
    memcpy(place, search.corners[0].place, size);
}
