#include "sim/collide/rim.h"

enum {
    MAX_TURNS = 6
};

// A point of b's core: in b's frame, and from the edge's start, outward and up.
typedef struct sighting {
    tb_vec3 own;
    float out, up;
} sighting;

// The plane across the edge, in which the edge is the origin and b is a convex outline.
typedef struct section {
    const tb_convex *piece;
    tb_vec3 origin, outward, up; // in b's frame
} section;

static inline sighting sight(const section *across, tb_vec3 own) {
    tb_vec3 offset = tb_sub(own, across->origin);
    return (sighting){own, tb_dot(offset, across->outward), tb_dot(offset, across->up)};
}

static inline sighting lowest_along(const section *across, float out, float up) {
    return sight(across,
                 tb_convex_farthest(across->piece, tb_add_scaled(tb_scale(across->outward, -out), across->up, -up)));
}

static inline tb_vec3 direction_of(const tb_rim *rim, float out, float up) {
    return tb_add_scaled(tb_scale(rim->outward, out), rim->up, up);
}

// The side from `inner` to `outer` is the outline's nearest. `parting` has its normal, and gets the point.
static tb_rim_finding settle(const tb_couple *couple, const tb_rim *rim, sighting inner, sighting outer,
                             tb_parting *parting) {
    float out = outer.out - inner.out;
    float up = outer.up - inner.up;
    float share = -(inner.out * out + inner.up * up) / (out * out + up * up);
    parting->on_b = tb_couple_place(couple, tb_lerp(inner.own, outer.own, tb_clampf(share, 0, 1)));
    if (share < 0 || share > 1) {
        sighting end = share < 0 ? inner : outer;
        float distance = sqrtf(end.out * end.out + end.up * end.up);
        if (parting->separation < 1e-3f * couple->size || end.out < 0) {
            return TB_RIM_UNKNOWN;
        }
        parting->normal = direction_of(rim, end.out / distance, end.up / distance);
        parting->separation = distance;
    }
    float along = tb_dot(rim->along, tb_sub(parting->on_b, rim->start));
    if (along < 0 || along > rim->length) {
        return along < 0 ? TB_RIM_BEFORE : TB_RIM_BEYOND;
    }
    parting->has_point = true;
    return parting->separation > -tb_couple_shallow(couple) ? TB_RIM_PARTED : TB_RIM_UNKNOWN;
}

// Turns a plane about the edge. The best normal lies between those at which `inner` and `outer` were lowest, and the
// chord between them gives the next to try, until it is a side of the outline.
tb_rim_finding tb_part_at_edge(const tb_couple *couple, const tb_rim *rim, tb_vec3 lowest, tb_parting *parting) {
    const section across = {couple->b, tb_mat3_apply_transposed(couple->turn, tb_sub(rim->start, couple->position)),
                            tb_mat3_apply_transposed(couple->turn, rim->outward),
                            tb_mat3_apply_transposed(couple->turn, rim->up)};
    sighting outer = sight(&across, tb_mat3_apply_transposed(couple->turn, tb_sub(lowest, couple->position)));
    sighting inner = lowest_along(&across, 1, 0);
    float tolerance = 1e-5f * couple->size;
    for (int turn = 0; turn < MAX_TURNS; turn++) {
        float out = inner.up - outer.up;
        float up = outer.out - inner.out;
        if (out < 0 || up < 100 * tolerance || inner.up < -tb_couple_shallow(couple)) {
            break;
        }
        float inverse = 1 / sqrtf(out * out + up * up);
        sighting next = lowest_along(&across, out, up);
        out *= inverse;
        up *= inverse;
        float height = out * next.out + up * next.up;
        *parting = (tb_parting){.normal = direction_of(rim, out, up), .separation = height - couple->b->radius};
        if (!tb_couple_reaches(couple, parting->normal, parting->separation)) {
            return TB_RIM_PARTED;
        }
        if (height > out * outer.out + up * outer.up - tolerance) {
            return tb_convex_is_curved(couple->b) ? TB_RIM_UNKNOWN : settle(couple, rim, inner, outer, parting);
        }
        *(up * next.out > out * next.up ? &outer : &inner) = next;
    }
    return TB_RIM_UNKNOWN;
}

// The face whose plane the point is highest over. False if it is not straight over that face.
static bool face_under(const tb_convex *piece, tb_vec3 point, tb_vec3 *normal, float *height) {
    if (piece->core == TB_CORE_BOX) {
        return tb_box_face_under(piece->half_extents, point, normal, height);
    }
    const tb_hull *hull = piece->hull;
    int face = tb_hull_highest_face(hull, point, height);
    *normal = tb_quad3_get(&hull->normal_quads[face / 4], face % 4);
    float excess = 0;
    if (*height > 0) {
        tb_hull_highest_face(hull, tb_add_scaled(point, *normal, -*height), &excess);
    }
    return excess <= 1e-6f * hull->outer_radius;
}

bool tb_part_at_corner(const tb_couple *couple, int corner, tb_parting *parting) {
    tb_vec3 point = couple->a->triangle->vertices[corner];
    tb_vec3 face;
    float height;
    if (!face_under(couple->b, tb_mat3_apply_transposed(couple->turn, tb_sub(point, couple->position)), &face,
                    &height)) {
        return false;
    }
    tb_vec3 normal = tb_negate(tb_mat3_apply(couple->turn, face));
    *parting = (tb_parting){normal, height, tb_add_scaled(point, normal, height), true};
    return height > -tb_couple_shallow(couple) && tb_convex_support(couple->a, normal) == corner;
}
