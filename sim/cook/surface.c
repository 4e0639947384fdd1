#include "sim/cook/surface.h"

#include <stdlib.h>

enum {
    LEAF_SIZE = 4
};

void tb_surface_free(tb_surface *surface) {
    tb_bvh_free(&surface->tree);
    free(surface->leaves);
    surface->leaves = NULL;
}

tb_boxed *tb_surface_boxes(const tb_surface *surface) {
    size_t count = surface->triangle_count;
    tb_boxed *boxes = count <= TB_BVH_MAX_ITEMS ? calloc(count, sizeof(tb_boxed)) : NULL;
    for (size_t i = 0; boxes && i < count; i++) {
        boxes[i] = tb_boxed_make(tb_surface_bounds(surface, i), (uint32_t)i);
    }
    return boxes;
}

bool tb_surface_index(tb_surface *surface) {
    if (surface->tree.nodes) {
        return true;
    }
    free(surface->leaves);
    surface->leaves = tb_surface_boxes(surface);
    return surface->leaves &&
           tb_bvh_build(&surface->tree, surface->leaves, (uint32_t)surface->triangle_count, LEAF_SIZE);
}

typedef struct nearest_search {
    const tb_surface *surface;
    tb_precise point;
    tb_nearest_triangle best;
} nearest_search;

static float try_triangle(void *context, uint32_t place) {
    nearest_search *search = context;
    uint32_t triangle = search->surface->leaves[place].item;
    double squared = tb_surface_distance_squared(search->surface, triangle, search->point);
    if (squared < search->best.squared) {
        search->best.squared = squared;
        search->best.triangle = triangle;
    }
    search->best.tries++;
    return (float)search->best.squared;
}

tb_nearest_triangle tb_surface_nearest(const tb_surface *surface, tb_precise point) {
    nearest_search search = {surface, point, {.squared = INFINITY}};
    tb_bvh_nearest(&surface->tree, tb_narrow(point), INFINITY, try_triangle, &search);
    return search.best;
}

tb_moments tb_surface_shell(const tb_surface *surface, tb_precise origin, double thickness) {
    tb_moments sum = {0};
    for (size_t i = 0; i < surface->triangle_count; i++) {
        tb_precise corners[3];
        for (int corner = 0; corner < 3; corner++) {
            corners[corner] = tb_precise_sub(tb_surface_corner(surface, i, corner), origin);
        }
        tb_moments_add_triangle(&sum, corners, thickness);
    }
    return sum;
}
