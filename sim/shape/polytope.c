#include "sim/shape/polytope.h"

#include "sim/shape/shape.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_PRUNINGS = 4, // each leaves a valid solid, and the second seldom finds anything
};

#define COPLANAR_SHARE 2e-5  // of the cloud's length: how far a vertex may be off its face's plane
#define COPLANAR_COSINE 0.99 // a small facet may be that near a plane and still face another way
#define FLAT_SHARE 1e-5      // of the cloud's length: anything thinner is flat
#define SHEET_SHARE 1e-3     // of the cloud's length: how thick a flat cloud is made, if that is allowed

typedef struct point_cloud {
    const tb_vec3 *points;
    uint32_t count;
    tb_vec3 reach;         // the largest coordinate on each axis, which sets the size of rounding errors
    double tolerance;      // in metres, for being in a plane
    double thickest_sheet; // in metres
} point_cloud;

static bool check_points(const tb_vec3 *points, size_t count, point_cloud *cloud, tb_error *error) {
    if (count == 0) {
        return tb_fail(error, TB_INVALID, "there are no points");
    }
    if (count > UINT32_MAX / 8) {
        return tb_fail(error, TB_TOO_LARGE, "%zu points are too many", count);
    }
    cloud->points = points;
    cloud->count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        if (!tb_is_in_range(points[i])) {
            return tb_fail(error, TB_INVALID, "point %zu is not finite or is over %g m out", i, TB_MAX_DISTANCE);
        }
        cloud->reach = tb_max(cloud->reach, tb_abs(points[i]));
    }
    return true;
}

// The least extent along a direction that is more than noise.
static double least_span(const point_cloud *cloud, double length, tb_precise direction) {
    double rounding = FLT_EPSILON * tb_dot(tb_abs(tb_narrow(direction)), cloud->reach);
    return fmax(FLAT_SHARE * length + 2 * rounding, TB_MIN_SIZE);
}

// Replaces the cloud with two copies, one on either side of the plane through `origin`.
static bool thicken(point_cloud *cloud, tb_precise origin, tb_precise normal, double length, tb_arena *arena) {
    tb_vec3 *points = TB_NEW_RAW(arena, tb_vec3, 2 * (size_t)cloud->count);
    if (!points) {
        return false;
    }
    double half = fmax(0.5 * fmin(SHEET_SHARE * length, cloud->thickest_sheet), 2 * least_span(cloud, length, normal));
    for (uint32_t i = 0; i < cloud->count; i++) {
        tb_precise point = tb_widen(cloud->points[i]);
        double height = tb_precise_dot(tb_precise_sub(point, origin), normal);
        points[i] = tb_narrow(tb_precise_add_scaled(point, normal, half - height));
        points[cloud->count + i] = tb_narrow(tb_precise_add_scaled(point, normal, -half - height));
    }
    cloud->points = points;
    cloud->count *= 2;
    return true;
}

// Thickens a line or a sheet, and chooses the tolerance.
static bool make_solid(point_cloud *cloud, tb_arena *arena, tb_error *error) {
    tb_tetrahedron widest = tb_find_tetrahedron(cloud->points, cloud->count);
    tb_precise origin = tb_widen(cloud->points[widest.corners[0]]);
    double length = widest.spans[0];
    if (length < TB_MIN_SIZE) {
        return tb_fail(error, TB_INVALID, "the points are all in one place");
    }
    bool is_line = widest.spans[1] < least_span(cloud, length, widest.axes[1]);
    if (is_line || widest.spans[2] < least_span(cloud, length, widest.axes[2])) {
        tb_precise across = is_line ? tb_widen(tb_perpendicular(tb_narrow(widest.axes[0]))) : widest.axes[1];
        tb_precise normal = tb_precise_normalize(tb_precise_cross(widest.axes[0], across));
        if ((is_line && !thicken(cloud, origin, across, length, arena)) ||
            !thicken(cloud, origin, normal, length, arena)) {
            return tb_fail_memory(error);
        }
        widest = tb_find_tetrahedron(cloud->points, cloud->count);
    }
    double rounding = 4 * FLT_EPSILON * tb_largest(cloud->reach);
    cloud->tolerance = fmin(COPLANAR_SHARE * length + rounding, 0.05 * widest.spans[2]);
    return true;
}

typedef struct ranked_facet {
    double area;
    uint32_t index;
} ranked_facet;

static int larger_first(const void *left, const void *right) {
    const ranked_facet *a = left;
    const ranked_facet *b = right;
    if (a->area != b->area) {
        return a->area > b->area ? -1 : 1;
    }
    return (a->index > b->index) - (a->index < b->index);
}

