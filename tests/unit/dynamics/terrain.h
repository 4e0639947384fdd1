// A heightfield's own triangles as a mesh, for tests that try both.
#pragma once

#include "tests/unit/shape/solids.h"

#include "sim/shape/heightfield.h"
#include "sim/shape/mesh.h"

static inline bool add_to_soup(void *context, const tb_triangle *triangle) {
    soup *into = context;
    for (size_t corner = 0, at = 3 * into->count++; corner < 3; corner++, at++) {
        into->vertices[at] = triangle->vertices[corner];
        into->indices[at] = (uint32_t)at;
    }
    return true;
}

static inline tb_mesh *mesh_of_heightfield(tb_heightfield *field) {
    soup *triangles = empty_soup();
    tb_visit_triangles(&(tb_shape){.kind = TB_HEIGHTFIELD, .heightfield = field}, field->bounds, add_to_soup,
                       triangles);
    return tb_mesh_create(triangles->vertices, 3 * triangles->count, triangles->indices, triangles->count, NULL);
}
