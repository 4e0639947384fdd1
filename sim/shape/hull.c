// Packs a polytope into a hull, and answers for hulls as shapes.
#include "sim/base/hash.h"
#include "sim/shape/kind.h"
#include "sim/shape/polytope.h"

#include <stdlib.h>
#include <string.h>

static size_t quads_for(int count) {
    return ((size_t)count + 3) / 4;
}

static void *take(char **cursor, size_t size) {
    *cursor += size;
    return *cursor - size;
}

static void pack_vertices(tb_hull *hull, const tb_vec3 *points, tb_vec3 *vertices, tb_quad3 *quads) {
    int count = hull->vertex_count;
    memcpy(vertices, points, (size_t)count * sizeof *vertices);
    hull->bounds = TB_AABB_EMPTY;
    for (int i = 0; i < 4 * (int)quads_for(count); i++) {
        tb_vec3 vertex = points[i < count ? i : count - 1];
        tb_quad3_set(&quads[i / 4], i % 4, vertex);
        hull->bounds = tb_aabb_include(hull->bounds, vertex);
    }
    hull->vertices = vertices;
    hull->vertex_quads = quads;
    hull->hash = tb_hash_bytes(TB_HULL, vertices, (size_t)count * sizeof *vertices);
}

// The highest dot product of a vertex with `direction`.
static float reach_along(const tb_hull *hull, tb_vec3 direction) {
    tb_quad3 wide = tb_quad3_splat(direction);
    tb_quad most = tb_quad_splat(-FLT_MAX);
    for (size_t i = 0; i < quads_for(hull->vertex_count); i++) {
        most = tb_quad_max(most, tb_quad3_dot(wide, hull->vertex_quads[i]));
    }
    return tb_maxf(tb_maxf(most[0], most[1]), tb_maxf(most[2], most[3]));
}

static void pack_faces(tb_hull *hull, const tb_polygon *polygons, uint16_t *starts, tb_quad3 *normals,
                       tb_quad *offsets) {
    int count = hull->face_count;
    for (int i = 0; i < 4 * (int)quads_for(count); i++) {
        tb_vec3 normal = tb_narrow(polygons[i < count ? i : count - 1].normal);
        tb_quad3_set(&normals[i / 4], i % 4, normal);
        offsets[i / 4][i % 4] = reach_along(hull, normal);
    }
    for (int i = 0; i < count; i++) {
        starts[i + 1] = (uint16_t)(polygons[i].first_corner + polygons[i].corner_count);
    }
    hull->face_starts = starts;
    hull->normal_quads = normals;
    hull->offset_quads = offsets;
}

// Sums the tetrahedra from a vertex to each facet (Tonon, "Explicit Exact Formulas for the 3-D Tetrahedron Inertia
// Tensor in Terms of its Vertex Coordinates", 2004). Returns the centroid.
static tb_precise weigh(tb_hull *hull, const tb_quickhull *surface) {
    tb_precise origin = tb_widen(surface->points[0]);
    double volume = 0;
    tb_precise first = {0};
    tb_precise second[3] = {0};
    for (uint32_t i = 0; i < surface->facet_count; i++) {
        tb_precise terms[4];
        for (int corner = 0; corner < 3; corner++) {
            terms[corner] = tb_precise_sub(tb_widen(surface->points[surface->facets[i].vertices[corner]]), origin);
        }
        terms[3] = tb_precise_add(tb_precise_add(terms[0], terms[1]), terms[2]);
        double part = tb_precise_dot(terms[0], tb_precise_cross(terms[1], terms[2])) / 6;
        volume += part;
        first = tb_precise_add_scaled(first, terms[3], part / 4);
        for (int term = 0; term < 4; term++) {
            second[0] = tb_precise_add_scaled(second[0], terms[term], terms[term].x * part / 20);
            second[1] = tb_precise_add_scaled(second[1], terms[term], terms[term].y * part / 20);
            second[2] = tb_precise_add_scaled(second[2], terms[term], terms[term].z * part / 20);
        }
    }
    tb_precise center = tb_precise_scale(first, 1 / volume);
    tb_vec3 x = tb_narrow(tb_precise_add_scaled(second[0], first, -center.x));
    tb_vec3 y = tb_narrow(tb_precise_add_scaled(second[1], first, -center.y));
    tb_vec3 z = tb_narrow(tb_precise_add_scaled(second[2], first, -center.z));
    hull->volume = (float)volume;
    hull->inertia = (tb_mat3){{y.y + z.z, -x.y, -x.z}, {-x.y, x.x + z.z, -y.z}, {-x.z, -y.z, x.x + y.y}};
    return tb_precise_add(origin, center);
}

