#include "sim/import/weld.h"

#include "sim/base/hash.h"

#include <float.h>
#include <math.h>

typedef struct welder {
    tb_map vertex_at; // by the hash of a position
    TB_ARRAY(double) vertices;
    TB_ARRAY(uint32_t) indices;
} welder;

static bool same_point(const double a[3], const double b[3]) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static bool weld_corner(welder *weld, const double point[3]) {
    uint64_t key = tb_hash_bytes(0, point, 3 * sizeof *point);
    uint32_t vertex = tb_map_get(&weld->vertex_at, key);
    if (vertex >= weld->vertices.count / 3 || !same_point(&weld->vertices.items[3 * (size_t)vertex], point)) {
        vertex = (uint32_t)(weld->vertices.count / 3);
        if (!tb_push(&weld->vertices, point[0]) || !tb_push(&weld->vertices, point[1]) ||
            !tb_push(&weld->vertices, point[2]) || !tb_map_set(&weld->vertex_at, key, vertex)) {
            return false;
        }
    }
    return tb_push(&weld->indices, vertex);
}

static bool weld_triangles(tb_reader *reader, welder *weld, const tb_model_mesh *mesh, const tb_affine *map) {
    bool mirrored = tb_affine_determinant(map) < 0;
    for (size_t i = 0; i < mesh->indices.count; i++) {
        size_t vertex = tb_model_corner(mesh, i, mirrored);
        double point[3];
        tb_affine_apply(map, &mesh->vertices.items[3 * vertex], point);
        if (!(fabs(point[0]) + fabs(point[1]) + fabs(point[2]) <= FLT_MAX)) {
            return tb_refuse(reader, "mesh \"%s\": vertex %zu is NaN, infinite or too large",
                             tb_model_label(mesh->name), vertex);
        }
        if (!weld_corner(weld, point)) {
            return tb_fail_memory(reader->error);
        }
    }
    return true;
}

static bool copy_welded(const welder *weld, tb_arena *arena, tb_msg_Mesh *mesh, tb_error *error) {
    mesh->vertices.items = tb_arena_copy(arena, weld->vertices.items, weld->vertices.count * sizeof(double));
    mesh->vertices.count = mesh->vertices.capacity = weld->vertices.count;
    mesh->indices.items = tb_arena_copy(arena, weld->indices.items, weld->indices.count * sizeof(uint32_t));
    mesh->indices.count = mesh->indices.capacity = weld->indices.count;
    return (mesh->vertices.items && mesh->indices.items) || tb_fail_memory(error);
}

bool tb_weld_mesh(tb_reader *reader, const tb_model_mesh *mesh, const tb_affine *map, tb_arena *arena,
                  tb_msg_Mesh *welded) {
    welder weld = {0};
    bool done = weld_triangles(reader, &weld, mesh, map) && copy_welded(&weld, arena, welded, reader->error);
    tb_map_free(&weld.vertex_at);
    tb_array_free(&weld.vertices);
    tb_array_free(&weld.indices);
    return done;
}