// Sorts facets into faces. Each face grows from the largest facet left, whose plane is the one to trust.
typedef struct face_finder {
    const tb_quickhull *hull;
    double tolerance; // in cells
    ranked_facet *ranking;
    bool *is_taken;      // for each facet
    uint32_t *pending;   // room for an item for each facet
    uint32_t *last_face; // for each point: the latest face to use it, counting from 1
} face_finder;

static bool begin_faces(face_finder *finder, const tb_quickhull *hull, double tolerance, tb_arena *arena) {
    *finder = (face_finder){.hull = hull, .tolerance = tolerance * hull->cells_per_metre};
    finder->ranking = TB_NEW(arena, ranked_facet, hull->facet_count);
    finder->is_taken = TB_NEW(arena, bool, hull->facet_count);
    finder->pending = TB_NEW(arena, uint32_t, hull->facet_count + 2);
    finder->last_face = TB_NEW(arena, uint32_t, hull->point_count);
    if (!finder->ranking || !finder->is_taken || !finder->pending || !finder->last_face) {
        return false;
    }
    for (uint32_t i = 0; i < hull->facet_count; i++) {
        finder->ranking[i] = (ranked_facet){hull->facets[i].area, i};
    }
    qsort(finder->ranking, hull->facet_count, sizeof *finder->ranking, larger_first);
    return true;
}

static bool can_join(const face_finder *finder, const tb_facet *seed, uint32_t index) {
    const tb_quickhull *hull = finder->hull;
    const tb_facet *facet = &hull->facets[index];
    bool fits = !finder->is_taken[index];
    for (int i = 0; i < 3 && fits; i++) {
        tb_precise offset = tb_precise_sub(hull->cells[facet->vertices[i]], hull->cells[seed->vertices[0]]);
        fits = fabs(tb_precise_dot(offset, seed->normal)) <= finder->tolerance;
    }
    return fits;
}

// Takes all the facets that are joined to a seed and lie in its plane, and counts the face at each of their points.
static void flood_face(face_finder *finder, uint32_t seed, uint32_t *face_counts) {
    const tb_facet *facets = finder->hull->facets;
    uint32_t pending_count = 1;
    finder->pending[0] = seed;
    finder->is_taken[seed] = true;
    while (pending_count > 0) {
        const tb_facet *facet = &facets[finder->pending[--pending_count]];
        for (int i = 0; i < 3; i++) {
            face_counts[facet->vertices[i]] += finder->last_face[facet->vertices[i]] != seed + 1;
            finder->last_face[facet->vertices[i]] = seed + 1;
            if (can_join(finder, &facets[seed], facet->neighbors[i])) {
                finder->is_taken[facet->neighbors[i]] = true;
                finder->pending[pending_count++] = facet->neighbors[i];
            }
        }
    }
}

// Keeps the points where at least `least_faces` faces meet. With three, none is left in a face or along an edge.
static bool keep_corners(const tb_quickhull *hull, uint32_t least_faces, point_cloud *cloud, tb_arena *arena) {
    face_finder finder;
    uint32_t *face_counts = TB_NEW(arena, uint32_t, hull->point_count);
    tb_vec3 *kept = TB_NEW_RAW(arena, tb_vec3, hull->added);
    if (!face_counts || !kept || !begin_faces(&finder, hull, cloud->tolerance, arena)) {
        return false;
    }
    for (uint32_t i = 0; i < hull->facet_count; i++) {
        if (!finder.is_taken[finder.ranking[i].index]) {
            flood_face(&finder, finder.ranking[i].index, face_counts);
        }
    }
    cloud->points = kept;
    cloud->count = 0;
    for (uint32_t i = 0; i < hull->point_count; i++) {
        if (face_counts[i] >= least_faces) {
            kept[cloud->count++] = hull->points[i];
        }
    }
    return true;
}

static bool wrap(tb_quickhull *hull, const point_cloud *cloud, uint32_t limit, tb_arena *arena, tb_error *error) {
    if (!tb_quickhull_begin(hull, cloud->points, cloud->count, limit, arena, error)) {
        return false;
    }
    tb_quickhull_grow(hull);
    return true;
}

// Wraps the corners alone, until every point of the hull is a vertex of it.
static bool prune(tb_quickhull *hull, point_cloud *cloud, tb_arena *arena, tb_error *error) {
    for (int round = 0;; round++) {
        if (!keep_corners(hull, round < MOST_PRUNINGS ? 3 : 1, cloud, arena)) {
            return tb_fail_memory(error);
        }
        if (cloud->count == hull->point_count) {
            return true;
        }
        tb_quickhull pruned;
        tb_error failure;
        if (wrap(&pruned, cloud, cloud->count, arena, &failure)) {
            *hull = pruned;
        } else if (failure.code == TB_INVALID && round < MOST_PRUNINGS) {
            round = MOST_PRUNINGS - 1; // too thin to tell its corners, so it keeps every vertex
        } else {
            return tb_fail(error, failure.code, "%s", failure.message);
        }
    }
}

