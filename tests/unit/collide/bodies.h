// Bodies to collide in tests, and their true separation by brute force.
#pragma once

#include "sim/collide/collide.h"
#include "tests/unit/check.h"

#define MARGIN 0.02f

tb_shape sphere(float radius);
tb_shape capsule(float radius, float half_height);
tb_shape tapered_capsule(float radius_top, float radius_bottom, float half_height);
tb_shape cylinder(float radius, float half_height);
tb_shape box(float x, float y, float z);
tb_shape box_hull(float x, float y, float z);
tb_shape rock(uint64_t *seed, float radius);
tb_shape ground_plane(void);
tb_shape triangles(const tb_vec3 *vertices, size_t vertex_count, const uint32_t *indices, size_t triangle_count);

// A square of `cells` by `cells` round the origin, with y = slope * |x|.
tb_shape grid(int cells, float cell, float slope);

// A convex shape about `size` in radius.
tb_shape random_shape(uint64_t *seed, tb_shape_kind kind, float size);

// These last until release_bodies, a cmocka teardown, as do the shapes above.
const tb_compound *body(tb_shape shape);
const tb_compound *body_of(const tb_collider *colliders, size_t count);
int release_bodies(void **state);

tb_collider placed(tb_shape shape, tb_vec3 position);
tb_transform at(float x, float y, float z);

// With no hint. Checks that the result is well formed.
tb_pair_contacts collide(const tb_compound *a, const tb_compound *b, tb_transform b_in_a, tb_vec3 travel);
tb_pair_contacts collide_hinted(const tb_pair *pair, tb_pair_hint *hint);

// The least separation of any point; FLT_MAX if there is none.
float deepest(const tb_pair_contacts *contacts);

// The distance between two convex shapes, or minus their overlap, from every axis that could decide it.
// `a` may also be a plane or a mesh of one triangle.
double true_separation(const tb_shape *a, const tb_shape *b, tb_transform b_in_a, tb_vec3 *normal);
