#include "sim/cook/fit_hull.h"

#include <string.h>

enum {
    RESTING_VERTICES = TB_COOKED_HULL_VERTICES / 2, // no face is begun once this many are spent
};

#define RESTING_SHARE 0.03 // of the whole area; a body is unlikely to lie on a smaller face
#define BASE_WEIGHT 20.0   // a face that looks down is what the model stands on, so it counts this many times over
#define BASE_COSINE 0.999

static uint32_t support(const tb_vec3 *points, size_t count, tb_vec3 direction) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++) {
        best = tb_dot(points[i], direction) > tb_dot(points[best], direction) ? i : best;
    }
    return best;
}

// Twice the area of the triangle of three points, as seen from outside a face.
static double signed_area(const tb_vec3 *points, const tb_polygon *face, uint32_t a, uint32_t b, uint32_t c) {
    return tb_precise_dot(tb_precise_area(tb_widen(points[a]), tb_widen(points[b]), tb_widen(points[c])), face->normal);
}

// Adds a large quadrilateral of a face's corners: a long diagonal, and the farthest corner on each side of it.
static void keep_face(tb_quickhull *kept, const tb_polytope *full, const tb_polygon *face) {
    const tb_vec3 *points = kept->points;
    const uint32_t *corners = &full->corners[face->first_corner];
    uint32_t chosen[4] = {corners[0], corners[0]};
    for (int end = 0; end < 2; end++) {
        tb_vec3 other = points[chosen[1 - end]];
        for (uint32_t i = 0; i < face->corner_count; i++) {
            if (tb_distance(points[corners[i]], other) > tb_distance(points[chosen[end]], other)) {
                chosen[end] = corners[i];
            }
        }
    }
    for (int side = 0; side < 2; side++) {
        double most = -1;
        for (uint32_t i = 0; i < face->corner_count; i++) {
            double area = signed_area(points, face, chosen[side], chosen[1 - side], corners[i]);
            if (area > most) {
                most = area;
                chosen[2 + side] = corners[i];
            }
        }
    }
    for (int i = 0; i < 4; i++) {
        tb_quickhull_add(kept, chosen[i]);
    }
}

static double importance(const tb_polygon *face) {
    return face->normal.y < -BASE_COSINE ? BASE_WEIGHT * face->area : face->area;
}

// Uses up the areas of the faces that it keeps.
static void keep_resting_faces(tb_quickhull *kept, tb_polytope *full) {
    double total = 0;
    for (uint32_t i = 0; i < full->polygon_count; i++) {
        total += full->polygons[i].area;
    }
    while (kept->added < RESTING_VERTICES) {
        tb_polygon *best = &full->polygons[0];
        for (uint32_t i = 1; i < full->polygon_count; i++) {
            best = importance(&full->polygons[i]) > importance(best) ? &full->polygons[i] : best;
        }
        if (importance(best) < RESTING_SHARE * total) {
            return;
        }
        keep_face(kept, full, best);
        best->area = 0;
    }
}

uint32_t tb_list_hull_vertices(const tb_quickhull *hull, bool *is_listed, tb_vec3 *vertices) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < 3 * hull->facet_count; i++) {
        uint32_t point = hull->facets[i / 3].vertices[i % 3];
        if (!is_listed[point]) {
            is_listed[point] = true;
            vertices[count++] = hull->points[point];
        }
    }
    return count;
}

static uint32_t list_vertices(const tb_quickhull *hull, tb_vec3 vertices[TB_COOKED_HULL_VERTICES]) {
    bool is_listed[TB_POLYTOPE_MAX_VERTICES + TB_BOX_SIDES] = {0};
    return tb_list_hull_vertices(hull, is_listed, vertices);
}

static void keep_bounds(tb_quickhull *kept) {
    for (int side = 0; side < TB_BOX_SIDES; side++) {
        tb_vec3 normal = tb_side_normal(side);
        tb_vec3 vertices[TB_COOKED_HULL_VERTICES] = {0};
        uint32_t count = list_vertices(kept, vertices);
        uint32_t extreme = support(kept->points, kept->point_count, normal);
        if (tb_dot(kept->points[extreme], normal) > tb_dot(vertices[support(vertices, count, normal)], normal)) {
            tb_quickhull_add(kept, extreme);
        }
    }
}

bool tb_fit_hull(const tb_vec3 *points, size_t count, float thickest_sheet, tb_arena *arena, tb_polytope *hull,
                 tb_error *error) {
    if (!tb_polytope_build(points, count, TB_POLYTOPE_MAX_VERTICES, thickest_sheet, arena, hull, error)) {
        return false;
    }
    uint32_t full_count = hull->surface.point_count;
    if (full_count <= TB_COOKED_HULL_VERTICES) {
        return true;
    }
    tb_vec3 *candidates = TB_NEW_RAW(arena, tb_vec3, full_count + TB_BOX_SIDES);
    tb_vec3 *vertices = TB_NEW_RAW(arena, tb_vec3, TB_COOKED_HULL_VERTICES);
    if (!candidates || !vertices) {
        return tb_fail_memory(error);
    }
    // Even the full hull of a dense cloud may lack its very lowest point.
    memcpy(candidates, hull->surface.points, full_count * sizeof *candidates);
    for (int side = 0; side < TB_BOX_SIDES; side++) {
        candidates[full_count + side] = points[support(points, count, tb_side_normal(side))];
    }
    tb_quickhull kept;
    if (!tb_quickhull_begin(&kept, candidates, full_count + TB_BOX_SIDES, TB_COOKED_HULL_VERTICES, arena, error)) {
        return false;
    }
    keep_resting_faces(&kept, hull);
    keep_bounds(&kept);
    if (!tb_quickhull_grow_best(&kept, arena)) {
        return tb_fail_memory(error);
    }
    uint32_t kept_count = list_vertices(&kept, vertices);
    return tb_polytope_build(vertices, kept_count, TB_COOKED_HULL_VERTICES, thickest_sheet, arena, hull, error);
}

bool tb_hull_collider(const tb_polytope *hull, tb_vec3 origin, tb_arena *arena, tb_msg_Collider *collider) {
    *collider = (tb_msg_Collider){.which_shape = tb_msg_Collider_convex_tag};
    TB_SET_VEC3(collider, position, origin);
    tb_msg_Convex *convex = &collider->shape.convex;
    convex->points.count = convex->points.capacity = 3 * (size_t)hull->surface.point_count;
    convex->points.items = tb_arena_copy(arena, hull->surface.points, convex->points.count * sizeof(float));
    return convex->points.items != NULL;
}
