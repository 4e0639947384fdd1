#include "sim/cook/gap.h"

#include "sim/cook/gap_bound.h"
#include "sim/scene/outline.h"

enum {
    ROUND_SEGMENTS = 48,
    MOST_SPLITS = 40, // of one patch; the negligible gap ends a search long before
};

#define DOUBTFUL_CELLS 8  // of a quickhull's grid, to which its normals are true
#define CLOSE_ENOUGH 1.03 // a patch that cannot beat the widest gap by this factor is not searched

typedef struct patch {
    tb_precise corners[3];
    int splits;
} patch;

static patch facet_patch(const tb_quickhull *hull, uint32_t index) {
    const uint32_t *vertices = hull->facets[index].vertices;
    return (patch){.corners = {tb_widen(hull->points[vertices[0]]), tb_widen(hull->points[vertices[1]]),
                               tb_widen(hull->points[vertices[2]])}};
}

static double height_above(const tb_quickhull *hull, uint32_t index, tb_precise point) {
    const tb_facet *facet = &hull->facets[index];
    return tb_precise_dot(tb_precise_sub(point, tb_widen(hull->points[facet->vertices[0]])), facet->normal);
}

// Squared; 0 inside. It may end early with any distance up to `enough`.
static double squared_to_hull(const tb_quickhull *hull, tb_precise point, double enough) {
    // Rounding can put a point of one facet just above another in the same plane, and not above its own.
    double doubt = DOUBTFUL_CELLS / hull->cells_per_metre;
    bool is_outside = false;
    for (uint32_t i = 0; i < hull->facet_count && !is_outside; i++) {
        is_outside = height_above(hull, i, point) > doubt;
    }
    double nearest = is_outside ? INFINITY : 0;
    for (uint32_t i = 0; i < hull->facet_count && nearest > enough; i++) {
        if (height_above(hull, i, point) > -doubt) {
            patch face = facet_patch(hull, i);
            nearest =
                fmin(nearest, tb_triangle_distance_squared(point, face.corners[0], face.corners[1], face.corners[2]));
        }
    }
    return nearest;
}

// Distance to a convex solid is greatest at a vertex of the mesh, so this side of the gap is exact.
double tb_overhang(const tb_vec3 *points, size_t count, const tb_quickhull *hull) {
    double widest = 0; // squared
    for (size_t i = 0; i < count; i++) {
        widest = fmax(widest, squared_to_hull(hull, tb_widen(points[i]), widest));
    }
    return sqrt(widest);
}

// Widens `gap` to that at the patch's centre, and returns a bound on the gap anywhere in the patch. Distance to one
// triangle is convex, so it is greatest at a corner.
static double probe(const tb_surface *surface, const patch *piece, double *gap) {
    tb_precise sum = tb_precise_add(tb_precise_add(piece->corners[0], piece->corners[1]), piece->corners[2]);
    tb_nearest_triangle nearest = tb_surface_nearest(surface, tb_precise_scale(sum, 1.0 / 3));
    *gap = fmax(*gap, sqrt(nearest.squared));
    double bound = 0;
    for (int i = 0; i < 3; i++) {
        bound = fmax(bound, tb_surface_distance_squared(surface, nearest.triangle, piece->corners[i]));
    }
    return sqrt(bound);
}

// Cuts a patch across its longest edge.
static void split(patch whole, patch halves[2]) {
    int longest = 0;
    double most = 0;
    for (int i = 0; i < 3; i++) {
        tb_precise edge = tb_precise_sub(whole.corners[(i + 1) % 3], whole.corners[i]);
        if (tb_precise_dot(edge, edge) > most) {
            most = tb_precise_dot(edge, edge);
            longest = i;
        }
    }
    int next = (longest + 1) % 3;
    whole.splits++;
    halves[0] = halves[1] = whole;
    halves[0].corners[longest] = tb_precise_scale(tb_precise_add(whole.corners[longest], whole.corners[next]), 0.5);
    halves[1].corners[next] = halves[0].corners[longest];
}

// Branch and bound (Guthe, Borodin and Klein, "Fast and Accurate Hausdorff Distance Calculation between Meshes", 2005).
static void search_patch(const tb_surface *surface, patch whole, tb_gap_limits limits, int most_splits, double *gap) {
    patch stack[MOST_SPLITS + 2];
    stack[0] = whole;
    for (int size = 1; size > 0 && *gap <= limits.hopeless;) {
        patch piece = stack[--size];
        double bound = probe(surface, &piece, gap);
        if (bound > CLOSE_ENOUGH * *gap && bound > limits.negligible && piece.splits < most_splits) {
            split(piece, &stack[size]);
            size += 2;
        }
    }
}

