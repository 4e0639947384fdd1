// Finding a mesh's triangles in a box. A large mesh is seldom in the cache, so each step is taken for a whole batch,
// whose loads then wait together, and no step branches on what it loads.
#include "sim/shape/mesh_data.h"

_Static_assert((int)TB_BVH_MAX_BATCH <= TB_MAX_TRIANGLE_BATCH, "a batch of places becomes one of triangles");

typedef struct box_search {
    const tb_scaled_mesh *shape;
    tb_aabb box;
    tb_triangles_visitor *visit;
    void *context;
} box_search;

// Swapping the last two vertices swaps the first edge with the last.
static uint8_t reverse_edges(uint8_t edges) {
    return (uint8_t)((edges & 1) << 2 | (edges & 2) | (edges & 4) >> 2);
}

// An uneven scale changes which edges are ridges, and a mirroring one turns the triangle over.
static void allow_for_scale(const tb_scaled_mesh *shape, tb_mesh_triangle stored, tb_triangle *triangle) {
    tb_vec3 scale = shape->scale;
    if (tb_smallest(tb_abs(scale)) != tb_largest(tb_abs(scale))) {
        tb_mesh_rescale_ridges(shape, &stored);
    }
    triangle->front_ridges = stored.front_ridges;
    triangle->back_ridges = stored.back_ridges;
    if (scale.x * scale.y * scale.z < 0) {
        const tb_vec3 *vertices = triangle->vertices;
        *triangle = (tb_triangle){{vertices[0], vertices[2], vertices[1]},
                                  stored.index,
                                  reverse_edges(stored.front_ridges),
                                  reverse_edges(stored.back_ridges)};
    }
}

static bool offer_batch(void *context, const uint32_t *places, int count) {
    const box_search *search = context;
    const tb_mesh_triangle *all = search->shape->mesh->triangles;
    const tb_vec3 *vertices = search->shape->mesh->vertices;
    tb_vec3 scale = search->shape->scale;
    bool is_plain = scale.x > 0 && scale.x == scale.y && scale.x == scale.z;
    tb_quad factors = tb_quad_of(scale);
    tb_quad low = tb_quad_of(search->box.min);
    tb_quad high = tb_quad_of(search->box.max);
    tb_triangle triangles[TB_BVH_MAX_BATCH];
    tb_triangle *next = triangles;
    for (int index = 0; index < count; index++) {
        const tb_mesh_triangle *stored = &all[places[index]];
        tb_quad a = tb_quad_load(&vertices[stored->vertices[0]]) * factors;
        tb_quad b = tb_quad_load(&vertices[stored->vertices[1]]) * factors;
        tb_quad c = tb_quad_load(&vertices[stored->vertices[2]]) * factors;
        bool overlaps = tb_quad_bits((tb_quad_min(tb_quad_min(a, b), c) <= high) &
                                     (tb_quad_max(tb_quad_max(a, b), c) >= low)) == 15;

        // Each store spills into the field that is written next.
        tb_quad_store((char *)next, a);
        tb_quad_store((char *)next + sizeof(tb_vec3), b);
        tb_quad_store((char *)next + 2 * sizeof(tb_vec3), c);
        next->index = stored->index;
        next->front_ridges = stored->front_ridges;
        next->back_ridges = stored->back_ridges;
        if (!is_plain) {
            allow_for_scale(search->shape, *stored, next);
        }
        next += overlaps;
    }
    return next == triangles || search->visit(search->context, triangles, (int)(next - triangles));
}

void tb_mesh_visit_batches(const tb_scaled_mesh *shape, tb_aabb box, tb_triangles_visitor *visit, void *context) {
    tb_vec3 first = tb_unscale(box.min, shape->scale);
    tb_vec3 second = tb_unscale(box.max, shape->scale);
    tb_vec3 rounding = tb_scale(tb_max(tb_abs(first), tb_abs(second)), 2 * FLT_EPSILON);
    tb_aabb own = {tb_sub(tb_min(first, second), rounding), tb_add(tb_max(first, second), rounding)};
    tb_bvh_query_batches(&shape->mesh->tree, own, offer_batch, &(box_search){shape, box, visit, context});
}

typedef struct single_visit {
    tb_triangle_visitor *visit;
    void *context;
} single_visit;

static bool offer_each(void *context, const tb_triangle *triangles, int count) {
    const single_visit *single = context;
    for (int index = 0; index < count; index++) {
        if (!single->visit(single->context, &triangles[index])) {
            return false;
        }
    }
    return true;
}

void tb_mesh_visit(const tb_scaled_mesh *shape, tb_aabb box, tb_triangle_visitor *visit, void *context) {
    tb_mesh_visit_batches(shape, box, offer_each, &(single_visit){visit, context});
}
