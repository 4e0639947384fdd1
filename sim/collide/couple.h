// Two convex pieces, one of each body, and the steps that lead from them to a patch of contact.
#pragma once

#include "sim/collide/collide.h"
#include "sim/collide/convex.h"

// Everything is in the frame of `a`.
typedef struct tb_couple {
    const tb_convex *a, *b;
    tb_mat3 turn; // of b
    tb_vec3 position;
    tb_vec3 travel;
    float margin;
    float size;         // the smaller inner radius of the two, which scales every tolerance
    tb_pair_hint *hint; // may be NULL
    bool rivals_mesh;   // one piece is a part of a mesh, and the other's shape is not much smaller than that mesh
} tb_couple;

// A direction from a to b, and the gap between their shadows on it: never more than their distance.
typedef struct tb_parting {
    tb_vec3 normal;
    float separation;
    tb_vec3 on_b; // the nearest or deepest point
    bool has_point;
} tb_parting;

typedef struct tb_couple_point {
    tb_vec3 on_b;
    float separation;
} tb_couple_point;

enum {
    TB_MAX_PATCH_POINTS = 2 * TB_MAX_CORNERS + 1
};

// A manifold before it is reduced.
typedef struct tb_couple_patch {
    tb_vec3 normal;
    int count;
    tb_couple_point points[TB_MAX_PATCH_POINTS];
} tb_couple_patch;

static inline float tb_patch_deepest(const tb_couple_patch *patch) {
    float deepest = FLT_MAX;
    for (int index = 0; index < patch->count; index++) {
        deepest = tb_minf(deepest, patch->points[index].separation);
    }
    return deepest;
}

static inline tb_vec3 tb_couple_place(const tb_couple *couple, tb_vec3 point_of_b) {
    return tb_add(tb_mat3_apply(couple->turn, point_of_b), couple->position);
}

static inline tb_vec3 tb_couple_center(const tb_couple *couple) {
    return couple->b->core <= TB_CORE_SEGMENT ? couple->position : tb_couple_place(couple, couple->b->center);
}

// From the centre of b, whose core is a segment or a point, to its upper end.
static inline tb_vec3 tb_couple_half_axis(const tb_couple *couple) {
    return tb_scale(couple->turn.y, couple->b->half_extents.y);
}

tb_vec3 tb_couple_lowest_of_solid(const tb_couple *couple, tb_vec3 normal);

// The point of b's core that lies lowest along `normal`.
static inline tb_vec3 tb_couple_lowest(const tb_couple *couple, tb_vec3 normal) {
    if (couple->b->core > TB_CORE_SEGMENT) {
        return tb_couple_lowest_of_solid(couple, normal);
    }
    float height = copysignf(couple->b->half_extents.y, -tb_dot(couple->turn.y, normal));
    return tb_add_scaled(couple->position, couple->turn.y, height);
}

static inline bool tb_couple_is_curved(const tb_couple *couple) {
    return tb_convex_is_curved(couple->a) || tb_convex_is_curved(couple->b);
}

// How far the travel closes a gap along `normal`.
static inline float tb_couple_closing(const tb_couple *couple, tb_vec3 normal) {
    return -tb_dot(couple->travel, normal);
}

// Whether a gap along `normal` is within the margin, or closes.
static inline bool tb_couple_reaches(const tb_couple *couple, tb_vec3 normal, float separation) {
    return separation <= tb_maxf(couple->margin, tb_couple_closing(couple, normal));
}

// The overlap that only counts as brushing past: the slop, or less for small pieces.
static inline float tb_couple_graze(const tb_couple *couple) {
    return tb_minf(TB_SLOP, 0.25f * couple->size);
}

// Overlap so small that a way out which is only locally the shortest will do.
static inline float tb_couple_shallow(const tb_couple *couple) {
    return tb_minf(0.1f * couple->size, 2 * TB_SLOP);
}

// A seam may be a very slight ridge, over which a round piece is above neither triangle. So a triangle reaches this far
// past its seams.
static inline float tb_couple_seam_reach(const tb_couple *couple) {
    return 0.03f * tb_convex_roundness(couple->b);
}

// Whether b stays all but clear of a plane that it is `separation` above. The travel gets more leeway than the pose,
// since it holds a tick's fall that whatever b slides on is about to undo.
static inline bool tb_couple_skims(const tb_couple *couple, float separation, float closing) {
    float graze = tb_couple_graze(couple);
    return separation > -graze && separation - closing > -3 * graze;
}

// The couple after `share` of its travel.
static inline tb_couple tb_couple_advance(const tb_couple *couple, float share) {
    tb_couple later = *couple;
    later.position = tb_add_scaled(couple->position, couple->travel, share);
    later.travel = tb_scale(couple->travel, 1 - share);
    return later;
}

// The couple as b sees it, whatever the order of their kinds.
static inline tb_couple tb_couple_reverse(const tb_couple *couple) {
    return (tb_couple){
        .a = couple->b,
        .b = couple->a,
        .turn = tb_mat3_transpose(couple->turn),
        .position = tb_mat3_apply_transposed(couple->turn, tb_negate(couple->position)),
        .travel = tb_mat3_apply_transposed(couple->turn, tb_negate(couple->travel)),
        .margin = couple->margin,
        .size = couple->size,
    };
}

// The direction of greatest separation or least overlap, by the quickest way for the two kinds. It may stop early, with
// no point, at any direction whose gap is out of reach. Two boxes may give a face's normal, with no point.
tb_parting tb_find_parting(const tb_couple *couple);

// The same for any two bounded pieces, from their support points alone, and with a point whenever they are in reach.
// `guess`, a unit vector or zero, starts the search if the hint does not.
tb_parting tb_search_parting(const tb_couple *couple, tb_vec3 guess);

tb_parting tb_part_boxes(const tb_couple *couple);

// As tb_search_parting, where a core is curved.
tb_parting tb_part_curved(const tb_couple *couple, tb_vec3 guess);

// Moves b along its travel until it is no more than `tolerance` from the separation `goal`, starting from the parting
// at the present pose. Leaves the last share tried and the parting there; false if b never gets that near.
bool tb_cast(const tb_couple *couple, float goal, float tolerance, float *share, tb_parting *parting);

// The points in reach where the two supporting faces overlap, and the parting's own point if they miss it.
void tb_clip_faces(const tb_couple *couple, const tb_parting *parting, tb_couple_patch *patch);

// Keeps the deepest point and up to three that span the largest area with it, and returns how many that is. Points
// within `resolution` of those add nothing. There must be room for four.
int tb_reduce_points(tb_couple_point *points, int count, tb_vec3 normal, float resolution);

// Takes a patch found after `share` of the travel back to the present pose.
void tb_patch_rewind(tb_couple_patch *patch, const tb_couple *couple, float share);

// Fills the patch, perhaps with no point, and returns a distance that the pieces are at least apart.
float tb_touch(const tb_couple *couple, tb_couple_patch *patch);
float tb_touch_triangle(const tb_couple *couple, tb_couple_patch *patch);

// The steps of tb_touch that come before clipping. `later` is the couple at the pose that the parting ends up for,
// `share` of the way along. False if there is to be no contact.
bool tb_anticipate(const tb_couple *couple, tb_parting *parting, tb_couple *later, float *share);
