// What a mesh encloses: which side is out, and the mass of the solid, or of a thin shell if there is none.
#include "sim/base/hash.h"
#include "sim/shape/kind.h"
#include "sim/shape/mesh_data.h"

#define SHELL_THICKNESS 0.01f // as a share of the longest side
#define LEAST_THICKNESS 1e-5  // likewise; a mesh that encloses less is a sheet with two faces

enum {
    LOOKS = 128,
    MOST_DISSENT = 8, // so many looks may see the other side, through holes or on stray faces, of what is still a solid
};

// Integrals of 1, of p, and of p times each of its own components.
typedef struct integrals {
    double measure;
    tb_precise first, second[3];
} integrals;

// Adds a triangle, of 3 corners, or the tetrahedron of 4 that it makes with the origin.
static void add_simplex(integrals *sums, const tb_precise points[3], double measure, double corners) {
    tb_precise total = tb_precise_add(tb_precise_add(points[0], points[1]), points[2]);
    sums->measure += measure;
    sums->first = tb_precise_add_scaled(sums->first, total, measure / corners);
    double weight = measure / (corners * (corners + 1));
    for (int i = 0; i < 4; i++) {
        tb_precise point = i < 3 ? points[i] : total;
        sums->second[0] = tb_precise_add_scaled(sums->second[0], point, weight * point.x);
        sums->second[1] = tb_precise_add_scaled(sums->second[1], point, weight * point.y);
        sums->second[2] = tb_precise_add_scaled(sums->second[2], point, weight * point.z);
    }
}

static tb_precise corners_from(const tb_mesh *mesh, uint32_t place, tb_precise origin, tb_precise points[3]) {
    for (int corner = 0; corner < 3; corner++) {
        points[corner] = tb_precise_sub(tb_widen(mesh->vertices[mesh->triangles[place].vertices[corner]]), origin);
    }
    return tb_precise_area(points[0], points[1], points[2]);
}

// Whether the mesh is closed and every triangle faces away from `origin`, so that any look would see a front.
static bool plainly_faces_out(const tb_mesh *mesh, tb_precise origin) {
    uint64_t open_edges = 0; // a sum in which an edge cancels its reverse
    for (uint32_t place = 0; place < mesh->triangle_count; place++) {
        tb_precise points[3];
        tb_precise normal = corners_from(mesh, place, origin, points);
        if (tb_precise_dot(normal, points[0]) <= 0) {
            return false;
        }
        for (int corner = 0; corner < 3; corner++) {
            uint64_t from = mesh->triangles[place].vertices[corner];
            uint64_t to = mesh->triangles[place].vertices[(corner + 1) % 3];
            open_edges += tb_hash_mix(from << 32 | to) - tb_hash_mix(to << 32 | from);
        }
    }
    return open_edges == 0;
}

// Looks at the mesh from all round, at spots spread evenly over its area. Unlike a count of open edges, this is not
// misled by cracks, by parts that overlap or by faces that are hidden inside.
static int find_outward(const tb_mesh *mesh, double area) {
    float away = 3 * tb_length(tb_aabb_half_extents(mesh->tree.bounds));
    int seen[3] = {0};
    int look = 0;
    double covered = 0;
    for (uint32_t place = 0; place < mesh->triangle_count; place++) {
        tb_precise points[3];
        covered += 0.5 * tb_precise_norm(corners_from(mesh, place, (tb_precise){0}, points));
        tb_vec3 spot =
            tb_narrow(tb_precise_scale(tb_precise_add(tb_precise_add(points[0], points[1]), points[2]), 1.0 / 3));
        for (; look < LOOKS && (look + 0.5) * area < covered * LOOKS; look++) {
            // A spiral over the sphere, taken out of order.
            int turn = look * 49 % LOOKS;
            float height = 1 - (float)(2 * turn + 1) / LOOKS;
            float radius = sqrtf(1 - height * height);
            float angle = 2.39996323f * (float)turn;
            tb_vec3 direction = {radius * tb_cos(angle), height, radius * tb_sin(angle)};
            float distance;
            seen[1 + tb_mesh_side_seen(mesh, tb_add_scaled(spot, direction, -away), direction, &distance)]++;
        }
    }
    return (seen[0] <= MOST_DISSENT) - (seen[2] <= MOST_DISSENT);
}

