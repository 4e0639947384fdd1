#include "sim/import/faces.h"

#include "sim/scene/collision.h"

#include <math.h>

// Ear clipping can take cubic time. This many point tests for one face take about a second.
enum {
    MOST_EAR_TESTS = 300000000
};

// A polygon's corner, flattened so that the polygon runs counter-clockwise.
typedef struct corner {
    double x, y;
    uint32_t vertex;
    struct corner *previous, *next;
} corner;

static bool add_triangle(tb_reader *reader, tb_model_mesh *mesh, uint32_t a, uint32_t b, uint32_t c) {
    if (!tb_check_triangle_count(mesh->indices.count / 3 + 1, reader->error)) {
        return false;
    }
    return (tb_push_in(reader->scratch, &mesh->indices, a) && tb_push_in(reader->scratch, &mesh->indices, b) &&
            tb_push_in(reader->scratch, &mesh->indices, c)) ||
           tb_fail_memory(reader->error);
}

static bool add_strip_or_fan(tb_reader *reader, tb_model_mesh *mesh, bool fan, const uint32_t *corners, size_t count) {
    for (size_t i = 2; i < count; i++) {
        uint32_t a = fan ? corners[0] : corners[i - 2 + i % 2];
        uint32_t b = fan ? corners[i - 1] : corners[i - 1 - i % 2];
        uint32_t c = corners[i];
        // Strips are joined by repeating an index.
        if (a != b && b != c && c != a && !add_triangle(reader, mesh, a, b, c)) {
            return false;
        }
    }
    return true;
}

bool tb_add_faces(tb_reader *reader, tb_model_mesh *mesh, tb_topology topology, const uint32_t *corners, size_t count) {
    if (topology == TB_TRIANGLE_STRIP || topology == TB_TRIANGLE_FAN) {
        return add_strip_or_fan(reader, mesh, topology == TB_TRIANGLE_FAN, corners, count);
    }
    size_t sides = topology == TB_QUADS ? 4 : 3;
    if (count % sides != 0) {
        return tb_refuse(reader, "%zu corners do not make whole faces of %zu", count, sides);
    }
    for (size_t i = 0; i < count; i += sides) {
        if (!tb_add_polygon(reader, mesh, &corners[i], sides)) {
            return false;
        }
    }
    return true;
}

// Drops the axis along which the polygon's normal, by Newell's method, is longest.
static void flatten(const double *vertices, const uint32_t *indices, size_t count, corner *ring) {
    const double *origin = &vertices[3 * (size_t)indices[0]];
    double normal[3] = {0};
    for (size_t i = 1; i + 1 < count; i++) {
        const double *a = &vertices[3 * (size_t)indices[i]];
        const double *b = &vertices[3 * (size_t)indices[i + 1]];
        for (int axis = 0; axis < 3; axis++) {
            int u = (axis + 1) % 3;
            int v = (axis + 2) % 3;
            normal[axis] += (a[u] - origin[u]) * (b[v] - origin[v]) - (a[v] - origin[v]) * (b[u] - origin[u]);
        }
    }
    int dropped = 0;
    for (int axis = 1; axis < 3; axis++) {
        dropped = fabs(normal[axis]) > fabs(normal[dropped]) ? axis : dropped;
    }
    int u = (dropped + (normal[dropped] < 0 ? 2 : 1)) % 3;
    int v = 3 - dropped - u;
    for (size_t i = 0; i < count; i++) {
        const double *point = &vertices[3 * (size_t)indices[i]];
        ring[i] = (corner){point[u], point[v], indices[i], &ring[(i + count - 1) % count], &ring[(i + 1) % count]};
    }
}

// Positive for a left turn.
static double turn(const corner *a, const corner *b, const corner *c) {
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static bool coincide(const corner *a, const corner *b) {
    return a->x == b->x && a->y == b->y;
}

static bool is_ear(const corner *tip) {
    const corner *a = tip->previous;
    const corner *c = tip->next;
    if (!(turn(a, tip, c) > 0)) {
        // A repeated corner or a spike has no area, and would hide the ears beside it.
        return coincide(a, tip) || coincide(tip, c) || coincide(a, c);
    }
    for (const corner *other = c->next; other != a; other = other->next) {
        if (turn(c, a, other) >= 0 && turn(a, tip, other) >= 0 && turn(tip, c, other) >= 0 && !coincide(other, a) &&
            !coincide(other, tip) && !coincide(other, c)) {
            return false;
        }
    }
    return true;
}

static bool clip_ears(tb_reader *reader, tb_model_mesh *mesh, corner *ring, size_t count) {
    bool convex = true;
    for (size_t i = 0; convex && i < count; i++) {
        convex = turn(ring[i].previous, &ring[i], ring[i].next) > 0;
    }
    size_t tests = 0;
    size_t misses = 0;
    corner *tip = ring->next;
    for (size_t left = count; left >= 3;) {
        // A face that crosses itself can run out of ears; any triangles will do for the rest of it.
        bool any = convex || left == 3 || misses > left;
        tests += any ? 0 : left;
        if (tests > MOST_EAR_TESTS) {
            return tb_fail(reader->error, TB_TOO_LARGE, "a concave face of %zu corners is too large; split it", count);
        }
        if (any || is_ear(tip)) {
            if (!add_triangle(reader, mesh, tip->previous->vertex, tip->vertex, tip->next->vertex)) {
                return false;
            }
            tip->previous->next = tip->next;
            tip->next->previous = tip->previous;
            left--;
            misses = any ? misses : 0;
        } else {
            misses++;
        }
        tip = tip->next;
    }
    return true;
}

bool tb_add_polygon(tb_reader *reader, tb_model_mesh *mesh, const uint32_t *corners, size_t count) {
    if (count <= 3) {
        return count < 3 || add_triangle(reader, mesh, corners[0], corners[1], corners[2]);
    }
    corner few[16];
    corner *ring = count <= TB_COUNT(few) ? few : TB_NEW(reader->scratch, corner, count);
    if (!ring) {
        return tb_fail_memory(reader->error);
    }
    flatten(mesh->vertices.items, corners, count, ring);
    return clip_ears(reader, mesh, ring, count);
}
