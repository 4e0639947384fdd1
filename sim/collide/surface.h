// Meshes, level sets and heightfields as one kind of thing: triangles that know their neighbours.
#pragma once

#include "sim/shape/mesh_data.h"
#include "sim/shape/shape.h"

// Everything is in the shape's frame, and scaled.
typedef struct tb_shape_surface {
    const tb_shape *shape;
    const tb_mesh *mesh; // NULL for a heightfield
    tb_vec3 scale;
    tb_aabb bounds;
    float outward; // 1 or -1, to make the normal of a triangle's stored order point out; 0 if both sides are outside
    float inner_radius;
    float grain; // a typical edge's length
} tb_shape_surface;

// What the surface is like round one vertex, as a plane that comes up against it finds it.
typedef struct tb_tip {
    bool leads;     // no edge from it goes much further through the plane
    bool faces;     // the plane is on an outer side of it
    tb_vec3 inward; // the mean of its edges
} tb_tip;

// The sine of the angle by which an edge may dip from a tip that still leads. A face that has all but landed needs
// every corner.
#define TB_TIP_LEEWAY 0.25f

// A unit vector along which no face of a modelled shape is likely to lie.
#define TB_ASKEW ((tb_vec3){0.36f, 0.8f, 0.48f})

// Returns false to end the search.
typedef bool tb_facet_visitor(void *context, const tb_mesh_triangle *facet);

// Whether anything within the box is of interest.
typedef bool tb_region_test(void *context, tb_aabb box);

tb_shape_surface tb_surface_of(const tb_shape *shape);

static inline tb_vec3 tb_surface_vertex(const tb_shape_surface *surface, uint32_t vertex) {
    if (surface->mesh) {
        return tb_mul(surface->mesh->vertices[vertex], surface->scale);
    }
    const tb_heightfield *field = surface->shape->heightfield;
    uint32_t row = vertex / field->columns;
    return (tb_vec3){(float)(vertex % field->columns) * field->cell_size, field->heights[vertex],
                     (float)row * field->cell_size};
}

// Visits at least the triangles that overlap the box.
void tb_surface_visit(const tb_shape_surface *surface, tb_aabb box, tb_facet_visitor *visit, void *context);

// Visits at least the triangles that overlap the box and are in no region that fails the test.
void tb_surface_search(const tb_shape_surface *surface, tb_aabb box, tb_region_test *test, tb_facet_visitor *visit,
                       void *context);

// `normal` points from the plane towards the surface.
tb_tip tb_surface_tip(const tb_shape_surface *surface, uint32_t vertex, tb_vec3 normal);

// Whether a ray starts inside the solid and stays there for `length`.
bool tb_surface_is_solid_along(const tb_shape_surface *surface, tb_vec3 origin, tb_vec3 direction, float length);

// Whether a mesh certainly comes this near to the point.
bool tb_surface_is_within(const tb_shape_surface *surface, tb_vec3 point, float distance);

// How deep a point is in the solid, and the way out; 0 if it is outside. A mesh is searched no further than `limit`.
float tb_surface_depth(const tb_shape_surface *surface, tb_vec3 point, float limit, tb_vec3 *normal);

// How deep a point is in a level set or a heightfield, and the way out. 0 if it is outside, and for any other shape.
float tb_burial_depth(const tb_shape *shape, tb_vec3 point, tb_vec3 *normal);
