// Makes a mesh: checks it, builds its tree, welds its vertices and finds its ridges.
#include "sim/base/hash.h"
#include "sim/shape/mesh_data.h"
#include "sim/shape/precise.h"
#include "sim/shape/shape.h"

#include <stdlib.h>

enum {
    LEAF_SIZE = 4 // triangles, which a ray tests side by side; fewer makes a much larger tree that is hardly faster
};

typedef struct mesh_source {
    const tb_vec3 *vertices;
    size_t vertex_count;
    const uint32_t *indices;
    size_t triangle_count;
} mesh_source;

static bool check_source(const mesh_source *source, tb_error *error) {
    if (source->triangle_count > TB_BVH_MAX_ITEMS || source->vertex_count > TB_BVH_MAX_ITEMS) {
        return tb_fail(error, TB_TOO_LARGE, "a mesh may have at most %d triangles and vertices", TB_BVH_MAX_ITEMS);
    }
    for (size_t i = 0; i < source->vertex_count; i++) {
        if (!tb_is_in_range(source->vertices[i])) {
            return tb_fail(error, TB_INVALID, "vertex %zu is not finite or is over %g m out", i, TB_MAX_DISTANCE);
        }
    }
    for (size_t i = 0; i < 3 * source->triangle_count; i++) {
        if (source->indices[i] >= source->vertex_count) {
            return tb_fail(error, TB_INVALID, "triangle %zu: index %u is past the mesh's %zu vertices", i / 3,
                           source->indices[i], source->vertex_count);
        }
    }
    return true;
}

// Returns how many triangles have an area.
static uint32_t box_triangles(const mesh_source *source, tb_boxed *items) {
    uint32_t count = 0;
    for (size_t i = 0; i < source->triangle_count; i++) {
        tb_vec3 a = source->vertices[source->indices[3 * i]];
        tb_vec3 b = source->vertices[source->indices[3 * i + 1]];
        tb_vec3 c = source->vertices[source->indices[3 * i + 2]];
        if (tb_precise_norm(tb_precise_area(tb_widen(a), tb_widen(b), tb_widen(c))) > 2 * TB_LEAST_TRIANGLE_AREA) {
            items[count++] = tb_boxed_make(tb_aabb_include(tb_aabb_between(a, b), c), (uint32_t)i);
        }
    }
    return count;
}

// The mesh's vertex in this place, which is added if it is new. `table` has `mask` + 1 slots, counting from 1.
static uint32_t weld(tb_mesh *mesh, tb_vec3 point, uint32_t *table, size_t mask) {
    point = tb_add(point, tb_splat(0)); // turns -0 into 0
    size_t slot = tb_hash_bytes(0, &point, sizeof point) & mask;
    for (; table[slot]; slot = (slot + 1) & mask) {
        tb_vec3 known = mesh->vertices[table[slot] - 1];
        if (known.x == point.x && known.y == point.y && known.z == point.z) {
            return table[slot] - 1;
        }
    }
    mesh->vertices[mesh->vertex_count] = point;
    table[slot] = ++mesh->vertex_count;
    return table[slot] - 1;
}

// Vertices are numbered as the leaves first use them, so that what is near in space is near in memory.
static bool copy_triangles(tb_mesh *mesh, const mesh_source *source, const tb_boxed *items, tb_arena *scratch) {
    size_t slots = 4;
    while (slots < 2 * source->vertex_count) {
        slots *= 2;
    }
    uint32_t *table = TB_NEW(scratch, uint32_t, slots);
    uint32_t *welded = TB_NEW(scratch, uint32_t, source->vertex_count); // counting from 1
    mesh->vertices = calloc(source->vertex_count + 1, sizeof *mesh->vertices);
    mesh->triangles = calloc(mesh->triangle_count, sizeof *mesh->triangles);
    if (!table || !welded || !mesh->vertices || !mesh->triangles) {
        return false;
    }
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        tb_mesh_triangle *triangle = &mesh->triangles[i];
        triangle->index = items[i].item;
        for (int corner = 0; corner < 3; corner++) {
            uint32_t index = source->indices[3 * (size_t)triangle->index + corner];
            if (!welded[index]) {
                welded[index] = weld(mesh, source->vertices[index], table, slots - 1) + 1;
            }
            triangle->vertices[corner] = welded[index] - 1;
        }
        mesh->hash = tb_hash_bytes(mesh->hash, triangle->vertices, sizeof triangle->vertices);
    }
    mesh->hash = tb_hash_bytes(mesh->hash, mesh->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    tb_vec3 *fitted = realloc(mesh->vertices, (mesh->vertex_count + 1) * sizeof *mesh->vertices);
    mesh->vertices = fitted ? fitted : mesh->vertices;
    return true;
}

static bool build(tb_mesh *mesh, const mesh_source *source, tb_arena *scratch, tb_error *error) {
    tb_boxed *items = TB_NEW_RAW(scratch, tb_boxed, source->triangle_count);
    if (!items) {
        return tb_fail_memory(error);
    }
    mesh->triangle_count = box_triangles(source, items);
    if (mesh->triangle_count == 0) {
        return tb_fail(error, TB_INVALID, "the mesh has no triangle with an area");
    }
    if (!tb_bvh_build(&mesh->tree, items, mesh->triangle_count, LEAF_SIZE) ||
        !copy_triangles(mesh, source, items, scratch)) {
        return tb_fail_memory(error);
    }
    tb_arena_free(scratch);
    tb_mesh_find_solid(mesh);
    return (tb_mesh_find_ridges(mesh, scratch) && tb_mesh_find_features(mesh)) || tb_fail_memory(error);
}

tb_mesh *tb_mesh_create(const tb_vec3 *vertices, size_t vertex_count, const uint32_t *indices, size_t triangle_count,
                        tb_error *error) {
    mesh_source source = {vertices, vertex_count, indices, triangle_count};
    if (!check_source(&source, error)) {
        return NULL;
    }
    tb_mesh *mesh = calloc(1, sizeof *mesh);
    if (!mesh) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    atomic_init(&mesh->references, 1);
    tb_arena scratch = {0};
    if (!build(mesh, &source, &scratch, error)) {
        tb_mesh_release(mesh);
        mesh = NULL;
    }
    tb_arena_free(&scratch);
    return mesh;
}

uint32_t tb_mesh_triangle_count(const tb_mesh *mesh) {
    return mesh->triangle_count;
}

tb_mesh *tb_mesh_retain(tb_mesh *mesh) {
    atomic_fetch_add(&mesh->references, 1);
    return mesh;
}

void tb_mesh_release(tb_mesh *mesh) {
    if (mesh && atomic_fetch_sub(&mesh->references, 1) == 1) {
        tb_bvh_free(&mesh->tree);
        free(mesh->vertices);
        free(mesh->triangles);
        free(mesh->fans);
        free(mesh->fan_starts);
        free(mesh);
    }
}
