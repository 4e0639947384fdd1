// Partings with a cylinder or a tapered capsule.
//
// On a curved surface the general search finds the distance well but the normal only roughly, and a rough normal is a
// bump in the road. So its answer serves to pick an exact one: a face's, or one that is square to a cylinder's axis.
#include "sim/collide/couple.h"

// An exact normal is tried if the cosine between it and the search's is above this.
#define NEARBY 0.99f

// It is taken unless it loses this share of the couple's size in separation.
#define ROUNDING 2e-5f

// A face with a larger cosine may lose this share of the graze. A side that lies across a seam sags by about as much,
// and must not find a slope there.
#define LEVEL 0.999999f
#define SAG 0.04f

static void try_normal(const tb_couple *couple, tb_vec3 normal, bool is_face, tb_parting *best) {
    float cosine = tb_dot(normal, best->normal);
    if (cosine < NEARBY) {
        return;
    }
    tb_vec3 offset = tb_sub(tb_couple_lowest(couple, normal), tb_convex_farthest(couple->a, normal));
    float separation = tb_dot(normal, offset) - couple->a->radius - couple->b->radius;
    float sag = is_face && cosine > LEVEL ? SAG * tb_couple_graze(couple) : 0;
    if (separation > best->separation - tb_maxf(ROUNDING * couple->size, sag)) {
        best->normal = normal;
        best->separation = separation;
    }
}

// A cylinder that is met on its side is the same there as a capsule, whose parting is exact. False for anything else.
static bool as_capsule(tb_convex *convex, float along_axis) {
    if (convex->core != TB_CORE_CYLINDER || along_axis * along_axis > 1 - NEARBY * NEARBY) {
        return false;
    }
    tb_capsule capsule = {convex->half_extents.x, convex->half_extents.y};
    tb_convex_from_shape(&(tb_shape){.kind = TB_CAPSULE, .capsule = capsule}, convex);
    return true;
}

static void try_sides(const tb_couple *couple, tb_parting *best) {
    tb_convex a = *couple->a;
    tb_convex b = *couple->b;
    bool is_side_of_a = as_capsule(&a, best->normal.y);
    bool is_side_of_b = as_capsule(&b, tb_dot(best->normal, couple->turn.y));
    if ((is_side_of_a || is_side_of_b) && !tb_convex_is_curved(&a) && !tb_convex_is_curved(&b)) {
        tb_couple simpler = *couple;
        simpler.a = &a;
        simpler.b = &b;
        simpler.hint = NULL;
        try_normal(couple, tb_search_parting(&simpler, best->normal).normal, false, best);
    }
}

static void try_faces(const tb_couple *couple, tb_parting *best) {
    if (couple->b->core == TB_CORE_CYLINDER) {
        try_normal(couple, tb_scale(couple->turn.y, copysignf(1, tb_dot(couple->turn.y, best->normal))), false, best);
    }
    tb_feature face;
    tb_convex_face(couple->a, best->normal, &face);
    try_normal(couple, face.normal, true, best);
}

tb_parting tb_part_curved(const tb_couple *couple, tb_vec3 guess) {
    tb_parting parting = tb_search_parting(couple, guess);
    if (parting.has_point) {
        try_sides(couple, &parting);
        try_faces(couple, &parting);
    }
    return parting;
}
