// Which edges of a mesh stick out. Only the positions of the neighbours count, so their winding does not matter.
#include "sim/shape/mesh_data.h"
#include "sim/shape/precise.h"

#include <string.h>

#define RIDGE_SLOPE 0.0524 // the tangent of 3 degrees; a gentler bend is a seam
#define FOLDED_SLOPE 1e-4  // a neighbour that lies on the triangle this closely is its other side, or a copy

enum {
    MOST_NEIGHBORS = 32, // on one edge; heeding no more keeps the work linear
};

unsigned tb_ridge_sides(tb_vec3 a, tb_vec3 b, tb_vec3 c, tb_vec3 wing) {
    tb_precise edge = tb_precise_sub(tb_widen(b), tb_widen(a));
    tb_precise normal = tb_precise_area(tb_widen(a), tb_widen(b), tb_widen(c));
    tb_precise offset = tb_precise_sub(tb_widen(wing), tb_widen(a));
    double rise = tb_precise_dot(offset, normal) * tb_precise_norm(edge);
    double run = tb_precise_dot(offset, tb_precise_cross(edge, normal));
    if (fabs(rise) <= -run * FOLDED_SLOPE) {
        return TB_BOTH_SIDES;
    }
    if (fabs(rise) <= run * RIDGE_SLOPE) {
        return 0;
    }
    return rise < 0 ? TB_FRONT : TB_BACK;
}

static unsigned sides_against(const tb_mesh *mesh, tb_vec3 scale, const tb_mesh_triangle *triangle, unsigned edge,
                              uint32_t wing) {
    const tb_vec3 *points = mesh->vertices;
    const uint32_t *corners = triangle->vertices;
    return tb_ridge_sides(tb_mul(points[corners[edge]], scale), tb_mul(points[corners[(edge + 1) % 3]], scale),
                          tb_mul(points[corners[(edge + 2) % 3]], scale), tb_mul(points[wing], scale));
}

static void set_sides(tb_mesh_triangle *triangle, unsigned edge, unsigned sides) {
    unsigned bit = 1U << edge;
    triangle->front_ridges = (uint8_t)((triangle->front_ridges & ~bit) | (sides & TB_FRONT ? bit : 0));
    triangle->back_ridges = (uint8_t)((triangle->back_ridges & ~bit) | (sides & TB_BACK ? bit : 0));
}

void tb_mesh_rescale_ridges(const tb_scaled_mesh *shape, tb_mesh_triangle *triangle) {
    for (unsigned edge = 0; edge < 3; edge++) {
        if (triangle->wings[edge] != TB_NONE) {
            set_sides(triangle, edge,
                      sides_against(shape->mesh, tb_abs(shape->scale), triangle, edge, triangle->wings[edge]));
        }
    }
}

typedef struct half_edge {
    uint32_t ends[2]; // the lower vertex first
    uint32_t owner;   // 3 * triangle + edge
} half_edge;

// A stable counting sort.
static void sort_by_end(const half_edge *from, half_edge *to, size_t count, int end, uint32_t *starts,
                        size_t vertex_count) {
    memset(starts, 0, (vertex_count + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        starts[from[i].ends[end] + 1]++;
    }
    for (size_t i = 0; i < vertex_count; i++) {
        starts[i + 1] += starts[i];
    }
    for (size_t i = 0; i < count; i++) {
        to[starts[from[i].ends[end]]++] = from[i];
    }
}

// An edge is a ridge from one side only if every triangle on it falls away from that side.
static void classify_edge(tb_mesh *mesh, uint32_t owner, const half_edge *sharers, size_t count) {
    tb_mesh_triangle *triangle = &mesh->triangles[owner / 3];
    unsigned edge = owner % 3;
    unsigned sides = TB_BOTH_SIDES;
    uint32_t last_wing = TB_NONE;
    int wing_count = 0;
    for (size_t i = 0; i < count && i < MOST_NEIGHBORS; i++) {
        uint32_t wing = mesh->triangles[sharers[i].owner / 3].vertices[(sharers[i].owner + 2) % 3];
        if (wing != triangle->vertices[(edge + 2) % 3] && wing != last_wing) {
            sides &= sides_against(mesh, tb_splat(1), triangle, edge, wing);
            last_wing = wing;
            wing_count++;
        }
    }
    triangle->wings[edge] = wing_count == 1 ? last_wing : TB_NONE;
    set_sides(triangle, edge, sides);
}

bool tb_mesh_find_ridges(tb_mesh *mesh, tb_arena *scratch) {
    uint32_t count = 3 * mesh->triangle_count;
    half_edge *edges = TB_NEW_RAW(scratch, half_edge, count);
    half_edge *spare = TB_NEW_RAW(scratch, half_edge, count);
    uint32_t *starts = TB_NEW_RAW(scratch, uint32_t, (size_t)mesh->vertex_count + 1);
    if (!edges || !spare || !starts) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t from = mesh->triangles[i / 3].vertices[i % 3];
        uint32_t to = mesh->triangles[i / 3].vertices[(i + 1) % 3];
        edges[i] = (half_edge){{from < to ? from : to, from < to ? to : from}, i};
    }
    sort_by_end(edges, spare, count, 1, starts, mesh->vertex_count);
    sort_by_end(spare, edges, count, 0, starts, mesh->vertex_count);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && memcmp(edges[end].ends, edges[first].ends, sizeof edges->ends) == 0) {
            end++;
        }
        for (uint32_t i = first; i < end; i++) {
            classify_edge(mesh, edges[i].owner, &edges[first], end - first);
        }
    }
    return true;
}
