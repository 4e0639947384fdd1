#include "sim/collide/surface.h"

#include "sim/base/array.h"
#include "sim/collide/convex.h"
#include "sim/shape/kind.h"

tb_shape_surface tb_surface_of(const tb_shape *shape) {
    if (shape->kind == TB_HEIGHTFIELD) {
        return (tb_shape_surface){.shape = shape,
                                  .bounds = tb_shape_bounds(shape, TB_TRANSFORM_IDENTITY),
                                  .outward = 1,
                                  .inner_radius = TB_HEIGHTFIELD_DEPTH,
                                  .grain = shape->heightfield->cell_size};
    }
    tb_scaled_mesh own = tb_mesh_of(shape);
    tb_vec3 scale = own.scale;
    return (tb_shape_surface){
        .shape = shape,
        .mesh = own.mesh,
        .scale = scale,
        .bounds = tb_shape_bounds(shape, TB_TRANSFORM_IDENTITY),
        .outward = (float)own.mesh->solid.outward * (scale.x * scale.y * scale.z < 0 ? -1.0f : 1.0f),
        .inner_radius = tb_kind_of(shape)->inner_radius(shape),
        .grain = sqrtf(2 * tb_mesh_area(&own) / (float)own.mesh->triangle_count),
    };
}

typedef struct facet_search {
    const tb_shape_surface *surface;
    tb_aabb box;
    tb_region_test *test;
    tb_facet_visitor *visit;
    void *context;
} facet_search;

static bool offer_stored(void *context, uint32_t place) {
    const facet_search *search = context;
    return search->visit(search->context, &search->surface->mesh->triangles[place]);
}

// TB_NONE beyond the rim.
static uint32_t node_at(const tb_heightfield *field, int row, int column) {
    bool is_within = row >= 0 && column >= 0 && row < (int)field->rows && column < (int)field->columns;
    return is_within ? (uint32_t)row * field->columns + (uint32_t)column : TB_NONE;
}

static bool offer_cell_half(void *context, const tb_triangle *triangle) {
    static const int down[2][3] = {{0, 1, 1}, {0, 1, 0}};
    static const int across[2][3] = {{0, 0, 1}, {0, 1, 1}};
    const facet_search *search = context;
    const tb_heightfield *field = search->surface->shape->heightfield;
    uint32_t half = triangle->index % 2;
    int row = (int)(triangle->index / 2 / (field->columns - 1));
    int column = (int)(triangle->index / 2 % (field->columns - 1));
    const int *rows = down[half];
    const int *columns = across[half];
    tb_mesh_triangle facet = {.own_corners = half == 0};
    for (int at = 0; at < 3; at++) {
        int next = (at + 1) % 3;
        int last = (at + 2) % 3;
        facet.vertices[at] = node_at(field, row + rows[at], column + columns[at]);
        facet.wings[at] = node_at(field, row + rows[at] + rows[next] - rows[last],
                                  column + columns[at] + columns[next] - columns[last]);
        facet.own_edges |= (uint8_t)((half == 0 || facet.wings[at] == TB_NONE) << at);
        facet.own_corners |= (uint8_t)(facet.wings[at] == TB_NONE ? 1 << at | 1 << next : 0);
    }
    return search->visit(search->context, &facet);
}

void tb_surface_visit(const tb_shape_surface *surface, tb_aabb box, tb_facet_visitor *visit, void *context) {
    facet_search search = {surface, box, NULL, visit, context};
    if (surface->mesh) {
        tb_aabb own = tb_aabb_between(tb_unscale(box.min, surface->scale), tb_unscale(box.max, surface->scale));
        tb_bvh_query(&surface->mesh->tree, own, offer_stored, &search);
    } else {
        tb_heightfield_visit(surface->shape->heightfield, box, offer_cell_half, &search);
    }
}

static bool admit_region(void *context, tb_aabb own) {
    const facet_search *search = context;
    tb_aabb box = tb_aabb_between(tb_mul(own.min, search->surface->scale), tb_mul(own.max, search->surface->scale));
    return tb_aabb_overlaps(box, search->box) && search->test(search->context, tb_aabb_intersection(box, search->box));
}

void tb_surface_search(const tb_shape_surface *surface, tb_aabb box, tb_region_test *test, tb_facet_visitor *visit,
                       void *context) {
    if (surface->mesh) {
        tb_bvh_filter(&surface->mesh->tree, admit_region, offer_stored,
                      &(facet_search){surface, box, test, visit, context});
    } else {
        tb_surface_visit(surface, box, visit, context);
    }
}

static void add_spoke(tb_tip *tip, tb_vec3 spoke, tb_vec3 normal, float weight) {
    float rise = tb_dot(spoke, normal);
    tip->leads &= rise >= 0 || rise * rise <= TB_TIP_LEEWAY * TB_TIP_LEEWAY * tb_length_squared(spoke);
    tip->inward = tb_add_scaled(tip->inward, spoke, weight);
}

