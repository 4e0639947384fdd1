#include "sim/shape/quickhull.h"

#include "sim/math/aabb.h"

enum {
    GRID_BITS = 30 // a cross product of two differences then fits 64 bits
};

// A height in cells, far above the rounding of a dot product on the grid.
#define CERTAIN_HEIGHT 1e-4

typedef struct exact_normal {
    int64_t x, y, z;
} exact_normal;

static exact_normal normal_of(const tb_quickhull *hull, const uint32_t vertices[3]) {
    tb_precise u = tb_precise_sub(hull->cells[vertices[1]], hull->cells[vertices[0]]);
    tb_precise v = tb_precise_sub(hull->cells[vertices[2]], hull->cells[vertices[0]]);
    return (exact_normal){(int64_t)u.y * (int64_t)v.z - (int64_t)u.z * (int64_t)v.y,
                          (int64_t)u.z * (int64_t)v.x - (int64_t)u.x * (int64_t)v.z,
                          (int64_t)u.x * (int64_t)v.y - (int64_t)u.y * (int64_t)v.x};
}

static tb_facet make_facet(const tb_quickhull *hull, uint32_t a, uint32_t b, uint32_t c) {
    tb_facet facet = {.vertices = {a, b, c}, .outside = TB_NONE};
    exact_normal exact = normal_of(hull, facet.vertices);
    tb_precise normal = {(double)exact.x, (double)exact.y, (double)exact.z};
    facet.area = 0.5 * tb_precise_norm(normal);
    facet.normal = tb_precise_normalize(normal);
    return facet;
}

// The sign is exact.
static inline double height_above(const tb_quickhull *hull, const tb_facet *facet, uint32_t point) {
    tb_precise offset = tb_precise_sub(hull->cells[point], hull->cells[facet->vertices[0]]);
    double height = tb_precise_dot(facet->normal, offset);
    if (fabs(height) > CERTAIN_HEIGHT) {
        return height;
    }
    exact_normal normal = normal_of(hull, facet->vertices);
    __int128_t volume = (__int128_t)normal.x * (int64_t)offset.x + (__int128_t)normal.y * (int64_t)offset.y +
                        (__int128_t)normal.z * (int64_t)offset.z;
    return CERTAIN_HEIGHT * ((volume > 0) - (volume < 0));
}

// The point farthest from `origin` once the first `axis_count` axes are ignored, and the way to it.
static uint32_t farthest_from(const tb_vec3 *points, uint32_t count, tb_vec3 origin, const tb_precise *axes,
                              int axis_count, tb_precise *way) {
    uint32_t farthest = 0;
    double most = -1;
    for (uint32_t i = 0; i < count; i++) {
        tb_precise offset = tb_precise_sub(tb_widen(points[i]), tb_widen(origin));
        for (int axis = 0; axis < axis_count; axis++) {
            offset = tb_precise_add_scaled(offset, axes[axis], -tb_precise_dot(offset, axes[axis]));
        }
        double squared = tb_precise_dot(offset, offset);
        if (squared > most) {
            most = squared;
            farthest = i;
            *way = offset;
        }
    }
    return farthest;
}

tb_tetrahedron tb_find_tetrahedron(const tb_vec3 *points, uint32_t count) {
    tb_tetrahedron widest = {0};
    tb_precise way = {0};
    widest.corners[0] = farthest_from(points, count, points[0], widest.axes, 0, &way);
    for (int i = 0; i < 3; i++) {
        widest.corners[i + 1] = farthest_from(points, count, points[widest.corners[0]], widest.axes, i, &way);
        widest.spans[i] = tb_precise_norm(way);
        widest.axes[i] = tb_precise_normalize(way);
    }
    return widest;
}

static void snap_to_grid(tb_quickhull *hull) {
    tb_aabb bounds = TB_AABB_EMPTY;
    for (uint32_t i = 0; i < hull->point_count; i++) {
        bounds = tb_aabb_include(bounds, hull->points[i]);
    }
    int exponent = 0;
    (void)frexpf(tb_largest(tb_sub(bounds.max, bounds.min)), &exponent);
    hull->cells_per_metre = ldexp(1, GRID_BITS - exponent);
    for (uint32_t i = 0; i < hull->point_count; i++) {
        tb_precise offset = tb_precise_sub(tb_widen(hull->points[i]), tb_widen(bounds.min));
        tb_precise cell = tb_precise_scale(offset, hull->cells_per_metre);
        hull->cells[i] = (tb_precise){(int32_t)cell.x, (int32_t)cell.y, (int32_t)cell.z};
    }
}