bool tb_measure_gap(tb_surface *surface, const tb_polytope *solid, tb_gap_limits limits, double *gap) {
    *gap = tb_overhang(surface->vertices, surface->vertex_count, &solid->surface);
    if (surface->triangle_count == 0 || *gap > limits.hopeless) {
        return true;
    }
    if (!tb_surface_index(surface)) {
        return false;
    }
    // A coarse look at every facet first finds a wide gap, which spares most of the fine one.
    static const int passes[] = {2, MOST_SPLITS};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < solid->surface.facet_count; i++) {
            search_patch(surface, facet_patch(&solid->surface, i), limits, passes[pass], gap);
        }
    }
    return true;
}

static void search_outline(const tb_surface *surface, const tb_outline *outline, tb_transform pose,
                           tb_gap_limits limits, int most_splits, double *gap) {
    for (size_t i = 0; i < outline->indices.count && *gap <= limits.hopeless; i += 3) {
        patch piece = {.splits = 0};
        for (int corner = 0; corner < 3; corner++) {
            tb_vec3 vertex = outline->vertices.items[outline->indices.items[i + corner]];
            piece.corners[corner] = tb_widen(tb_transform_point(pose, vertex));
        }
        search_patch(surface, piece, limits, most_splits, gap);
    }
}

bool tb_measure_primitive_gap(tb_surface *surface, const tb_primitive *primitive, tb_gap_limits limits, double *gap) {
    *gap = 0;
    for (size_t i = 0; i < surface->vertex_count; i++) {
        *gap = fmax(*gap, tb_primitive_distance(primitive, surface->vertices[i]));
    }
    if (surface->triangle_count == 0 || *gap > limits.hopeless) {
        return true;
    }
    tb_gap_bounds known = tb_bound_gap(surface, primitive);
    *gap = fmax(*gap, known.least);
    if (*gap > limits.hopeless || known.most <= fmax(CLOSE_ENOUGH * *gap, limits.negligible)) {
        return true;
    }
    tb_arena scratch = {0};
    tb_outline outline;
    bool has_memory =
        tb_surface_index(surface) && tb_shape_outline(&primitive->shape, ROUND_SEGMENTS, &scratch, &outline);
    if (has_memory) {
        search_outline(surface, &outline, primitive->pose, limits, primitive->shape.kind == TB_BOX ? 2 : 0, gap);
        search_outline(surface, &outline, primitive->pose, limits, MOST_SPLITS, gap);
    }
    tb_arena_free(&scratch);
    return has_memory;
}

// Widens `gap` to the distance from a point to the mesh.
static void reach_from(const tb_surface *surface, tb_precise point, double *gap) {
    tb_nearest_triangle nearest = tb_surface_nearest(surface, point);
    *gap = fmax(*gap, sqrt(nearest.squared));
}

static void stray(const tb_surface *from, const tb_surface *to, double *gap) {
    for (size_t i = 0; i < from->vertex_count; i++) {
        reach_from(to, tb_widen(from->vertices[i]), gap);
    }
    for (size_t i = 0; i < from->triangle_count; i++) {
        reach_from(to, tb_surface_center(from, i), gap);
    }
}

bool tb_measure_mesh_gap(tb_surface *a, tb_surface *b, double *gap) {
    if (!tb_surface_index(a) || !tb_surface_index(b)) {
        return false;
    }
    *gap = 0;
    stray(a, b, gap);
    stray(b, a, gap);
    return true;
}

typedef struct survey {
    const tb_surface *surface;
    double *gap;
} survey;

static bool probe_triangle(void *context, const tb_triangle *triangle) {
    const survey *state = context;
    const tb_vec3 *corners = triangle->vertices;
    probe(state->surface, &(patch){.corners = {tb_widen(corners[0]), tb_widen(corners[1]), tb_widen(corners[2])}},
          state->gap);
    return true;
}

bool tb_measure_level_set_gap(tb_surface *surface, tb_level_set *set, double *gap) {
    if (!tb_surface_index(surface)) {
        return false;
    }
    tb_scaled_level_set shape = {set, tb_splat(1)};
    *gap = 0;
    for (size_t i = 0; i < surface->vertex_count; i++) {
        tb_vec3 normal;
        *gap = fmax(*gap, tb_level_set_distance(&shape, surface->vertices[i], &normal));
    }
    tb_scaled_mesh skin = tb_level_set_surface(&shape);
    tb_mesh_visit(&skin, tb_aabb_around(tb_splat(0), tb_splat(2 * TB_MAX_DISTANCE)), probe_triangle,
                  &(survey){surface, gap});
    return true;
}
