// Meshes as shapes. A search is taken into the mesh's own frame, so one tree serves every scale.
#include "sim/base/hash.h"
#include "sim/shape/kind.h"
#include "sim/shape/mesh_data.h"
#include "sim/shape/precise.h"

#define MOST_SCALE 1e9f // and its inverse is the least

static tb_aabb scaled_bounds(const tb_scaled_mesh *shape) {
    tb_aabb bounds = shape->mesh->tree.bounds;
    return tb_aabb_between(tb_mul(bounds.min, shape->scale), tb_mul(bounds.max, shape->scale));
}

// Vertices are sheared so that the ray runs up an axis. Triangles that share an edge then agree exactly on which side
// of it the ray passes (Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection", 2013).
typedef struct ray_search {
    const tb_mesh *mesh;
    tb_precise origin;
    tb_precise across, up, along; // the rows of the shear
    struct {
        tb_quad3 origin, across, up;
    } rough; // the same, rounded
    float distance;
    const tb_mesh_triangle *nearest;
} ray_search;

static void begin_ray(ray_search *search, const tb_mesh *mesh, tb_vec3 origin, tb_vec3 direction, float limit) {
    static const tb_precise axes[5] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 0}, {0, 1, 0}};
    const float parts[5] = {direction.x, direction.y, direction.z, direction.x, direction.y};
    tb_quad sizes = tb_quad_abs(tb_quad_of(direction));
    int axis = __builtin_ctz(tb_quad_bits(sizes == tb_quad_largest(sizes)) | 4U);
    search->mesh = mesh;
    search->origin = tb_widen(origin);
    search->along = tb_precise_scale(axes[axis], 1.0 / parts[axis]);
    search->across = tb_precise_add_scaled(axes[axis + 1], search->along, -parts[axis + 1]);
    search->up = tb_precise_add_scaled(axes[axis + 2], search->along, -parts[axis + 2]);
    search->rough.origin = tb_quad3_splat(origin);
    search->rough.across = tb_quad3_splat(tb_narrow(search->across));
    search->rough.up = tb_quad3_splat(tb_narrow(search->up));
    search->distance = limit;
    search->nearest = NULL;
}

// Rounding to floats makes the products in `side_of` exact.
static inline tb_precise shear(const ray_search *search, uint32_t vertex) {
    tb_precise offset = tb_precise_sub(tb_widen(search->mesh->vertices[vertex]), search->origin);
    return (tb_precise){(float)tb_precise_dot(offset, search->across), (float)tb_precise_dot(offset, search->up),
                        tb_precise_dot(offset, search->along)};
}

static double side_of(tb_precise from, tb_precise to) {
    return from.x * to.y - from.y * to.x;
}

static void try_triangle(ray_search *search, uint32_t place) {
    const tb_mesh_triangle *triangle = &search->mesh->triangles[place];
    tb_precise a = shear(search, triangle->vertices[0]);
    tb_precise b = shear(search, triangle->vertices[1]);
    tb_precise c = shear(search, triangle->vertices[2]);
    double u = side_of(b, c);
    double v = side_of(c, a);
    double w = side_of(a, b);
    if (((u < 0) | (v < 0) | (w < 0)) == ((u > 0) | (v > 0) | (w > 0))) {
        return;
    }
    float distance = (float)((u * a.z + v * b.z + w * c.z) / (u + v + w));
    bool wins_tie = !search->nearest || triangle->index < search->nearest->index;
    if (distance >= 0 && (distance < search->distance || (distance == search->distance && wins_tie))) {
        search->distance = fabsf(distance);
        search->nearest = triangle;
    }
}

// A bit for each of four triangles that the ray may hit: the same test in floats, with room for their rounding.
static unsigned sieve_triangles(const ray_search *search, uint32_t first, uint32_t count) {
    const tb_vec3 *vertices = search->mesh->vertices;
    const uint32_t *corners[4];
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < 4; lane++) {
        corners[lane] = search->mesh->triangles[first + (lane < count ? lane : 0)].vertices;
    }
    tb_quad x[3];
    tb_quad y[3];
    tb_quad distance = tb_quad_splat(0);
    tb_quad breadth = tb_quad_splat(0);
#pragma GCC unroll 3
    for (int at = 0; at < 3; at++) {
        tb_quad3 points = tb_quad3_of(tb_quad_load(&vertices[corners[0][at]]), tb_quad_load(&vertices[corners[1][at]]),
                                      tb_quad_load(&vertices[corners[2][at]]), tb_quad_load(&vertices[corners[3][at]]));
        points = tb_quad3_sub(points, search->rough.origin);
        x[at] = tb_quad3_dot(points, search->rough.across);
        y[at] = tb_quad3_dot(points, search->rough.up);
        distance = tb_quad_max(distance, tb_quad_abs(points.x) + tb_quad_abs(points.y) + tb_quad_abs(points.z));
        breadth = tb_quad_max(breadth, tb_quad_abs(x[at]) + tb_quad_abs(y[at]));
    }
    tb_quad u = x[1] * y[2] - y[1] * x[2];
    tb_quad v = x[2] * y[0] - y[2] * x[0];
    tb_quad w = x[0] * y[1] - y[0] * x[1];
    tb_quad error = distance * (16 * FLT_EPSILON); // well over that of each x and y
    error = error * (breadth + error) + FLT_MIN;
    tb_quad_mask misses = (tb_quad_min(u, tb_quad_min(v, w)) < -error) & (tb_quad_max(u, tb_quad_max(v, w)) > error);
    return ~tb_quad_bits(misses) & ((1U << count) - 1);
}