static bool make_tetrahedron(tb_quickhull *hull) {
    static const int corners[4][3] = {{0, 1, 2}, {1, 0, 3}, {2, 1, 3}, {0, 2, 3}};
    static const uint32_t neighbors[4][3] = {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}};
    tb_tetrahedron widest = tb_find_tetrahedron(hull->points, hull->point_count);
    uint32_t *points = widest.corners;
    tb_facet base = make_facet(hull, points[0], points[1], points[2]);
    double height = height_above(hull, &base, points[3]);
    if (height > 0) {
        points[0] = base.vertices[1];
        points[1] = base.vertices[0];
    }
    for (int i = 0; i < 4; i++) {
        hull->facets[i] = make_facet(hull, points[corners[i][0]], points[corners[i][1]], points[corners[i][2]]);
        for (int edge = 0; edge < 3; edge++) {
            hull->facets[i].neighbors[edge] = neighbors[i][edge];
        }
    }
    hull->facet_count = hull->added = 4;
    return height != 0;
}

bool tb_quickhull_begin(tb_quickhull *hull, const tb_vec3 *points, uint32_t count, uint32_t limit, tb_arena *arena,
                        tb_error *error) {
    *hull = (tb_quickhull){.points = points, .point_count = count, .limit = limit < count ? limit : count};
    size_t most_facets = 2 * (size_t)hull->limit + 4;
    hull->cells = TB_NEW_RAW(arena, tb_precise, count);
    hull->links = TB_NEW_RAW(arena, uint32_t, count);
    hull->facets = TB_NEW_RAW(arena, tb_facet, most_facets);
    hull->cone = TB_NEW_RAW(arena, tb_facet, hull->limit);
    hull->visible = TB_NEW_RAW(arena, uint32_t, most_facets);
    hull->is_visible = TB_NEW_RAW(arena, bool, most_facets);
    if (!hull->cells || !hull->links || !hull->facets || !hull->cone || !hull->visible || !hull->is_visible) {
        return tb_fail_memory(error);
    }
    if (count >= 4) {
        snap_to_grid(hull);
    }
    return (count >= 4 && make_tetrahedron(hull)) || tb_fail(error, TB_INVALID, "the points enclose no volume");
}

// Lists a point with the first of some facets that it is above. One that is above none is inside for good.
static void assign(tb_quickhull *hull, uint32_t point, const uint32_t *facets, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        tb_facet *facet = &hull->facets[facets[i]];
        double height = height_above(hull, facet, point);
        if (height > 0) {
            uint32_t *place = height > facet->height ? &facet->outside : &hull->links[facet->outside];
            hull->links[point] = *place;
            *place = point;
            facet->height = height > facet->height ? height : facet->height;
            return;
        }
    }
}

// Makes a facet from the point to each edge of the horizon, and returns how many.
static uint32_t make_cone(tb_quickhull *hull, uint32_t point, uint32_t visible_count) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < visible_count; i++) {
        const tb_facet *facet = &hull->facets[hull->visible[i]];
        for (int edge = 0; edge < 3; edge++) {
            if (!hull->is_visible[facet->neighbors[edge]]) {
                hull->cone[count] = make_facet(hull, facet->vertices[edge], facet->vertices[(edge + 1) % 3], point);
                hull->cone[count++].neighbors[0] = facet->neighbors[edge];
            }
        }
    }
    return count;
}

// Joins the waiting points of the visible facets into one list.
static uint32_t take_waiting(tb_quickhull *hull, uint32_t visible_count) {
    uint32_t head = TB_NONE;
    for (uint32_t i = 0; i < visible_count; i++) {
        for (uint32_t point = hull->facets[hull->visible[i]].outside; point != TB_NONE;) {
            uint32_t next = hull->links[point];
            hull->links[point] = head;
            head = point;
            point = next;
        }
    }
    return head;
}

// Puts a facet in a slot, and tells its neighbours across the first `edge_count` edges.
static void place_facet(tb_quickhull *hull, uint32_t slot, const tb_facet *facet, int edge_count) {
    hull->facets[slot] = *facet;
    for (int edge = 0; edge < edge_count; edge++) {
        tb_facet *neighbor = &hull->facets[facet->neighbors[edge]];
        for (int corner = 0; corner < 3; corner++) {
            if (neighbor->vertices[corner] == facet->vertices[(edge + 1) % 3]) {
                neighbor->neighbors[corner] = slot;
            }
        }
    }
}