static tb_tip heightfield_tip(const tb_shape_surface *surface, uint32_t vertex, tb_vec3 normal) {
    static const int steps[][2] = {{0, 1}, {1, 1}, {1, 0}, {0, -1}, {-1, -1}, {-1, 0}};
    const tb_heightfield *field = surface->shape->heightfield;
    tb_vec3 point = tb_surface_vertex(surface, vertex);
    tb_tip tip = {.leads = true, .faces = normal.y < 0};
    for (size_t i = 0; i < TB_COUNT(steps); i++) {
        uint32_t next =
            node_at(field, (int)(vertex / field->columns) + steps[i][0], (int)(vertex % field->columns) + steps[i][1]);
        if (next != TB_NONE) {
            add_spoke(&tip, tb_sub(tb_surface_vertex(surface, next), point), normal, 1.0f / 6);
        }
    }
    return tip;
}

tb_tip tb_surface_tip(const tb_shape_surface *surface, uint32_t vertex, tb_vec3 normal) {
    const tb_mesh *mesh = surface->mesh;
    if (!mesh) {
        return heightfield_tip(surface, vertex, normal);
    }
    tb_vec3 point = tb_surface_vertex(surface, vertex);
    tb_tip tip = {.leads = true, .faces = surface->outward == 0};
    float weight = 0.5f / (float)(mesh->fan_starts[vertex + 1] - mesh->fan_starts[vertex]);
    for (uint32_t i = mesh->fan_starts[vertex]; i < mesh->fan_starts[vertex + 1]; i++) {
        const uint32_t *corners = mesh->triangles[mesh->fans[i]].vertices;
        int at = corners[1] == vertex ? 1 : 2 * (corners[2] == vertex);
        tb_vec3 first = tb_sub(tb_surface_vertex(surface, corners[(at + 1) % 3]), point);
        tb_vec3 second = tb_sub(tb_surface_vertex(surface, corners[(at + 2) % 3]), point);
        add_spoke(&tip, first, normal, weight);
        add_spoke(&tip, second, normal, weight);
        tip.faces = tip.faces || surface->outward * tb_dot(tb_cross(first, second), normal) < 0;
    }
    return tip;
}

bool tb_surface_is_solid_along(const tb_shape_surface *surface, tb_vec3 origin, tb_vec3 direction, float length) {
    if (surface->outward == 0 || !surface->mesh) {
        return surface->outward != 0 && direction.y < 0;
    }
    float distance;
    int side = tb_mesh_side_seen(surface->mesh, tb_unscale(origin, surface->scale),
                                 tb_unscale(direction, surface->scale), &distance);
    return side * surface->mesh->solid.outward < 0 && distance >= length;
}

bool tb_surface_is_within(const tb_shape_surface *surface, tb_vec3 point, float distance) {
    tb_vec3 nearest;
    return surface->mesh &&
           tb_mesh_nearest_point(surface->mesh, tb_unscale(point, surface->scale),
                                 distance / tb_smallest(tb_abs(surface->scale)), &nearest) &&
           tb_distance(tb_mul(nearest, surface->scale), point) < distance;
}

float tb_surface_depth(const tb_shape_surface *surface, tb_vec3 point, float limit, tb_vec3 *normal) {
    if (surface->shape->kind != TB_MESH) {
        return tb_burial_depth(surface->shape, point, normal);
    }
    tb_vec3 own = tb_unscale(point, surface->scale);
    tb_vec3 nearest;
    if (limit == 0 || !tb_surface_is_solid_along(surface, point, TB_ASKEW, 0) ||
        !tb_mesh_nearest_point(surface->mesh, own, limit / tb_smallest(tb_abs(surface->scale)), &nearest)) {
        return 0;
    }
    tb_vec3 offset = tb_sub(nearest, own);
    *normal = tb_normalize(tb_unscale(offset, surface->scale));
    bool is_inside = !tb_is_zero(*normal) && tb_surface_is_solid_along(surface, point, *normal, 0);
    return is_inside ? tb_dot(*normal, tb_mul(offset, surface->scale)) : 0;
}

float tb_burial_depth(const tb_shape *shape, tb_vec3 point, tb_vec3 *normal) {
    if (shape->kind == TB_LEVEL_SET) {
        return tb_maxf(-tb_level_set_distance(&shape->level_set, point, normal), 0);
    }
    tb_triangle cover;
    tb_convex piece;
    if (shape->kind != TB_HEIGHTFIELD || !tb_heightfield_buries(shape->heightfield, point, &cover) ||
        !tb_convex_from_triangle(&cover, &piece)) {
        return 0;
    }
    *normal = piece.plane.normal;
    return tb_dot(*normal, tb_sub(cover.vertices[0], point));
}