static bool turns_left(const tb_quickhull *hull, tb_precise normal, uint32_t a, uint32_t b, uint32_t c) {
    return tb_precise_dot(tb_precise_area(hull->cells[a], hull->cells[b], hull->cells[c]), normal) > 0;
}

static void insert_at(uint32_t *items, uint32_t count, uint32_t place, uint32_t item) {
    memmove(&items[place + 1], &items[place], (count - place) * sizeof *items);
    items[place] = item;
}

// Grows a polygon from a seed, taking in the facet across each edge while the outline stays convex.
static void add_polygon(face_finder *finder, uint32_t seed_index, tb_polytope *polytope) {
    const tb_quickhull *hull = finder->hull;
    const tb_facet *seed = &hull->facets[seed_index];
    uint32_t *corners = &polytope->corners[polytope->corner_count];
    uint32_t *across = finder->pending;
    uint32_t count = 3;
    memcpy(corners, seed->vertices, sizeof seed->vertices);
    memcpy(across, seed->neighbors, sizeof seed->neighbors);
    finder->is_taken[seed_index] = true;
    tb_precise area = tb_precise_scale(seed->normal, seed->area);

    for (uint32_t edge = 0; edge < count;) {
        const tb_facet *facet = &hull->facets[across[edge]];
        int start = (facet->vertices[1] == corners[edge]) + 2 * (facet->vertices[2] == corners[edge]);
        uint32_t tip = facet->vertices[(start + 1) % 3];
        if (!can_join(finder, seed, across[edge]) || tb_precise_dot(facet->normal, seed->normal) < COPLANAR_COSINE ||
            !turns_left(hull, seed->normal, corners[(edge + count - 1) % count], corners[edge], tip) ||
            !turns_left(hull, seed->normal, tip, corners[(edge + 1) % count], corners[(edge + 2) % count])) {
            edge++;
            continue;
        }
        finder->is_taken[across[edge]] = true;
        area = tb_precise_add_scaled(area, facet->normal, facet->area);
        across[edge] = facet->neighbors[start];
        insert_at(across, count, edge + 1, facet->neighbors[(start + 1) % 3]);
        insert_at(corners, count++, edge + 1, tip);
    }
    polytope->polygons[polytope->polygon_count++] = (tb_polygon){
        .normal = tb_precise_normalize(area),
        .area = tb_precise_norm(area) / (hull->cells_per_metre * hull->cells_per_metre),
        .first_corner = polytope->corner_count,
        .corner_count = count,
    };
    polytope->corner_count += count;
}

static bool make_polygons(tb_polytope *polytope, double tolerance, tb_arena *arena) {
    const tb_quickhull *hull = &polytope->surface;
    face_finder finder;
    polytope->polygons = TB_NEW(arena, tb_polygon, hull->facet_count);
    polytope->corners = TB_NEW(arena, uint32_t, 3 * (size_t)hull->facet_count);
    if (!polytope->polygons || !polytope->corners || !begin_faces(&finder, hull, tolerance, arena)) {
        return false;
    }
    for (uint32_t i = 0; i < hull->facet_count; i++) {
        if (!finder.is_taken[finder.ranking[i].index]) {
            add_polygon(&finder, finder.ranking[i].index, polytope);
        }
    }
    return true;
}

static bool simplify(tb_quickhull *hull, point_cloud *cloud, uint32_t limit, tb_arena *arena, tb_error *error) {
    return tb_quickhull_begin(hull, hull->points, hull->point_count, limit, arena, error) &&
           (tb_quickhull_grow_best(hull, arena) || tb_fail_memory(error)) && prune(hull, cloud, arena, error);
}

bool tb_polytope_build(const tb_vec3 *points, size_t count, uint32_t max_vertices, float thickest_sheet,
                       tb_arena *arena, tb_polytope *polytope, tb_error *error) {
    *polytope = (tb_polytope){0};
    tb_quickhull *hull = &polytope->surface;
    point_cloud cloud = {.thickest_sheet = thickest_sheet};
    return check_points(points, count, &cloud, error) && make_solid(&cloud, arena, error) &&
           wrap(hull, &cloud, TB_POLYTOPE_MAX_VERTICES, arena, error) && prune(hull, &cloud, arena, error) &&
           (hull->point_count <= max_vertices || simplify(hull, &cloud, max_vertices, arena, error)) &&
           (make_polygons(polytope, cloud.tolerance, arena) || tb_fail_memory(error));
}
