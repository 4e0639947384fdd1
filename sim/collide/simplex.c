#include "sim/collide/simplex.h"

// The nearest point of a vertex, an edge or a face, with the target at the origin.
typedef struct nearest {
    tb_precise point;
    double squared;
    int count;
    int indices[3];
    double weights[3];
} nearest;

static inline void try_edge(const tb_precise *points, int from, int to, nearest *best) {
    tb_precise span = tb_precise_sub(points[to], points[from]);
    double along = -tb_precise_dot(points[from], span);
    double length = tb_precise_dot(span, span);
    if (along <= 0 || along >= length) {
        int end = along <= 0 ? from : to;
        double squared = tb_precise_dot(points[end], points[end]);
        if (squared < best->squared) {
            *best = (nearest){points[end], squared, 1, {end}, {1}};
        }
        return;
    }
    double share = along / length;
    tb_precise point = tb_precise_sub(points[from], tb_precise_scale(span, -share));
    double squared = tb_precise_dot(point, point);
    if (squared < best->squared) {
        *best = (nearest){point, squared, 2, {from, to}, {1 - share, share}};
    }
}

static void try_face(const tb_precise *points, int first, int second, int third, nearest *best) {
    tb_precise to_second = tb_precise_sub(points[second], points[first]);
    tb_precise to_third = tb_precise_sub(points[third], points[first]);
    tb_precise normal = tb_precise_cross(to_second, to_third);
    double area = tb_precise_dot(normal, normal);
    tb_precise lever = tb_precise_cross(normal, points[first]);
    double of_second = -tb_precise_dot(lever, to_third);
    double of_third = tb_precise_dot(lever, to_second);
    double of_first = area - of_second - of_third;
    bool is_line = !(area > 1e-20 * tb_precise_dot(to_second, to_second) * tb_precise_dot(to_third, to_third));
    if (!is_line && of_first >= 0 && of_second >= 0 && of_third >= 0) {
        double inverse = 1 / area;
        tb_precise point = tb_precise_scale(normal, tb_precise_dot(normal, points[first]) * inverse);
        double squared = tb_precise_dot(point, point);
        if (squared < best->squared) {
            *best = (nearest){point,
                              squared,
                              3,
                              {first, second, third},
                              {of_first * inverse, of_second * inverse, of_third * inverse}};
        }
        return;
    }
    if (is_line || of_first < 0) {
        try_edge(points, second, third, best);
    }
    if (is_line || of_second < 0) {
        try_edge(points, first, third, best);
    }
    if (is_line || of_third < 0) {
        try_edge(points, first, second, best);
    }
}

// The last vertex was found beyond the others' face, so only the faces on it can have the origin outside.
static void try_tetrahedron(const tb_precise *points, nearest *best) {
    tb_precise edges[3];
    for (int index = 0; index < 3; index++) {
        edges[index] = tb_precise_sub(points[index], points[3]);
    }
    for (int first = 1, second = 2, other = 0; other < 3; first = second, second = other++) {
        tb_precise normal = tb_precise_cross(edges[first], edges[second]);
        if (tb_precise_dot(normal, edges[other]) * tb_precise_dot(normal, points[3]) >= 0) {
            try_face(points, first, second, 3, best);
        }
    }
}

bool tb_simplex_reduce(tb_simplex *simplex, tb_precise target) {
    tb_precise points[4];
    points[0] = tb_precise_sub(simplex->vertices[0].point, target);
    for (int index = 1; index < simplex->count; index++) {
        points[index] = tb_precise_sub(simplex->vertices[index].point, target);
    }
    nearest best = {.squared = DBL_MAX};
    if (simplex->count == 4) {
        try_tetrahedron(points, &best);
    } else if (simplex->count == 3) {
        try_face(points, 0, 1, 2, &best);
    } else {
        try_edge(points, 0, simplex->count - 1, &best);
    }
    if (best.count == 0) {
        return false;
    }

    if (best.count < simplex->count) {
        const tb_difference kept[3] = {simplex->vertices[best.indices[0]], simplex->vertices[best.indices[1]],
                                       simplex->vertices[best.indices[2]]};
        simplex->vertices[0] = kept[0];
        simplex->vertices[1] = kept[1];
        simplex->vertices[2] = kept[2];
        simplex->count = best.count;
    }
    for (int index = 0; index < 3; index++) {
        simplex->weights[index] = best.weights[index];
    }
    if (best.squared < 1e-20) {
        return false;
    }
    simplex->distance = sqrt(best.squared);
    simplex->normal = tb_precise_scale(best.point, 1 / simplex->distance);
    return true;
}
