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

static void add_ring(builder *out, float across, float height) {
    float step = 2 * TB_PI / (float)out->segments;
    for (uint32_t i = 0; i < out->segments; i++) {
        add_vertex(out, tb_v3(across * tb_sin(step * (float)i), height, across * tb_cos(step * (float)i)));
    }
}

static void add_poles(builder *out, float top, float bottom) {
    add_vertex(out, tb_v3(0, top, 0));
    add_vertex(out, tb_v3(0, bottom, 0));
}

// Covers the two poles and the rings that follow them from the top down.
static void join_rings(builder *out) {
    uint32_t segments = out->segments;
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

// `angle` is from the top of the ball.
static void add_latitude(builder *out, float radius, float center_height, float angle) {
    add_ring(out, radius * tb_sin(angle), center_height + radius * tb_cos(angle));
}

// The hull of two balls on the Y axis. They share out one ball's rings, and each has one where the cone touches it.
static void add_round(builder *out, float top, float bottom, float half_height) {
    float high = half_height;
    float low = -half_height;
    if (fabsf(top - bottom) >= 2 * half_height) { // one ball swallows the other
        high = low = top >= bottom ? high : low;
        top = bottom = tb_maxf(top, bottom);
    }
    float slope = high > low ? (bottom - top) / (high - low) : 0;
    float waist = tb_atan2(sqrtf(1 - slope * slope), slope);
    uint32_t bands = out->segments / 2;
    uint32_t upper = (uint32_t)tb_minf(tb_maxf((float)bands * waist / TB_PI + 0.5f, 1), (float)bands - 1);
    add_poles(out, high + top, low - bottom);
    for (uint32_t i = 1; top > 0 && i <= upper; i++) {
        add_latitude(out, top, high, waist * (float)i / (float)upper);
    }
    for (uint32_t i = high > low ? 0 : 1; bottom > 0 && i < bands - upper; i++) {
        add_latitude(out, bottom, low, waist + (TB_PI - waist) * (float)i / (float)(bands - upper));
    }
    join_rings(out);
}

static void add_sphere(builder *out, const tb_shape *shape) {
    add_round(out, shape->sphere.radius, shape->sphere.radius, 0);
}

static void add_capsule(builder *out, const tb_shape *shape) {
    add_round(out, shape->capsule.radius, shape->capsule.radius, shape->capsule.half_height);
}

static void add_tapered_capsule(builder *out, const tb_shape *shape) {
    const tb_tapered_capsule *capsule = &shape->tapered_capsule;
    add_round(out, capsule->radius_top, capsule->radius_bottom, capsule->half_height);
}

static void add_cylinder(builder *out, const tb_shape *shape) {
    const tb_cylinder *cylinder = &shape->cylinder;
    add_poles(out, cylinder->half_height, -cylinder->half_height);
    add_ring(out, cylinder->radius, cylinder->half_height);
    add_ring(out, cylinder->radius, -cylinder->half_height);
    join_rings(out);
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
        tb_hull_face face = tb_hull_face_at(hull, i);
        for (int corner = 2; corner < face.corner_count; corner++) {
            add_triangle(out, face.corners[0], face.corners[corner - 1], face.corners[corner]);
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
    tb_visit_triangles(shape, everything, add_mesh_triangle, out);
}

static void add_level_set(builder *out, const tb_shape *shape) {
    add_mesh(out, &(tb_shape){.kind = TB_MESH, .mesh = tb_level_set_surface(&shape->level_set)});
}

bool tb_shape_outline(const tb_shape *shape, uint32_t segments, tb_arena *arena, tb_outline *outline) {
    static void (*const outliners[TB_SHAPE_KIND_COUNT])(builder *, const tb_shape *) = {
        [TB_SPHERE] = add_sphere,     [TB_CAPSULE] = add_capsule,  [TB_BOX] = add_box,
        [TB_HULL] = add_hull,         [TB_MESH] = add_mesh,        [TB_TAPERED_CAPSULE] = add_tapered_capsule,
        [TB_CYLINDER] = add_cylinder, [TB_HEIGHTFIELD] = add_mesh, [TB_LEVEL_SET] = add_level_set,
    };
    *outline = (tb_outline){0};
    builder out = {outline, arena, segments, false};
    if (outliners[shape->kind]) {
        outliners[shape->kind](&out, shape);
    }
    return !out.failed;
}
