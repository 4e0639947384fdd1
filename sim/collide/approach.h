// One surface, the mover, as it comes up to another, the target. Two surfaces first touch where a vertex meets a face
// or an edge meets an edge, along a normal that both have there (Merlhiot, "A robust, efficient and time-stepping
// compatible collision detection method for non-smooth contact between rigid bodies of arbitrary shape", 2007).
#pragma once

#include "sim/collide/concave.h"
#include "sim/collide/surface.h"

// Everything is in the target's frame, and lengths are in metres.
typedef struct tb_approach {
    const tb_concave_pair *pair;
    const tb_shape_surface *target, *mover;
    bool is_reversed; // the target is the pair's `b`
    bool pairs_edges; // only one of a pair's two approaches does
    tb_mat3 turn;     // of the mover
    tb_vec3 position, travel;

    float size;
    float graze;                    // overlap that only counts as brushing past
    float skin;                     // kept between two sheets, which have no inside to say who has crossed whom
    float least_separation, margin; // of the contacts that are wanted, besides those that the travel closes
    bool is_digging;                // an earlier search has found all but the deep contacts

    bool is_near;
    float deepest;
    bool is_crossed;   // an edge passes through a triangle
    tb_aabb crossings; // round the places where they do
} tb_approach;

// An edge, and the unit directions in which its two faces leave it.
typedef struct tb_wedge {
    uint32_t ends[2];
    tb_vec3 start, along;
    float length;
    tb_vec3 faces[2];
    tb_vec3 outward; // between the faces' normals; zero if both sides are outside
} tb_wedge;

// A triangle in the target's frame.
typedef struct tb_placed_triangle {
    const tb_mesh_triangle *stored;
    tb_vec3 corners[3];
    tb_vec3 normal;     // unit, and outward if there is such a side
    tb_wedge wedges[3]; // of the mover's own edges
} tb_placed_triangle;

static inline tb_vec3 tb_mover_vertex(const tb_approach *approach, uint32_t vertex) {
    return tb_add(tb_mat3_apply(approach->turn, tb_surface_vertex(approach->mover, vertex)), approach->position);
}

// `normal` points from the target to the mover.
void tb_approach_report(tb_approach *approach, tb_vec3 normal, tb_vec3 on_mover, float separation);

void tb_find_wedges(const tb_approach *approach, tb_placed_triangle *mover);

// Reports the contacts of the vertices and edges that one of the mover's triangles owns with one of the target's.
void tb_meet_facets(tb_approach *approach, const tb_placed_triangle *target, const tb_placed_triangle *mover);
