// The vertices and edges of a mesh that can be the first to touch another, and the triangles round each vertex.
#include "sim/shape/mesh_data.h"

#include <stdlib.h>

#define FLAT_SLOPE 2e-4 // a gentler bend is rounding

static bool is_bent(const tb_mesh *mesh, const tb_mesh_triangle *triangle, int edge) {
    if (triangle->wings[edge] == TB_NONE) {
        return true;
    }
    tb_precise a = tb_widen(mesh->vertices[triangle->vertices[edge]]);
    tb_precise b = tb_widen(mesh->vertices[triangle->vertices[(edge + 1) % 3]]);
    tb_precise own = tb_precise_area(a, b, tb_widen(mesh->vertices[triangle->vertices[(edge + 2) % 3]]));
    tb_precise other = tb_precise_area(b, a, tb_widen(mesh->vertices[triangle->wings[edge]]));
    return tb_precise_norm(tb_precise_cross(own, other)) >= FLAT_SLOPE * tb_precise_dot(own, other);
}

static void fill_fans(tb_mesh *mesh) {
    uint32_t count = 3 * mesh->triangle_count;
    for (uint32_t i = 0; i < count; i++) {
        mesh->fan_starts[mesh->triangles[i / 3].vertices[i % 3]]++;
    }
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        mesh->fan_starts[i + 1] += mesh->fan_starts[i];
    }
    for (uint32_t i = count; i-- > 0;) {
        mesh->fans[--mesh->fan_starts[mesh->triangles[i / 3].vertices[i % 3]]] = i / 3;
    }
}

static void give_to_first_of_fan(tb_mesh *mesh, uint32_t vertex) {
    tb_mesh_triangle *first = &mesh->triangles[mesh->fans[mesh->fan_starts[vertex]]];
    for (int corner = 0; corner < 3; corner++) {
        first->own_corners |= (uint8_t)((first->vertices[corner] == vertex) << corner);
    }
}

bool tb_mesh_find_features(tb_mesh *mesh) {
    mesh->fan_starts = calloc((size_t)mesh->vertex_count + 1, sizeof *mesh->fan_starts);
    mesh->fans = calloc(3 * (size_t)mesh->triangle_count, sizeof *mesh->fans);
    if (!mesh->fan_starts || !mesh->fans) {
        return false;
    }
    fill_fans(mesh);
    for (uint32_t place = 0; place < mesh->triangle_count; place++) {
        tb_mesh_triangle *triangle = &mesh->triangles[place];
        for (int edge = 0; edge < 3; edge++) {
            if (triangle->vertices[(edge + 2) % 3] < triangle->wings[edge] && is_bent(mesh, triangle, edge)) {
                triangle->own_edges |= (uint8_t)(1U << edge);
                give_to_first_of_fan(mesh, triangle->vertices[edge]);
                give_to_first_of_fan(mesh, triangle->vertices[(edge + 1) % 3]);
            }
        }
    }
    return true;
}