static void set_moments(tb_mesh_solid *solid, const integrals *sums, tb_precise origin) {
    tb_precise center = tb_precise_scale(sums->first, 1 / sums->measure);
    const double parts[3] = {center.x, center.y, center.z};
    tb_vec3 columns[3];
    for (int axis = 0; axis < 3; axis++) {
        columns[axis] = tb_narrow(
            tb_precise_add_scaled(tb_precise_scale(sums->second[axis], 1 / sums->measure), center, -parts[axis]));
    }
    solid->center = tb_narrow(tb_precise_add(center, origin));
    solid->spread = (tb_mat3){columns[0], columns[1], columns[2]};
}

// Stray faces can leave sums that no real solid has.
static bool is_plausible(const tb_mesh *mesh) {
    const tb_mesh_solid *solid = &mesh->solid;
    tb_quat axes;
    return tb_aabb_contains(mesh->tree.bounds, (tb_aabb){solid->center, solid->center}) &&
           tb_smallest(tb_mat3_eigenvalues(solid->spread, &axes)) > 0;
}

void tb_mesh_find_solid(tb_mesh *mesh) {
    tb_precise origin = tb_widen(tb_aabb_center(mesh->tree.bounds));
    integrals shell = {0};
    integrals volume = {0};
    tb_precise facing = {0};
    for (uint32_t place = 0; place < mesh->triangle_count; place++) {
        tb_precise points[3];
        tb_precise normal = corners_from(mesh, place, origin, points);
        double length = tb_precise_norm(normal);
        add_simplex(&shell, points, length / 2, 3);
        add_simplex(&volume, points, tb_precise_dot(normal, points[0]) / 6, 4);
        tb_precise squares = {normal.x * normal.x, normal.y * normal.y, normal.z * normal.z};
        facing = tb_precise_add_scaled(facing, squares, length > 0 ? 0.5 / length : 0);
    }
    tb_mesh_solid *solid = &mesh->solid;
    solid->area = (float)shell.measure;
    solid->facing = tb_narrow(tb_precise_scale(facing, 1 / shell.measure));
    solid->outward = plainly_faces_out(mesh, origin) ? 1 : find_outward(mesh, shell.measure);
    solid->volume = (float)(volume.measure * solid->outward);
    if (solid->volume > LEAST_THICKNESS * shell.measure * tb_largest(tb_aabb_half_extents(mesh->tree.bounds))) {
        set_moments(solid, &volume, origin);
        if (is_plausible(mesh)) {
            return;
        }
    }
    solid->outward = 0;
    solid->volume = 0;
    set_moments(solid, &shell, origin);
}

// Exact for an even scale or a flat mesh, and otherwise a little too large.
float tb_mesh_area(const tb_scaled_mesh *shape) {
    tb_vec3 scale = shape->scale;
    tb_precise growth = tb_widen(tb_v3(scale.y * scale.z, scale.z * scale.x, scale.x * scale.y));
    tb_precise squares = {growth.x * growth.x, growth.y * growth.y, growth.z * growth.z};
    return (float)(shape->mesh->solid.area * sqrt(tb_precise_dot(squares, tb_widen(shape->mesh->solid.facing))));
}

static float scaled_volume(const tb_scaled_mesh *shape) {
    tb_vec3 size = tb_abs(shape->scale);
    if (shape->mesh->solid.outward) {
        return shape->mesh->solid.volume * size.x * size.y * size.z;
    }
    float longest = 2 * tb_largest(tb_mesh_half_extents(shape));
    return tb_mesh_area(shape) * SHELL_THICKNESS * longest;
}

tb_mass tb_mesh_mass(const tb_shape *shape) {
    const tb_mesh_solid *solid = &shape->mesh.mesh->solid;
    tb_mat3 scale = tb_mat3_diagonal(shape->mesh.scale);
    tb_mat3 spread = tb_mat3_mul(tb_mat3_mul(scale, solid->spread), scale);
    tb_mat3 inertia = tb_mat3_scale(spread, -1);
    inertia.x.x = spread.y.y + spread.z.z;
    inertia.y.y = spread.x.x + spread.z.z;
    inertia.z.z = spread.x.x + spread.y.y;
    float volume = scaled_volume(&shape->mesh);
    return (tb_mass){volume, tb_mul(solid->center, shape->mesh.scale), tb_mat3_scale(inertia, volume)};
}

// Volume over area is half of a wall's thickness, and a third of a ball's radius.
float tb_mesh_inner_radius(const tb_shape *shape) {
    return tb_maxf(scaled_volume(&shape->mesh) / tb_maxf(tb_mesh_area(&shape->mesh), FLT_MIN), TB_MIN_SIZE);
}
