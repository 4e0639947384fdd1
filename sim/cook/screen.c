#include "sim/cook/screen.h"

enum {
    SAMPLES = 12
};

#define OPEN_SHARE 0.6      // of the area, that faces one way with nothing to face the other
#define BOX_SIDES_SHARE 0.2 // of the area; a box has at least a third on its two largest sides
#define PARALLEL_COSINE 0.99

typedef struct overview {
    tb_moments shell;  // with area for volume, from the first triangle
    tb_precise facing; // the sum of the triangles' normals, each as long as its area
    size_t samples[SAMPLES];
    int sample_count;
} overview;

static overview look_over(const tb_surface *surface) {
    overview view = {.shell = tb_surface_shell(surface, tb_surface_center(surface, 0), 1)};
    // The samples are picked by area, so that a little engraving does not count.
    double passed = 0;
    double step = view.shell.volume / SAMPLES;
    for (size_t i = 0; i < surface->triangle_count; i++) {
        tb_precise area = tb_surface_area(surface, i);
        view.facing = tb_precise_add(view.facing, tb_precise_scale(area, 0.5));
        passed += tb_precise_norm(area) / 2;
        while (view.sample_count < SAMPLES && passed > (view.sample_count + 0.5) * step) {
            view.samples[view.sample_count++] = i;
        }
    }
    return view;
}

typedef struct heights {
    float above, below;
} heights;

// How far the mesh reaches on each side of a triangle's plane.
static heights heights_from(const tb_surface *surface, size_t triangle) {
    tb_vec3 normal = tb_narrow(tb_precise_normalize(tb_surface_area(surface, triangle)));
    tb_vec3 corner = tb_narrow(tb_surface_corner(surface, triangle, 0));
    heights reach = {0};
    for (size_t i = 0; i < surface->vertex_count; i++) {
        float height = tb_dot(tb_sub(surface->vertices[i], corner), normal);
        reach = (heights){tb_maxf(reach.above, height), tb_maxf(reach.below, -height)};
    }
    return reach;
}

static bool is_concave(const tb_surface *surface, const overview *view, float allowed_gap) {
    int cuts = 0;
    for (int i = 0; i < view->sample_count && cuts < 2; i++) {
        heights reach = heights_from(surface, view->samples[i]);
        cuts += tb_minf(reach.above, reach.below) > 2 * allowed_gap;
    }
    return cuts == 2;
}

static bool has_broad_sides(const tb_surface *surface, const overview *view) {
    tb_precise normals[SAMPLES];
    double parallel[SAMPLES] = {0};
    for (int i = 0; i < view->sample_count; i++) {
        normals[i] = tb_precise_normalize(tb_surface_area(surface, view->samples[i]));
    }
    for (size_t triangle = 0; triangle < surface->triangle_count; triangle++) {
        tb_precise area = tb_precise_scale(tb_surface_area(surface, triangle), 0.5);
        double size = tb_precise_norm(area);
        for (int i = 0; i < view->sample_count; i++) {
            parallel[i] += fabs(tb_precise_dot(area, normals[i])) > PARALLEL_COSINE * size ? size : 0;
            if (parallel[i] > BOX_SIDES_SHARE * view->shell.volume) {
                return true;
            }
        }
    }
    return false;
}

// Every primitive but the box spreads equally in two of its three principal directions.
static bool is_round(const overview *view, float allowed_gap) {
    tb_quat axes;
    tb_vec3 squares = tb_abs(tb_mat3_eigenvalues(tb_moments_spread(&view->shell), &axes));
    tb_vec3 radii = tb_v3(sqrtf(squares.x), sqrtf(squares.y), sqrtf(squares.z));
    return tb_smallest(tb_abs(tb_sub(radii, tb_v3(radii.y, radii.z, radii.x)))) <= 0.5f * allowed_gap;
}

bool tb_may_be_primitive(const tb_surface *surface, float allowed_gap, float thickest_sheet) {
    overview view = look_over(surface);
    if (tb_precise_norm(view.facing) > OPEN_SHARE * view.shell.volume) {
        heights reach = heights_from(surface, view.samples[0]);
        return reach.above + reach.below <= thickest_sheet;
    }
    return !is_concave(surface, &view, allowed_gap) &&
           (is_round(&view, allowed_gap) || has_broad_sides(surface, &view));
}