static void measure(tb_hull *hull, const tb_polytope *polytope) {
    tb_precise centroid = weigh(hull, &polytope->surface);
    hull->centroid = tb_narrow(centroid);
    hull->inner_radius = FLT_MAX;
    for (int i = 0; i < hull->face_count; i++) {
        tb_precise corner = tb_widen(hull->vertices[tb_hull_face_at(hull, i).corners[0]]);
        double depth = tb_precise_dot(tb_precise_sub(corner, centroid), polytope->polygons[i].normal);
        hull->inner_radius = tb_minf(hull->inner_radius, (float)depth);
    }
    for (int i = 0; i < hull->vertex_count; i++) {
        hull->outer_radius = tb_maxf(hull->outer_radius, tb_distance(hull->vertices[i], hull->centroid));
    }
}

static tb_hull *pack(const tb_polytope *polytope) {
    int vertex_count = (int)polytope->surface.point_count;
    int face_count = (int)polytope->polygon_count;
    size_t header_size = (sizeof(tb_hull) + sizeof(tb_quad) - 1) / sizeof(tb_quad) * sizeof(tb_quad);
    size_t vertex_quad_size = quads_for(vertex_count) * sizeof(tb_quad3);
    size_t offset_size = quads_for(face_count) * sizeof(tb_quad);
    size_t vertex_size = (size_t)vertex_count * sizeof(tb_vec3);
    size_t face_size = ((size_t)face_count + 1) * sizeof(uint16_t);
    char *cursor =
        calloc(1, header_size + vertex_quad_size + 4 * offset_size + vertex_size + face_size + polytope->corner_count);
    if (!cursor) {
        return NULL;
    }
    tb_hull *hull = take(&cursor, header_size);
    tb_quad3 *vertex_quads = take(&cursor, vertex_quad_size);
    tb_quad3 *normal_quads = take(&cursor, 3 * offset_size);
    tb_quad *offset_quads = take(&cursor, offset_size);
    tb_vec3 *vertices = take(&cursor, vertex_size);
    uint16_t *face_starts = take(&cursor, face_size);
    uint8_t *corners = take(&cursor, polytope->corner_count);

    hull->vertex_count = vertex_count;
    hull->face_count = face_count;
    hull->edge_count = (int)polytope->corner_count / 2;
    for (uint32_t i = 0; i < polytope->corner_count; i++) {
        corners[i] = (uint8_t)polytope->corners[i];
    }
    hull->corners = corners;
    pack_vertices(hull, polytope->surface.points, vertices, vertex_quads);
    pack_faces(hull, polytope->polygons, face_starts, normal_quads, offset_quads);
    measure(hull, polytope);
    atomic_init(&hull->references, 1);
    return hull;
}

tb_hull *tb_hull_create(const tb_vec3 *points, size_t count, int max_vertices, tb_error *error) {
    if (max_vertices < 4 || max_vertices > TB_HULL_MAX_VERTICES) {
        tb_error_set(error, TB_INVALID, "a hull has 4 to %d vertices, not %d", TB_HULL_MAX_VERTICES, max_vertices);
        return NULL;
    }
    tb_arena scratch = {0};
    tb_polytope polytope;
    tb_hull *hull = NULL;
    if (tb_polytope_build(points, count, (uint32_t)max_vertices, TB_THICKEST_SHEET, &scratch, &polytope, error)) {
        hull = pack(&polytope);
        if (!hull) {
            (void)tb_fail_memory(error);
        }
    }
    tb_arena_free(&scratch);
    return hull;
}

tb_hull *tb_hull_retain(tb_hull *hull) {
    atomic_fetch_add(&hull->references, 1);
    return hull;
}

void tb_hull_release(tb_hull *hull) {
    if (hull && atomic_fetch_sub(&hull->references, 1) == 1) {
        free(hull);
    }
}

static bool check_hull(const tb_shape *shape, tb_error *error) {
    return shape->hull || tb_fail(error, TB_INVALID, "the hull is missing");
}