static float try_leaf(void *context, uint32_t first, uint32_t count) {
    ray_search *search = context;
    for (unsigned lanes = sieve_triangles(search, first, count); lanes;) {
        try_triangle(search, first + (uint32_t)tb_next_lane(&lanes));
    }
    return search->distance;
}

static tb_precise area_of(const tb_mesh *mesh, const tb_mesh_triangle *triangle) {
    const uint32_t *corners = triangle->vertices;
    return tb_precise_area(tb_widen(mesh->vertices[corners[0]]), tb_widen(mesh->vertices[corners[1]]),
                           tb_widen(mesh->vertices[corners[2]]));
}

int tb_mesh_side_seen(const tb_mesh *mesh, tb_vec3 origin, tb_vec3 direction, float *distance) {
    ray_search search;
    begin_ray(&search, mesh, origin, direction, FLT_MAX);
    tb_bvh_cast(&mesh->tree, origin, direction, FLT_MAX, try_leaf, &search);
    *distance = search.distance;
    if (!search.nearest) {
        return 0;
    }
    return tb_precise_dot(area_of(mesh, search.nearest), tb_widen(direction)) < 0 ? 1 : -1;
}

typedef struct point_search {
    const tb_mesh *mesh;
    tb_precise point, offset;
    float squared;
} point_search;

static float measure_triangle(void *context, uint32_t place) {
    point_search *search = context;
    const tb_vec3 *vertices = search->mesh->vertices;
    const uint32_t *corners = search->mesh->triangles[place].vertices;
    tb_precise offset = tb_offset_from_triangle(search->point, tb_widen(vertices[corners[0]]),
                                                tb_widen(vertices[corners[1]]), tb_widen(vertices[corners[2]]));
    float squared = (float)tb_precise_dot(offset, offset);
    if (squared < search->squared) {
        search->squared = squared;
        search->offset = offset;
    }
    return search->squared;
}

bool tb_mesh_nearest_point(const tb_mesh *mesh, tb_vec3 point, float limit, tb_vec3 *nearest) {
    point_search search = {.mesh = mesh, .point = tb_widen(point), .squared = limit * limit};
    tb_bvh_nearest(&mesh->tree, point, search.squared, measure_triangle, &search);
    *nearest = tb_narrow(tb_precise_sub(search.point, search.offset));
    return search.squared < limit * limit;
}

static bool raycast_mesh(const tb_shape *shape, tb_ray ray, tb_ray_hit *hit) {
    const tb_mesh *mesh = shape->mesh.mesh;
    tb_vec3 scale = shape->mesh.scale;
    tb_vec3 origin = tb_unscale(ray.origin, scale);
    tb_vec3 direction = tb_unscale(ray.direction, scale);
    ray_search search;
    begin_ray(&search, mesh, origin, direction, ray.max_distance);
    tb_bvh_cast(&mesh->tree, origin, direction, ray.max_distance, try_leaf, &search);
    if (!search.nearest) {
        return false;
    }
    tb_precise area = area_of(mesh, search.nearest);
    tb_vec3 normal =
        tb_narrow(tb_precise_normalize((tb_precise){area.x / scale.x, area.y / scale.y, area.z / scale.z}));
    *hit = (tb_ray_hit){
        .distance = search.distance,
        .normal = tb_dot(normal, ray.direction) > 0 ? tb_sub(tb_splat(0), normal) : normal,
        .triangle = search.nearest->index,
    };
    return true;
}

static bool check_mesh(const tb_shape *shape, tb_error *error) {
    if (!shape->mesh.mesh) {
        return tb_fail(error, TB_INVALID, "the mesh is missing");
    }
    for (int axis = 0; axis < 3; axis++) {
        float size = fabsf(tb_component(shape->mesh.scale, axis));
        if (!tb_check_range("the size of scale", size, 1 / MOST_SCALE, MOST_SCALE, error)) {
            return false;
        }
    }
    tb_aabb bounds = scaled_bounds(&shape->mesh);
    return (tb_is_in_range(bounds.min) && tb_is_in_range(bounds.max)) ||
           tb_fail(error, TB_INVALID, "scale takes the mesh over %g m out", TB_MAX_DISTANCE);
}

static tb_aabb mesh_bounds(const tb_shape *shape, tb_transform pose) {
    return tb_aabb_transform(scaled_bounds(&shape->mesh), pose);
}

static float mesh_reach(const tb_shape *shape, tb_vec3 point) {
    return tb_length(tb_aabb_reach(scaled_bounds(&shape->mesh), point));
}

static uint64_t hash_mesh(const tb_shape *shape) {
    return tb_hash_bytes(shape->mesh.mesh->hash, &shape->mesh.scale, sizeof shape->mesh.scale);
}

static void retain_mesh(const tb_shape *shape) {
    tb_mesh_retain(shape->mesh.mesh);
}

static void release_mesh(const tb_shape *shape) {
    tb_mesh_release(shape->mesh.mesh);
}

const tb_kind tb_mesh_kind = {
    .name = "triangle_mesh",
    .can_be_dynamic = true,
    .check = check_mesh,
    .bounds = mesh_bounds,
    .raycast = raycast_mesh,
    .reach = mesh_reach,
    .hash = hash_mesh,
    .mass = tb_mesh_mass,
    .inner_radius = tb_mesh_inner_radius,
    .retain = retain_mesh,
    .release = release_mesh,
};