// The cone takes the slots of the visible facets, and then new ones.
static void attach_cone(tb_quickhull *hull, uint32_t cone_count, uint32_t visible_count) {
    for (uint32_t i = 0; i < cone_count; i++) {
        if (i >= visible_count) {
            hull->visible[i] = hull->facet_count++;
        }
        place_facet(hull, hull->visible[i], &hull->cone[i], 1);
        hull->links[hull->cone[i].vertices[0]] = hull->visible[i];
    }
    for (uint32_t i = 0; i < cone_count; i++) {
        uint32_t next = hull->links[hull->cone[i].vertices[1]];
        hull->facets[hull->visible[i]].neighbors[1] = next;
        hull->facets[next].neighbors[2] = hull->visible[i];
    }
}

void tb_quickhull_add(tb_quickhull *hull, uint32_t point) {
    uint32_t visible_count = 0;
    for (uint32_t i = 0; i < hull->facet_count; i++) {
        hull->is_visible[i] = height_above(hull, &hull->facets[i], point) > 0;
        hull->visible[visible_count] = i;
        visible_count += hull->is_visible[i];
    }
    if (visible_count == 0 || hull->added >= hull->limit) {
        return;
    }
    hull->added++;
    uint32_t cone_count = make_cone(hull, point, visible_count);
    uint32_t waiting = take_waiting(hull, visible_count);
    attach_cone(hull, cone_count, visible_count);
    while (waiting != TB_NONE) {
        uint32_t next = hull->links[waiting];
        assign(hull, waiting, hull->visible, cone_count);
        waiting = next;
    }

    // Burying vertices leaves slots over. Filling the highest first means that the last facet is never a dead one.
    for (uint32_t i = visible_count; i-- > cone_count;) {
        if (hull->visible[i] != --hull->facet_count) {
            place_facet(hull, hull->visible[i], &hull->facets[hull->facet_count], 3);
        }
    }
}

void tb_quickhull_grow(tb_quickhull *hull) {
    for (uint32_t i = 0; i < hull->facet_count; i++) {
        hull->visible[i] = i;
    }
    for (uint32_t point = 0; point < hull->point_count; point++) {
        assign(hull, point, hull->visible, hull->facet_count);
    }
    while (hull->added < hull->limit) {
        const tb_facet *highest = &hull->facets[0];
        for (uint32_t i = 1; i < hull->facet_count; i++) {
            highest = hull->facets[i].height > highest->height ? &hull->facets[i] : highest;
        }
        if (highest->outside == TB_NONE) {
            return;
        }
        tb_quickhull_add(hull, highest->outside);
    }
}

// Squared, in cells; 0 inside.
static double gap_to(const tb_quickhull *hull, uint32_t point) {
    double nearest = INFINITY;
    for (uint32_t i = 0; i < hull->facet_count; i++) {
        const uint32_t *vertices = hull->facets[i].vertices;
        double height = height_above(hull, &hull->facets[i], point);
        if (height > 0 && height * height < nearest) {
            double gap = tb_triangle_distance_squared(hull->cells[point], hull->cells[vertices[0]],
                                                      hull->cells[vertices[1]], hull->cells[vertices[2]]);
            nearest = gap < nearest ? gap : nearest;
        }
    }
    return nearest < INFINITY ? nearest : 0;
}

bool tb_quickhull_grow_best(tb_quickhull *hull, tb_arena *arena) {
    double *gaps = TB_NEW_RAW(arena, double, hull->point_count);
    if (!gaps) {
        return false;
    }
    for (uint32_t i = 0; i < hull->point_count; i++) {
        gaps[i] = INFINITY;
    }
    while (hull->added < hull->limit) {
        uint32_t farthest = TB_NONE;
        double widest = 0;
        for (uint32_t i = 0; i < hull->point_count; i++) {
            // Gaps only shrink, so an old one is a bound that saves measuring most of them again.
            if (gaps[i] > widest) {
                gaps[i] = gap_to(hull, i);
            }
            if (gaps[i] > widest) {
                widest = gaps[i];
                farthest = i;
            }
        }
        if (farthest == TB_NONE) {
            break;
        }
        tb_quickhull_add(hull, farthest);
    }
    return true;
}
