#include "sim/scene/outline.h"

typedef struct builder {
    tb_outline *outline;
    tb_arena *arena;
    uint32_t segments;
    bool failed;
} builder;

static void add_vertex(builder *out, tb_vec3 vertex) {
    out->failed |= !tb_push_in(out->arena, &out->outline->vertices, vertex);
}

static void add_triangle(builder *out, uint32_t a, uint32_t b, uint32_t c) {
    const uint32_t corners[] = {a, b, c};
    for (int i = 0; i < 3; i++) {
        out->failed |= !tb_push_in(out->arena, &out->outline->indices, corners[i]);
    }
}

static void add_quad(builder *out, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    add_triangle(out, a, b, c);
    add_triangle(out, a, c, d);
}

// `latitude` counts segments down from the top pole.
static void add_ring(builder *out, float radius, float center_height, uint32_t latitude) {
    float step = 2 * TB_PI / (float)out->segments;
    float across = radius * tb_sin(step * (float)latitude);
    float height = center_height + radius * tb_cos(step * (float)latitude);
    for (uint32_t i = 0; i < out->segments; i++) {
        add_vertex(out, tb_v3(across * tb_sin(step * (float)i), height, across * tb_cos(step * (float)i)));
    }
}

// The two poles, then rings from the top down. A sphere's halves share their equator.
static void add_round(builder *out, float radius, float half_height) {
    uint32_t segments = out->segments;
    uint32_t equator = segments / 4;
    add_vertex(out, tb_v3(0, half_height + radius, 0));
    add_vertex(out, tb_v3(0, -half_height - radius, 0));
    for (uint32_t latitude = 1; latitude <= equator; latitude++) {
        add_ring(out, radius, half_height, latitude);
    }
    for (uint32_t latitude = half_height > 0 ? equator : equator + 1; latitude < 2 * equator; latitude++) {
        add_ring(out, radius, -half_height, latitude);
    }
    if (out->failed) {
        return;
    }
    uint32_t first_ring = 2;
    uint32_t last_ring = (uint32_t)out->outline->vertices.count - segments;
    for (uint32_t i = 0; i < segments; i++) {
        uint32_t next = (i + 1) % segments;
        add_triangle(out, 0, first_ring + i, first_ring + next);
        for (uint32_t ring = first_ring; ring < last_ring; ring += segments) {
            add_quad(out, ring + i, ring + segments + i, ring + segments + next, ring + next);
        }
        add_triangle(out, 1, last_ring + next, last_ring + i);
    }
}

static void add_sphere(builder *out, const tb_shape *shape) {
    add_round(out, shape->sphere.radius, 0);
}

static void add_capsule(builder *out, const tb_shape *shape) {
    add_round(out, shape->capsule.radius, shape->capsule.half_height);
}

static void add_box(builder *out, const tb_shape *shape) {
    static const uint8_t faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                        {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    for (int corner = 0; corner < 8; corner++) {
        tb_vec3 side = tb_v3(corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1);
        add_vertex(out, tb_mul(side, shape->box.half_extents));
    }
    for (int i = 0; i < 6; i++) {
        add_quad(out, faces[i][0], faces[i][1], faces[i][2], faces[i][3]);
    }
}

static void add_hull(builder *out, const tb_shape *shape) {
    const tb_hull *hull = shape->hull;
    for (int i = 0; i < hull->vertex_count; i++) {
        add_vertex(out, hull->vertices[i]);
    }
    for (int i = 0; i < hull->face_count; i++) {
        const uint8_t *corners = hull->corners + hull->faces[i].first_corner;
        for (int corner = 2; corner < hull->faces[i].corner_count; corner++) {
            add_triangle(out, corners[0], corners[corner - 1], corners[corner]);
        }
    }
}

static bool add_mesh_triangle(void *context, const tb_triangle *triangle) {
    builder *out = context;
    uint32_t first = (uint32_t)out->outline->vertices.count;
    for (int i = 0; i < 3; i++) {
        add_vertex(out, triangle->vertices[i]);
    }
    add_triangle(out, first, first + 1, first + 2);
    return !out->failed;
}

static void add_mesh(builder *out, const tb_shape *shape) {
    tb_aabb bounds = tb_shape_bounds(shape, TB_TRANSFORM_IDENTITY);
    tb_aabb everything = tb_aabb_grow(bounds, 1 + tb_largest(tb_aabb_half_extents(bounds)));
    tb_mesh_visit(&shape->mesh, everything, add_mesh_triangle, out);
}

bool tb_shape_outline(const tb_shape *shape, uint32_t segments, tb_arena *arena, tb_outline *outline) {
    static void (*const outliners[TB_SHAPE_KIND_COUNT])(builder *, const tb_shape *) = {
        [TB_SPHERE] = add_sphere, [TB_CAPSULE] = add_capsule, [TB_BOX] = add_box,
        [TB_HULL] = add_hull,     [TB_MESH] = add_mesh,
    };
    *outline = (tb_outline){0};
    builder out = {outline, arena, segments, false};
    if (outliners[shape->kind]) {
        outliners[shape->kind](&out, shape);
    }
    return !out.failed;
}