static tb_aabb hull_bounds(const tb_shape *shape, tb_transform pose) {
    const tb_hull *hull = shape->hull;
    tb_mat3 rows = tb_mat3_transpose(tb_mat3_from_quat(pose.rotation));
    tb_quad3 low = tb_quad3_splat(tb_splat(FLT_MAX));
    tb_quad3 high = tb_quad3_splat(tb_splat(-FLT_MAX));
    for (size_t i = 0; i < quads_for(hull->vertex_count); i++) {
        tb_quad x = tb_quad3_dot(tb_quad3_splat(rows.x), hull->vertex_quads[i]);
        tb_quad y = tb_quad3_dot(tb_quad3_splat(rows.y), hull->vertex_quads[i]);
        tb_quad z = tb_quad3_dot(tb_quad3_splat(rows.z), hull->vertex_quads[i]);
        low = (tb_quad3){tb_quad_min(low.x, x), tb_quad_min(low.y, y), tb_quad_min(low.z, z)};
        high = (tb_quad3){tb_quad_max(high.x, x), tb_quad_max(high.y, y), tb_quad_max(high.z, z)};
    }
    tb_aabb bounds = tb_boxes_union(&(tb_boxes){low, high});
    return (tb_aabb){tb_add(bounds.min, pose.position), tb_add(bounds.max, pose.position)};
}

static tb_mass hull_mass(const tb_shape *shape) {
    return (tb_mass){shape->hull->volume, shape->hull->centroid, shape->hull->inertia};
}

static bool raycast_hull(const tb_shape *shape, tb_ray ray, tb_ray_hit *hit) {
    const tb_hull *hull = shape->hull;
    tb_quad3 origin = tb_quad3_splat(ray.origin);
    tb_quad3 direction = tb_quad3_splat(ray.direction);
    tb_quad3 normals = tb_quad3_splat(tb_negate(ray.direction));
    tb_quad enter = tb_quad_splat(-1); // and so it stays if the ray starts inside
    tb_quad leave = tb_quad_splat(tb_minf(ray.max_distance, FLT_MAX));
    tb_quad_mask is_beside = {0};
    for (size_t i = 0; i < quads_for(hull->face_count); i++) {
        tb_quad depth = hull->offset_quads[i] - tb_quad3_dot(hull->normal_quads[i], origin);
        tb_quad speed = tb_quad3_dot(hull->normal_quads[i], direction);
        tb_quad time = depth / speed;
        tb_quad_mask is_later = (speed < 0) & (time >= 0) & (time > enter);
        enter = tb_quad_select(is_later, time, enter);
        normals = tb_quad3_select(is_later, hull->normal_quads[i], normals);
        leave = tb_quad_select(speed > 0, tb_quad_min(time, leave), leave);
        is_beside |= (speed >= 0) & (depth < 0);
    }
    int lane = __builtin_ctz(tb_quad_bits(enter == tb_quad_largest(enter)) | 8U);
    float distance = tb_maxf(enter[lane], 0);
    return !tb_quad_bits(is_beside | (leave < distance)) && tb_report_hit(hit, distance, tb_quad3_get(&normals, lane));
}

static float hull_inner_radius(const tb_shape *shape) {
    return shape->hull->inner_radius;
}

static float hull_reach(const tb_shape *shape, tb_vec3 point) {
    float most = 0;
    for (int i = 0; i < shape->hull->vertex_count; i++) {
        most = tb_maxf(most, tb_length_squared(tb_sub(shape->hull->vertices[i], point)));
    }
    return sqrtf(most);
}

static uint64_t hash_hull(const tb_shape *shape) {
    return shape->hull->hash;
}

static void retain_hull(const tb_shape *shape) {
    tb_hull_retain(shape->hull);
}

static void release_hull(const tb_shape *shape) {
    tb_hull_release(shape->hull);
}

const tb_kind tb_hull_kind = {
    .name = "convex",
    .can_be_dynamic = true,
    .check = check_hull,
    .bounds = hull_bounds,
    .raycast = raycast_hull,
    .reach = hull_reach,
    .hash = hash_hull,
    .mass = hull_mass,
    .inner_radius = hull_inner_radius,
    .retain = retain_hull,
    .release = release_hull,
};
